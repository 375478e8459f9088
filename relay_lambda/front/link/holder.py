"""The request that stands in for an app's socket while the app has a live share. On AWS it is one invocation."""

import contextlib
import json
import math
import time
from collections import deque
from typing import NamedTuple

from pagewire.wire.batches import Beat, Bye, Held, Rest, join
from pagewire.wire.failures import Failure
from pagewire.wire.frames import BadFrame, pack, unpack
from pagewire.wire.headers import TO_APP, by_type, read
from pagewire.wire.tokens import session_id
from relay_lambda.addresses import write_source
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError
from relay_lambda.front.link.connection import AppConnection, Dialer
from relay_lambda.front.link.downstream import Downstream, Mode
from relay_lambda.front.link.handles import write_handle
from relay_lambda.front.link.polls import Fetch, answer
from relay_lambda.front.mailbox import Mailbox
from relay_lambda.front.response import TEXT, Response
from relay_lambda.keys import same
from relay_lambda.settings import RelayTimeouts
from relay_lambda.store import SessionRow

UP = b'{"t":"up"}\n'
"""Goes ahead of an app's frame that another front posts to the holder."""

_FETCH = by_type(Fetch)
_BEAT, _BYE = Beat().pack(), Bye().pack()
_MAX_WAITING = 128
_MAX_HELLOS = 5


class HelloFrame(NamedTuple):
    """A `hello`, and the little that a front reads of it. The socket handler judges the rest."""

    frame: bytes
    rev: int
    session: str
    expects: bool
    """The app awaits a request that needs no share."""


def read_hello_frame(frame: bytes) -> HelloFrame:
    """Raises `BadFrame`."""
    header, payload = unpack(frame)
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        row = json.loads(payload)
        if header["t"] == "hello" and isinstance(rev := header["rev"], int) and isinstance(row["resume"], str):
            return HelloFrame(frame, rev, session_id(row["resume"]), row.get("expect") is True)
    raise BadFrame('it is not a hello with a "rev" and a "resume"')


def beat_interval(timeouts: RelayTimeouts) -> float:
    """Shorter than the quiet after which a link pings."""
    return timeouts.keep_alive * 2 / 3


