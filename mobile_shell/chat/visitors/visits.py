"""Lets visitors in, and forgets them when they have left."""

import asyncio
import contextvars
import logging
import time
from contextlib import suppress
from typing import Literal

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.visitors.host import VisitorHost
from mobile_shell.chat.visitors.limits import Budget, Limits
from mobile_shell.chat.visitors.relay import Relay, RelayAway
from mobile_shell.words import Language, visitor_language
from pagewire.signals import Signal
from pagewire.wire.tokens import digest, random_id

logger = logging.getLogger("pagewire")

Reason = Literal["ended", "full", "crowded", "relay", "left", "expired"]
"""Why someone is not let in, or no longer is. The page has the words."""

_MAX_ASKING = 64


class Refused(Exception):
    def __init__(self, why: Reason) -> None:
        super().__init__(why)
        self.why = why


class Visit:
    """One person's stay. It outlives their socket for a while, since phones drop sockets all the time."""

    def __init__(self, host: VisitorHost, token: str, language: Language, limits: Limits) -> None:
        self.key = random_id()
        """What the visitor's page presents on each socket."""
        self.host, self.share, self.language, self._limits = host, digest(token), language, limits
        self.over: Reason | None = None
        self.ending = Signal()
        self.away_since: float | None = time.monotonic()
        """None while a socket is open."""
        self._patience = limits.away
        self._active, self._turns = time.monotonic(), 0
        self._wake = asyncio.Event()
        host.changed.subscribe(self._host_changed)

    def arrive(self) -> None:
        self.away_since, self._patience, self._active = None, self._limits.away, time.monotonic()
        self._wake.set()

    def step_away(self) -> None:
        self.away_since = time.monotonic()

    def expect(self, *, soon: bool) -> None:
        """Its page has closed, and is back soon if that was a reload. Or its page is loading, which can be slow."""
        self._patience = self._limits.closed if soon else self._limits.away

    def end(self, why: Reason) -> None:
        if not self.over:
            self.over = why
            self.host.stop()
            self._wake.set()
            self.ending()

    async def watch(self) -> None:
        """Returns when the visit is over."""
        while not self.over:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._limits.recheck):
                    await self._wake.wait()
            self._wake.clear()
            now, away = time.monotonic(), self.away_since
            if now > (self._active + self._limits.idle if away is None else away + self._patience):
                self.end("expired")
            elif not self.over and (away is None or self.host.busy):
                await self.host.recheck()

    def _host_changed(self) -> None:
        if self._turns != self.host.turns:
            self._turns, self._active = self.host.turns, time.monotonic()
        if not self.host.tokens:
            self.end("ended")
        elif self.host.take_doubt():
            self._wake.set()


class Visits:
    """All who are here. Of those who have left, only each share's count of messages stays."""

    def __init__(self, relay: Relay, endpoint: Endpoint | None, limits: Limits) -> None:
        self.relay, self._endpoint, self.limits = relay, endpoint, limits
        self._budget = Budget(limits)
        self._visits: dict[str, Visit] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._asking = 0

    def __len__(self) -> int:
        return len(self._visits)

    def find(self, key: str) -> Visit | None:
        return self._visits.get(key)

    async def enter(self, token: str, language: Language) -> Visit:
        """Raises `Refused`."""
        self._room_for(token)
        if self._asking >= max(_MAX_ASKING, self.limits.visitors):
            raise Refused("full")
        self._asking += 1
        try:
            share = await self.relay.describe(token)
        except RelayAway:
            raise Refused("relay") from None
        finally:
            self._asking -= 1
        if not share:
            raise Refused("ended")
        if absent := self._room_for(token):
            absent.end("expired")
        # Its tasks speak its language, and inherit nothing from the request.
        context = contextvars.Context()
        context.run(visitor_language.set, language)
        host = VisitorHost(self.relay, self._endpoint, self.limits, self._budget)
        context.run(host.add_share, token, share)
        visit = Visit(host, token, language, self.limits)
        self._visits[visit.key] = visit
        visit.ending.subscribe(lambda: self._forget(visit))
        self._running.add(task := asyncio.create_task(self._run(visit), context=context))
        task.add_done_callback(self._running.discard)
        return visit

    async def close(self) -> None:
        for visit in list(self._visits.values()):
            visit.end("expired")
        await asyncio.gather(*self._running)

    def _room_for(self, token: str) -> Visit | None:
        """Whoever must give up their place, if anyone. Raises `Refused`."""
        everyone, share = list(self._visits.values()), digest(token)
        same = [visit for visit in everyone if visit.share == share]
        crowded = len(same) >= self.limits.visitors_per_share
        if not crowded and len(everyone) < self.limits.visitors:
            return None
        before = time.monotonic() - self.limits.closed
        absent = [each for each in (same if crowded else everyone) if each.away_since and each.away_since < before]
        if not absent:
            logger.warning("A visitor was turned away by %s.", "--visitors-per-share" if crowded else "--visitors")
            raise Refused("crowded" if crowded else "full")
        return min(absent, key=lambda visit: visit.away_since or 0)

    def _forget(self, visit: Visit) -> None:
        del self._visits[visit.key]

    async def _run(self, visit: Visit) -> None:
        try:
            await visit.watch()
        finally:
            visit.end("expired")
            await visit.host.close()
