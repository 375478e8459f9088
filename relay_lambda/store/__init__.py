"""What the relay stores, and the interface to it. `dynamodb` implements it on AWS, and `sqlite` on one machine."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from pagewire.wire.standing import Person

DAY = 24 * 3600
LONGEST_ABSENCE = 90 * DAY


class StoreError(Exception):
    """The store cannot be used. The message names the cause, and quotes no row."""


@dataclass(frozen=True, slots=True)
class Owner:
    """Whose a session is, on a relay with an issuer."""

    person: Person
    signin: str
    """The key of the sign-in that the last `hello` brought."""
    seen: Mapping[str, float]
    """When the relay first saw each live share."""

    def write(self) -> dict[str, object]:
        return {"person": self.person.write(), "signin": self.signin, "seen": self.seen}

    @classmethod
    def read(cls, data: Mapping[str, Any] | None) -> Self | None:
        return cls(Person(**data["person"]), data["signin"], data["seen"]) if data else None


@dataclass(frozen=True, slots=True)
class SessionRow:
    """What a session's last `hello` said, and the socket that it came on."""

    session: str
    rev: int
    load: str
    connection: str | None
    kind: str
    origin: str | None
    user: str | None
    shares: Mapping[str, float]
    """Each live token's digest, with its expiry or 0."""
    left: float | None = None
    """When `connection` was cleared."""
    access: Mapping[str, str] = field(default_factory=dict)
    """Each share's level, if its app said. It is only shown: the app enforces it."""
    owner: Owner | None = None

    def has(self, digest: str) -> bool:
        expires = self.shares.get(digest)
        return expires is not None and (not expires or expires > time.time())

    def about(self) -> dict[str, object]:
        """The fields that a store keeps as JSON."""
        about: dict[str, object]
        about = {"load": self.load, "kind": self.kind, "origin": self.origin, "user": self.user, "shares": self.shares}
        if self.access:
            about["access"] = self.access
        if self.owner:
            about["owner"] = self.owner.write()
        return about

    def expiry(self, now: float) -> float:
        """A row that is written at `now` outlives its last share by a day, unless its app stays away too long."""
        last_share = max((expires or math.inf for expires in self.shares.values()), default=0)
        return min(max(now, last_share) + DAY, now + LONGEST_ABSENCE)


class Written(NamedTuple):
    """Whether a session's row was written, and the live row that was there."""

    done: bool
    before: SessionRow | None


class ConnectionRow(NamedTuple):
    """What is known of a connection. Only its first event has an origin, and its last has no session."""

    origin: str | None = None
    session: str | None = None


class Store(Protocol):
    """Sessions, connections, codes and counters. An expired row counts as absent, whether or not it was deleted.

    Every method is atomic, blocks, and may raise `StoreError`.
    """

    def session(self, session: str) -> SessionRow | None: ...

    def write_session(self, row: SessionRow, *, may_open: bool) -> Written:
        """Write `row` unless a later revision is there. Without `may_open`, only over a live row."""

    def clear_connection(self, session: str, connection: str) -> None:
        """A `$disconnect` may come after the reconnect, so it clears no connection but its own."""

    def connection_row(self, connection: str) -> ConnectionRow: ...

    def write_connection_row(self, connection: str, connection_row: ConnectionRow) -> None: ...

    def write_code(self, name: str, session: str, digest: str, expires: float, request: str = "") -> bool:
        """False if a live code has that name. It voids the share's codes that were made for another `request`.

        An app repeats a request until it is answered, and may show the answer to any of the repeats.
        """

    def take_code(self, name: str) -> tuple[str, str] | None:
        """The code's session and share. Of any number of takers, one gets them."""

    def count(self, name: str, window: float, step: int = 1) -> int:
        """Add to a counter that starts from 0 every `window` seconds, and return it."""

    def age(self) -> float:
        """Seconds for which the store has surely been taking `hello`s. A young one may lack live sessions."""


def counter_row(name: str, window: float) -> tuple[str, float]:
    """The id and the expiry of a counter's row in the present window."""
    turn = int(time.time() // window)
    return f"count#{name}#{turn}", (turn + 1) * window
