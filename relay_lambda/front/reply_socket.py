"""The front's own WebSocket to API Gateway. It is kept across invocations, and every reply arrives on it."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from pagewire.wire.frames import BadFrame, unpack
from pagewire.wire.headers import by_type, read
from relay_lambda.audit import SILENT, Log
from relay_lambda.headers import Who, You
from relay_lambda.settings import RelayTimeouts


async def dial_gateway(url: str, timeouts: RelayTimeouts, **options: Any) -> tuple[ClientConnection, str]:
    """A WebSocket to API Gateway, and its connection id. Raises `OSError` or `WebSocketException`."""
    socket = await connect(url, compression=None, max_queue=256, logger=SILENT, **options)
    try:
        async with asyncio.timeout(timeouts.away / 3):
            while True:
                await socket.send(Who().pack(), text=True)
                with contextlib.suppress(TimeoutError, BadFrame):
                    async with asyncio.timeout(timeouts.probe):
                        if you := read(by_type(You), unpack(await socket.recv(decode=False))[0]):
                            return socket, you.connection
    except BaseException:
        socket.transport.abort()
        raise


class ReplySocket:
    """A `ReplyConnection` that dials on first use, and pings before it is used after a silence."""

    def __init__(self, url: str, timeouts: RelayTimeouts, log: Log) -> None:
        self._url, self._timeouts, self._log = url, timeouts, log
        self._socket: ClientConnection | None = None
        self._id: str | None = None
        self._trusted_until = -math.inf
        self._checking: asyncio.Task[None] | None = None
        self._reading: asyncio.Task[None] | None = None

    def open(self, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        self._deliver, self._lost = deliver, lost

    def doubt(self) -> None:
        self._trusted_until = min(self._trusted_until, time.time() + self._timeouts.probe / 2)

    def _heard(self) -> None:
        # The wall clock, because it surely moves while a Lambda is frozen.
        self._trusted_until = time.time() + 5 * self._timeouts.probe

    async def connection(self) -> str | None:
        if not self._id or time.time() >= self._trusted_until:
            if not self._checking or self._checking.done():
                self._checking = asyncio.create_task(self._check())
            await asyncio.shield(self._checking)
        return self._id

    async def _check(self) -> None:
        """After a freeze, a socket that the other side has closed still looks open. A ping costs no invocation."""
        if socket := self._socket:
            with contextlib.suppress(WebSocketException, TimeoutError):
                async with asyncio.timeout(2 * self._timeouts.probe):
                    await (await socket.ping())
                return self._heard()
            self._forget(socket)
        try:
            await self._dial()
        except (OSError, WebSocketException) as error:
            self._log.write("gateway error", {"kind": type(error).__name__})
        return None

    async def _dial(self) -> None:
        socket, self._id = await dial_gateway(self._url, self._timeouts, ping_interval=None)
        self._socket, self._reading = socket, asyncio.create_task(self._read(socket))
        self._heard()

    async def _read(self, socket: ClientConnection) -> None:
        with contextlib.suppress(WebSocketException):
            while True:
                self._deliver(await socket.recv(decode=False))
                self._heard()
        self._forget(socket)

    def _forget(self, socket: ClientConnection) -> None:
        socket.transport.abort()
        if self._socket is socket:
            self._socket = self._id = None
            self._lost()
