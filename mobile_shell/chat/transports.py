"""The two ways in which the official client reaches a source: in this process, or over HTTP."""

import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import ValidationError

from pagewire.backend import Backend, Channel, Peer
from pagewire.network import http_client
from pagewire.wire import jsonrpc
from pagewire.wire.exact import stringify, well_formed
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, RequestId, member
from pagewire.wire.limits import MAX_RESULT, MIB
from pagewire.wire.tokens import random_id, session_of

# It logs each request's URL at INFO, and a share's URL is its key.
logging.getLogger("httpx2").setLevel(logging.WARNING)

HOST_HEADER = "Pagewire-Host"
_MAX_EVENT = MAX_RESULT + MIB
_TIMEOUT = httpx2.Timeout(15, read=660)
_BRIEF = 5

Streams = tuple[Any, Any]
"""What a `mcp.client.Transport` yields. The SDK has no public name for it."""

# The official client turns an HTTP error with no JSON-RPC body into an `MCPError` that only its message tells apart.
BARE_NOT_FOUND = "Not Found"
BARE_HTTP_ERROR = "Server returned an error response"


class InProcess:
    """A backend as a transport. Each request gets a channel of its own, as the 2026-07-28 protocol has it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._channels: dict[RequestId, Channel] = {}
        self._parked: set[str] = set()
        self._inbox, self._read = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Streams]:
        async with self:
            with self._read:
                yield self._read, self

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
        if message.get("method") == "notifications/cancelled":
            self._end(message["params"]["requestId"])
        elif "method" in message and "id" in message:
            self._parked.discard(member(message, "params").get("requestState", ""))
            channel = self._channels[message["id"]] = self._backend.open(_Request(self, message))
            channel.send(message)

    def receive(self, request: Message, message: Message) -> None:
        if request["id"] not in self._channels:
            return
        if isinstance(state := member(message, "result").get("requestState"), str):
            self._parked.add(state)
        try:
            # A page that cuts a string may leave half an emoji, which nothing after this could encode.
            text = well_formed(stringify(message))
            self._inbox.send_nowait(SessionMessage(jsonrpc_message_adapter.validate_json(text, by_name=False)))
        except ValidationError:
            if "method" not in message:
                failure = Failure("bad_result", "The app's answer is not JSON-RPC.", "ran")
                self.receive(request, failure.response(request, modern=True))
        if "method" not in message:
            self._end(request["id"])

    def abandon(self) -> None:
        """Cancel the pages' handlers that still wait for an answer from the user."""
        while self._parked:
            farewell = jsonrpc.notification("notifications/pagewire/abandoned", {"requestState": self._parked.pop()})
            channel = self._backend.open(_Request(self, {"id": None}))
            channel.send(farewell)
            channel.close()

    def _end(self, request_id: RequestId) -> None:
        if channel := self._channels.pop(request_id, None):
            channel.close()

    async def aclose(self) -> None:
        for request_id in list(self._channels):
            self._end(request_id)
        self._inbox.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class _Request(Peer):
    def __init__(self, transport: InProcess, request: Message) -> None:
        self._transport, self._request = transport, request

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        self._transport.receive(self._request, message)

    def lost(self, reason: str) -> None:
        if "method" in self._request:
            self.deliver(Failure("lost", reason, "unknown").response(self._request, modern=True))


class OverHttp:
    def __init__(self, url: str, token: str = "") -> None:
        self.url, self.token = url, token
        self.status = 0
        """Of the last answer to a POST. The official client leaves it out of its errors."""
        self._host = random_id()

    def _client(self, **_: Any) -> httpx2.AsyncClient:
        async def sign(request: httpx2.Request) -> None:
            request.headers.setdefault(HOST_HEADER, self._host)

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST" or response.status_code == 401:
                self.status = response.status_code

        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return http_client(headers=headers, timeout=_TIMEOUT, event_hooks={"request": [sign], "response": [note]})

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Streams]:
        self.status = 0
        if urlsplit(self.url).path.rstrip("/").endswith("/sse"):
            factory: Any = self._client
            async with sse_client(self.url, httpx_client_factory=factory, max_sse_event_size=_MAX_EVENT) as streams:
                yield streams
            return
        async with (
            self._client() as http,
            streamable_http_client(
                self.url, http_client=http, max_sse_event_size=_MAX_EVENT, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    @property
    def relay(self) -> str | None:
        """The relay that this is a share of, going by the shape of its address."""
        base, _, last = self.url.rstrip("/").rpartition("/")
        before, _, token = base.rpartition("/")
        if last != "mcp":
            return None
        return before if session_of(token) else base if session_of(self.token) else None

    async def stop(self) -> None:
        """Tell a Pagewire relay to cancel this host's calls: on Lambda it cannot see a connection close."""
        # Later calls carry another value, so that a slow DELETE cannot hit them.
        host, self._host = self._host, random_id()
        if not self.relay:
            return
        with suppress(httpx2.HTTPError, ValueError):
            async with self._client() as http:
                # To any other server, a DELETE may mean something else.
                health = (await http.get(f"{self.relay}/health", timeout=_BRIEF)).json()
                if isinstance(health, dict) and {"socket", "originAllowed"} <= health.keys():
                    await http.delete(self.url, headers={HOST_HEADER: host}, timeout=_BRIEF)
