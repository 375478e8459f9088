"""Streamable HTTP from 2025-03-26 to 2025-11-25, where `Mcp-Session-Id` names a channel."""

import asyncio
from dataclasses import replace

from pagewire.wire import jsonrpc
from pagewire.wire.envelope import Envelope, Kind
from pagewire.wire.jsonrpc import Message
from relay_lambda.front import messages, session_ids
from relay_lambda.front.errors import HttpError, invalid
from relay_lambda.front.forwarder import Forwarder, answer, share_ended
from relay_lambda.front.response import EVENTS, JSON


async def post(forwarder: Forwarder, value: object, body: bytes) -> None:
    if isinstance(value, list):
        return await _post_batch(forwarder, messages.check_batch(value))
    response, message = forwarder.response, messages.check(value)
    if message.get("method") == "initialize" and "id" in message:
        response.session_id = session_ids.new_session(forwarder.session_key, message)
    ending = await forwarder.send(message, body, _prepare(forwarder, [message], messages.id_of(message)))
    if ending.code is not None:
        response.session_id = None
    return await response.last(200, ending.message, as_event=forwarder.request.accepts_only_events)


async def get(forwarder: Forwarder, session_id: str) -> None:
    await forwarder.stream(_envelope("stream", forwarder, session_id))


async def delete(forwarder: Forwarder, session_id: str) -> None:
    await forwarder.delete(_envelope("close", forwarder, session_id))


def _envelope(kind: Kind, forwarder: Forwarder, session_id: str) -> Envelope:
    channel, init = session_ids.read_session(forwarder.session_key, session_id)
    return Envelope(kind, 0, forwarder.token, channel, init)


def _prepare(forwarder: Forwarder, posted: list[Message], request_id: jsonrpc.RequestId | None = None) -> Envelope:
    """Choose how the response streams, and return the envelope for the messages of a POST."""
    request, response = forwarder.request, forwarder.response
    if not (session_id := response.session_id or request.header(b"mcp-session-id")):
        reason = "The header Mcp-Session-Id is missing. Send initialize first, and repeat the id that it returns."
        raise invalid(reason, request_id=request_id)
    envelope = _envelope("legacy", forwarder, session_id)
    envelope.sse = request.accepts_events
    if any(map(messages.is_request, posted)):
        response.stream_type = EVENTS if envelope.sse else JSON
    return envelope


async def _post_batch(forwarder: Forwarder, batch: list[Message]) -> None:
    """Each message is an exchange of its own. Answers go out as they come if the host takes events, else together."""
    response, envelope = forwarder.response, _prepare(forwarder, batch)
    answers: list[bytes] = []

    async def put(encoded: bytes) -> None:
        if envelope.sse:
            await response.message(encoded)
        else:
            answers.append(encoded)

    async def send(message: Message) -> None:
        if encoded := (await forwarder.send(message, jsonrpc.dumps(message), replace(envelope))).message:
            await put(encoded)

    forwarder.count_requests(len(batch))
    errors = await asyncio.gather(*map(send, batch), return_exceptions=True)
    for message, error in zip(batch, errors, strict=True):
        if error is None:
            continue
        # The share may end in the middle of a batch. A 404 would then hide the answers of the calls that ran.
        if not (isinstance(error, HttpError) and error.status == 404 and (answers or response.started)):
            raise error
        if messages.is_request(message):
            await put(answer(message, share_ended(), modern=False).message)
    await response.last(200, b"[%b]" % b",".join(answers) if answers else b"")
