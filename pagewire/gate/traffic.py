"""All that hosts have open through one share."""

import json
import time
from collections.abc import Callable
from typing import Any

from pagewire.activity import ActivityLog
from pagewire.gate.call import Call
from pagewire.gate.conversation import Conversation
from pagewire.gate.guard import Guard
from pagewire.gate.legacy import Legacy
from pagewire.gate.modern import Listen, Modern
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import End, Exchange
from pagewire.wire.jsonrpc import Message

MAX_CHANNELS = 256
CHANNEL_IDLE = 30 * 60

_CLOSED = {"closed": True}


class Traffic:
    def __init__(
        self, guard: Guard, log: ActivityLog, memories: dict[str, dict[str, Any]], save: Callable[[], None]
    ) -> None:
        self.guard, self.share, self._log, self._save = guard, guard.share, log, save
        self._memories = memories
        self._legacy: dict[str, Legacy] = {}
        self._modern: set[Modern] = set()
        self._last_call = time.time()

    def serve(self, exchange: Exchange, body: bytes) -> None:
        envelope = exchange.envelope
        kind = envelope["kind"]
        message: Message = json.loads(body.decode()) if body else {}
        if "id" in message and message.get("method") not in ("ping", "subscriptions/listen"):
            self._last_call = time.time()
        if kind == "modern":
            self._serve_modern(message, exchange)
        elif kind == "stop":
            for modern in list(self._modern):
                if modern.call.envelope.get("host") == envelope["host"] and not isinstance(modern, Listen):
                    modern.abort(modern.call, "The host stopped the call.")
            self.guard.handles.abandon(lambda parked: parked.host == envelope["host"])
            exchange.finish("ok")
        elif self._memories.get(envelope["channel"]) == _CLOSED:
            exchange.finish("channel")
        elif kind == "close":
            self._drop(envelope["channel"], "The host ended its session.", "channel")
            self._keep(envelope["channel"], dict(_CLOSED))
            exchange.finish("ok")
        elif kind == "stream" and self._is_idle(exchange, self._last_call):
            exchange.finish("idle")
        elif not (legacy := self._session(exchange)):
            exchange.finish("channel")
        elif kind == "stream":
            legacy.listen(exchange)
        else:
            legacy.post(message, exchange)

    def _serve_modern(self, message: Message, exchange: Exchange) -> None:
        if "id" not in message:
            # No 2026-07-28 notification belongs to a request, and a cancellation could name another host's.
            return exchange.finish("ok")
        call = Call(message, exchange, exchange.emit if exchange.envelope.get("sse") else None)
        kind = Listen if call.method == "subscriptions/listen" else Modern
        modern = kind(self.guard, self._log, call, self._modern.discard)
        self._modern.add(modern)
        return modern.start(call)

    def _session(self, exchange: Exchange) -> Legacy | None:
        envelope, name = exchange.envelope, exchange.envelope["channel"]
        legacy = self._legacy.get(name)
        if envelope.get("onStream") and envelope["kind"] != "stream" and not (legacy and legacy.stream):
            return None
        if legacy is None:
            if len(self._legacy) >= MAX_CHANNELS and (quiet := self._quiet()):
                self._drop(min(quiet, key=lambda other: self._legacy[other].used), "", "ok")
            memory = self._memories.get(name, {})
            legacy = self._legacy[name] = Legacy(self.guard, self._log, memory, lambda: self._keep(name, memory))
        legacy.init = legacy.init or envelope.get("init")
        return legacy

    def _keep(self, name: str, memory: dict[str, Any]) -> None:
        self._memories.pop(name, None)
        self._memories[name] = memory
        if len(self._memories) > MAX_CHANNELS:
            del self._memories[next(iter(self._memories))]
        self._save()

    def _quiet(self) -> list[str]:
        return [name for name, legacy in self._legacy.items() if not legacy.calls and not legacy.stream]

    def _drop(self, name: str, reason: str, end: End) -> None:
        if legacy := self._legacy.pop(name, None):
            legacy.close(reason, end)

    def _is_idle(self, exchange: Exchange, since: float) -> bool:
        idle = exchange.envelope.get("idle")
        return bool(idle) and time.time() >= since + exchange.envelope["idle"] / 1000

    def _callers(self) -> list[Conversation]:
        return [*self._legacy.values(), *(modern for modern in self._modern if not isinstance(modern, Listen))]

    def sweep(self, now: float) -> None:
        self.guard.handles.abandon(lambda parked: now >= parked.expires)
        for conversation in self._callers():
            for call in list(conversation.calls.values()):
                self._last_call = now
                # On the old SSE transport a call outlives its exchange, which would have kept its deadline.
                if now >= call.deadline:
                    conversation.cancel(call, True)
        for legacy in self._legacy.values():
            if legacy.stream and self._is_idle(legacy.stream, self._last_call):
                legacy.end_stream("idle")
        for listen in [modern for modern in self._modern if isinstance(modern, Listen)]:
            # A listen that ended at once would send some hosts into a loop.
            if self._is_idle(listen.call.exchange, max(self._last_call, listen.call.exchange.opened)):
                listen.close("", "idle")
        for name in self._quiet():
            if now >= self._legacy[name].used + CHANNEL_IDLE:
                self._drop(name, "", "ok")

    def stop(self, reason: str) -> None:
        """Cancel the running calls, and those that wait for a host's input."""
        for conversation in self._callers():
            conversation.interrupt(reason)
        self.guard.handles.abandon()

    def close(self, reason: str, end: End) -> None:
        for conversation in [*self._legacy.values(), *self._modern]:
            conversation.close(reason, end)
        self._legacy.clear()
        self.guard.handles.abandon()

    def snapshot(self) -> dict[str, Any]:
        return self.share.snapshot() | {"channels": self._memories}


def refuse_malformed(exchange: Exchange) -> None:
    refusal = jsonrpc.error(None, jsonrpc.INVALID_REQUEST, "The app could not read this request.")
    exchange.finish("error", jsonrpc.dumps(refusal), jsonrpc.INVALID_REQUEST)
