"""What the fuzzer feeds. Each target gives sound inputs, and a function that raises if one is handled wrongly."""

import base64
import contextlib
import json
from types import SimpleNamespace

from pagewire.wire import tokens
from pagewire.wire.exchanges import Exchanges
from pagewire.wire.failures import fate_of
from pagewire.wire.frames import BadFrame, pack, unpack
from pagewire.wire.headers import TO_APP, read
from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY, dumps
from pagewire.wire.limits import MAX_FRAME
from pagewire.wire.window import Window
from relay_lambda import codes
from relay_lambda.addresses import read_address, write_address
from relay_lambda.front import messages, modern_checks, session_ids
from relay_lambda.front.errors import HttpError
from relay_lambda.front.transfer import Transfer
from relay_lambda.headers import Moved, read_inbound
from relay_lambda.keys import Secret, tag
from relay_lambda.local.ingress import Ingress
from relay_lambda.local.json_log import JsonLog
from relay_lambda.origins import Origins
from relay_lambda.settings import Settings
from relay_lambda.sockets import SocketHandlers
from relay_lambda.store import ConnectionRow, SessionRow, Written

SIGNING = Secret.fixed(["secret"])
RESUME = "r" * 22
TOKEN = tokens.session_id(RESUME) + "t" * 22
DIGEST = tokens.digest(TOKEN)
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}, "clientInfo": {}}}


def frames():
    """Runs of frames, parted by a form feed, go to the socket handler, to a front and to an app."""
    row = SessionRow("session", 1, "old", "old", "page", None, None, {DIGEST: 0, "b" * 22: 5})
    store = SimpleNamespace(
        connection_row=lambda connection: ConnectionRow(),
        write_connection_row=lambda connection, connection_row: None,
        write_session=lambda new, may_open: Written(may_open, row if may_open else None),
        session=lambda session: row,
        count=lambda name, window: 1,
        write_code=lambda *_: True,
    )

    def post(connection, frame):
        assert len(frame) <= MAX_FRAME
        unpack(frame)

    settings, log = Settings(Origins(["*"])), JsonLog(lambda lines: "".join(lines).encode())
    sockets = SocketHandlers(settings, store, SimpleNamespace(post=post), SIGNING, Secret.fixed(["key"]), log)

    def check(data):
        now = 0
        clock = SimpleNamespace(now=lambda: now, steady=lambda: now)
        transfer = Transfer("a.1", "load", b"x" * 160_000, [], Window(clock.now), lambda: None)
        app = Exchanges(
            "load", lambda frame: None, lambda exchange, body: exchange.finish("ok", b"{}"), clock, clock.now
        )
        for frame in data.split(b"\f")[:20]:
            if chore := sockets.receive("app", "127.0.0.1", frame):
                chore()
            transfer.posted(["sent"] * len(transfer.due()))
            with contextlib.suppress(BadFrame):
                raw, payload = unpack(frame)
                if (header := read_inbound(raw)) and not isinstance(header, Moved):
                    transfer.receive(header, payload)
                if header := read(TO_APP, raw):
                    app.receive(header, payload)
        now = 1000
        app.sweep()

    route = {"x": "a.1", "to": write_address(SIGNING, "front", "app", "a.1"), "load": "load"}
    hello = {"resume": RESUME, "load": "load", "key": "key", "kind": "page", "user": "a", "shares": {DIGEST: 9}}
    runs = [
        [pack({"t": "hello", "v": 1, "rev": 2}, dumps(hello))],
        [pack({"t": "code", "id": "1", "resume": RESUME, "share": DIGEST}), pack({"t": "who"})],
        [pack({"t": "got", "n": 1, "echo": 28_200, "have": [2], "mark": 5, "since": 1} | route)],
        [pack({"t": "ack", "n": 0, "probe": True, "echo": 0, "have": [], "mark": 5, "until": 9} | route)],
        [pack({"t": "got", "n": 1} | route), pack({"t": "no", "why": "busy"} | route)],
        [pack({"t": "res", "i": 1, "end": "ok", "code": 1} | route), pack({"t": "res", "i": 0, "more": True} | route)],
        [
            pack({"t": "req", "i": 0, "of": 2, "done": [0]} | route, b'{"kind":"modern","ttl":5}\n'),
            pack({"t": "req", "i": 1, "of": 2} | route, b"{}"),
            pack({"t": "ack", "n": 1, "probe": True} | route),
            pack({"t": "cancel"} | route),
        ],
    ]
    return [b"\f".join(run) for run in runs], check


