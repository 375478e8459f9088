"""Where a host may have the browser sent, and how that is shown to a person."""

import re
from urllib.parse import urlencode, urlsplit

MAX_URI = 500
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# No backslash, space or fragment, on which a browser and `urlsplit` could read different hosts.
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,63}:/[A-Za-z0-9\-._~:/?\[\]@!$&'()*+,;=%]*")
_AUTHORITY = re.compile(r"([A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?")
_BROWSER_SCHEMES = {
    *("about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss"),
    # These open a site in a browser, so the page would name an app where a site gets the code.
    *("firefox", "googlechrome", "googlechromes", "intent", "microsoft-edge", "x-safari-http", "x-safari-https"),
}


def is_allowed(uri: str) -> bool:
    """True for https, for http on loopback, and for an app's own scheme (RFC 8252)."""
    if len(uri) > MAX_URI or not _URI.fullmatch(uri):
        return False
    try:
        parts = urlsplit(uri)
        parts.port  # noqa: B018
    except ValueError:
        return False
    if parts.scheme not in ("http", "https"):
        # A site can register as the handler of any `web+` scheme.
        return parts.scheme not in _BROWSER_SCHEMES and not parts.scheme.startswith("web+")
    return bool(_AUTHORITY.fullmatch(parts.netloc)) and (parts.scheme == "https" or parts.hostname in _LOOPBACK)


def matches(registered: str, asked: str) -> bool:
    """Exactly, but for the port on loopback, where a program takes whichever is free."""
    return is_allowed(asked) and _without_loopback_port(registered) == _without_loopback_port(asked)


def _without_loopback_port(uri: str) -> str:
    return re.sub(r"^(http://(?:localhost|127\.0\.0\.1|\[::1\])):[0-9]+", r"\1", uri)


def destination(uri: str) -> tuple[str, bool]:
    """A short name for an allowed address, and whether it is a program on the browser's device."""
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https") and parts.hostname:
        return parts.hostname, parts.hostname in _LOOPBACK
    # With its host, which a program such as the one for `webcal:` would send the code to.
    return f"{parts.scheme}://{parts.hostname}" if parts.hostname else f"{parts.scheme}:", True


def with_query(uri: str, **fields: str | None) -> str:
    """The address keeps its own query as it was written."""
    query = urlencode({name: value for name, value in fields.items() if value is not None})
    return f"{uri}{'&' if '?' in uri else '?'}{query}"
