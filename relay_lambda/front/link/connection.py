"""A connection to the gateway that a front opens in an app's place."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Protocol

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import WebSocketException

from relay_lambda.front.reply_socket import dial_gateway
from relay_lambda.settings import RelayTimeouts


class AppConnection(Protocol):
    """To the socket handlers and to other fronts, it is the app's own socket."""

    id: str

    async def send(self, frame: bytes) -> None: ...

    async def aclose(self) -> None: ...


class Dialer(Protocol):
    """Opens connections that have a page's origin, or none."""

    async def dial(
        self, origin: str | None, deliver: Callable[[bytes], None], lost: Callable[[], None]
    ) -> AppConnection:
        """Raises `OSError`."""


class SocketDialer:
    """The `Dialer` on AWS, where each connection is a WebSocket to API Gateway."""

    def __init__(self, url: str, timeouts: RelayTimeouts) -> None:
        self._url, self._timeouts = url, timeouts

    async def dial(
        self, origin: str | None, deliver: Callable[[bytes], None], lost: Callable[[], None]
    ) -> AppConnection:
        timeouts = self._timeouts
        try:
            socket, connection = await dial_gateway(
                self._url,
                timeouts,
                origin=origin,
                # The app hears the holder's beats, and so does not test this part of the path itself.
                ping_interval=timeouts.away / 3,
                ping_timeout=timeouts.away / 3,
                close_timeout=timeouts.probe,
            )
        except WebSocketException as error:
            raise ConnectionError(type(error).__name__) from None
        return _Socket(socket, connection, deliver, lost)


class _Socket:
    def __init__(
        self, socket: ClientConnection, connection: str, deliver: Callable[[bytes], None], lost: Callable[[], None]
    ) -> None:
        self._socket, self.id = socket, connection
        self._reading = asyncio.create_task(self._read(deliver, lost))

    async def _read(self, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        with contextlib.suppress(WebSocketException):
            while True:
                deliver(await self._socket.recv(decode=False))
        lost()

    async def send(self, frame: bytes) -> None:
        with contextlib.suppress(WebSocketException):
            await self._socket.send(frame, text=True)

    async def aclose(self) -> None:
        await self._socket.close()
        self._reading.cancel()
