"""The workspace as a `Backend`."""

from functools import partial

from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.tabs import Tabs
from mobile_shell.workspace.policy import Policy
from mobile_shell.workspace.router import Router
from mobile_shell.workspace.tab_index import TabIndex
from mobile_shell.workspace.tools import OwnTools
from pagewire.backend import Channel, Peer, Target
from pagewire.validation import check_arguments
from pagewire.wire.jsonrpc import Message


class Workspace:
    """One MCP server made of the tabs that a policy allows, with tools of its own to open more."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, policy: Policy) -> None:
        self._index = TabIndex(catalogue, tabs, policy)
        self._own = OwnTools(self._index)

    def open(self, peer: Peer) -> Channel:
        return Router(self._index, self._own, peer)

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target:
        index = self._index
        name, arguments = self._own.unwrap(name, arguments)
        if own := self._own.definitions.get(name):
            free = name != "close_app" or self._own.opened(arguments.get("app"))
            check = partial(check_arguments, own["inputSchema"], arguments)
            return Target(own, arguments, free=free, check=check, app=self._own.app_name(arguments.get("app")))
        tab, inner = index.locate(name, "tools")
        if tab.status in ("asleep", "loading"):
            await tab.settled()
            tab, inner = index.locate(name, "tools")
        found = await index.backend(tab).target(inner, arguments, fresh=fresh)
        # An approval binds the definition, so with these in it none outlives its login or its app.
        epochs, app = index.policy.grant.epochs, tab.app
        bound: Message = {"name": name, "pagewire/login": epochs.get(found.origin, 0)}
        if tab.id != app.id or app.key in epochs:
            # Otherwise the name says as much, and the choices that 0.1.0 stored still hold.
            bound["pagewire/app"] = [app.key, epochs.get(app.key, 0)]
        found.tool = found.tool | bound
        return found
