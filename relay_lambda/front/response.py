"""The response to a host. It stays undecided, status and all, until there is something to say."""

import asyncio
from collections.abc import Callable

from starlette.types import Receive, Scope, Send

from pagewire.wire.limits import MIB

BODY_ARRIVED, SEND_WHOLE = "pagewire.body_arrived", "pagewire.send_whole"
"""Keys that the one-machine relay's server adds to the scope. `web_server` is not in a Lambda's bundle."""

JSON = b"application/json"
EVENTS = b"text/event-stream"
NDJSON = b"application/x-ndjson"
TEXT = b"text/plain; charset=utf-8"

# The second keeps nginx from holding a stream back.
_STREAMING = [(b"cache-control", b"no-store, no-transform"), (b"x-accel-buffering", b"no")]
_WHOLE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def event(message: bytes, name: bytes = b"message") -> bytes:
    # In JSON a line break can only be white space. Left in, it would let an app write events of its own.
    if b"\n" in message or b"\r" in message:
        message = message.replace(b"\n", b" ").replace(b"\r", b" ")
    return b"event: %b\ndata: %b\n\n" % (name, message)


class Response:
    """One HTTP response: a whole body, or a stream if something must be sent before the last message."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, timeout: float) -> None:
        self._scope, self._receive, self._send, self._timeout = scope, receive, send, timeout
        self.headers: list[tuple[bytes, bytes]] = []
        self.session_id: str | None = None
        """The `Mcp-Session-Id` to hand out."""
        self.stream_type: bytes | None = None
        """What the response becomes if it must start before the last message. None keeps it waiting."""
        self.expects_one = False
        """A keep-alive then starts plain JSON, since some clients limit the size of an event."""
        self.preamble = b""
        """Goes ahead of a stream's first message."""
        self.started = self.gone = False
        self._watcher: asyncio.Task[None] | None = None

    def _headers(self) -> list[tuple[bytes, bytes]]:
        return [*self.headers, (b"mcp-session-id", self.session_id.encode())] if self.session_id else self.headers

    async def whole(self, status: int, body: bytes = b"", kind: bytes = JSON) -> None:
        headers = [*self._headers(), *_WHOLE, (b"content-length", b"%d" % len(body))]
        if body:
            headers.append((b"content-type", kind))
        self.started = True
        answer = self._scope.get(SEND_WHOLE) if status == 200 and 0 < len(body) <= MIB else None
        if answer and answer(self._scope, headers, body):
            return
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        if len(body) <= MIB:
            await self._send({"type": "http.response.body", "body": body})
        else:
            await self.write(body)
            await self.end()

    async def message(self, message: bytes) -> None:
        """Send a message ahead of the last, if the host can take one. An empty one only starts the stream."""
        if self.stream_type == EVENTS:
            await self.write(event(message) if message else b":\n\n")

    async def keep_alive(self) -> None:
        if self.expects_one and not self.started:
            self.stream_type = JSON
        if self.stream_type:
            # JSON may start with white space.
            await self.write(b":\n\n" if self.stream_type == EVENTS else b"\n")

    async def last(self, status: int, message: bytes, *, as_event: bool = False) -> None:
        """End with `message`. The status counts only if nothing was sent before."""
        if not self.started and not (as_event and message and status == 200):
            return await self.whole(status if message else 202, message)
        if message:
            await self.write(event(message) if self.stream_type == EVENTS else message)
        return await self.end()

    async def write(self, data: bytes) -> None:
        if not self.started:
            self.started = True
            headers = [*self._headers(), *_STREAMING, (b"content-type", self.stream_type)]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            data = self.preamble + data
        # In slices, so that a host which stops reading is noticed, and holds little.
        for start in range(0, len(data), MIB):
            await self._push(data[start : start + MIB], more=True)

    async def end(self) -> None:
        await self._push(b"", more=False)

    async def _push(self, data: bytes, *, more: bool) -> None:
        if self.gone:
            return
        try:
            async with asyncio.timeout(self._timeout):
                await self._send({"type": "http.response.body", "body": data, "more_body": more})
        except TimeoutError:
            self.gone = True

    def watch(self, wake: Callable[[], None]) -> None:
        async def wait() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self.gone = True
            wake()

        self._watcher = asyncio.create_task(wait())

    def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
