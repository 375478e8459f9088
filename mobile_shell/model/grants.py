"""Every share's grant, and what a closed tab, a removed app or a changed login does to it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary

from mobile_shell.model.account import Account, place_of
from mobile_shell.model.apps import App, origin_of, unused, web_address
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.coverage import Coverage, coverage_of, offered_users
from mobile_shell.model.errors import ShellError
from mobile_shell.model.grant import Grant, TabGrant, WorkspaceGrant, grant_from
from mobile_shell.model.logins import Users, declared, login_changed, reload_outdated
from mobile_shell.model.naming import tidy
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from pagewire.gate.grants import PendingGrant
from pagewire.questions import Approval
from pagewire.session import Session
from pagewire.shares import LIFETIME, Share
from pagewire.signals import Signal
from pagewire.wire.access import Access
from pagewire.wire.failures import Failure
from pagewire.wire.grants import GrantRequest

G = TypeVar("G", bound=Grant)


class Grants:
    """Makes shares, and is the only writer of their grants. It listens to the catalogue and the tabs."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs) -> None:
        self.session: Session | None = None
        """None until a relay is set."""
        self.changed = Signal()
        self._catalogue, self._tabs = catalogue, tabs
        self._apps = catalogue.apps
        self._watched: dict[Tab, App] = {}
        self._users: dict[str, str | None] = {}
        """The last user whom any page declared at each origin."""
        self._accounts: dict[str, Account] = {}
        """The same for apps that declare no user, by `place_of`."""
        self._parsed: WeakKeyDictionary[Share, Grant] = WeakKeyDictionary()
        tabs.awaited_logins = _BoundOrigins(self)
        catalogue.changed.subscribe(self._follow_catalogue)
        tabs.arranged.subscribe(self._follow_tabs)

    def attach(self, session: Session | None) -> None:
        """Take on a session's shares, whose logins may have changed while nobody watched them."""
        self.session = session
        self._update()

    @property
    def shares(self) -> list[Share]:
        return self.session.shares if self.session else []

    @property
    def hosts(self) -> list[PendingGrant]:
        """Those that have signed in, and wait for the user to give them a share."""
        return list(self.session.pending_grants.waiting) if self.session else []

    def host_of(self, share: Share) -> str:
        return grant.host if isinstance(grant := self.of(share), WorkspaceGrant) else ""

    def of(self, share: Share) -> Grant:
        return self._parsed.get(share) or self._parsed.setdefault(share, grant_from(share.scope))

    def coverage(self, share: Share) -> Coverage:
        return coverage_of(self.of(share), self._catalogue.apps, self._tabs)

    def preview(self, wanted: Tab | Iterable[App]) -> Coverage:
        """What a share of a tab, or of some apps, would reach if it were made now."""
        return coverage_of(self._new(wanted), self._catalogue.apps, self._tabs)

    async def share_workspace(
        self,
        apps: Iterable[App] | None = None,
        *,
        name: str = "Agent",
        access: Access = "ask",
        expires_in: float | None = LIFETIME,
    ) -> Share:
        """Share `apps`, or all that there are now."""
        return await self._share(self._new(self._catalogue.apps if apps is None else apps), name, access, expires_in)

    async def share_tab(
        self, tab: Tab, *, name: str = "Agent", access: Access = "ask", expires_in: float | None = LIFETIME
    ) -> Share:
        if tab.closed:
            raise ShellError("This tab was closed.", "此标签页已关闭。")
        return await self._share(self._new(tab), name, access, expires_in)

    async def share_with_host(
        self, pending: PendingGrant, apps: Iterable[App], *, access: Access = "ask", expires_in: float | None = LIFETIME
    ) -> Share:
        """Answer a host that waits. If it has left meanwhile, no share stays."""
        host = tidy(pending.host.redirect, 255) or "?"
        grant = replace(WorkspaceGrant.of(filter(self._catalogue.listed, apps)), host=host).bound(self._tabs)
        name = unused(host_name(pending.host), [share.name for share in self.shares])
        share = await self._share(grant, name, access, expires_in)
        if not (self.session and self.session.pending_grants.allow(pending, share)):
            raise ShellError("It no longer waits. Connect it again.", "它已不再等待，请重新连接。")
        return share

    def refuse_host(self, pending: PendingGrant) -> None:
        if self.session:
            self.session.pending_grants.deny(pending)

    async def extend(self, share: Share, seconds: float | None) -> None:
        """With None, or more than the policy allows, for as long as that does."""
        if self.session and (latest := share.latest) and (not seconds or self.session.clock.now() + seconds > latest):
            await self.session.extend(share, latest)
        else:
            await share.extend(seconds)

    async def identify(self, share: Share, app: App) -> Users:
        """As whom a suspended app could be shared again. If no open page tells, one is loaded and shown."""
        if not offered_users(self.of(share), app, self._tabs):
            reload_outdated(app, self._tabs)
            await self._tabs.visit(app, web_address(app.url)).settled()
        return offered_users(self.of(share), app, self._tabs)

    def allow(self, share: Share, app: App, users: Users | None = None) -> None:
        """Add an app to a workspace share, as the `users` whom the user was shown.

        One whose login changed comes back only as somebody: if no users are given, as those who are signed in now.
        """
        self._offer_page_tools(share, app)
        suspended = self.of(share).has_dropped(app)
        named = offered_users(self.of(share), app, self._tabs) if users is None and suspended else users or {}
        if (named or not suspended) and any(app.is_same(other) for other in self._tabs.apps):
            if suspended and isinstance(waiting := self.of(share), TabGrant):
                self._update({share: self._acting_as(replace(waiting, waits_for=None), app, named)})
            self._edit([share], lambda grant: self._acting_as(grant.with_app(app), app, named))
        reload_outdated(app, self._tabs)

    def allow_tab(self, share: Share, tab: Tab, users: Users | None = None) -> None:
        self._offer_page_tools(share, tab.app)
        self._edit([share], lambda grant: self._acting_as(grant.with_tab(tab), tab.app, users or {}))

    def _acting_as(self, grant: G, app: App, users: Users) -> G:
        """If a name that the user was shown is out of date, the grant gets a key that no account has."""
        for origin, user in users.items():
            last = self._accounts.get(place := place_of(app, origin))
            if last and declared(self._tabs).get(origin) is None and (last.name or not user):
                account = last if last.name == user else Account(user, "outdated", last.source)
                grant = replace(grant, accounts={**grant.accounts, place: account})
            else:
                grant = grant.acting_as({origin: user})
        return grant

    def disallow(self, share: Share, app: App) -> None:
        self._edit([share], lambda grant: grant.without_app(app, self._tabs))

    def leave_out(self, share: Share, app: App) -> None:
        """Stop offering to share an app again. A tab of it that the user has allowed since stays."""
        if self.session and isinstance(waiting := self.of(share), TabGrant) and waiting.has_dropped(app):
            self.session.end(share, "The user logged out or changed, which ends this share.")
        self._edit([share], lambda grant: grant.without_dropped(app))

    def reaching(self, app: App) -> list[Share]:
        """The shares that cover an app or one of its tabs, or would again after a sign-in."""
        return [share for share in self.shares if self._reaches(self.of(share), app)]

    def give_page_tools(self, app: App, shares: Iterable[Share]) -> None:
        """Of the shares that reach an app, these alone may use its page tools."""
        given = list(shares)
        self._update({share: self.of(share).with_page_tools(app, share in given) for share in self.reaching(app)})

    def _reaches(self, grant: Grant, app: App) -> bool:
        tabs = (tab for tab in self._tabs if tab.app.is_same(app))
        return grant.names(app) or grant.has_dropped(app) or any(map(grant.covers, tabs))

    def _offer_page_tools(self, share: Share, app: App) -> None:
        """An app that is new to a share comes with the tools that it has now."""
        if not self._reaches(grant := self.of(share), app):
            self._update({share: grant.with_page_tools(app, self._catalogue.tools.page_tools(app))})

    def forget_always(self, share: Share) -> None:
        share.always.clear()
        self.changed()

    def _new(self, wanted: Tab | Iterable[App]) -> Grant:
        if isinstance(wanted, Tab):
            return TabGrant(wanted.key, origin_of(wanted.address)).bound(self._tabs)
        return WorkspaceGrant.of(filter(self._catalogue.listed, wanted)).bound(self._tabs)

    async def _share(self, grant: Grant, name: str, access: Access, expires_in: float | None) -> Share:
        for app in self._tabs.apps:
            grant = grant.with_page_tools(app, self._reaches(grant, app) and self._catalogue.tools.page_tools(app))
        if not self.session:
            raise ShellError(
                "Set a relay first: agents reach the shell through one.", "请先设置中继：智能体需要通过中继访问。"
            )
        return await self.session.share(name=name, access=access, expires_in=expires_in, scope=grant.to_json())

    def _edit(self, shares: list[Share], edit: Callable[[WorkspaceGrant], WorkspaceGrant]) -> None:
        self._update({share: edit(grant) for share in shares if isinstance(grant := self.of(share), WorkspaceGrant)})

    def _update(self, edited: Mapping[Share, Grant] = {}, news: Mapping[str, str | None] = {}) -> None:
        """The one place where a grant is written, so that none is ever at odds with who is signed in.

        Calls that the new grants no longer cover end at once.
        """
        if not (session := self.session):
            return
        logins, changed = declared(self._tabs) | dict(news), False
        switched: list[tuple[Share, Tab]] = []
        for share in session.shares:
            grant = edited.get(share, self.of(share))
            for origin in [origin for origin, user in grant.logins.items() if logins.get(origin, user) != user]:
                grant = self._end_login(share, grant, origin)
            for tab in self._tabs:
                if grant.is_switched(tab):
                    grant = grant.suspended(tab.app, self._tabs)
                    switched.append((share, tab))
            if (grant := grant.bound(self._tabs)) != self.of(share):
                self._parsed[share], share.scope, changed = grant, grant.to_json(), True
                share.keep_always(grant.upholds)
        for question in session.questions:
            if isinstance(question, Approval) and _names_another_user(question, logins):
                question.fail(self._login_failure(question))
        for share, tab in switched:
            self._interrupt(session, share, tab)
        if changed:
            self.changed()

    def _interrupt(self, session: Session, share: Share, tab: Tab) -> None:
        """End what a share was doing in an app whose account has changed."""
        for question in session.questions:
            if isinstance(question, Approval) and question.share is share and question.app == tab.app.name:
                question.fail(self._login_failure(question))
        # The workspace closes its own channels to a tab that has left it.
        if isinstance(self.of(share), TabGrant) and tab.document:
            tab.document.hang_up("The app's login changed.")

    def _login_failure(self, question: Approval) -> Failure:
        app = self._tabs.app_named(question.app)
        if app and isinstance(grant := self.of(question.share), WorkspaceGrant) and grant.has_dropped(app):
            return login_changed(app.id)
        return Failure("unavailable", "The login changed while the user was deciding.", advice="Try again.")

    def _end_login(self, share: Share, grant: Grant, origin: str) -> Grant:
        if isinstance(grant, WorkspaceGrant):
            return grant.without_login(origin, self._catalogue.apps, list(self._tabs))
        if self.session:
            self.session.end(share, "The user logged out or changed, which ends this share.")
        return grant

    def _follow_catalogue(self) -> None:
        before, self._apps = self._apps, self._catalogue.apps
        for app in before:
            if not self._catalogue.listed(app):
                self._edit(self.shares, partial(WorkspaceGrant.without_app, app=app, tabs=self._tabs))
        self._update()

    def _follow_tabs(self) -> None:
        before, self._watched = self._watched, {tab: tab.app for tab in self._tabs}
        for tab in self._watched.keys() - before:
            tab.login_declared.subscribe(partial(self._follow_login, tab))
            tab.account_reported.subscribe(partial(self._follow_account, tab))
            tab.diagnosed.subscribe(partial(self._follow_diagnosis, tab))
        closed = {tab.key for tab in before.keys() - self._watched}
        for share in self.shares:
            if self.session and isinstance(grant := self.of(share), TabGrant) and grant.tab in closed:
                self.session.end(share, "The tab was closed, which ends this share.")
        # A tab that was allowed once was allowed for the app that it showed then.
        staying = [tab for tab in self._tabs if tab.app.is_same(before.get(tab, tab.app))]
        self._edit(self.shares, lambda grant: grant.within(staying))

    def _follow_login(self, tab: Tab) -> None:
        # A page whose login has just ended is outdated already, yet this last word of it counts.
        if not (page := tab.document):
            return
        self._accounts.pop(place_of(tab.app, page.origin), None)
        before, self._users[page.origin], edited = self._users.get(page.origin), page.user, {}
        for share in self.shares if before and before != page.user else ():
            # A shared app that never says who is signed in has the cookies of this one.
            if page.origin in (grant := self.of(share)).unsaid and not grant.covers(tab):
                edited[share] = self._end_login(share, grant, page.origin)
        self._update(edited, {page.origin: page.user})

    def _follow_account(self, tab: Tab) -> None:
        if (page := tab.document) and page.account and page.account.name is not None:
            self._accounts[place_of(tab.app, page.origin)] = page.account
        self._update()

    def _follow_diagnosis(self, tab: Tab) -> None:
        """Where an app never says who is signed in, a login page is a sign that this may change."""
        origin, edited = origin_of(tab.address), {}
        for share in self.shares:
            grant = self.of(share)
            # Another site may be no more than a link that was followed, which is too little to end a share for good.
            certain = tab.diagnosis.cause in ("needs_login", "login_changed")
            sign = tab.status == "login" if isinstance(grant, WorkspaceGrant) else certain
            if sign and origin in grant.unsaid:
                edited[share] = self._end_login(share, grant, origin)
        self._update(edited)


def host_name(host: GrantRequest) -> str:
    return tidy(host.name) or tidy(host.redirect) or "?"


def _names_another_user(question: Approval, logins: Mapping[str, str | None]) -> bool:
    # A question about opening an app may come before any page can say who is signed in.
    unnamed = question.opens and question.user is None
    return not unnamed and logins.get(question.origin, question.user) != question.user


@dataclass(frozen=True)
class _BoundOrigins:
    """The origins at which some share depends, or depended, on who is logged in."""

    grants: Grants

    def __contains__(self, origin: object) -> bool:
        grants = map(self.grants.of, self.grants.shares)
        return any(origin in {*grant.logins, *grant.epochs} and origin not in grant.unsaid for grant in grants)
