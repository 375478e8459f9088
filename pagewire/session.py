"""An app's session on a relay: it joins the link to the gate, and makes shares."""

import contextlib
import logging
from collections import deque
from collections.abc import Callable
from types import EllipsisType
from typing import Any, Literal, Self, get_args

from pagewire.account import Account, ending
from pagewire.activity import Activity, ActivityLog
from pagewire.addresses import relay_url
from pagewire.backend import Backend
from pagewire.clock import Clock, SystemClock, Timer
from pagewire.expiry import ExpiryClock
from pagewire.files import NewerFormat
from pagewire.gate.context import GateContext
from pagewire.gate.gate import Gate
from pagewire.gate.grants import PendingGrants
from pagewire.link import Link, Phase, RelayError, State
from pagewire.questions import Ask, Decision, Question, Questions
from pagewire.shares import LIFETIME, Share, check_terms, expiry
from pagewire.signals import Signal
from pagewire.timeouts import Timeouts
from pagewire.transport import Transport, TransportName
from pagewire.transports import relay_transport
from pagewire.wire import tokens
from pagewire.wire.access import Access
from pagewire.wire.exchanges import Exchanges
from pagewire.wire.headers import Ack, ToApp
from pagewire.wire.jsonrpc import Message
from pagewire.wire.limits import MAX_SHARES
from pagewire.wire.policy import Policy
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

FORMAT = 1
_REDRAW = 0.1


