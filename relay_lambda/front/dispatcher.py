"""Routes the frames that reach a front."""

from collections.abc import Callable
from typing import Protocol

from pagewire.wire.frames import BadFrame, unpack
from relay_lambda.audit import Log
from relay_lambda.front.directory import Directory
from relay_lambda.front.mailbox import Mailbox, Timers
from relay_lambda.gateway import Gateway
from relay_lambda.headers import Moved, read_inbound
from relay_lambda.keys import Secret
from relay_lambda.settings import RelayTimeouts


class ReplyConnection(Protocol):
    """The front's own connection to the gateway, on which replies arrive."""

    def open(self, deliver: Callable[[bytes], None], lost: Callable[[], None]) -> None: ...

    async def connection(self) -> str | None:
        """Its id, or None if the gateway is out of reach for now."""

    def doubt(self) -> None:
        """Replies are overdue, so check the connection before its id is used again."""


class Dispatcher:
    """Puts each frame from an app in its exchange's mailbox, and holds the services that deliveries share."""

    def __init__(
        self,
        directory: Directory,
        gateway: Gateway,
        replies: ReplyConnection,
        signing: Secret,
        timeouts: RelayTimeouts,
        log: Log,
    ) -> None:
        self.directory, self.gateway, self.replies = directory, gateway, replies
        self.signing, self.timeouts, self.log = signing, timeouts, log
        self.mailboxes: dict[str, Mailbox] = {}
        """One for each open exchange, by its id."""
        self.timers = Timers()
        self.closing = False
        replies.open(self._deliver, self._wake_all)

    def close(self) -> None:
        """End every exchange, because the relay is stopping."""
        self.closing = True
        self._wake_all()

    def _wake_all(self) -> None:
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
            except BadFrame as error:
                mailbox.put(error)
