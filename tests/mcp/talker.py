"""A host that answers questions and keeps every message it gets, even those that an official client would drop."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2

from pagewire.wire.jsonrpc import MODERN_VERSION
from tests.support.host import Host, eventually, text_of

WIRES = ["legacy", MODERN_VERSION, "sse"]
CAPABLE = {"elicitation": {"form": {}}, "sampling": {}, "roots": {}}
ROOTS = {"roots": [{"uri": "file:///trips", "name": "Trips"}]}
SAMPLE = {"role": "assistant", "model": "none", "content": {"type": "text", "text": "Lisbon."}}


class Talker(Host):
    def __init__(self, http, url, wire, capabilities, name):
        super().__init__(http, url, MODERN_VERSION if wire == MODERN_VERSION else "legacy", capabilities)
        self.wire, self.name = wire, name
        self.heard = []
        self.meta = {}
        self.responses = {}
        self.tasks = set()

    def spawn(self, coroutine):
        self.tasks.add(task := asyncio.create_task(coroutine))
        return task

    def told(self, method):
        """The `params` of each question or notification with this method."""
        return [message.get("params", {}) for message in self.heard if message["method"] == method]

    async def hears(self, method, count=1):
        await eventually(lambda: len(self.told(method)) >= count)
        return self.told(method)

    async def answer(self, question):
        if question["method"] == "elicitation/create":
            fields = question["params"]["requestedSchema"]["properties"]
            return {"action": "accept", "content": dict.fromkeys(fields, self.name)}
        return ROOTS if question["method"] == "roots/list" else SAMPLE

    async def reply(self, question):
        await self.send({"jsonrpc": "2.0", "id": question["id"], "result": await self.answer(question)})

    def take(self, message):
        if "method" not in message:
            self.responses[message["id"]].set_result(message)
            return
        self.heard.append(message)
        if "id" in message:
            self.spawn(self.reply(message))

    async def read(self, response):
        if response.headers.get("content-type", "").startswith("application/json"):
            return self.take(json.loads(await response.aread()))
        async for line in response.aiter_lines():
            if line.startswith("data: {"):
                self.take(json.loads(line[5:]))
            elif line.startswith("data: ") and self.wire == "sse":
                self.url = str(response.url.join(line[6:]))
        return None

    async def exchange(self, message):
        """The response to one request."""
        response = self.responses[message["id"]] = asyncio.get_running_loop().create_future()
        try:
            async with self.http.stream("POST", self.url, json=message, headers=self.headers_for(message)) as stream:
                await self.read(stream)
            assert response.done() or self.wire == "sse", f"HTTP {stream.status_code} held no response"
            return await asyncio.shield(response)
        except asyncio.CancelledError:
            if not self.modern and not self.http.is_closed:
                await self.notify("notifications/cancelled", requestId=message["id"])
            raise

    async def notify(self, method, **params):
        await self.send({"jsonrpc": "2.0", "method": method, "params": params})

    async def once(self, method, **params):
        """The first response, which may be `input_required`."""
        meta = self.meta | params.get("_meta", {})
        return await self.exchange(self.body(method, params | ({"_meta": meta} if meta else {})))

    async def request(self, method, **params):
        response = await self.once(method, **params)
        while (result := response.get("result", {})).get("resultType") == "input_required":
            self.heard += result["inputRequests"].values()
            answers = {key: await self.answer(question) for key, question in result["inputRequests"].items()}
            response = await self.once(method, **params, inputResponses=answers, requestState=result["requestState"])
        return response

    async def result(self, method, **params):
        response = await self.request(method, **params)
        assert "result" in response, response
        return response["result"]

    async def text(self, tool, /, **arguments):
        return text_of(await self.result("tools/call", name=tool, arguments=arguments))

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.result("tools/list"))["tools"]}

    async def set_level(self, level):
        if self.modern:
            self.meta["io.modelcontextprotocol/logLevel"] = level
        else:
            await self.result("logging/setLevel", level=level)

    async def open_stream(self):
        request = self.http.build_request("GET", self.url, headers=self.headers)
        response = await self.http.send(request, stream=True)
        assert response.status_code == 200
        self.spawn(self.read(response))

    async def listen(self, *uris):
        """From now on, hears of list changes and of these resources."""
        if self.modern:
            lists = {f"{name}ListChanged": True for name in ("tools", "prompts", "resources")}
            self.spawn(self.once("subscriptions/listen", notifications=lists | {"resourceSubscriptions": uris}))
            await self.hears("notifications/subscriptions/acknowledged")
            return
        if self.wire == "legacy":
            await self.open_stream()
        for uri in uris:
            await self.result("resources/subscribe", uri=uri)

    async def greet(self):
        version = "2025-11-25"
        if self.wire == "sse":
            version = "2024-11-05"
            self.url = stream = self.url.removesuffix("mcp") + "sse"
            await self.open_stream()
            await eventually(lambda: self.url != stream)
        client = {"name": self.name, "version": "1"}
        hello = {"protocolVersion": version, "capabilities": self.capabilities, "clientInfo": client}
        self.server = await self.result("initialize", **hello)
        self.headers["MCP-Protocol-Version"] = version
        await self.notify("notifications/initialized")

    async def keep_session(self, response):
        if "mcp-session-id" in response.headers:
            self.headers["Mcp-Session-Id"] = response.headers["mcp-session-id"]


@asynccontextmanager
async def talker(url, wire=MODERN_VERSION, capabilities=CAPABLE, name="employee"):
    # Loading the certificate store would cost more than most of these tests.
    async with httpx2.AsyncClient(timeout=120, verify=False) as http:
        host = Talker(http, url, wire, capabilities, name)
        http.event_hooks["response"].append(host.keep_session)
        try:
            if not host.modern:
                await host.greet()
            yield host
        finally:
            for task in host.tasks:
                task.cancel()
            await asyncio.gather(*host.tasks, return_exceptions=True)
