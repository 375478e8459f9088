"""All that hosts have open through one share."""

from typing import Any

from pagewire.gate.call import Call
from pagewire.gate.conversation import Conversation
from pagewire.gate.guard import Guard
from pagewire.gate.legacy import LegacyConversation
from pagewire.gate.modern import ListenConversation, ModernConversation
from pagewire.wire.exchanges import End, Exchange
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message

MAX_CHANNELS = 256
CHANNEL_IDLE = 30 * 60

Memories = dict[str, dict[str, Any]]
"""By channel, what a later run needs to rebuild a legacy session."""

_CLOSED = {"closed": True}
_ENDED = Failure("closed", "The host ended its session.")


class Traffic:
    """Takes each of a share's exchanges to its conversation, and ends conversations that are idle or stopped."""

    def __init__(self, guard: Guard, memories: Memories) -> None:
        self.guard, self.share, self.memories = guard, guard.share, memories
        self._clock = guard.context.clock
        self._legacy: dict[str, LegacyConversation] = {}
        self._modern: dict[ModernConversation, None] = {}
        self._last_call = self._clock.now()
        self._unsubscribe = guard.context.policy_changed.subscribe(self._tools_changed)

    def serve(self, exchange: Exchange, message: Message) -> None:
        envelope = exchange.envelope
        if "id" in message and message.get("method") not in ("ping", "subscriptions/listen"):
            self._last_call = self._clock.now()
        if envelope.kind == "modern":
            self._serve_modern(message, exchange)
        elif envelope.kind == "stop":
            self._stop_host(envelope.host)
            exchange.finish("ok")
        elif self.memories.get(envelope.channel) == _CLOSED:
            exchange.finish("channel")
        elif envelope.kind == "close":
            self._drop(envelope.channel, "channel")
            self._keep(envelope.channel, dict(_CLOSED))
            exchange.finish("ok")
        elif envelope.kind == "stream" and self._is_idle(exchange, self._last_call):
            exchange.finish("idle")
        elif not (legacy := self._session(exchange)):
            exchange.finish("channel")
        elif envelope.kind == "stream":
            legacy.listen(exchange)
        else:
            legacy.post(message, exchange)

    def _serve_modern(self, message: Message, exchange: Exchange) -> None:
        if "id" not in message or "method" not in message:
            # No 2026-07-28 notification belongs to a request, and a cancellation could name another host's.
            return exchange.finish("ok")
        call = Call(message, exchange)
        modern = (ListenConversation if call.method == "subscriptions/listen" else ModernConversation)(
            self.guard, call, self._modern.pop
        )
        self._modern[modern] = None
        return modern.start(call)

    def _tools_changed(self) -> None:
        for conversation in [*self._legacy.values(), *self._modern]:
            conversation.tools_changed()

    def _stop_host(self, host: str | None) -> None:
        for modern in list(self._modern):
            if modern.call.envelope.host == host and not isinstance(modern, ListenConversation):
                modern.interrupt(Failure("cancelled", "The host stopped the call."))
        self.guard.handles.abandon(lambda parked: parked.host == host)

    def _session(self, exchange: Exchange) -> LegacyConversation | None:
        envelope, name = exchange.envelope, exchange.envelope.channel
        legacy = self._legacy.get(name)
        if envelope.on_stream and envelope.kind != "stream" and not (legacy and legacy.stream):
            return None
        if legacy is None:
            if len(self._legacy) >= MAX_CHANNELS and (quiet := self._quiet()):
                self._drop(min(quiet, key=lambda other: self._legacy[other].used))
            memory = self.memories.get(name, {})
            legacy = self._legacy[name] = LegacyConversation(self.guard, memory, lambda: self._keep(name, memory))
        legacy.init = legacy.init or envelope.init
        return legacy

    def _keep(self, name: str, memory: dict[str, Any]) -> None:
        self.memories.pop(name, None)
        if memory:
            self.memories[name] = memory
        if len(self.memories) > MAX_CHANNELS:
            del self.memories[next(iter(self.memories))]
        self.guard.context.save()

    def _quiet(self) -> list[str]:
        return [name for name, legacy in self._legacy.items() if not legacy.calls and not legacy.stream]

    def _drop(self, name: str, end: End = "ok") -> None:
        if legacy := self._legacy.pop(name, None):
            legacy.close(_ENDED, end)

    def _is_idle(self, exchange: Exchange, since: float) -> bool:
        idle = exchange.envelope.idle
        return bool(idle) and self._clock.now() >= since + idle / 1000

    def _callers(self) -> list[Conversation]:
        return [
            *self._legacy.values(),
            *(modern for modern in self._modern if not isinstance(modern, ListenConversation)),
        ]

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
        for listen in [modern for modern in self._modern if isinstance(modern, ListenConversation)]:
            # A listen that ended at once would send some hosts into a loop.
            if self._is_idle(listen.call.exchange, max(self._last_call, listen.call.exchange.opened)):
                listen.end("idle")
        for name in self._quiet():
            if now >= self._legacy[name].used + CHANNEL_IDLE:
                self._drop(name)

    def stop(self, failure: Failure) -> None:
        """Cancel the running calls, and those that wait for a host's input."""
        for conversation in self._callers():
            conversation.interrupt(failure)
        self.guard.handles.abandon()

    def close(self, failure: Failure, end: End) -> None:
        if end == "share":
            self._unsubscribe()
        for conversation in [*self._legacy.values(), *self._modern]:
            conversation.close(failure, end)
        self._legacy.clear()
        self.guard.handles.abandon()
