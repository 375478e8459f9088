"""What all of a front's exchanges share: the way out to apps, and the way back."""

from collections.abc import Callable
from typing import Protocol

from pagewire.wire.frames import BadFrame, unpack
from relay_lambda.audit import Log
from relay_lambda.front.directory import Directory
from relay_lambda.front.mailbox import Mailbox
from relay_lambda.gateway import Gateway
from relay_lambda.headers import Moved, read_inbound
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
        self.mailboxes: dict[str, Mailbox] = {}
        """One for each open exchange, by its id."""
        self.closing = False
        inlet.open(self._deliver, self._rouse)

    def close(self) -> None:
        """End every exchange, because the relay is stopping."""
        self.closing = True
        self._rouse()

    def _rouse(self) -> None:
        for x, mailbox in self.mailboxes.items():
            mailbox.put(Moved(x))

    def _deliver(self, frame: bytes) -> None:
        try:
            raw, payload = unpack(frame)
        except BadFrame:
            # API Gateway's own notices, such as "Too Many Requests".
            return
        if mailbox := self.mailboxes.get(str(raw.get("x"))):
            try:
                if header := read_inbound(raw):
                    mailbox.put(header, payload)
            except BadFrame as fault:
                mailbox.put(fault)
