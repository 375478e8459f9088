"""The workspace as a `Backend`."""

from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.tabs import Tabs
from mobile_shell.workspace.directory import Directory
from mobile_shell.workspace.policy import Policy
from mobile_shell.workspace.router import Router
from mobile_shell.workspace.tools import OwnTools
from pagewire.backend import Channel, Peer, Target
from pagewire.wire.jsonrpc import Message


class Workspace:
    """One MCP server made of the tabs that a policy allows, with tools of its own to open more."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, policy: Policy) -> None:
        self._directory = Directory(catalogue, tabs, policy)
        self._own = OwnTools(self._directory)

    def open(self, peer: Peer) -> Channel:
        return Router(self._directory, self._own, peer)

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target:
        directory = self._directory
        name, arguments = self._own.unwrap(name, arguments)
        if own := self._own.definitions.get(name):
            return Target(own, arguments, free=name != "close_app" or self._own.opened(arguments.get("app")))
        await directory.locate(name, "tools")[0].settled()
        tab, inner = directory.locate(name, "tools")
        found = await directory.backend(tab).target(inner, arguments, fresh=fresh)
        # An approval binds the definition, so with this in it none outlives the login that it was given under.
        login = {"name": name, "pagewire/login": directory.policy.grant.epochs.get(found.origin, 0)}
        return Target(found.tool | login, arguments, found.origin, found.user)
