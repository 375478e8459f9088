"""What AWS does ahead of the handlers: it knows the relay's own names, and each caller's address."""

import ipaddress
import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from relay_lambda.origins import ANY_PORT, LOOPBACK_HOST
from relay_lambda.settings import BadSetting


def is_loopback(host: str) -> bool:
    return host == "::1" or re.fullmatch(LOOPBACK_HOST, host) is not None


class Ingress:
    """Refuses a request for another host name, and finds a caller's address behind trusted proxies."""

    def __init__(self, host: str, public_url: str | None, proxies: Sequence[str]) -> None:
        names = [LOOPBACK_HOST if is_loopback(host) else ".+"]
        if public_url:
            names.append(re.escape(re.sub(r":[0-9]+$", "", urlsplit(public_url).netloc)))
            proxies = proxies or ("127.0.0.0/8", "::1")
        self._hosts = re.compile(f"(?:{'|'.join(names)}){ANY_PORT}", re.IGNORECASE)
        try:
            self._proxies = [ipaddress.ip_network(proxy, strict=False) for proxy in proxies]
        except ValueError as error:
            raise BadSetting(f"a trusted proxy must be an address or a network like 10.0.0.0/8: {error}") from None

    def admits(self, host: str) -> bool:
        """Another name for a loopback address is a web site that has pointed its DNS here."""
        return len(host) < 300 and self._hosts.fullmatch(host) is not None

    def source(self, peer: str, forwarded: str) -> str:
        """The nearest address that is not a trusted proxy's. Anything before it is the caller's own claim."""
        hops = forwarded.split(",")
        try:
            while hops and any(ipaddress.ip_address(peer) in proxy for proxy in self._proxies):
                peer = str(ipaddress.ip_address(hops.pop().strip()))
        except ValueError:
            pass
        return peer

    def wrap(self, app: ASGIApp) -> ASGIApp:
        @lru_cache(maxsize=16)
        def admits(host: bytes) -> bool:
            return self.admits(host.decode("latin-1"))

        async def checked(scope: Scope, receive: Receive, send: Send) -> None:
            if not admits(dict(reversed(scope["headers"])).get(b"host", b"")):
                refusal = "The relay does not answer to this Host. Its operator can name it with --public-url.\n"
                return await PlainTextResponse(refusal, 403)(scope, receive, send)
            if self._proxies and scope["client"]:
                forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
                scope["client"] = (self.source(scope["client"][0], forwarded.decode("latin-1")), 0)
            return await app(scope, receive, send)

        return checked
