"""What a share covers, kept as JSON in `Share.scope`.

A tab's share has `tab` (the tab's key) and `origin`. A workspace's has `apps` and `dropped`, which map apps' ids to
their origins, so that a later app with the same id is not covered, and `tabs`, the keys of tabs that the user let it
open once. Both have `logins`, the user at each origin whom the share depends on, and `epochs`, which counts the logins
that have ended there.
"""

from collections.abc import Iterable
from typing import Any

from mobile_shell.apps import App
from mobile_shell.document import Document
from mobile_shell.tabs import Tab


class Scope:
    def __init__(self, data: dict[str, Any]) -> None:
        self.tab: str | None = data.get("tab")
        self.origin: str | None = data.get("origin")
        self.apps: dict[str, str] = data.setdefault("apps", {})
        self.dropped: dict[str, str] = data.setdefault("dropped", {})
        self.tabs: list[str] = data.setdefault("tabs", [])
        self.logins: dict[str, str] = data.setdefault("logins", {})
        self.epochs: dict[str, int] = data.setdefault("epochs", {})

    def names(self, app: App) -> bool:
        return self.apps.get(app.id) == app.origin

    def has_dropped(self, app: App) -> bool:
        return self.dropped.get(app.id) == app.origin

    def covers(self, tab: Tab) -> bool:
        return tab.key == self.tab or self.names(tab.app) or tab.key in self.tabs

    def objection(self, document: Document) -> str | None:
        if self.origin not in (None, document.origin):
            return f"The tab has left {self.origin}, which is all that this share covers."
        if self.logins.get(document.origin, document.user) == document.user:
            return None
        if document.declared:
            return "The user who made this share is not logged in to the page."
        return "The page has not said who is logged in. The user may have to sign in to it in the shell."

    def add(self, app: App) -> None:
        self.apps[app.id] = app.origin
        self.dropped.pop(app.id, None)

    def remove(self, app: App, tabs: Iterable[Tab]) -> None:
        self.apps.pop(app.id, None)
        self.dropped.pop(app.id, None)
        gone = {tab.key for tab in tabs if tab.app.id == app.id}
        self.tabs[:] = [key for key in self.tabs if key not in gone]

    def bind(self, tabs: Iterable[Tab]) -> bool:
        """Depend on the logins that the covered tabs show now. True if that is news."""
        before = len(self.logins)
        for tab in tabs:
            if tab.document and tab.document.user and self.covers(tab) and self.origin in (None, tab.document.origin):
                self.logins.setdefault(tab.document.origin, tab.document.user)
        return len(self.logins) > before

    def end_login(self, origin: str, apps: Iterable[App], tabs: list[Tab]) -> None:
        del self.logins[origin]
        self.epochs[origin] = self.epochs.get(origin, 0) + 1
        for app in [app for app in (*apps, *(tab.app for tab in tabs)) if origin in app.allowed]:
            was_named = self.names(app) or self.has_dropped(app)
            self.remove(app, tabs)
            if was_named:
                self.dropped[app.id] = app.origin
