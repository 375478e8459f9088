"""A channel as the gate sees it: the calls that run on it, whatever the era."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from functools import partial

from pagewire.activity import ActivityLog, Outcome
from pagewire.backend import Channel
from pagewire.gate.call import Call
from pagewire.gate.guard import Guard, Refused
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import End
from pagewire.wire.jsonrpc import Message, RequestId, member
from pagewire.wire.limits import MAX_RESULT, MIB

logger = logging.getLogger("pagewire")

LISTS = ("tools", "prompts", "resources")
REOPEN_DELAY = 0.25


class Conversation(ABC):
    """The `Peer` of one channel."""

    def __init__(self, guard: Guard, log: ActivityLog) -> None:
        self.guard, self._log = guard, log
        self.calls: dict[RequestId, Call] = {}
        self.channel: Channel | None = None
        self.used = time.time()

    @abstractmethod
    def send(self, message: Message) -> None:
        """Give the server a message, opening the channel if need be."""

    @abstractmethod
    def relay(self, message: Message, related: RequestId | None) -> None:
        """Give the host a question or a notification."""

    @abstractmethod
    def respond(self, call: Call, end: End, response: bytes, code: int | None) -> None:
        """End a call's exchange."""

    @abstractmethod
    def close(self, reason: str, end: End) -> None:
        """Fail every call with `reason`, end the streams with `end`, and close the channel."""

    def start(self, call: Call) -> None:
        self.calls[call.id] = call
        call.activity = self._log.begin(self.guard.share.name, call.method, call.params)
        call.exchange.on_cancel = partial(self.cancel, call)
        if call.activity and self._log.paused:
            self.settle(call, call.interrupted("The user has paused agents. Ask them to resume in the app."), "denied")
        elif self.guard.waves_through(call):
            self.send(call.request)
        else:
            call.admitting = asyncio.create_task(self._admit(call))

    async def _admit(self, call: Call) -> None:
        try:
            request = await self.guard.admit(call)
        except Refused as refusal:
            if refusal.code is None:
                self.settle(call, call.failure(refusal.text), "denied")
            else:
                self.settle(call, jsonrpc.error(call.id, refusal.code, refusal.text))
        except Exception:
            logger.exception("Could not tell what a call would run")
            self.settle(call, call.interrupted("The app could not look the tool up."))
        else:
            call.admitting = None
            self.send(request)

    def hand_over(self, message: Message) -> None:
        """Put a message on the open channel."""
        if "method" in message and (call := self.calls.get(message.get("id"))):  # type: ignore[arg-type]
            call.sent = True
        if self.channel:
            self.channel.send(message)

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        if "method" in message:
            self.relay(message, related)
        elif (call := self.calls.get(message.get("id"))) and call.sent:  # type: ignore[arg-type]
            self.settle(call, self.guard.release(call, message))

    def lost(self, reason: str) -> None:
        self.channel = None
        self.interrupt(reason)

    def cancel(self, call: Call, expired: bool) -> None:
        limit = call.envelope["ttl"] / 1000
        self.abort(call, f"The call reached the limit of {limit:g} seconds and was cancelled." if expired else None)

    def abort(self, call: Call, reason: str | None, end: End | None = None) -> None:
        """Cancel a call in the server. Without a reason the host gets no response, because it cancelled."""
        channel = self.channel
        if self.calls.pop(call.id, None) and call.sent and channel:
            channel.send(jsonrpc.notification("notifications/cancelled", {"requestId": call.id}))
        self.settle(call, call.interrupted(reason) if reason else None, "cancelled", end)

    def interrupt(self, reason: str, end: End | None = None) -> None:
        for call in list(self.calls.values()):
            self.abort(call, reason, end)

    def settle(
        self, call: Call, response: Message | None, outcome: Outcome | None = None, end: End | None = None
    ) -> None:
        self.calls.pop(call.id, None)
        self.used = time.time()
        if call.admitting:
            call.admitting.cancel()
        response, encoded = _fit(call, response) if response else ({}, b"")
        failed = "error" in response or member(response, "result").get("isError") is True
        outcome = outcome or ("error" if failed else "ok")
        if call.activity:
            self._log.end(call.activity, outcome)
        self.respond(call, end or outcome, encoded, member(response, "error").get("code"))

    def hang_up(self) -> None:
        channel, self.channel = self.channel, None
        if channel:
            channel.close()


def _fit(call: Call, response: Message) -> tuple[Message, bytes]:
    """The response with its bytes, or a failure in its place if it cannot be sent."""
    try:
        encoded = jsonrpc.dumps(response)
        if len(encoded) <= MAX_RESULT:
            return response, encoded
        text = f"The call ran, but its result is over the limit of {MAX_RESULT // MIB} MiB. Ask for less at a time."
    except (ValueError, RecursionError) as problem:
        text = f"The call ran, but its result is not JSON: {problem}"
    return call.failure(text), jsonrpc.dumps(call.failure(text))
