"""A front's word that it will not answer its host before some time. A call starts only while that holds."""

from collections.abc import Callable


class Lease:
    """Times are seconds on the app's clock. `ask` sends the front a frame with `since`."""

    __slots__ = ("_ask", "_now", "_until", "_waiting")

    def __init__(self, now: Callable[[], float], ask: Callable[[], None]) -> None:
        self._now, self._ask = now, ask
        self._until: float | None = None
        """A request that cannot write has none, and nor has one from a relay of release 0.1.0."""
        self._waiting: list[Callable[[], None]] = []

    @property
    def holds(self) -> bool:
        return self._until is None or self._now() < self._until

    @property
    def since(self) -> int | None:
        """The time in milliseconds from which the front is to count a renewal. None if nothing waits for one."""
        return round(self._now() * 1000) if self._waiting else None

    def when(self, then: Callable[[], None]) -> None:
        """Call `then` as soon as the lease holds."""
        if self.holds:
            return then()
        self._waiting.append(then)
        return self._ask() if len(self._waiting) == 1 else None

    def extend(self, until: float) -> None:
        self._until = until if self._until is None else max(until, self._until)
        waiting, self._waiting = self._waiting, []
        for then in waiting:
            self.when(then)

    def end(self) -> None:
        """No renewal can come any more."""
        self._waiting = []
