"""What the relay records. Nothing here is ever given a token, a key, a code or a payload."""

import logging
from typing import Literal, NamedTuple, Protocol

from pagewire.wire.failures import Fate
from pagewire.wire.limits import MAX_AUDITED
from pagewire.wire.tokens import share_id
from relay_lambda.store import SessionRow

Metric = Literal[
    "Calls", "CallsFailed", "Shares", "Pairings", "WrongGuesses", "Refusals", "BadFrames", "Throttles", "StoreErrors"
]

SILENT = logging.Logger("silent", logging.CRITICAL)
"""For `websockets`, which at its debug level logs whole frames."""


class PageClaim(NamedTuple):
    """The page that a call was for, in the word of an app that holds several."""

    origin: str
    user: str | None


class AuditedCall(NamedTuple):
    """What the audit log keeps of a JSON-RPC request."""

    method: str
    tool: str | None
    fate: Fate
    page: PageClaim | None = None


class Log(Protocol):
    """Where events and metrics go."""

    def write(self, event: str, fields: dict[str, object]) -> None: ...

    def count(self, metric: Metric) -> None: ...


def audit(
    log: Log,
    event: Literal["share", "revocation", "pairing", "call"],
    row: SessionRow,
    digest: str,
    source: str,
    outcome: str,
    call: AuditedCall | None = None,
) -> None:
    origin, user = row.origin, row.user
    # A page's origin is its browser's word, which the page must not be able to replace.
    if call and call.page and origin is None:
        origin, user = map(_clip, call.page)
    who = {"session": row.session, "origin": origin, "user": user, "share": share_id(digest), "source": source}
    if call:
        what = {"method": _clip(call.method), "tool": _clip(call.tool), "outcome": outcome, "fate": call.fate}
    else:
        what = {"method": None, "tool": None, "outcome": outcome}
    log.write(event, {**who, **what})


def _clip(text: str | None) -> str | None:
    return text and text[:MAX_AUDITED]
