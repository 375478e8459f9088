"""The browser's own tabs show the pages, and its side panel shows the screens.

The extension's worker holds one socket. A message on it is a wire's number, a space and a text. Each document has a
wire, and wire 0 carries the events and commands that `extension/src/messages.ts` lists.
"""

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mobile_shell.model.apps import app_at, origin_of, web_address
from mobile_shell.model.errors import because
from mobile_shell.model.grant import Grant, TabGrant
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import TooManyTabs
from mobile_shell.model.views import View, Watcher
from mobile_shell.shell import Shell
from mobile_shell.surfaces.extension.identity import published
from mobile_shell.surfaces.extension.view import ExtensionView, TabState
from mobile_shell.surfaces.served import ServedSurface, StageSocket
from mobile_shell.surfaces.server import UiServer
from mobile_shell.surfaces.stage import Stage
from mobile_shell.words import language
from pagewire.signals import Signal


class ExtensionSurface(ServedSurface):
    """It works with one browser profile at a time, since each has its own logins."""

    shows_pages = False
    shell: Shell["ExtensionSurface"]

    def __init__(self, server: UiServer) -> None:
        super().__init__(server)
        self.views: dict[str, ExtensionView] = {}
        self.granted = frozenset[str]()
        """The apps' origins on which the user has allowed the extension."""
        self.socket: StageSocket | None = None
        self.connection_changed = Signal()
        self._proof = secrets.token_urlsafe(16)
        self._address = {"url": self.url, "key": server.screens_key, "socket": server.stage_url, "proof": self._proof}
        self._profiles: dict[StageSocket, str] = {}
        self._profile = ""
        self._attached = self._surveyed = self._following = False
        self._adopting: TabState | None = None
        self._sites: list[str] | None = None
        self._status: object = None
        self._front = 0
        self._to_show: ExtensionView | None = None
        """It was selected before it had a tab in the browser."""
        self._numbers = itertools.count(1)
        self._asked: dict[int, asyncio.Future[dict[str, str]]] = {}

    @property
    def connected(self) -> bool:
        return self._surveyed

    @contextlib.contextmanager
    def attached(self, shell: Shell["ExtensionSurface"], home: Path) -> Iterator[None]:
        """Let the extension find the shell. Leave it before the shell ends, and the browser's tabs stay open."""
        self.shell, self._attached = shell, True
        self._profile = shell.store.read("extension", lambda data: str(data.get("profile", "")))
        with contextlib.ExitStack() as stack:
            stack.callback(shell.catalogue.changed.subscribe(self._follow_catalogue))
            stack.callback(shell.changed.subscribe(self._follow_shell))
            try:
                stack.enter_context(published(home, self._address))
            except OSError as problem:
                raise because(f"Cannot save to {home}", f"无法保存到 {home}", problem) from None
            try:
                yield
            finally:
                self._attached, self.socket = False, None

    def stage(self) -> Stage:
        return Stage()

    def retitle(self, title: str) -> None:
        """The screens call this when the language changes, too."""
        self._follow_shell()

    def reload(self, tab: Tab) -> None:
        if view := self.views.get(tab.key):
            view.forced = True
            tab.reload()
            view.forced = False

    def open(self, watcher: Watcher, origins: tuple[str, ...]) -> View:
        assert isinstance(watcher, Tab)
        view = self.views[watcher.key] = ExtensionView(self, watcher, origins)
        # A tab of the last run waits to hear whether the browser still has it.
        if self._attached and not self._adopting:
            view.load(watcher.url)
        return view

    def show(self, view: View | None) -> None:
        if self._surveyed and not self._following:
            self._to_show = view if isinstance(view, ExtensionView) else None
            self._show_if_open()

    def _show_if_open(self) -> None:
        if (view := self._to_show) and (view.state or view.opening):
            self._to_show = None
            self.tell("show", view.tab.key)

    def forget(self, view: ExtensionView) -> None:
        del self.views[view.tab.key]
        if view is self._to_show:
            self._to_show = None
        # Until the browser has reported its tabs, nothing says whether the user has worked in this one.
        self.tell("close" if self._surveyed and not self._following else "release", view.tab.key)

    def tell(self, *command: object) -> None:
        if self.socket:
            self.socket.tell(*command)

    def post(self, wire: int, text: str) -> None:
        if self.socket:
            self.socket.post(wire, text)

    async def cookies(self, url: str) -> dict[str, str]:
        """It is cancelled if the extension goes first, as the document that asked has then."""
        answer = self._asked[number := next(self._numbers)] = asyncio.Future[dict[str, str]]()
        self.tell("cookies", number, url)
        try:
            return await answer
        finally:
            del self._asked[number]

    def announce_sites(self, *, again: bool = False) -> None:
        """The extension answers with the sites that are allowed, and with all its tabs at them."""
        listed = (origin for app in self.shell.catalogue.apps for origin in app.allowed)
        sites = sorted({*listed, *(origin for view in self.views.values() for origin in view.origins)})
        if again or sites != self._sites:
            self._sites = sites
            self.tell("sites", sites)

    def arrived(self, socket: StageSocket) -> None:
        """The shell proves itself first. The socket counts once it has named its profile."""
        socket.outbox.put_nowait(self._proof)

    def left(self, socket: StageSocket) -> None:
        self._profiles.pop(socket, None)
        if socket is self.socket:
            self._use(None)

    def heard(self, socket: StageSocket, wire: int, text: str) -> None:
        if socket is self.socket and (view := next((each for each in self.views.values() if each.wire == wire), None)):
            view.heard(text)

    def told(self, socket: StageSocket, event: str, values: list[Any]) -> None:
        if not self._attached:
            return
        if event == "hello":
            self._profiles[socket] = values[0]
        if event in ("hello", "switch"):
            self._admit(socket, insists=event == "switch")
        elif socket is self.socket:
            with self._as_the_browser():
                self._follow(event, values)

    @contextlib.contextmanager
    def _as_the_browser(self) -> Iterator[None]:
        """What the shell does meanwhile has happened in the browser already, and is not sent back."""
        self._following = True
        try:
            yield
        finally:
            self._following = False

    def _admit(self, socket: StageSocket, *, insists: bool) -> None:
        profile, shell = self._profiles[socket], self.shell
        if self._profile not in ("", profile):
            if not insists and (self.socket or shell.grants.shares):
                socket.tell("elsewhere")
                return
            for share in shell.grants.shares:
                assert shell.session
                shell.session.end(share, "The user moved Pagewire to another browser profile, which ends this share.")
            with self._as_the_browser():
                for view in list(self.views.values()):
                    self._drop(view)
        if profile != self._profile:
            shell.store.save("extension", {"profile": profile})
            self._profile = profile
        self.tell("elsewhere")
        self._use(socket)

    def _use(self, socket: StageSocket | None) -> None:
        self.socket, self._surveyed, self._sites, self._status = socket, False, None, None
        self._to_show = None
        for view in self.views.values():
            view.disconnect()
        for answer in self._asked.values():
            answer.cancel()
        self._follow_shell()
        self.connection_changed()

    def _follow(self, event: str, values: list[Any]) -> None:
        match event:
            case "granted":
                self.granted = frozenset(values[0])
            case "tabs":
                self._survey([TabState(**state) for state in values[0]], values[1])
            case "tab" if self._surveyed:
                self._follow_tab(TabState(**values[0]))
            case "closed":
                if view := self.views.get(values[0]):
                    self._drop(view)
                else:
                    self.tell("release", values[0])
            case "cookies" if (answer := self._asked.get(values[0])) and not answer.done():
                answer.set_result(values[1])
            case "front":
                if self._front != values[0]:
                    self._front, self._to_show = values[0], None
                self._select_front()

    def _survey(self, states: list[TabState], closed: list[str]) -> None:
        first, self._surveyed = not self._surveyed, True
        for view in [self.views[key] for key in closed if key in self.views]:
            self._drop(view)
        addresses = {view.tab.address for view in self.views.values()}
        # Each of the shell's tabs gets its own tab, or one at its address, before any other of its app.
        for state in sorted(states, key=lambda state: (not state.key, state.url not in addresses)):
            if first and state.key and state.key not in self.views:
                self.tell("release", state.key)
            self._follow_tab(state)
        # Of an app's tabs the one that is judged last is kept, so that should be the one with the app's own name.
        tabless = (view for view in self.views.values() if not view.state and not view.opening)
        for view in sorted(tabless, key=lambda view: view.tab.id == view.tab.app.id):
            if view.wanted and view.permitted:
                view.load(view.tab.url)
            elif view.wanted:
                view.tab.finished()
            elif first and self._is_missed(view.tab):
                view.sleep()
            elif first:
                self._drop(view)
        self._show_if_open()

    def _follow_tab(self, state: TabState) -> None:
        view = self.views.get(state.key) if state.key else self._view_at(state.id) or self._adopt(state)
        if view:
            view.follow(state)
            if view.abandoned and not self._is_shared_alone(view.tab):
                self._drop(view)

    def _view_at(self, number: int) -> ExtensionView | None:
        return next((view for view in self.views.values() if view.state and view.state.id == number), None)

    def _adopt(self, state: TabState) -> ExtensionView | None:
        """Make one of the user's own tabs a tab of the shell, if it shows an app."""
        idle = [view for view in self.views.values() if not view.state and not view.opening]
        view = next((view for view in idle if view.tab.address == state.url), None)
        # An app's other origins, such as its sign-in's, may serve other things too.
        apps = [app for app in self.shell.catalogue.apps if app.origin == origin_of(state.url)]
        if not view and apps and (app := app_at(state.url, apps)):
            alike = (view for view in idle if view.tab.app.is_same(app) and self._takes_any_page(view))
            if not (view := next(alike, None)):
                self._adopting, self.shell.tabs.current = state, None
                with contextlib.suppress(TooManyTabs):
                    view = self.views[self.shell.tabs.visit(app, state.url, new=True).key]
                self._adopting = None
        if view:
            self.tell("claim", view.tab.key, state.id)
            view.follow(state)
            self._select_front()
        return view

    def _takes_any_page(self, view: ExtensionView) -> bool:
        asks_for_one = view.wanted and view.tab.url != web_address(view.tab.app.url)
        return not asks_for_one and not self._is_shared_alone(view.tab)

    def _drop(self, view: ExtensionView) -> None:
        """Close the shell's tab alone."""
        if self.shell.tabs.current is view.tab:
            # Otherwise its neighbour would be selected, and woken.
            self.shell.tabs.current = None
        self.shell.tabs.close(view.tab)

    def _select_front(self) -> None:
        tabs, view = self.shell.tabs, self._to_show or self._view_at(self._front)
        if (tab := view.tab if view else None) is not tabs.current:
            # Otherwise the tab that leaves the screen would be woken.
            tabs.current = None
            tabs.select(tab)

    def _grants(self) -> list[Grant]:
        return [self.shell.grants.of(share) for share in self.shell.grants.shares]

    def _is_shared_alone(self, tab: Tab) -> bool:
        return any(isinstance(grant, TabGrant) and grant.covers(tab) for grant in self._grants())

    def _is_missed(self, tab: Tab) -> bool:
        """Whether a share would lose something with a tab that the browser no longer has."""
        only = not any(other is not tab and other.app.is_same(tab.app) for other in self.shell.tabs)
        return self._is_shared_alone(tab) or (only and any(grant.covers(tab) for grant in self._grants()))

    def _follow_catalogue(self) -> None:
        # Some of the browser's tabs may now show an app.
        self.announce_sites(again=True)

    def _follow_shell(self) -> None:
        if not self.socket:
            return
        self.announce_sites()
        session = self.shell.session
        waiting = (tab.app for tab in self.shell.tabs if tab.diagnosis.cause == "not_allowed")
        awaited = {origin for app in waiting for origin in app.allowed}
        questions = len(session.questions) + len(self.shell.grants.hosts) if session else 0
        status = {"questions": questions, "awaited": sorted(awaited)}
        if (status := status | {"language": language()}) != self._status:
            self._status = status
            self.tell("status", status)
