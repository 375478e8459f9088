"""The moment after a button took another's place, when a tap was still meant for the first."""

import asyncio
from collections.abc import Callable

DOUBLE_TAP = 0.7


class Settling:
    """`over` is false for `DOUBLE_TAP` seconds after each `begin`. `on_change` hears of both ends."""

    def __init__(self, on_change: Callable[[], object]) -> None:
        self._on_change = on_change
        self._timer: asyncio.TimerHandle | None = None

    @property
    def over(self) -> bool:
        return self._timer is None

    def begin(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(DOUBLE_TAP, self._end)
        self._on_change()

    def _end(self) -> None:
        self._timer = None
        self._on_change()
