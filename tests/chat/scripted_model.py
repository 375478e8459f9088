"""A scripted OpenAI-compatible server on loopback. It is no model: it plays the steps that a test gave it, in order."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.model import _learnt

KEY = "sk-scripted-0123456789"
DONE = b"data: [DONE]\n\n"
END = b""
"""Bytes in a step are sent as they are, and these end the response."""


@dataclass
class Refusal:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refuses(status, message="Refused", **more):
    return Refusal(status, {"error": {"message": message, **more}})


def busy(after, message="Rate limit reached", header="Retry-After"):
    return Refusal(429, {"error": {"message": message}}, {header: after, "Connection": "close"})


def event(data):
    return f"data: {json.dumps(data)}\n\n".encode()


def pieces(text, size=7):
    return [text[start : start + size] for start in range(0, len(text), size)]


def says(text, finish="stop"):
    """A step is a list of choices to stream. An Event among them holds the stream until it is set."""
    return [*({"delta": {"content": piece}} for piece in pieces(text)), {"delta": {}, "finish_reason": finish}]


def calls(*wanted, text=""):
    """Each call is (name, arguments). Their arguments stream in small pieces, interleaved."""
    step = says(text)[:-1]
    streams = []
    for index, (name, arguments) in enumerate(wanted):
        start = {"index": index, "id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
        step.append({"delta": {"tool_calls": [start]}})
        streams.append(pieces(arguments if isinstance(arguments, str) else json.dumps(arguments)))
    for place in range(max(map(len, streams))):
        for index, stream in enumerate(streams):
            if place < len(stream):
                step.append({"delta": {"tool_calls": [{"index": index, "function": {"arguments": stream[place]}}]}})
    return [*step, {"delta": {}, "finish_reason": "tool_calls"}]


def named(request, tool):
    [name] = [each["function"]["name"] for each in request["tools"] if each["function"]["name"].endswith(f"__{tool}")]
    return name


def cut(step):
    """The connection drops just before the step's end."""
    return step[:-1]


class ScriptedModel:
    def __init__(self):
        self.url = ""
        self.steps = []
        self.requests = []
        self.headers = []
        self.paths = []

    @property
    def endpoint(self):
        return Endpoint(self.url, "scripted-model", KEY)

    def will(self, *steps):
        """A step may be a function of the request."""
        self.steps += steps

    def tools(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request]["tools"]]

    def results(self, request=-1):
        return [message["content"] for message in self.requests[request]["messages"] if message["role"] == "tool"]

    def models(self, path, headers):
        return Refusal(200, {"data": [{"id": "scripted-model"}]}) if path == "/v1/models" else refuses(404)

    def reply(self, path, request):
        return malformed(request["messages"]) or self.next_step(request)

    def next_step(self, request):
        step = self.steps.pop(0) if self.steps else refuses(500, "No step")
        return step(request) if callable(step) else step

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            self.headers.append(headers := {n.lower(): v for n, _, v in (line.partition(": ") for line in lines)})
            method, path, _ = first.split()
            self.paths.append(path)
            if method == "GET":
                step = self.models(path, headers)
            else:
                self.requests.append(request := json.loads(await reader.readexactly(int(headers["content-length"]))))
                step = self.reply(path, request)
            await (self._refuse if isinstance(step, Refusal) else self._stream)(writer, step)
        writer.close()

    async def _refuse(self, writer, refusal):
        body = json.dumps(refusal.body).encode()
        head = f"HTTP/1.1 {refusal.status} X\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        head += "".join(f"{name}: {value}\r\n" for name, value in refusal.headers.items())
        writer.write(f"{head}\r\n".encode() + body)

    async def _stream(self, writer, step):
        async def write(data):
            writer.write(b"%x\r\n%s\r\n" % (len(data), data))
            await writer.drain()

        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n")
        writer.write(b"Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
        for choice in step:
            if isinstance(choice, asyncio.Event):
                await choice.wait()
            elif isinstance(choice, float):
                await asyncio.sleep(choice)
            elif isinstance(choice, bytes):
                await write(choice)
            else:
                await write(event({"object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}))
        if isinstance(step[-1], dict) and "finish_reason" in step[-1]:
            await write(DONE)
            await write(END)


def malformed(messages):
    """As strict as real providers: each call has an id of its own and JSON arguments, and its result comes next."""
    seen, awaited = set(), []
    for message in messages:
        if message["role"] == "tool":
            if not awaited or awaited.pop(0) != message["tool_call_id"] or not message["content"]:
                return refuses(400, "A tool message answers no call")
        elif awaited:
            return refuses(400, "A call has no result")
        for call in message.get("tool_calls", ()):
            if not call["id"] or call["id"] in seen or not isinstance(json.loads(call["function"]["arguments"]), dict):
                return refuses(400, "A call is malformed")
            seen.add(call["id"])
            awaited.append(call["id"])
    return refuses(400, "A call has no result") if awaited else None


@asynccontextmanager
async def scripted_model(model=None):
    model = model or ScriptedModel()
    server = await asyncio.start_server(model.serve, "127.0.0.1", 0)
    model.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    try:
        yield model
    finally:
        server.close()
        # The next server may get the same port.
        _learnt.clear()
