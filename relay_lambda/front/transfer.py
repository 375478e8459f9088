"""The front's end of one exchange, with no I/O and no clock: which frames to send, and what the app's frames mean."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pagewire.wire.frames import BadFrame, split
from pagewire.wire.headers import Ack, Got, No, Req, Res, ToApp
from pagewire.wire.limits import MAX_CHUNK, MAX_RESULT
from pagewire.wire.order import Inbox, Outbox
from pagewire.wire.window import Window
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
    ticket: str | None = None
    approved: str | None = None

    @property
    def not_found(self) -> bool:
        """The app knows no such share or channel."""
        return self.end in ("share", "channel")


class Overflow(BadFrame):
    """A reply message is larger than a result may be."""


class Transfer:
    """The chunks of one request on their way out, and those of its reply on their way in."""

    def __init__(
        self, x: str, load: str, request: bytes, done: list[int], window: Window, wake: Callable[[], None]
    ) -> None:
        """`wake` is called when the socket's `window` has made frames due."""
        self.x, self.load, self._done, self._window = x, load, done or None, window
        self._outbox: Outbox[bytes] = Outbox(window, wake)
        self._outbox.push(split(request), len(request))
        self._inbox: Inbox[tuple[Res, bytes]] = Inbox()
        self._parts: list[bytes] = []
        self._size = self._taken = 0
        self._sending: list[int] = []
        self._touched = self._probe_due = self._probed = self._have_due = False
        self._until: int | None = None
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
        return self.request_taken and not self._parts and not self._inbox.early

    @property
    def held(self) -> int:
        """The bytes of a reply message that is not yet whole."""
        return self._size

    def probe(self) -> None:
        """Ask the app how far it is, unless nothing can have reached it and the request is due again anyway."""
        self._probe_due = self._probed = self._touched or self._outbox in self._window.waiting

    def grant(self, until: int) -> None:
        """Renew the app's lease, to this time on its own clock."""
        self._until = until

    def due(self) -> list[tuple[ToApp, bytes]]:
        """What to send now, with no reply address yet. Tell `posted` how it went."""
        x, load, inbox = self.x, self.load, self._inbox
        self._sending, frames = [], list[tuple[ToApp, bytes]]()
        # Posts overtake each other, so a probe's mark must not cover the chunks that go out with it.
        probe_mark = self._outbox.mark() if self._probe_due else None
        for index, chunk, mark in self._outbox.due():
            self._sending.append(index)
            frames.append((Req(x, load, "", index, self._outbox.pushed, self._done, mark), chunk))
            self._done = None
        if not self._window.tried and self._outbox in self._window.waiting:
            # An app that echoes nothing would leave the window shut until the first probe.
            self._window.tried = self._probe_due = True
        if inbox.ack_due() or self._probe_due or self._until:
            have = inbox.early if self._have_due else None
            frames.append(
                (Ack(x, load, "", inbox.count, self._probe_due, inbox.echo, have, probe_mark, self._until), b"")
            )
            self._probe_due, self._have_due, self._until = False, False, None
        return frames

    def posted(self, results: Sequence[Posted]) -> None:
        for index, result in zip(self._sending, results, strict=False):
            if result in ("sent", "unsure"):
                self._touched = True
                self.may_have_run |= index == self._outbox.pushed - 1
        if self._sending and not self._touched:
            self._outbox.rewind()

    def receive(self, header: Got | Res | No, payload: bytes) -> list[bytes]:
        """Take a frame, and return the messages that it completes. The last is left in `ending`. Raises `BadFrame`."""
        if isinstance(header, No):
            self.refusal = header.why
            return []
        if header.mark:
            self._inbox.note(header.mark)
        if isinstance(header, Got):
            self._on_got(header)
            return []
        if not self.request_taken:
            self._taken = self._outbox.pushed
            self._outbox.close()
        return self._join(self._inbox.add(header.i, (header, payload)))

    def _on_got(self, got: Got) -> None:
        self._window.paced = got.echo is not None
        self._taken += self._outbox.ack(got.n, got.echo or 0, got.have)
        if self._probed and got.echo is None:
            self._probed = False
            self._outbox.rewind()
        elif self._probed and got.mark:
            # After a silence, what has not come ahead of this frame is lost and not merely late.
            self._probed, self._have_due = False, True

    def close(self) -> None:
        if not self.request_taken:
            self._outbox.close()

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
                self.ending = Ending(header.end, message, code, page, header.fate, header.ticket, header.approved)
                break
            messages.append(message)
        return messages
