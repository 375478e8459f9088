"""What a link over plain HTTPS adds to the wire: batches of frames, and the transport's own frames."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from pagewire.wire.frames import BadFrame
from pagewire.wire.headers import Header
from pagewire.wire.limits import MAX_FRAME

END = b"\x1e"
"""Follows each frame. JSON cannot hold it unescaped."""
MAX_BATCH = 32
"""The frames that a request may carry after its first. They stay under 1 MiB, which is nginx's default limit."""


@dataclass(slots=True)
class Open(Header):
    """Take the `hello` that follows, and hold the link if it has a live share. `id` is a secret of this request."""

    id: str


@dataclass(slots=True)
class Find(Header):
    """Asks for the `held` of the `open` with this `id` and `hello`, whose response a proxy keeps back."""

    id: str


@dataclass(slots=True)
class Send(Header):
    """Take the frames that follow."""

    handle: str


@dataclass(slots=True)
class Poll(Header):
    """Asks for the frames that wait. `n` counts from 1. With `now`, the answer does not wait for one."""

    handle: str
    n: int
    now: bool = False


@dataclass(slots=True)
class Held(Header):
    handle: str


@dataclass(slots=True)
class Beat(Header):
    """The relay asks whether the app still reads the stream, and the app says so."""


@dataclass(slots=True)
class Rest(Header):
    """Nothing is held from now on, because nothing is shared."""


@dataclass(slots=True)
class Bye(Header):
    """The app has closed the connection."""


def join(frames: Iterable[bytes]) -> bytes:
    return END.join([*frames, b""])


def next_batch(frames: Iterable[bytes], room: float) -> list[bytes]:
    """The first frames, as many as one request takes and `room` bytes hold, and at least one."""
    batch = list(itertools.islice(frames, MAX_BATCH))
    while len(batch) > 1 and sum(map(len, batch)) > room:
        batch.pop()
    return batch


class BatchReader:
    """Finds the frames in a body, however it is cut into pieces."""

    def __init__(self) -> None:
        self.unfinished = b""

    def feed(self, piece: bytes) -> list[bytes]:
        """Raises `BadFrame`."""
        *frames, self.unfinished = (self.unfinished + piece).split(END)
        if any(len(frame) > MAX_FRAME for frame in (*frames, self.unfinished)):
            raise BadFrame(f"a frame is over the limit of {MAX_FRAME} bytes")
        return frames
