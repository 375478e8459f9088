"""The host's side of an exchange."""

import math
import time
from collections.abc import Callable

from relay_lambda.front.response import Response

_QUICK = 0.05


class HostStream:
    """Passes on the messages that come before the last, fills silence with keep-alives, and sees the host leave."""

    __slots__ = ("_interval", "_keep_alive_at", "_on_leave", "_response", "_watch_at", "opened")

    def __init__(self, response: Response, interval: float, now: float, on_leave: Callable[[], None] | None) -> None:
        """Without `on_leave`, the host's leaving does not matter."""
        self._response, self._interval, self._on_leave = response, interval, on_leave
        self._keep_alive_at = now + interval
        # Watching for a disconnect takes a task, which a quick call can do without.
        self._watch_at = now + _QUICK if on_leave else math.inf
        self.opened = False
        """A message has been passed on."""

    @property
    def left(self) -> bool:
        return self._response.gone and self._on_leave is not None

    @property
    def due_at(self) -> float:
        """When `tick` next has work to do."""
        return min(self._watch_at, self._keep_alive_at)

    async def send(self, message: bytes) -> None:
        self.opened = True
        await self._response.message(message)
        self._keep_alive_at = time.monotonic() + self._interval

    async def tick(self, now: float, *, may_open: bool) -> None:
        """Without `may_open`, a keep-alive must not be what starts the response."""
        if self._on_leave and now >= self._watch_at:
            self._watch_at = math.inf
            self._response.watch(self._on_leave)
        if now >= self._keep_alive_at:
            self._keep_alive_at = now + self._interval
            if self.opened or may_open:
                await self._response.keep_alive()
