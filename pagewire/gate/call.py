"""One request from a host, from its arrival to its response."""

import asyncio
from collections.abc import Callable

from pagewire.activity import Activity
from pagewire.backend import Target
from pagewire.wire import jsonrpc
from pagewire.wire.access import READS
from pagewire.wire.exact import stringify, well_formed
from pagewire.wire.exchanges import Exchange
from pagewire.wire.failures import Failure, Fate, is_continuation
from pagewire.wire.jsonrpc import Message, RequestId, member

Emit = Callable[[bytes], bool]

_HOUSEKEEPING = READS - {"prompts/get", "resources/read"}


def encode(message: Message) -> bytes:
    """A message for a host."""
    return well_formed(stringify(message))


class Call:
    """A JSON-RPC request inside the gate. It is settled exactly once."""

    def __init__(self, request: Message, exchange: Exchange, emit: Emit | None = None) -> None:
        self.request, self.exchange, self.envelope = request, exchange, exchange.envelope
        self.emit = emit or (exchange.emit if self.envelope.sse else None)
        """Sends the host a message ahead of the response, if it accepts any."""
        self.id: RequestId = request["id"]
        self.method: str = request["method"]
        self.params = member(request, "params")
        self.arguments = member(self.params, "arguments")
        name = self.params.get("name") or self.params.get("uri")
        self.name = name if isinstance(name, str) else ""
        """The tool, prompt or resource."""
        self.modern = self.envelope.kind == "modern"
        self.housekeeping = self.method in _HOUSEKEEPING
        """It neither acts nor reads the user's data, so it is not logged and a pause does not stop it."""
        self.deadline = exchange.deadline
        self.sent = False
        """Whether the server has been given the request."""
        self.approved: str | None = None
        """The fingerprint of the tool for which the user allowed this call."""
        self.target: Target | None = None
        self.ruled: object = None
        """The policy under which it was admitted."""
        self.admitting: asyncio.Task[None] | None = None
        self.activity: Activity | None = None
        self.carried: Activity | None = None
        """The entry of the call whose ticket this redeems. To the user they are one call."""

    @property
    def fate(self) -> Fate:
        """The fate of the call if it ended now, with no answer from the server."""
        return "unknown" if self.sent or is_continuation(self.request) else "not_run"

    def say(self, text: str) -> None:
        """Tell a host that asked for progress what the call waits for."""
        token = member(self.params, "_meta").get("progressToken")
        if token is not None and self.emit:
            progress = {"progressToken": token, "progress": 0, "message": text}
            self.emit(encode(jsonrpc.notification("notifications/progress", progress)))

    def failed(self, failure: Failure) -> Message:
        """The response for a failure. One that would say `not_run` says `unknown` once the server has the request."""
        known = failure.with_fate(self.fate) if failure.fate == "not_run" else failure
        return known.response(self.request, modern=self.modern)

    def over_time(self) -> Failure:
        return Failure(
            "limit", f"The call reached the limit of {self.envelope.ttl / 1000:g} seconds and was cancelled."
        )
