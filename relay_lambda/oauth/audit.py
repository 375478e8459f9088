"""The audit log's line for what becomes of a host's sign-in."""

from pagewire.wire.limits import MAX_AUDITED
from pagewire.wire.tokens import digest, session_of, share_id
from relay_lambda.audit import Log


def audit_grant(log: Log, person: str, host: str, token: str | None, source: str, outcome: str) -> None:
    share = {"session": token and session_of(token), "share": token and share_id(digest(token))}
    log.write("grant", {"person": person, "host": host[:MAX_AUDITED], **share, "source": source, "outcome": outcome})
