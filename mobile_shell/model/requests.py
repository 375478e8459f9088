"""The requests that a page is working on, which keep its tab awake."""

import time

from pagewire.wire.jsonrpc import Message, member

MAX_PARKED = 600
"""Seconds. A host that was asked for input may never come back, and never say so."""


class OpenRequests:
    """Sees every message of one document's channels."""

    def __init__(self) -> None:
        self.last = 0.0
        """When the page was last asked for more than a list, by the monotonic clock."""
        self._running: set[tuple[int, str]] = set()
        self._parked: dict[str, float] = {}

    def __bool__(self) -> bool:
        now = time.monotonic()
        return bool(self._running) or any(now < until for until in self._parked.values())

    def sent(self, channel: int, message: Message) -> None:
        method, params = message.get("method"), member(message, "params")
        if "requestState" in params:
            self._parked.pop(str(params["requestState"]), None)
        if method == "notifications/cancelled":
            self._running.discard((channel, repr(params.get("requestId"))))
        elif method and "id" in message and method != "subscriptions/listen":
            self._running.add((channel, repr(message["id"])))
            if method in ("tools/call", "prompts/get", "resources/read"):
                self.last = time.monotonic()

    def received(self, channel: int, message: Message) -> None:
        if "method" not in message and (request := (channel, repr(message.get("id")))) in self._running:
            self._running.remove(request)
            # The call goes on in the page, and waits for the host to ask again with this.
            if state := member(message, "result").get("requestState"):
                self._parked[str(state)] = time.monotonic() + MAX_PARKED

    def closed(self, channel: int) -> None:
        self._running = {request for request in self._running if request[0] != channel}
