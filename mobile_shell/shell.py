"""The shell beneath its screens: apps, tabs and shares. Screens draw this and call it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Generic, Literal, Self, TypeVar

from filelock import FileLock, Timeout

from mobile_shell.apps import App, app_at, origin_of, suggest_id, unused, web_address
from mobile_shell.config import Config
from mobile_shell.errors import ShellError
from mobile_shell.keychain import Keychain, SystemKeychain
from mobile_shell.memory import Memory
from mobile_shell.scopes import Scope
from mobile_shell.sharing import Coverage, Sharing
from mobile_shell.storage import Store
from mobile_shell.surfaces.base import Surface
from mobile_shell.tabs import Patience, Tab
from mobile_shell.workspace.backend import Workspace
from mobile_shell.workspace.reach import Reach
from pagewire.addresses import relay_url
from pagewire.backend import Backend
from pagewire.files import data_folder
from pagewire.session import Session
from pagewire.shares import LIFETIME, Share
from pagewire.signals import Signal
from pagewire.timing import Timing
from pagewire.wire.access import Access
from pagewire.wire.tokens import random_id

MAX_TABS = 200
_REDRAW = 0.1

S = TypeVar("S", bound=Surface, covariant=True)


class Shell(Generic[S]):
    """Enter it to bring back what the last run left, and to start the link."""

    def __init__(
        self,
        surface: S,
        *,
        config: Config | None = None,
        built_in: Config | None = None,
        relay: str | None = None,
        key: str | None = None,
        folder: Path | None = None,
        keychain: Keychain | None = SystemKeychain(),  # noqa: B008
        kind: Literal["shell", "phone"] = "shell",
        timing: Timing = Timing(),  # noqa: B008
        patience: Patience = Patience(),  # noqa: B008
    ) -> None:
        """`config`, `relay` and `key` hold for this run alone. `built_in` holds until the user confirms another."""
        self.surface = surface
        self.config = Config()
        self.tabs: list[Tab] = []
        self.current: Tab | None = None
        self.notices: list[str] = []
        self.store = Store(folder or data_folder() / "shell", self._notify)
        self.pages_changed = Signal()
        """Fires at once when a tab, or what a share covers, has changed."""
        self.pages_changed.subscribe(self.redraw)
        self._given, self._built_in, self._relay, self._key = config, built_in, relay, key
        self._keychain, self._patience = keychain, patience
        self._own_apps: list[App] = []
        self._memory = Memory(self.store, self._notify)
        self._sharing = Sharing(self, self._memory, kind, timing)
        self._redrawn = Signal()
        self._redrawing: asyncio.TimerHandle | None = None
        self._running = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            self._lock(stack)
            if self._keychain is not None:
                await self.store.unlock(self._keychain)
            self.config = _overridden(self._given or self._memory.config() or self._built_in, self._relay, self._key)
            desk = self._memory.desk()
            self._own_apps = desk.own_apps
            stack.callback(self._close_views)
            for kept in desk.tabs:
                self._add_tab(kept.id, kept.key, self._current_form(kept.app), kept.url)
            self.select(next((tab for tab in self.tabs if tab.key == desk.current), None))
            stack.push_async_callback(self._sharing.stop)
            await self._sharing.start(self.config.relay, self.config.key)
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    def _lock(self, stack: contextlib.AsyncExitStack) -> None:
        try:
            self.store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(self.store.folder / "lock", timeout=0, mode=0o600))
        except Timeout:
            raise ShellError("The shell is already running. Use that one, or close it first.") from None
        except OSError as problem:
            raise ShellError(f"Cannot use {self.store.folder}: {problem.strerror}.") from None

    def _close_views(self) -> None:
        self._keep_desk()
        for tab in self.tabs:
            tab.close("The shell was closed.")
        if self._redrawing:
            self._redrawing.cancel()

    @property
    def session(self) -> Session | None:
        """None until a relay is set."""
        return self._sharing.session

    @property
    def apps(self) -> list[App]:
        listed = {app.id for app in self.config.apps}
        return [*self.config.apps, *(app for app in self._own_apps if app.id not in listed)]

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after anything changed, at most ten times a second. Returns its undoing."""
        return self._redrawn.subscribe(listener)

    def redraw(self) -> None:
        self._redrawing = self._redrawing or asyncio.get_running_loop().call_later(_REDRAW, self._tell_listeners)

    def _tell_listeners(self) -> None:
        self._redrawing = None
        self._keep_desk()
        self._redrawn()

    def dismiss(self, notice: str) -> None:
        self.notices = [other for other in self.notices if other != notice]
        self.redraw()

    def _notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            self.redraw()

    def _keep_desk(self) -> None:
        self._memory.keep_desk(self._own_apps, self.tabs, self.current)

    async def configure(self, config: Config) -> None:
        """Use and remember a set-up that the user confirmed. Another relay ends every share."""
        config, before = _overridden(config, None, None), self.config
        self._memory.keep_config(config)
        self.config = config
        for app in before.apps:
            if not any(other.id == app.id and other.origin == app.origin for other in config.apps):
                self._sharing.remove(app)
        for tab in self.tabs:
            tab.app = self._current_form(tab.app)
            if tab.view.origins != tab.app.allowed:
                tab.view.origins = tab.app.allowed
                tab.reload()
        if (config.relay, config.key) != (before.relay, before.key):
            if self.session and config.relay != before.relay:
                await self.session.close()
            await self._sharing.stop()
            await self._sharing.start(self.config.relay, self.config.key)
        self.pages_changed()

    def find_app(self, name: str) -> App | None:
        """By id or by name, whatever the case."""
        wanted = name.strip().casefold()
        by_id = next((app for app in self.apps if app.id == wanted), None)
        return by_id or next((app for app in self.apps if app.name.casefold() == wanted), None)

    def resolve(self, wanted: App | str) -> tuple[App, str]:
        """The app and the address that a name or a typed address stands for. An unknown site is an app of its own."""
        if app := wanted if isinstance(wanted, App) else self.find_app(wanted):
            return app, web_address(app.url)
        url = web_address(str(wanted))
        return app_at(url, self.apps) or app_at(url, (tab.app for tab in self.tabs)) or self._new_app(url, ""), url

    def _new_app(self, url: str, name: str) -> App:
        taken = {app.id for app in (*self.apps, *self._own_apps)} | {n for t in self.tabs for n in (t.id, t.app.id)}
        return App(unused(suggest_id(name, url), taken), name or origin_of(url).partition("//")[2], url, own=True)

    def _current_form(self, app: App) -> App:
        return next((other for other in self.apps if (other.id, other.origin) == (app.id, app.origin)), app)

    def add_app(self, address: str, name: str = "") -> App:
        url, name = web_address(address), name.strip()
        if known := next((app for app in self.apps if web_address(app.url) == url), None):
            return known
        app = self._new_app(url, name)
        # Tabs that show this site already keep their tools' names.
        strays = [tab for tab in self.tabs if tab.app.origin == app.origin and tab.app not in self.apps]
        app = replace(app, id=strays[0].app.id) if strays and not self.find_app(strays[0].app.id) else app
        for tab in strays:
            tab.app = app
        self._own_apps.append(app)
        self._desk_changed()
        return app

    def remove_app(self, app: App) -> None:
        if app not in self._own_apps:
            raise ShellError(f"{app.name} is from the company's set-up, and cannot be removed.")
        self._own_apps.remove(app)
        self._sharing.remove(app)
        self._desk_changed()

    def open(self, wanted: App | str, new: bool = False) -> Tab:
        """Show an app or an address, in the tab that has it already unless `new`."""
        return self.visit(*self.resolve(wanted), new=new)

    def visit(self, app: App, url: str, new: bool = False) -> Tab:
        front_door = url == web_address(app.url)
        mine = (tab for tab in self.tabs if (tab.app.id, tab.app.origin) == (app.id, app.origin))
        tab = None if new else next((tab for tab in mine if front_door or tab.url == url), None)
        if not tab:
            if len(self.tabs) >= MAX_TABS:
                raise ShellError(f"The shell holds at most {MAX_TABS} tabs. Close one first.")
            taken = {tab.id for tab in self.tabs} | {other.id for other in self.apps if other != app}
            tab = self._add_tab(unused(app.id, taken), random_id(), app, url)
        self.select(tab)
        return tab

    def _add_tab(self, name: str, key: str, app: App, url: str) -> Tab:
        tab = Tab(name, key, app, url, self.surface, self._sharing, self._patience)
        tab.changed.subscribe(self.pages_changed)
        self.tabs.append(tab)
        return tab

    def select(self, tab: Tab | None) -> None:
        self.current = tab
        self.surface.show(tab.view if tab else None)
        self._desk_changed()

    def navigate(self, tab: Tab, address: str) -> Tab:
        """Go to a typed address. Another site opens in a tab of its own, so that no share follows it there."""
        url = web_address(address)
        if origin_of(url) not in tab.app.allowed:
            return self.open(url)
        tab.load(url)
        return tab

    def close(self, tab: Tab) -> None:
        if tab.closed:
            return
        place = self.tabs.index(tab)
        self._sharing.closed(tab)
        self.tabs.remove(tab)
        tab.close("The tab was closed.")
        neighbour = self.tabs[min(place, len(self.tabs) - 1)] if self.tabs else None
        self.select(neighbour if self.current is tab else self.current)

    def _desk_changed(self) -> None:
        self._keep_desk()
        self.redraw()

    async def resume(self) -> None:
        """Check the link and the pages, which may look alive after the device slept and not be."""
        if self.session:
            self.session.wake()
        await asyncio.gather(*(tab.check() for tab in self.tabs))

    def workspace(self, confirm: Callable[[App], Awaitable[bool]]) -> Backend:
        """Every app and tab, with no gate in front. `confirm` is asked before any other address is opened."""
        return Workspace(Reach(self, confirm))

    async def share_workspace(
        self,
        apps: Iterable[App] | None = None,
        *,
        name: str = "Agent",
        access: Access = "ask",
        expires_in: float | None = LIFETIME,
    ) -> Share:
        """Share `apps`, or all that there are now."""
        named = {app.id: app.origin for app in (self.apps if apps is None else apps)}
        return await self._sharing.share({"apps": named}, name, access, expires_in)

    async def share_tab(
        self, tab: Tab, *, name: str = "Agent", access: Access = "ask", expires_in: float | None = LIFETIME
    ) -> Share:
        if tab.closed:
            raise ShellError("This tab was closed.")
        return await self._sharing.share({"tab": tab.key, "origin": origin_of(tab.home)}, name, access, expires_in)

    def coverage(self, share: Share) -> Coverage:
        return self._sharing.coverage(share)

    def allow(self, share: Share, app: App) -> None:
        """Add an app to a workspace share, or agree again after its login changed."""
        Scope(share.scope).add(app)
        self._sharing.changed()

    def allow_tab(self, share: Share, tab: Tab) -> None:
        Scope(share.scope).tabs.append(tab.key)
        self._sharing.changed()

    def disallow(self, share: Share, app: App) -> None:
        Scope(share.scope).remove(app, self.tabs)
        self._sharing.changed()

    def forget_always(self, share: Share) -> None:
        share.always.clear()
        self._sharing.changed()


def _overridden(config: Config | None, relay: str | None, key: str | None) -> Config:
    config = config or Config()
    try:
        kept, given = (address and relay_url(address) for address in (config.relay, relay))
    except ValueError as problem:
        raise ShellError(f"{str(problem)[0].upper()}{str(problem)[1:]}.") from None
    # A join key is for its own relay alone.
    key = key or (config.key if given in (None, "", kept) else None)
    return replace(config, relay=given or kept or None, key=(key or "").strip() or None)
