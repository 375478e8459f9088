"""Plays the relay, the hosts, the server and the user against both languages' sessions, step by step."""

import json
from dataclasses import dataclass, field

from pagewire.wire.failures import CODE_KEY, FATE_KEY, marks_of
from pagewire.wire.frames import pack, unpack
from pagewire.wire.tokens import digest

TOOLS = {"write": {"name": "write"}, "look": {"name": "look", "annotations": {"readOnlyHint": True}}}
INIT = {"protocolVersion": "2025-11-25", "capabilities": {}}


@dataclass
class Exchange:
    x: str
    load: str
    request: dict | None
    chunks: dict = field(default_factory=dict)
    last: dict | None = None
    refusal: str | None = None
    since: int | None = None

    @property
    def end(self):
        return self.last and self.last["end"]

    @property
    def messages(self):
        return [json.loads(chunk) for _, chunk in sorted(self.chunks.items()) if chunk]

    @property
    def failure(self):
        """The code and the fate of the response."""
        marks = marks_of(self.messages[-1])
        return marks[CODE_KEY], marks[FATE_KEY]


class Driver:
    def __init__(self, processes):
        self._processes = processes
        self.exchanges, self.events, self.served, self.unanswered = {}, [], [], []
        self.socket = self.hello = self.load = self.by = None
        self.standing = None
        """The payload of `welcome`, where the relay has an issuer."""
        self.do("begin")
        self.do("tools", TOOLS)

    def do(self, *command):
        """Gives both sessions a command, and returns what it led to."""
        for process in self._processes:
            print(json.dumps(command), file=process.stdin, flush=True)
        python, page = (_comparable(json.loads(process.stdout.readline())) for process in self._processes)
        assert python == page, (
            f"after {command}: {[(python[key], page[key]) for key in page if python[key] != page[key]]}"
        )
        self.state, self.problem, self.shares = page["state"], page["problem"], page["shares"]
        self.questions, self.activity, self.memories = page["questions"], page["activity"], page["memories"]
        self.events += page["events"]
        for event in page["events"]:
            self._note(*event)
        return page["events"]

    def _note(self, kind, *details):
        if kind in ("connect", "disconnect"):
            self.socket, self.hello = "dialing" if kind == "connect" else None, None
        elif kind == "server":
            self.served.append(details[1])
            if "id" in details[1] and "method" in details[1]:
                self.unanswered.append(details)
        elif kind == "frame" and details[0]["t"] == "hello":
            self.hello, self.row = details[0], details[1]
            self.load, self.written = self.row["load"], details[0]["rev"]
        elif kind == "frame" and (exchange := self.exchanges.get(details[0].get("x"))):
            header, payload = details
            exchange.refusal = header.get("why")
            exchange.since = header.get("since", exchange.since)
            if header["t"] == "res":
                exchange.chunks[header["i"]] = payload if isinstance(payload, str) else json.dumps(payload)
                exchange.last = header if "end" in header else exchange.last

    def wait(self, seconds):
        """Time passes, and timers run."""
        return self.do("wait", int(seconds * 1000))

    def pass_time(self, seconds):
        """The same with a relay that answers heartbeats."""
        for _ in range(seconds // 5):
            self.wait(5)
            self.connect()

    def sleep(self, seconds):
        """Time passes, and timers stand still."""
        return self.do("sleep", int(seconds * 1000))

    def connect(self):
        if self.socket == "dialing":
            self.socket = "open"
            self.do("opened")
        if self.hello:
            hello, self.hello = self.hello, None
            self.frame({"t": "welcome", "rev": hello["rev"]}, json.dumps(self.standing) if self.standing else "")

    def set_policy(self, *, told=True, **rules):
        """The relay gets an issuer, or a new policy. Unless it is `told`, the app has to ask."""
        rev = self.standing["policy"]["rev"] + 1 if self.standing else 1
        self.standing = {"person": {"id": "ann", "name": "Ann"}, "policy": {"rev": rev, "by": "IT"} | rules}
        if told:
            self.heartbeat()

    def heartbeat(self):
        self.do("wake")
        while self.hello or self.socket == "dialing":
            self.connect()

    def frame(self, header, payload=""):
        return self.do("frame", pack(header, payload.encode()).decode()) if self.socket == "open" else []

    def share(self, access="ask", seconds=3600):
        self.do("share", access, seconds)
        self.connect()
        return self.shares[-1]

    def reload(self):
        self.do("load")
        self.unanswered.clear()
        self.connect()

    def send(self, envelope, body=None):
        exchange = Exchange(f"front.{len(self.exchanges)}", self.load, body if isinstance(body, dict) else None)
        self.exchanges[exchange.x] = exchange
        text = json.dumps(body) if isinstance(body, dict) else body or ""
        self.tell(exchange, "req", f"{json.dumps({'ttl': 600_000} | envelope)}\n{text}", i=0, of=1, by=self.by)
        return exchange

    def tell(self, exchange, kind, payload="", **fields):
        return self.frame({"t": kind, "x": exchange.x, "load": exchange.load, "to": "front", **fields}, payload)

    def request(self, token, method, params, era="modern", **envelope):
        eras = {
            "modern": {"kind": "modern", "host": "host"},
            "legacy": {"kind": "legacy", "channel": "http", "init": INIT},
            "sse": {"kind": "legacy", "channel": "sse", "onStream": True},
        }
        message = {"jsonrpc": "2.0", "id": len(self.exchanges), "method": method, "params": params}
        known = {"policy": self.standing["policy"]["rev"]} if self.standing else {}
        return self.send(known | eras[era] | {"token": token, "sse": True} | envelope, message)

    def call(self, token, tool="write", era="modern", **params):
        return self.request(token, "tools/call", {"name": tool, "arguments": {"a": 1}, **params}, era)

    def stream(self, token, era="sse", **envelope):
        own = {"channel": "sse", "onStream": True} if era == "sse" else {"channel": "http", "init": INIT}
        return self.send({"kind": "stream", "token": token} | own | envelope)

    def pair(self, token):
        return self.send({"kind": "pair", "share": digest(token), "check": "1234", "source": "here"})

    def respond(self, number=0, **reply):
        """The server answers one of its requests."""
        channel, request = self.unanswered.pop(number)
        self.do("deliver", channel, {"jsonrpc": "2.0", "id": request["id"], **(reply or {"result": {}})}, None)

    @property
    def runs(self):
        """The tool calls that reached the server."""
        return [message for message in self.served if message.get("method") == "tools/call"]


def _comparable(report):
    """Parses frames. Things that do not concern one another may happen in either order, so each is listed apart."""
    events = [_parsed(*event) for event in report["events"]]
    return report | {"events": sorted(events, key=_subject)}


def _parsed(kind, *details):
    if kind != "frame":
        return [kind, *details]
    header, payload = unpack(details[0].encode())
    body = json.loads(payload) if payload.startswith(b"{") and payload.endswith(b"}") else payload.decode()
    if header["t"] == "hello":
        del body["kind"]
    return [kind, header, body]


def _subject(event):
    if event[0] in ("server", "hangup"):
        return f"channel {event[1]:05}"
    if event[0] in ("done", "failed", "logged"):
        return f"outcome {event}"
    return f"exchange {event[1]['x']}" if event[0] == "frame" and "x" in event[1] else "link"
