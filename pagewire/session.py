"""An app's session on a relay: its shares, and all that flows through them."""

import asyncio
import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, Self, get_args

from pagewire.activity import Activity, ActivityLog
from pagewire.addresses import relay_url
from pagewire.backend import Backend
from pagewire.gate.guard import Guard
from pagewire.gate.traffic import Traffic, refuse_malformed
from pagewire.link import Link, RelayError, State
from pagewire.questions import Ask, Pairing, Question, Questions, Reply
from pagewire.shares import LIFETIME, Share, expiry
from pagewire.timing import Timing
from pagewire.wire import tokens
from pagewire.wire.access import Access
from pagewire.wire.exchanges import Exchange, Exchanges
from pagewire.wire.frames import Header, text
from pagewire.wire.jsonrpc import Message, dumps
from pagewire.wire.limits import MAX_SHARES

logger = logging.getLogger("pagewire")

FORMAT = 1
_REDRAW = 0.1


class Session:
    """Enter it to start the link. Leaving keeps the shares, for a later session made from `snapshot()`."""

    def __init__(
        self,
        backend_for: Callable[[Share], Backend],
        *,
        relay: str,
        key: str | None = None,
        ask: Ask | None = None,
        kind: Literal["program", "shell", "phone"] = "program",
        saved: dict[str, Any] | None = None,
        timing: Timing = Timing(),  # noqa: B008
    ) -> None:
        if saved and saved.get("format") != FORMAT:
            raise ValueError(f"the saved session has format {saved.get('format')!r}, and this release reads {FORMAT}")
        self.relay = relay_url(relay)
        self.on_save: Callable[[], None] = lambda: None
        """Called at once whenever `snapshot()` has changed."""
        self._backend_for, self._key, self._kind, self._timing = backend_for, key, kind, timing
        self._resume: str = saved["resume"] if saved else tokens.random_id()
        self.session_id = tokens.session_id(self._resume)
        self._listeners: list[Callable[[], None]] = []
        self._redraw: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._log = ActivityLog(self._changed)
        self._log.paused = bool(saved and saved["paused"])
        self._questions = Questions(ask, timing.lapse, self._changed)
        self._link = Link(self.relay, timing, self._row, self._receive, self._changed)
        self._exchanges = Exchanges(tokens.random_id(), self._link.send, self._serve)
        self._traffic: dict[str, Traffic] = {}
        for kept in saved["shares"] if saved else ():
            share = Share(self, **{name: value for name, value in kept.items() if name != "channels"})
            if not share.expired:
                self._add(share, kept["channels"])

    async def __aenter__(self) -> Self:
        self._tasks |= {asyncio.create_task(self._link.run()), asyncio.create_task(self._keep_time())}
        return self

    async def __aexit__(self, *_: object) -> None:
        for traffic in self._traffic.values():
            traffic.close("The app was closed.", "reload")
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def state(self) -> State:
        return self._link.state

    @property
    def problem(self) -> str | None:
        """Why the session is not connected."""
        return self._link.problem

    @property
    def shares(self) -> list[Share]:
        return [traffic.share for traffic in self._traffic.values()]

    @property
    def questions(self) -> list[Question]:
        return list(self._questions.waiting)

    @property
    def activity(self) -> deque[Activity]:
        """What agents did, oldest first."""
        return self._log.entries

    @property
    def working(self) -> int:
        """How many calls are running."""
        return self._log.working

    @property
    def paused(self) -> bool:
        """While true, hosts can list but not call or read. An agent's calls are too quick for `stop` alone."""
        return self._log.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._log.paused = paused
        self._save()
        self._changed()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after any of the above changed, at most ten times a second. Returns its undoing."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def snapshot(self) -> dict[str, Any]:
        """JSON from which `saved=` brings back this session and its URLs. It holds their secrets."""
        shares = [traffic.snapshot() for traffic in self._traffic.values()]
        return {"format": FORMAT, "resume": self._resume, "paused": self.paused, "shares": shares}

    async def connected(self) -> None:
        """Wait for the relay. Raises `RelayError` if it refuses this app or stays out of reach."""
        await self._link.written()

    def wake(self) -> None:
        """Check the link now, as after the device slept."""
        self._link.announce()

    async def ask(self, question: Question) -> Reply:
        return await self._questions.ask(question)

    async def share(
        self,
        *,
        name: str = "Agent",
        access: Access = "ask",
        expires_in: float | None = LIFETIME,
        scope: dict[str, Any] | None = None,
    ) -> Share:
        """Make a share. Its URL works by the time this returns."""
        if access not in get_args(Access):
            raise ValueError(f'access must be "read", "ask" or "full", not {access!r}')
        if len(self._traffic) >= MAX_SHARES:
            raise ValueError(f"a session can have {MAX_SHARES} shares; revoke one first")
        share = Share(self, tokens.new_token(self.session_id), name, access, expiry(expires_in), scope or {})
        self._add(share, {})
        self._shares_changed()
        try:
            await self._link.written()
        except BaseException:
            self.end(share)
            raise
        return share

    async def code_for(self, share: Share) -> str:
        self._require(share)
        return text(await self._link.request({"t": "code", "resume": self._resume, "share": share.digest}), "code")

    async def extend(self, share: Share, expires: float | None) -> None:
        self._require(share)
        share.expires = expires
        self._shares_changed()
        await self._link.written()

    async def revoke(self, share: Share) -> None:
        self.end(share)
        await self._tell_relay()

    def end(self, share: Share, reason: str = "The user revoked this share.") -> None:
        """Revoke a share without waiting for the relay to hear of it. Running calls fail with `reason`."""
        if traffic := self._traffic.pop(share.token, None):
            traffic.close(reason, "share")
            self._shares_changed()

    def stop(self, share: Share | None = None, reason: str = "The user stopped the agent.") -> None:
        """Cancel the running calls of one share, or of all. The shares stay."""
        for traffic in list(self._traffic.values()):
            if share in (None, traffic.share):
                traffic.stop(reason)

    async def close(self) -> None:
        """Revoke every share."""
        for share in self.shares:
            self.end(share, "The app was closed.")
        await self._tell_relay()

    async def _tell_relay(self) -> None:
        # The app checks every request itself, so a revocation holds whether or not the relay is there.
        if self.state == "connected":
            with contextlib.suppress(RelayError):
                await self._link.written(self._timing.repeat)

    def _require(self, share: Share) -> None:
        if share.expired or share.token not in self._traffic:
            raise ValueError("this share has expired or was revoked")

    def _add(self, share: Share, memories: dict[str, dict[str, Any]]) -> None:
        guard = Guard(share, self._backend_for(share), self._questions, self._save)
        self._traffic[share.token] = Traffic(guard, self._log, memories, self._save)

    def _save(self) -> None:
        try:
            self.on_save()
        except Exception:
            logger.exception("Could not save the session")

    def _shares_changed(self) -> None:
        self._link.announce()
        self._save()
        self._changed()

    def _changed(self) -> None:
        if self._listeners and not self._redraw:
            self._redraw = asyncio.get_running_loop().call_later(_REDRAW, self._tell_listeners)

    def _tell_listeners(self) -> None:
        self._redraw = None
        for listener in list(self._listeners):
            listener()

    def _row(self) -> Message:
        shares = {share.digest: math.ceil(share.expires or 0) for share in self.shares}
        identity = {"resume": self._resume, "load": self._exchanges.load, "key": self._key}
        return identity | {"kind": self._kind, "user": None, "shares": shares}

    def _receive(self, header: Header, payload: bytes) -> None:
        self._exchanges.receive(header, payload, time.time())

    def _serve(self, exchange: Exchange, body: bytes) -> None:
        try:
            if exchange.envelope["kind"] == "pair":
                task = asyncio.create_task(self._pair(exchange))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
                task.add_done_callback(lambda _: exchange.finish("cancelled"))
                exchange.on_cancel = lambda expired: None if task.cancel() else exchange.finish("cancelled")
            elif (traffic := self._traffic.get(exchange.envelope["token"])) and not traffic.share.expired:
                traffic.serve(exchange, body)
            else:
                exchange.finish("share")
        except Exception:
            logger.exception("Could not serve a request")
            refuse_malformed(exchange)

    async def _pair(self, exchange: Exchange) -> None:
        envelope = exchange.envelope
        share = next((share for share in self.shares if share.digest == envelope["share"]), None)
        reply = share and await self.ask(Pairing(share, str(envelope["check"]), str(envelope["source"])))
        if not share or share not in self.shares:
            exchange.finish("share")
        elif reply in ("once", "always"):
            exchange.finish("ok", dumps({"token": share.token}))
        else:
            exchange.finish("denied")

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(self._timing.tick)
            now = time.time()
            self._exchanges.sweep(now)
            for traffic in list(self._traffic.values()):
                if traffic.share.expired:
                    self.end(traffic.share, "This share expired.")
                else:
                    traffic.sweep(now)
