"""The tabs that one agent may reach, and finding them by the names that it uses."""

from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.logins import login_changed
from mobile_shell.model.naming import PAGE_TOOLS
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from mobile_shell.workspace.names import inner_name
from mobile_shell.workspace.policy import Policy
from mobile_shell.workspace.tab_backend import TabBackend
from pagewire.wire.failures import Failure


class TabIndex:
    """The shell's tabs as one policy sees them. A lookup that finds nothing raises `Failure`."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, policy: Policy) -> None:
        self.catalogue, self.tabs, self.policy = catalogue, tabs, policy
        self.renamed: dict[tuple[str, str], set[str]] = {}
        """By tab and kind, the names that hosts were shown in another form."""

    def covered(self) -> list[Tab]:
        return list(filter(self.policy.grant.covers, self.tabs))

    def serving(self) -> list[Tab]:
        """The covered tabs whose page can be used now."""
        return [tab for tab in self.covered() if self.backend(tab).serving]

    def backend(self, tab: Tab) -> TabBackend:
        return TabBackend(tab, self.policy)

    def tab(self, name: str) -> Tab:
        """The covered tab with that id, or else the first of the app with that name."""
        for found in self.tabs:
            if found.id == name and self.policy.grant.covers(found):
                return found
        tabs, app = self.covered(), self.catalogue.find(name)
        if tab := next((tab for tab in tabs if app and tab.app.is_same(app)), None):
            return tab
        app = app or next((tab.app for tab in self.tabs if tab.id == name), None)
        if app and self.policy.grant.has_dropped(app):
            raise login_changed(app.id)
        listed = ", ".join(tab.id for tab in tabs) or "none"
        # Which of the two it is would tell an agent of apps that were not shared with it.
        why = "is not open" if app and self.policy.grant.names(app) else "is not open, or not in this share"
        raise Failure("unavailable", f'"{name[:100]}" {why}.', advice=f"Open it with open_app. Open now: {listed}.")

    def locate(self, name: str, kind: str) -> tuple[Tab, str]:
        """The tab that has a tool or prompt, and its name there."""
        prefix, found, _ = name.partition("__")
        if not found:
            meant = [f"{tab.id}__{name}" for tab in self.serving() if kind == "tools" and name in tab.tools]
            advice = f"The names of apps' {kind} have the form app__name."
            advice += f" Did you mean {' or '.join(meant)}?" if meant else ""
            raise Failure("no_tool", f'There is no "{name[:100]}".', advice=advice)
        tab = self.tab(prefix)
        inner = inner_name(prefix, name, tab.tools if kind == "tools" else ())
        if tab.id != prefix and not (kind == "tools" and prefix == tab.app.id and _runs_in_any_tab(tab, inner)):
            reason = f'"{prefix}" is open as "{tab.id}", so the names of its {kind} start with {tab.id}__.'
            raise Failure("no_tool", reason)
        if tab.status == "login" and not tab.tools:
            raise Failure("unavailable", f"{tab.id}: {tab.detail}")
        if renamed := self.renamed.get((prefix, kind)):
            inner = inner if inner in tab.tools else inner_name(prefix, name, renamed)
        return tab, inner


def _runs_in_any_tab(tab: Tab, tool: str) -> bool:
    """The engine's tools fetch what they work on. A page's own may act on what its tab shows."""
    engine = tab.engine
    named = (adapter["tools"] for adapter in engine.get("adapters", ()))
    return bool(engine.get("pageTools") and tool in PAGE_TOOLS) or any(tool in tools for tools in named)
