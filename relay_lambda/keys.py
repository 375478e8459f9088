"""The relay's two secrets. Each may have several values while it is rotated: all are accepted, and the first signs."""

import base64
import hmac
import math
import time
from collections.abc import Callable, Sequence
from functools import lru_cache

LIFETIME = 300


@lru_cache(maxsize=256)
def tag(key: bytes, text: str) -> str:
    """128 bits that only a holder of `key` can make for `text`. Every chunk of a reply brings the same text."""
    mac = _keyed(key).copy()
    mac.update(text.encode(errors="backslashreplace"))
    return base64.urlsafe_b64encode(mac.digest())[:22].decode()


@lru_cache(maxsize=16)
def _keyed(key: bytes) -> hmac.HMAC:
    return hmac.new(key, digestmod="sha256")


def same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="backslashreplace"), other.encode(errors="backslashreplace"))


class Secret:
    """`fetch` may block. It is called at most once in `pause` seconds, however many wrong values arrive."""

    def __init__(self, fetch: Callable[[], Sequence[str]], pause: float = 1) -> None:
        self._fetch, self._pause = fetch, pause
        self._fetched = -math.inf
        self.values: Sequence[str] = ()

    @classmethod
    def fixed(cls, values: Sequence[str]) -> "Secret":
        secret = cls(lambda: values)
        secret.refresh()
        return secret

    def refresh(self) -> None:
        if time.monotonic() >= self._fetched + self._pause:
            self.values = self._fetch()
            self._fetched = time.monotonic()

    def accepts(self, test: Callable[[str], bool]) -> bool:
        """Whether a value passes `test`. A miss fetches again, since the secret may just have been rotated."""
        if time.monotonic() < self._fetched + LIFETIME and any(map(test, self.values)):
            return True
        self.refresh()
        return any(map(test, self.values))

    def sign(self, text: str) -> str:
        return tag(self.values[0].encode(), text)

    def signed(self, text: str, claimed: str) -> bool:
        return self.accepts(lambda value: same(tag(value.encode(), text), claimed))
