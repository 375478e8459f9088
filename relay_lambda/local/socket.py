"""One WebSocket, held to API Gateway's rules. It has no task and no timer, so an idle one costs little.

uvicorn hands it the transport in place of its own WebSocket protocol, with which an idle session takes 25 kB and not 6,
a call costs the relay up to 11% more CPU, and the limit on a frame cannot be told from that on a message.
"""

import asyncio
import secrets
import time
from typing import Any, Protocol, cast

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import OPEN
from websockets.server import ServerProtocol

from relay_lambda.audit import SILENT
from relay_lambda.gateway import Posted

MAX_FRAME = 32 * 1024
MAX_MESSAGE = 128 * 1024
MAX_BUFFERED = 8 * 1024 * 1024


class SocketEvents(Protocol):
    """What a socket reports. If `admit` returns False, the handshake gets 403."""

    def admit(self, socket: "GatewaySocket", request: Request) -> bool: ...

    def received(self, socket: "GatewaySocket", message: bytes) -> None: ...

    def closed(self, socket: "GatewaySocket") -> None: ...


class GatewaySocket(asyncio.Protocol):
    """The server's end of one WebSocket, with API Gateway's limits on frames and messages."""

    __slots__ = ("_batched", "_events", "_fragments", "_protocol", "_transport", "active", "id", "opened", "source")

    def __init__(self, events: SocketEvents, **_: Any) -> None:
        self._events = events
        self._protocol = ServerProtocol(max_size=(MAX_MESSAGE, MAX_FRAME), logger=SILENT)
        self._fragments = b""
        self._batched: int | None = None
        self.id = secrets.token_urlsafe(12)
        self.opened = self.active = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.source: str = (transport.get_extra_info("peername") or ("unknown",))[0]

    def connection_lost(self, error: Exception | None) -> None:
        self._events.closed(self)

    def data_received(self, data: bytes) -> None:
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame):
                if not self._take(event):
                    break
            elif isinstance(event, Request):
                self._shake_hands(event)
        self.active, self._batched = time.monotonic(), None
        self._flush()
        # A peer that sends pings and reads nothing would grow the buffer without end.
        if self._transport.get_write_buffer_size() > 2 * MAX_BUFFERED:
            self.drop()

    def _shake_hands(self, request: Request) -> None:
        response = self._protocol.accept(request)
        if response.status_code == 101 and not self._events.admit(self, request):
            response = self._protocol.reject(403, "Forbidden\n")
        self._protocol.send_response(response)
        # The library's parser holds on to the request for as long as the socket lives.
        request.headers.clear()

    def _take(self, frame: Frame) -> bool:
        if frame.opcode is Opcode.BINARY:
            self._protocol.fail(CloseCode.UNSUPPORTED_DATA, "binary frames are not supported")
            return False
        if frame.opcode is Opcode.TEXT or frame.opcode is Opcode.CONT:
            message = self._fragments + frame.data if self._fragments else bytes(frame.data)
            self._fragments = b"" if frame.fin else message
            if frame.fin:
                if not _is_text(message):
                    self._protocol.fail(CloseCode.INVALID_DATA, "a text frame must be UTF-8")
                    return False
                self._events.received(self, message)
        return True

    def post(self, message: bytes) -> Posted:
        if self._protocol.state is not OPEN or self._transport.is_closing():
            return "gone"
        if len(message) > MAX_MESSAGE or self._transport.get_write_buffer_size() + (self._batched or 0) > MAX_BUFFERED:
            return "refused"
        self._protocol.send_text(message)
        # The first frame since the app last spoke goes at once. Later ones share one write in each turn of the loop.
        if self._batched is None:
            self._flush()
            self._batched = 0
        else:
            if not self._batched:
                asyncio.get_running_loop().call_soon(self._end_batch)
            self._batched += len(message)
        return "sent"

    def close(self, reason: str) -> None:
        self._protocol.fail(CloseCode.GOING_AWAY, reason)
        self._flush()
        self.drop()

    def drop(self) -> None:
        self._transport.abort()

    def _end_batch(self) -> None:
        self._batched = 0
        self._flush()

    def _flush(self) -> None:
        if (pieces := self._protocol.data_to_send()) and not self._transport.is_closing():
            self._transport.write(b"".join(pieces))
            # An empty piece is the end of the stream.
            if not all(pieces):
                self._transport.close()


def _is_text(message: bytes) -> bool:
    try:
        return message.isascii() or bool(message.decode())
    except UnicodeDecodeError:
        return False
