"""A 2026-07-28 request, on a channel of its own."""

from collections.abc import Callable

from pagewire.gate.call import Call, encode
from pagewire.gate.conversation import LISTS, REOPEN_DELAY, Conversation
from pagewire.gate.guard import Guard
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import End
from pagewire.wire.failures import Failure, Fate
from pagewire.wire.jsonrpc import Message, RequestId, member


class ModernConversation(Conversation):
    """The conversation of one request. `ended` hears when it is over."""

    def __init__(self, guard: Guard, call: Call, ended: Callable[["ModernConversation"], None]) -> None:
        super().__init__(guard)
        self.call, self._ended = call, ended

    def send(self, message: Message) -> None:
        if self.calls:
            self.channel = self.guard.backend.open(self)
            self.hand_over(message)

    def relay(self, message: Message, related: RequestId | None) -> None:
        if self.call.emit and "id" not in message:
            self.call.emit(encode(message))

    def respond(self, call: Call, end: End, response: bytes, code: int | None, fate: Fate) -> None:
        call.exchange.finish(end, response, code, fate)
        self.hang_up()
        self._ended(self)

    def close(self, failure: Failure, end: End) -> None:
        self.interrupt(failure, end)


class ListenConversation(ModernConversation):
    """A `subscriptions/listen`. It outlives the server's channel, because hosts do not open it again."""

    def start(self, call: Call) -> None:
        call.exchange.is_stream = True
        self._acknowledged = call.envelope.again
        super().start(call)

    def relay(self, message: Message, related: RequestId | None) -> None:
        if message["method"] != "notifications/subscriptions/acknowledged":
            super().relay(message, related)
        elif not self._acknowledged:
            self._acknowledged = True
            super().relay(message, related)
        else:
            honoured = member(member(message, "params"), "notifications")
            for name in LISTS:
                if honoured.get(f"{name}ListChanged"):
                    super().relay(jsonrpc.notification(f"notifications/{name}/list_changed", self._stamp()), None)

    def tools_changed(self) -> None:
        if self._acknowledged and member(self.call.params, "notifications").get("toolsListChanged"):
            super().relay(jsonrpc.notification("notifications/tools/list_changed", self._stamp()), None)

    def lost(self, reason: str) -> None:
        self.channel = None
        self.context.clock.call_later(REOPEN_DELAY, lambda: self.send(self.call.request))

    def cancel(self, call: Call, expired: bool) -> None:
        self.end("ok" if expired else "cancelled")

    def close(self, failure: Failure, end: End) -> None:
        self.end(end)

    def end(self, end: End) -> None:
        if self.calls:
            farewell = jsonrpc.result(self.call.id, {"resultType": "complete"} | self._stamp())
            self.settle(self.call, None if end in ("reload", "cancelled") else farewell, end=end)

    def _stamp(self) -> Message:
        return {"_meta": {jsonrpc.SUBSCRIPTION_KEY: self.call.id}}
