"""The two ends of a numbered run of chunks, over a path that reorders, repeats and drops."""

from collections.abc import Callable, Container
from typing import Generic, TypeVar

from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import ACK_EVERY, MAX_CHUNK, WINDOW
from pagewire.wire.window import FRAME_OVERHEAD, Window

T = TypeVar("T")

_SMALL = 4096


class Outbox(Generic[T]):
    """Keeps each chunk until it is acknowledged. At most `WINDOW` are under way, and only small ones pass a full
    socket window. `wake` is called when that window has made chunks due.
    """

    def __init__(self, window: Window, wake: Callable[[], None]) -> None:
        self._window, self._wake = window, wake
        self._chunks: dict[int, tuple[T, int]] = {}
        self._positions: dict[int, int] = {}
        """Where in the socket's bytes each chunk was last sent."""
        self._due: list[tuple[int, T, int | None]] = []
        self._lost: list[int] = []
        self._acked = self._sent = self._unsent = self._last = 0
        self._awaited = 0
        """The oldest mark that has had no echo, or 0."""
        self.pushed = 0
        self.held = 0
        """Bytes that are not acknowledged."""

    @property
    def all_sent(self) -> bool:
        return self._sent == self.pushed

    def push(self, chunks: list[T], size: int) -> None:
        """Add the chunks of a message of `size` bytes."""
        for chunk in chunks:
            weight = max(0, min(size, MAX_CHUNK)) + FRAME_OVERHEAD
            self._chunks[self.pushed] = (chunk, weight)
            self.pushed += 1
            self.held += weight
            self._unsent += weight
            size -= MAX_CHUNK

    def due(self) -> list[tuple[int, T, int | None]]:
        """The chunks to send now, each with its number and its mark."""
        if self not in self._window.waiting:
            self._advance(turn=False)
        due, self._due = self._due, []
        return due

    def take_turn(self) -> None:
        self._advance(turn=True)
        self._wake()

    def _advance(self, *, turn: bool) -> None:
        """Make chunks due while they may go. On its turn, one may go although others wait."""
        window = self._window
        while self._lost or (self._sent < self.pushed and self._sent < self._acked + WINDOW):
            index = self._lost[0] if self._lost else self._sent
            chunk, weight = self._chunks[index]
            large = weight > _SMALL
            if large and window.paced:
                if 0 < self._awaited <= window.released:
                    # Later marks have come back. An exchange that nobody hears must not fill the window of all.
                    break
                if not turn and (not window.has_room() or window.waiting):
                    window.waiting[self] = None
                    break
                turn = False
            if self._lost:
                del self._lost[0]
            else:
                self._sent += 1
                self._unsent -= weight
            self._positions[index] = self._last = window.position = window.position + weight
            self._due.append((index, chunk, self._mark() if large and window.needs_mark(self._unsent) else None))

    def _mark(self) -> int:
        mark = self._window.mark()
        self._awaited = self._awaited or mark
        return mark

    def mark(self) -> int | None:
        """The mark for a frame that is no chunk. None if no chunk depends on its echo."""
        if not self._chunks:
            return None
        self._window.position += FRAME_OVERHEAD
        return self._mark()

    def ack(self, count: int, echo: int = 0, have: Container[int] | None = None) -> int:
        """The other end has the first `count` chunks, and has seen the mark `echo`. Returns how many this frees.

        `have` lists the later chunks that it has. Any other that was sent before that mark is lost, and due again.
        """
        start, reached = self._acked, echo
        self._acked = max(start, min(count, self.pushed))
        for index in range(start, self._acked):
            weight = self._chunks.pop(index)[1]
            self.held -= weight
            self._unsent -= weight * (index >= self._sent)
            reached = max(reached, self._positions.pop(index, 0))
        self._sent = max(self._sent, self._acked)
        if have is not None:
            self._lost = [i for i in range(self._acked, self._sent) if i not in have and self._positions[i] <= echo]
        elif self._lost:
            self._lost = [index for index in self._lost if index >= self._acked]
        if reached >= self._awaited:
            self._awaited = 0
        if echo:
            self._window.echo(echo)
        self._window.release(reached)
        return self._acked - start

    def repeat_last(self) -> None:
        if self._chunks and self.all_sent:
            self._lost = [self.pushed - 1]

    def rewind(self) -> None:
        """Take all that is under way as lost."""
        self._lost, self._due, self._awaited = list(range(self._acked, self._sent)), [], 0
        self._leave()

    def close(self) -> None:
        """Drop every chunk."""
        self._chunks, self._lost, self._due = {}, [], []
        self._acked = self._sent = self.pushed
        self.held = self._unsent = 0
        self._leave()

    def _leave(self) -> None:
        self._window.waiting.pop(self, None)
        self._window.release(self._last)


class Inbox(Generic[T]):
    """Gives chunks back in order, each once."""

    __slots__ = ("_acked", "_early", "_echo_due", "count", "echo")

    def __init__(self) -> None:
        self._early: dict[int, T] = {}
        self._acked = self.count = 0
        self._echo_due = False
        self.echo = 0
        """The highest mark that has arrived."""

    @property
    def early(self) -> list[int]:
        """The chunks that wait behind a gap."""
        return sorted(self._early)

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

    def note(self, mark: int) -> None:
        self.echo, self._echo_due = max(self.echo, mark), True

    def ack_due(self) -> bool:
        """True once after a mark, and once for every `ACK_EVERY` chunks given back."""
        if not self._echo_due and self.count - self._acked < ACK_EVERY:
            return False
        self._acked, self._echo_due = self.count, False
        return True