class Session(Account):
    """One app's identity on a relay, with its shares.

    Enter it to start the link. Leaving keeps the shares, for a later session made from `snapshot()`.
    """

    def __init__(
        self,
        backend_for: Callable[[Share], Backend],
        *,
        relay: str,
        key: str | None = None,
        ask: Ask | None = None,
        kind: Literal["program", "shell", "phone"] = "program",
        saved: dict[str, Any] | None = None,
        timeouts: Timeouts = Timeouts(),  # noqa: B008
        clock: Clock = SystemClock(),  # noqa: B008
        transport: Transport | None = None,
        activity: ActivityLog | None = None,
        signin: str | None = None,
        policy: Policy = Policy(),  # noqa: B008
    ) -> None:
        """`activity` is a log that outlives this session. Its owner hears of its changes, and not `subscribe`.

        `signin` is a credential for this relay. `policy` holds on any relay, beside the relay's own.
        """
        if saved and isinstance(saved.get("format"), int) and saved["format"] > FORMAT:
            raise NewerFormat(f"the saved session has the newer format {saved['format']}; update Pagewire to open it")
        if saved and saved.get("format") != FORMAT:
            raise ValueError(f"the saved session has format {saved.get('format')!r}, and this release reads {FORMAT}")
        self.relay, self.clock = relay_url(relay), clock
        self.on_save: Callable[[], None] = lambda: None
        """Called at once whenever `snapshot()` has changed."""
        self._backend_for, self._key, self._kind, self._timeouts = backend_for, key, kind, timeouts
        self._resume: str = saved["resume"] if saved else tokens.random_id()
        self.session_id = tokens.session_id(self._resume)
        self._listeners = Signal()
        self._redraw: Timer | None = None
        self._ticker: Timer | None = None
        self._expecting: Timer | None = None
        questions = Questions(ask, clock, timeouts.lapse, self._changed)
        paused = bool(saved and saved["paused"])
        self._context = GateContext(clock, questions, activity or ActivityLog(clock, self._changed), self._save, paused)
        super().__init__(signin, policy, saved and saved.get("account"))
        self._context.policy = self.policy
        self._gate = Gate(self._context, self._shares_changed)
        self._expiries = ExpiryClock(clock, saved.get("skew") if saved else None, lambda: self.shares)
        self._transport = transport or relay_transport(self.relay, timeouts)
        self._link = Link(self, self._transport, clock, timeouts)
        self._link.changed.subscribe(self._link_changed)
        self._context.renew = self._link.announce
        self._announced_policy = 0
        """The highest revision that a front has named. The link repeats its `hello` until that is answered."""
        self._exchanges = Exchanges(
            tokens.random_id(), self._link.send, self._gate.serve, self.clock, self._link.relay_now
        )
        for kept in saved["shares"] if saved else ():
            share = Share(self, **{name: value for name, value in kept.items() if name != "channels"})
            self._conform(share)
            if not share.expired:
                self._gate.add(share, backend_for(share), kept["channels"])

    async def __aenter__(self) -> Self:
        self._tick()
        self._link.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            self._gate.suspend("The app was closed.")
        finally:
            if self._ticker:
                self._ticker.cancel()
            if self.state != "closed":
                self._exchanges.drain()
                self._link.stop(Text("The session is closed.", "会话已关闭。"))
            await self._transport.wait_closed()

    @property
    def state(self) -> State:
        return self._link.state

    @property
    def problem(self) -> str | None:
        """Why the session is not connected."""
        return self._link.problem

    @property
    def transport(self) -> TransportName | None:
        """What the link runs over, while it is connected."""
        return self._link.transport

    @property
    def shares(self) -> list[Share]:
        return self._gate.shares

    @property
    def questions(self) -> list[Question]:
        return list(self._context.questions.waiting)

    @property
    def pending_grants(self) -> PendingGrants:
        """The hosts that wait for a share after signing in with OAuth."""
        return self._gate.grants

    @property
    def activity(self) -> deque[Activity]:
        """What agents did, oldest first."""
        return self._context.activity.entries

    @property
    def working(self) -> int:
        """How many calls are running."""
        return self._context.activity.working

    @property
    def paused(self) -> bool:
        """While true, hosts can list but not call or read. An agent's calls are too quick for `stop` alone."""
        return self._context.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._context.paused = paused
        self._save()
        self._changed()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after any of the above changed, at most ten times a second. Returns a way to unsubscribe."""
        return self._listeners.subscribe(listener)

    def snapshot(self) -> dict[str, Any]:
        """JSON from which `saved=` brings back this session and its URLs. It holds their secrets."""
        shares = [share.snapshot() | {"channels": self._gate.memories(share)} for share in self.shares]
        skew = {} if self._expiries.skew is None else {"skew": self._expiries.skew}
        kept = {"format": FORMAT, "resume": self._resume, "paused": self.paused, "shares": shares}
        return kept | skew | self._saved_account()

    def wake(self) -> None:
        """Check the link now, as after the device slept."""
        self._link.announce()

    def expect(self, seconds: float = 120) -> None:
        """Stay within reach for a while with no share. Over plain HTTPS, the relay otherwise holds nothing then."""

        def end() -> None:
            self._expecting = None
            self._link.announce()

        if self._expecting:
            self._expecting.cancel()
        self._expecting = self.clock.call_later(seconds, end)
        self._link.announce()

    async def ask(self, question: Question) -> Decision:
        return await self._context.questions.ask(question)

    async def share(
        self,
        *,
        name: str = "Agent",
        access: Access | None = None,
        expires_in: float | EllipsisType | None = ...,
        scope: dict[str, Any] | None = None,
    ) -> Share:
        """Make a share. Its URL works by the time this returns.

        By default it asks and lasts 8 hours, or less if the policy says so. Asking for more raises `PolicyError`.
        """
        if access is not None and access not in get_args(Access):
            raise ValueError(f'access must be "read", "ask" or "full", not {access!r}')
        if len(self.shares) >= MAX_SHARES:
            raise ValueError(
                Text(
                    f"a session can have {MAX_SHARES} shares; revoke one first",
                    f"最多只能有 {MAX_SHARES} 个共享，请先撤销一个。",
                )
            )
        self._follow_clock()
        expires = expiry(self.clock, LIFETIME if expires_in is ... else expires_in)
        asked = access or "read", 0 if expires_in is ... else expires_in
        check_terms(self.policy, *asked)
        share = Share(self, tokens.new_token(self.session_id), name, access or "ask", expires, scope or {})
        self._conform(share)
        self._gate.add(share, self._backend_for(share), {})
        self._shares_changed()
        try:
            await self.connected()
            if self._expiries.skew is None and self._sync_clock():
                await self.connected()
            # The relay's answer may have brought another policy, or another person.
            check_terms(self.policy, *asked)
            if not share.token.startswith(self.session_id):
                raise RelayError(ending("other"))
        except BaseException:
            self.end(share)
            raise
        return share

    async def code_for(self, share: Share) -> str:
        self._require(share)
        return await self._link.request_code(self._resume, share.digest)

    async def extend(self, share: Share, expires: float | None) -> None:
        self._follow_clock()
        self._require(share)
        share.check_expiry(expires)
        before, share.expires = share.expires, expires
        self._shares_changed()
        try:
            await self.connected()
            share.check_expiry(expires)
        except BaseException:
            # Whoever is told that it failed, or gives up, must find the share as it was.
            share.expires = before
            self._conform(share)
            self._shares_changed()
            raise

    async def revoke(self, share: Share) -> None:
        self.end(share)
        await self._tell_relay()

    def end(self, share: Share, reason: str = "The user revoked this share.") -> None:
        """Revoke a share without waiting for the relay to hear of it. Running calls fail with `reason`."""
        self._gate.end(share, reason)

    def stop(self, share: Share | None = None, reason: str = "The user stopped the agent.") -> None:
        """Cancel the running calls of one share, or of all. The shares stay."""
        self._gate.stop(reason, share)

    async def close(self) -> None:
        """Revoke every share."""
        for share in self.shares:
            self.end(share, "The app was closed.")
        await self._tell_relay()

    def row(self) -> Message:
        """For the link: what the relay keeps of this session."""
        shares = {share.digest: self._expiries.on_relay(share.expires) for share in self.shares}
        access = {share.digest: share.access for share in self.shares}
        terms = {"shares": shares, "access": access, "relayTime": self._expiries.skew is not None}
        identity: Message = {"resume": self._resume, "load": self._exchanges.load, "key": self._key}
        identity |= {"expect": True} if self._expecting else {}
        return identity | {"kind": self._kind, "user": None, "signin": self._credential} | terms

    def receive(self, header: ToApp, payload: bytes) -> None:
        """For the link: take a frame of an exchange."""
        self._follow_clock()
        if isinstance(header, Ack) and (header.policy or 0) > max(self._context.revision, self._announced_policy):
            self._announced_policy = header.policy or 0
            self._link.announce()
        self._exchanges.receive(header, payload)

    def _renew_identity(self) -> None:
        self._resume = tokens.random_id()
        self.session_id = tokens.session_id(self._resume)

    async def _tell_relay(self) -> None:
        # The app checks every request itself, so a revocation holds whether or not the relay is there.
        if self.state == "connected":
            with contextlib.suppress(RelayError):
                await self._link.written(self._timeouts.repeat)

    def _require(self, share: Share) -> None:
        if not self._gate.is_live(share):
            raise ValueError(Text("this share has expired or was revoked", "此共享已过期或已被撤销。"))

    def _save(self) -> None:
        try:
            self.on_save()
        except Exception:
            logger.exception("Could not save the session")

    def _link_changed(self) -> None:
        if self.state == "closed":
            # No answer could reach a host any more.
            self._gate.suspend("The app lost its session.")
        self._changed()

    def _follow_clock(self) -> None:
        if self._expiries.notice_jump():
            self._shares_changed()
        elif not self._expiries.synced and self._link.phase is Phase.READY:
            self._sync_clock()

    def _sync_clock(self) -> bool:
        """True if the relay had to be told the expiries again."""
        if wrong := self._expiries.sync(self._link.relay_now()):
            self._shares_changed()
        elif self.shares:
            self._save()
        return wrong

    def _shares_changed(self) -> None:
        self._link.announce()
        self._save()
        self._exchanges.withdraw({share.token for share in self.shares}.__contains__)
        self._changed()

    def _changed(self) -> None:
        self._redraw = self._redraw or self.clock.call_later(_REDRAW, self._tell_listeners)

    def _tell_listeners(self) -> None:
        self._redraw = None
        self._listeners()

    def _tick(self) -> None:
        self._ticker = self.clock.call_later(self._timeouts.tick, self._tick)
        try:
            self._follow_clock()
            self._conform_all()
            self._exchanges.sweep()
            self._gate.sweep()
        except Exception:
            logger.exception("Could not check the session's deadlines, and will try again")
