"""Delivers one request to an app and its reply to the host, across lost frames, reconnects and reloads."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from functools import cached_property

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Failure, Fate
from pagewire.wire.frames import BadFrame
from pagewire.wire.headers import Ack, Cancel, Got, No, Req, Res, ToApp
from pagewire.wire.limits import MAX_RESULT, MIB
from relay_lambda.addresses import write_address
from relay_lambda.front.directory import CachedApp
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.host_stream import HostStream
from relay_lambda.front.leases import Leases
from relay_lambda.front.mailbox import Mailbox
from relay_lambda.front.probes import ProbeSchedule
from relay_lambda.front.response import Response
from relay_lambda.front.transfer import Ending, Overflow, Transfer
from relay_lambda.gateway import Posted
from relay_lambda.headers import Moved

_FOREVER = 365 * 24 * 3600
_SENDING_TIME = 900
_CANCELS = 5

_ADVICE = {
    "page": "Ask the user to check that its tab is open and online.",
    "phone": "Ask the user to open the Pagewire app on their phone and keep it in front.",
    "shell": "Ask the user to check that the Pagewire shell is running and online.",
}


class Reloaded(Failure):
    """The load that took the request is gone."""


@dataclass(slots=True)
class AppRequest:
    """A request for an app, and how it may be delivered. Each attempt sets the envelope's `ttl` and `again`."""

    digest: str
    envelope: Envelope
    body: bytes = b""
    repeatable: bool = False
    """It cannot write, so it may start over on another load."""
    stream: bool = False
    cancellable: bool = False
    """The host's leaving cancels it."""
    limit: float | None = None
    """Seconds that it may take, if not a call's or a stream's."""
    awaits_load: bool = False
    """The app has said that it is loading another page, so the socket in hand may be dying unseen."""


@dataclass(slots=True)
class _Active:
    """Frames go to the app's socket, when it has one."""


@dataclass(slots=True)
class _Unloading:
    """The load on `connection` ended a stream because it is leaving, so nothing more is posted there."""

    connection: str | None


@dataclass(slots=True)
class _Orphaned:
    """The load that may have run the request is gone. Its last frames are awaited `until` then, and none is sent."""

    until: float


@dataclass(slots=True)
class _Attempt:
    """One try at the request, on one load of the app and under one exchange id."""

    transfer: Transfer
    began: float
    state: _Active | _Unloading | _Orphaned
    has_slot: bool = False
    """It holds one of the app's slots for large replies."""


