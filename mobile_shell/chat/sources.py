"""One place that tools come from, and the official client's connection to it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client import Transport
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

from mobile_shell.chat.results import clip
from mobile_shell.chat.saved import Choices
from mobile_shell.chat.transports import BARE_NOT_FOUND, InProcess
from mobile_shell.words import local
from pagewire.backend import SEAL_KEY, Backend, Inspection, Preview
from pagewire.wire.jsonrpc import METHOD_NOT_FOUND, Message
from pagewire.wording import Text, text_of

LIST_TIME = 15
CALL_TIME = 630
"""A little over the relay's own limit, whose error says more."""
MAX_ITEMS = 2000
THIS_DEVICE = Text("This device", "本机")
_MAX_PAGES = 200
_CLIENT_INFO = types.Implementation(name="pagewire-chat", title="Pagewire chat", version="1")

# For hosts that ignore list changes. Chat lists before each step, and `call_tool` would reach a switched-off tool.
_INDIRECT_TOOLS = {"list_tools", "call_tool"}


class Offline(Exception):
    """Nothing was sent. Its text is in both languages."""


@dataclass(frozen=True)
class Destination:
    """Where a write would run, as whom, and what a form would add to it. The user allows all of that."""

    origin: str = ""
    user: str | None = None
    unlisted: Message = field(default_factory=dict)
    preview: Preview | None = None


