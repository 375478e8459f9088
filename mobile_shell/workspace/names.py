"""What tabs' tools, prompts and resources are called in the workspace. A name depends on nothing but its own tab."""

import re
from collections.abc import Iterable

from mobile_shell.model.naming import tool_title
from mobile_shell.model.tabs import Tabs
from pagewire.wire.jsonrpc import Message
from pagewire.wire.tokens import digest

MAX_NAME = 64
_SCHEME = "pagewire://"
_UNSAFE = re.compile(r"[^a-zA-Z0-9_-]")


def outer_name(tab: str, name: str) -> str:
    """One name that a host dislikes can make it reject every tool, so the result is always of the plainest kind."""
    whole = f"{tab}__{name}"
    if len(whole) <= MAX_NAME and not _UNSAFE.search(name):
        return whole
    return f"{_UNSAFE.sub('_', whole)[: MAX_NAME - 7]}_{digest(ascii(name))[:6]}"


def inner_name(tab: str, outer: str, known: Iterable[str]) -> str:
    """The page's name for `outer`, given those that the page is known to have."""
    plain = outer[len(tab) + 2 :]
    if plain in known or outer[-7:-6] != "_":
        return plain
    return next((name for name in known if outer_name(tab, name) == outer), plain)


def describe(tabs: Tabs, outer: str) -> tuple[str, str]:
    """The app's name and the tool's title that a name in the workspace stands for. Both are empty for any other."""
    prefix, found, _ = outer.partition("__")
    tab = next((tab for tab in tabs if tab.id == prefix), None)
    app = tab.app if tab else next((app for app in tabs.apps if app.id == prefix), None)
    if not (found and app):
        return "", ""
    tools = tab.tools if tab else {}
    inner = inner_name(prefix, outer, tools)
    return app.name, tool_title(inner, tools.get(inner, {}))


def outer_uri(tab: str, uri: str) -> str:
    return f"{_SCHEME}{tab}/{uri}"


def split_uri(outer: str) -> tuple[str, str]:
    """The tab and the page's own URI. The tab is "" if `outer` names none."""
    tab, _, uri = outer.removeprefix(_SCHEME).partition("/")
    return (tab, uri) if outer.startswith(_SCHEME) else ("", outer)


def outer_item(tab: str, item: Message) -> Message:
    """An entry of a list, or of what was read."""
    for key in ("uri", "uriTemplate"):
        if key in item:
            return item | {key: outer_uri(tab, str(item[key]))}
    return item | {"name": outer_name(tab, str(item.get("name")))}


def outer_result(tab: str, result: Message) -> Message:
    """A result whose resources and links can be read through the workspace."""
    for key, rename in (("content", _block), ("messages", _prompt_message), ("contents", outer_item)):
        if isinstance(items := result.get(key), list):
            return result | {key: [rename(tab, item) if isinstance(item, dict) else item for item in items]}
    return result


def _prompt_message(tab: str, message: Message) -> Message:
    block = message.get("content")
    return message | {"content": _block(tab, block)} if isinstance(block, dict) else message


def _block(tab: str, block: Message) -> Message:
    # A host may fetch a web address by itself.
    if block.get("type") == "resource_link" and not str(block.get("uri")).startswith(("http:", "https:")):
        return outer_item(tab, block)
    return block
