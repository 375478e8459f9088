"""The app's end of exchanges: it joins requests, takes each once, and keeps replies until the front has them."""

import re
from collections.abc import Callable
from typing import Literal

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Fate
from pagewire.wire.frames import BadFrame, split
from pagewire.wire.headers import Ack, Cancel, Got, No, Req, Res, ToApp
from pagewire.wire.limits import MAX_AUDITED, MAX_CHUNK, MAX_ENVELOPE, MAX_REQUEST, MAX_RESULT, MIB
from pagewire.wire.order import Inbox, Outbox
from pagewire.wire.records import BadRecord
from pagewire.wire.seen import Seen

End = Literal["ok", "error", "denied", "cancelled", "share", "channel", "reload", "idle"]

MAX_EXCHANGES = 1000
MAX_HELD = 64 * MIB
MAX_SENDERS = 20_000
SENDER_MEMORY = 3600
UNPROBED = 90

_MAX_CHUNKS = (MAX_ENVELOPE + MAX_REQUEST) // (MAX_CHUNK - 3) + 1
_CHUNK_OVERHEAD = 200
_ID = re.compile(r"(.{1,64})\.([0-9]{1,15})")


class Exchange:
    """One request and its reply. Whoever serves it sets `on_cancel`, and calls `finish` exactly once."""

    def __init__(self, owner: "Exchanges", x: str, to: str, chunks: int, now: float) -> None:
        self._owner = owner
        self.x, self.to, self.chunks = x, to, chunks
        self.opened = self.heard = now
        self.deadline = now + UNPROBED
        self.inbox: Inbox[bytes] = Inbox()
        self.parts: list[bytes] = []
        self.outbox: Outbox[tuple[Res, bytes]] = Outbox()
        self.held = 0
        self.finished = False
        self.envelope: Envelope
        self.is_stream = False
        self._origin: str | None = None
        self._user: str | None = None
        self.on_cancel: Callable[[bool], None] = lambda expired: self.finish("cancelled")
        """Called with True when the deadline passed, and with False when the host or its front went away. The
        latter may come after `finish`."""

    def emit(self, message: bytes) -> bool:
        """Send a message ahead of the last. False if it is too large, or the host is too far behind."""
        if self.finished or len(message) > MAX_RESULT or self.held > MAX_RESULT:
            return False
        self._queue(message)
        return True

    def attribute(self, origin: str, user: str | None) -> None:
        """Tell the audit log which of the app's pages this is for, and who is logged in there."""
        self._origin, self._user = origin[:MAX_AUDITED], user and user[:MAX_AUDITED]

    def finish(self, end: End, message: bytes = b"", code: int | None = None, fate: Fate | None = None) -> None:
        """`code` is that of a JSON-RPC error in `message`, and `fate` that of the call which this ends."""
        if not self.finished:
            self._queue(message, Res(self.x, "", 0, False, end, code, fate, self._origin, self._user))
            self.finished = True
            self._owner.retire(self)

    def _queue(self, message: bytes, last: Res | None = None) -> None:
        *leading, final = split(message)
        for chunk in leading:
            self.outbox.push((Res(self.x, "", 0, more=True), chunk))
        self.outbox.push((last or Res(self.x, "", 0), final))
        self.held += len(message) + _CHUNK_OVERHEAD * (len(leading) + 1)
        self.flush()

    def flush(self) -> None:
        for index, (header, chunk) in self.outbox.due():
            header.to, header.i = self.to, index
            self._owner.send(header.pack(chunk))

    def acknowledge(self, chunks: int) -> None:
        self.held -= sum(len(chunk) + _CHUNK_OVERHEAD for _, chunk in self.outbox.ack(chunks))


