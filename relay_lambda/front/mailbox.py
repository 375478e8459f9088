"""The queue on which a delivery waits for frames and timers."""

import asyncio
import time
from collections import deque

from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import WINDOW
from relay_lambda.headers import Inbound

_MAX_QUEUED = 4 * WINDOW
_GRACE = 0.02


class Timers:
    """Wakes mailboxes. Most waits end within a millisecond, so each gets a timer only once it has lasted a while."""

    def __init__(self) -> None:
        self._new: dict[Mailbox, float] = {}
        self._set: dict[Mailbox, asyncio.TimerHandle] = {}
        self._due = False

    def start(self, mailbox: "Mailbox", until: float) -> None:
        if until < time.monotonic() + _GRACE:
            return self._set_timer(mailbox, until)
        self._new[mailbox] = until
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(_GRACE, self._set_new)
        return None

    def cancel(self, mailbox: "Mailbox") -> None:
        if self._new.pop(mailbox, None) is None:
            self._set.pop(mailbox).cancel()

    def _set_new(self) -> None:
        new, self._new, self._due = self._new, {}, False
        for mailbox, until in new.items():
            self._set_timer(mailbox, until)

    def _set_timer(self, mailbox: "Mailbox", until: float) -> None:
        self._set[mailbox] = asyncio.get_running_loop().call_later(max(until - time.monotonic(), 0.001), mailbox.wake)


class Mailbox:
    """The frames that an exchange has not read yet. A header that could not be read is there as its `BadFrame`."""

    __slots__ = ("_timers", "_waiter", "_woken", "frames")

    def __init__(self, timers: Timers) -> None:
        self._timers = timers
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
            self._waiter = asyncio.get_running_loop().create_future()
            self._timers.start(self, until)
            try:
                await self._waiter
            finally:
                self._timers.cancel(self)
        self._woken = False
