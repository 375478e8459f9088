"""Sign-ins as they are stored, and whether one is good. Nothing here talks to the provider."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Literal, Self

from pagewire.wire.standing import REFUSALS, Person, Refusal
from pagewire.wire.tokens import digest
from relay_lambda.company.rules import Block, Rules
from relay_lambda.company.settings import CompanySettings
from relay_lambda.store.records import Records, Value

KIND = "signin"

Purpose = Literal["app", "admin", "oauth"]
Recheck = Callable[[str, float], object]
"""Has a credential's sign-in checked with the provider, if its last check is older than so many seconds.

The outcome goes to the records. It may block, and it may return before the check is done.
"""


class Refused(Exception):
    """A sign-in is over, or there is none."""

    def __init__(self, why: Refusal, person: Person | None = None) -> None:
        super().__init__(REFUSALS[why])
        self.why, self.person = why, person


class Unconfirmed(Exception):
    """The provider has not vouched for a sign-in lately. It may yet."""

    def __init__(self) -> None:
        super().__init__("The company's sign-in service cannot be reached. Try again shortly.")


@dataclass(frozen=True)
class SignIn:
    """One credential's record. Times are in seconds since 1970."""

    person: Person
    purpose: Purpose
    origin: str | None
    """The page that it was given to."""
    groups: list[str]
    """Those of the person's groups that the settings name."""
    created: float
    checked: float
    """When the provider last vouched for it."""
    sealed: str
    """The provider's tokens, which only the credential opens. Empty once they are of no more use."""
    renewable: bool = True
    """There is a refresh token."""
    expires: float | None = None
    tried: float = 0
    """When a check last failed to get an answer."""
    locked: float = 0
    """Until then one checker has the refresh token to itself."""
    ended: Literal["disabled", "out"] | None = None

    @classmethod
    def read(cls, value: Value) -> Self:
        fields: Value = value | {"person": Person(**value["person"])}
        return cls(**fields)

    def write(self) -> Value:
        return asdict(self)

    def refusal(self, block: Block | None, now: float) -> Refusal | None:
        if block and block.active:
            return "blocked"
        if self.ended == "disabled":
            return "disabled"
        # Lifting a block does not bring back a credential that may have been its reason.
        if self.ended or (block and self.created <= block.at) or (self.expires and self.expires <= now):
            return "lapsed"
        return None

    def is_due(self, max_age: float, settings: CompanySettings, now: float) -> bool:
        pause = min(max_age, settings.recheck / 10)
        return bool(self.sealed) and now >= self.checked + max_age and now >= self.tried + pause

    def good_until(self, settings: CompanySettings) -> float:
        """Only attempts that fail stretch it to `outage`, so an app gains nothing by avoiding its checks."""
        if not self.renewable:
            return self.expires or 0
        interval = settings.recheck + settings.slack
        until = max(self.checked + interval, min(self.tried + interval, self.checked + settings.outage))
        return min(until, self.expires or until)

    def is_admin(self, settings: CompanySettings) -> bool:
        return self.purpose == "admin" and not set(settings.admin_groups).isdisjoint(self.groups)


class SignIns:
    """Reads sign-ins, and asks for a check of those that are due."""

    def __init__(self, settings: CompanySettings, records: Records, recheck: Recheck) -> None:
        self.settings, self.records, self._recheck = settings, records, recheck
        self.rules = Rules(records)

    def check(self, credential: str, purpose: Purpose, max_age: float | None = None) -> SignIn:
        """A sign-in that is good now. With `max_age`, an outage of the provider is not borne.

        Blocks. Raises `Refused`, `Unconfirmed` or `StoreError`.
        """
        signin, now = self.current(credential, purpose, max_age), time.time()
        too_old = max_age is not None and signin.renewable and signin.checked < now - max_age - 10
        if too_old or signin.good_until(self.settings) <= now:
            raise Unconfirmed
        return signin

    def current(self, credential: str, purpose: Purpose, max_age: float | None = None) -> SignIn:
        """A sign-in that is not over, whether or not the provider has vouched for it lately. Raises `Refused`."""
        if not credential:
            raise Refused("none")
        key, max_age = signin_key(self.settings, credential), self.settings.recheck if max_age is None else max_age
        signin = self._unrefused(key, purpose)
        if signin.is_due(max_age, self.settings, time.time()):
            self._recheck(credential, max_age)
            signin = self._unrefused(key, purpose)
        return signin

    def _unrefused(self, key: str, purpose: Purpose) -> SignIn:
        signin = read_signin(self.records, key)
        if not signin or signin.purpose != purpose:
            raise Refused("lapsed", signin.person if signin else None)
        if why := signin.refusal(self.rules.block_of(signin.person.id), time.time()):
            raise Refused(why, signin.person)
        return signin


def signin_key(settings: CompanySettings, credential: str) -> str:
    """It differs for another issuer or client, whose sign-ins are then unknown."""
    return digest(f"signin {settings.issuer} {settings.client_id} {credential}")


def read_signin(records: Records, key: str) -> SignIn | None:
    value = records.get(KIND, key)
    return SignIn.read(value) if value else None
