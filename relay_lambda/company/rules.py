"""What administrators decide: blocks, revocations and the policy. No heartbeat writes these."""

import time
from dataclasses import asdict, dataclass, replace

from pagewire.wire.policy import Policy
from relay_lambda.store.records import Records


@dataclass(frozen=True)
class Block:
    """The shares and sign-ins that were made until `at` stay ended when the block is lifted."""

    at: float
    by: str
    active: bool = True


class Rules:
    """Every method blocks, and may raise `StoreError`. `by` names who acts, and a person is an id."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def block(self, person: str, by: str) -> None:
        self._records.put("block", person, asdict(Block(time.time(), by)))

    def unblock(self, person: str) -> bool:
        """False if the person was not blocked."""
        block = self.block_of(person)
        if not block or not block.active:
            return False
        # A `hello` that was under way at the block may have recorded a share just after it.
        lifted = replace(block, at=time.time(), active=False)
        return self._records.put("block", person, asdict(lifted), expected=asdict(block))

    def block_of(self, person: str) -> Block | None:
        value = self._records.get("block", person)
        return Block(**value) if value else None

    def blocks(self) -> dict[str, Block]:
        """By person. Those that were lifted are among them."""
        return {person: Block(**value) for person, value in self._records.find("block").items()}

    def revoke(self, session: str, digest: str, by: str) -> None:
        self._records.put("revocation", f"{session}/{digest}", {"at": time.time(), "by": by})

    def revoked(self, session: str = "") -> set[tuple[str, str]]:
        """The session and the digest of each share that was revoked: in one session, or in all."""
        keys = self._records.find("revocation", session and f"{session}/")
        return {(session, digest) for session, _, digest in (key.partition("/") for key in keys)}

    def policy(self) -> Policy:
        return Policy.read(self._records.get("policy", "current") or {})

    def set_policy(self, policy: Policy, expected: int | None = None) -> Policy | None:
        """The policy with its new revision, or None if the present one's is not `expected`."""
        stored = self._records.get("policy", "current")
        rev = Policy.read(stored or {}).rev
        if expected not in (None, rev):
            return None
        # A time, so that it is still the highest that any app holds after the records were restored from a backup.
        policy = replace(policy, rev=max(rev + 1, int(time.time())))
        return policy if self._records.put("policy", "current", policy.write(), expected=stored) else None


def share_end(expires: float, seen: float, policy: Policy) -> float:
    """When a share ends under `policy`. As in `expires`, 0 is never."""
    if policy.life is None:
        return expires
    return min(expires or seen + policy.life, seen + policy.life)
