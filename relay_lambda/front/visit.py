"""One host's HTTP request to one share, in any of MCP's three transports."""

import asyncio
import re
import time
from urllib.parse import parse_qs

from pagewire.wire import jsonrpc
from pagewire.wire.access import READS
from pagewire.wire.jsonrpc import INVALID_REQUEST, Message
from pagewire.wire.limits import MAX_REQUEST, MIB
from pagewire.wire.tokens import digest, random_id, session_of
from relay_lambda.audit import Place, audit
from relay_lambda.front import legacy, messages, modern
from relay_lambda.front.directory import App
from relay_lambda.front.errors import Failed, Rejected, not_found
from relay_lambda.front.exchange import Errand, Exchange
from relay_lambda.front.reply import EVENTS, JSON, Reply, event
from relay_lambda.front.request import Request
from relay_lambda.front.switchboard import Switchboard
from relay_lambda.front.transfer import Ending

MAX_OPEN = 2000
MAX_OPEN_BYTES = 128 * MIB
"""Both are for one app."""

_OVER_LIMIT = f"The request is over the limit of {MAX_REQUEST // MIB} MiB."
_CHANNEL = re.compile(r"[A-Za-z0-9_-]{22}")
_OUTCOMES = {"share": "revoked", "channel": "no session"} | {
    end: end for end in ("ok", "error", "denied", "cancelled", "reload", "idle")
}

OldStreams = dict[tuple[str, str], Reply]
"""The 2024-11-05 streams that this process holds, by share and channel."""


