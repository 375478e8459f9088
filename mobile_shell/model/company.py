"""The user's sign-ins to relays that have an issuer, and the policy that holds on this device."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import reduce

from mobile_shell.model.config import Config
from mobile_shell.model.storage import Json
from pagewire.signals import Signal
from pagewire.signin import SignIn
from pagewire.wire.limits import MAX_SHARES
from pagewire.wire.policy import Policy
from pagewire.wire.standing import Person

OPEN = Policy()
UNKNOWN = Policy(access="read", deny=["*"], page_tools=False, teaching=False, endpoints=[])
"""Stands for the policy of a relay that has asked for a sign-in, and has not had one yet."""


@dataclass(frozen=True)
class EndedShare:
    """A share that the relay ended, until the user has seen that."""

    id: str
    name: str
    why: str


class Company:
    """A policy is remembered, so it holds offline and signed out. That of the set-up's relay holds on any relay."""

    def __init__(self) -> None:
        self.policy = OPEN
        self.floor = OPEN
        """What holds beside the policy of the relay in use."""
        self.ended: tuple[EndedShare, ...] = ()
        self.named = ""
        """The relay that the set-up names. The user may have typed another since."""
        self.relay = ""
        """The one in use."""
        self.changed = Signal()
        self._marks: set[str] = set()
        """The set-up's name and its apps' origins. Set-ups that have one in common are the same company's."""
        self._sign_ins: dict[str, SignIn] = {}
        self._policies: dict[str, Policy] = {}
        """What each relay last said."""
        self._setups: dict[str, set[str]] = {}
        """By relay, the marks of the set-up that its policy goes with."""

    @property
    def sign_in(self) -> SignIn | None:
        """For the relay in use."""
        return self._sign_ins.get(self.relay)

    @property
    def has_issuer(self) -> bool:
        """Whether the relay in use wanted a sign-in when it was last heard."""
        return self.relay in self._policies

    @property
    def other_relays(self) -> list[str]:
        """The company's relays whose policy holds although they are not in use."""
        return [relay for relay, marks in self._setups.items() if relay != self.relay and marks & self._marks]

    def restore(self, saved: Json, named: str | None) -> None:
        """`named` is the relay of the set-up as it was stored. Raises ValueError, LookupError or TypeError."""
        sign_ins = saved.get("sign_ins", {}).items()
        self._sign_ins = {relay: SignIn(one["credential"], Person(**one["person"])) for relay, one in sign_ins}
        self._policies = {relay: Policy.read(one) for relay, one in saved.get("policies", {}).items()}
        self._setups = {relay: set(marks) for relay, marks in saved.get("setups", {}).items()}
        self.ended = tuple(EndedShare(**one) for one in saved.get("ended", ()))
        self.named = str(saved.get("named", named or ""))

    def to_json(self) -> Json:
        return {
            "sign_ins": {relay: asdict(one) for relay, one in self._sign_ins.items()},
            "policies": {relay: one.write() for relay, one in self._policies.items()},
            "setups": {relay: sorted(marks) for relay, marks in self._setups.items()},
            "ended": list(map(asdict, self.ended)),
            "named": self.named,
        }

    def use(self, config: Config) -> None:
        """The set-up in force, with the relay in use."""
        self.relay, self._marks = config.relay or "", {config.name, *(app.origin for app in config.apps)} - {""}
        self._update()

    def hear(self, policy: Policy | None) -> None:
        """The relay in use has accepted this device. With None it has no issuer."""
        if policy is None:
            for kept in (self._policies, self._sign_ins, self._setups):
                kept.pop(self.relay, None)
        else:
            self._policies[self.relay] = policy
            if self.relay == self.named:
                # The company has moved, and its new relay has spoken.
                for relay in self.other_relays:
                    del self._setups[relay]
            if not self.other_relays:
                self._tie_to_setup()
        self._update()

    def hear_refusal(self) -> None:
        """The relay in use wants a sign-in. Never signing in must not be a way round its policy."""
        self._policies.setdefault(self.relay, UNKNOWN)
        if self.relay == self.named:
            self._tie_to_setup()
        self._update()

    def keep(self, sign_in: SignIn | None) -> None:
        """For the relay in use. None forgets it."""
        self._sign_ins.pop(self.relay, None)
        if sign_in:
            self._sign_ins[self.relay] = sign_in
        self.changed()

    def note_ended(self, share: EndedShare) -> None:
        self.ended = (*self.ended, share)[-MAX_SHARES:]
        self.changed()

    def dismiss(self, share: EndedShare) -> None:
        self.ended = tuple(other for other in self.ended if other != share)
        self.changed()

    def _tie_to_setup(self) -> None:
        if self._marks:
            self._setups[self.relay] = self._marks

    def _update(self) -> None:
        self.floor = _strictest(self._policies.get(relay, OPEN) for relay in self.other_relays)
        policy = _strictest([self._policies.get(self.relay, OPEN), self.floor])
        # An equal one stays the same object, by which others tell that nothing changed.
        self.policy = self.policy if policy == self.policy else policy
        self.changed()


def _strictest(policies: Iterable[Policy]) -> Policy:
    given = [policy for policy in policies if policy != OPEN]
    return UNKNOWN if UNKNOWN in given else reduce(Policy.within, given or [OPEN])