class Exchanges:
    """Turns frames into calls of `serve(exchange, body)`. Times are seconds on any one clock."""

    def __init__(self, load: str, send: Callable[[bytes], None], serve: Callable[[Exchange, bytes], None]) -> None:
        self.load, self.send, self._serve = load, send, serve
        self._open: dict[str, Exchange] = {}
        self._finished: dict[str, Exchange] = {}
        self._finished_sizes: dict[str, int] = {}
        self._stored = 0
        self._arriving: dict[str, int] = {}
        self._seen: dict[str, Seen] = {}
        self._heard: dict[str, float] = {}

    def receive(self, header: ToApp, payload: bytes, now: float) -> None:
        if header.load != self.load:
            return self._refuse(header, "load")
        try:
            return self._receive(header, payload, now)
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
                return self.send(Got(x, to, 0).pack())
            self._seen[sender].add(number)
            chunks = header.of if isinstance(header, Req) else 1
            if not 0 < chunks <= _MAX_CHUNKS:
                raise BadFrame("the request is too large")
            crowded = chunks > 1 and (sum(self._arriving.values()) + chunks) * MAX_CHUNK > MAX_HELD
            if crowded or len(self._open) >= MAX_EXCHANGES:
                return self._refuse(header, "busy")
            exchange = self._open[x] = Exchange(self, x, to, chunks, now)
            self._arriving[x] = chunks
        exchange.to, exchange.heard = to, now

        match header:
            case Cancel() if not exchange.finished:
                return exchange.on_cancel(False)
            case Cancel():
                # On the old SSE transport a call outlives its exchange.
                exchange.on_cancel(False)
            case Req() if x in self._arriving:
                return self._take(exchange, header.i, payload, now)
            case Req() if header.i != exchange.chunks - 1:
                return None
            case Ack():
                exchange.acknowledge(header.n)
        if not isinstance(header, Ack) or header.probe:
            self.send(Got(x, to, exchange.inbox.count).pack())
            exchange.outbox.rewind()
        return exchange.flush()

    def _take(self, exchange: Exchange, index: int, chunk: bytes, now: float) -> None:
        if index >= exchange.chunks:
            raise BadFrame("a chunk lies past the request's end")
        exchange.parts += exchange.inbox.add(index, chunk)
        exchange.deadline = now + UNPROBED
        if exchange.inbox.count < exchange.chunks:
            if exchange.inbox.ack_due():
                self.send(Got(exchange.x, exchange.to, exchange.inbox.count).pack())
            return
        exchange.envelope, body = Envelope.unpack(b"".join(exchange.parts))
        exchange.parts.clear()
        exchange.deadline = now + exchange.envelope.ttl / 1000
        del self._arriving[exchange.x]
        self._serve(exchange, body)

    def _refuse(self, header: ToApp, why: str) -> None:
        self.send(No(header.x, header.to, why).pack())

    def retire(self, exchange: Exchange) -> None:
        """Keep a finished exchange's reply for resends, dropping the oldest that were sent whole to make room."""
        self._arriving.pop(exchange.x, None)
        exchange.parts.clear()
        del self._open[exchange.x]
        self._finished[exchange.x] = exchange
        self._finished_sizes[exchange.x] = exchange.held
        self._stored += exchange.held
        while len(self._finished) > MAX_EXCHANGES or self._stored > MAX_HELD:
            oldest = next((x for x, old in self._finished.items() if old.outbox.all_sent and old is not exchange), None)
            if oldest is None:
                break
            self._forget(oldest)

    def _forget(self, x: str) -> None:
        if self._finished.pop(x, None):
            self._stored -= self._finished_sizes.pop(x)

    def sweep(self, now: float) -> None:
        for exchange in list(self._open.values()):
            if now >= exchange.deadline:
                exchange.on_cancel(True)
            elif exchange.is_stream and now >= exchange.heard + UNPROBED:
                exchange.on_cancel(False)
        for x, exchange in list(self._finished.items()):
            # A reply stays for as long as the front asks for it, even past its deadline.
            if now >= exchange.heard + UNPROBED and (now >= exchange.deadline or not exchange.outbox.all_sent):
                self._forget(x)
        for sender in [sender for sender, heard in self._heard.items() if now >= heard + SENDER_MEMORY]:
            del self._heard[sender], self._seen[sender]
