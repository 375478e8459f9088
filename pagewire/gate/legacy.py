"""A legacy MCP session. It outlives its channel, which it rebuilds from what the host said earlier."""

import itertools
import random
from collections.abc import Callable
from typing import Any

from pagewire.activity import Outcome
from pagewire.gate.call import Call, encode
from pagewire.gate.conversation import LISTS, REOPEN_DELAY, Conversation
from pagewire.gate.guard import Guard
from pagewire.wire import jsonrpc
from pagewire.wire.access import verdict
from pagewire.wire.exchanges import MAX_EXCHANGES, End, Exchange
from pagewire.wire.failures import Failure, Fate
from pagewire.wire.jsonrpc import Message, RequestId, member
from pagewire.wire.lease import Lease
from pagewire.wire.limits import MIB
from pagewire.wire.tokens import random_id
from pagewire.wire.values import checked_answer

MAX_MISSED = 100
MAX_SUBSCRIPTIONS = 1000


class LegacyConversation(Conversation):
    """The conversation of one `Mcp-Session-Id`, or of one 2024-11-05 stream."""

    def __init__(self, guard: Guard, memory: dict[str, Any], save: Callable[[], None]) -> None:
        super().__init__(guard)
        self.memory, self._save = memory, save
        """What a rebuild needs and the session id lacks: `level`, `uris` and, on the old SSE transport, `init`."""
        self.init: Message | None = memory.get("init")
        self.stream: Exchange | None = None
        self._missed: dict[bytes, None] = {}
        self._replaying: dict[RequestId, str] = {}
        self._backlog: list[tuple[Message, Call | None]] = []
        self._asked: dict[RequestId, tuple[RequestId, RequestId | None]] = {}
        # A rebuilt server counts from the start again, and a late answer must not fit its new question.
        self._question_ids = itertools.count(int(random.random() * 2**30))

    def post(self, message: Message, exchange: Exchange) -> None:
        self.used = self.context.clock.now()
        method = message.get("method")
        if method is not None and "id" in message:
            return self._request(message, exchange)
        if method is None:
            if asked := self._asked.pop(message.get("id"), None):  # type: ignore[arg-type]
                self.send(checked_answer(message | {"id": asked[0]}))
        elif method == "notifications/cancelled":
            request_id = member(message, "params").get("requestId")
            if isinstance(request_id, str | int) and (call := self.calls.get(request_id)):
                self.abort(call, None)
        elif verdict(self.guard.share.access, method) == "run":
            self.send(message)
        return exchange.finish("ok")

    def _request(self, request: Message, exchange: Exchange) -> None:
        on_stream = exchange.envelope.on_stream
        # On the old SSE transport no session id says who the host is.
        exchange.envelope.init = exchange.envelope.init or self.init
        call = Call(request, exchange, self._emit if on_stream else None)
        if call.id in self.calls:
            reason = "A running request of this session has that id."
            self._turn_away(call, Failure("invalid", reason, rpc_code=jsonrpc.INVALID_REQUEST))
        elif len(self.calls) >= MAX_EXCHANGES:
            # On the old SSE transport a call outlives its exchange, so the limit on those does not hold it.
            self._turn_away(
                call, Failure("busy", f"This session has {MAX_EXCHANGES} calls running, which is the limit.")
            )
        else:
            self.start(call)
        if on_stream:
            exchange.lease.when(lambda: exchange.finish("ok"))

    def lease_of(self, call: Call) -> Lease:
        lease = call.exchange.lease
        return self.stream.lease if call.envelope.on_stream and self.stream and not lease.holds else lease

    def _turn_away(self, call: Call, failure: Failure) -> None:
        self.respond(call, "error", encode(call.failed(failure)), failure.rpc_code, call.fate)

    def listen(self, exchange: Exchange) -> None:
        self.end_stream("ok")
        self.stream, exchange.is_stream = exchange, True
        exchange.on_cancel = lambda expired: self._stream_gone() if self.stream is exchange else None
        exchange.emit(b"")
        self._catch_up(exchange.emit)
        self._revive()

    def _stream_gone(self) -> None:
        if self.stream and self.stream.envelope.on_stream:
            self.memory.clear()
            self._save()
            self.close(Failure("closed", "The stream closed."), "ok")
        self.end_stream("ok")

    def end_stream(self, end: End) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.finish(end)

    def _emit(self, message: bytes) -> bool:
        return self.stream is not None and self.stream.emit(message)

    def _catch_up(self, emit: Callable[[bytes], bool]) -> None:
        for message in self._missed:
            emit(message)
        self._missed.clear()

    def send(self, message: Message) -> None:
        if not self.channel:
            self._open(rebuild=message.get("method") != "initialize")
        if self._replaying:
            self._backlog.append((message, self.call_of(message)))
        else:
            self.hand_over(message)

    def _revive(self) -> None:
        if self.stream and self.init and not self.channel:
            self._open(rebuild=True)

    def _open(self, *, rebuild: bool) -> None:
        self.channel = self.guard.backend.open(self)
        if rebuild and self.init:
            self._replay([("initialize", self.init)])

    def _replay(self, requests: list[tuple[str, Message]]) -> None:
        messages = [
            {"jsonrpc": "2.0", "id": random_id(), "method": name, "params": params} for name, params in requests
        ]
        self._replaying |= {str(message["id"]): str(message["method"]) for message in messages}
        for message in messages:
            self.hand_over(message)

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        replayed = None if "method" in message else self._replaying.get(message.get("id"))  # type: ignore[arg-type]
        if replayed is None:
            return super().deliver(message, related)
        if replayed == "initialize":
            self._resume(member(member(message, "result"), "capabilities"))
        self._replaying.pop(message["id"], None)
        while self._backlog and not self._replaying:
            waiting, call = self._backlog.pop(0)
            # A call may have ended meanwhile, and another may have its id.
            if "id" not in waiting or (call and self.calls.get(call.id) is call):
                self.hand_over(waiting)
        return None

    def _resume(self, capabilities: Message) -> None:
        self.hand_over(jsonrpc.notification("notifications/initialized"))
        level = [("logging/setLevel", {"level": self.memory["level"]})] if "level" in self.memory else []
        self._replay(level + [("resources/subscribe", {"uri": uri}) for uri in self.memory.get("uris", ())])
        for name in LISTS:
            if member(capabilities, name).get("listChanged"):
                self.relay(jsonrpc.notification(f"notifications/{name}/list_changed"), None)

    def tools_changed(self) -> None:
        self.relay(jsonrpc.notification("notifications/tools/list_changed"), None)

    def relay(self, message: Message, related: RequestId | None) -> None:
        method = message["method"]
        if method.endswith("/list_changed") or method == "notifications/resources/updated":
            encoded = encode(message)
            if not self._emit(encoded) and len(self._missed) < MAX_MISSED:
                self._missed[encoded] = None
            return
        # Every call here is the same host's, so a message that names none may ride on any.
        call = next(reversed(self.calls.values()), None) if related is None else self.calls.get(related)
        emit = (call and call.emit) or self._emit
        if "id" in message:
            outer = next(self._question_ids)
            self._asked[outer] = (message["id"], related)
            if not emit(encode(message | {"id": outer})):
                self._fail_question(outer, "The host has no stream open on which to ask it.")
        elif method == "notifications/cancelled":
            params = member(message, "params")
            for outer_id, (inner, _) in list(self._asked.items()):
                if inner == params.get("requestId"):
                    del self._asked[outer_id]
                    emit(encode(message | {"params": params | {"requestId": outer_id}}))
        else:
            emit(encode(message))

    def _fail_question(self, outer: RequestId, text: str) -> None:
        self.hand_over(jsonrpc.error(self._asked.pop(outer)[0], jsonrpc.INTERNAL_ERROR, text))

    def settle(
        self, call: Call, response: Message | None, outcome: Outcome | None = None, end: End | None = None
    ) -> None:
        if response and "result" in response and self._remember(call):
            self._save()
        super().settle(call, response, outcome, end)
        for outer in [outer for outer, (_, related) in self._asked.items() if related == call.id]:
            self._fail_question(outer, "The call that asked has ended.")

    def _remember(self, call: Call) -> bool:
        if call.method == "initialize" and call.envelope.on_stream:
            self.init = self.memory["init"] = call.params
        elif call.method == "logging/setLevel":
            self.memory["level"] = call.params.get("level")
        elif call.method in ("resources/subscribe", "resources/unsubscribe"):
            uri = call.params.get("uri")
            others = [other for other in self.memory.get("uris", ()) if other != uri][-MAX_SUBSCRIPTIONS:]
            self.memory["uris"] = [*others, uri] if call.method == "resources/subscribe" else others
        else:
            return False
        return True

    def respond(self, call: Call, end: End, response: bytes, code: int | None, fate: Fate) -> None:
        if call.envelope.on_stream:
            # A response that the stream cannot take would leave the host waiting for ever.
            if response and not self._emit(response):
                self.end_stream("error")
            call.exchange.finish("ok")
            return
        # A notification turns the reply into a stream, and the official Python client refuses an event over 1 MiB.
        if call.emit and 0 < len(response) < MIB // 2:
            self._catch_up(call.emit)
        call.exchange.finish(end, response, code, fate)

    def _reset(self) -> None:
        self._replaying.clear()
        self._backlog.clear()
        self._asked.clear()

    def lost(self, reason: str) -> None:
        self._reset()
        super().lost(reason)
        self.context.clock.call_later(REOPEN_DELAY, self._revive)

    def close(self, failure: Failure, end: End) -> None:
        self.interrupt(failure, end)
        self.end_stream(end)
        self.hang_up()
        self._reset()