class Holder:
    """Passes frames between an app and a gateway connection that it opens for the app.

    It holds only once the session's row names that connection, which takes the join key or the session's own. It ends
    when the app says so or falls silent, when the row names another connection or no live share, and at `stream`.
    """

    _connection: AppConnection

    def __init__(
        self,
        dispatcher: Dispatcher,
        response: Response,
        secret: str,
        hello: HelloFrame,
        origin: str | None,
        source: str,
    ) -> None:
        self._dispatcher, self._timeouts, self._response = dispatcher, dispatcher.timeouts, response
        self._secret, self._hello, self._origin, self._source = secret, hello, origin, source
        self._latest = hello
        self._down, self._mailbox = Downstream(dispatcher, response), Mailbox(dispatcher.timers)
        self._up: deque[bytes] = deque(maxlen=_MAX_WAITING)
        self._finds: deque[Fetch] = deque(maxlen=_MAX_WAITING)
        self._began = self._heard = time.monotonic()
        self._row: SessionRow | None = None
        self._answered = self._ended = False
        self._held = b""

    async def run(self, dialer: Dialer) -> None:
        """Raises `HttpError` if the gateway or the store does not answer."""
        try:
            self._connection = await dialer.dial(self._origin, self._receive, self._end)
        except OSError as error:
            self._dispatcher.log.write("gateway error", {"kind": type(error).__name__})
            raise unavailable() from None
        # There it hears that the relay is stopping.
        self._dispatcher.mailboxes[self._connection.id] = self._mailbox
        try:
            await self._register()
            if self._is_named and self._is_needed:
                await self._hold()
        finally:
            del self._dispatcher.mailboxes[self._connection.id]
            await self._connection.aclose()
        if self._held:
            await self._response.end()
        else:
            await self._response.whole(200, join([*self._down.frames, Rest().pack()]), TEXT)

    @property
    def _is_named(self) -> bool:
        return self._row is not None and self._row.connection == self._connection.id

    @property
    def _is_needed(self) -> bool:
        return self._latest.expects or (self._row is not None and any(map(self._row.has, self._row.shares)))

    @property
    def _is_over(self) -> bool:
        left = self._response.gone and self._down.mode is Mode.STREAM
        return self._ended or left or self._dispatcher.closing or time.monotonic() >= self._deadline

    @property
    def _deadline(self) -> float:
        """Lambda does not say when a client has left. A page may be silent for a while, in a dialog of the browser."""
        timeouts = self._timeouts
        patience = timeouts.away / 3 if self._down.mode is Mode.UNKNOWN else 3 * timeouts.away + timeouts.keep_alive
        return min(self._heard + patience, self._began + (timeouts.stream or math.inf))

    async def _register(self) -> None:
        repeat_at, hellos = 0.0, 0
        while not self._answered:
            is_due = time.monotonic() >= repeat_at
            if self._ended or self._dispatcher.closing or (is_due and hellos == _MAX_HELLOS):
                raise unavailable()
            if is_due:
                repeat_at, hellos = time.monotonic() + 2 * self._timeouts.probe, hellos + 1
                await self._send(self._hello.frame)
            await self._mailbox.wait(repeat_at)
        if not await self._read_row():
            raise unavailable()

    async def _hold(self) -> None:
        # A warm front may have a secret that was rotated out, and other fronts would refuse its handles.
        with contextlib.suppress(Failure):
            await self._dispatcher.directory.run_blocking(self._dispatcher.signing.refresh)
        self._held = Held(write_handle(self._dispatcher.signing, self._connection.id, self._origin)).pack()
        self._response.stream_type = TEXT
        self._response.headers.append((b"x-content-type-options", b"nosniff"))
        self._response.preamble = join([self._held])
        self._response.watch(self._mailbox.wake)
        self._heard = time.monotonic()
        try_at, beat_at, rest_at = 0.0, self._heard + beat_interval(self._timeouts), math.inf
        while not self._is_over:
            if (now := time.monotonic()) >= try_at:
                try_at = now + self._timeouts.probe if self._down.mode is Mode.UNKNOWN else math.inf
                await self._down.try_stream()
            if is_due := now >= beat_at:
                beat_at = now + beat_interval(self._timeouts)
                self._down.put(_BEAT)
            await self._pass_on()
            if is_due or self._answered:
                await self._read_row()
                if not self._is_named:
                    return await self._drain()
                # A request may be on its way from a front that has not heard, and the app answers it best.
                rest_at = math.inf if self._is_needed else min(rest_at, now + self._timeouts.brief)
            elif now >= rest_at:
                self._down.put(Rest().pack())
                return await self._drain()
            await self._mailbox.wait(min(try_at, beat_at, rest_at, self._deadline))
        return None

    async def _drain(self) -> None:
        """An app that polls may be between two polls."""
        until = time.monotonic() + 2 * self._timeouts.probe
        await self._down.flush()
        while self._down.frames and not self._is_over and time.monotonic() < until:
            await self._mailbox.wait(until)
            await self._down.flush()
        # A proxy lets go of a response when it ends.
        self._down.confirm_stream()
        await self._down.flush()

    async def _pass_on(self) -> None:
        while self._up:
            await self._send(self._up.popleft())
        await self._down.flush()
        while self._finds:
            await answer(self._dispatcher, self._finds.popleft(), [self._held])

    async def _send(self, frame: bytes) -> None:
        """The gateway sees the front's address, and the audit log needs the app's."""
        header, payload = unpack(frame)
        if header["t"] == "hello":
            source = write_source(self._dispatcher.signing, self._connection.id, self._source)
            frame = pack({**header, "source": source}, payload)
        await self._connection.send(frame)

    async def _read_row(self) -> bool:
        """While the store is out of reach or has lost the row, the one in hand stands."""
        self._answered = False
        directory = self._dispatcher.directory
        try:
            self._row = await directory.run_blocking(directory.store.session, self._hello.session) or self._row
        except Failure:
            return False
        return True

    def _receive(self, frame: bytes) -> None:
        # API Gateway writes messages of its own, which are no frames.
        with contextlib.suppress(BadFrame):
            if frame.startswith(UP):
                self._from_app(frame.removeprefix(UP))
            elif request := read(_FETCH, header := unpack(frame)[0]):
                self._from_front(request)
            elif header["t"] != "you":
                self._down.put(frame)
                self._answered |= header["t"] not in TO_APP
            self._mailbox.wake()

    def _from_app(self, frame: bytes) -> None:
        self._heard = time.monotonic()
        if frame == _BEAT:
            self._down.confirm_stream()
        elif frame == _BYE:
            self._end()
        else:
            self._up.append(frame)
            with contextlib.suppress(BadFrame):
                # The frames of one POST may overtake each other on their way here.
                if (hello := read_hello_frame(frame)).rev >= self._latest.rev:
                    self._latest = hello

    def _from_front(self, request: Fetch) -> None:
        if not request.n:
            if same(request.id, self._secret) and request.origin == self._origin:
                self._finds.append(request)
        elif self._down.take_poll(request):
            self._heard = time.monotonic()

    def _end(self) -> None:
        self._ended = True
        self._mailbox.wake()


def unavailable() -> HttpError:
    return HttpError(503, "The relay cannot reach its gateway or its storage. Try again shortly.")
