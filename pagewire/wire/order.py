"""The two ends of a numbered, windowed run of chunks, over a path that reorders, repeats and drops."""

from typing import Generic, TypeVar

from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import ACK_EVERY, WINDOW

T = TypeVar("T")


class Outbox(Generic[T]):
    """Keeps each chunk until it is acknowledged, and lets at most `WINDOW` be under way."""

    __slots__ = ("_acked", "_held", "_sent", "pushed")

    def __init__(self) -> None:
        self._held: dict[int, T] = {}
        self._acked = self._sent = self.pushed = 0

    @property
    def all_sent(self) -> bool:
        return self._sent == self.pushed

    def push(self, chunk: T) -> None:
        self._held[self.pushed] = chunk
        self.pushed += 1

    def due(self) -> list[tuple[int, T]]:
        """The chunks to send now, with their numbers."""
        start, self._sent = self._sent, min(self.pushed, self._acked + WINDOW)
        return [(index, self._held[index]) for index in range(start, self._sent)]

    def ack(self, count: int) -> list[T]:
        """The other end has the first `count` chunks. Returns those that this frees."""
        start, self._acked = self._acked, max(self._acked, min(count, self.pushed))
        self._sent = max(self._sent, self._acked)
        return [self._held.pop(index) for index in range(start, self._acked)]

    def rewind(self) -> None:
        """Make every unacknowledged chunk due again."""
        self._sent = self._acked


class Inbox(Generic[T]):
    """Gives chunks back in order, each once."""

    __slots__ = ("_acked", "_early", "count")

    def __init__(self) -> None:
        self._early: dict[int, T] = {}
        self._acked = self.count = 0

    @property
    def has_gap(self) -> bool:
        return bool(self._early)

    def add(self, index: int, chunk: T) -> list[T]:
        if index >= self.count + WINDOW:
            raise BadFrame(f"a chunk is more than {WINDOW} ahead of those acknowledged")
        if index >= self.count:
            self._early[index] = chunk
        ready = []
        while self.count in self._early:
            ready.append(self._early.pop(self.count))
            self.count += 1
        return ready

    def ack_due(self) -> bool:
        """True once for every `ACK_EVERY` chunks given back."""
        if self.count - self._acked < ACK_EVERY:
            return False
        self._acked = self.count
        return True
