"""Every share's grant, and what a closed tab, a removed app or a changed login does to it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from mobile_shell.model.apps import App, origin_of
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.errors import ShellError
from mobile_shell.model.grant import Grant, TabGrant, WorkspaceGrant, grant_from
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from pagewire.questions import Approval
from pagewire.session import Session
from pagewire.shares import LIFETIME, Share
from pagewire.signals import Signal
from pagewire.wire.access import Access


@dataclass(frozen=True)
class Coverage:
    """What a share reaches now, for screens to draw."""

    tab: Tab | None
    """The tab, if the share is not the workspace's."""
    apps: list[App]
    dropped: list[App]
    """The apps that left the share when their login changed."""


class Grants:
    """Makes shares, and is the only writer of their grants. It listens to the catalogue and the tabs."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs) -> None:
        self.session: Session | None = None
        """None until a relay is set."""
        self.changed = Signal()
        self._catalogue, self._tabs = catalogue, tabs
        self._apps = catalogue.apps
        self._watched: set[Tab] = set()
        tabs.awaited_logins = _BoundOrigins(self)
        catalogue.changed.subscribe(self._follow_catalogue)
        tabs.arranged.subscribe(self._follow_tabs)

    @property
    def shares(self) -> list[Share]:
        return self.session.shares if self.session else []

    def of(self, share: Share) -> Grant:
        return grant_from(share.scope)

    def coverage(self, share: Share) -> Coverage:
        grant, listed = self.of(share), self._catalogue.apps
        tabs = [tab for tab in self._tabs if grant.covers(tab)]
        if isinstance(grant, TabGrant):
            return Coverage(next(iter(tabs), None), [], [])
        apps = dict.fromkeys([*filter(grant.names, listed), *(tab.app for tab in tabs)])
        return Coverage(None, list(apps), list(filter(grant.has_dropped, listed)))

    async def share_workspace(
        self,
        apps: Iterable[App] | None = None,
        *,
        name: str = "Agent",
        access: Access = "ask",
        expires_in: float | None = LIFETIME,
    ) -> Share:
        """Share `apps`, or all that there are now."""
        grant = WorkspaceGrant.of(self._catalogue.apps if apps is None else apps)
        return await self._share(grant, name, access, expires_in)

    async def share_tab(
        self, tab: Tab, *, name: str = "Agent", access: Access = "ask", expires_in: float | None = LIFETIME
    ) -> Share:
        if tab.closed:
            raise ShellError("This tab was closed.", "此标签页已关闭。")
        return await self._share(TabGrant(tab.key, origin_of(tab.home)), name, access, expires_in)

    def allow(self, share: Share, app: App) -> None:
        """Add an app to a workspace share, or agree again after its login changed."""
        self._edit([share], lambda grant: grant.with_app(app))

    def allow_tab(self, share: Share, tab: Tab) -> None:
        self._edit([share], lambda grant: grant.with_tab(tab))

    def disallow(self, share: Share, app: App) -> None:
        self._edit([share], lambda grant: grant.without_app(app, self._tabs))

    def forget_always(self, share: Share) -> None:
        share.always.clear()
        self.changed()

    async def _share(self, grant: Grant, name: str, access: Access, expires_in: float | None) -> Share:
        if not self.session:
            raise ShellError(
                "Set a relay first: agents reach the shell through one.", "请先设置中继：智能体需要通过中继访问。"
            )
        scope = grant.bound(self._tabs).to_json()
        return await self.session.share(name=name, access=access, expires_in=expires_in, scope=scope)

    def _edit(self, shares: list[Share], edit: Callable[[WorkspaceGrant], WorkspaceGrant]) -> None:
        self._store({share: edit(grant) for share in shares if isinstance(grant := self.of(share), WorkspaceGrant)})

    def _store(self, grants: dict[Share, Grant]) -> None:
        """Calls that the new grants no longer cover end at once."""
        bound = {share: grant.bound(self._tabs) for share, grant in grants.items()}
        if news := {share: grant for share, grant in bound.items() if grant != self.of(share)}:
            for share, grant in news.items():
                share.scope = grant.to_json()
            self.changed()

    def _follow_catalogue(self) -> None:
        before, self._apps = self._apps, self._catalogue.apps
        for app in before:
            if not self._catalogue.listed(app):
                self._edit(self.shares, partial(WorkspaceGrant.without_app, app=app, tabs=self._tabs))

    def _follow_tabs(self) -> None:
        before, self._watched = self._watched, set(self._tabs)
        for tab in self._watched - before:
            tab.login_declared.subscribe(partial(self._follow_login, tab))
        if self.session and (closed := {tab.key for tab in before - self._watched}):
            for share in self.shares:
                if isinstance(grant := self.of(share), TabGrant) and grant.tab in closed:
                    self.session.end(share, "The tab was closed, which ends this share.")
            self._edit(self.shares, lambda grant: grant.within(self._tabs))

    def _follow_login(self, tab: Tab) -> None:
        if not (session := self.session) or not tab.document:
            return
        origin, user = tab.document.origin, tab.document.user
        grants: dict[Share, Grant] = {}
        for share in session.shares:
            grant = self.of(share)
            if grant.logins.get(origin, user) == user:
                grants[share] = grant
            elif isinstance(grant, WorkspaceGrant):
                grants[share] = grant.without_login(origin, self._catalogue.apps, list(self._tabs))
                for question in session.questions:
                    if isinstance(question, Approval) and question.share is share and question.origin == origin:
                        question.answer("deny")
            else:
                session.end(share, "The user logged out or changed, which ends this share.")
        self._store(grants)


@dataclass(frozen=True)
class _BoundOrigins:
    """The origins at which some share depends on who is logged in."""

    grants: Grants

    def __contains__(self, origin: object) -> bool:
        return any(origin in self.grants.of(share).logins for share in self.grants.shares)
