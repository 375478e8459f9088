"""What the relay records. Nothing here is ever given a token, a key, a code or a payload."""

import logging
from typing import Literal, NamedTuple, Protocol

from pagewire.wire.failures import Fate
from pagewire.wire.limits import MAX_AUDITED
from pagewire.wire.standing import Person
from pagewire.wire.tokens import share_id
from relay_lambda.store import SessionRow, StoreError

Metric = Literal[
    "Calls",
    "CallsFailed",
    "Shares",
    "Pairings",
    "WrongGuesses",
    "Refusals",
    "BadFrames",
    "Throttles",
    "StoreErrors",
    "SignIns",
    "ProviderErrors",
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
    via: str | None
    """The `call_tool` through which the host named `tool`."""
    fate: Fate
    page: PageClaim | None = None
    level: str | None = None
    host: str | None = None
    approved: str | None = None
    """These three are logged only for a session that has an owner."""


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
    who = {"session": row.session, "origin": row.origin, "user": row.user, "share": share_id(digest), "source": source}
    if call and call.page:
        # A page's origin is its browser's word, which the page must not be able to replace.
        prefix = "" if row.origin is None else "app_"
        who |= {f"{prefix}origin": _clip(call.page.origin), f"{prefix}user": _clip(call.page.user)}
    if call:
        what = {"method": _clip(call.method), "tool": _clip(call.tool), "outcome": outcome, "fate": call.fate}
        what |= {"via": _clip(call.via)} if call.via else {}
    else:
        what = {"method": None, "tool": None, "outcome": outcome}
    if row.owner:
        who |= named(row.owner.person)
        # Not "level", which on Lambda the logger overwrites with its own.
        what["access"] = call.level if call else row.access.get(digest)
        if call:
            what["host"], what["approved"] = _clip(call.host), call.approved
    log.write(event, {**who, **what})


def report_store_error(log: Log, failure: StoreError, event: str = "store error") -> None:
    log.write(event, {"kind": str(failure)})
    log.count("StoreErrors")


def named(person: Person) -> dict[str, str | None]:
    """The fields that name a verified person."""
    return {"person": person.id, "person_name": person.name or None, "email": person.email or None}


def _clip(text: str | None) -> str | None:
    return text and text[:MAX_AUDITED]
