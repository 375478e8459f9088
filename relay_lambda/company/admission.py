"""Decides on a `hello`: whose session it is, and which of its shares the relay will serve."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from pagewire.wire.standing import Ending, Person, Refusal, Standing
from relay_lambda.company.roster import Roster
from relay_lambda.company.signins import Refused, SignIn, SignIns, read_signin, signin_key
from relay_lambda.company.verdicts import judge
from relay_lambda.store import LONGEST_ABSENCE, Owner, SessionRow
from relay_lambda.store.records import Value

AfterCheck = Callable[[str, Callable[[], None]], None]
"""Runs a job once the check of a credential that is under way has ended."""


class Admission:
    """Every method blocks, and may raise `StoreError`. `after_check` is for a `Recheck` that does not wait."""

    def __init__(self, signins: SignIns, after_check: AfterCheck | None = None) -> None:
        self._signins, self._settings, self._records = signins, signins.settings, signins.records
        self._rules, self._roster = signins.rules, Roster(signins.records)
        self.after_check = after_check

    def admit(
        self, row: SessionRow, before: SessionRow | None, credential: str
    ) -> tuple[SessionRow, Standing] | tuple[Refusal, Person | None] | None:
        """The row to write and what to tell the app, or why and who is refused. None while a check is under way."""
        try:
            signin = self._signins.current(credential, "app")
        except Refused as refused:
            return refused.why, refused.person
        if signin.origin != row.origin:
            return "lapsed", signin.person
        if before and before.owner and before.owner.person.id != signin.person.id:
            return "other", signin.person
        now, settings = time.time(), self._settings
        # After a check that failed the app is let in, so that its heartbeats go on asking. Fronts hold its shares.
        if signin.good_until(settings) <= now and signin.is_due(settings.recheck, settings, now):
            return None
        return self._owned(row, before, signin, signin_key(settings, credential))

    def written(self, row: SessionRow) -> None:
        self._roster.note_session(row)

    def refused(self, row: SessionRow) -> Ending | None:
        """Why all the shares of a refused app's last row have ended, the first time that this is asked.

        Shares that are only held stay listed, since they work again when their person signs in.
        """
        over = judge(row, self._settings, self._records).over
        return over if over and self._roster.drop_session(row) else None

    def was_reported(self, row: SessionRow) -> bool:
        """Whether `refused` has given the ending of this row's shares. Ask before the next row is `written`."""
        return bool(row.owner and not self._roster.is_listed(row) and judge(row, self._settings, self._records).over)

    def _owned(
        self, row: SessionRow, before: SessionRow | None, signin: SignIn, key: str
    ) -> tuple[SessionRow, Standing]:
        person, record = signin.person, self._rules.policy_record()
        known = self._carried_over(before, key) if before else {}
        block = self._rules.block_of(person.id) if row.shares else None
        revoked = self._rules.revoked(row.session) if row.shares else {}
        shares, seen, ended = {}, {}, dict[str, Ending]()
        for digest, expires in row.shares.items():
            first: Value = (
                {"person": person.id, "at": known[digest]} if digest in known else self._first(row, digest, signin)
            )
            end = record.share_end(expires, first["at"])
            if first.get("ended") or first["person"] != person.id or (row.session, digest) in revoked:
                ended[digest] = first.get("ended") or revoked.get((row.session, digest), "revoked")
            elif block and first["at"] <= block.at:
                ended[digest] = "blocked"
            elif end != expires and end <= time.time():
                ended[digest] = "expired"
            else:
                shares[digest], seen[digest] = end, first["at"]
        for digest in ended.keys() & known.keys():
            self._note_ended(row.session, digest, ended[digest])
        access = {digest: level for digest, level in row.access.items() if digest in shares}
        owned = replace(row, shares=shares, access=access, owner=Owner(person, key, seen))
        held = signin.good_until(self._settings) <= time.time()
        return owned, Standing(person, record.policy, ended, held=held)

    def _carried_over(self, before: SessionRow, key: str) -> Mapping[str, float]:
        """When the last row's shares were first seen. If they are not to go on, that is recorded and none is given."""
        ending: Ending = "revoked"
        if owner := before.owner:
            earlier = None if owner.signin == key else read_signin(self._records, owner.signin)
            if not earlier or not earlier.ended:
                return owner.seen
            ending = "disabled" if earlier.ended == "disabled" else "other"
        for digest in before.shares:
            self._note_ended(before.session, digest, ending)
        return {}

    def _note_ended(self, session: str, digest: str, ending: Ending) -> None:
        """The share leaves its row, and must not be taken for a new one in the next `hello`."""
        value = {"person": None, "at": 0, "ended": ending}
        self._records.put("seen", f"{session}/{digest}", value, time.time() + LONGEST_ABSENCE)

    def _first(self, row: SessionRow, digest: str, signin: SignIn) -> Value:
        """It outlasts the row, so leaving a share out of one `hello` gives it neither a new life nor a new owner."""
        key, now = f"{row.session}/{digest}", time.time()
        while not (first := self._records.get("seen", key)):
            self._records.put(
                "seen", key, {"person": signin.person.id, "at": now}, now + LONGEST_ABSENCE, expected=None
            )
        return first
