"""What HTTP and WebSockets do alike around a connection: pick its proxy and trust, and name its failure."""

import contextlib
import ssl
from collections.abc import AsyncIterator
from typing import NamedTuple

from pagewire.network.certificates import BadCertificate
from pagewire.network.logins import logins
from pagewire.network.problems import Problem, Unreachable, explain, proxy_error
from pagewire.network.proxies import BadProxy, Proxy, host_and_port, is_secure, proxy_for
from pagewire.network.tls import tls_context


class Route(NamedTuple):
    proxy: Proxy | None
    tls: ssl.SSLContext | None
    """None if neither the server nor the proxy speaks TLS."""

    @property
    def proxy_tls(self) -> ssl.SSLContext | None:
        return self.tls if self.proxy and self.proxy.scheme == "https" else None


@contextlib.asynccontextmanager
async def route_to(url: str, authorities: str = "") -> AsyncIterator[Route]:
    """Raises `Unreachable`. It takes note if the block raises one that says the proxy refused its password."""
    try:
        proxy = proxy_for(url)
        proxy = proxy and logins.add_to(proxy)
        tls = await tls_context(authorities) if is_secure(url) or (proxy and proxy.scheme == "https") else None
    except BadProxy as error:
        raise Unreachable(explain(error, url)) from None
    except BadCertificate as error:
        raise Unreachable(Problem("bad_setting", host_and_port(url)[0], detail=str(error))) from None
    if proxy and logins.is_held_back(proxy):
        raise proxy_error("proxy_password", proxy, url)
    try:
        yield Route(proxy, tls)
    except Unreachable as error:
        if proxy and error.problem.cause == "proxy_password":
            logins.refuse(proxy)
        raise
