"""The HTTP+SSE transport of 2024-11-05, where a GET stream is the channel and carries every answer."""

import re
from urllib.parse import parse_qs

from pagewire.wire import jsonrpc
from pagewire.wire.envelope import Envelope
from pagewire.wire.tokens import random_id
from relay_lambda.front import messages
from relay_lambda.front.errors import not_found
from relay_lambda.front.forwarder import Forwarder
from relay_lambda.front.request import Request
from relay_lambda.front.response import Response, event

_CHANNEL = re.compile(r"[A-Za-z0-9_-]{22}")


class SseTransport:
    """Knows the streams that this process holds, so that the relay's own failures can be sent on them."""

    def __init__(self) -> None:
        self._streams: dict[tuple[str, str], Response] = {}

    async def get(self, forwarder: Forwarder, base_path: str) -> None:
        token, channel = forwarder.token, random_id()
        forwarder.response.preamble = event(f"{base_path}/messages?sessionId={channel}".encode(), b"endpoint")
        self._streams[token, channel] = forwarder.response
        try:
            await forwarder.stream(Envelope("stream", 0, token, channel, on_stream=True))
        finally:
            del self._streams[token, channel]

    async def post(self, forwarder: Forwarder, value: object, body: bytes) -> None:
        token, request, response = forwarder.token, forwarder.request, forwarder.response
        envelope = Envelope("legacy", 0, token, _channel(request), on_stream=True)
        for message in messages.check_batch(value) if isinstance(value, list) else [messages.check(value)]:
            ending = await forwarder.send(message, body if message is value else jsonrpc.dumps(message), envelope)
            if ending.message and not await self.send_failure(token, request, response, ending.message):
                return
        await response.whole(202)

    async def send_failure(self, token: str, request: Request, response: Response, answer: bytes) -> bool:
        """Hosts read answers only from the stream. If it is in another process, fail the POST and return False."""
        if stream := self._streams.get((token, _channel(request))):
            await stream.message(answer)
        else:
            await response.whole(424, answer)
        return stream is not None


def _channel(request: Request) -> str:
    channel: str = parse_qs(request.scope["query_string"].decode("latin-1")).get("sessionId", [""])[0]
    if not _CHANNEL.fullmatch(channel):
        raise not_found()
    return channel
