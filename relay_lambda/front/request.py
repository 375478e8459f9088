"""An HTTP request, read straight from ASGI. Starlette's own costs more than the rest of a small call."""

import asyncio
import time
from collections.abc import Callable

from starlette.types import Receive, Scope

from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import INVALID_REQUEST
from relay_lambda.front.errors import RpcError, invalid
from relay_lambda.front.response import BODY_ARRIVED, EVENTS, JSON


class Request:
    """One HTTP request. Header names are lower-case bytes, and the body is read on demand."""

    __slots__ = ("headers", "method", "receive", "scope")

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.scope, self.receive = scope, receive
        self.method: str = scope["method"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])

    def header(self, name: bytes) -> str | None:
        value = self.headers.get(name)
        return None if value is None else value.decode("latin-1")

    @property
    def source(self) -> str:
        client = self.scope.get("client")
        return str(client[0]) if client else "unknown"

    @property
    def base_url(self) -> str:
        return f"{self.scope['scheme']}://{self.header(b'host')}"

    @property
    def accepts_events(self) -> bool:
        """Only a host that names event streams gets one: `*/*` is what a client sends that has not thought about it."""
        return EVENTS in self.headers.get(b"accept", b"").lower()

    @property
    def accepts_only_events(self) -> bool:
        accept = self.headers.get(b"accept", b"").lower()
        return JSON not in accept and b"*/*" not in accept and EVENTS in accept

    async def body(self, timeout: float, admit: Callable[[int], None]) -> bytes:
        """Raises `RpcError` if it stalls. `admit` hears of each larger size that it will have, and may raise."""
        pieces, size = [], 0
        declared = self.headers.get(b"content-length", b"")
        admitted = int(declared) if declared.isdigit() and len(declared) < 20 else 0
        admit(admitted)
        give_up = time.monotonic() + 6 * timeout
        while True:
            try:
                # A timer would be a twentieth of the relay's work on a small call.
                if BODY_ARRIVED in self.scope:
                    event = await self.receive()
                else:
                    async with asyncio.timeout(min(timeout, give_up - time.monotonic())):
                        event = await self.receive()
            except TimeoutError:
                limits = f"{timeout:g} seconds a pause, {6 * timeout:g} in all"
                reason = f"The request's body came too slowly. The limits are {limits}."
                raise RpcError(408, Failure("limit", reason, rpc_code=INVALID_REQUEST)) from None
            if event["type"] != "http.request":
                raise invalid("The request's body was cut short.")
            pieces.append(event.get("body", b""))
            size += len(pieces[-1])
            if size > admitted:
                admit(admitted := size)
            if not event.get("more_body"):
                return b"".join(pieces)
