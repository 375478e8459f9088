"""A share: the permission that an app's user gave."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from pagewire.clock import Clock
from pagewire.wire import tokens
from pagewire.wire.access import Access

LIFETIME = 8 * 3600


class ShareOwner(Protocol):
    """What a share needs of its session."""

    relay: str
    clock: Clock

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

    async def extend(self, seconds: float | None = LIFETIME) -> None:
        """Move the expiry to `seconds` from now. The URL stays."""
        await self._owner.extend(self, expiry(self._owner.clock, seconds))

    async def revoke(self) -> None:
        await self._owner.revoke(self)

    def snapshot(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("token", "name", "access", "expires", "scope", "always")}
