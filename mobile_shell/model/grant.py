"""What one agent may reach, as immutable values. A share's grant is stored as JSON in `Share.scope`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from mobile_shell.model.account import Account, place_of
from mobile_shell.model.apps import App
from mobile_shell.model.document import Document
from mobile_shell.model.logins import account_in
from mobile_shell.model.tab import Tab
from pagewire.wire.failures import Failure


@dataclass(frozen=True, kw_only=True)
class Grant:
    """Allows nothing. Each subclass says what it allows, and all of them hold only while their logins do."""

    logins: Mapping[str, str] = field(default_factory=dict)
    """The user at each origin whom the grant depends on."""
    epochs: Mapping[str, int] = field(default_factory=dict)
    """How many logins have ended at each origin and, by `App.key`, how often an app has left the grant."""
    unsaid: tuple[str, ...] = ()
    """The origins whose pages have had tools without ever saying who is logged in. A login page ends their login."""
    accounts: Mapping[str, Account] = field(default_factory=dict)
    """Like `logins`, by `place_of`, for apps that declare no user. Signing out leaves these: the user may come back."""
    page_tools: tuple[str, ...] = ()
    """By `App.key`, the apps whose page tools were on when the user shared them, or that the user has added since."""

    def has_page_tools(self, app: App) -> bool:
        return app.key in self.page_tools

    def with_page_tools(self, app: App, given: bool) -> Self:
        others = set(self.page_tools) - {app.key}
        return replace(self, page_tools=tuple(sorted(others | {app.key} if given else others)))

    def names(self, app: App) -> bool:
        """Whether the agent may open `app` unasked."""
        return False

    def covers(self, tab: Tab) -> bool:
        """Whether the agent may see `tab`. To use its page, `check` must pass too."""
        return False

    def admits(self, origin: str) -> bool:
        """Whether a covered tab may be used while it shows a page from `origin`."""
        return False

    def has_dropped(self, app: App) -> bool:
        """Whether `app` left the grant because its login changed."""
        return False

    def acts_as(self, origin: str, user: str | None) -> bool:
        """Whether the agent may act as `user`. A user whom the grant is not bound to is out of its reach."""
        return self.logins.get(origin) == user

    def terms(self, app: App, page: Document) -> str:
        """The login and the app that an "always" choice made on `page` lasts for."""
        epochs = {key: self.epochs.get(key, 0) for key in (page.origin, app.key)}
        place = place_of(app, page.origin) if page.account else page.origin
        return json.dumps({"epochs": epochs, "guest_at": place if page.is_guest else None})

    def upholds(self, terms: str) -> bool:
        """False once a choice made on these `terms` can never apply again."""
        made = json.loads(terms)
        same = all(self.epochs.get(key, 0) == count for key, count in made["epochs"].items())
        return same and made["guest_at"] not in {*self.logins, *self.accounts}

    def page_of(self, tab: Tab) -> Document:
        """The page to serve from. Raises `Failure` if there is none, or the agent may not use it."""
        document = tab.document
        if not document or not document.revision or tab.status == "loading":
            raise Failure("closed" if tab.closed else "unavailable", tab.detail)
        self.check(tab, document)
        return document

    def check(self, tab: Tab, document: Document) -> None:
        """Raises `Failure` unless the agent may use the page that `tab` shows."""
        if not self.covers(tab):
            raise Failure("closed", f'"{tab.id}" left this share, or its login changed.')
        if not self.admits(document.origin):
            raise Failure("unavailable", f"The tab has gone to {document.origin}, which this share does not cover.")
        if document.outdated:
            raise Failure("unavailable", tab.detail)
        bound, account = self.accounts.get(place_of(tab.app, document.origin)), document.account
        if bound and account and not account.follows(bound):
            advice = "Ask the user to sign in to the app again."
            raise Failure("unavailable", "The user who made this share is not signed in to the app.", advice=advice)
        if self.acts_as(document.origin, document.user):
            return
        if document.declared:
            raise Failure("unavailable", "The user who made this share is not logged in to the page.")
        advice = "The user may have to sign in to it in the shell."
        raise Failure("unavailable", "The page has not said who is logged in.", advice=advice)

    def bound(self, tabs: Iterable[Tab]) -> Self:
        """Also depending on the logins that its tabs show now."""
        logins, unsaid, accounts = dict(self.logins), set(self.unsaid), dict(self.accounts)
        for tab in tabs:
            page = tab.document
            if not page or page.outdated or not self._follows(tab, page):
                continue
            place, account = place_of(tab.app, page.origin), account_in(tab)
            if page.user:
                logins.setdefault(page.origin, page.user)
                accounts.pop(place, None)
            elif account and page.origin not in logins and account.follows(accounts.get(place, account)):
                accounts[place] = account
            if account and account.name:
                unsaid.discard(page.origin)
            elif not page.declared and not page.is_guest and tab.serves:
                unsaid.add(page.origin)
        return replace(self, logins=logins, unsaid=tuple(sorted(unsaid - logins.keys())), accounts=accounts)

    def _follows(self, tab: Tab, page: Document) -> bool:
        return self.covers(tab) and self.admits(page.origin)

    def is_switched(self, tab: Tab) -> bool:
        """Whether `tab` shows another account than the one that the grant depends on."""
        page = tab.document
        if not (page and self._follows(tab, page) and (bound := self.accounts.get(place_of(tab.app, page.origin)))):
            return False
        if page.user:
            return bool(bound.name) and page.user != bound.name
        return bool((account := account_in(tab)) and not account.follows(bound))

    def suspended(self, app: App, tabs: Iterable[Tab]) -> Self:
        """After a change of the account in `app`, until the user says as whom it goes on."""
        return replace(self, accounts=self._accounts_without(app), epochs=_counted(self.epochs, app.key))

    def _accounts_without(self, app: App) -> dict[str, Account]:
        return {place: account for place, account in self.accounts.items() if not place.startswith(place_of(app, ""))}

    def acting_as(self, users: Mapping[str, str]) -> Self:
        """Also depending on these logins, at the origins where it depends on none yet."""
        return replace(self, logins={origin: user for origin, user in {**users, **self.logins}.items() if user})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class TabGrant(Grant):
    """One tab, while it stays at one origin."""

    tab: str
    """The tab's key."""
    origin: str
    waits_for: str | None = None
    """The `App.key` of its app, while the grant is suspended."""

    def has_dropped(self, app: App) -> bool:
        return self.waits_for == app.key

    def suspended(self, app: App, tabs: Iterable[Tab]) -> Self:
        return replace(super().suspended(app, tabs), waits_for=app.key)

    def _follows(self, tab: Tab, page: Document) -> bool:
        return not self.waits_for and super()._follows(tab, page)

    def covers(self, tab: Tab) -> bool:
        return not tab.closed and tab.key == self.tab

    def admits(self, origin: str) -> bool:
        return origin == self.origin

    def check(self, tab: Tab, document: Document) -> None:
        if not self.admits(document.origin):
            raise Failure("unavailable", f"The tab has left {self.origin}, which is all that this share covers.")
        if self.waits_for:
            advice = "Ask the user to confirm it in the shell, under Share."
            raise Failure("paused", "The app's login changed, so this share is suspended.", advice=advice)
        super().check(tab, document)


