"""The shares behind grants, as the token endpoint sees them."""

from pagewire.wire.standing import Ending
from pagewire.wire.tokens import digest, session_of
from relay_lambda.audit import Log
from relay_lambda.company.signins import SignIns
from relay_lambda.company.verdicts import judge
from relay_lambda.oauth.audit import audit_grant
from relay_lambda.oauth.tokens import Grant
from relay_lambda.store import Store, StoreError


class GrantedShares:
    """Every method blocks, and may raise `StoreError`. A store younger than `grace` may lack live sessions."""

    def __init__(self, signins: SignIns, store: Store, grace: float, log: Log) -> None:
        self._signins, self._store, self._grace, self._log = signins, store, grace, log

    def is_live(self, grant: Grant) -> bool:
        """By the front's own rule, or a host would go round between a 401 and a refresh.

        A share whose shell is asleep is live. Its calls fail until the shell is back, but the host stays signed in.
        """
        if not (row := self._store.session(session_of(grant.token) or "")):
            if self._grace and self._store.age() < self._grace:
                raise StoreError("the store is too new to know every session")
            return False
        if not row.owner or row.owner.person.id != grant.person:
            return False
        return judge(row, self._signins.settings, self._signins.records).of(digest(grant.token)) != "ended"

    def end(self, grant: Grant, source: str, why: Ending) -> None:
        """Fronts then refuse its access tokens, and the shell drops it."""
        self._signins.rules.revoke(session_of(grant.token) or "", digest(grant.token), "OAuth", why)
        audit_grant(self._log, grant.person, grant.host, grant.token, source, why)