class Delivery:
    """Makes attempts at one request until the app ends it or it fails. One that may have written is the last.

    | state     | on                                                      | next                      |
    |-----------|---------------------------------------------------------|---------------------------|
    | any       | the reply's last chunk                                  | ended                     |
    | any       | a limit, a refusal, a lost permit, or silence for `away`| failed                    |
    | any       | the host's leaving, if that cancels                     | ended, after a `cancel`   |
    | any       | another load or a lost reply, if a repeat does no harm  | a new attempt, active     |
    | active    | a stream's `reload`                                     | a new attempt, unloading  |
    | active    | another load, if the request may have written           | orphaned                  |
    | unloading | another socket                                          | active                    |
    | orphaned  | silence for `probe`                                     | failed                    |
    """

    def __init__(self, dispatcher: Dispatcher, app: CachedApp, app_request: AppRequest, response: Response) -> None:
        self._dispatcher, self._app, self._app_request, self._response = dispatcher, app, app_request, response
        timeouts = dispatcher.timeouts
        self._started = now = time.monotonic()
        self._limit = app_request.limit or ((timeouts.stream or _FOREVER) if app_request.stream else timeouts.call)
        self._mailbox = Mailbox(dispatcher.timers)
        self._leases = Leases(timeouts)
        self._connection = app.row.connection
        self._newer_policy: int | None = None
        self._attempt = self._begin(now, _Active())

    # A small call first needs these two once it is posted, so they are made while the app works.
    @cached_property
    def _host(self) -> HostStream:
        on_leave = self._mailbox.wake if self._app_request.cancellable else None
        return HostStream(self._response, self._dispatcher.timeouts.keep_alive, self._started, on_leave)

    @cached_property
    def _probes(self) -> ProbeSchedule:
        return ProbeSchedule(self._dispatcher.timeouts, self._started, stream=self._app_request.stream)

    async def run(self) -> Ending:
        """Raises `Failure`."""
        self._app.watchers.add(self._mailbox.wake)
        try:
            return await self._loop()
        except Failure:
            if self._attempt.transfer.may_have_run:
                await self._call_off()
            raise
        finally:
            self._app.watchers.discard(self._mailbox.wake)
            self._retire()

    async def _loop(self) -> Ending:
        load = self._app.row.load
        # The request was let in before its body came, which may have taken a minute.
        self._check_permit()
        await self._post()
        while True:
            if self._app_request.awaits_load and self._app.row.load == load:
                self._probes.hurry(self._started, time.monotonic())
            await self._mailbox.wait(min(self._probes.probe_at, self._host.due_at, self._deadline))
            if ending := await self._read_frames():
                return ending
            if self._host.left:
                return await self._cancel()
            now = time.monotonic()
            self._check_limits(now)
            if now >= self._probes.probe_at:
                await self._probe(now)
            if self._share_ended():
                return Ending("share")
            self._follow_load(now)
            self._follow_socket(now)
            self._follow_policy()
            await self._post()
            # A stream that has not opened may yet need another status. A large result that is on its way should come
            # as plain JSON if it can, because some clients limit the size of an event.
            await self._host.tick(now, may_open=not (self._app_request.stream or self._attempt.transfer.held))

    @property
    def _deadline(self) -> float:
        # The app ends the exchange itself at the limit, and knows better what became of the call.
        return self._started + self._limit + self._dispatcher.timeouts.away

    @property
    def _fate(self) -> Fate:
        return "unknown" if self._attempt.transfer.may_have_run else "not_run"

    @property
    def _may_start_over(self) -> bool:
        return self._app_request.repeatable or not self._attempt.transfer.may_have_run

    def _begin(self, now: float, state: _Active | _Unloading) -> _Attempt:
        app_request, envelope = self._app_request, self._app_request.envelope
        spent = now - self._started if app_request.stream else 0
        envelope.ttl = max(1, round((self._limit - spent) * 1000))
        envelope.again = app_request.stream and self._host.opened
        if self._app.permit:
            envelope.policy = self._app.permit.policy
        x, done = self._app.next_exchange()
        self._dispatcher.mailboxes[x] = self._mailbox
        request = self._app.pack(envelope, app_request.body)
        return _Attempt(
            Transfer(x, self._app.row.load, request, done, self._app.window, self._mailbox.wake), now, state
        )

    def _retire(self) -> None:
        x = self._attempt.transfer.x
        del self._dispatcher.mailboxes[x]
        self._app.finished(x)
        self._attempt.transfer.close()
        self._mailbox.frames.clear()
        self._release_slot()

    def _start_over(self, state: _Active | _Unloading) -> None:
        self._retire()
        self._attempt = self._begin(time.monotonic(), state)

    def _release_slot(self) -> None:
        if self._attempt.has_slot:
            self._attempt.has_slot = False
            self._app.large_replies.release()

    async def _read_frames(self) -> Ending | None:
        while self._mailbox.frames:
            header, payload = self._mailbox.frames.popleft()
            if isinstance(header, Moved) or (isinstance(header, No) and header.why == "load"):
                self._probes.undelivered(time.monotonic())
                continue
            transfer = self._attempt.transfer
            before = transfer.progress
            try:
                if isinstance(header, BadFrame):
                    raise header
                messages = transfer.receive(header, payload)
            except Overflow:
                reason = f"The result is over the limit of {MAX_RESULT // MIB} MiB."
                raise Failure("limit", reason, self._fate, advice="Ask for less at a time.") from None
            except BadFrame as error:
                raise Failure("bad_result", f"The app's reply is malformed: {error}.", self._fate) from None
            for message in messages:
                await self._host.send(message)
            if transfer.ending and not (transfer.ending.end == "reload" and self._app_request.stream):
                return transfer.ending
            if messages:
                self._release_slot()
            self._probes.heard(time.monotonic(), progress=transfer.progress > before, settled=transfer.settled)
            if isinstance(header, Got):
                self._on_got(header)
            await self._react(transfer)
        return None

    def _on_got(self, got: Got) -> None:
        if got.since is not None:
            self._attempt.transfer.grant(self._leases.renew(got.since, time.monotonic()))
        if got.blocked is not None:
            self._probes.blocked = got.blocked

    async def _react(self, transfer: Transfer) -> None:
        """Act on a frame that did not end the exchange."""
        if transfer.ending:
            # A `reload` can arrive after the next load's hello, and then the socket in hand is already the new one.
            self._start_over(_Unloading(self._connection) if self._app.row.load == transfer.load else _Active())
        elif transfer.refusal == "busy":
            raise Failure("busy", "The app has too many requests open.", advice="Try again shortly.")
        elif transfer.refusal == "frame":
            raise Failure("invalid", "The app could not read the request.")
        elif transfer.refusal == "share":
            raise Failure("closed", "The share ended while the reply was on its way.", self._fate)
        elif transfer.refusal:
            if not self._may_start_over:
                raise Failure("lost", "The app no longer holds the reply.", self._fate)
            await asyncio.sleep(self._dispatcher.timeouts.probe / 10)
            self._start_over(_Active())
        elif transfer.held > MIB and not self._attempt.has_slot:
            await self._wait_for_slot(transfer)

    async def _wait_for_slot(self, transfer: Transfer) -> None:
        """Unacknowledged, the app sends no more, so a few large replies at a time are all that is held."""
        while not self._host.left:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._dispatcher.timeouts.probe):
                    self._attempt.has_slot = await self._app.large_replies.acquire()
                    return
            self._check_limits(time.monotonic())
            # An app drops a reply that nobody asks for.
            self._connection = self._app.row.connection
            await self._send([(Ack(transfer.x, transfer.load, "", 0, echo=0), b"")])

    def _check_permit(self) -> None:
        if self._app.permit:
            self._app.permit.require(self._app_request.digest, self._fate)

    def _check_limits(self, now: float) -> None:
        if self._dispatcher.closing:
            raise Failure("closed", "The relay is stopping.", self._fate, advice="The same URL works once it is back.")
        self._check_permit()
        still_sending = now >= self._attempt.began + _SENDING_TIME and not self._attempt.transfer.request_taken
        if now >= self._deadline or still_sending:
            raise Failure("limit", f"The call reached the limit of {self._limit:g} seconds.", self._fate)

    async def _probe(self, now: float) -> None:
        dispatcher, probes = self._dispatcher, self._probes
        if probes.in_doubt:
            dispatcher.replies.doubt()
            # While the store is out of reach, the row in hand is the best there is.
            with contextlib.suppress(Failure):
                await dispatcher.directory.read(self._app.row.session, probes.doubted_at)
                await dispatcher.directory.run_blocking(dispatcher.signing.refresh)
        row = self._app.row
        absence = time.time() - row.left if row.left else 0
        if row.connection == self._connection or not row.connection:
            long_gone = absence >= dispatcher.timeouts.away and now >= self._started + dispatcher.timeouts.brief
            if not self._mailbox.frames and (long_gone or probes.exhausted(now)):
                advice = _ADVICE.get(row.kind, "Ask the user to check that it is running and online.")
                raise Failure("away", "The app is away: it does not answer the relay.", self._fate, advice=advice)
        probes.probed(time.monotonic())
        self._attempt.transfer.probe()

    def _share_ended(self) -> bool:
        """Once the request may have run, only the app can say that."""
        unsent = self._probes.in_doubt and not self._attempt.transfer.may_have_run
        return unsent and not self._app.row.has(self._app_request.digest)

    def _follow_load(self, now: float) -> None:
        attempt = self._attempt
        if self._app.row.load == attempt.transfer.load:
            return
        if self._may_start_over:
            self._start_over(_Active())
        elif not isinstance(attempt.state, _Orphaned):
            attempt.state = _Orphaned(now + self._dispatcher.timeouts.probe)
        elif now >= attempt.state.until and not self._mailbox.frames:
            raise Reloaded("lost", "The app reloaded before it answered.", self._fate)

    def _follow_socket(self, now: float) -> None:
        attempt, connection = self._attempt, self._app.row.connection
        if connection == self._connection:
            return
        self._connection = connection
        if connection:
            self._probes.found(now)
            if isinstance(attempt.state, _Unloading) and connection != attempt.state.connection:
                attempt.state = _Active()
        attempt.transfer.probe()

    def _follow_policy(self) -> None:
        """The call may be waiting for an approval that the new policy would not allow."""
        permit = self._app.permit
        if permit and permit.policy > (self._newer_policy or self._app_request.envelope.policy):
            self._newer_policy = permit.policy
            self._attempt.transfer.probe()

    async def _post(self) -> None:
        transfer = self._attempt.transfer
        if isinstance(self._attempt.state, _Orphaned) or not (frames := transfer.due()):
            return
        results = await self._send(frames)
        transfer.posted(results)
        if "gone" in results or "refused" in results:
            self._probes.undelivered(time.monotonic())

    async def _send(self, frames: list[tuple[ToApp, bytes]]) -> list[Posted]:
        dispatcher, connection = self._dispatcher, self._connection
        if not connection or isinstance(self._attempt.state, _Unloading):
            return ["gone"] * len(frames)
        if not (front := await dispatcher.replies.connection()):
            return ["refused"] * len(frames)
        to = write_address(dispatcher.signing, front, connection, self._attempt.transfer.x)
        for header, _ in frames:
            header.to = to
            if isinstance(header, Req) and not self._app_request.repeatable:
                header.by = self._leases.grant(time.monotonic(), time.time())
            elif isinstance(header, Ack):
                header.policy = self._newer_policy
        results = await dispatcher.gateway.post_all(connection, [header.pack(payload) for header, payload in frames])
        if "refused" in results or "unsure" in results:
            dispatcher.log.count("Throttles")
        return results

    async def _send_cancel(self) -> None:
        transfer = self._attempt.transfer
        await self._send([(Cancel(transfer.x, transfer.load, ""), b"")])

    async def _call_off(self) -> None:
        """Return once the call cannot start any more, so that its host may be told that it has ended."""
        await self._send_cancel()
        if not self._attempt.transfer.refusal:
            last = await self._confirmation(self._leases.end)
            if isinstance(last, No) and last.why == "load":
                # Another load cannot speak for the one that has the request.
                await asyncio.sleep(self._leases.end - time.monotonic())

    async def _cancel(self) -> Ending:
        """Repeat `cancel` until the app confirms it. The host has left, so only the audit log reads the ending."""
        if not self._attempt.transfer.may_have_run:
            await self._send_cancel()
            return Ending("cancelled", fate="not_run")
        dispatcher = self._dispatcher
        for _ in range(_CANCELS):
            self._connection = self._app.row.connection
            await self._send_cancel()
            sent = time.monotonic()
            if last := await self._confirmation(sent + dispatcher.timeouts.probe):
                return Ending("cancelled", fate=last.fate if isinstance(last, Res) else None)
            if dispatcher.closing:
                break
            with contextlib.suppress(Failure):
                await dispatcher.directory.read(self._app.row.session, sent)
        return Ending("cancelled")

    async def _confirmation(self, until: float) -> No | Res | None:
        """The frame by which the app says that the exchange is over, if one comes in time."""
        frames = self._mailbox.frames
        while time.monotonic() < until:
            await self._mailbox.wait(until)
            for header, _ in frames:
                if isinstance(header, No) or (isinstance(header, Res) and header.end is not None):
                    return header
            frames.clear()
        return None
