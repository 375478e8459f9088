"""Who has signed in, and what they share. It is for showing and finding: no access rests on it."""

import time
from dataclasses import dataclass

from pagewire.wire.limits import MAX_AUDITED
from pagewire.wire.policy import LEVELS, Policy
from pagewire.wire.standing import Person
from relay_lambda.company.rules import Rules
from relay_lambda.company.signins import read_signin
from relay_lambda.store import DAY, LONGEST_ABSENCE, SessionRow
from relay_lambda.store.records import Records, Value

SHELLS = ("shell", "phone")
"""The kinds of app that are listed even with no share, since a host's sign-in asks them for one."""


@dataclass(frozen=True)
class Member:
    person: Person
    signed_in: float
    """The last time."""


@dataclass(frozen=True)
class ListedShare:
    """A live share. `kind` and `user` are its app's own word, and so is `access`, within the policy."""

    person: str
    session: str
    digest: str
    kind: str
    origin: str | None
    user: str | None
    access: str | None
    seen: float
    expires: float | None
    used: float | None
    """The last request of a host, to about a minute."""
    host: str | None
    """The name of the host that was given it through OAuth."""


class Roster:
    """Every method blocks, and may raise `StoreError`. None scans."""

    def __init__(self, records: Records) -> None:
        self._records, self._rules = records, Rules(records)

    def members(self) -> list[Member]:
        return [_member(person, value) for person, value in self._records.find("person").items()]

    def member(self, person: str) -> Member | None:
        value = self._records.get("person", person)
        return _member(person, value) if value else None

    def shares(self, person: str = "", *, used: bool = True) -> list[ListedShare]:
        """One person's, or everyone's. The latter may hold some whose sign-in ended after their app last spoke."""
        prefix, now = person and f"{person}/", time.time()
        sessions = self._records.find("session", prefix)
        if person:
            sessions = {key: value for key, value in sessions.items() if self._is_signed_in(value)}
        uses, record = self._records.find("use", prefix) if used else {}, self._rules.policy_record()
        blocks, revoked = self._rules.blocks(), self._rules.revoked()
        shares = []
        for key, value in sessions.items():
            owner, _, session = key.partition("/")
            block = blocks.get(owner)
            for digest, (seen, expires, access) in value["shares"].items():
                end = record.share_end(expires, seen)
                if (session, digest) in revoked or 0 < end <= now or (block and (block.active or seen <= block.at)):
                    continue
                use = uses.get(f"{owner}/{digest}", {})
                app = value["kind"], value["origin"], value["user"], level(access, record.policy)
                shares.append(
                    ListedShare(owner, session, digest, *app, seen, end or None, use.get("at"), use.get("host"))
                )
        return shares

    def shells(self, person: str) -> list[str]:
        """The sessions of the person's shells, connected or not."""
        sessions = self._records.find("session", f"{person}/")
        return [key.partition("/")[2] for key, value in sessions.items() if value["kind"] in SHELLS]

    def _is_signed_in(self, session: Value) -> bool:
        signin = read_signin(self._records, session["signin"])
        return signin is not None and not signin.ended

    def add_member(self, person: Person, signed_in: float) -> None:
        self._records.put("person", person.id, {"name": person.name, "email": person.email, "at": int(signed_in)})

    def note_session(self, row: SessionRow) -> None:
        """A heartbeat that changes nothing is written twice a day, to put off the record's expiry."""
        assert row.owner
        key, now = f"{row.owner.person.id}/{row.session}", time.time()
        stored = self._records.get("session", key)
        if not row.shares and row.kind not in SHELLS:
            if stored:
                self.drop_session(row)
            return
        shares = {digest: [row.owner.seen[digest], end, row.access.get(digest)] for digest, end in row.shares.items()}
        value: Value = {"kind": row.kind, "origin": row.origin, "user": row.user, "signin": row.owner.signin}
        value |= {"shares": shares, "turn": int(now // (DAY / 2))}
        if value != stored:
            self._records.put("session", key, value, row.expiry(now))

    def is_listed(self, row: SessionRow) -> bool:
        return bool(row.owner and self._records.get("session", f"{row.owner.person.id}/{row.session}"))

    def drop_session(self, row: SessionRow) -> bool:
        """False if it was not listed."""
        return bool(row.owner and self._records.take("session", f"{row.owner.person.id}/{row.session}"))

    def note_use(self, person: str, digest: str, at: float, share_ends: float, host: str | None = None) -> None:
        value = {"at": int(at), "host": host and host[:MAX_AUDITED]}
        self._records.put("use", f"{person}/{digest}", value, min(share_ends + DAY, at + LONGEST_ABSENCE))


def level(claimed: str | None, policy: Policy) -> str | None:
    """The level at which an unmodified app serves a share."""
    return policy.lower(claimed) if claimed in LEVELS else None


def _member(person: str, value: Value) -> Member:
    return Member(Person(person, value["name"], value["email"]), value["at"])
