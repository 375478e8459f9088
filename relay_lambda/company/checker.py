"""Makes sign-ins from the provider's answers, and checks them with it again."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pagewire.wire.standing import Person
from relay_lambda.audit import Log, named
from relay_lambda.company.claims import describe_groups, groups_of, names_groups, person_of
from relay_lambda.company.provider import Claims, Denied, Provider, ProviderError, TimedOut, Tokens, Unavailable
from relay_lambda.company.roster import Roster
from relay_lambda.company.sealing import seal, unseal
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.signins import KIND, Purpose, SignIn, signin_key
from relay_lambda.store import LONGEST_ABSENCE
from relay_lambda.store.records import Records

UNCHECKED_ADMIN = 15 * 60
"""The life in seconds of an administrator's sign-in whose groups cannot be asked for again."""
_LOCK = 60
"""Seconds, and more than a check can take."""
_WAIT = 5
_BACKOFF = 15
"""Seconds after a check timed out, in which the others fail at once.

If each waited, a large company's checks would take every thread, or all of Lambda's concurrency.
"""
_MARGIN = 150
"""An access token this near its expiry may be refused for that alone."""


class NotMember(ProviderError):
    """The person is in none of the groups that may do what they sign in for."""

    def __init__(self, claims: Claims, settings: CompanySettings, may: str) -> None:
        super().__init__(f"in no group that may {may}: {describe_groups(claims, settings)}")
        self.person = person_of(claims, settings)


@dataclass(frozen=True)
class Secrets:
    """What a sign-in keeps sealed."""

    subject: str
    refresh: str | None
    access: str | None
    """Kept only in the lack of `refresh`."""
    expires: float
    groups_in_token: bool
    """The groups came in the ID token, so that userinfo's silence on them means nothing."""


