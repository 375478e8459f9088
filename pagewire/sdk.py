"""An official Python SDK server as a backend. The SDK serves each channel, in whichever era it opens with."""

import asyncio
import copy
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Self

import anyio
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.mcpserver import MCPServer
from mcp.server.runner import serve_dual_era_loop
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import ValidationError

from pagewire.backend import SHARE_KEY, Channel, OwnPeer, Peer, Target
from pagewire.sdk_internals import lowlevel_server
from pagewire.sdk_results import lost_a_number
from pagewire.validation import check_arguments
from pagewire.wire import jsonrpc
from pagewire.wire.failures import FATE_KEY, Failure, as_app_error, marks_of
from pagewire.wire.jsonrpc import Message

logger = logging.getLogger("pagewire")

AnyServer = Server[Any] | MCPServer[Any]

_LIST_AGE = 5
_MAX_PAGES = 1000
_LISTER = {jsonrpc.VERSION_KEY: jsonrpc.MODERN_VERSION, jsonrpc.CAPABILITIES_KEY: {}}


class _Output:
    """The SDK's write stream, handing each message straight to the peer."""

    def __init__(self, peer: Peer) -> None:
        self.peer: Peer | None = peer

    async def send(self, item: SessionMessage, /) -> None:
        if self.peer:
            related = item.metadata.related_request_id if isinstance(item.metadata, ServerMessageMetadata) else None
            message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
            if lost_a_number(jsonrpc.member(message, "result")):
                failure = Failure("bad_result", "The result is not JSON: it holds NaN or an infinity.", "ran")
                message = failure.response(message | {"method": "tools/call"}, modern="resultType" in message["result"])
            elif FATE_KEY in marks_of(message):
                message = as_app_error(message)
            self.peer.deliver(message, related)
        # A handler that reports in a tight loop must not starve the link.
        await asyncio.sleep(0)

    async def aclose(self) -> None:
        """The peer learns of the end from the channel."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _without_share(message: Message) -> Message:
    """The message as its host wrote it."""
    params = dict(jsonrpc.member(message, "params"))
    if SHARE_KEY not in jsonrpc.member(params, "_meta"):
        return message
    if meta := {key: value for key, value in params.pop("_meta").items() if key != SHARE_KEY}:
        params["_meta"] = meta
    return message | {"params": params}


class _Channel:
    def __init__(self, peer: Peer) -> None:
        self.output = _Output(peer)
        self._input, self.input = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)

    def send(self, message: Message) -> None:
        if not (peer := self.output.peer):
            return
        message = _without_share(message)
        try:
            self._input.send_nowait(SessionMessage(jsonrpc_message_adapter.validate_python(message, by_name=False)))
        except ValidationError:
            if "method" in message and "id" in message:
                failure = Failure("invalid", "This is not a JSON-RPC request.", rpc_code=jsonrpc.INVALID_REQUEST)
                peer.deliver(failure.response(message, modern=False))

    async def hold(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        """The innermost middleware. Another tool may have blocked the loop since the gate let this call through."""
        startable = asyncio.Event()
        while ctx.method == "tools/call" and not startable.is_set():
            if not (peer := self.output.peer) or ctx.request_id is None:
                raise MCPError(jsonrpc.INTERNAL_ERROR, "The call was cancelled.")
            peer.when_startable(ctx.request_id, startable.set)
            if not startable.is_set():
                await startable.wait()
                # The loop may have been blocked again since.
                startable.clear()
        return await call_next(ctx)

    def close(self) -> None:
        self.output.peer = None
        self._input.close()


class SdkBackend:
    """The `Backend` of a Python program. Each channel is one run of the SDK's own message loop."""

    def __init__(self, server: Server[Any], lifespan_state: object, *, converts: bool = False) -> None:
        """A server that `converts` gives each argument the type of its function's parameter."""
        self._server, self._lifespan_state, self._converts = server, lifespan_state, converts
        self._serving: dict[asyncio.Task[None], _Channel] = {}
        self._tools: dict[str, Message] = {}
        self._listed = -math.inf

    @classmethod
    @asynccontextmanager
    async def of(cls, server: AnyServer) -> AsyncIterator[Self]:
        """Enters the server's lifespan, once for all channels."""
        inner = lowlevel_server(server) if isinstance(server, MCPServer) else server
        if not isinstance(inner, Server):
            raise TypeError(f"expected an MCPServer or a Server of the mcp package, not {type(server).__name__}")
        async with inner.lifespan(inner) as state:
            backend = cls(inner, state, converts=inner is not server)
            try:
                yield backend
            finally:
                for channel in backend._serving.values():
                    channel.close()
                await asyncio.gather(*backend._serving)

    def open(self, peer: Peer) -> Channel:
        channel = _Channel(peer)
        task = asyncio.create_task(self._serve(channel))
        self._serving[task] = channel
        task.add_done_callback(self._serving.pop)
        return channel

    async def _serve(self, channel: _Channel) -> None:
        try:
            options = self._server.create_initialization_options(NotificationOptions(True, True, True))
            # A copy has the same handlers, and leaves the program's own server as it is.
            server = copy.copy(self._server)
            server.middleware = [*server.middleware, channel.hold]
            await serve_dual_era_loop(
                server, channel.input, channel.output, lifespan_state=self._lifespan_state, init_options=options
            )
        except Exception:
            logger.exception("The server failed")
        peer = channel.output.peer
        channel.close()
        if peer:
            peer.lost("The app's server failed.")

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target:
        # A Python server can change its tools without a word, so a decision about access never rests on an old list.
        if fresh or name not in self._tools or time.monotonic() > self._listed + _LIST_AGE:
            self._tools, self._listed = await self._list_tools(), time.monotonic()
        if tool := self._tools.get(name):
            check = partial(check_arguments, tool.get("inputSchema"), arguments, rounds=self._converts)
            return Target(tool, arguments, check=check)
        names = ", ".join(list(self._tools)[:50]) or "none"
        raise Failure("no_tool", f"There is no tool named {name[:100]!r}. The tools are: {names}.")

    async def _list_tools(self) -> dict[str, Message]:
        tools: dict[str, Message] = {}
        cursor: Message = {}
        for _ in range(_MAX_PAGES):
            reply = OwnPeer()
            channel = self.open(reply)
            channel.send({"jsonrpc": "2.0", "id": 0, "method": "tools/list", "params": {"_meta": _LISTER, **cursor}})
            try:
                page = (await reply.response).get("result", {})
            finally:
                channel.close()
            tools |= {tool["name"]: tool for tool in page.get("tools", ())}
            if page.get("nextCursor") is None:
                break
            cursor = {"cursor": page["nextCursor"]}
        return tools
