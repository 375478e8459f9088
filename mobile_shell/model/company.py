"""The user's sign-ins to relays that have an issuer, and the policy that holds on this device."""

from dataclasses import asdict, dataclass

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
        self.ended: tuple[EndedShare, ...] = ()
        self.changed = Signal()
        self._config = Config()
        self._sign_ins: dict[str, SignIn] = {}
        self._policies: dict[str, Policy] = {}
        """What each relay last said."""
        self._named = ""
        """The relay that the set-up names. The user may have typed another since."""
        self._home = ""
        """The relay whose policy goes with the set-up. It follows `_named` once that has given its own."""

    @property
    def sign_in(self) -> SignIn | None:
        """For the relay in use."""
        return self._sign_ins.get(self._config.relay or "")

    @property
    def floor(self) -> Policy:
        """What holds beside the policy of the relay in use."""
        return OPEN if self._home == self._config.relay else self._policies.get(self._home, OPEN)

    @property
    def awaits_policy(self) -> bool:
        """Whether tools are off until the user has signed in for the first time."""
        return UNKNOWN in (self._policies.get(self._config.relay or ""), self.floor)

    @property
    def other_relay(self) -> str:
        """The company's relay, if its policy holds while another is in use."""
        return "" if self.floor == OPEN else self._home

    def restore(self, saved: Json, named: str | None) -> None:
        """`named` is the relay of the set-up as it was stored. Raises ValueError, LookupError or TypeError."""
        sign_ins = saved.get("sign_ins", {}).items()
        self._sign_ins = {relay: SignIn(one["credential"], Person(**one["person"])) for relay, one in sign_ins}
        self._policies = {relay: Policy.read(one) for relay, one in saved.get("policies", {}).items()}
        self.ended = tuple(EndedShare(**one) for one in saved.get("ended", ()))
        self._named, self._home = str(saved.get("named", named or "")), str(saved.get("home", ""))

    def to_json(self) -> Json:
        return {
            "sign_ins": {relay: asdict(one) for relay, one in self._sign_ins.items()},
            "policies": {relay: one.write() for relay, one in self._policies.items()},
            "ended": list(map(asdict, self.ended)),
            "named": self._named,
            "home": self._home,
        }

    def use(self, config: Config) -> None:
        """The set-up in force, with the relay in use."""
        self._config = config
        self._update()

    def adopt(self, setup: Config, before: Config) -> None:
        """A set-up takes the place of `before`. One for another relay and other apps leaves the company behind."""
        if setup.relay and setup.relay != self._named:
            self._named = setup.relay
            if {app.origin for app in setup.apps}.isdisjoint(app.origin for app in before.apps):
                self._home = ""

    def hear(self, policy: Policy | None) -> None:
        """The relay in use has accepted this device. With None it has no issuer."""
        relay = self._config.relay or ""
        if policy is None:
            self._policies.pop(relay, None)
            self._sign_ins.pop(relay, None)
        else:
            self._policies[relay] = policy
            if (self._config.apps or self._config.name) and (relay == self._named or not self._home):
                self._home = relay
        self._update()

    def hear_refusal(self) -> None:
        """The relay in use wants a sign-in. Never signing in must not be a way round its policy."""
        relay = self._config.relay or ""
        self._policies.setdefault(relay, UNKNOWN)
        if (self._config.apps or self._config.name) and relay == self._named and not self._home:
            self._home = relay
        self._update()

    def keep(self, sign_in: SignIn | None) -> None:
        """For the relay in use. None forgets it."""
        self._sign_ins.pop(relay := self._config.relay or "", None)
        if sign_in:
            self._sign_ins[relay] = sign_in
        self.changed()

    def note_ended(self, share: EndedShare) -> None:
        self.ended = (*self.ended, share)[-MAX_SHARES:]
        self.changed()

    def dismiss(self, share: EndedShare) -> None:
        self.ended = tuple(other for other in self.ended if other != share)
        self.changed()

    def _update(self) -> None:
        policy = self._policies.get(self._config.relay or "", OPEN).within(self.floor)
        # An equal one stays the same object, by which others tell that nothing changed.
        self.policy = self.policy if policy == self.policy else policy
        self.changed()
