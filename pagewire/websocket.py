"""The transport over a WebSocket, whose address the relay's `/health` gives."""

import asyncio
import contextlib
import logging

import httpx2
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import WebSocketException

from pagewire.network import Problem, Unreachable, explain, http_client
from pagewire.network.sockets import open_socket
from pagewire.transport import Connection, Listener

logger = logging.getLogger("pagewire")

_CLOSING_TIME = 1


class WebSocketTransport:
    def __init__(self, relay: str, authorities: str = "") -> None:
        self._relay, self._authorities = relay, authorities
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def timed_out(self) -> str:
        return _unreachable(TimeoutError(), self._relay)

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
        self._outgoing = asyncio.Queue[bytes]()
        self._closed = False
        self.task = asyncio.create_task(self._run())

    def send(self, frame: bytes) -> None:
        self._outgoing.put_nowait(frame)

    def close(self) -> None:
        self._closed = True
        self.task.cancel()

    async def _run(self) -> None:
        try:
            url = await self._socket_url()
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
                self._listener.closed(_unreachable(error, self._relay))

    async def _socket_url(self) -> str:
        async with http_client(authorities=self._authorities, timeout=None) as client:
            response = await client.get(f"{self._relay}/health")
        try:
            return str(response.json()["socket"])
        except (ValueError, LookupError, TypeError):
            detail = f"/health gave status {response.status_code}"
            raise Unreachable(Problem("not_a_relay", response.url.host, detail=detail)) from None

    async def _serve(self, socket: ClientConnection) -> None:
        writer = asyncio.create_task(self._write(socket))
        try:
            self._listener.opened()
            while not self._closed:
                self._listener.received(await socket.recv(decode=False))
        finally:
            writer.cancel()
            # The last frames of an app that is leaving end its hosts' calls at once.
            with contextlib.suppress(WebSocketException, TimeoutError):
                async with asyncio.timeout(_CLOSING_TIME):
                    while not self._outgoing.empty():
                        await socket.send(self._outgoing.get_nowait(), text=True)

    async def _write(self, socket: ClientConnection) -> None:
        try:
            while True:
                await socket.send(await self._outgoing.get(), text=True)
        except Exception as error:
            if not isinstance(error, WebSocketException):
                logger.exception("Could not send a frame")
            # This ends the reading too, which tells the listener.
            await socket.close()


def _unreachable(error: Exception, relay: str) -> str:
    return explain(error, relay, name=f"the relay at {relay}")
