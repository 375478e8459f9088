"""Holds a front's requests to the company's records, without a read for each."""

import asyncio
import math
import time
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, cast

from pagewire.wire.failures import Failure, Fate
from relay_lambda.company.roster import Roster, level
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.verdicts import Doubt, Verdict, judge
from relay_lambda.front.directory import CachedApp, Directory
from relay_lambda.store import SessionRow
from relay_lambda.store.records import Records

USE_STEP = 60
"""Seconds between two records of one share's use."""

_DOUBTS: dict[Doubt, tuple[str, str]] = {
    "silent": (
        "The app is away: it has not renewed its user's sign-in.",
        "Ask the user to check that it is open and online.",
    ),
    "outage": (
        "The user's sign-in cannot be confirmed, because the company's sign-in service is out of reach.",
        "The same URL works once it is back.",
    ),
    "lapsed": ("The user's sign-in has run out.", "Ask the user to sign in again. The same URL then works."),
}


@dataclass(slots=True)
class SessionPermit:
    """A `Permit` that rests on one verdict."""

    verdict: Verdict
    policy: int
    until: dict[str, float]
    """Until when each share's requests are let in unread."""
    used: set[str] = field(default_factory=set)
    unreadable: bool = False
    """A newer verdict is long overdue."""

    def level(self, row: SessionRow, digest: str) -> str | None:
        return level(row.access.get(digest), self.verdict.policy)

    @property
    def endpoints(self) -> list[str] | None:
        return self.verdict.policy.endpoints

    def require(self, digest: str, fate: Fate) -> None:
        if self.unreadable:
            raise Failure("unavailable", "The relay cannot reach its storage.", fate, advice="Try again shortly.")
        if (state := self.verdict.of(digest)) == "ended":
            raise Failure("closed", "The share has ended.", fate)
        if state == "unconfirmed":
            reason, advice = _DOUBTS[self.verdict.doubt]
            raise Failure("away" if self.verdict.doubt == "silent" else "unavailable", reason, fate, advice=advice)


class EnforcingDirectory(Directory):
    """The directory of a relay with an issuer. It reads a session's records whenever it reads its row.

    While a session is in use it is read again in the background, and its open exchanges are woken to look at the
    outcome. Times are by the wall clock, which also counts the time for which a Lambda was frozen.
    """

    def __init__(self, company: CompanySettings, records: Records, *arguments: Any) -> None:
        """`arguments` are those of `Directory`."""
        super().__init__(*arguments)
        self._company, self._records, self._roster = company, records, Roster(records)
        self._busy: dict[CachedApp, float | None] = {}
        """The apps in use, each with the time since which a newer verdict has been wanted."""
        self._rereading: set[CachedApp] = set()
        self._noted: dict[str, float] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._rules_changed = -math.inf

    async def find(self, session: str, digest: str, host: str | None = None) -> CachedApp | None:
        app = self._apps.get(session)
        if not (app and self._is_current(app) and _permit(app).until.get(digest, 0) > time.time()):
            app = await self._find_afresh(session, digest)
            if not app or _permit(app).verdict.of(digest) == "ended":
                return None
            _permit(app).require(digest, "not_run")
        if digest not in _permit(app).used:
            self._on_use(app, digest, host)
        return app

    async def shells(self, person: str) -> list[CachedApp]:
        """The person's shells that are connected and signed in, the one that spoke last first. Raises `Failure`."""
        sessions, since = await self.run_blocking(self._roster.shells, person), time.monotonic()
        await asyncio.gather(*(self.read(session, since) for session in sessions))
        apps = [app for session in sessions if (app := self._apps.get(session)) and app.row.connection]
        apps = [app for app in apps if _permit(app).verdict.of(None) == "live"]
        apps = [app for app in apps if app.row.owner and app.row.owner.person.id == person]
        for app in apps:
            self._watch(app)
        return sorted(apps, key=lambda app: -app.row.rev)

    def rules_changed(self) -> None:
        """An administrator has acted in this process, so no request is let in on what was read before."""
        self._rules_changed = time.time()
        if self._timer:
            self._timer.cancel()
            self._tick()

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._timer:
            self._timer.cancel()

    def _load(self, session: str, cached: SessionRow | None) -> tuple[SessionRow | None, SessionPermit | None]:
        if not (row := super()._load(session, cached)[0]):
            return None, None
        verdict = judge(row, self._company, self._records)
        limit = min(verdict.good_until, verdict.read_at + 1.5 * self._company.reread)
        until = {digest: min(end, limit) for digest, end in verdict.ends.items()}
        return row, SessionPermit(verdict, verdict.policy.rev, until)

    def _is_current(self, app: CachedApp) -> bool:
        return not app.stale and _permit(app).verdict.read_at > self._rules_changed

    def _on_use(self, app: CachedApp, digest: str, host: str | None) -> None:
        permit, now = _permit(app), time.time()
        permit.used.add(digest)
        self._watch(app)
        if app.row.owner and now >= self._noted.get(digest, -math.inf) + USE_STEP:
            self._noted[digest] = now
            use = app.row.owner.person.id, digest, now, permit.verdict.ends[digest], host
            self._spawn(self.run_blocking(self._roster.note_use, *use))

    def _watch(self, app: CachedApp) -> None:
        self._busy.setdefault(app, None)
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(self._company.reread / 4, self._tick)

    def _tick(self) -> None:
        now, self._timer = time.time(), None
        self._noted = {digest: at for digest, at in self._noted.items() if at > now - USE_STEP}
        for app, wanted in list(self._busy.items()):
            permit = _permit(app)
            if self._is_current(app) and 0 <= now - permit.verdict.read_at < self._company.reread:
                self._busy[app] = None
            elif not (app.watchers or app.requests.total or permit.used):
                del self._busy[app]
                continue
            else:
                permit.used.clear()
                self._busy[app] = wanted = max(wanted or now, permit.verdict.read_at)
                if now - wanted >= self._company.read_timeout:
                    permit.unreadable = True
                    app.wake()
                if app not in self._rereading:
                    self._rereading.add(app)
                    self._spawn(self._reread(app))
            self._watch(app)

    async def _reread(self, app: CachedApp) -> None:
        try:
            await self.read(app.row.session, time.monotonic())
        finally:
            self._rereading.discard(app)
        if app in self._busy:
            self._busy[app] = None
        app.wake()

    def _spawn(self, job: Coroutine[None, None, None]) -> None:
        """`run_blocking` has logged a failure, and the next tick or use tries again."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())


def _permit(app: CachedApp) -> SessionPermit:
    return cast("SessionPermit", app.permit)