@dataclass(frozen=True)
class WorkspaceGrant(Grant):
    """Some apps with all their tabs, and single tabs that the user allowed once."""

    apps: Mapping[str, str] = field(default_factory=dict)
    """Apps' origins by id, so that a later app with the same id is not covered."""
    dropped: Mapping[str, str] = field(default_factory=dict)
    """Like `apps`, for those whose login changed."""
    tabs: tuple[str, ...] = ()
    """The keys of the single tabs."""
    host: str = ""
    """Where the access went, if a host got it by signing in. Such a share's URL is never shown."""

    @classmethod
    def of(cls, apps: Iterable[App], tabs: Iterable[Tab] = ()) -> Self:
        return cls({app.id: app.origin for app in apps}, tabs=tuple(tab.key for tab in tabs))

    def names(self, app: App) -> bool:
        return self.apps.get(app.id) == app.origin

    def covers(self, tab: Tab) -> bool:
        return not tab.closed and (self.names(tab.app) or tab.key in self.tabs)

    def admits(self, origin: str) -> bool:
        # Only pages at an app's own origins get the bridge.
        return True

    def has_dropped(self, app: App) -> bool:
        return self.dropped.get(app.id) == app.origin

    def with_app(self, app: App) -> Self:
        return replace(self, apps={**self.apps, app.id: app.origin}, dropped=_without(self.dropped, app.id))

    def with_tab(self, tab: Tab) -> Self:
        return self if self.covers(tab) else replace(self, tabs=(*self.tabs, tab.key))

    def without_app(self, app: App, tabs: Iterable[Tab]) -> Self:
        grant = self.within(tab for tab in tabs if not tab.app.is_same(app)).without_dropped(app)
        grant = replace(grant, accounts=self._accounts_without(app))
        if not self.names(app):
            return grant
        return replace(grant, apps=_without(self.apps, app.id), epochs=_counted(self.epochs, app.key))

    def without_dropped(self, app: App) -> Self:
        return replace(self, dropped=_without(self.dropped, app.id)) if self.has_dropped(app) else self

    def within(self, tabs: Iterable[Tab]) -> Self:
        """Without the single tabs that are not among `tabs`."""
        keys = {tab.key for tab in tabs}
        return replace(self, tabs=tuple(key for key in self.tabs if key in keys))

    def without_login(self, origin: str, apps: Iterable[App], tabs: list[Tab]) -> Self:
        """Without any app that has pages at `origin`. Those that it named are dropped."""
        grant = replace(self, logins=_without(self.logins, origin), epochs=_counted(self.epochs, origin))
        for app in (*apps, *(tab.app for tab in tabs)):
            if origin in app.allowed:
                grant = grant._drop(app, tabs)
        return grant

    def suspended(self, app: App, tabs: Iterable[Tab]) -> Self:
        return super().suspended(app, tabs)._drop(app, tabs)

    def _drop(self, app: App, tabs: Iterable[Tab]) -> Self:
        dropped = {app.id: app.origin} if self.names(app) or self.has_dropped(app) else {}
        grant = self.without_app(app, tabs)
        return replace(grant, dropped={**grant.dropped, **dropped})


