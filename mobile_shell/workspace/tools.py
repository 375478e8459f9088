"""The workspace's own tools. Hosts send their definitions to the model on every turn, so those are short."""

from mobile_shell.apps import App, web_address
from mobile_shell.errors import ShellError
from mobile_shell.tab_backend import TabBackend
from mobile_shell.tabs import Tab
from mobile_shell.workspace.names import outer_item
from mobile_shell.workspace.reach import Reach
from pagewire.wire.access import is_read_only
from pagewire.wire.jsonrpc import Message


def _tool(name: str, description: str, properties: dict[str, str], required: list[str], reads: bool) -> Message:
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    tool = {
        "name": name,
        "description": description,
        "inputSchema": schema | ({"required": required} if required else {}),
    }
    return tool | ({"annotations": {"readOnlyHint": True}} if reads else {})


def definitions(read_only: bool) -> dict[str, Message]:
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
    """Each returns JSON for the agent, or raises `ShellError`."""

    def __init__(self, reach: Reach) -> None:
        self._reach, self._shell = reach, reach.shell
        self._opened: set[str] = set()

    def tabs(self) -> list[Tab]:
        return [tab for tab in self._shell.tabs if self._reach.covers(tab)]

    def backend(self, tab: Tab) -> TabBackend:
        return TabBackend(tab, self._reach.objection)

    def tab(self, name: str) -> Tab:
        """The covered tab with that id, or else the first of the app with that name."""
        tabs = self.tabs()
        if tab := next((tab for tab in tabs if tab.id == name), None):
            return tab
        app = self._shell.find_app(name)
        if tab := next((tab for tab in tabs if app and tab.app.id == app.id), None):
            return tab
        if app and self._reach.lost_login(app):
            raise ShellError(f'The login in "{app.id}" changed, so it left this share. open_app asks the user again.')
        listed = ", ".join(tab.id for tab in tabs) or "none"
        raise ShellError(f'"{name[:100]}" is not open. Open it with open_app. Open now: {listed}.')

    def opened(self, name: object) -> bool:
        """Whether this agent opened that tab, so that closing it takes nothing from the user."""
        try:
            return self.tab(str(name)).key in self._opened
        except ShellError:
            return False

    async def run(self, name: str, arguments: Message) -> object:
        if name == "list_apps":
            return self._list_apps()
        app = arguments.get("app")
        if name == "list_tools" and not app:
            return {"tools": [tool for tab in self.tabs() for tool in await self._tools_or_none(tab)]}
        if not isinstance(app, str) or not (app := app.strip()):
            raise ShellError('"app" must be the name of an app, as list_apps gives it.')
        if name == "close_app":
            self._shell.close(tab := self.tab(app))
            return {"closed": tab.id}
        return await self._describe(await self._open(app) if name == "open_app" else self.tab(app))

    def _list_apps(self) -> Message:
        tabs, reach = self.tabs(), self._reach
        apps = {app.id: app for app in self._shell.apps if reach.names(app) or reach.lost_login(app)}
        apps |= {tab.app.id: tab.app for tab in tabs}

        def entry(app: App) -> Message:
            mine = [{"tab": tab.id, "status": tab.status} for tab in tabs if tab.app.id == app.id]
            note = "The login changed. open_app asks the user again." if reach.lost_login(app) and not mine else ""
            fields = {"app": app.id, "name": app.name, "description": app.description, "url": app.url, "note": note}
            return {key: value for key, value in fields.items() if value} | {"tabs": mine}

        return {"apps": [entry(app) for app in apps.values()]}

    async def _open(self, wanted: str) -> Tab:
        shell, reach = self._shell, self._reach
        before = set(shell.tabs)
        tab = next((tab for tab in self.tabs() if wanted in (tab.id, tab.url)), None)
        if not tab:
            if not shell.find_app(wanted) and not any(mark in wanted for mark in ".:/"):
                names = ", ".join(app.id for app in shell.apps if reach.names(app)) or "none"
                raise ShellError(f'There is no app "{wanted[:100]}". Give a URL, or one of: {names}.')
            app, url = shell.resolve(wanted)
            if url == web_address(app.url):
                tab = next((tab for tab in self.tabs() if tab.app.id == app.id), None)
            if not tab:
                # Even within a named app another address needs the user's word, since loading one can do things.
                free = reach.names(app) and url == web_address(app.url)
                tab = shell.visit(app, url) if free else await reach.request(app, url)
        if tab not in before:
            self._opened = {other.key for other in shell.tabs if other.key in self._opened} | {tab.key}
        elif tab.status in ("error", "refused"):
            tab.reload()
        shell.select(tab)
        return tab

    async def _describe(self, tab: Tab) -> Message:
        await tab.settled()
        if not tab.closed and not self._reach.covers(tab):
            then = "The user must sign in to it in the shell. Then " if tab.status == "login" else ""
            raise ShellError(
                f'The login in "{tab.id}" changed, so it left this share. {then}open_app asks the user again.'
            )
        document = self.backend(tab).document()
        if isinstance(document, str) or tab.status != "ready":
            raise ShellError(f"{tab.id}: {document if tab.status == 'ready' else tab.detail}")
        anonymous = {"note": "Nobody is logged in. Tools may need the user to sign in to this app in the shell."}
        found = {"app": tab.id, "title": tab.title, "tools": await self._tools_or_none(tab)}
        return found | (anonymous if document.declared and not document.user else {})

    async def _tools_or_none(self, tab: Tab) -> list[Message]:
        await tab.settled()
        document = self.backend(tab).document()
        tools = () if isinstance(document, str) or not self._reach.covers(tab) else document.tools.values()
        return [outer_item(tab.id, tool) for tool in tools if not self._reach.read_only or is_read_only(tool)]
