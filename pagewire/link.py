"""The app's connection to the relay, as a state machine with no I/O. `link.ts` is the same machine.

IDLE ─start─▶ DIALING ─opened─▶ SYNCING ─welcome─▶ READY
                ▲  ▲               ▲                 │ heartbeat, or the row changed
                │  │               └─────────────────┤
                │  └─────────────────────────────────┘ the connection is old
             BACKOFF ◀─ any failure                    CLOSED ◀─ stop, or a refusal
"""

import asyncio
import logging
import random
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Literal, Protocol

from pagewire.clock import Clock, Timer
from pagewire.signals import Signal
from pagewire.timeouts import Timeouts
from pagewire.transport import Connection, Transport, TransportName
from pagewire.wire import headers
from pagewire.wire.frames import BadFrame, unpack
from pagewire.wire.headers import Code, Coded, Error, Header, Hello, Ping, Replaced, Stale, ToApp, Welcome
from pagewire.wire.jsonrpc import Message, dumps
from pagewire.wire.limits import VERSION
from pagewire.wire.tokens import random_id
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

State = Literal["connecting", "connected", "reconnecting", "closed"]

_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 5
_INCOMING: dict[str, type[Header]] = {**headers.TO_APP, **headers.by_type(Welcome, Stale, Replaced, Coded, Error)}

_REPLACED = Text("Another tab or copy of this app took over the session.", "此应用的另一个标签页或副本接管了会话。")


class RelayError(ConnectionError):
    """The relay cannot be reached, or refuses this app."""


class Phase(Enum):
    """Each phase but the first and the last has one timer, which leads out of it."""

    IDLE = auto()
    DIALING = auto()
    SYNCING = auto()
    """A `hello` is unanswered."""
    READY = auto()
    BACKOFF = auto()
    CLOSED = auto()


class LinkOwner(Protocol):
    """The session, as the link sees it."""

    def row(self) -> Message:
        """The payload of `hello`."""

    def receive(self, header: ToApp, payload: bytes) -> None: ...

    def welcomed(self, payload: bytes) -> None:
        """Take the payload of the latest `welcome`."""

    def refused(self, why: str, message: str) -> None:
        """The relay refuses the sign-in. The owner stops the link, or has it dial again."""


