"""Streamable HTTP of 2026-07-28, where each request stands alone."""

from pagewire.wire.envelope import Envelope
from pagewire.wire.tokens import digest
from relay_lambda.front import messages, modern_checks
from relay_lambda.front.forwarder import Forwarder
from relay_lambda.front.request import Request
from relay_lambda.front.response import EVENTS, JSON


async def post(forwarder: Forwarder, value: object, body: bytes) -> None:
    request, response, message = forwarder.request, forwarder.response, messages.check(value)
    params = modern_checks.check(message, request.scope["headers"])
    stream = message["method"] == "subscriptions/listen" and "id" in message
    takes_events, only_events = request.accepts_events or stream, request.accepts_only_events
    if "id" in message:
        response.stream_type = EVENTS if takes_events else JSON
        response.expects_one = not (stream or only_events or modern_checks.wants_notifications(message))
    envelope = Envelope("modern", 0, forwarder.token, sse=takes_events, params=params or None, host=host_of(request))
    ending = await forwarder.send(message, body, envelope, stream=stream)
    await response.last(modern_checks.STATUSES.get(ending.code or 0, 200), ending.message, as_event=only_events)


async def delete(forwarder: Forwarder) -> None:
    """Stop the calls that carried the same `Pagewire-Host` header."""
    await forwarder.delete(Envelope("stop", 0, forwarder.token, host=host_of(forwarder.request)))


def host_of(request: Request) -> str | None:
    host = request.header(b"pagewire-host")
    return digest(host) if host else None
