"""The workspace's own tools. Hosts send their definitions to the model on every turn, so those are short."""

import asyncio
from functools import cache

from mobile_shell.model.apps import App, web_address
from mobile_shell.model.errors import ShellError
from mobile_shell.model.logins import login_changed
from mobile_shell.model.readiness import engine_problem
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import TooManyTabs
from mobile_shell.workspace.names import outer_item
from mobile_shell.workspace.page_tools import advice_for, withheld
from mobile_shell.workspace.tab_index import TabIndex
from pagewire.wire.access import is_read_only
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member
from pagewire.wire.tickets import SUFFIX

_MAX_TICKETS = 100


def _tool(name: str, description: str, properties: dict[str, str], required: list[str], reads: bool) -> Message:
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    tool = {
        "name": name,
        "description": description,
        "inputSchema": schema | ({"required": required} if required else {}),
    }
    return tool | ({"annotations": {"readOnlyHint": True}} if reads else {})


@cache
def _definitions(read_only: bool) -> dict[str, Message]:
    """In a read-only share `call_tool` reaches only tools that read, and is marked so."""
    app = {"app": "string"}
    tools = [
        _tool("list_apps", "List the user's web apps and open tabs.", {}, [], True),
        _tool("open_app", "Open an app by name or URL. Returns its tools.", app, ["app"], read_only),
        _tool("close_app", "Close an app's tab.", app, ["app"], False),
        _tool("list_tools", "List the tools of open apps.", app, [], True),
        _tool("call_tool", "Call an app's tool.", {"name": "string", "arguments": "object"}, ["name"], read_only),
    ]
    return {tool["name"]: tool for tool in tools}