class Link:
    """Reconnects until it is stopped or refused, and keeps the relay's row up to date.

    It is the `Listener` of its one connection. Every timer and event runs under `_supervise`, so an exception costs
    that connection and never the link.
    """

    def __init__(self, owner: LinkOwner, transport: Transport, clock: Clock, timeouts: Timeouts) -> None:
        self._owner, self._transport, self._clock, self._timeouts = owner, transport, clock, timeouts
        self.phase = Phase.IDLE
        self.state: State = "connecting"
        """What the user is shown. It stays `connected` while an old connection is replaced."""
        self.problem: str | None = None
        self.transport: TransportName | None = None
        """What the link runs over, while it is connected."""
        self.changed = Signal()
        """Fires when `state`, `problem` or `transport` has changed."""
        self._progressed = Signal()
        self._connection: Connection | None = None
        self._timer: Timer | None = None
        self._opened = self._pause = 0.0
        self._unanswered = self._rev = self._written = 0
        self._wanted = 1
        """The row is up to date once a revision at least this high is written."""
        self._answers: dict[object, Coded | Error | None] = {}
        self._hellos: dict[int, float] = {}
        """When each unanswered revision was sent."""
        self._skew: float | None = None
        self._heard = 0.0
        self._watchdog: Timer | None = None
        self._pings = 0

    def relay_now(self) -> float:
        """The relay's time: never earlier, and later by the way of one `hello`. Until a relay tells it, the app's."""
        return self._clock.now() if self._skew is None else self._clock.steady() + self._skew

    def start(self) -> None:
        if self.phase in (Phase.IDLE, Phase.CLOSED):
            self._report("connecting")
            self._supervise(self._dial)

    def stop(self, problem: str) -> None:
        self._disconnect(Phase.CLOSED)
        self._report("closed", problem)

    def redial(self) -> None:
        """Leave the connection, because a socket serves one session."""
        if self.phase not in (Phase.IDLE, Phase.CLOSED):
            self._supervise(self._dial)

    def send(self, frame: bytes) -> None:
        """Frames sent while there is no connection are dropped: whoever waits for them asks again."""
        if self._connection and self.phase is not Phase.DIALING:
            self._connection.send(frame)

    def announce(self) -> None:
        """Rewrite the row now, which also tells whether the connection is alive."""
        self._wanted = self._rev + 1
        if self.phase in (Phase.SYNCING, Phase.READY):
            # Frequent changes must not put off noticing that the relay is silent.
            self._supervise(partial(self._hello, keep_timer=True))
        elif self.phase is Phase.BACKOFF:
            self._supervise(self._dial)

    async def written(self, timeout: float | None = None) -> None:
        """Wait until the row holds what was last announced. Raises `RelayError`."""
        wanted = self._wanted
        await self._until(lambda: self._written >= wanted, timeout or self._timeouts.relay)

    async def request_code(self, resume: str, share: str) -> str:
        """Ask for a pairing code until the relay answers. Raises `RelayError`."""
        name = random_id()
        timer: Timer

        def ask() -> None:
            nonlocal timer
            timer = self._clock.call_later(self._timeouts.repeat, ask)
            self.send(Code(name, resume, share).pack())

        self._answers[name] = None
        try:
            ask()
            await self._until(lambda: self._answers[name] is not None, self._timeouts.relay)
        finally:
            timer.cancel()
            answer = self._answers.pop(name)
        if isinstance(answer, Coded):
            return answer.code
        reason = answer.message if answer else ""
        raise RelayError(Text(reason, f"中继未能生成配对码：{reason}"))

    def opened(self) -> None:
        self._supervise(self._on_opened)

    def received(self, frame: bytes) -> None:
        self._supervise(self._on_frame, frame)

    def closed(self, problem: str, *, final: bool = False) -> None:
        self._supervise(self.stop if final else self._fail, problem)

    async def _until(self, ready: Callable[[], bool], timeout: float) -> None:
        over: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def check(*, late: bool = False) -> None:
            if not over.done() and (late or ready() or self.phase is Phase.CLOSED):
                over.set_result(None)

        timer = self._clock.call_later(timeout, partial(check, late=True))
        unsubscribe = self._progressed.subscribe(check)
        try:
            check()
            await over
        finally:
            timer.cancel()
            unsubscribe()
        if not ready():
            raise RelayError(self.problem or self._transport.timed_out)

    def _enter(self, phase: Phase, delay: float = 0, then: Callable[[], None] | None = None) -> None:
        if self._timer:
            self._timer.cancel()
        self.phase = phase
        self._timer = self._clock.call_later(delay, partial(self._supervise, then)) if then else None

    def _supervise(self, step: Callable[..., None], *arguments: object) -> None:
        try:
            step(*arguments)
        except Exception as error:
            logger.exception("The link failed, and will connect again")
            cause = f"{type(error).__name__}: {error}"
            self._fail(Text(f"The link failed: {cause}", f"连接出错：{cause}"))

    def _dial(self) -> None:
        self._disconnect(Phase.DIALING, self._timeouts.relay, lambda: self._fail(self._transport.timed_out))
        self._connection = self._transport.connect(self)

    def _disconnect(self, phase: Phase, delay: float = 0, then: Callable[[], None] | None = None) -> None:
        connection, self._connection = self._connection, None
        self._enter(phase, delay, then)
        self._pings = 0
        self._watch(None)
        if connection:
            connection.close()

    def _fail(self, problem: str) -> None:
        if self.phase is Phase.CLOSED:
            return
        self._pause = min(self._pause * 1.6 + _SHORTEST_PAUSE, _LONGEST_PAUSE)
        self._disconnect(Phase.BACKOFF, self._pause * (1 + random.random()) / 2, self._dial)
        self._report("connecting" if self.state == "connecting" else "reconnecting", problem)

    def _on_opened(self) -> None:
        self._opened, self._unanswered, self._wanted = self._clock.now(), 0, self._rev + 1
        self._hellos.clear()
        self._hello()

    def _hello(self, *, keep_timer: bool = False) -> None:
        self._rev = max(self._rev + 1, round(self._clock.now() * 1000))
        if not (keep_timer and self.phase is Phase.SYNCING):
            self._enter(Phase.SYNCING, self._timeouts.repeat, self._on_silence)
        self._hellos[self._rev] = self._clock.steady()
        self.send(Hello(VERSION, self._rev).pack(dumps(self._owner.row())))

    def _on_silence(self) -> None:
        # Tries are counted and not timed, so that a sleep or a late timer does not cost a sound connection.
        self._unanswered += 1
        if self._unanswered * self._timeouts.repeat < self._timeouts.silence:
            self._hello()
        else:
            self._fail(self._transport.timed_out)

    def _watch(self, delay: float | None) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._watchdog = self._clock.call_later(delay, partial(self._supervise, self._on_quiet)) if delay else None

    def _on_quiet(self) -> None:
        """A socket whose path has died looks open, and only this end can replace it."""
        timeouts, quiet = self._timeouts, self._clock.now() - self._heard
        if not self._pings and 0 <= quiet < timeouts.quiet:
            self._watch(timeouts.quiet - quiet)
        elif self._pings * timeouts.repeat < timeouts.silence:
            self._pings += 1
            self._watch(timeouts.repeat)
            self.send(Ping().pack())
        else:
            self._fail(self._transport.timed_out)

    def _on_heartbeat(self) -> None:
        if self._clock.now() < self._opened + self._timeouts.renew:
            self.announce()
        else:
            self._dial()

    def _on_frame(self, frame: bytes) -> None:
        # On a slow link, an answer may be queued behind other frames.
        self._heard, self._unanswered = self._clock.now(), 0
        if self._pings:
            self._pings = 0
            self._watch(self._timeouts.quiet)
        try:
            raw, payload = unpack(frame)
            header = headers.read(_INCOMING, raw)
        except BadFrame as fault:
            # API Gateway writes messages of its own, such as when it throttles.
            logger.warning("Ignored a message that is not a frame: %s", fault)
            return
        match header:
            case ToApp():
                self._owner.receive(header, payload)
            case Welcome(rev, now):
                self._on_welcome(rev, now, payload)
            case Stale(rev) if rev > self._rev:
                self._rev = rev
                self.announce()
            case Replaced(rev) if rev > self._rev:
                self.stop(_REPLACED)
            case Error(_, message, _, str(why)):
                self._owner.refused(why, message)
            case Error("key", message):
                self.stop(Text(message, "中继拒绝了加入密钥。请检查密钥，或向管理员索取。"))
            case Error("version", message):
                self.stop(Text(message, "中继与此版本的 Pagewire 不兼容，请更新较旧的一方。"))
            case Coded() | Error() if header.id in self._answers:
                self._answers[header.id] = header
                self._progressed()

    def _on_welcome(self, rev: int, now: int | None, payload: bytes) -> None:
        if (sent := self._hellos.pop(rev, None)) is not None and now:
            self._skew = now / 1000 - sent
        if rev >= self._written:
            self._owner.welcomed(payload)
            if self.phase is Phase.DIALING:
                return
        self._pause, self._written = 0, max(self._written, rev)
        if self.phase is Phase.SYNCING and rev >= self._wanted:
            shared = self._owner.row()["shares"]
            heartbeat = self._timeouts.heartbeat * (1 if shared else 4)
            # A relay that does not tell the time does not answer pings.
            self._watch(self._timeouts.quiet if shared and now else None)
            self._enter(Phase.READY, min(heartbeat, self._timeouts.renew), self._on_heartbeat)
        self._report("connected")

    def _report(self, state: State, problem: str | None = None) -> None:
        transport = self._transport.name if state == "connected" else None
        if (state, problem, transport) != (self.state, self.problem, self.transport):
            self.state, self.problem, self.transport = state, problem, transport
            self.changed()
        self._progressed()
