"""What one agent may reach now, and how it asks the user for more."""

from collections.abc import Awaitable, Callable

from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.company_policy import denial
from mobile_shell.model.grant import ChatGrant, Grant
from mobile_shell.model.grants import Grants
from mobile_shell.model.logins import Users, login_changed, users_of
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from pagewire.questions import Approval, has_too_many
from pagewire.shares import Share
from pagewire.signals import Signal
from pagewire.wire.failures import Failure

Confirm = Callable[[App], Awaitable[bool]]


class Policy:
    """Reaches nothing, and opens nothing. A subclass allows only what it overrides."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.changed = Signal()
        """`grant` changed for another cause than a change in the tabs."""

    @property
    def grant(self) -> Grant:
        return Grant()

    @property
    def read_only(self) -> bool:
        return True

    def aliases(self, tab: Tab, tool: str) -> tuple[str, ...]:
        """The names by which the company's policy may know a page's tool, whichever tab or share it is in."""
        return tuple(f"{prefix}__{tool}" for prefix in (tab.id, *self._catalogue.prefixes(tab.app)))

    def denial(self, tab: Tab, tool: object) -> Failure | None:
        """Why the company's policy rules a page's tool out, if it does."""
        company = self._catalogue.tools.policy
        return denial(company) if company.names_tools and company.denies(*self.aliases(tab, str(tool))) else None

    def may_open(self, app: App) -> bool:
        """Whether the agent may open the start page of `app` unasked."""
        return self.grant.names(app)

    async def open(self, app: App, url: str) -> Tab:
        """Open any other address, if the access level or the user allows it. Raises `Failure` otherwise."""
        raise Failure("denied", "The user did not allow opening this.")


class ChatPolicy(Policy):
    """Every app and tab, for the shell's own chat, whose user sits in front of it."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, confirm: Confirm) -> None:
        super().__init__(catalogue)
        self._tabs, self._confirm = tabs, confirm

    @property
    def read_only(self) -> bool:
        return self._catalogue.tools.policy.access == "read"

    @property
    def grant(self) -> Grant:
        return ChatGrant.of(self._catalogue.apps, self._tabs)

    async def open(self, app: App, url: str) -> Tab:
        if await self._confirm(App(app.id, app.name, url)):
            return self._tabs.visit(app, url)
        return await super().open(app, url)


class SharePolicy(Policy):
    """A share's grant, which the user can widen by answering a question."""

    def __init__(self, share: Share, catalogue: Catalogue, tabs: Tabs, grants: Grants) -> None:
        super().__init__(catalogue)
        self.changed = grants.changed
        self._share, self._tabs, self._grants = share, tabs, grants

    @property
    def read_only(self) -> bool:
        return self._share.access == "read"

    @property
    def grant(self) -> Grant:
        return self._grants.of(self._share)

    def may_open(self, app: App) -> bool:
        # A grant keeps the apps of a set-up that this run does not use, and no screen shows those.
        return self.grant.names(app) and any(app.is_same(other) for other in self._tabs.apps)

    async def open(self, app: App, url: str) -> Tab:
        share, grants, tabs = self._share, self._grants, self._tabs
        if share.access == "full" and self.may_open(app):
            return tabs.visit(app, url)
        users = await self._users(app)
        if not (session := grants.session) or has_too_many(session.questions, share):
            raise Failure("busy", "Too many questions already wait for the user.")
        origin, user = next(iter(users.items()), (app.origin, None))
        arguments, can_always = {"app": app.name, "url": url}, not self.may_open(app)
        question = Approval(
            share, "open_app", arguments, origin, can_always, app=app.name, user=user or None, opens=True
        )
        before = self.grant.epochs
        reply = await session.ask(question)
        if reply == "lapsed":
            raise Failure("lapsed", "The user did not answer in time.", advice="Ask them to watch the shell.")
        if reply not in ("once", "always"):
            return await super().open(app, url)
        if any(self.grant.epochs.get(origin) != before.get(origin) for origin in app.allowed):
            raise login_changed(app.id)
        # The apps may have changed while the user was deciding.
        tab = tabs.visit(self._catalogue.listed(app) or app, url)
        if reply == "always":
            grants.allow(share, self._catalogue.listed(tab.app) or tabs.add_app(url), users)
        if not self.grant.covers(tab):
            grants.allow_tab(share, tab, users)
        return tab

    async def _users(self, app: App) -> Users:
        """As whom the agent would act in `app`, if that is known. After a change of login it has to be."""
        if not self.grant.has_dropped(app):
            bound = {origin: self.grant.logins[origin] for origin in app.allowed if origin in self.grant.logins}
            return users_of(app, (tab for tab in self._tabs if tab.app.is_same(app))) | bound
        if not (users := await self._grants.identify(self._share, app)):
            raise login_changed(app.id, signed_out=True)
        return users
