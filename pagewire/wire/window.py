"""How much may be under way on one socket, over all its exchanges."""

import math
from collections import deque
from collections.abc import Callable
from typing import Protocol

from pagewire.wire.limits import MAX_CHUNK

FRAME_OVERHEAD = 200

_FULL_FRAME = MAX_CHUNK + FRAME_OVERHEAD
_SMALLEST, _FIRST, _LARGEST = 2 * _FULL_FRAME, 4 * _FULL_FRAME, 72 * _FULL_FRAME
_QUEUE_TIME = 0.3
_IDLE = 30
_MARKS_PER_WINDOW = 8
_MAX_MARKS = 1000


class Waiter(Protocol):
    def take_turn(self) -> None: ...


class Window:
    """Keeps a slow link busy with a short queue, so that a small frame soon gets through.

    A position is a count of the bytes sent so far. A frame may carry its position as a mark, which the other end
    echoes. A socket keeps order, so an echo shows that all before the mark has left the queue, whether it arrived or
    was lost later. The time that an echo takes sets the size.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self.position = self.released = self._marked = 0
        self.paced = True
        """False for a peer of release 0.1.0, which echoes nothing."""
        self.tried = False
        """Whether the peer has been asked something that shows if it echoes."""
        self.waiting: dict[Waiter, None] = {}
        """In the order of their turns."""
        self._size: float = _FIRST
        self._fastest = math.inf
        self._used = -math.inf
        self._marks: deque[tuple[int, float, int]] = deque(maxlen=_MAX_MARKS)
        """Each unanswered mark, with its time and what was under way then."""

    def has_room(self) -> bool:
        now = self._now()
        if now >= self._used + _IDLE:
            # The network may be another by now.
            self._size, self._fastest, self.released = _FIRST, math.inf, self.position
        self._used = now
        # With no mark under way, nothing would ever make room.
        return not self.paced or self.position - self.released < self._size or self._marked <= self.released

    def needs_mark(self, to_come: int) -> bool:
        """Whether the frame just counted should be marked. Echoes cost frames, so only a backlog asks for them."""
        backlog = bool(self.waiting) or self.position - self.released + to_come > self._size
        return self.paced and backlog and (self.position - self._marked) * _MARKS_PER_WINDOW >= self._size

    def mark(self) -> int:
        self._marked = self.position
        self._marks.append((self.position, self._now(), self.position - self.released))
        return self.position

    def echo(self, mark: int) -> None:
        while self._marks and self._marks[0][0] <= mark:
            position, sent, flight = self._marks.popleft()
            if position == mark:
                self._resize(max(self._now() - sent, 0.001), flight)

    def _resize(self, took: float, flight: int) -> None:
        self._fastest = min(self._fastest, took)
        wanted = self._fastest + _QUEUE_TIME
        fitting = flight * wanted / took
        if took > wanted:
            self._size = max(_SMALLEST, min(self._size, fitting))
        else:
            self._size = max(self._size, min(fitting, 2 * flight, 2 * self._size, _LARGEST))

    def release(self, position: int) -> None:
        """All up to `position` has left the queue. Gives the room to those that wait, a chunk at a time."""
        if position > self.released:
            self.released = min(position, self.position)
        while self.waiting and self.has_room():
            waiter = next(iter(self.waiting))
            del self.waiting[waiter]
            waiter.take_turn()
