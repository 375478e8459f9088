"""The front's end of one exchange, with no I/O and no clock: which frames to send, and what the app's frames mean."""

from collections.abc import Sequence
from typing import NamedTuple

from pagewire.wire.frames import BadFrame, split
from pagewire.wire.headers import Ack, Got, No, Req, Res, ToApp
from pagewire.wire.limits import MAX_CHUNK, MAX_RESULT
from pagewire.wire.order import Inbox, Outbox
from relay_lambda.audit import PageClaim
from relay_lambda.gateway import Posted

# Twice what the largest result needs. Without it, empty chunks could go on for ever.
_MAX_PARTS = 2 * MAX_RESULT // MAX_CHUNK


class Ending(NamedTuple):
    """How an exchange ended, with its last message and what that message's header said."""

    end: str
    message: bytes = b""
    code: int | None = None
    page: PageClaim | None = None
    fate: str | None = None

    @property
    def not_found(self) -> bool:
        """The app knows no such share or channel."""
        return self.end in ("share", "channel")


class Overflow(BadFrame):
    """A reply message is larger than a result may be."""


class Transfer:
    """The chunks of one request on their way out, and those of its reply on their way in."""

    def __init__(self, x: str, load: str, request: bytes, done: list[int] | None = None) -> None:
        self.x, self.load, self._done = x, load, done or None
        self._outbox: Outbox[bytes] = Outbox()
        for chunk in split(request):
            self._outbox.push(chunk)
        self._inbox: Inbox[tuple[Res, bytes]] = Inbox()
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

    def due(self) -> list[tuple[ToApp, bytes]]:
        """What to send now, with no reply address yet. Tell `posted` how it went."""
        x, load = self.x, self.load
        self._sending, frames = [], list[tuple[ToApp, bytes]]()
        for index, chunk in self._outbox.due():
            self._sending.append(index)
            frames.append((Req(x, load, "", index, self._outbox.pushed, self._done), chunk))
            self._done = None
        if self._probe_due or self._inbox.ack_due():
            frames.append((Ack(x, load, "", self._inbox.count, self._probe_due), b""))
            self._probe_due = False
        return frames

    def posted(self, results: Sequence[Posted]) -> None:
        for index, result in zip(self._sending, results, strict=False):
            if result in ("sent", "unsure"):
                self._touched = True
                self.may_have_run |= index == self._outbox.pushed - 1
        if not self._touched:
            self._outbox.rewind()

    def receive(self, header: Got | Res | No, payload: bytes) -> list[bytes]:
        """Take a frame, and return the messages that it completes. The last is left in `ending`. Raises `BadFrame`."""
        if isinstance(header, Res):
            self._acknowledge(self._outbox.pushed)
            return self._join(self._inbox.add(header.i, (header, payload)))
        if isinstance(header, Got):
            self._acknowledge(header.n)
            if self._probed:
                self._probed = False
                self._outbox.rewind()
        else:
            self.refusal = header.why
        return []

    def _acknowledge(self, chunks: int) -> None:
        self._taken += len(self._outbox.ack(chunks))

    def _join(self, chunks: list[tuple[Res, bytes]]) -> list[bytes]:
        messages = []
        for header, chunk in chunks:
            self._parts.append(chunk)
            self._size += len(chunk)
            if self._size > MAX_RESULT or len(self._parts) > _MAX_PARTS:
                raise Overflow
            if header.more:
                continue
            message = b"".join(self._parts)
            self._parts, self._size = [], 0
            if header.end is not None:
                code = header.code if type(header.code) is int else None
                page = None if header.origin is None else PageClaim(header.origin, header.user)
                self.ending = Ending(header.end, message, code, page, header.fate)
                break
            messages.append(message)
        return messages
