"""Runs uvicorn inside a program. This is the only module that uses names which uvicorn does not document.

pyproject.toml bounds uvicorn's version, and tests/relay/test_web_server.py fails if one of those names changes.
"""

import asyncio
import contextlib
import re
import socket
import time
from collections.abc import AsyncIterator, Coroutine, Iterator
from typing import Any, cast

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD = 64 * 1024
BODY_ARRIVED = "pagewire.body_arrived"
"""A key that `BoundedHttp` adds to a request's scope once `receive` has no need to wait."""
SEND_WHOLE = "pagewire.send_whole"
"""The key under which it then offers `_answer`."""

_H2C = re.compile(rb"\r\nupgrade: *h2c(?=\r\n|$)", re.IGNORECASE)


def run(main: Coroutine[Any, Any, None]) -> None:
    """As `asyncio.run`, on the fastest loop that is installed."""
    with asyncio.Runner(loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()) as runner:
        runner.run(main)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Accepted sockets inherit this. Without it a second small write waits 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class EmbeddedServer(uvicorn.Server):
    """A server that leaves signals to the program that runs it."""

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    def drop_stalled(self, timeout: float) -> None:
        """Close each `BoundedHttp` connection that has taken over `timeout` seconds to send a request's head."""
        for connection in list(self.server_state.connections):
            if isinstance(connection, BoundedHttp):
                connection.drop_if_stalled(timeout)

    def drop_unread(self, timeout: float) -> None:
        """Cut each `BoundedHttp` connection whose client has read nothing of a response for `timeout` seconds."""
        for connection in list(self.server_state.connections):
            if isinstance(connection, BoundedHttp):
                connection.drop_if_unread(timeout)


@contextlib.asynccontextmanager
async def serving(config: uvicorn.Config, *listeners: socket.socket) -> AsyncIterator[EmbeddedServer]:
    server = EmbeddedServer(config)
    task = asyncio.create_task(server.serve(list(listeners)))
    try:
        yield server
    finally:
        server.should_exit = True
        await task


class BoundedHttp(HttpToolsProtocol):
    """uvicorn has no limit on a request's head, in size or time, and none on the time that a response takes."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._began: float | None = time.monotonic()
        self._head = 0
        self._in_body = False
        self._unsent = (0, 0.0)

    def on_message_begin(self) -> None:
        self._began, self._head = time.monotonic(), 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._began, self._in_body = None, True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_body = False
        scope = cast("dict[str, object]", self.scope)
        scope[BODY_ARRIVED], scope[SEND_WHOLE] = True, self._answer
        super().on_message_complete()

    def _answer(self, scope: object, headers: list[tuple[bytes, bytes]], body: bytes) -> bool:
        """Send a whole 200 in one write. Through ASGI it takes two, which wake the host twice.

        The headers must be sound, and name the body's length. False if this response needs uvicorn's own care.
        """
        cycle = self.cycle
        if cycle.scope is not scope or cycle.disconnected or not cycle.keep_alive or self.flow.write_paused:
            return False
        lines = b"\r\n".join(map(b": ".join, cycle.default_headers + headers))
        self.transport.writelines((b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % lines, body))
        cycle.response_started = cycle.response_complete = True
        cycle.message_event.set()
        cycle.on_response()
        return True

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

    def drop_if_stalled(self, timeout: float) -> None:
        if self._began is not None and time.monotonic() > self._began + timeout:
            self.transport.close()

    def drop_if_unread(self, timeout: float) -> None:
        size, since = self._unsent
        if (unsent := self.transport.get_write_buffer_size()) != size:
            self._unsent = (unsent, time.monotonic())
        elif unsent and time.monotonic() >= since + timeout:
            # `close` would wait for the buffer to empty.
            self.transport.abort()
