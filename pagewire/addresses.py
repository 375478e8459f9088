"""Addresses as people type, paste and scan them."""

from urllib.parse import parse_qs, urlsplit

from pagewire.wire.tokens import session_of

_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}


def relay_url(text: str) -> str:
    """A relay's base URL, with no slash at its end. Raises ValueError."""
    parts = urlsplit(text.strip())
    if parts.scheme not in _SCHEMES or not parts.hostname:
        raise ValueError(f"the relay's address must start with https:// or http://, and {text!r} does not")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{parts.path.rstrip('/')}"


def mcp_url(text: str) -> str:
    """The MCP URL in a QR code's pair address, a `pagewire://chat` link or an MCP URL. Raises ValueError."""
    parts = urlsplit(text.strip())
    if parts.scheme == "pagewire":
        parts = urlsplit(parse_qs(parts.query).get("url", [""])[0])
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("this is not a Pagewire link or the address of an MCP server")
    base, _, last = parts.path.rstrip("/").rpartition("/")
    if last != "pair":
        return parts.geturl()
    if not session_of(parts.fragment):
        raise ValueError("this link lacks the part after #, or it is cut short")
    return f"{parts.scheme}://{parts.netloc}{base}/{parts.fragment}/mcp"
