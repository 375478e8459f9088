"""The time and timers. The gate and the link get both from a `Clock`, so that tests can run them on fake time."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

_JITTER = 0.25


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    """Timers stand still while the device sleeps, and `now` does not. So `now` decides whether a deadline passed."""

    def now(self) -> float:
        """Seconds since the epoch."""

    def steady(self) -> float:
        """Like `now`, but it does not go back when the clock is set back."""

    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer: ...


class SystemClock:
    """The wall clock, and the timers of the running event loop."""

    def __init__(self) -> None:
        self._boot = 0.0
        self._set_back = 0.0

    def now(self) -> float:
        return time.time()

    def steady(self) -> float:
        boot = (now := self.now()) - time.monotonic()
        if boot < self._boot - _JITTER:
            self._set_back += self._boot - boot
        self._boot = boot
        return now + self._set_back

    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(delay, callback)
