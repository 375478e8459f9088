"""What agents may not do in a tab in which the user is teaching a tool."""

from mobile_shell.model.naming import PAGE_TOOLS
from mobile_shell.model.tab import Tab
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member

_RUN_THE_PAGE = ("tools/call", "resources/read", "prompts/get", "completion/complete")


def check_teaching(tab: Tab, request: Message) -> None:
    """Raises `Failure` for what the recorder would take for the user's own doing, and for a tool on trial."""
    name = member(request, "params").get("name") if request["method"] == "tools/call" else None
    if str(name) in tab.refused:
        raise Failure("no_tool", "The user is trying this tool, and has not saved it.")
    if tab.on_recorded and request["method"] in _RUN_THE_PAGE and str(name) not in _engine_tools(tab):
        raise Failure("busy", "The user is teaching a tool in this tab.", advice="Try again in a minute.")


def _engine_tools(tab: Tab) -> set[str]:
    """The recorder knows the engine's requests, and passes over them."""
    engine = tab.document.engine if tab.document else {}
    adapted = {name for adapter in engine.get("adapters", ()) for name in adapter["tools"]}
    return adapted | (set(PAGE_TOOLS) if engine.get("pageTools") else set())
