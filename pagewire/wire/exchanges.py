"""The app's end of exchanges: it joins requests, takes each once, and keeps replies until the front has them."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Literal, Protocol

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Fate
from pagewire.wire.frames import BadFrame, split
from pagewire.wire.headers import Ack, Cancel, Got, No, Req, Res, ToApp
from pagewire.wire.lease import Lease
from pagewire.wire.limits import MAX_AUDITED, MAX_CHUNK, MAX_ENVELOPE, MAX_REQUEST, MAX_RESULT, MIB
from pagewire.wire.order import Inbox, Outbox
from pagewire.wire.records import BadRecord
from pagewire.wire.seen import Seen
from pagewire.wire.window import Window

End = Literal["ok", "error", "denied", "cancelled", "share", "channel", "reload", "idle"]

MAX_EXCHANGES = 1000
"""Open for one share."""
MAX_OPEN = 4 * MAX_EXCHANGES
MAX_FINISHED = 1000
MAX_HELD = 64 * MIB
MAX_SENDERS = 20_000
SENDER_MEMORY = 3600
UNPROBED = 90

_MAX_CHUNKS = (MAX_ENVELOPE + MAX_REQUEST) // (MAX_CHUNK - 3) + 1
_ID = re.compile(r"(.{1,64})\.([0-9]{1,15})")


class Time(Protocol):
    """The app's clock, in seconds. `steady` never goes back."""

    def now(self) -> float: ...

    def steady(self) -> float: ...


class Exchange:
    """One request and its reply. Whoever serves it sets `on_cancel`, and calls `finish` exactly once."""

    def __init__(self, owner: "Exchanges", x: str, to: str, chunks: int, now: float) -> None:
        self._owner = owner
        self.x, self.to, self.chunks = x, to, chunks
        self.opened = self.heard = now
        self.deadline = now + UNPROBED
        self.inbox: Inbox[bytes] = Inbox()
        self.parts: list[bytes] | None = []
        """The request so far, until it is whole."""
        self.outbox: Outbox[tuple[Res, bytes]] = Outbox(owner.window, self.flush)
        self.lease = Lease(owner.clock.steady, self.report)
        self.finished = False
        self.dropped: str | None = None
        """Once the reply is dropped, the `why` that its front is told."""
        self.envelope: Envelope
        self.is_stream = False
        self.ticket: str | None = None
        """That of the last message. The header names it, so that the front need not read results."""
        self.approved: str | None = None
        """How the user allowed the call, for the audit log."""
        self._origin: str | None = None
        self._user: str | None = None
        self.on_cancel: Callable[[bool], None] = lambda expired: self.finish("cancelled")
        """Called with True when the deadline passed, and with False when the host or its front went away. The
        latter may come after `finish`."""

    def emit(self, message: bytes) -> bool:
        """Send a message ahead of the last. False if it is too large, or the host is too far behind."""
        if self.finished or self.dropped or len(message) > MAX_RESULT or self.outbox.held > MAX_RESULT:
            return False
        self._queue(message)
        return True

    def attribute(self, origin: str, user: str | None) -> None:
        """Tell the audit log which of the app's pages this is for, and who is logged in there."""
        self._origin, self._user = origin[:MAX_AUDITED], user and user[:MAX_AUDITED]

    def finish(self, end: End, message: bytes = b"", code: int | None = None, fate: Fate | None = None) -> None:
        """`code` is that of a JSON-RPC error in `message`, and `fate` that of the call which this ends."""
        if self.finished:
            return
        if not self.dropped:
            audited = self._origin, self._user, self.ticket, None, self.approved
            self._queue(message, Res(self.x, "", 0, False, end, code, fate, *audited))
        self.finished = True
        self.lease.end()
        self._owner.retire(self)
        self.parts = None

    def _queue(self, message: bytes, last: Res | None = None) -> None:
        *leading, final = split(message)
        chunks = [(Res(self.x, "", 0, more=True), chunk) for chunk in leading]
        self.outbox.push([*chunks, (last or Res(self.x, "", 0), final)], len(message))
        self.flush()

    def flush(self) -> None:
        for index, (header, chunk), mark in self.outbox.due():
            header.to, header.i, header.mark = self.to, index, mark
            self._owner.send(header.pack(chunk))

    def report(self, *, probed: bool = False) -> None:
        """Tell the front how far the request is, and ask it for what this end waits for."""
        inbox = self.inbox
        have = inbox.early if probed and self.parts is not None else None
        self._owner.send(
            Got(self.x, self.to, inbox.count, inbox.echo, have, self.outbox.mark(), self.lease.since).pack()
        )

    def drop(self, why: str) -> None:
        """Send no more of the reply."""
        self.dropped = why
        self.outbox.close()
        self._owner.send(No(self.x, self.to, why).pack())


