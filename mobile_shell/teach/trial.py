"""Running a tool for its user, before it is saved or after. No agent can call it meanwhile."""

import base64
import mimetypes

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.errors import ShellError
from mobile_shell.model.tab import Tab
from mobile_shell.teach.editing import tool_of
from pagewire import adapters
from pagewire.backend import OwnPeer
from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member

TRIAL = "pagewire_trial"
"""The name that the tool has in the page while it is tried."""

_META = {
    jsonrpc.VERSION_KEY: jsonrpc.MODERN_VERSION,
    jsonrpc.CLIENT_KEY: {"name": "Pagewire", "version": "1"},
    jsonrpc.CAPABILITIES_KEY: {},
}


class _Caller(OwnPeer):
    def lost(self, reason: str) -> None:
        if not self.response.done():
            self.response.set_exception(Failure("lost", reason, "unknown"))


def form_schema(adapter: adapters.Adapter) -> Message:
    """A JSON Schema of the arguments that a person types, which are all but the files."""
    typed = {name: one for name, one in tool_of(adapter)[1].get("arguments", {}).items() if one["type"] != "file"}
    properties = {
        name: one | {"type": "array", "items": one | {"description": ""}, "enum": None} if one.get("list") else one
        for name, one in typed.items()
    }
    return {"properties": properties, "required": [name for name, one in typed.items() if not one.get("optional")]}


def file_value(name: str, content: bytes) -> Message:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return {"name": name, "type": kind, "base64": base64.b64encode(content).decode()}


async def try_tool(catalogue: Catalogue, tab: Tab, adapter: adapters.Adapter, arguments: Message) -> Message:
    """The tool's result, which may be an error. It really runs. Raises `ShellError` if it cannot start."""
    await tab.settled()
    if not (document := tab.document) or document.outdated:
        raise ShellError(
            f"{tab.app.name} is not ready. Load its page again, and sign in if it asks.",
            f"{tab.app.name}尚未就绪。请重新加载页面，如有提示请先登录。",
        )
    if document.busy or TRIAL in tab.refused:
        raise ShellError("A tool is running in this tab. Wait for it to end.", "此标签页中有工具正在运行，请等它结束。")
    _, tool = tool_of(adapter)
    hidden = tool | {"title": "Trial", "description": "The user is trying a tool. Agents cannot call it."}
    caller, request = _Caller(), {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    tab.refused.add(TRIAL)
    tab.use_engine(catalogue.tools.settings(tab.app, Adapter.of(adapter | {"tools": {TRIAL: hidden}})))
    channel = document.open(caller, lambda _: None)
    try:
        await document.tool(TRIAL)
        channel.send(request | {"params": {"name": TRIAL, "arguments": arguments, "_meta": _META}})
        response = await caller.response
    except Failure as failure:
        response = failure.response(request, modern=True)
    finally:
        channel.close()
        tab.use_engine(catalogue.tools.settings(tab.app))
        tab.refused.discard(TRIAL)
    text = str(member(response, "error").get("message"))
    return member(response, "result") or {"isError": True, "content": [{"type": "text", "text": text}]}
