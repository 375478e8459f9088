"""What the MCP transports share: an app's limits, taking a message to it, and the answer when that fails."""

import asyncio
import time
from dataclasses import replace
from functools import partial
from typing import Any

from pagewire.wire import jsonrpc
from pagewire.wire.access import READS
from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Failure, Fate
from pagewire.wire.jsonrpc import INVALID_REQUEST, Message
from pagewire.wire.limits import MAX_REQUEST, MIB
from pagewire.wire.policy import wrapped_names
from relay_lambda.audit import AuditedCall, audit
from relay_lambda.front import messages, next_page, outcomes
from relay_lambda.front.authentication import Credential
from relay_lambda.front.delivery import AppRequest, Delivery
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError, RpcError, ShareNotFound, not_found
from relay_lambda.front.request import Request
from relay_lambda.front.response import EVENTS, Response
from relay_lambda.front.transfer import Ending

MAX_OPEN = 2000
MAX_OPEN_BYTES = 128 * MIB
MAX_UNREAD = 64 * MIB
"""Of replies over 1 MiB that hosts have yet to read. All three are for one share."""

_TOO_LARGE = f"The request is over the limit of {MAX_REQUEST // MIB} MiB."
_NO_ENDING = Ending("failed")


class Forwarder:
    """Takes the messages of one authenticated HTTP request to its app, and writes each call to the audit log.

    The request counts against the app's limits until `close`.
    """

    def __init__(self, dispatcher: Dispatcher, credential: Credential, request: Request, response: Response) -> None:
        """Raises `Failure` if the share has too many requests open."""
        self._dispatcher, self.request, self.response = dispatcher, request, response
        self.token, self._digest, self._app = credential
        if not self._app.requests.allows(self._digest, 1, MAX_OPEN):
            raise Failure("busy", f"Too many requests are open. The limit is {MAX_OPEN} for a share.")
        self.host: str | None = None
        """The host's name for the audit log, if more is known of it than what it says in each request."""
        self.session_key = self.token
        """What the ids of the host's MCP sessions are tagged with."""
        self._requests = self._size = self._unread = 0
        self.count_requests(1)

    def count_requests(self, more: int) -> None:
        self._requests += more
        self._app.requests.add(self._digest, more)

    def close(self) -> None:
        self._app.requests.add(self._digest, -self._requests)
        self._app.request_bytes.add(self._digest, -self._size)
        if self._unread:
            self._app.reply_bytes.add(self._digest, -self._unread)

    async def read_body(self) -> tuple[Any, bytes]:
        """The body as JSON, and as it came."""
        body = (await self.request.body(self._dispatcher.timeouts.body, self._admit)).removeprefix(b"\xef\xbb\xbf")
        return messages.parse(body), body

    def _admit(self, size: int) -> None:
        # A body that is somewhat too large is still read, so that its call can fail with its own id.
        if size > 2 * MAX_REQUEST:
            raise _too_large()
        if not self._app.request_bytes.allows(self._digest, size - self._size, MAX_OPEN_BYTES):
            reason = f"The open requests are too large. The limit is {MAX_OPEN_BYTES // MIB} MiB for a share."
            raise RpcError(429, Failure("busy", reason))
        self._app.request_bytes.add(self._digest, size - self._size)
        self._size = size

    def _hold(self, message: Message, ending: Ending) -> None:
        """Count a large reply until its host has read it. Raises `Failure` if too much is unread."""
        size = len(ending.message)
        if not self._app.reply_bytes.allows(self._digest, size, MAX_UNREAD):
            reason = f"Too many results wait for hosts to read them. The limit is {MAX_UNREAD // MIB} MiB for a share."
            raise Failure("limit", reason, outcomes.fate_of_ending(message, ending), advice="Ask for less at a time.")
        self._unread += size
        self._app.reply_bytes.add(self._digest, size)

    async def send(self, message: Message, body: bytes, envelope: Envelope, *, stream: bool = False) -> Ending:
        """Take one message to the app. A request that fails on the way comes back with an answer all the same."""
        method, modern, is_request = message.get("method"), envelope.kind == "modern", messages.is_request(message)
        if message.get("params", True) is None:
            # Some hosts write null for no params, which the SDKs refuse.
            del message["params"]
            body = jsonrpc.dumps(message)
        if self._size > MAX_REQUEST and not is_request:
            self._dispatcher.log.count("CallsFailed")
            raise _too_large()
        try:
            if self._size > MAX_REQUEST:
                raise Failure("limit", _TOO_LARGE, advice="Send less at a time.")
            repeatable = method is None or method in READS
            app_request = AppRequest(self._digest, envelope, body, repeatable, stream, cancellable=modern)
            ending = await self._exchange(app_request)
            if ending.ticket and method == "tools/call":
                followed = await next_page.follow(message, ending, partial(self._ask_next_page, app_request))
                ending = followed._replace(approved=ending.approved)
            if len(ending.message) > MIB:
                self._hold(message, ending)
        except Failure as failure:
            self._dispatcher.log.count("CallsFailed")
            if not is_request:
                return Ending("failed")
            self._audit(message, envelope, outcomes.of_failure(failure), failure.of(message).fate)
            return answer(message, failure, modern=modern)

        # On the 2024-11-05 transport the answer goes on a stream that the relay does not read.
        accepted = ending.end == "ok" and envelope.on_stream
        fate = outcomes.fate_of_ending(message, ending) if is_request and not accepted else "unknown"
        if is_request:
            self._audit(message, envelope, "accepted" if accepted else outcomes.of_ending(ending), fate, ending)
        if ending.message:
            return ending
        if ending.not_found and not self.response.started:
            raise _not_found(ending)
        if not is_request or accepted or ending.end == "cancelled":
            return ending
        # With no answer at all, a host would wait for ever.
        unanswered = Failure("lost", "The app ended the call without an answer.", fate)
        return answer(message, share_ended(fate) if ending.not_found else unanswered, modern=modern)

    async def stream(self, envelope: Envelope) -> None:
        """Serve a GET with a channel's stream."""
        response = self.response
        response.stream_type = EVENTS
        # A 2024-11-05 stream carries answers. If its app vanished with some owing, only its end can tell the host.
        app_request = AppRequest(
            self._digest, envelope, repeatable=not envelope.on_stream, stream=True, cancellable=True
        )
        try:
            ending = await self._exchange(app_request)
        except Failure as failure:
            if envelope.on_stream and not response.started:
                raise HttpError(503, failure.reason) from None
            ending = Ending("failed")
        if response.started:
            return await response.last(200, ending.message)
        if ending.not_found:
            raise _not_found(ending)
        # Official clients take this status as final, where any other makes them try again.
        raise HttpError(405, "There is no stream for now. Changes will come with the next reply.")

    async def delete(self, envelope: Envelope) -> None:
        """Serve a DELETE. If the app cannot be reached the host has nothing more to do, so that is no error."""
        try:
            ending = await self._exchange(AppRequest(self._digest, envelope, repeatable=True))
        except Failure:
            return await self.response.whole(202)
        if ending.not_found:
            raise _not_found(ending)
        return await self.response.whole(200)

    async def _ask_next_page(self, first: AppRequest, body: bytes) -> Ending:
        return await self._exchange(replace(first, body=body, repeatable=True, stream=False, awaits_load=True))

    async def _exchange(self, app_request: AppRequest) -> Ending:
        timeouts, envelope = self._dispatcher.timeouts, app_request.envelope
        # A 2024-11-05 stream is its host's session, so it cannot be let go when idle.
        if app_request.stream and timeouts.idle and not envelope.on_stream:
            envelope.idle = max(1, round(timeouts.idle * 1000))
        # On that transport a POST may find a reloaded app before its stream does.
        give_up = time.monotonic() + timeouts.brief if envelope.on_stream and not app_request.stream else 0
        while True:
            ending = await Delivery(self._dispatcher, self._app, app_request, self.response).run()
            if ending.end != "channel" or time.monotonic() >= give_up:
                self._app.stale |= ending.end == "share"
                return ending
            await asyncio.sleep(timeouts.probe / 10)

    def _audit(
        self, request: Message, envelope: Envelope, outcome: str, fate: Fate, ending: Ending = _NO_ENDING
    ) -> None:
        what = request["method"], *_tool_of(request), fate, ending.page
        if permit := self._app.permit:
            host = self.host or _host_name(request, envelope) or self.request.header(b"user-agent")
            approved = ending.approved if ending.approved in ("once", "always") else None
            call = AuditedCall(*what, permit.level(self._app.row, self._digest), host, approved)
        else:
            call = AuditedCall(*what)
        audit(self._dispatcher.log, "call", self._app.row, self._digest, self.request.source, outcome, call)
        self._dispatcher.log.count("Calls")


