import os
import socket

import pytest
from websockets.asyncio.server import serve

from pagewire.network import trust
from pagewire.network.logins import logins

VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "PAGEWIRE_CA_FILE", "XDG_CURRENT_DESKTOP")


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    """No proxy, no added authority, and no name server: `direct.test` is loopback, and no other name is known."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in VARIABLES:
            monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **named):
        if host not in ("127.0.0.1", "direct.test", b"direct.test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up("127.0.0.1", *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield
    trust("")
    logins.forget()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="module")
async def server():
    """The port of a server that takes HTTP and WebSockets under any name."""

    def answer(connection, request):
        return connection.respond(200, "fine") if request.path == "/health" else None

    async with serve(lambda client: client.wait_closed(), "127.0.0.1", 0, process_request=answer) as running:
        yield running.sockets[0].getsockname()[1]
