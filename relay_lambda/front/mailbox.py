"""The queue on which a delivery waits for frames and timers."""

import asyncio
import time
from collections import deque

from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import WINDOW
from relay_lambda.headers import Inbound

_MAX_QUEUED = 4 * WINDOW


class Mailbox:
    """The frames that an exchange has not read yet. A header that could not be read is there as its `BadFrame`."""

    __slots__ = ("_waiter", "_woken", "frames")

    def __init__(self) -> None:
        self.frames: deque[tuple[Inbound | BadFrame, bytes]] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._woken = False

    def put(self, header: Inbound | BadFrame, payload: bytes = b"") -> None:
        # Frames pile up only while the host is slow to read. A probe fetches those that are dropped.
        if len(self.frames) < _MAX_QUEUED:
            self.frames.append((header, payload))
        self.wake()

    def wake(self) -> None:
        self._woken = True
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, until: float) -> None:
        """Return once `wake` has been called since the last wait, or at the monotonic time `until`."""
        if not self._woken:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = loop.call_later(max(until - time.monotonic(), 0.001), self.wake)
            try:
                await self._waiter
            finally:
                timer.cancel()
        self._woken = False
