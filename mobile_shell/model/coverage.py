"""All that a grant reaches, and as whom. It asks the grant the same questions as the workspace does on a call."""

from dataclasses import dataclass
from typing import Literal

from mobile_shell.model.account import place_of
from mobile_shell.model.apps import App
from mobile_shell.model.grant import Grant, TabGrant
from mobile_shell.model.logins import Users, users_of
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from pagewire.wire.failures import Failure


@dataclass(frozen=True)
class Identity:
    """As whom an agent acts at one origin."""

    origin: str
    kind: Literal["user", "nobody", "unsaid", "unknown"]
    """`nobody`: the page says that nobody is signed in. `unsaid`: it works without saying who is. `unknown`: no page
    is there to ask. With all three, the first user whom a page declares becomes `user`."""
    user: str | None = None
    lapsed: bool = False
    """`user` must sign in again."""


@dataclass(frozen=True)
class SharedApp:
    """An app that an agent reaches."""

    app: App
    whole: bool
    """The agent may open it, and use all its tabs. Otherwise it has only the tabs below."""
    tabs: tuple[Tab, ...]
    """The tabs that it can use now, with those that a call would wake."""
    waiting: tuple[Tab, ...]
    """Those that it has but cannot use now, as while they load or do not say who is signed in."""
    identities: tuple[Identity, ...]


@dataclass(frozen=True)
class SuspendedApp:
    """An app that left a share when its login changed."""

    app: App
    users: Users
    """As whom the agent would act if it were shared again. It cannot be while this is empty."""


@dataclass(frozen=True)
class Coverage:
    """What screens draw of a share."""

    tab: Tab | None
    """The tab, if the share is not the workspace's."""
    shared: list[SharedApp]
    suspended: list[SuspendedApp]

    @property
    def apps(self) -> list[App]:
        return [each.app for each in self.shared]

    @property
    def dropped(self) -> list[App]:
        return [each.app for each in self.suspended]


def coverage_of(grant: Grant, listed: list[App], tabs: Tabs) -> Coverage:
    covered = list(filter(grant.covers, tabs))
    apps = {app.key: app for app in (*filter(grant.names, listed), *(tab.app for tab in covered))}
    shared = [_shared(grant, app, [tab for tab in covered if tab.app.is_same(app)]) for app in apps.values()]
    suspended = [SuspendedApp(app, offered_users(grant, app, tabs)) for app in tabs.apps if grant.has_dropped(app)]
    return Coverage(next(iter(covered), None) if isinstance(grant, TabGrant) else None, shared, suspended)


def offered_users(grant: Grant, app: App, tabs: Tabs) -> Users:
    """As whom a suspended app could be shared again."""
    pages = (tab.document for tab in tabs if tab.app.is_same(app) and tab.status == "ready")
    unnamed = (page for page in pages if page and not page.is_guest and (page.account or page.origin in grant.unsaid))
    return users_of(app, tabs) or {page.origin: "" for page in unnamed}


def _shared(grant: Grant, app: App, tabs: list[Tab]) -> SharedApp:
    usable = [tab for tab in tabs if _is_usable(grant, tab)]

    def identity(origin: str) -> Identity:
        account = grant.accounts.get(place_of(app, origin))
        if user := grant.logins.get(origin) or (account and account.name):
            shown = (tab.document for tab in tabs if tab.document and tab.document.origin == origin)
            return Identity(origin, "user", user, any(page.has_lapsed for page in shown))
        pages = [tab.document for tab in usable if tab.document and tab.document.origin == origin]
        if not pages:
            return Identity(origin, "unknown")
        return Identity(origin, "nobody" if all(page.declared or page.is_guest for page in pages) else "unsaid")

    main, *others = map(identity, list(filter(grant.admits, app.allowed)) or [app.origin])
    identities = (main, *(other for other in others if other.kind != "unknown"))
    return SharedApp(app, grant.names(app), tuple(usable), tuple(tab for tab in tabs if tab not in usable), identities)


def _is_usable(grant: Grant, tab: Tab) -> bool:
    if tab.status == "asleep":
        return True
    try:
        grant.page_of(tab)
    except Failure:
        return False
    return True
