"""The way in for every exchange."""

import logging
from collections.abc import Callable

from pagewire.backend import Backend
from pagewire.gate.context import GateContext
from pagewire.gate.grants import PendingGrants
from pagewire.gate.guard import Guard
from pagewire.gate.traffic import Memories, Traffic
from pagewire.questions import Decision, Pairing
from pagewire.shares import Share
from pagewire.wire import jsonrpc
from pagewire.wire.exact import parse
from pagewire.wire.exchanges import Exchange
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message

logger = logging.getLogger("pagewire")


class Gate:
    """Holds the live shares. An exchange reaches a server only through the guard of the share whose token it has."""

    def __init__(self, context: GateContext, shares_changed: Callable[[], None]) -> None:
        self.context, self._shares_changed = context, shares_changed
        self._traffic: dict[str, Traffic] = {}
        self.grants = PendingGrants(self.end)

    @property
    def shares(self) -> list[Share]:
        return [traffic.share for traffic in self._traffic.values()]

    def memories(self, share: Share) -> Memories:
        return self._traffic[share.token].memories

    def is_live(self, share: Share) -> bool:
        return share.token in self._traffic and not share.expired

    def add(self, share: Share, backend: Backend, memories: Memories) -> None:
        self._traffic[share.token] = Traffic(Guard(share, backend, self.context), memories)

    def end(self, share: Share, reason: str) -> None:
        """End a share for good, with its calls, streams and questions."""
        if traffic := self._traffic.pop(share.token, None):
            # First, so that the end is saved whatever a server does when it is closed.
            self._shares_changed()
            traffic.close(Failure("closed", reason), "share")
            self.context.questions.withdraw(lambda question: question.share is traffic.share)

    def stop(self, reason: str, share: Share | None = None) -> None:
        """Cancel the running calls of one share, or of all."""
        for traffic in list(self._traffic.values()):
            if share in (None, traffic.share):
                traffic.stop(Failure("cancelled", reason))

    def suspend(self, reason: str) -> None:
        """End all that is open, and keep the shares for the app's next run."""
        for traffic in list(self._traffic.values()):
            traffic.close(Failure("lost", reason), "reload")
        self.context.questions.withdraw(lambda question: True)
        self.grants.withdraw()

    def sweep(self) -> None:
        now = self.context.clock.now()
        self.context.questions.withdraw(lambda question: now >= question.lapses)
        for traffic in list(self._traffic.values()):
            if traffic.share.expired:
                self.end(traffic.share, "This share expired.")
            else:
                traffic.sweep(now)

    def serve(self, exchange: Exchange, body: bytes) -> None:
        traffic = self._traffic.get(exchange.envelope.token)
        try:
            if exchange.envelope.kind == "pair":
                self._pair(exchange)
            elif exchange.envelope.kind == "grant":
                self.grants.open(exchange, body)
            elif not traffic or traffic.share.expired:
                exchange.finish("share")
            elif (message := _read(body)) is not None:
                traffic.serve(exchange, message)
            else:
                reason = "The app could not read this request."
                _refuse(exchange, Failure("invalid", reason, rpc_code=jsonrpc.INVALID_REQUEST))
        except Exception:
            logger.exception("Could not serve a request")
            reason = "The app could not serve this request."
            _refuse(exchange, Failure("internal", reason, "unknown", rpc_code=jsonrpc.INTERNAL_ERROR))

    def _pair(self, exchange: Exchange) -> None:
        envelope = exchange.envelope
        share = next((share for share in self.shares if share.digest == envelope.share), None)
        if not share or share.expired:
            return exchange.finish("share")

        def on_decision(decision: Decision) -> None:
            if not self.is_live(share):
                exchange.finish("share")
            elif decision in ("once", "always"):
                exchange.finish("ok", jsonrpc.dumps({"token": share.token}))
            else:
                exchange.finish("denied")

        def on_cancel(expired: bool) -> None:
            exchange.finish("cancelled")
            question.answer("deny")

        question, exchange.on_cancel = Pairing(share, envelope.check, envelope.source), on_cancel
        return self.context.questions.open(question, on_decision)


def _read(body: bytes) -> Message | None:
    """The JSON-RPC message in a body, an empty one if there is no body, or None if it is malformed."""
    try:
        message = parse(body.decode() or "{}")
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or not isinstance(message.get("method", ""), str):
        return None
    return message if "method" not in message or type(message.get("id", 0)) in (str, int) else None


def _refuse(exchange: Exchange, failure: Failure) -> None:
    response = failure.response({"id": None, "method": ""}, modern=False)
    exchange.finish("error", jsonrpc.dumps(response), failure.rpc_code, failure.fate)
