"""A model's Markdown, made safe to draw."""

import re
from dataclasses import dataclass
from textwrap import dedent
from urllib.parse import urlsplit

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


@dataclass(frozen=True)
class Block:
    text: str
    code: bool = False


def blocks(text: str) -> list[Block]:
    """Prose that loads nothing, and fenced code, which is drawn as plain text and so needs no change."""
    found: list[Block] = []
    lines: list[str] = []
    fence = ""

    def end_block() -> None:
        body = "\n".join(lines)
        lines.clear()
        if body.strip():
            # Every picture starts with "![", so this holds whatever the renderer's parser makes of the rest.
            found.append(Block(dedent(body), code=True) if fence else Block(body.replace("![", "!\u200b[")))

    for line in text.splitlines():
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            end_block()
            fence = ""
        elif not fence and (opening := _FENCE.match(line)):
            end_block()
            fence = opening[1]
        else:
            lines.append(line)
    end_block()
    return found


def web_host(url: str) -> str | None:
    """The host that a link leads to, in ASCII so that it cannot pass for another. None if it is no web address."""
    try:
        parts = urlsplit(url)
        # Browsers read a backslash as a slash, and would go to another host than the one parsed here.
        if parts.scheme in ("http", "https") and parts.hostname and "\\" not in parts.netloc:
            return parts.hostname.encode("idna").decode()
    except ValueError:
        pass
    return None
