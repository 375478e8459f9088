"""Carries one request to an app and its reply back, through whatever happens on the way."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from pagewire.wire.frames import BadFrame, Header
from pagewire.wire.jsonrpc import Message, dumps
from pagewire.wire.limits import MAX_RESULT, MIB, WINDOW
from relay_lambda.addresses import write_address
from relay_lambda.front.directory import App
from relay_lambda.front.errors import Failed
from relay_lambda.front.pace import Pace
from relay_lambda.front.switchboard import Switchboard
from relay_lambda.front.transfer import Ending, Overflow, Transfer
from relay_lambda.gateway import Posted

_FOREVER = 365 * 24 * 3600
_SENDING_TIME = 900
_QUICK = 0.05
_MAX_QUEUED = 4 * WINDOW
_CANCELS = 5

_ADVICE = {
    "page": "Ask the user to check that its tab is open and online.",
    "phone": "Ask the user to open the Pagewire app on their phone and keep it in front.",
    "shell": "Ask the user to check that the Pagewire shell is running and online.",
}


@dataclass(slots=True)
class Errand:
    """What to ask of an app."""

    digest: str
    envelope: Message
    body: bytes = b""
    repeatable: bool = False
    """It cannot write, so it may start over on another load."""
    stream: bool = False
    cancellable: bool = False
    """The host's leaving cancels it."""
    limit: float | None = None
    """Seconds that it may take, if not a call's or a stream's."""


class Listener(Protocol):
    gone: bool

    async def message(self, message: bytes) -> None: ...

    async def keep_alive(self) -> None: ...

    def watch(self, wake: Callable[[], None]) -> None:
        """Call `wake` when `gone` becomes true."""