class OwnTools:
    """The tools that list, open and close apps. Each returns JSON for the agent, or raises `Failure`."""

    def __init__(self, index: TabIndex) -> None:
        self._index, self._policy = index, index.policy
        self._catalogue, self._tabs = index.catalogue, index.tabs
        self._opened: set[str] = set()
        self._carried: dict[str, str] = {}
        """By ticket, the tool behind each call of `call_tool` that the next page is to answer."""

    @property
    def definitions(self) -> dict[str, Message]:
        return _definitions(self._policy.read_only)

    def unwrap(self, name: str, arguments: Message) -> tuple[str, Message]:
        """The tool and the arguments that a call comes to, which differ for `call_tool`."""
        if name == f"call_tool{SUFFIX}" and (tool := self._carried.get(str(arguments.get("ticket")))):
            return tool + SUFFIX, arguments
        if name != "call_tool":
            return name, arguments
        inner, given = arguments.get("name"), arguments.get("arguments")
        if not isinstance(inner, str) or inner in self.definitions:
            raise Failure("invalid", '"name" must be the name of an app\'s tool, as list_tools gives it.')
        if given is not None and not isinstance(given, dict):
            raise Failure("invalid", '"arguments" must be a JSON object.')
        return inner, given or {}

    def carry(self, ticket: str, params: Message) -> None:
        """Note the ticket that a call with these `params` returned. The relay redeems it under the host's name."""
        if (name := str(params.get("name"))).removesuffix(SUFFIX) != "call_tool":
            return
        self._carried[ticket] = self.unwrap(name, member(params, "arguments"))[0].removesuffix(SUFFIX)
        if len(self._carried) > _MAX_TICKETS:
            del self._carried[next(iter(self._carried))]

    def opened(self, name: object) -> bool:
        """Whether this agent opened that tab, so that closing it takes nothing from the user."""
        try:
            return self._index.tab(str(name)).key in self._opened
        except Failure:
            return False

    def app_name(self, wanted: object) -> str:
        """What the user calls the app that an `app` argument stands for. Empty if it stands for none."""
        if not isinstance(wanted, str):
            return ""
        try:
            return self._index.tab(wanted.strip()).app.name
        except Failure:
            pass
        try:
            return self._tabs.resolve(wanted)[0].name
        except ShellError:
            return ""

    async def run(self, name: str, arguments: Message) -> object:
        if name == "list_apps":
            return self._list_apps()
        app = arguments.get("app")
        if name == "list_tools" and not app:
            await asyncio.gather(*map(self._tabs.sleeper.listable, self._index.covered()))
            return {"tools": [tool for tab in self._index.covered() for tool in self._tools_or_none(tab)]}
        if not isinstance(app, str) or not (app := app.strip()):
            raise Failure("invalid", '"app" must be the name of an app, as list_apps gives it.')
        if name == "open_app":
            return await self._open_app(app)
        tab = self._index.tab(app)
        if name == "close_app":
            if tab.view.held or tab.on_recorded:
                raise Failure("denied", f'"{tab.id}" is a tab that the user has worked in, so only they can close it.')
            self._tabs.close(tab)
            return {"closed": tab.id}
        return await self._describe(tab)

    def _list_apps(self) -> Message:
        tabs, grant = self._index.covered(), self._policy.grant
        apps = {app.key: app for app in self._catalogue.apps if grant.names(app) or grant.has_dropped(app)}
        apps |= {tab.app.key: tab.app for tab in tabs}

        def entry(app: App) -> Message:
            mine = [{"tab": tab.id, "status": tab.status} for tab in tabs if tab.app.is_same(app)]
            note = "The login changed. open_app asks the user again." if grant.has_dropped(app) and not mine else ""
            if any(tab.app.is_same(app) and tab.document and tab.document.has_lapsed for tab in tabs):
                note = "Nobody was signed in at the last call."
            fields = {"app": app.id, "name": app.name, "description": app.description, "url": app.url, "note": note}
            return {key: value for key, value in fields.items() if value} | {"tabs": mine}

        return {"apps": [entry(app) for app in apps.values()]}

    async def _open_app(self, wanted: str) -> Message:
        before = set(self._tabs)
        try:
            tab = await self._tab_for(wanted)
        except ShellError as mistake:
            raise Failure("limit" if isinstance(mistake, TooManyTabs) else "invalid", str(mistake)) from None
        if tab not in before:
            self._opened = {other.key for other in self._tabs if other.key in self._opened} | {tab.key}
        elif tab.status in ("error", "refused") or tab.diagnosis.cause == "login_changed":
            tab.reload()
        self._tabs.select(tab)
        try:
            return await self._describe(tab)
        except Failure as failure:
            # The tab is open, whatever became of its page.
            raise failure.with_fate("ran") from None

    async def _tab_for(self, wanted: str) -> Tab:
        covered, grant = self._index.covered(), self._policy.grant
        listed = self._catalogue.find(wanted)
        if not listed and (tab := next((tab for tab in covered if wanted in (tab.id, tab.url)), None)):
            return tab
        if not listed and not any(mark in wanted for mark in ".:/"):
            names = ", ".join(app.id for app in self._catalogue.apps if grant.names(app)) or "none"
            raise Failure("invalid", f'There is no app "{wanted[:100]}".', advice=f"Give a URL, or one of: {names}.")
        app, url = self._tabs.resolve(wanted)
        if url != web_address(app.url):
            # Loading an address can do things, so even within a named app this counts as a write.
            return await self._policy.open(app, url)
        tabs = sorted((tab for tab in covered if tab.app.is_same(app)), key=lambda tab: tab.status != "ready")
        # The user may be at work on a page that has no tools, so that one is left where it is.
        if tab := next((tab for tab in tabs if tab.status != "no_tools" or tab.url == tab.home), None):
            self._tabs.recover(tab)
            return tab
        if self._policy.may_open(app):
            return self._tabs.visit(app, url, new=bool(tabs))
        return tabs[0] if tabs else await self._policy.open(app, url)

    async def _describe(self, tab: Tab) -> Message:
        await tab.settled()
        if not tab.closed and not self._policy.grant.covers(tab):
            raise login_changed(tab.id, signed_out=tab.status == "login")
        if tab.status != "ready":
            advice = advice_for(tab, self._catalogue)
            raise Failure("closed" if tab.closed else "unavailable", f"{tab.id}: {tab.detail}", advice=advice)
        document = self._index.backend(tab).document()
        anonymous = "Nobody is logged in. Tools may need the user to sign in to this app in the shell."
        refusal = withheld(self._policy.grant, tab, "read_page")
        notes = (
            (document.is_guest or document.has_lapsed) and anonymous,
            engine_problem(document),
            refusal and f"{refusal.reason} {refusal.advice}",
        )
        found = {"app": tab.id, "title": tab.title, "tools": self._tools_or_none(tab)}
        return found | ({"note": " ".join(str(note) for note in notes if note)} if any(notes) else {})

    def _tools_or_none(self, tab: Tab) -> list[Message]:
        tools = tab.tools.values() if self._index.backend(tab).listed() else ()
        allowed = (tool for tool in tools if not self._policy.denial(tab, tool.get("name")))
        return [outer_item(tab.id, tool) for tool in allowed if not self._policy.read_only or is_read_only(tool)]
