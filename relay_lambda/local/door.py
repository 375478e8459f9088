"""What AWS does ahead of the handlers: it knows the relay's own names, and each caller's address."""

import asyncio
import ipaddress
import re
import time
from collections.abc import Sequence
from typing import Any, cast
from urllib.parse import urlsplit

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from relay_lambda.origins import ANY_PORT, LOOPBACK_HOST
from relay_lambda.settings import BadSetting

MAX_HEAD = 64 * 1024

_H2C = re.compile(rb"\r\nupgrade: *h2c(?=\r\n|$)", re.IGNORECASE)


def is_loopback(host: str) -> bool:
    return host == "::1" or re.fullmatch(LOOPBACK_HOST, host) is not None


class Door:
    def __init__(self, host: str, public_url: str | None, proxies: Sequence[str]) -> None:
        names = [LOOPBACK_HOST if is_loopback(host) else ".+"]
        if public_url:
            names.append(re.escape(re.sub(r":[0-9]+$", "", urlsplit(public_url).netloc)))
            proxies = proxies or ("127.0.0.0/8", "::1")
        self._hosts = re.compile(f"(?:{'|'.join(names)}){ANY_PORT}", re.IGNORECASE)
        try:
            self._proxies = [ipaddress.ip_network(proxy, strict=False) for proxy in proxies]
        except ValueError as fault:
            raise BadSetting(f"a trusted proxy must be an address or a network like 10.0.0.0/8: {fault}") from None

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

    def guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            host = next((value for name, value in scope["headers"] if name == b"host"), b"")
            if not self.admits(host.decode("latin-1")):
                refusal = "The relay does not answer to this Host. Its operator can name it with --public-url.\n"
                return await PlainTextResponse(refusal, 403)(scope, receive, send)
            if self._proxies and scope["client"]:
                forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
                scope["client"] = (self.source(scope["client"][0], forwarded.decode("latin-1")), 0)
            return await app(scope, receive, send)

        return guarded


class _Cork:
    """Holds a response's head until its body follows. Sent apart, they wake the host twice."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self.close, self.is_closing = transport, transport.close, transport.is_closing
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        elif self._head:
            self._transport.writelines((self._head, data))
            self._head = b""
        else:
            self._transport.write(data)


class BoundedHttp(HttpToolsProtocol):
    """uvicorn limits neither the size of a request's head nor the time that it takes."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._began: float | None = time.monotonic()
        self._head = 0
        self._in_body = False

    def on_message_begin(self) -> None:
        self._began, self._head = time.monotonic(), 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._began, self._in_body = None, True
        super().on_headers_complete()
        if self.scope["method"] == "POST" and self.cycle and self.cycle.scope is self.scope:
            self.cycle.transport = cast(asyncio.Transport, _Cork(self.transport))

    def on_message_complete(self) -> None:
        self._in_body = False
        super().on_message_complete()

    def data_received(self, data: bytes) -> None:
        # Java's client offers HTTP/2 on every plain-http request, and httptools drops the body of such a request.
        if not self._in_body and b"h2c" in data:
            head, gap, body = data.partition(b"\r\n\r\n")
            data = _H2C.sub(b"", head) + gap + body
        super().data_received(data)
        if self._began is not None and not self.transport.is_closing():
            self._head += len(data)
            if self._head > MAX_HEAD:
                self.send_400_response(f"The request's headers are over the limit of {MAX_HEAD} bytes.")

    def drop_if_stalled(self, patience: float) -> None:
        if self._began is not None and time.monotonic() > self._began + patience:
            self.transport.close()
