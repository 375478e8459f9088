"""The tools that the user has taught. Each is one adapter among its app's own."""

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.errors import ShellError
from mobile_shell.model.naming import PAGE_TOOLS
from mobile_shell.model.tabs import Tabs
from mobile_shell.teach.editing import tool_of
from mobile_shell.teach.trial import TRIAL
from pagewire import adapters

PREFIX = "taught-"
"""Before the tool's name, it is the adapter's."""


class TaughtTools:
    """No two of an app's tools have one name, whatever the case."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs) -> None:
        self._catalogue, self._tabs = catalogue, tabs

    def of(self, app: App) -> dict[str, adapters.Adapter]:
        """By the tools' names."""
        own = self._catalogue.tools.own_adapters(app).items()
        return {name.removeprefix(PREFIX): adapter.data for name, adapter in own if name.startswith(PREFIX)}

    def shadowed(self, app: App) -> set[str]:
        """Those that are not in use, since an adapter that came later, but stands earlier, has their names."""
        tools = self._catalogue.tools
        own = (adapter for name, adapter in tools.own_adapters(app).items() if name.startswith(PREFIX))
        return {name for adapter in own for name in tools.shadowed(app, adapter)}

    def taken(self, app: App) -> set[str]:
        """In lower case, the names of all the tools that the app has, or would have with page tools on."""
        adapted = (name for adapter in self._catalogue.tools.adapters(app) for name in adapter.tools)
        on_pages = (name for tab in self._tabs if tab.app.is_same(app) for name in tab.tools)
        return {name.lower() for name in (*PAGE_TOOLS, TRIAL, *adapted, *on_pages)}

    def save(self, app: App, adapter: adapters.Adapter, replacing: str = "") -> None:
        """An app that is only open in a tab is listed first. Raises `ShellError`."""
        self._catalogue.tools.check_teaching()
        name, _ = tool_of(adapter)
        if name.lower() in self.taken(app) - {replacing.lower()}:
            raise ShellError(
                f'{app.name} already has a tool called "{name}". Choose another name.',
                f"{app.name}已有名为“{name}”的工具，请换一个名称。",
            )
        app = self._catalogue.listed(app) or self._tabs.add_app(app.url, "" if app.untitled else app.name)
        self._catalogue.tools.put(app, PREFIX + name, Adapter.of(adapter))
        if replacing not in ("", name):
            self.delete(app, replacing)

    def delete(self, app: App, name: str) -> None:
        self._catalogue.tools.remove(app, PREFIX + name)
