"""Reading one kind of list from every tab."""

import asyncio
import contextlib
from collections.abc import Callable

from mobile_shell.model.tab import Tab
from mobile_shell.workspace.tab_channel import TabChannel
from mobile_shell.workspace.tab_index import TabIndex
from pagewire.wire.jsonrpc import Message

LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
MAX_PAGES = 1000


async def gather(
    index: TabIndex, channel: Callable[[Tab], TabChannel], method: str, params: Message
) -> list[tuple[Tab, Message]]:
    """Every item with its tab. A page that is slow or stuck does not hold up the others."""

    async def read(tab: Tab) -> list[Message]:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(tab.timeouts.answer):
                await index.tabs.sleeper.listable(tab)
                if (page := tab.document) and index.backend(tab).serving:
                    page.lists[method] = await _pages(channel(tab), method, params)
                    return page.lists[method]
        if method == "tools/list":
            return list(tab.tools.values())
        return tab.slept.lists.get(method, []) if tab.slept else []

    def listed(tab: Tab) -> bool:
        return index.backend(tab).listed() is not None

    def allowed(tab: Tab, item: Message) -> bool:
        return method != "tools/list" or not index.policy.denial(tab, item.get("name"))

    tabs = index.covered()
    lists = await asyncio.gather(*map(read, tabs))
    found = ((tab, item) for tab, items in zip(tabs, lists, strict=True) if listed(tab) for item in items)
    return [(tab, item) for tab, item in found if allowed(tab, item)]


async def _pages(channel: TabChannel, method: str, params: Message) -> list[Message]:
    items: list[Message] = []
    cursor: Message = {}
    for _ in range(MAX_PAGES):
        result = await channel.fetch(method, params | cursor)
        if isinstance(page := result.get(LISTS[method]), list):
            items += [item for item in page if isinstance(item, dict)]
        if not result.get("nextCursor"):
            break
        cursor = {"cursor": result["nextCursor"]}
    return items
