"""A relay behind each kind of network that lets no WebSocket through."""

from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from relay_lambda.local import local_relay
from tests.deploy.stack import free_port
from tests.network.authorities import Authority, tls_front
from tests.network.proxies import BUFFERING, PASSWORD, STREAMING, USER, WHOLE, nginx, squid, tinyproxy

KEY = "join-key-for-tests"
NGINX = {
    "refusing": (STREAMING, "refuse"),
    "swallowing": (STREAMING, "swallow"),
    "buffering": (BUFFERING, "refuse"),
    "holding": (WHOLE, "swallow"),
}
"""By name, its options and what it does with an upgrade."""
WAYS_DOWN = {"https-stream": STREAMING, "https-polling": WHOLE}


@dataclass
class Network:
    url: str
    """The relay's address, as apps know it."""
    proxy: object
    relay: object = None
    log: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)
    """What a program on this network has in its environment."""
    browser: dict = field(default_factory=dict)
    """The options of a browser's profile on it."""
    authority: str = ""

    def direct(self, url):
        """For a host that is somewhere else."""
        return url.replace(self.url, f"http://127.0.0.1:{self.relay.port}")


@asynccontextmanager
async def network(kind, **options):
    """`kind` is `squid`, `tinyproxy` or a name in `NGINX`. `options` are the relay's."""
    port = free_port()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        if kind in NGINX:
            proxy = await enter(nginx(port, *NGINX[kind]))
            made = Network(f"http://127.0.0.1:{proxy.port}", proxy)
        elif kind == "tinyproxy":
            proxy = await enter(tinyproxy())
            made = Network(f"http://relay.test:{port}", proxy, variables={"HTTP_PROXY": proxy.url("")})
            made.browser = {"proxy": {"server": proxy.url(""), "bypass": "127.0.0.1"}}
        else:
            servers, own = Authority("Servers"), Authority("Proxy")
            secure = await enter(tls_front(servers.server("relay.test"), port))
            proxy = await enter(squid(own, servers, upgrades="deny"))
            made = Network(f"https://relay.test:{secure}", proxy, variables={"HTTPS_PROXY": proxy.url()})
            way = {"server": proxy.url(""), "bypass": "127.0.0.1", "username": USER, "password": PASSWORD}
            made.browser, made.authority = {"proxy": way, "ignore_https_errors": True}, own.pem
        about = {"public_url": made.url, "origins": ["loopback"], "keys": [KEY], "log": made.log.extend}
        made.relay = await enter(local_relay(port, **about | options))
        yield made


@asynccontextmanager
async def without_sockets(relay, transport):
    """Another address for the relay at the URL `relay`, by which apps get `https-stream` or `https-polling`."""
    async with nginx(urlsplit(relay).port, WAYS_DOWN[transport]) as proxy:
        yield f"http://127.0.0.1:{proxy.port}"
