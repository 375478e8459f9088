"""The front's cache of sessions, so that a warm call reads no store."""

import asyncio
import itertools
import math
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import ParamSpec, Protocol, TypeVar

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Failure, Fate
from pagewire.wire.window import Window
from relay_lambda.audit import Log, report_store_error
from relay_lambda.front.quota import Quota
from relay_lambda.settings import RelayTimeouts
from relay_lambda.store import SessionRow, Store, StoreError

MAX_APPS = 20_000
MAX_WAITING = 1000
MAX_DONE = 64
LARGE_REPLIES = 4

P = ParamSpec("P")
T = TypeVar("T")


class Permit(Protocol):
    """What the company's records allowed a session when its row was read."""

    policy: int
    """The policy's revision."""

    @property
    def endpoints(self) -> list[str] | None:
        """The model endpoints that the policy allows, or None for any."""

    def level(self, row: SessionRow, digest: str) -> str | None: ...

    def require(self, digest: str, fate: Fate) -> None:
        """Raises `Failure` unless the share may go on. An empty digest stands for the session."""


class CachedApp:
    """One session, as this front last saw it."""

    def __init__(self, row: SessionRow, permit: Permit | None = None) -> None:
        self.row, self.permit = row, permit
        self.stale = False
        """The app refused a token that the row has, so the next request reads the row first."""
        self.watchers: set[Callable[[], None]] = set()
        """One for each open exchange, called when the app moves to another socket or its permit is renewed."""
        self.requests, self.request_bytes, self.reply_bytes = Quota(), Quota(), Quota()
        self.window = Window(time.monotonic)
        self.large_replies = asyncio.Semaphore(LARGE_REPLIES)
        self._sender = secrets.token_urlsafe(12)
        self._numbers = itertools.count()
        self._done: list[int] = []
        self._envelope: tuple[Envelope, bytes] | None = None

    def pack(self, envelope: Envelope, body: bytes) -> bytes:
        """A request. A host's calls all have the same envelope, which costs more to write than to compare."""
        if not self._envelope or self._envelope[0] != envelope:
            self._envelope = (replace(envelope), envelope.line())
        return self._envelope[1] + body

    def next_exchange(self) -> tuple[str, list[int]]:
        """A new exchange's id, and the finished ones to report with it."""
        done, self._done = self._done[:MAX_DONE], self._done[MAX_DONE:]
        return f"{self._sender}.{next(self._numbers)}", done

    def finished(self, x: str) -> None:
        self._done.append(int(x.rpartition(".")[2]))

    def update(self, row: SessionRow, permit: Permit | None = None) -> None:
        moved = row.connection != self.row.connection
        if row.load != self.row.load:
            self.window = Window(time.monotonic)
        self.row, self.permit, self.stale = row, permit, False
        if moved:
            self.wake()

    def wake(self) -> None:
        for wake in self.watchers:
            wake()


class Directory:
    """Caches sessions' rows, and runs the store's blocking calls off the event loop."""

    def __init__(self, store: Store, threads: Executor, timeouts: RelayTimeouts, log: Log) -> None:
        self.store, self._threads, self._timeouts, self._log = store, threads, timeouts, log
        self._apps: dict[str, CachedApp] = {}
        self._reads: dict[str, tuple[float, asyncio.Task[None]]] = {}
        self._waiting = 0
        self._old_until = -math.inf

    async def find(self, session: str, digest: str, host: str | None = None) -> CachedApp | None:
        """The app that has this share. Raises `Failure` if that cannot be known. `host` is one that signed in."""
        app = self._apps.get(session)
        if app and not app.stale and app.row.has(digest):
            return app
        return await self._find_afresh(session, digest)

    async def shells(self, person: str) -> list[CachedApp]:
        """A person's connected shells. Without an issuer, no session belongs to a person."""
        return []

    async def _find_afresh(self, session: str, digest: str) -> CachedApp | None:
        if self._waiting >= MAX_WAITING:
            raise Failure("busy", "The relay is overloaded.", advice="Try again shortly.")
        self._waiting += 1
        try:
            app = await self._wait_for_app(session, digest)
        finally:
            self._waiting -= 1
        return app if app and app.row.has(digest) else None

    async def _wait_for_app(self, session: str, digest: str) -> CachedApp | None:
        """A new store lacks what apps that have not reconnected yet will say, and a 404 would end a host's session."""

        def is_known() -> bool:
            app = self._apps.get(session)
            return app is not None and (app.row.connection is not None or digest in app.row.shares)

        pause = self._timeouts.probe / 10
        while True:
            may_wait = not is_known() and await self._store_is_new()
            await self.read(session, time.monotonic())
            if is_known() or not may_wait:
                return self._apps.get(session)
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, self._timeouts.probe)

    async def _store_is_new(self) -> bool:
        if not self._timeouts.grace or time.monotonic() < self._old_until:
            return False
        if await self.run_blocking(self.store.age) < self._timeouts.grace:
            return True
        self._old_until = time.monotonic() + self._timeouts.probe / 10
        return False

    async def read(self, session: str, since: float) -> None:
        """Read the row, or share a read that began after `since`. One read a session runs at a time."""
        while True:
            if session not in self._reads:
                task = asyncio.create_task(self._read(session))
                task.add_done_callback(lambda done: done.cancelled() or done.exception())
                self._reads[session] = (time.monotonic(), task)
            began, task = self._reads[session]
            await asyncio.shield(task)
            if began >= since:
                return

    async def _read(self, session: str) -> None:
        cached = self._apps.get(session)
        try:
            row, permit = await self.run_blocking(self._load, session, cached.row if cached else None)
        finally:
            del self._reads[session]
        if row and (app := self._apps.get(session)):
            app.update(row, permit)
        elif row:
            if len(self._apps) >= MAX_APPS:
                self._apps.pop(next((name for name, old in self._apps.items() if not old.requests.total), ""), None)
            self._apps[session] = CachedApp(row, permit)

    def _load(self, session: str, cached: SessionRow | None) -> tuple[SessionRow | None, Permit | None]:
        # A row that has vanished is kept. The app checks every token itself, and its next heartbeat heals the store.
        return self.store.session(session) or cached, None

    async def run_blocking(self, blocking: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """Call the store or Secrets Manager off the event loop. Raises `Failure`."""
        try:
            return await asyncio.wrap_future(self._threads.submit(blocking, *arguments, **named))
        except StoreError as failure:
            report_store_error(self._log, failure)
            raise Failure("unavailable", "The relay cannot reach its storage.", advice="Try again shortly.") from None
