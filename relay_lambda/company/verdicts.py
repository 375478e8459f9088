"""Whether a session's shares work, by the records alone. It needs nothing of the app."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pagewire.wire.policy import Policy
from pagewire.wire.standing import Ending
from relay_lambda.company.rules import Rules
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.signins import read_signin
from relay_lambda.store import SessionRow
from relay_lambda.store.records import Records

Doubt = Literal["silent", "outage", "lapsed"]
"""Why a sign-in is unconfirmed: its app has not spoken, the provider has not answered, or its life is over."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the records said of one session at `read_at`."""

    read_at: float
    policy: Policy
    over: Ending | None
    """Why all its shares have ended: it has no owner, or its sign-in has ended for good."""
    good_until: float = 0
    doubt: Doubt = "silent"
    ends: Mapping[str, float] = field(default_factory=dict)
    """When each share that has not been ended will be."""

    def of(self, digest: str | None) -> Literal["live", "ended", "unconfirmed"]:
        """Of one share, or without a digest of the session. An unconfirmed share may work again."""
        if self.over or (digest and self.ends.get(digest, 0) <= self.read_at):
            return "ended"
        return "live" if self.good_until > self.read_at else "unconfirmed"


def judge(row: SessionRow, settings: CompanySettings, records: Records) -> Verdict:
    """Blocks, and may raise `StoreError`."""
    now, rules = time.time(), Rules(records)
    record = rules.policy_record()
    policy = record.policy
    if not row.owner or not (signin := read_signin(records, row.owner.signin)):
        return Verdict(now, policy, "other")
    if signin.ended:
        return Verdict(now, policy, "disabled" if signin.ended == "disabled" else "other")
    block = rules.block_of(signin.person.id)
    if block and (block.active or signin.created <= block.at):
        return Verdict(now, policy, "blocked")
    revoked = rules.revoked(row.session) if row.shares else ()
    ends = {
        digest: record.share_end(expires, row.owner.seen[digest]) or math.inf
        for digest, expires in row.shares.items()
        if (row.session, digest) not in revoked
    }
    lapsed = signin.expires is not None and signin.expires <= now
    doubt: Doubt = "lapsed" if lapsed else "outage" if signin.tried > signin.checked else "silent"
    return Verdict(now, policy, None, signin.good_until(settings), doubt, ends)
