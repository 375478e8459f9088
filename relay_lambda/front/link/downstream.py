"""The way from a holder down to its app: the response to `open`, or else the app's polls."""

from collections import deque
from enum import Enum, auto

from pagewire.wire.batches import END, MAX_BATCH, Beat, join
from pagewire.wire.limits import MIB
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.link.polls import Fetch, answer
from relay_lambda.front.response import Response

MAX_QUEUED = 8 * MIB


class Mode(Enum):
    UNKNOWN = auto()
    """Only beats are streamed. Frames could fill a proxy's buffer, and so make its stream seem to work."""
    STREAM = auto()
    POLLS = auto()


class Downstream:
    """Keeps frames, in memory alone, until they can be sent. One that does not fit is dropped, as a socket's is."""

    def __init__(self, dispatcher: Dispatcher, response: Response) -> None:
        self._dispatcher, self._response = dispatcher, response
        self.mode = Mode.UNKNOWN
        self.frames: deque[bytes] = deque()
        self._size = self._last_poll = 0
        self._poll: Fetch | None = None
        self._over: deque[Fetch] = deque(maxlen=MAX_BATCH)
        """Polls that get nothing, because a later one has come or they were answered before."""

    def put(self, frame: bytes) -> None:
        if END not in frame and self._size + len(frame) <= MAX_QUEUED:
            self.frames.append(frame)
            self._size += len(frame)

    def confirm_stream(self) -> None:
        if self.mode is Mode.UNKNOWN and not self._response.gone:
            self.mode = Mode.STREAM

    async def try_stream(self) -> None:
        """An app that can read the stream answers the beat."""
        if self.mode is Mode.UNKNOWN:
            await self._response.write(join([Beat().pack()]))

    def take_poll(self, poll: Fetch) -> bool:
        """True if it is new. Its front repeats a poll, whether or not the app is still there."""
        self.mode = Mode.POLLS
        is_new = poll.n > self._last_poll
        if is_new or (self._poll and poll.n == self._poll.n):
            if self._poll and self._poll.x != poll.x:
                self._over.append(self._poll)
            self._poll, self._last_poll = poll, poll.n
        else:
            self._over.append(poll)
        return is_new

    async def flush(self) -> None:
        if self.mode is Mode.POLLS:
            await self._answer_polls()
        elif self.mode is Mode.STREAM and self.frames:
            frames, self.frames, self._size = self.frames, deque(), 0
            await self._response.write(join(frames))

    async def _answer_polls(self) -> None:
        if (poll := self._poll) and (self.frames or poll.now):
            self._poll = None
            frames = [self.frames.popleft() for _ in range(min(len(self.frames), MAX_BATCH))]
            if await answer(self._dispatcher, poll, frames):
                self._size -= sum(map(len, frames))
            else:
                self.frames.extendleft(reversed(frames))
        while self._over:
            await answer(self._dispatcher, self._over.popleft())
