"""A share: the permission that an app's user gave."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from types import EllipsisType
from typing import Any, Protocol

from pagewire.clock import Clock
from pagewire.wire import tokens
from pagewire.wire.access import Access
from pagewire.wire.policy import Policy
from pagewire.wording import Text

LIFETIME = 8 * 3600

_LEVELS = {"read": "只读", "ask": "先询问"}


class PolicyError(ValueError):
    """The company's policy does not allow this. The message names the limit, and who decided."""


def check_terms(policy: Policy, access: Access, seconds: float | None) -> None:
    """Raises `PolicyError` unless a share may have this level and this life."""
    if access not in policy.levels:
        raise _refusal(policy, f'access up to "{policy.access}"', f"的最高权限为“{_LEVELS[policy.access]}”")
    if policy.life is not None and policy.shorten(seconds) != seconds:
        raise _too_long(policy, policy.life)


def _too_long(policy: Policy, life: int) -> PolicyError:
    count, unit, chinese = (life / 3600, "hour", "小时") if life % 3600 == 0 else (life / 60, "minute", "分钟")
    english = f"a share to last {count:g} {unit}{'' if count == 1 else 's'} from when it was made"
    return _refusal(policy, english, f"共享自创建起最多持续 {count:g} {chinese}")


def _refusal(policy: Policy, english: str, chinese: str) -> PolicyError:
    return PolicyError(
        Text(f"{policy.by or 'Your company'} allows {english}.", f"{policy.by or '你的公司'}允许{chinese}。")
    )


class ShareOwner(Protocol):
    """What a share needs of its session."""

    relay: str
    clock: Clock

    @property
    def policy(self) -> Policy: ...

    async def code_for(self, share: "Share") -> str: ...
    async def extend(self, share: "Share", expires: float | None) -> None: ...
    async def revoke(self, share: "Share") -> None: ...


def expiry(clock: Clock, seconds: float | None) -> float | None:
    if seconds is None:
        return None
    if not 0 < seconds < 2**32:
        raise ValueError(f"a share must last a positive number of seconds, or None for no end, not {seconds!r}")
    return clock.now() + seconds


@dataclass(eq=False)
class Share:
    """A URL with an access level and an expiry."""

    _owner: ShareOwner = field(repr=False)
    token: str = field(repr=False)
    name: str
    access: Access
    expires: float | None
    """Seconds since the epoch, or None if it lasts until it is revoked."""
    scope: dict[str, Any] = field(default_factory=dict)
    """JSON by which the app tells what this share covers."""
    always: list[str] = field(default_factory=list, repr=False)
    """Fingerprints of the tools that the user allowed for good. After a space, one may have its `Target.terms`."""
    since: float | None = field(default=None, repr=False)
    """When it came under a company's policy, whose longest life counts from then."""

    @cached_property
    def digest(self) -> str:
        return tokens.digest(self.token)

    @cached_property
    def id(self) -> str:
        return tokens.share_id(self.digest)

    @property
    def expired(self) -> bool:
        return self.expires is not None and self._owner.clock.now() >= self.expires

    @property
    def latest(self) -> float | None:
        """The latest expiry that the policy allows. None if there is no limit."""
        life = self._owner.policy.life
        return None if life is None or self.since is None else self.since + life

    def conform(self) -> bool:
        """Lower and shorten it to what the policy allows. True if that changed it."""
        before, now = (self.access, self.expires), self._owner.clock.now()
        self.since = now if self.since is None else min(self.since, now)
        self.access = self._owner.policy.lower(self.access)
        if (latest := self.latest) is not None:
            self.expires = min(self.expires or latest, latest)
        return before != (self.access, self.expires)

    def check_expiry(self, expires: float | None) -> None:
        """Raises `PolicyError` if it may not last until then."""
        policy, latest = self._owner.policy, self.latest
        if policy.life is not None and latest is not None and (expires is None or expires > latest):
            raise _too_long(policy, policy.life)

    @property
    def url(self) -> str:
        """The MCP URL."""
        return f"{self._owner.relay}/{self.token}/mcp"

    @property
    def pair_url(self) -> str:
        """The address to put in a QR code."""
        return f"{self._owner.relay}/pair#{self.token}"

    def allows_always(self, fingerprint: str) -> bool:
        return any(choice.partition(" ")[0] == fingerprint for choice in self.always)

    def allow_always(self, fingerprint: str, terms: str) -> None:
        if not self.allows_always(fingerprint):
            self.always.append(f"{fingerprint} {terms}".rstrip())

    def keep_always(self, holds: Callable[[str], bool]) -> None:
        """Forget the choices whose terms no longer hold."""
        self.always = [choice for choice in self.always if not (terms := choice.partition(" ")[2]) or holds(terms)]

    async def code(self) -> str:
        """A six-character code that works once, for five minutes, after the app's user confirms."""
        return await self._owner.code_for(self)

    async def extend(self, seconds: float | EllipsisType | None = ...) -> None:
        """Move the expiry to `seconds` from now: by default 8 hours, or as far as the policy allows. The URL stays.

        Raises `PolicyError` if the policy does not allow that, or leaves nothing to add.
        """
        expires, latest = expiry(self._owner.clock, LIFETIME if seconds is ... else seconds), self.latest
        if seconds is ... and expires and latest and latest != self.expires:
            expires = min(expires, latest)
        await self._owner.extend(self, expires)

    async def revoke(self) -> None:
        await self._owner.revoke(self)

    def snapshot(self) -> dict[str, Any]:
        terms = {key: getattr(self, key) for key in ("token", "name", "access", "expires", "scope", "always")}
        return terms | ({} if self.since is None else {"since": self.since})
