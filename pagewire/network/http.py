"""HTTP clients."""

import logging
import ssl
from typing import Any

import httpx2

from pagewire.network.problems import Cause, Unreachable, explain, proxy_error, proxy_status_error
from pagewire.network.proxies import Proxy
from pagewire.network.route import Route, route_to

# At DEBUG it logs the proxy's password.
logging.getLogger("httpcore2.socks").setLevel(logging.INFO)

# httpcore tells a SOCKS proxy's answers apart only by these words.
_SOCKS_CAUSES: dict[str, Cause] = {
    "Requested": "proxy_password",
    "Invalid username": "proxy_password",
    "not allowed": "proxy_refused",
}


def http_client(*, authorities: str = "", **options: Any) -> httpx2.AsyncClient:
    """A client with `httpx2.AsyncClient`'s options, which raises `Unreachable` if it cannot connect.

    `authorities` is PEM that this client trusts too. Making one is cheap.
    """
    return httpx2.AsyncClient(transport=http_transport(authorities), trust_env=False, **options)


def http_transport(authorities: str = "") -> httpx2.AsyncBaseTransport:
    """What `http_client` sends through. By itself it adds no headers, follows nothing and logs no request."""
    return _RoutingTransport(authorities)


class _RoutingTransport(httpx2.AsyncBaseTransport):
    """Picks the route for each request, since a redirect or a change of network may need another."""

    def __init__(self, authorities: str) -> None:
        self._authorities = authorities
        self._pools: dict[Route, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = f"{request.url.scheme}://{request.url.netloc.decode()}"
        async with route_to(url, self._authorities) as route:
            if route not in self._pools:
                self._pools[route] = _pool(route)
            try:
                response = await self._pools[route].handle_async_request(request)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                raise Unreachable(explain(error, url)) from None
            except httpx2.ProxyError as error:
                assert route.proxy
                raise _refusal(str(error), route.proxy, url) from None
            # Plain HTTP has no tunnel, so the proxy answers in the server's place. It strips a server's own challenge.
            challenged = response.status_code == 407 and "proxy-authenticate" in response.headers
            if challenged and route.proxy and route.proxy.scheme != "socks5" and request.url.scheme == "http":
                await response.aclose()
                raise proxy_status_error(407, route.proxy, url)
            return response

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()


def _pool(route: Route) -> httpx2.AsyncHTTPTransport:
    proxy = None
    if via := route.proxy:
        proxy = httpx2.Proxy(f"{via.scheme}://{via.address}", auth=via.login, ssl_context=route.proxy_tls)
    # Given no context, httpx would read the system's authorities even for plain HTTP. An empty one trusts nobody.
    return httpx2.AsyncHTTPTransport(verify=route.tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), proxy=proxy)


def _refusal(said: str, proxy: Proxy, url: str) -> Unreachable:
    if said[:3].isdigit():
        return proxy_status_error(int(said[:3]), proxy, url)
    return proxy_error(next((_SOCKS_CAUSES[w] for w in _SOCKS_CAUSES if w in said), "proxy_failed"), proxy, url)
