"""One request from a host, from its arrival to its response."""

import asyncio
from collections.abc import Callable

from pagewire.activity import Activity
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import Exchange
from pagewire.wire.jsonrpc import Message, RequestId, member


class Call:
    def __init__(self, request: Message, exchange: Exchange, emit: Callable[[bytes], bool] | None) -> None:
        self.request, self.exchange, self.envelope = request, exchange, exchange.envelope
        self.emit = emit
        """Sends the host a message ahead of the response, if it accepts any."""
        self.id: RequestId = request["id"]
        self.method: str = request["method"]
        self.params = member(request, "params")
        self.arguments = member(self.params, "arguments")
        self.modern = self.envelope["kind"] == "modern"
        self.deadline = exchange.deadline
        self.sent = False
        """Whether the server has been given the request."""
        self.approved: str | None = None
        self.admitting: asyncio.Task[None] | None = None
        self.activity: Activity | None = None

    def say(self, text: str) -> None:
        """Tell a host that asked for progress what the call waits for."""
        token = member(self.params, "_meta").get("progressToken")
        if token is not None and self.emit:
            progress = {"progressToken": token, "progress": 0, "message": text}
            self.emit(jsonrpc.dumps(jsonrpc.notification("notifications/progress", progress)))

    def failure(self, text: str) -> Message:
        return jsonrpc.failure(self.request, text, modern=self.modern)

    def interrupted(self, reason: str) -> Message:
        """A response that gives `reason`, and says whether the call can have had an effect."""
        return self.failure(f"{reason} {jsonrpc.fate(may_have_run=self.sent)}")
