"""What all of a front's exchanges share: the way out to apps, and the way back."""

from collections.abc import Callable
from typing import Protocol

from pagewire.wire.frames import BadFrame, Header, unpack
from relay_lambda.audit import Log
from relay_lambda.front.directory import Directory
from relay_lambda.gateway import Gateway
from relay_lambda.keys import Secret
from relay_lambda.settings import Clocks


class Inlet(Protocol):
    """The front's own connection to the gateway, on which replies arrive."""

    def open(self, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None: ...

    async def connection(self) -> str | None:
        """Its id, or None if the gateway is out of reach for now."""

    def doubt(self) -> None:
        """Replies are overdue, so check the connection before its id is used again."""


class Switchboard:
    def __init__(
        self, directory: Directory, gateway: Gateway, inlet: Inlet, signing: Secret, clocks: Clocks, log: Log
    ) -> None:
        self.directory, self.gateway, self.inlet = directory, gateway, inlet
        self.signing, self.clocks, self.log = signing, clocks, log
        self.lines: dict[str, Callable[[Header, bytes], None]] = {}
        """Who takes the frames of each open exchange."""
        self.closing = False
        inlet.open(self._deliver, self._rouse)

    def close(self) -> None:
        """End every exchange, because the relay is stopping."""
        self.closing = True
        self._rouse()

    def _rouse(self) -> None:
        for take in self.lines.values():
            take({"t": "moved"}, b"")

    def _deliver(self, frame: bytes) -> None:
        try:
            header, payload = unpack(frame)
        except BadFrame:
            # API Gateway's own notices, such as "Too Many Requests".
            return
        if take := self.lines.get(str(header.get("x"))):
            take(header, payload)
