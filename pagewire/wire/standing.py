"""What a relay with an issuer tells an app of its sign-in: the payload of `welcome`, or why it is refused."""

import json
from dataclasses import dataclass, field
from typing import Literal, Self

from pagewire.wire import records
from pagewire.wire.headers import Error
from pagewire.wire.jsonrpc import Message, dumps, member
from pagewire.wire.policy import Policy

Refusal = Literal["none", "lapsed", "disabled", "blocked", "other"]
"""`other`: the credential is good, but the session is another person's."""
Ending = Literal["revoked", "blocked", "disabled", "expired", "other", "replayed", "disconnected"]
"""`other`: the person who made the share signed out. The last two are a host's doing, under OAuth."""

REFUSALS: dict[Refusal, str] = {
    "none": "This relay needs you to sign in with your company account. If you see no way to, update Pagewire.",
    "lapsed": "Your sign-in has ended. Sign in again.",
    "disabled": "Your company account is disabled, or no longer allows this sign-in.",
    "blocked": "An administrator has blocked you from sharing.",
    "other": "This session belongs to another person.",
}


def refusal(why: Refusal) -> Error:
    """It says `key`, on which apps that cannot sign in also show the message and stop."""
    return Error("key", REFUSALS[why], signin=why)


@dataclass(frozen=True)
class Person:
    """Someone whom the company's provider has vouched for."""

    id: str
    name: str = ""
    email: str = ""

    def __str__(self) -> str:
        return self.name or self.email or self.id

    def write(self) -> Message:
        return dict(vars(self))


@dataclass(frozen=True)
class Standing:
    person: Person
    policy: Policy = field(default_factory=Policy)
    ended: dict[str, Ending] = field(default_factory=dict)
    """By digest, those of the shares in the `hello` that the relay has ended."""
    held: bool = False
    """The provider has been out of reach for too long, so hosts are refused until it confirms the sign-in."""

    def write(self) -> Message:
        held = {"held": True} if self.held else {}
        return {"person": self.person.write(), "policy": self.policy.write(), "ended": self.ended, **held}

    def pack(self) -> bytes:
        return dumps(self.write())

    @classmethod
    def read(cls, data: Message) -> Self:
        """Raises `BadRecord`."""
        person = records.read(Person, data.get("person"))
        return cls(person, Policy.read(data.get("policy", {})), member(data, "ended"), data.get("held") is True)

    @classmethod
    def unpack(cls, payload: bytes) -> Self | None:
        """None from a relay with no issuer. Raises ValueError."""
        data = json.loads(payload or b"{}")
        return cls.read(data) if isinstance(data, dict) and "person" in data else None
