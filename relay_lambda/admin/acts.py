"""What an administrator can do. Each act takes a request's JSON, and gives the answer's."""

from collections.abc import Callable
from dataclasses import dataclass

from pagewire.wire import records
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy
from pagewire.wire.standing import Person
from pagewire.wire.tokens import share_id
from relay_lambda.admin.listing import Query, describe_share, list_people, named_shares
from relay_lambda.company.roster import Roster
from relay_lambda.company.rules import Rules
from relay_lambda.store.records import Records

_LONGEST_NAME = 500


class Declined(Exception):
    """An act was not done. `why` is a word for programs, and the message is for people."""

    def __init__(self, status: int, why: str, message: str) -> None:
        super().__init__(message)
        self.status, self.why = status, why


@dataclass(frozen=True)
class _Target:
    person: str = ""
    share: str = ""


class Acts:
    """For one request. Every act blocks, and may raise `Declined`, `BadRecord` or `StoreError`."""

    def __init__(self, store: Records, admin: Person, audited: dict[str, object]) -> None:
        """An act adds what it is about to `audited`, before it changes anything."""
        self._store, self._admin, self._audited = store, admin, audited
        self._roster, self._rules = Roster(store), Rules(store)

    def me(self, body: Message) -> Message:
        return self._admin.write()

    def people(self, body: Message) -> Message:
        # The search stays out of the log, since it may be a share's link.
        return list_people(self._store, records.read(Query, body))

    def revoke(self, body: Message) -> Message:
        target = records.read(_Target, body)
        owner = target.person and self._person(target.person).id
        found = named_shares(self._roster.shares(owner, used=False), target.share.strip())
        if not found:
            raise Declined(404, "unknown", "No live share has this id or link. It may have ended already.")
        if len(found) > 1:
            raise Declined(409, "several", "Several shares have this id. Name the person too.")
        share = found[0]
        person = self._person(share.person)
        self._audited |= {"session": share.session, "share": share_id(share.digest)}
        self._rules.revoke(share.session, share.digest, str(self._admin))
        return {"person": person.write(), "share": describe_share(share)}

    def block(self, body: Message) -> Message:
        person = self._person(records.read(_Target, body).person)
        if person.id == self._admin.id:
            raise Declined(409, "self", "You cannot block yourself, as you could not undo it.")
        self._audited["shares"] = [share_id(share.digest) for share in self._roster.shares(person.id, used=False)]
        self._rules.block(person.id, str(self._admin))
        return {"person": person.write()}

    def unblock(self, body: Message) -> Message:
        person = self._person(records.read(_Target, body).person)
        if not self._rules.unblock(person.id):
            raise Declined(409, "unblocked", "This person is not blocked.")
        return {"person": person.write()}

    def read_policy(self, body: Message) -> Message:
        return _with_revision(self._rules.policy())

    def set_policy(self, body: Message) -> Message:
        """With `rev`, only over that revision."""
        policy = Policy.parse(body)
        self._audited |= {"policy": policy.write(), "previous": _with_revision(self._rules.policy())}
        saved = self._rules.set_policy(policy, None if body.get("rev") is None else policy.rev)
        if not saved:
            raise Declined(409, "changed", "Someone else has just changed the policy. Load it again, and retry.")
        self._audited["policy"] = saved.write()
        return saved.write()

    def _person(self, named: str) -> Person:
        """By id or by email. An address is the provider's word, and two accounts may have the same."""
        named = named.strip()
        if not (0 < len(named) <= _LONGEST_NAME and named.isprintable()):
            raise records.BadRecord('"person" must be an id or an email address')
        if "@" in named:
            members = self._roster.members()
            found = [each for each in members if each.person.email.casefold() == named.casefold()]
            if not found and not all(each.person.email for each in members):
                advice = "Some people have none: find them by name and give their id, or see --trust-email."
                raise Declined(404, "unknown", f"Nobody has this as a verified email. {advice}")
        else:
            found = [member] if named.isascii() and (member := self._roster.member(named)) else []
        if not found:
            raise Declined(404, "unknown", "Nobody with this id or email has signed in.")
        if len(found) > 1:
            ids = ", ".join(member.person.id for member in found)
            raise Declined(409, "several", f"Several people have this email. Give one of their ids: {ids}")
        person = found[0].person
        self._audited |= {"target": person.id, "target_email": person.email}
        return person


def _with_revision(policy: Policy) -> Message:
    return {"rev": policy.rev, **policy.write()}


ACTS: dict[tuple[str, str], Callable[[Acts, Message], Message]] = {
    ("GET", "me"): Acts.me,
    ("POST", "people"): Acts.people,
    ("POST", "revoke"): Acts.revoke,
    ("POST", "block"): Acts.block,
    ("POST", "unblock"): Acts.unblock,
    ("GET", "policy"): Acts.read_policy,
    ("POST", "policy"): Acts.set_policy,
}
"""By the method, and the path after `/admin/api/`."""
CHANGES = (Acts.revoke, Acts.block, Acts.unblock, Acts.set_policy)
