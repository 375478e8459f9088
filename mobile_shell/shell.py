"""The shell beneath its screens. It assembles the model's parts, which screens draw and call."""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

from filelock import FileLock, Timeout

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.chat_file import encrypt_history
from mobile_shell.model.company import Company
from mobile_shell.model.config import Config, relay_address, same_relay
from mobile_shell.model.config_changes import SetupChange, change_to
from mobile_shell.model.config_updates import SetupUpdates
from mobile_shell.model.errors import ShellError, because
from mobile_shell.model.grant import TabGrant
from mobile_shell.model.grants import Grants
from mobile_shell.model.keychain import Keychain, SystemKeychain
from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.model.saved import SavedState
from mobile_shell.model.sign_in import SignInFlow
from mobile_shell.model.storage import FileStore
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from mobile_shell.model.views import Views
from mobile_shell.sharing import Kind, Sharing
from mobile_shell.teach.teacher import Teacher
from mobile_shell.workspace.backend import Workspace
from mobile_shell.workspace.names import describe
from mobile_shell.workspace.policy import ChatPolicy, Confirm
from pagewire.activity import ActivityLog
from pagewire.backend import Backend
from pagewire.clock import SystemClock
from pagewire.files import data_folder
from pagewire.network import trust
from pagewire.session import Session
from pagewire.shares import Share
from pagewire.signals import Signal
from pagewire.timeouts import Timeouts

_REDRAW = 0.1

S = TypeVar("S", bound=Views, covariant=True)


