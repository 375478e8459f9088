"""What the relay records. Nothing here is ever given a token, a key, a code or a payload."""

import logging
from typing import Literal, Protocol

from pagewire.wire.tokens import share_id
from relay_lambda.store import Row

Metric = Literal[
    "Calls", "CallsFailed", "Shares", "Pairings", "WrongGuesses", "Refusals", "BadFrames", "Throttles", "StoreErrors"
]

SILENT = logging.Logger("silent", logging.CRITICAL)
"""For `websockets`, which at its debug level logs whole frames."""

_LONGEST = 128


class Log(Protocol):
    def write(self, event: str, fields: dict[str, object]) -> None: ...

    def count(self, metric: Metric) -> None: ...


def audit(
    log: Log,
    event: Literal["share", "revocation", "pairing", "call"],
    row: Row,
    digest: str,
    source: str,
    outcome: str,
    method: str | None = None,
    tool: str | None = None,
) -> None:
    who = {"session": row.session, "origin": row.origin, "user": row.user, "share": share_id(digest), "source": source}
    what = {"method": method and method[:_LONGEST], "tool": tool and tool[:_LONGEST], "outcome": outcome}
    log.write(event, {**who, **what})