class Checker:
    """The only writer of sign-ins. Every method blocks, and may raise `StoreError`."""

    def __init__(self, settings: CompanySettings, records: Records, provider: Provider, log: Log) -> None:
        self._settings, self._records, self._provider, self._log = settings, records, provider, log
        self._roster = Roster(records)
        self._timed_out = -math.inf

    def first(self, tokens: Tokens, nonce: str, purpose: Purpose, credential: str) -> SignIn:
        """A sign-in that is not stored yet. Raises `ProviderError`."""
        now, from_token = time.time(), self._provider.verify(tokens, nonce=nonce)
        claims = self._completed(from_token, tokens.access, from_token["sub"], needed=False)
        groups, renewable = self._groups(claims), bool(tokens.refresh)
        in_token = names_groups(from_token, self._settings)
        secrets = Secrets(claims["sub"], tokens.refresh, None if renewable else tokens.access, tokens.expires, in_token)
        expires: float | None = now + self._unchecked_life(purpose)
        if renewable:
            expires = None if purpose == "app" else now + self._settings.unchecked
        person, sealed = person_of(claims, self._settings), _sealed(credential, secrets)
        signin = SignIn(person, purpose, None, groups, now, now, sealed, renewable, expires)
        if purpose == "admin" and not signin.is_admin(self._settings):
            raise NotMember(claims, self._settings, "administer")
        return signin

    def keep(self, credential: str, signin: SignIn) -> None:
        self._records.put(KIND, signin_key(self._settings, credential), signin.write(), time.time() + LONGEST_ABSENCE)
        self._roster.add_member(signin.person, signin.created)

    def sign_out(self, credential: str) -> SignIn | None:
        """The provider's tokens are erased and not revoked, since some providers would revoke the person's others."""
        return self._change(credential, lambda signin: replace(signin, ended="out", sealed=""))

    def recheck(self, credential: str, max_age: float) -> None:
        """A `Recheck` that returns when it is done.

        A provider that rotates refresh tokens revokes them all if one is used twice, so one checker runs at a time.
        The others wait a little for its outcome.
        """
        give_up, busy = time.monotonic() + _WAIT, False

        def lock(signin: SignIn) -> SignIn | None:
            nonlocal busy
            now = time.time()
            due = signin.is_due(max_age, self._settings, now) and signin.checked < asked
            busy = due and signin.locked > now
            return replace(signin, locked=now + _LOCK) if due and not busy else None

        asked = time.time()
        while not (signin := self._change(credential, lock)):
            if not busy or time.monotonic() >= give_up:
                return
            # If the other check ends the sign-in, `lock` is not called again.
            busy = False
            time.sleep(0.1)
        changes: dict[str, Any]
        try:
            changes = self._ask(credential, signin)
        except (Denied, NotMember) as refusal:
            changes = {"ended": "disabled", "sealed": ""}
            self._log.write("signin", {**named(signin.person), "outcome": "disabled", "cause": str(refusal)})
        except ProviderError as failure:
            changes = {"tried": time.time()}
            if isinstance(failure, TimedOut):
                self._timed_out = time.monotonic()
            self._log.write("provider error", {**named(signin.person), "cause": str(failure)})
            self._log.count("ProviderErrors")
        after = self._change(credential, lambda stored: replace(stored, locked=0, **changes))
        if after and after.person != signin.person:
            member = self._roster.member(after.person.id)
            self._roster.add_member(after.person, member.signed_in if member else after.created)

    def _ask(self, credential: str, signin: SignIn) -> dict[str, Any]:
        """What changes in the sign-in. Raises `ProviderError`."""
        now, from_token = time.time(), {}
        if not (opened := unseal(credential, KIND, signin.sealed)):
            raise Denied("the sign-in's record is damaged")
        if time.monotonic() < self._timed_out + _BACKOFF:
            raise Unavailable("the provider has just left another check unanswered")
        secrets = Secrets(**opened)
        if secrets.refresh:
            tokens = self._provider.refresh(secrets.refresh)
            if tokens.refresh and tokens.refresh != secrets.refresh:
                # At once, because the old one is spent whatever fails next.
                sealed = _sealed(credential, replace(secrets, refresh=tokens.refresh))
                self._change(credential, lambda stored: replace(stored, sealed=sealed))
            if tokens.id_token:
                from_token = self._provider.verify(tokens, subject=secrets.subject)
            needed = bool(signin.groups) and not secrets.groups_in_token
            claims = self._completed(from_token, tokens.access, secrets.subject, needed=needed)
        else:
            is_live = now < secrets.expires - _MARGIN
            claims = self._provider.userinfo(secrets.access, secrets.subject) if secrets.access and is_live else {}
            if not claims:
                return {"sealed": ""}

        changes: dict[str, Any] = {"checked": now, "person": self._renamed(signin.person, claims)}
        if from_token or names_groups(claims, self._settings) or not secrets.groups_in_token:
            changes["groups"] = self._groups(claims)
            if signin.renewable and signin.purpose == "app":
                changes["expires"] = None
        elif self._settings.user_groups or signin.purpose == "admin":
            changes["expires"] = min(signin.expires or math.inf, signin.checked + self._unchecked_life(signin.purpose))
        return changes

    def _unchecked_life(self, purpose: Purpose) -> float:
        return min(self._settings.unchecked, UNCHECKED_ADMIN if purpose == "admin" else math.inf)

    def _completed(self, from_token: Claims, access_token: str, subject: str, *, needed: bool) -> Claims:
        """The ID token's claims over userinfo's. Entra ID has groups only in the one, and others only in the other."""
        settings = self._settings
        lacks_groups = bool(settings.admin_groups or settings.user_groups) and not names_groups(from_token, settings)
        if "name" in from_token and "email" in from_token and not lacks_groups:
            return from_token
        try:
            about = self._provider.userinfo(access_token, subject)
        except Denied as refusal:
            # The token is new, so this is no word on the account.
            if needed:
                raise Unavailable(str(refusal)) from None
            about = {}
        if from_token.get("email", about.get("email")) != about.get("email"):
            about.pop("email_verified", None)
        return about | from_token | {"sub": subject}

    def _groups(self, claims: Claims) -> list[str]:
        groups = groups_of(claims, self._settings)
        if self._settings.user_groups and not groups:
            raise NotMember(claims, self._settings, "use the relay")
        return groups

    def _renamed(self, person: Person, claims: Claims) -> Person:
        now = person_of(claims, self._settings)
        return replace(person, name=now.name or person.name, email=now.email if "email" in claims else person.email)

    def _change(self, credential: str, change: Callable[[SignIn], SignIn | None]) -> SignIn | None:
        """Write what `change` makes of a sign-in that has not ended, and return that."""
        key = signin_key(self._settings, credential)
        while True:
            stored = self._records.get(KIND, key)
            if not stored or stored["ended"] or not (changed := change(SignIn.read(stored))):
                return None
            if self._records.put(KIND, key, changed.write(), time.time() + LONGEST_ABSENCE, expected=stored):
                return changed


def _sealed(credential: str, secrets: Secrets) -> str:
    return seal(credential, KIND, vars(secrets))