class Shell(Generic[S]):
    """A catalogue, tabs and grants, saved in one folder. Enter it to restore the last run and start the link.

    Changes flow one way, each through a `Signal`: catalogue, tabs, grants, workspace, and last `changed`.
    """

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
        kind: Kind = "shell",
        live_tabs: int | None = None,
        timeouts: Timeouts = Timeouts(),  # noqa: B008
        tab_timeouts: TabTimeouts = TabTimeouts(),  # noqa: B008
    ) -> None:
        """`config`, `relay` and `key` hold for this run alone. `built_in` holds until the user confirms another.

        Tabs beyond `live_tabs` are put to sleep.
        """
        self.surface = surface
        self.notices: list[str] = []
        self.changed = Signal()
        """Anything changed. It fires at most ten times a second, for screens."""
        self.store = FileStore(folder or data_folder() / "shell", self._notify)
        self.catalogue = Catalogue()
        self.tabs = Tabs(self.catalogue, surface, tab_timeouts)
        self.grants = Grants(self.catalogue, self.tabs)
        self.teacher = Teacher(self.catalogue, self.tabs, self._notify)
        self.company = Company()
        self.company.changed.subscribe(lambda: self.catalogue.tools.obey(self.company.policy))
        self.sign_in = SignInFlow(self.company, self.grants, by_link=kind == "phone")
        self.activity = ActivityLog(SystemClock(), self._redraw, partial(describe, self.tabs))
        """The calls of shares and of chat. It is the same whichever relay is set, if any."""
        self._saved = SavedState(self.store, self._notify)
        self.updates = SetupUpdates(self.catalogue, self._saved, self._notify)
        self._sharing = Sharing(
            self.catalogue, self.tabs, self.grants, self.company, self._saved, self.activity, kind, timeouts
        )
        self._given, self._built_in, self._relay, self._key = config, built_in, relay, key
        self._keychain, self._live_tabs = keychain, live_tabs
        self._redrawing: asyncio.TimerHandle | None = None
        self._running = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(lambda: self._redrawing.cancel() if self._redrawing else None)
            self._lock(stack)
            await self._saved.open(self._keychain)
            await encrypt_history(self.store)
            remembered = self._saved.config()
            config = self._given or remembered or self._built_in
            self._saved.restore_company(self.company, config.relay if config else None)
            if config and config is not remembered:
                self.company.named = config.relay or ""
            self.updates.follow(None if self._given else config)
            config = self.updates.restore(_overridden(config, self._relay, self._key))
            self.company.use(config)
            stack.callback(self.company.changed.subscribe(partial(self._saved.save_company, self.company)))
            trust(config.authorities)
            stack.callback(trust, "")
            stack.callback(self.tabs.close_views)
            stack.callback(self.teacher.close)
            self._saved.restore_tabs(self.catalogue, self.tabs, config)
            if self._live_tabs:
                self.tabs.sleeper.start(self._live_tabs, self._is_needed)
                stack.callback(self.tabs.sleeper.stop)
            self.activity.entries.extend(self._saved.activity())
            stack.push_async_callback(self._saved.close)
            stack.callback(self._save_activity)
            stack.callback(self.changed.subscribe(self._save_activity))
            stack.callback(self._save_tabs)
            # A page's own changes can be many, so its address is saved only with each redraw.
            for signal in (self.catalogue.changed, self.tabs.arranged, self.changed):
                stack.callback(signal.subscribe(self._save_tabs))
            for signal in (self.teacher.changed, self.company.changed, self.sign_in.changed):
                stack.callback(signal.subscribe(self._redraw))
            for signal in (self.tabs.changed, self.grants.changed, self._sharing.changed, self.updates.changed):
                stack.callback(signal.subscribe(self._redraw))
            stack.push_async_callback(self._sharing.stop)
            await self._sharing.start()
            stack.push_async_callback(self.sign_in.stop)
            stack.push_async_callback(self.updates.stop)
            await self.updates.start()
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    @property
    def config(self) -> Config:
        return self.catalogue.config

    @property
    def session(self) -> Session | None:
        """None until a relay is set."""
        return self.grants.session

    @property
    def paused(self) -> bool:
        """While true, no share can call or read anything. It lasts across restarts."""
        return bool(self.session and self.session.paused)

    def pause(self, paused: bool = True) -> None:
        """Pausing also cancels the running calls."""
        if self.session:
            self.session.paused = paused
            if paused:
                self.session.stop()

    def preview(self, config: Config) -> SetupChange:
        config = same_relay(config, self.config).over(self.config)
        return change_to(config, self.catalogue, has_shares=bool(self.grants.shares))

    async def configure(self, config: Config) -> None:
        """Use and remember a set-up that the user confirmed. Another relay ends every share, and none keeps them."""
        config = same_relay(config, self.config)
        self.company.named = config.relay or self.company.named
        # A relay that was given for this run alone is not remembered.
        self._remember(config.over(self._saved.config() or self._built_in or Config()))
        await self._use(config.over(self.config))

    async def set_relay(self, address: str, key: str = "") -> None:
        """Use and remember a relay and its join key, as the user typed them."""
        config = same_relay(replace(self.config, relay=relay_address(address), key=key), self.config)
        if config.apps or config.name:
            # The stored set-up is about to lose the relay that it named.
            self._saved.save_company(self.company, even_unchanged=True)
        self._remember(config)
        await self._use(config)

    def set_page_tools(self, app: App, on: bool, shares: Iterable[Share] = ()) -> None:
        """The switch. Of the shares that reach the app already, only these get its page tools."""
        app = self._listed(app)
        self.grants.give_page_tools(app, shares if on else ())
        self.catalogue.tools.set_page_tools(app, on)

    def add_adapter(self, app: App, name: str, adapter: Adapter) -> None:
        self.catalogue.tools.put(self._listed(app), name, adapter)

    def _listed(self, app: App) -> App:
        """A site that is only open in a tab becomes one of the user's apps when it is given tools."""
        return self.catalogue.listed(app) or self.tabs.add_app(app.url, "" if app.untitled else app.name)

    def _remember(self, config: Config) -> None:
        self._saved.save_config(config)
        self.updates.follow(config)

    async def _use(self, config: Config) -> None:
        before = self.config
        trust(config.authorities)
        self.catalogue.configure(config)
        if (config.relay, config.key) == (before.relay, before.key):
            self.company.use(config)
        else:
            await self.sign_in.stop()
            if self.session and config.relay != before.relay:
                await self.session.close()
            await self._sharing.stop()
            self.company.use(config)
            await self._sharing.start()
            self._redraw()

    async def resume(self) -> None:
        """Check the link and the pages, which may look alive after the device slept and not be."""
        if self.session:
            self.session.wake()
        self.updates.wake()
        await self.tabs.check()

    def workspace(self, confirm: Confirm) -> Backend:
        """Every app and tab, with no gate in front. `confirm` is asked before any other address is opened."""
        return Workspace(self.catalogue, self.tabs, ChatPolicy(self.catalogue, self.tabs, confirm))

    def dismiss(self, notice: str) -> None:
        self.notices = [other for other in self.notices if other != notice]
        self._redraw()

    def _is_needed(self, tab: Tab) -> bool:
        if self.teacher.is_teaching(tab):
            return True
        # A call that waits at the gate, as for the user's approval, must run in the page that it was checked against.
        if any(call.outcome == "running" and call.app == tab.app.name for call in self.activity.entries):
            return True
        # A tab that is shared alone is its host's whole server, whose session and streams end with the page.
        grants = map(self.grants.of, self.grants.shares)
        return any(isinstance(grant, TabGrant) and grant.covers(tab) for grant in grants)

    def _notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            self._redraw()

    def _lock(self, stack: contextlib.AsyncExitStack) -> None:
        try:
            self.store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(self.store.folder / "lock", timeout=0, mode=0o600))
        except Timeout:
            raise ShellError(
                "The shell is already running. Use that one, or close it first.",
                "Pagewire 已在运行。请使用它，或先将其关闭。",
            ) from None
        except OSError as problem:
            raise because(f"Cannot use {self.store.folder}", f"无法使用 {self.store.folder}", problem) from None

    def _save_activity(self) -> None:
        self._saved.save_activity(self.activity.entries)

    def _save_tabs(self) -> None:
        self._saved.save_tabs(self.catalogue, self.tabs)

    def _redraw(self) -> None:
        def fire() -> None:
            self._redrawing = None
            self.changed()

        self._redrawing = self._redrawing or asyncio.get_running_loop().call_later(_REDRAW, fire)


def _overridden(config: Config | None, relay: str | None, key: str | None) -> Config:
    config = config or Config()
    given = same_relay(replace(config, relay=relay or config.relay, key=key), config)
    # A join key is for its own relay alone.
    return replace(given, key=given.key or (config.key if given.relay == config.relay else None))