class Prompter(Protocol):
    """Puts a source's questions to the user."""

    async def elicit(self, asker: str, params: types.ElicitRequestParams) -> types.ElicitResult: ...

    async def sample(
        self, asker: str, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.ErrorData: ...


def first_cause(trouble: BaseException) -> BaseException:
    while isinstance(trouble, BaseExceptionGroup):
        trouble = trouble.exceptions[0]
    return trouble


class Source:
    """An MCP server that chat uses, with its tools as last listed. It connects when it is first asked for them."""

    def __init__(self, source_id: str, choices: Choices, prompter: Prompter, on_change: Callable[[], None]) -> None:
        self.id, self.choices = source_id, choices
        self.status: Literal["connecting", "online", "offline"] = "connecting"
        self.problem = ""
        self.instructions = ""
        self.tools: dict[str, types.Tool] = {}
        self.is_workspace = False
        """Whether it is a shell, this one or another, with tools of its own that open apps."""
        self._prompter, self._on_change = prompter, on_change
        self._client: Client | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._retire = asyncio.Event()
        self._calls = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self._refresh: asyncio.Task[None] | None = None

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def is_share(self) -> bool:
        """Whether a Pagewire relay stands between chat and the tools."""
        return False

    @property
    def has_ended(self) -> bool:
        """Whether it is a share that was last answered as unknown."""
        return False

    def _transport(self) -> Transport:
        raise NotImplementedError

    async def destination(self, tool: str, arguments: Message) -> Destination | None:
        """None if the source itself asks the user when it must. Raises `Failure` if the call would be refused."""
        return Destination()

    async def aliases(self, tool: str, arguments: Message) -> tuple[str, ...]:
        """The other names by which a policy may know a tool."""
        return ()

    async def stop(self) -> None:
        """Called after calls were cancelled."""

    @property
    def client(self) -> Client:
        if not self._client:
            raise Offline(self.problem or Text("It is offline.", "已离线。"))
        return self._client

    async def call(
        self, tool: str, arguments: Message, on_progress: ProgressFnT, seal: str | None = None
    ) -> types.CallToolResult:
        """`seal` is that of the preview which the user approved."""
        meta: Any = None if seal is None else {SEAL_KEY: seal}
        self._calls += 1
        self._idle.clear()
        try:
            return await self.client.call_tool(tool, arguments, CALL_TIME, on_progress, meta=meta)
        finally:
            self._calls -= 1
            if not self._calls:
                self._idle.set()
                self._became_idle()

    def refresh(self) -> asyncio.Task[None]:
        """Connect if need be, and list the tools. It never fails: see `status`."""
        if not self._refresh or self._refresh.done():
            self._refresh = asyncio.create_task(self._list_tools())
        return self._refresh

    async def fresh(self) -> None:
        """Wait for a list that was asked for after this moment."""
        if self._refresh and not self._refresh.done() and self._client:
            await asyncio.wait([self._refresh])
        await asyncio.wait([self.refresh()])

    async def offers(self) -> list[types.Resource | types.ResourceTemplate | types.Prompt]:
        """What can be attached to a message."""
        client, found = self.client, []
        if client.server_capabilities.prompts:
            found += await _pages(client.list_prompts, "prompts")
        if client.server_capabilities.resources:
            found += await _pages(client.list_resources, "resources")
            found += await _pages(client.list_resource_templates, "resource_templates")
        return found

    async def close(self) -> None:
        tasks = [task for task in (self._refresh, *self._holders) if task]
        self._client = None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def explain(self, trouble: BaseException) -> str:
        """In English for the model. `words.local` gives it in the user's language."""
        trouble = first_cause(trouble)
        if isinstance(trouble, TimeoutError | RequestTimeoutError):
            return Text("It does not answer.", "没有响应。")
        if isinstance(trouble, ConnectionClosedError | httpx2.TransportError | OSError):
            return Text("It cannot be reached. Check the network.", "无法连接，请检查网络。")
        if isinstance(trouble, Offline):
            return text_of(trouble)
        if isinstance(trouble, MCPError):
            return clip(str(trouble), 400)
        return Text("It does not answer as an MCP server does.", "它的响应不符合 MCP 协议。")

    async def _list_tools(self) -> None:
        try:
            async with asyncio.timeout(LIST_TIME):
                try:
                    tools = await _pages((self._client or await self._connect()).list_tools, "tools")
                except MCPError:
                    if self.status != "online":
                        raise
                    # A server that restarted has forgotten its legacy sessions.
                    tools = await _pages((await self._connect()).list_tools, "tools")
        except Exception as trouble:
            self.status, self.problem, self.tools = "offline", self.explain(trouble), {}
            self._disconnect()
        else:
            listed = {tool.name: tool for tool in tools}
            self.is_workspace = {"open_app", *_INDIRECT_TOOLS} <= listed.keys()
            hidden = _INDIRECT_TOOLS if self.is_workspace else ()
            self.tools = {name: tool for name, tool in listed.items() if name not in hidden}
            self.status, self.problem = "online", ""
        self._on_change()

    def _disconnect(self) -> None:
        self._client = None
        self._retire.set()

    async def _connect(self) -> Client:
        self._disconnect()
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._retire = asyncio.Event()
        self._holders.add(holder := asyncio.create_task(self._hold(ready, self._retire)))
        holder.add_done_callback(self._holders.discard)
        try:
            self._client = client = await ready
        except asyncio.CancelledError:
            holder.cancel()
            raise
        self.instructions = client.instructions or ""
        self._connected(client)
        return client

    def _connected(self, client: Client) -> None:
        pass

    def _became_idle(self) -> None:
        pass

    async def _hold(self, ready: asyncio.Future[Client], retire: asyncio.Event) -> None:
        """The client must be entered and left by one task."""

        async def elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
            return await self._prompter.elicit(self.name, params)

        async def sample(
            context: object, params: types.CreateMessageRequestParams
        ) -> types.CreateMessageResult | types.ErrorData:
            return await self._prompter.sample(self.name, params)

        try:
            async with Client(
                self._transport(),
                client_info=_CLIENT_INFO,
                elicitation_callback=elicit,
                sampling_callback=sample,
                cache=None,
                # A write that ran must not be reported as failed because its result has the wrong shape.
                validate_tool_results=False,
            ) as client:
                ready.set_result(client)
                await retire.wait()
                # A list that failed is no reason to cut off a call that is under way.
                await self._idle.wait()
        except Exception as trouble:
            if not ready.done():
                ready.set_exception(trouble)
            elif retire is self._retire:
                self._client = None


async def _pages(lister: Callable[..., Awaitable[Any]], key: str) -> list[Any]:
    items: list[Any] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        try:
            page = await lister(cursor=cursor)
        except MCPError as refusal:
            # The client also gives this code to a plain HTTP 404.
            if refusal.code == METHOD_NOT_FOUND and refusal.message != BARE_NOT_FOUND:
                break
            raise
        items += getattr(page, key)
        if (cursor := page.next_cursor) is None or len(items) >= MAX_ITEMS:
            break
    return items[:MAX_ITEMS]


class LocalSource(Source):
    """The shell's own tabs."""

    def __init__(self, backend: Backend, choices: Choices, prompter: Prompter, on_change: Callable[[], None]) -> None:
        super().__init__("", choices, prompter, on_change)
        self._backend = backend
        self._in_process: InProcess | None = None

    @property
    def name(self) -> str:
        return local(THIS_DEVICE)

    def _transport(self) -> Transport:
        self._in_process = InProcess(self._backend)
        return self._in_process.connect()

    def _became_idle(self) -> None:
        if self._in_process:
            self._in_process.abandon()

    async def aliases(self, tool: str, arguments: Message) -> tuple[str, ...]:
        return (await self._backend.target(tool, arguments, fresh=False)).aliases

    async def destination(self, tool: str, arguments: Message) -> Destination | None:
        target = await self._backend.target(tool, arguments, fresh=True)
        if target.free:
            return None
        found = (await target.check() if target.check else None) or Inspection()
        return Destination(target.origin, target.user, found.unlisted, found.preview)
