"""What HTTP and WebSockets do alike around a connection: pick its proxy and trust, and name its failure."""

import contextlib
import ssl
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from pagewire.network.certificates import BadCertificate
from pagewire.network.problems import Problem, Unreachable, explain, proxy_error
from pagewire.network.proxies import BadProxy, Proxy, host_and_port, is_secure, proxy_for
from pagewire.network.tls import tls_context

_PASSWORD_PAUSE = 300
_refused_at: dict[Proxy, float] = {}


class Route(NamedTuple):
    proxy: Proxy | None
    tls: ssl.SSLContext | None
    """None if neither the server nor the proxy speaks TLS."""

    @property
    def proxy_tls(self) -> ssl.SSLContext | None:
        return self.tls if self.proxy and self.proxy.scheme == "https" else None


@contextlib.asynccontextmanager
async def route_to(url: str, authorities: str = "") -> AsyncIterator[Route]:
    """Raises `Unreachable`. A password that the block finds refused is not sent again for five minutes.

    It is often the user's company login, which the link's retries would otherwise lock within seconds.
    """
    try:
        proxy = proxy_for(url)
        tls = await tls_context(authorities) if is_secure(url) or (proxy and proxy.scheme == "https") else None
    except BadProxy as error:
        raise Unreachable(explain(error, url)) from None
    except BadCertificate as error:
        raise Unreachable(Problem("bad_setting", host_and_port(url)[0], detail=str(error))) from None
    if proxy and proxy in _refused_at and time.monotonic() < _refused_at[proxy] + _PASSWORD_PAUSE:
        raise proxy_error("proxy_password", proxy, url)
    try:
        yield Route(proxy, tls)
    except Unreachable as error:
        if proxy and proxy.login and error.problem.cause == "proxy_password":
            _refused_at[proxy] = time.monotonic()
        raise