class Exchange:
    def __init__(self, board: Switchboard, app: App, errand: Errand, listener: Listener) -> None:
        self._board, self._app, self._errand, self._listener = board, app, errand, listener
        clocks = board.clocks
        self._started = self._attempted = now = time.monotonic()
        self._limit = errand.limit or ((clocks.stream or _FOREVER) if errand.stream else clocks.call)
        self._pace = Pace(clocks, now, stream=errand.stream)
        self._keep_alive_at = now + clocks.keep_alive
        self._frames: deque[tuple[Header, bytes]] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._woken = self._watching = self._opened = self._has_slot = False
        self._connection = app.row.connection
        self._departed: str | None = None
        """The socket of a load that said it was leaving."""
        self._orphaned: float | None = None
        """When the load that may have run the request was found to be gone."""
        self._transfer = self._begin()

    async def run(self) -> Ending:
        """Raises `Failed`."""
        self._app.watchers.add(self._wake)
        try:
            return await self._carry()
        except Failed:
            await self._send([({"t": "cancel"}, b"")] if self._transfer.may_have_run else [])
            raise
        finally:
            self._app.watchers.discard(self._wake)
            self._retire()

    async def _carry(self) -> Ending:
        await self._post()
        while True:
            await self._sleep(self._next_duty())
            if ending := await self._read_frames():
                return ending
            if self._listener.gone and self._errand.cancellable:
                return await self._cancel()
            now = time.monotonic()
            self._check_limits(now)
            if now >= self._pace.probe_at:
                await self._probe(now)
            if ending := self._follow_app(now):
                return ending
            await self._post()
            await self._tend_host(now)

    def _begin(self) -> Transfer:
        envelope, errand = self._errand.envelope, self._errand
        spent = self._attempted - self._started if errand.stream else 0
        envelope["ttl"] = max(1, round((self._limit - spent) * 1000))
        if errand.stream and self._opened:
            envelope["again"] = True
        x, done = self._app.next_exchange()
        self._board.lines[x] = self._take
        return Transfer(x, self._app.row.load, b"%b\n%b" % (dumps(envelope), errand.body), done)

    def _retire(self) -> None:
        del self._board.lines[self._transfer.x]
        self._app.finished(self._transfer.x)
        self._frames.clear()
        self._release_slot()

    def _start_over(self) -> None:
        self._retire()
        self._attempted, self._orphaned = time.monotonic(), None
        self._transfer = self._begin()

    def _take(self, header: Header, payload: bytes) -> None:
        # Frames pile up only while the host is slow to read. A probe fetches those that are dropped.
        if len(self._frames) < _MAX_QUEUED:
            self._frames.append((header, payload))
        self._wake()

    def _wake(self) -> None:
        self._woken = True
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _next_duty(self) -> float:
        if self._errand.cancellable and not self._watching:
            return min(self._pace.probe_at, self._started + _QUICK)
        return min(self._pace.probe_at, self._keep_alive_at, self._deadline())

    def _deadline(self) -> float:
        # The app ends the exchange itself at the limit, and knows better what became of the call.
        return self._started + self._limit + self._board.clocks.away

    async def _sleep(self, until: float) -> None:
        if not self._woken:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = loop.call_later(max(until - time.monotonic(), 0.001), self._wake)
            try:
                await self._waiter
            finally:
                timer.cancel()
        self._woken = False

    async def _read_frames(self) -> Ending | None:
        while self._frames:
            header, payload = self._frames.popleft()
            if header["t"] == "moved" or header.get("why") == "load":
                self._pace.bounced(time.monotonic())
                continue
            transfer, before = self._transfer, self._transfer.progress
            try:
                messages = transfer.receive(header, payload)
            except Overflow:
                reason = f"The result is over the limit of {MAX_RESULT // MIB} MiB."
                raise self._failure("limit", reason, "Ask for less at a time.") from None
            except BadFrame as fault:
                raise self._failure("malformed", f"The app's reply is malformed: {fault}.") from None
            for message in messages:
                self._opened = True
                await self._listener.message(message)
                self._keep_alive_at = time.monotonic() + self._board.clocks.keep_alive
            if transfer.ending and not (transfer.ending.end == "reload" and self._errand.stream):
                return transfer.ending
            if messages:
                self._release_slot()
            self._pace.heard(time.monotonic(), progress=transfer.progress > before, settled=transfer.settled)
            if transfer.ending:
                self._departed = self._connection
                self._start_over()
            elif transfer.refusal:
                await self._refused(transfer.refusal)
            elif transfer.held > MIB and not self._has_slot:
                # Unacknowledged, the app's window stays shut, so a few large replies at a time are all that is held.
                await self._app.large_replies.acquire()
                self._has_slot = True
        return None

    def _release_slot(self) -> None:
        if self._has_slot:
            self._has_slot = False
            self._app.large_replies.release()

    async def _refused(self, why: str) -> None:
        if why == "busy":
            raise Failed("busy", "The app has too many requests open.", advice="Try again shortly.")
        if why == "frame":
            raise Failed("malformed", "The app could not read the request.")
        if not self._may_start_over():
            raise self._failure("lost", "The app no longer holds the reply.")
        await asyncio.sleep(self._board.clocks.probe / 10)
        self._start_over()

    def _may_start_over(self) -> bool:
        return self._errand.repeatable or not self._transfer.may_have_run

    def _check_limits(self, now: float) -> None:
        if self._board.closing:
            raise self._failure("stopped", "The relay is stopping.", "The same URL works once it is back.")
        if now >= self._deadline() or (now >= self._attempted + _SENDING_TIME and not self._transfer.request_taken):
            raise self._failure("limit", f"The call reached the limit of {self._limit:g} seconds.")

    async def _probe(self, now: float) -> None:
        board, pace = self._board, self._pace
        if pace.in_doubt:
            board.inlet.doubt()
            # While the table is out of reach, the row in hand is the best there is.
            with contextlib.suppress(Failed):
                await board.directory.read(self._app.row.session, pace.doubted_at)
                await board.directory.ask(board.signing.refresh)
        row = self._app.row
        absence = time.time() - row.left if row.left else 0
        if row.connection == self._connection or not row.connection:
            long_gone = absence >= board.clocks.away and now >= self._started + board.clocks.brief
            if not self._frames and (long_gone or pace.exhausted(now)):
                advice = _ADVICE.get(row.kind, "Ask the user to check that it is running and online.")
                raise self._failure("away", "The app is away: it does not answer the relay.", advice)
        pace.probed(time.monotonic())
        self._transfer.probe()

    def _follow_app(self, now: float) -> Ending | None:
        row, transfer = self._app.row, self._transfer
        if self._pace.in_doubt and not transfer.may_have_run and not row.has(self._errand.digest):
            return Ending("share")
        if row.load != transfer.load:
            if self._may_start_over():
                self._start_over()
            elif self._orphaned is None:
                # The old load's last words may still be on their way.
                self._orphaned = now
            elif now >= self._orphaned + self._board.clocks.probe and not self._frames:
                raise self._failure("reloaded", "The app reloaded before it answered.")
        if row.connection != self._connection:
            self._connection = row.connection
            if row.connection:
                self._pace.found(now)
            self._transfer.probe()
        return None

    async def _post(self) -> None:
        if self._orphaned is not None or not (frames := self._transfer.due()):
            return
        results = await self._send(frames)
        self._transfer.posted(results)
        if "gone" in results or "refused" in results:
            self._pace.bounced(time.monotonic())

    async def _send(self, frames: list[tuple[Header, bytes]]) -> list[Posted]:
        board, transfer, connection = self._board, self._transfer, self._connection
        if not frames or not connection or connection == self._departed:
            return ["gone"] * len(frames)
        if not (front := await board.inlet.connection()):
            return ["refused"] * len(frames)
        to = write_address(board.signing, front, connection, transfer.x)
        results = await board.gateway.post_all(connection, [transfer.addressed(*frame, to) for frame in frames])
        if "refused" in results or "unsure" in results:
            board.log.count("Throttles")
        return results

    async def _tend_host(self, now: float) -> None:
        # Watching for a disconnect takes a task, which a quick call can do without.
        if self._errand.cancellable and not self._watching and now >= self._started + _QUICK:
            self._watching = True
            self._listener.watch(self._wake)
        if now >= self._keep_alive_at:
            self._keep_alive_at = now + self._board.clocks.keep_alive
            # A stream that has not opened may yet need another status. A large result that is on its way should come
            # as plain JSON if it can, because some clients limit the size of an event.
            if self._opened or not (self._errand.stream or self._transfer.held):
                await self._listener.keep_alive()

    async def _cancel(self) -> Ending:
        for _ in range(_CANCELS if self._transfer.may_have_run else 1):
            self._connection = self._app.row.connection
            await self._send([({"t": "cancel"}, b"")])
            until = time.monotonic() + self._board.clocks.probe
            while self._transfer.may_have_run and time.monotonic() < until and not self._board.closing:
                await self._sleep(until)
                if any(header["t"] == "no" or "end" in header for header, _ in self._frames):
                    return Ending("cancelled")
                self._frames.clear()
            with contextlib.suppress(Failed):
                await self._board.directory.read(self._app.row.session, until - self._board.clocks.probe)
        return Ending("cancelled")

    def _failure(self, outcome: str, reason: str, advice: str = "") -> Failed:
        return Failed(outcome, reason, may_have_run=self._transfer.may_have_run, advice=advice)