class Visit:
    def __init__(self, board: Switchboard, old_streams: OldStreams, token: str, request: Request, reply: Reply) -> None:
        self._board, self._old_streams, self._request, self._reply = board, old_streams, request, reply
        self._token, self._digest = token, digest(token)
        self._app: App
        self._obstacle: Failed | None = None
        self._size = 0

    async def serve(self, endpoint: str, messages_path: str) -> None:
        """`endpoint` is `mcp`, `sse` or `messages`. Raises `Rejected`."""
        session = session_of(self._token)
        try:
            found = session and await self._board.directory.find(session, self._digest)
        except Failed as failure:
            return await self._turn_away(failure)
        if not found:
            raise not_found()
        self._app = app = found
        if app.requests >= MAX_OPEN:
            return await self._turn_away(Failed("busy", f"The app has {MAX_OPEN} requests open, which is the limit."))
        app.requests += 1
        try:
            return await self._route(endpoint, messages_path)
        finally:
            app.requests -= 1
            app.request_bytes -= self._size

    async def _route(self, endpoint: str, messages_path: str) -> None:
        request = self._request
        if request.method == "POST":
            return await self._post(endpoint)
        session = request.header(b"mcp-session-id")
        if request.method == "GET" and session:
            return await self._stream(self._on_channel("stream", session))
        if request.method == "GET" and endpoint == "sse":
            return await self._old_stream(messages_path)
        if request.method == "DELETE" and session:
            return await self._delete(self._on_channel("close", session))
        if request.method == "DELETE" and (host := self._host()):
            return await self._delete({"kind": "stop", "token": self._token, "host": host})
        raise Rejected(405, "This is an MCP server's address. Add it to an MCP host, which will POST to it.")

    async def _turn_away(self, failure: Failed) -> None:
        """Answer a request that cannot be taken on. A small one is read, so that the answer can carry its id."""

        def admit(size: int) -> None:
            if size > MIB // 16 or self._request.method != "POST":
                raise Rejected(429, str(failure), jsonrpc.INTERNAL_ERROR)

        value = messages.parse(await self._request.body(self._board.clocks.body, admit))
        if isinstance(value, list) or not messages.is_request(messages.check(value)):
            raise Rejected(429, str(failure), jsonrpc.INTERNAL_ERROR)
        is_modern = modern.is_modern(self._request.header(b"mcp-protocol-version"), value)
        self._board.log.count("CallsFailed")
        await self._reply.whole(200, jsonrpc.dumps(jsonrpc.failure(value, str(failure), modern=is_modern)))

    def _admit(self, size: int) -> None:
        # A body that is somewhat too large is still read, so that its call can fail with its own id.
        if size > 2 * MAX_REQUEST:
            raise Rejected(413, f"{_OVER_LIMIT} The call did not run.", INVALID_REQUEST)
        if self._app.request_bytes - self._size + size > MAX_OPEN_BYTES:
            text = f"The app's open requests are at the limit of {MAX_OPEN_BYTES // MIB} MiB. The call did not run."
            raise Rejected(429, text, jsonrpc.INTERNAL_ERROR)
        self._app.request_bytes += size - self._size
        self._size = size

    async def _post(self, endpoint: str) -> None:
        request, reply = self._request, self._reply
        body = await request.body(self._board.clocks.body, self._admit)
        if len(body) > MAX_REQUEST:
            self._obstacle = Failed("limit", _OVER_LIMIT, advice="Send less at a time.")
        body = body.removeprefix(b"\xef\xbb\xbf")
        value = messages.parse(body)
        if endpoint == "messages":
            return await self._old_post(value, body)
        is_modern = modern.is_modern(request.header(b"mcp-protocol-version"), value)
        # Only a host that names event streams gets one: `*/*` is what a client sends that has not thought about it.
        accept = request.headers.get(b"accept", b"").lower()
        takes_events = EVENTS in accept
        if isinstance(value, list) and not is_modern:
            return await self._batch(messages.check_batch(value), takes_events)

        message = messages.check(value)
        envelope = self._modern(message) if is_modern else self._legacy(message)
        errand = self._errand(message, body, envelope)
        only_events = takes_events and JSON not in accept and b"*/*" not in accept
        envelope["sse"] = takes_events = takes_events or errand.stream
        if messages.is_request(message):
            reply.stream_type = EVENTS if takes_events else JSON
            reply.expects_one = is_modern and not (errand.stream or only_events or modern.asks_for_news(message))
        ending = await self._carry(message, errand)
        if ending.code is not None and message.get("method") == "initialize":
            reply.headers = [header for header in reply.headers if header[0] != b"mcp-session-id"]
        status = modern.STATUSES.get(ending.code or 0, 200) if is_modern else 200
        return await reply.last(status, ending.message, as_event=only_events)

    def _modern(self, message: Message) -> Message:
        envelope: Message = {"kind": "modern", "token": self._token}
        if params := modern.check(message, self._request.scope["headers"]):
            envelope["params"] = params
        if host := self._host():
            envelope["host"] = host
        return envelope

    def _host(self) -> str | None:
        host = self._request.header(b"pagewire-host")
        return host and digest(host)

    def _legacy(self, message: Message) -> Message:
        if message.get("method") == "initialize" and "id" in message:
            session = legacy.new_session(self._token, message)
            self._reply.headers.append((b"mcp-session-id", session.encode()))
            return self._on_channel("legacy", session)
        if not (named := self._request.header(b"mcp-session-id")):
            text = "The header Mcp-Session-Id is missing. Send initialize first, and repeat the id that it returns."
            raise Rejected(400, text, INVALID_REQUEST, messages.id_of(message))
        return self._on_channel("legacy", named)

    def _on_channel(self, kind: str, session: str) -> Message:
        channel, init = legacy.read_session(self._token, session)
        return {"kind": kind, "token": self._token, "channel": channel, "init": init}

    def _errand(self, message: Message, body: bytes, envelope: Message) -> Errand:
        method, is_modern = message.get("method"), envelope["kind"] == "modern"
        stream = is_modern and method == "subscriptions/listen" and "id" in message
        if stream:
            self._let_idle(envelope)
        if message.get("params", True) is None:
            # Some hosts write null for no params, which the SDKs refuse.
            del message["params"]
            body = jsonrpc.dumps(message)
        return Errand(self._digest, envelope, body, method is None or method in READS, stream, is_modern)

    def _let_idle(self, envelope: Message) -> None:
        if idle := self._board.clocks.idle:
            envelope["idle"] = max(1, round(idle * 1000))

    async def _carry(self, message: Message, errand: Errand) -> Ending:
        """Take one message to the app. A request that fails on the way comes back with an answer all the same."""
        is_request = messages.is_request(message)
        try:
            ending = await self._exchange(errand)
        except Failed as failure:
            self._board.log.count("CallsFailed")
            if not is_request:
                if self._obstacle:
                    raise Rejected(413, _OVER_LIMIT, INVALID_REQUEST) from None
                return Ending("failed")
            self._audit(message, failure.outcome)
            return _answer(message, errand, str(failure))
        taken = ending.end == "ok" and "onStream" in errand.envelope
        if is_request:
            self._audit(message, "accepted" if taken else _OUTCOMES.get(ending.end, "error"), ending.place)
        if ending.message:
            return ending
        if ending.end in ("share", "channel") and not self._reply.started:
            raise not_found()
        if not is_request or taken or ending.end == "cancelled":
            return ending
        # With no answer at all, a host would wait for ever.
        return _answer(message, errand, str(Failed("", "The app ended the call without an answer.", may_have_run=True)))

    async def _exchange(self, errand: Errand) -> Ending:
        if self._obstacle:
            raise self._obstacle
        # On the old transport a POST may find a reloaded app before its stream does.
        patient = errand.envelope["kind"] == "legacy" and "onStream" in errand.envelope
        give_up = time.monotonic() + self._board.clocks.brief if patient else 0
        while True:
            ending = await Exchange(self._board, self._app, errand, self._reply).run()
            if ending.end != "channel" or time.monotonic() >= give_up:
                self._app.doubted |= ending.end == "share"
                return ending
            await asyncio.sleep(self._board.clocks.probe / 10)

    def _audit(self, request: Message, outcome: str, place: Place | None = None) -> None:
        method = request["method"]
        name = (request.get("params") or {}).get("name") if method == "tools/call" else None
        log, tool = self._board.log, name if isinstance(name, str) else None
        audit(log, "call", self._app.row, self._digest, self._request.source, outcome, method, tool, place)
        log.count("Calls")

    async def _batch(self, batch: list[Message], takes_events: bool) -> None:
        reply, envelope = self._reply, self._legacy({}) | {"sse": takes_events}
        if any(map(messages.is_request, batch)):
            reply.stream_type = EVENTS if takes_events else JSON

        async def carry(message: Message) -> bytes:
            ending = await self._carry(message, self._errand(message, jsonrpc.dumps(message), dict(envelope)))
            if takes_events and ending.message:
                await reply.message(ending.message)
            return b"" if takes_events else ending.message

        answers = []
        self._app.requests += len(batch)
        try:
            for result in await asyncio.gather(*map(carry, batch), return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result
                answers += [result] if result else []
        finally:
            self._app.requests -= len(batch)
        await reply.last(200, b"[%b]" % b",".join(answers) if answers else b"")

    async def _stream(self, envelope: Message) -> None:
        reply, old = self._reply, "onStream" in envelope
        if not old:
            self._let_idle(envelope)
        reply.stream_type = EVENTS
        try:
            # An old stream carries answers. If its app vanished with some owing, only its end can tell the host.
            ending = await self._exchange(Errand(self._digest, envelope, b"", not old, stream=True, cancellable=True))
        except Failed as failure:
            if old and not reply.started:
                raise Rejected(503, failure.reason) from None
            ending = Ending("failed")
        if reply.started:
            return await reply.last(200, ending.message)
        if ending.end in ("share", "channel"):
            raise not_found()
        # Official clients take this status as final, where any other makes them try again.
        raise Rejected(405, "There is no stream for now. Changes will come with the next reply.")

    async def _delete(self, envelope: Message) -> None:
        try:
            ending = await self._exchange(Errand(self._digest, envelope, repeatable=True))
        except Failed:
            return await self._reply.whole(202)
        if ending.end in ("share", "channel"):
            raise not_found()
        return await self._reply.whole(200)

    async def _old_stream(self, messages_path: str) -> None:
        channel = random_id()
        self._reply.greeting = event(f"{messages_path}?sessionId={channel}".encode(), b"endpoint")
        self._old_streams[self._digest, channel] = self._reply
        try:
            await self._stream({"kind": "stream", "token": self._token, "channel": channel, "onStream": True})
        finally:
            del self._old_streams[self._digest, channel]

    async def _old_post(self, value: object, body: bytes) -> None:
        query = parse_qs(self._request.scope["query_string"].decode("latin-1"))
        if not _CHANNEL.fullmatch(channel := query.get("sessionId", [""])[0]):
            raise not_found()
        for message in messages.check_batch(value) if isinstance(value, list) else [messages.check(value)]:
            envelope = {"kind": "legacy", "token": self._token, "channel": channel, "onStream": True}
            own_body = body if message is value else jsonrpc.dumps(message)
            if failure := (await self._carry(message, self._errand(message, own_body, envelope))).message:
                # Hosts read answers only from the stream, which on Lambda is in another process.
                if not (stream := self._old_streams.get((self._digest, channel))):
                    return await self._reply.whole(424, failure)
                await stream.message(failure)
        return await self._reply.whole(202)


def _answer(request: Message, errand: Errand, text: str) -> Ending:
    answer = jsonrpc.failure(request, text, modern=errand.envelope["kind"] == "modern")
    return Ending("failed", jsonrpc.dumps(answer), jsonrpc.INTERNAL_ERROR if "error" in answer else None)
