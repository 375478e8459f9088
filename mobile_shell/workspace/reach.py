"""Which apps and tabs one user of the workspace may touch, and how it gets more."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from mobile_shell.apps import App
from mobile_shell.document import Document
from mobile_shell.errors import ShellError
from mobile_shell.scopes import Scope
from mobile_shell.tabs import Tab
from pagewire.questions import Approval, crowded
from pagewire.shares import Share

if TYPE_CHECKING:
    from mobile_shell.shell import Shell

_REFUSED = "The user did not allow opening this, so nothing was opened."


class Reach:
    """Every app and tab. That is the reach of the shell's own chat, whose user sits in front of it."""

    read_only = False

    def __init__(self, shell: "Shell[Any]", confirm: Callable[[App], Awaitable[bool]]) -> None:
        self.shell, self._confirm = shell, confirm

    def names(self, app: App) -> bool:
        return app in self.shell.apps

    def covers(self, tab: Tab) -> bool:
        return not tab.closed

    def objection(self, document: Document) -> str | None:
        return None

    def lost_login(self, app: App) -> bool:
        return False

    def epoch(self, origin: str) -> int:
        """How many logins have ended at `origin`."""
        return 0

    async def request(self, app: App, url: str) -> Tab:
        """Ask the user, and open `url`. Raises `ShellError` if they refuse."""
        if not await self._confirm(App(app.id, app.name, url)):
            raise ShellError(_REFUSED)
        return self.shell.visit(app, url)


class ShareReach(Reach):
    def __init__(self, shell: "Shell[Any]", share: Share) -> None:
        self.shell, self._share, self._scope = shell, share, Scope(share.scope)
        self.read_only = share.access == "read"

    def names(self, app: App) -> bool:
        return self._scope.names(app)

    def covers(self, tab: Tab) -> bool:
        return not tab.closed and self._scope.covers(tab)

    def objection(self, document: Document) -> str | None:
        return self._scope.objection(document)

    def lost_login(self, app: App) -> bool:
        return self._scope.has_dropped(app)

    def epoch(self, origin: str) -> int:
        return self._scope.epochs.get(origin, 0)

    async def request(self, app: App, url: str) -> Tab:
        shell, share, session = self.shell, self._share, self.shell.session
        if not session or crowded(session.questions, share):
            raise ShellError("Too many questions already wait for the user, so nothing was opened.")
        arguments = {"app": app.name, "url": url}
        reply = await session.ask(Approval(share, "open_app", arguments, app.origin, can_always=not self.names(app)))
        if reply == "lapsed":
            raise ShellError("The user did not answer in time, so nothing was opened. Ask them to watch the shell.")
        if reply == "deny":
            raise ShellError(_REFUSED)
        tab = shell.visit(app, url)
        if reply == "always":
            shell.allow(share, tab.app if tab.app in shell.apps else shell.add_app(url))
        if not self.covers(tab):
            shell.allow_tab(share, tab)
        return tab
