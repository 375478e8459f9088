"""The front's end of one exchange, with no I/O and no clock: which frames to send, and what the app's frames mean."""

from collections.abc import Sequence
from typing import NamedTuple

from pagewire.wire.frames import BadFrame, Header, count, pack, split, text
from pagewire.wire.limits import MAX_CHUNK, MAX_RESULT
from pagewire.wire.order import Inbox, Outbox
from relay_lambda.audit import Place
from relay_lambda.gateway import Posted

# Twice what the largest result needs. Without it, empty chunks could go on for ever.
_MAX_PARTS = 2 * MAX_RESULT // MAX_CHUNK


class Ending(NamedTuple):
    end: str
    message: bytes = b""
    code: int | None = None
    place: Place | None = None


class Overflow(BadFrame):
    """A reply message is larger than a result may be."""


class Transfer:
    def __init__(self, x: str, load: str, request: bytes, done: Sequence[int] = ()) -> None:
        self.x, self.load, self._done = x, load, done
        self._outbox: Outbox[bytes] = Outbox()
        for chunk in split(request):
            self._outbox.push(chunk)
        self._inbox: Inbox[tuple[Header, bytes]] = Inbox()
        self._parts: list[bytes] = []
        self._size = self._taken = 0
        self._sending: list[int] = []
        self._touched = self._probe_due = self._probed = False
        self.may_have_run = False
        """Whether any post of the request's last chunk can have arrived."""
        self.ending: Ending | None = None
        self.refusal: str | None = None

    @property
    def progress(self) -> int:
        """Grows whenever either side gets further."""
        return self._taken + self._inbox.count

    @property
    def request_taken(self) -> bool:
        return self._taken == self._outbox.pushed

    @property
    def settled(self) -> bool:
        """Nothing is known to be missing on either side, so silence means only that the app is at work."""
        return self.request_taken and not self._parts and not self._inbox.has_gap

    @property
    def held(self) -> int:
        """The bytes of a reply message that is not yet whole."""
        return self._size

    def probe(self) -> None:
        """Ask the app how far it is, unless nothing can have reached it."""
        self._probe_due = self._probed = self._touched

    def due(self) -> list[tuple[Header, bytes]]:
        """What to send now. Tell `posted` how it went."""
        chunks = self._outbox.due()
        self._sending = [index for index, _ in chunks]
        frames = [({"t": "req", "i": index, "of": self._outbox.pushed}, chunk) for index, chunk in chunks]
        if frames and self._done:
            frames[0][0]["done"], self._done = self._done, ()
        if self._probe_due:
            frames.append(({"t": "ack", "n": self._inbox.count, "probe": True}, b""))
            self._probe_due = False
        elif self._inbox.ack_due():
            frames.append(({"t": "ack", "n": self._inbox.count}, b""))
        return frames

    def addressed(self, header: Header, payload: bytes, to: str) -> bytes:
        return pack({**header, "x": self.x, "load": self.load, "to": to}, payload)

    def posted(self, results: Sequence[Posted]) -> None:
        for index, result in zip(self._sending, results, strict=False):
            if result in ("sent", "unsure"):
                self._touched = True
                self.may_have_run |= index == self._outbox.pushed - 1
        if not self._touched:
            self._outbox.rewind()

    def receive(self, header: Header, payload: bytes) -> list[bytes]:
        """Take a frame, and return the messages that it completes. The last is left in `ending`. Raises `BadFrame`."""
        kind = header["t"]
        if kind == "res":
            self._acknowledge(self._outbox.pushed)
            return self._join(self._inbox.add(count(header, "i"), (header, payload)))
        if kind == "got":
            self._acknowledge(count(header, "n"))
            if self._probed:
                self._probed = False
                self._outbox.rewind()
        elif kind == "no":
            self.refusal = text(header, "why")
        return []

    def _acknowledge(self, chunks: int) -> None:
        self._taken += len(self._outbox.ack(chunks))

    def _join(self, chunks: list[tuple[Header, bytes]]) -> list[bytes]:
        messages = []
        for header, chunk in chunks:
            self._parts.append(chunk)
            self._size += len(chunk)
            if self._size > MAX_RESULT or len(self._parts) > _MAX_PARTS:
                raise Overflow
            if header.get("more"):
                continue
            message = b"".join(self._parts)
            self._parts, self._size = [], 0
            if "end" in header:
                code = header.get("code")
                self.ending = Ending(text(header, "end"), message, code if type(code) is int else None, _place(header))
                break
            messages.append(message)
        return messages


def _place(header: Header) -> Place | None:
    origin, user = header.get("origin"), header.get("user")
    return Place(origin, user if isinstance(user, str) else None) if isinstance(origin, str) else None
