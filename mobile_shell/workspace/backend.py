"""The workspace as a `Backend`."""

from mobile_shell.errors import ShellError
from mobile_shell.tabs import Tab
from mobile_shell.workspace.names import inner_name
from mobile_shell.workspace.reach import Reach
from mobile_shell.workspace.router import Router
from mobile_shell.workspace.tools import OwnTools, definitions
from pagewire.backend import Channel, Peer, Target
from pagewire.wire.jsonrpc import Message


class Workspace:
    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.own = OwnTools(reach)
        self.definitions = definitions(reach.read_only)
        self.listed: dict[tuple[str, str], set[str]] = {}
        """By tab and kind, the names that hosts were shown in another form."""

    def open(self, peer: Peer) -> Channel:
        return Router(self, peer)

    def unwrap(self, name: str, arguments: Message) -> tuple[str, Message]:
        """The tool and the arguments that a call comes to. Raises `ShellError`."""
        if name != "call_tool":
            return name, arguments
        inner, given = arguments.get("name"), arguments.get("arguments")
        if not isinstance(inner, str) or inner in self.definitions:
            raise ShellError('"name" must be the name of an app\'s tool, as list_tools gives it.')
        if given is not None and not isinstance(given, dict):
            raise ShellError('"arguments" must be a JSON object.')
        return inner, given or {}

    def locate(self, name: str, kind: str) -> tuple[Tab, str]:
        """The tab that has a tool or prompt, and its name there. Raises `ShellError`."""
        prefix, found, _ = name.partition("__")
        if not found:
            raise ShellError(f'There is no "{name[:100]}". The names of apps\' {kind} have the form app__name.')
        tab = self.own.tab(prefix)
        if tab.id != prefix:
            raise ShellError(f'"{prefix}" is open as "{tab.id}", so the names of its {kind} start with {tab.id}__.')
        if tab.status == "login" and not tab.tools:
            raise ShellError(f"{tab.id}: {tab.detail}")
        inner = inner_name(prefix, name, tab.tools if kind == "tools" else ())
        if listed := self.listed.get((prefix, kind)):
            inner = inner if inner in tab.tools else inner_name(prefix, name, listed)
        return tab, inner

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target | str:
        try:
            name, arguments = self.unwrap(name, arguments)
            if own := self.definitions.get(name):
                return Target(own, arguments, free=name != "close_app" or self.own.opened(arguments.get("app")))
            await self.locate(name, "tools")[0].settled()
            tab, inner = self.locate(name, "tools")
        except ShellError as problem:
            return str(problem)
        found = await self.own.backend(tab).target(inner, arguments, fresh=fresh)
        if isinstance(found, str):
            return found
        # An approval binds the definition, so with this in it none outlives the login that it was given under.
        login = {"name": name, "pagewire/login": self.reach.epoch(found.origin)}
        return Target(found.tool | login, arguments, found.origin, found.user)
