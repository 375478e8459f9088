"""The shell's shares: its session on the relay, what each share covers, and what a change of login does to them."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from mobile_shell.apps import App
from mobile_shell.errors import ShellError
from mobile_shell.memory import Memory
from mobile_shell.scopes import Scope
from mobile_shell.storage import Json
from mobile_shell.tab_backend import TabBackend
from mobile_shell.tabs import Tab
from mobile_shell.workspace.backend import Workspace
from mobile_shell.workspace.reach import ShareReach
from pagewire.backend import Backend
from pagewire.questions import Approval
from pagewire.session import Session
from pagewire.shares import Share
from pagewire.timing import Timing
from pagewire.wire.access import Access

if TYPE_CHECKING:
    from mobile_shell.shell import Shell


@dataclass(frozen=True)
class Coverage:
    tab: Tab | None
    """The tab, if the share is not the workspace's."""
    apps: list[App]
    dropped: list[App]
    """The apps that left the share when their login changed."""


class Sharing:
    def __init__(self, shell: "Shell[Any]", memory: Memory, kind: Literal["shell", "phone"], timing: Timing) -> None:
        self._shell, self._memory, self._kind, self._timing = shell, memory, kind, timing
        self.session: Session | None = None
        self._running = AsyncExitStack()
        self._saved: Json = {}
        """Sessions by relay. One run against another relay must neither show it these secrets nor lose them."""

    async def start(self, relay: str | None, key: str | None) -> None:
        if not relay:
            return

        def restore(saved: Json) -> Session:
            self._saved = saved
            kept = saved.get(relay)
            if kept:
                tabs = {None, *(tab.key for tab in self._shell.tabs)}
                kept = kept | {"shares": [share for share in kept["shares"] if share["scope"].get("tab") in tabs]}
            return Session(self._backend, relay=relay, key=key, kind=self._kind, saved=kept, timing=self._timing)

        self.session = session = self._memory.sessions(restore)
        session.activity.extend(self._memory.activity())
        session.on_save = self._save
        session.subscribe(self._shell.redraw)
        session.subscribe(self._keep_activity)
        await self._running.enter_async_context(session)

    async def stop(self) -> None:
        await self._running.aclose()
        self._keep_activity()
        self.session = None
        await self._memory.flush()

    def _keep_activity(self) -> None:
        if self.session:
            self._memory.keep_activity(self.session.activity)

    def _backend(self, share: Share) -> Backend:
        scope = Scope(share.scope)
        tab = self.coverage(share).tab
        return TabBackend(tab, scope.objection) if tab else Workspace(ShareReach(self._shell, share))

    def _save(self) -> None:
        if self.session:
            self._saved[self.session.relay] = self.session.snapshot()
            self._memory.keep_sessions(self._saved)

    def _scopes(self) -> list[tuple[Share, Scope]]:
        return [(share, Scope(share.scope)) for share in self.session.shares] if self.session else []

    async def share(self, scope: dict[str, Any], name: str, access: Access, expires_in: float | None) -> Share:
        if not self.session:
            raise ShellError("Set a relay first: agents reach the shell through one.")
        Scope(scope).bind(self._shell.tabs)
        return await self.session.share(name=name, access=access, expires_in=expires_in, scope=scope)

    def coverage(self, share: Share) -> Coverage:
        scope, shell = Scope(share.scope), self._shell
        tab = next((tab for tab in shell.tabs if tab.key == scope.tab), None)
        once = {tab.app.id: tab.app for tab in shell.tabs if tab.key in scope.tabs and not scope.names(tab.app)}
        named = [app for app in shell.apps if scope.names(app)]
        return Coverage(tab, [*named, *once.values()], [app for app in shell.apps if scope.has_dropped(app)])

    def changed(self) -> None:
        """Call this after changing a scope. Calls that it no longer covers end at once."""
        for _, scope in self._scopes():
            scope.bind(self._shell.tabs)
        self._save()
        self._shell.pages_changed()

    def remove(self, app: App) -> None:
        for _, scope in self._scopes():
            scope.remove(app, self._shell.tabs)
        self.changed()

    def closed(self, tab: Tab) -> None:
        for share, scope in self._scopes():
            if self.session and scope.tab == tab.key:
                self.session.end(share, "The tab was closed, which ends this share.")
            elif tab.key in scope.tabs:
                scope.tabs.remove(tab.key)
                self._save()

    def expected(self, origin: str) -> bool:
        return any(origin in scope.logins for _, scope in self._scopes())

    def declared(self, origin: str, user: str | None) -> None:
        if not (session := self.session):
            return
        shell, news = self._shell, False
        for share, scope in self._scopes():
            if scope.logins.get(origin, user) == user:
                news |= scope.bind(shell.tabs)
            elif scope.tab:
                session.end(share, "The user logged out or changed, which ends this share.")
            else:
                news = True
                scope.end_login(origin, shell.apps, shell.tabs)
                for question in session.questions:
                    if isinstance(question, Approval) and question.share is share and question.origin == origin:
                        question.answer("deny")
        if news:
            self.changed()
