"""The transport over a WebSocket, whose address the relay's `/health` gives."""

import asyncio
import logging

import httpx2
from websockets.asyncio.client import ClientConnection
from websockets.asyncio.server import broadcast
from websockets.exceptions import WebSocketException

from pagewire.health import read_health, unreachable
from pagewire.network import http_client
from pagewire.network.sockets import open_socket
from pagewire.transport import Connection, Listener, TransportName

logger = logging.getLogger("pagewire")

_CLOSING_TIME = 1


class WebSocketTransport:
    name: TransportName = "websocket"

    def __init__(self, relay: str, authorities: str = "") -> None:
        self._relay, self._authorities = relay, authorities
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def timed_out(self) -> str:
        return unreachable(TimeoutError(), self._relay)

    def connect(self, listener: Listener) -> Connection:
        connection = _Connection(self._relay, self._authorities, listener)
        self._tasks.add(connection.task)
        connection.task.add_done_callback(self._tasks.discard)
        return connection

    async def wait_closed(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)


class _Connection:
    def __init__(self, relay: str, authorities: str, listener: Listener) -> None:
        self._relay, self._authorities, self._listener = relay, authorities, listener
        self._sockets: list[ClientConnection] = []
        """The socket, once it is open."""
        self._closed = False
        self.task = asyncio.create_task(self._run())

    def send(self, frame: bytes) -> None:
        # The library's one way to send without a task. The link's window bounds what is buffered.
        broadcast(self._sockets, frame.decode())

    def close(self) -> None:
        self._closed = True
        self.task.cancel()

    async def _run(self) -> None:
        try:
            async with http_client(authorities=self._authorities, timeout=None) as client:
                url = await read_health(client, self._relay, "socket")
            # The link times an attempt, so the libraries do not.
            async with await open_socket(
                url,
                authorities=self._authorities,
                compression=None,
                open_timeout=None,
                ping_interval=None,
                close_timeout=_CLOSING_TIME,
                max_queue=64,
            ) as socket:
                await self._serve(socket)
        except Exception as error:
            if not isinstance(error, OSError | WebSocketException | httpx2.HTTPError):
                logger.exception("The connection to the relay failed")
            if not self._closed:
                self._listener.closed(unreachable(error, self._relay))

    async def _serve(self, socket: ClientConnection) -> None:
        self._sockets.append(socket)
        self._listener.opened()
        while not self._closed:
            self._listener.received(await socket.recv(decode=False))
