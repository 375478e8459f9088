"""The open tabs, and which of them is in front."""

import asyncio
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial

from mobile_shell.model.apps import App, app_at, new_id, origin_of, unused, web_address
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.errors import ShellError
from mobile_shell.model.logins import ask_others, outdate_others
from mobile_shell.model.naming import distinct, poses, tidy
from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.model.sleep import Sleeper
from mobile_shell.model.tab import Tab
from mobile_shell.model.views import Views
from pagewire.signals import Signal
from pagewire.wire.tokens import random_id

MAX_TABS = 200


class TooManyTabs(ShellError):
    """`MAX_TABS` are open."""


class Tabs:
    """The open tabs in order. They follow the catalogue, and know nothing of shares."""

    def __init__(self, catalogue: Catalogue, views: Views, timeouts: TabTimeouts) -> None:
        self.current: Tab | None = None
        self.awaited_logins: Container[str] = ()
        """Origins at which a page is given time to say who is logged in before it counts as ready."""
        self.arranged = Signal()
        """A tab was opened, closed or selected, or went to another app. A closing one is unlisted, but has its page."""
        self.changed = Signal()
        """That, or anything about one tab."""
        self._catalogue, self._views, self._timeouts = catalogue, views, timeouts
        self._tabs: list[Tab] = []
        self.sleeper = Sleeper(self, lambda: self.current)
        self.changed.subscribe(self.sleeper.follow)
        catalogue.changed.subscribe(self._follow_catalogue)

    def __iter__(self) -> Iterator[Tab]:
        return iter(tuple(self._tabs))

    def __len__(self) -> int:
        return len(self._tabs)

    def __getitem__(self, index: int) -> Tab:
        return self._tabs[index]

    def with_key(self, key: str | None) -> Tab | None:
        return next((tab for tab in self._tabs if tab.key == key), None)

    @property
    def apps(self) -> list[App]:
        """The listed apps, then those that are only open in a tab. No two have the same name."""
        return list({app.key: app for app in (*self._catalogue.apps, *(tab.app for tab in self))}.values())

    def app_named(self, name: str) -> App | None:
        """The app that an approval or an entry in the activity names, if it is still there."""
        return next((app for app in self.apps if app.name == name), None)

    def resolve(self, wanted: App | str) -> tuple[App, str]:
        """The app and the address that a name or a typed address stands for. An unknown site is an app of its own."""
        if app := wanted if isinstance(wanted, App) else self._catalogue.find(wanted):
            return app, web_address(app.url)
        url = web_address(str(wanted))
        known = app_at(url, self._catalogue.apps) or app_at(url, (tab.app for tab in self))
        return known or self._new_app(url, ""), url

    def add_app(self, address: str, name: str = "") -> App:
        """List a site among the user's own apps. Tabs that show it already keep their tools' names."""
        url, catalogue = web_address(address), self._catalogue
        if known := next((app for app in catalogue.apps if web_address(app.url) == url), None):
            return known
        app = self._new_app(url, tidy(name))
        unlisted = [tab for tab in self if tab.app.origin == app.origin and not catalogue.listed(tab.app)]
        if unlisted and not catalogue.find((shown := unlisted[0].app).id):
            app = replace(shown, url=url, own=True) if app.untitled else replace(app, id=shown.id)
        for tab in unlisted:
            tab.app = app
        catalogue.add(app)
        return catalogue.listed(app) or app

    def open(self, wanted: App | str, new: bool = False) -> Tab:
        """Show an app or an address, in the tab that has it already unless `new`."""
        return self.visit(*self.resolve(wanted), new=new)

    def visit(self, app: App, url: str, new: bool = False) -> Tab:
        start_page = url == web_address(app.url)
        showing = (tab for tab in self if tab.app.is_same(app) and (start_page or tab.url == url))
        tab = None if new else next(showing, None)
        if not tab:
            if len(self) >= MAX_TABS:
                raise TooManyTabs(
                    f"The shell holds at most {MAX_TABS} tabs. Close one first.",
                    f"最多只能打开 {MAX_TABS} 个标签页，请先关闭一个。",
                )
            taken = {tab.id for tab in self} | {other.id for other in self._catalogue.apps if not other.is_same(app)}
            tab = self.add(unused(app.id, taken), random_id(), app, url, None if start_page else web_address(app.url))
        elif start_page:
            self.recover(tab)
        self.select(tab)
        return tab

    def recover(self, tab: Tab) -> None:
        """Take a tab whose page failed, as a mistyped address does, back to the last one that worked."""
        if tab.status == "error" and tab.url != tab.home:
            tab.load(tab.home)

    def add(self, name: str, key: str, app: App, url: str, home: str | None = None) -> Tab:
        """Start to load a tab. `select` announces it."""
        awaits_login, engine = lambda origin: origin in self.awaited_logins, self._catalogue.tools.settings(app)
        tab = Tab(name, key, app, url, self._views, awaits_login, self._timeouts, home, engine)
        tab.login_declared.subscribe(partial(outdate_others, tab, self))
        tab.account_reported.subscribe(partial(ask_others, tab, self))
        tab.changed.subscribe(partial(self._follow_address, tab))
        tab.changed.subscribe(partial(self._follow_page, tab))
        tab.changed.subscribe(self.changed)
        self._tabs.append(tab)
        return tab

    def select(self, tab: Tab | None) -> None:
        before, self.current = self.current, tab
        # The one that leaves the screen was in use until now.
        for shown in (before, tab):
            if shown:
                shown.wake()
        self._views.show(tab.view if tab else None)
        self.arranged()
        self.changed()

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
        place = self._tabs.index(tab)
        self._tabs.remove(tab)
        if self.current is tab:
            self.current = self._tabs[min(place, len(self) - 1)] if self._tabs else None
        self.arranged()
        tab.close("The tab was closed.")
        self.select(self.current)

    def close_views(self) -> None:
        """End every page. The tabs stay in the list, so their shares outlast this run."""
        for tab in self:
            tab.close("The shell was closed.")

    async def check(self) -> None:
        await asyncio.gather(*(tab.check() for tab in self))

    def _new_app(self, url: str, name: str) -> App:
        taken = {app.id for app in (*self._catalogue.apps, *self._catalogue.own)}
        taken |= {name for tab in self for name in (tab.id, tab.app.id)}
        app = App(unused(new_id(name, url), taken), name, url, own=True, untitled=not name)
        return app if name else replace(app, name=distinct(replace(app, name=app.host), self.apps))

    def _follow_address(self, tab: Tab) -> None:
        """A tab that goes to the pages of another app on its origin becomes that app's, and keeps its id."""
        beside = [app for app in self._catalogue.apps if app.origin == tab.app.origin and not app.is_same(tab.app)]
        if not beside or origin_of(tab.url) != tab.app.origin:
            return
        if (app := app_at(tab.url, [tab.app, *beside], tab.app)) and app != tab.app:
            tab.app, tab.view.origins = app, app.allowed
            tab.use_engine(self._catalogue.tools.settings(app))
            self.arranged()

    def _follow_page(self, tab: Tab) -> None:
        """An app takes its page's icon and, if nobody named it, its title. That of a page with tools stays."""
        app, page = tab.app, tab.document
        source = page or tab.diagnosis
        if source.origin != app.origin:
            return
        if page and page.icon and (tab.url == app.url or app.key not in self._catalogue.icons):
            self._catalogue.icons[app.key] = page.icon
        if not app.untitled or tab.status not in ("ready", "no_tools") or not (title := tidy(source.title)):
            return
        titled = replace(app, name=title, untitled=tab.status != "ready")
        if titled != app and not poses(title, app, [other for other in self.apps if not other.is_same(app)]):
            for other in self:
                other.app = titled if other.app.is_same(app) else other.app
            self._catalogue.update(titled)

    def _follow_catalogue(self) -> None:
        for tab in self:
            listed = self._catalogue.listed(tab.app)
            tab.app = listed or replace(tab.app, name=distinct(tab.app, self._catalogue.apps))
            if tab.view.origins != tab.app.allowed:
                tab.view.origins = tab.app.allowed
                tab.reload()
            tab.use_engine(self._catalogue.tools.settings(tab.app))
        for tab in self:
            self._follow_address(tab)
            self._follow_page(tab)
        self.changed()
