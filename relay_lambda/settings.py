"""What an operator can choose, checked once at the start."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Self
from urllib.parse import urlsplit

from relay_lambda.origins import Origins

# Its origin goes into a header.
_CHAT_URL = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/[\w./~%-]*)?", re.ASCII | re.IGNORECASE)


class BadSetting(ValueError):
    """The message names the setting and what it must be."""


@dataclass(frozen=True)
class RelayTimeouts:
    """The relay's time limits, in seconds. `--clock` and `PAGEWIRE_CLOCKS` set them by these names."""

    probe: float = 1
    """Silence before the front asks an app how far it is. An app that answers is asked less and less often."""
    away: float = 30
    """Silence before the front gives up."""
    brief: float = 3
    """The wait for an app that is known to have left longer than `away` ago."""
    lease: float = 2
    """How long after its request was posted a call may start without asking the front. No failure is told sooner."""
    grace: float = 10
    """The age below which a store may lack live sessions, so that an unknown one is waited for."""
    keep_alive: float = 15
    call: float = 600
    idle: float = 0
    """Streams end when their share has made no call for this long. 0 is never."""
    stream: float = 0
    """The age at which a stream ends. 0 is never."""
    body: float = 10
    """The longest pause in a request. The whole body may take six times as long."""
    code: float = 300
    pair: float = 60
    """The wait for an app's user to confirm a code."""
    grant: float = 240
    """The wait for a person to let a host in from their shell."""
    guess: float = 300
    """The window in which a source's wrong codes are counted."""

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            may_be_zero = name in ("grace", "idle", "stream")
            if not math.isfinite(seconds) or seconds < 0 or not (seconds or may_be_zero):
                raise BadSetting(f"the clock {name} must be {'0 or more' if may_be_zero else 'more than 0'} seconds")

    def scaled(self, factor: float) -> Self:
        return replace(self, **{name: seconds * factor for name, seconds in vars(self).items()})

    def changed(self, assignments: Iterable[str]) -> Self:
        """Apply texts like `away=5`. `scale=0.1` multiplies every clock that is not named."""
        names = [clock.name for clock in fields(self)]
        chosen = {}
        for assignment in assignments:
            name, _, seconds = assignment.replace("keep-alive", "keep_alive").partition("=")
            if name not in (*names, "scale"):
                raise BadSetting(f"there is no clock {name!r}; choose from {', '.join(names)} and scale")
            try:
                chosen[name] = float(seconds)
            except ValueError:
                raise BadSetting(f"write the clock as {name}=SECONDS, not {assignment!r}") from None
        return replace(self.scaled(chosen.pop("scale", 1)), **chosen)


# An open stream is billed, and an invocation ends after 15 minutes.
LAMBDA_TIMEOUTS = RelayTimeouts(idle=600, stream=840)


@dataclass(frozen=True)
class Settings:
    """A relay's configuration, but for its secrets. Making one raises `BadSetting` if it is not valid."""

    origins: Origins
    timeouts: RelayTimeouts = field(default_factory=RelayTimeouts)
    public_url: str | None = None
    """The address that hosts use. Without it, each request's `Host` is taken."""
    socket_url: str | None = None
    """The address that apps dial. Without it, the front's own."""
    key_required: bool = True
    chat_url: str | None = None
    """The address of `pagewire chat`. With it, `/pair` offers to chat."""

    def __post_init__(self) -> None:
        if self.chat_url is not None:
            if not (found := _CHAT_URL.fullmatch(self.chat_url.strip())):
                raise BadSetting(f"the chat's URL must look like https://chat.example.com, not {self.chat_url!r}")
            object.__setattr__(self, "chat_url", f"{found[0].rstrip('/')}/")
        if self.public_url is not None:
            parts = urlsplit(self.public_url.strip())
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
                raise BadSetting(f"the public URL must look like https://relay.example.com, not {self.public_url!r}")
            object.__setattr__(self, "public_url", parts.geturl().rstrip("/"))


def split_list(text: str) -> list[str]:
    """The items of a list that is separated by commas or white space."""
    return re.findall(r"[^\s,]+", text)