def answer(request: Message, failure: Failure, *, modern: bool) -> Ending:
    message = failure.response(request, modern=modern)
    return Ending("failed", jsonrpc.dumps(message), jsonrpc.member(message, "error").get("code"))


def share_ended(fate: Fate = "not_run") -> Failure:
    return Failure("closed", "The share or the session has ended.", fate)


def _tool_of(request: Message) -> tuple[str | None, str | None]:
    """The tool that a request would run, and the `call_tool` through which it does, if any."""
    params = jsonrpc.member(request, "params")
    if request["method"] != "tools/call" or not isinstance(name := params.get("name"), str):
        return None, None
    *through, tool = name, *wrapped_names(name, jsonrpc.member(params, "arguments"))
    return "".join(each.removesuffix("call_tool") for each in through) + tool, name if through else None


def _host_name(request: Message, envelope: Envelope) -> str | None:
    """What the host calls itself: in its session's `initialize`, or in this request."""
    params = envelope.init or jsonrpc.member(request, "params")
    if envelope.kind == "modern":
        name = jsonrpc.member(jsonrpc.member(params, "_meta"), jsonrpc.CLIENT_KEY).get("name")
    else:
        name = jsonrpc.member(params, "clientInfo").get("name")
    return name if isinstance(name, str) else None


def _not_found(ending: Ending) -> HttpError:
    return ShareNotFound() if ending.end == "share" else not_found()


def _too_large() -> RpcError:
    return RpcError(413, Failure("limit", _TOO_LARGE, rpc_code=INVALID_REQUEST))
