"""An app whose every frame a test writes, for what a real one would never do."""

import asyncio
import json

from websockets.asyncio.client import connect

from pagewire.wire import tokens
from pagewire.wire.failures import CODE_KEY, FATE_KEY, marks_of
from pagewire.wire.frames import pack, unpack
from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY, dumps

BOTH = "application/json, text/event-stream"


class Puppet:
    def __init__(self, relay, *, origin=None, socket=None, **row):
        self._socket_url, self._origin = socket or f"ws{relay.removeprefix('http')}/socket", origin
        resume = tokens.random_id()
        self.session = tokens.session_id(resume)
        self.token = tokens.new_token(self.session)
        self.digest = tokens.digest(self.token)
        self.url = f"{relay}/{self.token}/mcp"
        self.row = {"resume": resume, "load": "first", "kind": "page", "shares": {self.digest: 0}} | row
        self.rev = 0

    async def __aenter__(self):
        self.greeting = await self.dial()
        return self

    async def __aexit__(self, *_):
        self.socket.transport.abort()

    async def dial(self, **changes):
        self.socket = await connect(self._socket_url, origin=self._origin, max_queue=None)
        return await self.hello(**changes)

    async def hello(self, **changes):
        self.row |= changes
        self.rev += 1
        await self.send({"t": "hello", "v": 1, "rev": self.rev}, dumps(self.row))
        return (await self.expect("welcome", "stale", "error"))[0]

    async def code(self):
        await self.send({"t": "code", "id": "1", "resume": self.row["resume"], "share": self.digest})
        return (await self.expect("coded"))[0]["code"]

    async def send(self, header, payload=b""):
        await self.socket.send(pack(header, payload), text=True)

    async def expect(self, *kinds):
        """The next frame of one of these types."""
        async with asyncio.timeout(60):
            while True:
                header, payload = unpack(await self.socket.recv(decode=False))
                if header["t"] in kinds:
                    return header, payload

    async def request(self):
        """The next request's header, with its `envelope` and `body`."""
        header, payload = await self.expect("req")
        envelope, _, body = payload.partition(b"\n")
        return header | {"envelope": json.loads(envelope), "body": body}

    async def say(self, request, kind, payload=b"", **fields):
        await self.send({"t": kind, "x": request["x"], "to": request["to"], **fields}, payload)

    async def answer(self, request, text="done", i=0):
        result = {"content": [{"type": "text", "text": text}]}
        await self.say(request, "res", dumps({"jsonrpc": "2.0", "id": 1, "result": result}), i=i, end="ok")


def modern(method="tools/call", accept=BOTH, **params):
    """The `json` and `headers` of a 2026-07-28 request."""
    params = ({"name": "look"} if method == "tools/call" else {}) | params
    params["_meta"] = {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: {}} | params.get("_meta", {})
    headers = {"accept": accept, "mcp-protocol-version": MODERN_VERSION, "mcp-method": method}
    return {
        "json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
        "headers": headers | ({"mcp-name": params["name"]} if "name" in params else {}),
    }


def last_message(response):
    return json.loads(response.text.strip().rpartition("\n")[2].removeprefix("data: "))


def said(response):
    """The text of the last message, whether it is a tool's result or an error."""
    last = last_message(response)
    return last["error"]["message"] if "error" in last else last["result"]["content"][0]["text"]


def marks(message):
    """A failure's code and fate."""
    return marks_of(message)[CODE_KEY], marks_of(message)[FATE_KEY]


def failed(response):
    return marks(last_message(response))
