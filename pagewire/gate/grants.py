"""The hosts that have signed in with OAuth, and wait for the user to say what they get."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pagewire.shares import Share
from pagewire.wire import jsonrpc
from pagewire.wire.exchanges import End, Exchange
from pagewire.wire.grants import GrantRequest
from pagewire.wire.records import BadRecord

MAX_PENDING = 3


@dataclass(eq=False)
class PendingGrant:
    """Someone at the address `source` signed in for `host`, and sees `check` in their browser."""

    host: GrantRequest
    check: str
    source: str
    lapses: float
    """When it turns into a refusal, in seconds since the epoch."""
    exchange: Exchange = field(repr=False)
    share: Share | None = None
    """What the user gave it."""


class PendingGrants:
    """The requests that wait, oldest first. An app takes none until it sets `on_change`."""

    def __init__(self, end_share: Callable[[Share, str], None]) -> None:
        self.waiting: list[PendingGrant] = []
        self.on_change: Callable[[], None] | None = None
        self._end_share = end_share

    def open(self, exchange: Exchange, body: bytes) -> None:
        if not self.on_change:
            return exchange.finish("share")
        try:
            host = GrantRequest.unpack(body)
        except BadRecord:
            return exchange.finish("denied")
        # The page was reloaded. A Lambda is not told that its browser has left, so it has not cancelled the request.
        for older in [older for older in self.waiting if (older.host, older.check) == (host, exchange.envelope.check)]:
            self._close(older, "cancelled")
        if len(self.waiting) >= MAX_PENDING:
            # Nobody has refused it, and the relay asks again shortly.
            return exchange.finish("share")
        pending = PendingGrant(host, exchange.envelope.check, exchange.envelope.source, exchange.deadline, exchange)

        def on_cancel(expired: bool) -> None:
            self._close(pending, "denied" if expired else "cancelled")
            if pending.share:
                self._abandon(pending.share)

        exchange.on_cancel = on_cancel
        self.waiting.append(pending)
        return self.on_change()

    def allow(self, pending: PendingGrant, share: Share) -> bool:
        """Give the host a share that was made for it. If it waits no longer, the share is ended and this is false."""
        if pending not in self.waiting:
            self._abandon(share)
            return False
        pending.share = share
        self._close(pending, "ok", jsonrpc.dumps({"token": share.token}))
        return True

    def deny(self, pending: PendingGrant) -> None:
        """Harmless if it has been answered."""
        self._close(pending, "denied")

    def withdraw(self) -> None:
        """The app is closing. Another of the person's may still answer."""
        for pending in list(self.waiting):
            self._close(pending, "share")

    def _abandon(self, share: Share) -> None:
        self._end_share(share, "The host stopped waiting for this share.")

    def _close(self, pending: PendingGrant, end: End, message: bytes = b"") -> None:
        if pending in self.waiting:
            self.waiting.remove(pending)
            pending.exchange.finish(end, message)
            if self.on_change:
                self.on_change()
