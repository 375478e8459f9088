"""WebSockets."""

import logging
from typing import Any
from urllib.parse import quote

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidProxyStatus, WebSocketException

from pagewire.network.problems import Unreachable, explain, proxy_status_error
from pagewire.network.proxies import is_secure
from pagewire.network.route import route_to
from pagewire.network.socks import socks_socket

# At DEBUG the library logs frames, which hold the join key and tokens.
_logger = logging.getLogger("pagewire.socket")
_logger.setLevel(logging.INFO)


async def open_socket(url: str, *, authorities: str = "", **options: Any) -> ClientConnection:
    """An open WebSocket, with the options of `websockets`' `connect`. Raises `Unreachable`."""
    async with route_to(url, authorities) as route:
        proxy, way = route.proxy, dict[str, Any](proxy=None, ssl=route.tls if is_secure(url) else None)
        try:
            if proxy and proxy.scheme == "socks5":
                way["sock"] = await socks_socket(proxy, url)
            elif proxy:
                login = "{}:{}@".format(*(quote(part, safe="") for part in proxy.login)) if proxy.login else ""
                way |= {"proxy": f"{proxy.scheme}://{login}{proxy.address}", "proxy_ssl": route.proxy_tls}
            return await connect(url, logger=_logger, **way, **options)
        except InvalidProxyStatus as error:
            assert proxy
            raise proxy_status_error(error.response.status_code, proxy, url) from None
        except (OSError, WebSocketException) as error:
            raise Unreachable(explain(error, url)) from None
