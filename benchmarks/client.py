"""The one MCP client that times every contender: keep-alive HTTP with next to no work of its own."""

import asyncio
import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast
from urllib.parse import urlsplit

import httptools

from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY, Message

LEGACY = "2025-11-25"

_ids = itertools.count(1)


class Connection(asyncio.Protocol):
    """One socket, with one request at a time."""

    def __init__(self, url: str, era: str) -> None:
        self._url, self._era = urlsplit(url), era
        self.transport: asyncio.Transport | None = None
        self.session: str | None = None
        self.elapsed = 0.0
        """Seconds from the last request's first byte to its response's last."""
        self._body: list[bytes] = []
        self._done: asyncio.Future[float] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._parser = httptools.HttpResponseParser(self)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._done and not self._done.done():
            self._done.set_exception(ConnectionError("the server hung up"))

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"mcp-session-id":
            self.session = value.decode()

    def on_body(self, body: bytes) -> None:
        self._body.append(body)

    def on_message_complete(self) -> None:
        if self._done:
            self._done.set_result(time.perf_counter())

    async def post(self, message: Message) -> bytes:
        body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
        headers = {
            "Host": self._url.netloc,
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "MCP-Protocol-Version": self._era,
            "Mcp-Session-Id": self.session,
        }
        if self._era == MODERN_VERSION:
            headers |= {"Mcp-Method": message["method"], "Mcp-Name": message["params"].get("name")}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        request = f"POST {self._url.path} HTTP/1.1\r\n{lines}\r\n".encode() + body
        if not self.transport or self.transport.is_closing():
            # Servers close idle sockets. Opening one is not part of the call's time.
            await asyncio.get_running_loop().create_connection(lambda: self, "127.0.0.1", self._url.port or 80)
        assert self.transport
        self._body, self._done = [], asyncio.get_running_loop().create_future()
        began = time.perf_counter()
        self.transport.write(request)
        self.elapsed = await self._done - began
        return b"".join(self._body)

    async def request(self, method: str, **params: Any) -> Message:
        """The result. Raises unless the server gave one for this very request."""
        if self._era == MODERN_VERSION:
            params["_meta"] = {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: {}}
        number = next(_ids)
        body = await self.post({"id": number, "method": method, "params": params})
        # The response is the last event of a stream.
        response = json.loads(body if body.startswith(b"{") else body.rpartition(b"\ndata:")[2].partition(b"\n")[0])
        if response.get("id") != number or "result" not in response or response["result"].get("isError"):
            raise AssertionError(f"{method} failed: {str(response)[:500]}")
        return dict(response["result"])

    async def call(self, tool: str, **arguments: Any) -> str:
        return str((await self.request("tools/call", name=tool, arguments=arguments))["content"][0]["text"])


@asynccontextmanager
async def connections(url: str, count: int = 1, era: str = LEGACY) -> AsyncIterator[list[Connection]]:
    """Sockets that share one MCP session."""
    opened = [Connection(url, era) for _ in range(count)]
    try:
        if era == LEGACY:
            client = {"name": "bench", "version": "1"}
            await opened[0].request("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=client)
            await opened[0].post({"method": "notifications/initialized"})
            for connection in opened:
                connection.session = opened[0].session
        yield opened
    finally:
        for connection in opened:
            if connection.transport:
                connection.transport.close()
