"""Which web pages may use a relay."""

import re
from collections.abc import Iterable

LOOPBACK_HOST = r"(?:(?:[a-z0-9-]+\.)*localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])"
ANY_PORT = r"(?::[0-9]{1,5})?"

_NAMED = {
    "*": ".*",
    "loopback": f"https?://{LOOPBACK_HOST}{ANY_PORT}",
    # Browsers name a file's origin `null`, and Electron names it `file://`.
    **dict.fromkeys(("file:", "file://", "file:///", "null"), "file://|null"),
}
_PATTERN = re.compile(r"([a-z][a-z0-9+.-]*)://(\*|(?:\*\.)?[\w.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}|\*))?(?:/.*)?")
_EVERY_SITE = re.compile(r"\*|https?://\*(?:[:/].*)?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_LONGEST = 300


class Origins:
    """An allow list of origin patterns. An empty one admits no page."""

    def __init__(self, patterns: Iterable[str]) -> None:
        """Raises ValueError for a pattern that names no origin."""
        patterns = [pattern.strip().lower() for pattern in patterns]
        self._allowed = _any_of(patterns)
        self._named = _any_of(pattern for pattern in patterns if not _EVERY_SITE.fullmatch(pattern))

    def allow(self, origin: str | None) -> bool:
        """Programs send no origin. Only the join key, or a share's token, keeps them out."""
        return origin is None or (len(origin) <= _LONGEST and self._allowed.fullmatch(origin.lower()) is not None)

    def names(self, origin: str) -> bool:
        """Whether it is allowed, and not only because every web site is."""
        return self.allow(origin) and self._named.fullmatch(origin.lower()) is not None


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{_expression(pattern)})" for pattern in patterns) or "(?!)")


def _expression(pattern: str) -> str:
    if pattern in _NAMED:
        return _NAMED[pattern]
    if not (parts := _PATTERN.fullmatch(pattern)):
        raise ValueError(
            f"{pattern!r} is not an origin. Write one like https://app.example.com, https://*.example.com, "
            "http://intranet:*, app://*, file: or loopback"
        )
    scheme, host, port = parts.groups()
    host = host if host.isascii() else host.encode("idna").decode()
    hosts = "[^/:@]+" if host == "*" else re.escape(host).replace(r"\*\.", r"(?:[a-z0-9_-]+\.)+")
    ports = ANY_PORT if port == "*" else "" if port in (None, _DEFAULT_PORTS.get(scheme)) else f":{port}"
    return f"{re.escape(scheme)}://{hosts}{ports}"