def secrets():
    """Tokens, session ids, reply addresses and codes. Nothing but the one that was issued may be accepted."""
    session, address = session_ids.new_session(TOKEN, INITIALIZE), write_address(SIGNING, "front", "app", "a.1")

    def check(data):
        text = data.decode(errors="surrogateescape")
        assert tokens.session_of(text) is None or (len(data) == 44 and text.isascii())
        assert (tokens.digest(text) == DIGEST) == (text == TOKEN)
        with contextlib.suppress(HttpError):
            session_ids.read_session(TOKEN, text)
            assert text == session
        with contextlib.suppress(BadFrame):
            read_address(SIGNING, text, "a.1")
            assert text == address
        code = codes.normalise(text)
        assert code is None or codes.normalise(code) == code
        # A host holds its token, so it can tag any session id that it likes.
        for content in (text, f"{'c' * 22}.{base64.urlsafe_b64encode(data).decode()}"):
            with contextlib.suppress(HttpError):
                channel, init = session_ids.read_session(TOKEN, f"{content}.{tag(TOKEN.encode(), content)}")
                assert json.loads(dumps({"channel": channel, "init": init}))["init"] == init

    sound = [TOKEN, session, session.rpartition(".")[0], address, "7g0-１vx", json.dumps(INITIALIZE["params"])]
    return [text.encode() for text in sound], check


def headers():
    """An HTTP request's header lines, an empty line, and its body."""
    origins, ingress = (
        Origins(["loopback", "https://*.a.example", "file:"]),
        Ingress("127.0.0.1", "https://a.example", ()),
    )

    def check(data):
        head, _, body = data.partition(b"\n\n")
        raw = [(name.lower(), value) for name, _, value in (line.partition(b": ") for line in head.split(b"\n"))]
        found = {name: value.decode("latin-1") for name, value in raw}
        origin, host = found.get(b"origin", "").lower(), found.get(b"host", "").lower()
        assert not origins.allow(origin) or not set(origin.partition("://")[2]) & set("/@ \n")
        assert not ingress.admits(host) or host.isascii()
        ingress.source("127.0.0.1", found.get(b"x-forwarded-for", ""))
        try:
            value = messages.parse(body)
            is_modern = modern_checks.is_modern(found.get(b"mcp-protocol-version"), value)
            for message in messages.check_batch(value) if isinstance(value, list) else [messages.check(value)]:
                dumps(message)
                if is_modern:
                    dumps(modern_checks.check(message, raw))
                    assert "id" not in message or modern_checks.wants_notifications(message) in (True, False)
                elif messages.is_request(message):
                    session_ids.read_session(TOKEN, session_ids.new_session(TOKEN, message))
        except HttpError as rejection:
            assert rejection.status == 400
            assert fate_of(json.loads(rejection.body())) != "ran"

    meta = {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: {}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "é", "_meta": meta}}
    routing = b"mcp-protocol-version: 2026-07-28\nmcp-method: tools/call\nmcp-name: =?base64?w6k=?=\nmcp-param-a: 1"
    place = b"host: localhost:1\norigin: https://x.a.example\nx-forwarded-for: 192.0.2.1, ::1"
    batch = [{"jsonrpc": "2.0", "method": "a", "params": {}}, {"jsonrpc": "2.0", "id": "1", "result": {}}]
    return [
        b"%b\n\n%b" % (head, dumps(body)) for head, body in ((routing, call), (place, INITIALIZE), (place, batch))
    ], check


TARGETS = {"frames": frames, "tokens": secrets, "headers": headers}
