"""What administrators decide: blocks, revocations and the policy. No heartbeat writes these."""

import math
import time
from dataclasses import asdict, dataclass, replace
from typing import Self

from pagewire.wire.policy import Policy
from pagewire.wire.standing import Ending
from relay_lambda.store.records import Records, Value


@dataclass(frozen=True)
class Block:
    """The shares and sign-ins that were made until `at` stay ended when the block is lifted."""

    at: float
    by: str
    active: bool = True


@dataclass(frozen=True)
class PolicyRecord:
    """The policy, and what earlier ones have done."""

    policy: Policy
    cutoff: float = 0
    """The shares that were first seen until then outlived an earlier policy's life, and stay ended."""

    @classmethod
    def read(cls, value: Value | None) -> Self:
        return cls(Policy.read(value or {}), (value or {}).get("cutoff", 0))

    def share_end(self, expires: float, seen: float) -> float:
        """When a share ends. As in `expires`, 0 is never."""
        life = 0 if seen <= self.cutoff else self.policy.life
        return expires if life is None else min(expires or math.inf, seen + life)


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

    def revoke(self, session: str, digest: str, by: str, why: Ending = "revoked") -> None:
        self._records.put("revocation", f"{session}/{digest}", {"at": time.time(), "by": by, "why": why})

    def revoked(self, session: str = "") -> dict[tuple[str, str], Ending]:
        """Why each share was revoked, by its session and digest: in one session, or in all."""
        found = self._records.find("revocation", session and f"{session}/")
        return {key.partition("/")[::2]: value["why"] for key, value in found.items()}

    def policy(self) -> Policy:
        return self.policy_record().policy

    def policy_record(self) -> PolicyRecord:
        return PolicyRecord.read(self._records.get("policy", "current"))

    def set_policy(self, policy: Policy, expected: int | None = None) -> Policy | None:
        """The policy with its new revision, or None if the present one's is not `expected`."""
        stored, now = self._records.get("policy", "current"), time.time()
        before = PolicyRecord.read(stored)
        if expected not in (None, before.policy.rev):
            return None
        # A time, so that it is still the highest that any app holds after the records were restored from a backup.
        policy = replace(policy, rev=max(before.policy.rev + 1, int(now)))
        value = policy.write() | {"cutoff": max(before.cutoff, now - (before.policy.life or now))}
        return policy if self._records.put("policy", "current", value, expected=stored) else None
