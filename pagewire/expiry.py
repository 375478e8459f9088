"""Keeps shares' expiries true when the app's clock is wrong, or is set while it runs."""

import math
import time
from collections.abc import Callable

from pagewire.clock import Clock, SystemClock
from pagewire.shares import Share

_TOLERANCE = 2
"""Clocks that differ by less than this many seconds agree."""


class ExpiryClock:
    """A share ends at a fixed moment of the relay's clock: its `expires` plus `skew`.

    Whenever the app's clock proves to have moved, `skew` and every `expires` move in opposite ways, so that moment
    stays.
    """

    def __init__(self, clock: Clock, skew: float | None, shares: Callable[[], list[Share]]) -> None:
        self._clock, self._shares = clock, shares
        # Any other clock has a pace of its own.
        self._uptime = time.monotonic if isinstance(clock, SystemClock) else None
        self._boot: float | None = None
        self.skew = skew
        """The relay's time less the app's. None until a relay was first reached."""
        self.synced = False
        """False from a new run or a jump until the relay has told the time again."""

    def notice_jump(self) -> bool:
        """True if the clock has jumped. Only the relay can tell a sleep from a setting, and it refuses what expired."""
        if not self._uptime:
            return False
        boot = self._clock.now() - self._uptime()
        jump, self._boot = 0 if self._boot is None else boot - self._boot, boot
        if abs(jump) < _TOLERANCE:
            return False
        self._move(jump)
        self.synced = False
        return True

    def sync(self, relay_now: float) -> bool:
        """Take the relay's time. True if the relay must be told the expiries again."""
        self.synced = True
        error = relay_now - self._clock.now() - (self.skew or 0)
        wrong = abs(error) >= _TOLERANCE
        if self.skew is not None:
            if wrong:
                self._move(-error)
            return False
        self.skew = error if wrong else 0
        return wrong

    def on_relay(self, expires: float | None) -> int:
        """An expiry as the relay's row has it, where 0 means none."""
        return math.ceil(expires + (self.skew or 0)) if expires else 0

    def _move(self, by: float) -> None:
        for share in self._shares():
            if share.expires is not None:
                share.expires += by
            if share.since is not None:
                share.since += by
        if self.skew is not None:
            self.skew -= by
