"""A tab: one app's page, what state it is in, and the document that it holds now."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from typing import Any

from mobile_shell.model.account import Account, source_of
from mobile_shell.model.apps import App, origin_of
from mobile_shell.model.diagnosis import Diagnosis, Status
from mobile_shell.model.document import Document, Wire
from mobile_shell.model.history import History
from mobile_shell.model.readiness import StatusTimer, TabTimeouts, state_of
from mobile_shell.model.views import Views
from pagewire.signals import Signal
from pagewire.wire.exact import parse
from pagewire.wire.jsonrpc import Message

logger = logging.getLogger("pagewire")

_LOGIN_CHANGED = "The user logged out or changed."


class Tab:
    """One app's page. It outlives the documents that load in it, and holds at most one at a time.

    Its view reports what the page does, through the `Watcher` methods. `status` is "loading" until the page has been
    quiet for long enough to say whether it is ready, needs a login, has no tools or failed.
    """

    def __init__(
        self,
        name: str,
        key: str,
        app: App,
        url: str,
        views: Views,
        awaits_login: Callable[[str], bool],
        timeouts: TabTimeouts,
        home: str | None = None,
        engine: Message | None = None,
    ) -> None:
        self.id = name
        """What its tools' names start with. A later tab may get it again."""
        self.key = key
        """No other tab ever has it, so shares hold this."""
        self.app, self.url, self.timeouts = app, url, timeouts
        self.strayed = False
        """The page left by itself and no other has joined, so `url` may be that of the page before."""
        self.title = app.name
        self.diagnosis = Diagnosis("loading")
        self.document: Document | None = None
        self.slept: Document | None = None
        """While the tab is asleep, the document that it had. It tells what the page offered, and serves nothing."""
        self.unread = False
        """The tab is asleep with no page to list, and the next list loads it."""
        self.closed = False
        self._used = time.monotonic()
        self.changed = Signal()
        self.diagnosed = Signal()
        """The page has settled into another state. It fires before `changed`."""
        self.login_declared = Signal()
        """The document has just said who is logged in. It fires before anything is served as that user."""
        self.account_reported = Signal()
        """The same for a page that declares no user, with `Document.reported` still the account before."""
        self.on_recorded: Callable[[list[Any], int], None] | None = None
        """While the user teaches here, takes each of the recorder's messages and its size. See `teach/showing.py`."""
        self.refused: set[str] = set()
        """Tools that are the user's alone, since they are trying them."""
        self._engine = engine or {}
        self._wire: Wire | None = None
        self._history = History(url, home)
        self._finished = False
        self._timer = StatusTimer(lambda: self.timeouts, awaits_login, self._settle)
        self._checks: set[asyncio.Task[None]] = set()
        self.view = views.open(self, app.allowed)
        self._schedule_status()

    @property
    def status(self) -> Status:
        return self.diagnosis.status

    @property
    def detail(self) -> str:
        """The diagnosis in words for agents."""
        return str(self.diagnosis)

    @property
    def tools(self) -> dict[str, Message]:
        return document.tools if (document := self.document or self.slept) else {}

    @property
    def engine(self) -> Message:
        """The settings that each of its documents gets."""
        return self._engine

    @property
    def serves(self) -> bool:
        """Whether its page has tools now. `status` follows only once the page has been quiet."""
        page = self.document
        return bool(self.status == "ready" and page and page.tools and not page.relisting)

    @property
    def used(self) -> float:
        """When the user or an agent last used the page, by the monotonic clock."""
        return max(self._used, self.document.requests.last if self.document else 0)

    @property
    def user(self) -> str | None:
        return self.document.signed_in if self.document else None

    @property
    def can_go_back(self) -> bool:
        return bool(self._history) or self._is_away

    @property
    def address(self) -> str:
        """The last address within the app."""
        return self._history.address

    @property
    def home(self) -> str:
        """The last address that worked, which a restart comes back to."""
        return self._history.home

    @property
    def _is_away(self) -> bool:
        """A page of the app was shown, and has given way to one that is not the app's, or has no script."""
        return self._history.shown and self.status != "loading" and (self.strayed or self.url != self.address)

    def use_engine(self, settings: Message) -> None:
        """Serve these page tools and adapters from now on, in this document and in every later one."""
        if settings == self._engine:
            return
        self._engine = settings
        if self.slept:
            # What its page offered is no longer what it would offer.
            self.slept, self.unread = None, True
        if self.document:
            self._bring_engine()
            self.document.use_engine(settings)
            self._schedule_status()

    def _bring_engine(self) -> None:
        if self._engine:
            self.view.bring("engine")

    def load(self, url: str) -> None:
        self.moved(url)
        self._restart("The user went to another page.", self.view.load)

    def reload(self) -> None:
        # An identity provider's address is often good for one use only.
        self.url = self.address
        self._restart("The page was reloaded.", self.view.load)

    def back(self) -> None:
        if self.can_go_back:
            if not self._is_away:
                self._history.back()
            self.url = self.address
            self._restart("The user went back a page.", self.view.load)

    def sleep(self) -> None:
        """Let go of the page. See `sleep.py`."""
        self._used, self.unread, self.slept, self.url = self.used, self.status == "loading", self.document, self.address
        self._wire, self.document, self.diagnosis = None, None, Diagnosis("asleep")
        self._stop_tasks()
        self.view.unload()
        if self.slept:
            self.slept.end("The page was unloaded to save memory.")
        self.changed()

    def wake(self) -> None:
        """The tab is being used. The page that this loads must declare its user like any other."""
        self._used = time.monotonic()
        if self.status == "asleep":
            self.reload()

    def outdate(self) -> None:
        """Another page of this origin has declared another user."""
        if self.slept:
            self.slept.outdated = True
        if (document := self.document) and not document.outdated:
            document.outdated = True
            if self.status != "loading":
                self.diagnosis = state_of(document)
            document.hang_up(_LOGIN_CHANGED)
            self.changed()

    async def settled(self) -> None:
        """Wait for a page to use."""
        while self.status in ("asleep", "loading"):
            self.wake()
            await self.loaded()
        if (document := self.document) and document.account and (document.is_guest or document.lapsed):
            # Someone may have signed in since, in a tab that the shell never sees.
            await document.find_account(self.timeouts.load)

    async def loaded(self) -> None:
        """The same without counting as a use, so a sleeping tab stays asleep."""
        while self.status == "loading":
            await self._next_change()

    async def check(self) -> None:
        """Load the page again if it has gone silent, or could not be loaded before."""
        if self.status == "asleep":
            self.unread = not self.slept
        elif self.status == "error" or (self.document and not await self.document.answers(self.timeouts.answer)):
            self.url = self.address
            self._restart("The page stopped answering, and is being loaded again.", self.view.restore)

    def close(self, reason: str) -> None:
        self.closed, self._wire = True, None
        self.diagnosis = Diagnosis("closed", detail=reason)
        self._end_document(reason)
        self._stop_tasks()
        self.view.close()
        self.changed()

    def _stop_tasks(self) -> None:
        self._timer.stop()
        for task in self._checks:
            task.cancel()

    def started(self) -> None:
        self._finished = False
        if not self.document:
            self._begin()

    def moved(self, url: str) -> None:
        if url == self.url or not origin_of(url):
            return
        self.url, self.strayed = url, False
        if origin_of(url) in self.app.allowed:
            self._history.move(url)
        self.changed()

    def finished(self) -> None:
        self._finished = True
        if (document := self.document) and origin_of(self.url) != document.origin:
            self._end_document(document.leave_reason(self.url))
            self._begin()
            # If the navigation came to nothing after all, the answer brings the document back.
            document.post("ask", 0, None)
        elif self.document:
            self._spawn(self._confirm(self.document))
        self._schedule_status()

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        self._checks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._checks.discard)

    def joined(self, wire: Wire, outdated: bool = False) -> None:
        if self.document:
            self._end_document(self.document.leave_reason(self.url))
        self._bring_engine()
        self._wire, self.document, self.strayed = wire, Document(wire, self._engine), False
        self.document.outdated = outdated
        self._begin()

    def dropped(self, reason: str) -> None:
        self._wire, self.strayed = None, False
        self._lose(reason)

    def heard(self, text: str) -> None:
        if not self._wire:
            return
        try:
            kind, *fields = parse(text)
            if kind == "recorded":
                # It may come after the page has said that it leaves.
                if self.on_recorded:
                    self.on_recorded(fields, len(text))
                else:
                    self._wire.send('["teach","stop"]')
            elif not (document := self.document):
                if kind in ("join", "answer"):
                    self.joined(self._wire)
            elif document.hear(kind, fields):
                self._hear(document, kind, fields)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            logger.warning("The page in the tab %s sent a malformed message", self.id)

    def _hear(self, document: Document, kind: str, fields: list[Any]) -> None:
        if kind == "leave":
            self.strayed = True
            return self._lose(str(fields[0])[:500])
        if kind == "cookies":
            return self._spawn(self._send_cookies(document, fields[0]))
        if kind == "account":
            self._hear_account(document, *fields)
        elif kind == "tools" and document.relisting:
            document.relisting = False
            self.account_reported()
        elif kind == "page":
            self.title = document.title or self.app.name
            if fields[0] == document.url:
                self.moved(document.url)
        elif kind == "user":
            user, ended = fields
            document.account = None
            echo = document.outdated and not user
            document.user, document.declared = str(user) if user else None, True
            document.outdated = echo or (bool(ended) and not user)
            if not echo:
                self.login_declared()
            if ended:
                self._end_document(_LOGIN_CHANGED)
                return self.joined(document.wire, document.outdated)
        self._schedule_status()
        return self.changed()

    def _hear_account(self, document: Document, name: object, key: object, lapsed: object = False) -> None:
        if not document.declared:
            document.lapsed = lapsed is True
            called = None if name is None else str(name)[:200]
            document.account = account = Account(called, str(key)[:100], source_of(document.engine))
            self.account_reported()
            document.reported = account
        # By now the calls that this account must not serve have been ended.
        document.post("account", key)

    async def _send_cookies(self, document: Document, number: object) -> None:
        document.post("cookies", number, await self.view.cookies(document.url or document.origin))

    def _end_document(self, reason: str) -> None:
        document, self.document = self.document, None
        if document:
            if not self.closed:
                self.diagnosis = Diagnosis("loading")
            document.end(reason)

    def _lose(self, reason: str) -> None:
        self._end_document(reason)
        self._finished = False
        self._begin()

    def _restart(self, reason: str, load: Callable[[str], None]) -> None:
        if not self.closed:
            self.slept, self.unread = None, False
            self.dropped(reason)
            load(self.url)

    def _begin(self) -> None:
        if self.closed:
            return
        self._timer.begin()
        self.diagnosis = Diagnosis("loading")
        self._schedule_status()
        self.changed()

    async def _next_change(self) -> None:
        event = asyncio.Event()
        unsubscribe = self.changed.subscribe(event.set)
        try:
            await event.wait()
        finally:
            unsubscribe()

    async def _confirm(self, document: Document) -> None:
        """A document that crashed, or was replaced by an error page, never said that it left."""
        if self.document is not document:
            return
        if not await document.answers(self.timeouts.answer) and self.document is document:
            self._lose("The page stopped answering.")
            self.finished()

    def _schedule_status(self) -> None:
        if not self.closed:
            self._timer.schedule(self.document, finished=self._finished, loading=self.status == "loading")

    async def _settle(self) -> None:
        found = state_of(self.document) if self.document else await self.view.diagnose()
        before, self.diagnosis = self.diagnosis, found
        self._timer.forget()
        if self.url == self.address and not self.strayed:
            self._history.settle(loaded=self.status != "error", has_tools=self.status == "ready")
        if found != before:
            self.diagnosed()
        self.changed()
