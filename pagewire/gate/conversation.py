"""A channel as the gate sees it: the calls that run on it, whatever the era."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from pagewire.activity import Outcome
from pagewire.backend import SHARE_KEY, Channel
from pagewire.gate.call import Call, encode
from pagewire.gate.guard import Guard
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import End
from pagewire.wire.failures import Failure, Fate, code_of, fate_of, is_failure
from pagewire.wire.jsonrpc import Message, RequestId, member
from pagewire.wire.lease import Lease
from pagewire.wire.limits import MAX_RESULT, MIB
from pagewire.wire.tickets import SUFFIX, ticket_of

logger = logging.getLogger("pagewire")

LISTS = ("tools", "prompts", "resources")
REOPEN_DELAY = 0.25


class Conversation(ABC):
    """The `Peer` of one channel. It takes each call through the guard to the server, and settles it."""

    def __init__(self, guard: Guard) -> None:
        self.guard, self.context = guard, guard.context
        self.calls: dict[RequestId, Call] = {}
        self.channel: Channel | None = None
        self.used = self.context.clock.now()

    @abstractmethod
    def send(self, message: Message) -> None:
        """Give the server a message, opening the channel if need be."""

    @abstractmethod
    def relay(self, message: Message, related: RequestId | None) -> None:
        """Give the host a question or a notification."""

    @abstractmethod
    def respond(self, call: Call, end: End, response: bytes, code: int | None, fate: Fate) -> None:
        """End a call's exchange."""

    @abstractmethod
    def close(self, failure: Failure, end: End) -> None:
        """Fail every call, end the streams with `end`, and close the channel."""

    def tools_changed(self) -> None:  # noqa: B027
        """Tell a host that listens to list the tools again."""

    def start(self, call: Call) -> None:
        self.calls[call.id] = call
        if call.name.endswith(SUFFIX):
            call.carried = self.context.activity.with_ticket(call.arguments.get("ticket"))
        if not call.housekeeping and not call.carried:
            call.activity = self.context.activity.begin(self.guard.share.name, call.method, call.name)
        call.exchange.on_cancel = partial(self.cancel, call)
        # The request may have been held up for so long that its host has had an answer.
        call.exchange.lease.when(partial(self._screen, call))

    def _screen(self, call: Call) -> None:
        if self.calls.get(call.id) is not call:
            return
        if self.guard.admits_at_once(call):
            self._pass_on(call, call.request)
        else:
            call.admitting = asyncio.create_task(self._admit(call))

    async def _admit(self, call: Call) -> None:
        try:
            request = await self.guard.admit(call)
        except Failure as failure:
            self.settle(call, call.failed(failure), "error" if failure.rpc_code else "denied")
        except Exception:
            logger.exception("Could not tell what a call would run")
            self.settle(call, call.failed(Failure("internal", "The app could not look the tool up.")))
        else:
            call.admitting = None
            if self.calls.get(call.id) is call:
                self._pass_on(call, request)

    def _pass_on(self, call: Call, request: Message, send: Callable[[Message], None] | None = None) -> None:
        try:
            (send or self.send)(request)
        except Exception:
            logger.exception("Could not hand a call to the server")
            if self.calls.get(call.id) is call:
                self.settle(call, call.failed(Failure("internal", "The app's server failed.")))

    def call_of(self, message: Message) -> Call | None:
        """The open call whose request this is."""
        return self.calls.get(message["id"]) if "method" in message and "id" in message else None

    def hand_over(self, message: Message) -> None:
        """Put a message on the open channel. This is the one place where a call starts."""
        if call := self.call_of(message):
            if not self._may_start(call, partial(self._pass_on, call, message, self.hand_over)):
                return
            call.sent = True
            message = self._with_share(message)
        if self.channel:
            self.channel.send(message)

    def _with_share(self, request: Message) -> Message:
        """Tell the backend whose request it is, in the place of whatever the host claimed."""
        params, share = member(request, "params"), self.guard.share
        meta = member(params, "_meta") | {SHARE_KEY: {"id": share.id, "access": share.access}}
        return request | {"params": params | {"_meta": meta}}

    def when_startable(self, request: RequestId, start: Callable[[], None]) -> None:
        call = self.calls.get(request)
        if call and self._may_start(call, partial(self.when_startable, request, start)):
            start()

    def _may_start(self, call: Call, retry: Callable[[], None]) -> bool:
        """If not, the call has been ended, or `retry` is called once its lease has been renewed."""
        try:
            # The call may have waited, and the timers that would have ended it may be late.
            self.guard.check_open(call)
        except Failure as failure:
            if call.sent:
                self.abort(call, failure)
            else:
                self.settle(call, call.failed(failure), "denied")
            return False
        if (lease := self.lease_of(call)).holds:
            return True
        lease.when(lambda: retry() if self.calls.get(call.id) is call else None)
        return False

    def lease_of(self, call: Call) -> Lease:
        """The lease of the exchange on which the host waits for the call's response."""
        return call.exchange.lease

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        if "method" in message:
            self.relay(message, related)
        elif (call := self.calls.get(message.get("id"))) and call.sent:  # type: ignore[arg-type]
            self.settle(call, self.guard.release(call, message))

    def lost(self, reason: str) -> None:
        self.channel = None
        self.interrupt(Failure("lost", reason))

    def cancel(self, call: Call, expired: bool) -> None:
        self.abort(call, call.over_time() if expired else None)

    def abort(self, call: Call, failure: Failure | None, end: End | None = None) -> None:
        """Cancel a call in the server. Without a failure the host gets no response, because it cancelled."""
        if self.calls.get(call.id) is not call:
            return
        del self.calls[call.id]
        try:
            if call.sent and self.channel:
                self.channel.send(jsonrpc.notification("notifications/cancelled", {"requestId": call.id}))
        except Exception:
            logger.exception("Could not cancel a call in the server")
        self.settle(call, call.failed(failure) if failure else None, "cancelled", end)

    def interrupt(self, failure: Failure, end: End | None = None) -> None:
        """Fail every call. Of the ways in which a stream ends, only `share` concerns a call."""
        for call in list(self.calls.values()):
            self.abort(call, failure, end if end == "share" else None)

    def settle(
        self, call: Call, response: Message | None, outcome: Outcome | None = None, end: End | None = None
    ) -> None:
        self.calls.pop(call.id, None)
        self.used = self.context.clock.now()
        if call.admitting:
            call.admitting.cancel()
        response, encoded = _encode_response(call, response) if response else ({}, b"")
        outcome = outcome or ("error" if is_failure(response) else "ok")
        fate = fate_of(response) if response else call.fate
        call.exchange.ticket = ticket = ticket_of(response)
        if call.activity:
            self.context.activity.end(call.activity, outcome, fate, code_of(response), ticket)
        elif call.carried and fate == "ran" and not ticket:
            self.context.activity.amend(call.carried, outcome, fate, code_of(response))
        self.respond(call, end or outcome, encoded, member(response, "error").get("code"), fate)

    def hang_up(self) -> None:
        channel, self.channel = self.channel, None
        if channel:
            channel.close()


def _encode_response(call: Call, response: Message) -> tuple[Message, bytes]:
    """The response with its bytes, or a failure in its place if it cannot be sent."""
    try:
        encoded = encode(response)
        if len(encoded) <= MAX_RESULT:
            return response, encoded
        reason = f"The result is over the limit of {MAX_RESULT // MIB} MiB."
        failure = Failure("bad_result", reason, "ran", advice="Ask for less at a time.")
    except (ValueError, TypeError, RecursionError) as problem:
        failure = Failure("bad_result", f"The result is not JSON: {problem}.", "ran")
    return call.failed(failure), encode(call.failed(failure))