class Exchanges:
    """Turns frames into calls of `serve(exchange, body)`. `relay_now` gives the relay's time."""

    def __init__(
        self,
        load: str,
        send: Callable[[bytes], None],
        serve: Callable[[Exchange, bytes], None],
        clock: Time,
        relay_now: Callable[[], float],
    ) -> None:
        self.load, self.send, self._serve, self.clock, self._relay_now = load, send, serve, clock, relay_now
        self.window = Window(clock.steady)
        self._open: dict[str, Exchange] = {}
        self._served = Counter[str]()
        """How many are being served, by their token."""
        self._finished: dict[str, Exchange] = {}
        self._finished_sizes: dict[str, int] = {}
        self._stored = 0
        self._arriving: dict[str, int] = {}
        self._seen: dict[str, Seen] = {}
        self._heard: dict[str, float] = {}

    def receive(self, header: ToApp, payload: bytes) -> None:
        if header.load != self.load:
            return self._refuse(header, "load")
        try:
            return self._receive(header, payload, self.clock.now())
        except (BadFrame, BadRecord):
            x = header.x
            if self._arriving.pop(x, None) is not None:
                del self._open[x]
            # Once it runs, an exchange is never reported as not having run.
            return None if x in self._open or x in self._finished else self._refuse(header, "frame")

    def _receive(self, header: ToApp, payload: bytes, now: float) -> None:
        x, to = header.x, header.to
        if not (parsed := _ID.fullmatch(x)):
            raise BadFrame("the exchange id is malformed")
        sender, number = parsed[1], int(parsed[2])
        if sender not in self._seen:
            if len(self._seen) >= MAX_SENDERS:
                return None
            self._seen[sender] = Seen()
        self._heard[sender] = now
        for done in header.done if isinstance(header, Req) and header.done else ():
            self._forget(f"{sender}.{done}")

        exchange = self._open.get(x) or self._finished.get(x)
        if exchange is None:
            if number in self._seen[sender]:
                return self._refuse(header, "lost")
            if isinstance(header, Ack):
                return self.send(Got(x, to, 0, header.mark or 0, []).pack())
            self._seen[sender].add(number)
            chunks = header.of if isinstance(header, Req) else 1
            if not 0 < chunks <= _MAX_CHUNKS:
                raise BadFrame("the request is too large")
            crowded = chunks > 1 and (sum(self._arriving.values()) + chunks) * MAX_CHUNK > MAX_HELD
            if crowded or len(self._open) >= MAX_OPEN:
                return self._refuse(header, "busy")
            exchange = self._open[x] = Exchange(self, x, to, chunks, now)
            self._arriving[x] = chunks
        exchange.to, exchange.heard = to, now
        return self._dispatch(exchange, header, payload)

    def _dispatch(self, exchange: Exchange, header: ToApp, payload: bytes) -> None:
        if isinstance(header, Req | Ack) and header.mark:
            exchange.inbox.note(header.mark)
        match header:
            case _ if exchange.dropped:
                self._refuse(header, exchange.dropped)
            case Req() if exchange.parts is not None:
                self._take(exchange, exchange.parts, header, payload)
            case Req() if header.i == exchange.chunks - 1:
                self._repeat(exchange)
            case Ack():
                self._acknowledge(exchange, header)
            case Cancel():
                self._cancel(exchange)

    def _take(self, exchange: Exchange, parts: list[bytes], header: Req, chunk: bytes) -> None:
        x, now = exchange.x, exchange.heard
        if header.i >= exchange.chunks:
            raise BadFrame("a chunk lies past the request's end")
        parts += exchange.inbox.add(header.i, chunk)
        exchange.deadline = now + UNPROBED
        if header.by:
            exchange.lease.extend(self.clock.steady() + header.by / 1000 - self._relay_now())
        whole = exchange.inbox.count == exchange.chunks
        if (not whole or header.mark) and exchange.inbox.ack_due():
            exchange.report()
        if not whole:
            return None
        exchange.envelope, body = Envelope.unpack(b"".join(parts))
        del self._arriving[x]
        if self._served[exchange.envelope.token] >= MAX_EXCHANGES:
            del self._open[x]
            return self._refuse(header, "busy")
        self._served[exchange.envelope.token] += 1
        exchange.parts, exchange.deadline = None, now + exchange.envelope.ttl / 1000
        return self._serve(exchange, body)

    def _acknowledge(self, exchange: Exchange, ack: Ack) -> None:
        self.window.paced = ack.echo is not None
        exchange.outbox.ack(ack.n, ack.echo or 0, ack.have)
        if ack.probe and not self.window.paced:
            exchange.outbox.rewind()
        if ack.probe:
            exchange.report(probed=True)
        exchange.flush()
        if ack.until:
            exchange.lease.extend(ack.until / 1000)

    def _cancel(self, exchange: Exchange) -> None:
        finished = exchange.finished
        # On the old SSE transport a call outlives its exchange.
        exchange.on_cancel(False)
        if exchange.finished and not exchange.outbox.all_sent:
            exchange.drop("lost")
        elif finished:
            self._repeat(exchange)

    def _repeat(self, exchange: Exchange) -> None:
        exchange.report()
        exchange.outbox.repeat_last()
        exchange.flush()

    def _refuse(self, header: ToApp, why: str) -> None:
        self.send(No(header.x, header.to, why).pack())

    def retire(self, exchange: Exchange) -> None:
        """Keep a finished exchange's reply for resends, dropping the oldest that were sent whole to make room."""
        if self._arriving.pop(exchange.x, None) is None:
            token = exchange.envelope.token
            self._served[token] -= 1
            if not self._served[token]:
                del self._served[token]
        del self._open[exchange.x]
        self._finished[exchange.x] = exchange
        self._finished_sizes[exchange.x] = exchange.outbox.held
        self._stored += exchange.outbox.held
        while len(self._finished) > MAX_FINISHED or self._stored > MAX_HELD:
            oldest = next((x for x, old in self._finished.items() if old.outbox.all_sent and old is not exchange), None)
            if oldest is None:
                break
            self._forget(oldest)

    def _forget(self, x: str) -> None:
        if exchange := self._finished.pop(x, None):
            self._stored -= self._finished_sizes.pop(x)
            exchange.outbox.close()

    def withdraw(self, is_live: Callable[[str], object]) -> None:
        """Stop the replies that are on their way for shares which have ended."""
        sending = [each for each in [*self._open.values(), *self._finished.values()] if not each.outbox.all_sent]
        ended = [each for each in sending if each.envelope.token and not is_live(each.envelope.token)]
        # First, so that none of them gets the room that another leaves.
        for exchange in ended:
            self.window.waiting.pop(exchange.outbox, None)
        for exchange in ended:
            exchange.drop("share")

    def drain(self) -> None:
        """Send all that waits for the window, because the socket is about to close."""
        self.window.paced = False
        self.window.release(0)

    def sweep(self) -> None:
        now = self.clock.now()
        for exchange in list(self._open.values()):
            needs_front = exchange.is_stream or exchange.lease.since is not None
            if now >= exchange.deadline:
                exchange.on_cancel(True)
            elif needs_front and now >= exchange.heard + UNPROBED:
                exchange.on_cancel(False)
        for x, exchange in list(self._finished.items()):
            # A reply stays for as long as the front asks for it, even past its deadline.
            if now >= exchange.heard + UNPROBED and (now >= exchange.deadline or not exchange.outbox.all_sent):
                self._forget(x)
        for sender in [sender for sender, heard in self._heard.items() if now >= heard + SENDER_MEMORY]:
            del self._heard[sender], self._seen[sender]
