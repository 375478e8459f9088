"""Addresses as people type, paste and scan them."""

from urllib.parse import parse_qs, urlsplit

from pagewire.wire.tokens import session_of
from pagewire.wording import Text

_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}


def relay_url(text: str) -> str:
    """A relay's base URL, with no slash at its end. Raises ValueError."""
    parts = urlsplit(text.strip())
    if parts.scheme not in _SCHEMES or not parts.hostname:
        english = f"the relay's address must start with https:// or http://, and {text!r} does not"
        raise ValueError(Text(english, f"中继地址必须以 https:// 或 http:// 开头，而 {text!r} 不是"))
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{parts.path.rstrip('/')}"


def mcp_url(text: str) -> str:
    """The MCP URL in a QR code's pair address, a `pagewire://chat` link or an MCP URL. Raises ValueError."""
    parts = urlsplit(text.strip())
    if parts.scheme == "pagewire":
        parts = urlsplit(parse_qs(parts.query).get("url", [""])[0])
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(
            Text(
                "this is not a Pagewire link or the address of an MCP server",
                "这不是 Pagewire 链接，也不是 MCP 服务器的地址",
            )
        )
    base, _, last = parts.path.rstrip("/").rpartition("/")
    if last != "pair":
        return parts.geturl()
    if not session_of(parts.fragment):
        raise ValueError(
            Text("this link lacks the part after #, or it is cut short", "此链接缺少 # 之后的部分，或者不完整")
        )
    return f"{parts.scheme}://{parts.netloc}{base}/{parts.fragment}/mcp"