class ChatGrant(WorkspaceGrant):
    """For an agent that works in front of its user, and so as whoever is signed in."""

    def acts_as(self, origin: str, user: str | None) -> bool:
        return True

    def has_page_tools(self, app: App) -> bool:
        return True


def grant_from(scope: Mapping[str, Any]) -> Grant:
    """The reverse of `Grant.to_json`. Raises ValueError, LookupError or TypeError if `scope` is misshapen."""
    accounts = {place: Account(**account) for place, account in dict(scope.get("accounts", {})).items()}
    return replace(_grant_from(scope), accounts=accounts, page_tools=tuple(scope.get("page_tools", ())))


def _grant_from(scope: Mapping[str, Any]) -> Grant:
    logins, epochs = dict(scope.get("logins", {})), dict(scope.get("epochs", {}))
    unsaid = tuple(scope.get("unsaid", ()))
    if "tab" in scope:
        waits_for = scope.get("waits_for")
        return TabGrant(scope["tab"], scope["origin"], waits_for, logins=logins, epochs=epochs, unsaid=unsaid)
    if "apps" in scope:
        apps, dropped = dict(scope["apps"]), dict(scope.get("dropped", {}))
        tabs, host = tuple(scope.get("tabs", ())), scope.get("host", "")
        return WorkspaceGrant(apps, dropped, tabs, host, logins=logins, epochs=epochs, unsaid=unsaid)
    return Grant()


def _counted(counts: Mapping[str, int], key: str) -> dict[str, int]:
    return {**counts, key: counts.get(key, 0) + 1}


def _without(mapping: Mapping[str, str], key: str) -> dict[str, str]:
    return {other: value for other, value in mapping.items() if other != key}
