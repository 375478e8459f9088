"""Reads the payload of a `hello` frame."""

import json
import math
import re
from dataclasses import dataclass
from typing import get_args

from pagewire.wire import records
from pagewire.wire.access import Access
from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import MAX_SHARES

_DIGEST = re.compile(r"[A-Za-z0-9_-]{22}")
_NAME = re.compile(r"[!-~]{1,64}")
_LONGEST_USER = 256
_EARLIEST_CLOCK = 10**12
"""A smaller revision is a count, and no time."""
_LAG_IGNORED, _LAG_STEP = 30, 900


@dataclass(slots=True)
class HelloPayload:
    resume: str
    load: str
    kind: str
    shares: dict[str, float]
    key: str | None = None
    user: str | None = None
    access: dict[str, str] | None = None
    relay_time: bool = False
    """The expiries are by the relay's clock, and not by the app's."""
    signin: str | None = None

    def expiries(self, rev: int, now: float) -> dict[str, float]:
        """Each share's expiry by the relay's clock.

        A revision is the app's time, so it shows a slow clock. The app ends its shares itself, so the lag is rounded
        up, in steps so large that the next heartbeat finds the same one.
        """
        if self.relay_time or rev < _EARLIEST_CLOCK:
            return self.shares
        lag = max(0, math.ceil((now - rev / 1000 - _LAG_IGNORED) / _LAG_STEP) * _LAG_STEP)
        return {digest: expires and expires + lag for digest, expires in self.shares.items()}


def read_hello(payload: bytes) -> HelloPayload:
    """Raises `BadFrame`."""
    try:
        hello = records.read(HelloPayload, json.loads(payload.decode()))
    except records.BadRecord as error:
        raise BadFrame(f"in the payload of hello, {error}") from None
    except (ValueError, RecursionError):
        raise BadFrame("the payload of hello is not JSON") from None
    if not _DIGEST.fullmatch(hello.resume):
        raise BadFrame('"resume" must be 16 random bytes in URL-safe base64')
    for name, value in (("load", hello.load), ("kind", hello.kind)):
        if not _NAME.fullmatch(value):
            raise BadFrame(f'"{name}" must be 1 to 64 ASCII characters')
    if len(hello.shares) > MAX_SHARES:
        raise BadFrame(f'"shares" must be an object with at most {MAX_SHARES} members')
    for digest, expires in hello.shares.items():
        if not _DIGEST.fullmatch(digest) or type(expires) not in (int, float) or not 0 <= expires < 2**53:
            raise BadFrame('"shares" must map digests to times')
    levels = (hello.access or {}).items()
    hello.access = {digest: level for digest, level in levels if digest in hello.shares and level in get_args(Access)}
    hello.key, hello.user = hello.key and hello.key.strip(), hello.user and hello.user[:_LONGEST_USER]
    return hello
