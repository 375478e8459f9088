"""The connection of an app whose link is plain HTTPS. On one machine it is a pair of function calls."""

import secrets
import time
from collections.abc import Callable
from typing import Protocol

from relay_lambda.gateway import Posted


class HeldEvents(Protocol):
    """What a held connection reports."""

    def received(self, socket: "HeldSocket", message: bytes) -> None: ...

    def closed(self, socket: "HeldSocket") -> None: ...


class HeldSocket:
    """A socket to the gateway, and an `AppConnection` to the front's holder."""

    source = "front"

    def __init__(self, events: HeldEvents, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        self._events, self._deliver, self._lost = events, deliver, lost
        self.id = secrets.token_urlsafe(12)
        self.opened = self.active = time.monotonic()
        self._open = True

    def post(self, message: bytes) -> Posted:
        self._deliver(message)
        return "sent"

    def close(self, reason: str) -> None:
        self._open = False
        self._events.closed(self)
        self._lost()

    async def send(self, frame: bytes) -> None:
        if self._open:
            self.active = time.monotonic()
            self._events.received(self, frame)

    async def aclose(self) -> None:
        self.close("The holder has ended")
