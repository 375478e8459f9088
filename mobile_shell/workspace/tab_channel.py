"""One host's channel to one tab."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Protocol

from mobile_shell.model.document import QUEUED
from mobile_shell.workspace.tab_backend import TabBackend
from pagewire.backend import Peer
from pagewire.wire import jsonrpc
from pagewire.wire.failures import Code, Failure
from pagewire.wire.jsonrpc import Message, RequestId, member

OnResponse = Callable[[Message | Failure], None]
"""Gets the response, or why there is none."""

_ids = itertools.count(1)


class ChannelOwner(Protocol):
    def pass_on(self, channel: "TabChannel", message: Message, related: RequestId | None) -> None:
        """The page sent a question or a notification."""

    def forget(self, channel: "TabChannel") -> None:
        """The channel has closed."""


class TabChannel(Peer):
    """Sends a host's requests to one tab under ids of its own, and hands each response to its caller."""

    def __init__(self, backend: TabBackend, owner: ChannelOwner, initialize: Message | None) -> None:
        """`initialize` holds a legacy host's handshake, which the page gets first."""
        self.tab, self._owner = backend.tab, owner
        self._calls: dict[RequestId, tuple[RequestId | None, OnResponse]] = {}
        self._backlog: list[Message] | None = None
        self._channel = backend.open(self)
        if initialize is not None:
            self._backlog = []
            self._calls[0] = (None, self._begin)
            self._channel.send({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": initialize})

    def _begin(self, response: Message | Failure) -> None:
        if not isinstance(response, Failure):
            backlog, self._backlog = self._backlog or [], None
            for message in (jsonrpc.notification("notifications/initialized"), *backlog):
                self._channel.send(message)

    def send(self, message: Message) -> None:
        if self._backlog is None:
            self._channel.send(message)
        else:
            self._backlog.append(message)

    def request(self, method: str, params: Message, done: OnResponse, outer: Message | None = None) -> int:
        """`outer` is the host's request that this one serves."""
        inner = next(_ids)
        self._calls[inner] = (outer["id"] if outer else None, done)
        queued = {QUEUED: outer.get(QUEUED)} if outer else {}
        self.send({"jsonrpc": "2.0", "id": inner, "method": method, "params": params} | queued)
        return inner

    async def fetch(self, method: str, params: Message) -> Message:
        """The result, or an empty one if the page gives none."""
        answer: asyncio.Future[Message | Failure] = asyncio.get_running_loop().create_future()
        inner = self.request(method, params, lambda response: None if answer.done() else answer.set_result(response))
        try:
            response = await answer
        finally:
            self._cancel(inner)
        return {} if isinstance(response, Failure) else member(response, "result")

    def cancel(self, outer: object) -> None:
        for inner in [inner for inner, (served, _) in self._calls.items() if served == outer and served is not None]:
            self._cancel(inner)

    def _cancel(self, inner: RequestId) -> None:
        if not self._calls.pop(inner, None):
            return
        if self._backlog is None:
            self._channel.send(jsonrpc.notification("notifications/cancelled", {"requestId": inner}))
        else:
            self._backlog = [message for message in self._backlog if message.get("id") != inner]

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        if "method" in message:
            call = None if related is None else self._calls.get(related)
            self._owner.pass_on(self, message, call[0] if call else None)
        elif call := self._calls.pop(message.get("id", ""), None):
            call[1](message)

    def lost(self, reason: str) -> None:
        self.fail("lost", reason)

    def fail(self, code: Code, reason: str) -> None:
        """Close, and end every open request. Those that the page was sent may have run."""
        failure = Failure(code, reason, "unknown" if self._backlog is None else "not_run")
        calls = list(self._calls.values())
        self.close()
        self._owner.forget(self)
        for _, done in calls:
            done(failure)

    def close(self) -> None:
        self._calls.clear()
        self._channel.close()
