"""What one agent may reach now, and how it asks the user for more."""

from collections.abc import Awaitable, Callable

from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.grant import Grant, WorkspaceGrant
from mobile_shell.model.grants import Grants
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from pagewire.questions import Approval, has_too_many
from pagewire.shares import Share
from pagewire.signals import Signal
from pagewire.wire.failures import Failure

Confirm = Callable[[App], Awaitable[bool]]


class Policy:
    """Reaches nothing, and opens nothing. A subclass allows only what it overrides."""

    def __init__(self) -> None:
        self.read_only = True
        self.changed = Signal()
        """`grant` changed for another cause than a change in the tabs."""

    @property
    def grant(self) -> Grant:
        return Grant()

    async def open(self, app: App, url: str) -> Tab:
        """Open an address that the grant does not name, if the user agrees. Raises `Failure` otherwise."""
        raise Failure("denied", "The user did not allow opening this.")


class ChatPolicy(Policy):
    """Every app and tab, for the shell's own chat, whose user sits in front of it."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, confirm: Confirm) -> None:
        super().__init__()
        self.read_only = False
        self._catalogue, self._tabs, self._confirm = catalogue, tabs, confirm

    @property
    def grant(self) -> Grant:
        return WorkspaceGrant.of(self._catalogue.apps, self._tabs)

    async def open(self, app: App, url: str) -> Tab:
        if await self._confirm(App(app.id, app.name, url)):
            return self._tabs.visit(app, url)
        return await super().open(app, url)


class SharePolicy(Policy):
    """A share's grant, which the user can widen by answering a question."""

    def __init__(self, share: Share, catalogue: Catalogue, tabs: Tabs, grants: Grants) -> None:
        super().__init__()
        self.read_only, self.changed = share.access == "read", grants.changed
        self._share, self._catalogue, self._tabs, self._grants = share, catalogue, tabs, grants

    @property
    def grant(self) -> Grant:
        return self._grants.of(self._share)

    async def open(self, app: App, url: str) -> Tab:
        share, grants, session = self._share, self._grants, self._grants.session
        if not session or has_too_many(session.questions, share):
            raise Failure("busy", "Too many questions already wait for the user.")
        question = Approval(
            share,
            "open_app",
            {"app": app.name, "url": url},
            app.origin,
            not self.grant.names(app),
            app=app.name,
            opens=True,
        )
        reply = await session.ask(question)
        if reply == "lapsed":
            raise Failure("lapsed", "The user did not answer in time.", advice="Ask them to watch the shell.")
        if reply not in ("once", "always"):
            return await super().open(app, url)
        tab = self._tabs.visit(app, url)
        if reply == "always":
            grants.allow(share, tab.app if tab.app in self._catalogue.apps else self._tabs.add_app(url))
        if not self.grant.covers(tab):
            grants.allow_tab(share, tab)
        return tab
