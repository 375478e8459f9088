"""The stand-in for API Gateway: it holds sockets, and calls the socket handlers as AWS would."""

import asyncio
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

from websockets.http11 import Request

from relay_lambda.gateway import Posted
from relay_lambda.local.held import HeldSocket
from relay_lambda.local.ingress import Ingress
from relay_lambda.local.socket import GatewaySocket
from relay_lambda.sockets import Job, SocketHandlers
from relay_lambda.store.sqlite import SqliteStore

logger = logging.getLogger("pagewire.relay")

IDLE = 10 * 60
LIFETIME = 2 * 3600
MAX_JOBS = 128

_FRONT = "front"
_HEADERS = ("host", "origin", "x-forwarded-for")


class LocalGateway:
    """The `Gateway` of a relay on one machine. It is also the front's `ReplyConnection` and `Dialer`."""

    handlers: SocketHandlers

    def __init__(self, ingress: Ingress, store: SqliteStore, worker: Executor, operations: Counter[str]) -> None:
        self._ingress, self._store, self._worker, self._operations = ingress, store, worker, operations
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._sockets: dict[str, GatewaySocket | HeldSocket] = {}
        self._jobs: dict[str, deque[Job]] = {}
        self._deliver: Callable[[bytes], None] = lambda frame: None
        self._closed = False

    def post(self, connection: str, frame: bytes) -> Posted:
        if threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self.post, connection, frame)
            return "sent"
        self._operations["post"] += 1
        if connection == _FRONT:
            self._deliver(frame)
            return "sent"
        socket = self._sockets.get(connection)
        return socket.post(frame) if socket else "gone"

    async def post_all(self, connection: str, frames: Sequence[bytes]) -> list[Posted]:
        return [self.post(connection, frame) for frame in frames]

    def open(self, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        self._deliver = deliver

    async def connection(self) -> str:
        return _FRONT

    def doubt(self) -> None:
        """A function call cannot go stale."""

    def admit(self, socket: GatewaySocket, request: Request) -> bool:
        host, origin, forwarded = (", ".join(request.headers.get_all(name)) for name in _HEADERS)
        socket.source = self._ingress.source(socket.source, forwarded)
        return self._ingress.admits(host) and self._connect(socket, origin or None)

    async def dial(self, origin: str | None, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> HeldSocket:
        if not self._connect(socket := HeldSocket(self, deliver, lost), origin):
            raise ConnectionRefusedError
        return socket

    def _connect(self, socket: GatewaySocket | HeldSocket, origin: str | None) -> bool:
        if self._closed:
            return False
        self._operations["invocation"] += 1
        if not self.handlers.connect(socket.id, origin, socket.source):
            return False
        self._sockets[socket.id] = socket
        return True

    def received(self, socket: GatewaySocket | HeldSocket, message: bytes) -> None:
        self._operations["invocation"] += 1
        job = self.handlers.receive(socket.id, socket.source, message)
        # A flood is dropped. An app repeats each control frame until it is answered.
        if job and len(self._jobs.get(socket.id, ())) < MAX_JOBS:
            self._queue(socket.id, job)

    def closed(self, socket: GatewaySocket | HeldSocket) -> None:
        if self._sockets.pop(socket.id, None):
            self._operations["invocation"] += 1
            self._queue(socket.id, partial(self._disconnect, socket.id))

    def _disconnect(self, connection: str) -> None:
        self.handlers.disconnect(connection)
        self._store.forget_connection_row(connection)

    def _queue(self, connection: str, job: Job) -> None:
        """Each connection has one job with the worker at a time, so that all take turns."""
        if connection in self._jobs:
            self._jobs[connection].append(job)
        elif not self._closed:
            self._jobs[connection] = deque()
            self._worker.submit(self._work, connection, job)

    def _work(self, connection: str, job: Job) -> None:
        try:
            job()
        except Exception:
            logger.exception("A socket handler failed")
        self._loop.call_soon_threadsafe(self._next, connection)

    def _next(self, connection: str) -> None:
        if self._jobs[connection] and not self._closed:
            self._worker.submit(self._work, connection, self._jobs[connection].popleft())
        else:
            del self._jobs[connection]

    def connected(self) -> int:
        return len(self._sockets)

    def sweep(self) -> None:
        now = time.monotonic()
        for socket in list(self._sockets.values()):
            if now >= min(socket.active + IDLE, socket.opened + LIFETIME):
                socket.close("Going away")

    def close(self) -> None:
        self._closed = True
        for socket in list(self._sockets.values()):
            socket.close("The relay is stopping")
