"""What the user calls the app that a call goes to."""

from mobile_shell.chat.entries import ToolCall
from mobile_shell.chat.errands import ERRANDS
from mobile_shell.chat.forms import label
from mobile_shell.chat.library import Tool
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import THIS_DEVICE, LocalSource, Source
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.tabs import Tabs


class Names:
    """This shell's apps have the names that its other screens show. Another shell tells only its tabs' ids."""

    def __init__(self, catalogue: Catalogue | None = None, tabs: Tabs | None = None) -> None:
        self._catalogue, self._tabs = catalogue, tabs

    def app_of(self, tool: Tool) -> str:
        tab, in_tab, _ = tool.definition.name.partition("__")
        return self._app(tool.source, tab) if in_tab and tool.source.is_workspace else tool.source.name

    def describe(self, call: ToolCall, tool: Tool) -> None:
        call.title, call.app = tool.title, self.app_of(tool)
        if isinstance(tool.source, LocalSource) and call.app == tool.source.name:
            call.app = THIS_DEVICE
        call.errand = bool(call.reply) and tool.source.is_workspace and tool.definition.name in ERRANDS
        if call.errand and isinstance(wanted := call.arguments.get("app"), str):
            call.app = self._app(tool.source, wanted)

    def _app(self, source: Source, wanted: str) -> str:
        """`wanted` is a tab's id, an app's name or an address."""
        guess = clip(wanted if "." in wanted else label(wanted), 60)
        if not isinstance(source, LocalSource):
            return f"{guess} · {source.name}"
        app = next((tab.app for tab in self._tabs or () if tab.id == wanted), None)
        app = app or (self._catalogue.find(wanted) if self._catalogue else None)
        return app.name if app else guess
