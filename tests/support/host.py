"""A host that speaks MCP over plain HTTP, for tests that look at statuses, bytes and single messages."""

import asyncio
import inspect
import itertools
import json
from contextlib import asynccontextmanager

import httpx2

from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY

ERAS = ["legacy", MODERN_VERSION]


async def eventually(condition, seconds=30):
    """Wait until `condition()`, which may be async, is true, and return its value."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)


def messages_in(response):
    if response.headers.get("content-type", "").startswith("application/json"):
        return [response.json()]
    return [json.loads(line[5:]) for line in response.text.split("\n") if line.startswith("data:") and line[5:].strip()]


def text_of(result):
    return result["content"][0]["text"]


class Host:
    def __init__(self, http, url, era, capabilities):
        self.http, self.url, self.modern, self.capabilities = http, url, era != "legacy", capabilities
        self.headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        self.ids = itertools.count(1)

    def body(self, method, params):
        if self.modern:
            envelope = {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: self.capabilities}
            params = params | {"_meta": envelope | params.get("_meta", {})}
        return {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}

    def headers_for(self, message):
        if not self.modern:
            return self.headers
        name = message["params"].get("name") or message["params"].get("uri")
        routing = {"MCP-Protocol-Version": MODERN_VERSION, "Mcp-Method": message["method"]}
        return self.headers | routing | ({"Mcp-Name": name} if name else {})

    async def send(self, message):
        """The HTTP response to one JSON-RPC message."""
        return await self.http.post(self.url, content=json.dumps(message), headers=self.headers_for(message))

    async def post(self, method, **params):
        return await self.send(self.body(method, params))

    async def request(self, method, **params):
        """The JSON-RPC response."""
        return messages_in(await self.post(method, **params))[-1]

    async def call(self, tool, **arguments):
        """A tool's result."""
        return (await self.request("tools/call", name=tool, arguments=arguments))["result"]

    @asynccontextmanager
    async def stream(self):
        """The messages of a legacy GET stream, or of a modern listen for tool changes."""
        if self.modern:
            body = self.body("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
            opening = self.http.stream("POST", self.url, json=body, headers=self.headers_for(body))
        else:
            opening = self.http.stream("GET", self.url, headers=self.headers)
        async with opening as response:
            assert response.status_code == 200
            messages = (json.loads(line[5:]) async for line in response.aiter_lines() if line.startswith("data: {"))
            if self.modern:
                assert (await anext(messages))["method"] == "notifications/subscriptions/acknowledged"
            yield messages


@asynccontextmanager
async def plain_host(url, era=MODERN_VERSION, capabilities=None):
    """A `Host`, initialized if it is legacy."""
    async with httpx2.AsyncClient(timeout=90) as http:
        host = Host(http, url, era, capabilities or {})
        if not host.modern:
            client = {"name": "test", "version": "1"}
            hello = await host.post(
                "initialize", protocolVersion="2025-11-25", capabilities=host.capabilities, clientInfo=client
            )
            host.headers |= {"Mcp-Session-Id": hello.headers["mcp-session-id"], "MCP-Protocol-Version": "2025-11-25"}
            await host.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        yield host
