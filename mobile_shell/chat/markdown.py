"""A model's Markdown, made safe to draw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from urllib.parse import urlsplit

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_RULE_CELL = re.compile(r":?-+:?")
_MAX_CELLS = 1500

# Flet's Markdown takes $a$, ( a ) and [ a ] for LaTeX, cannot be told not to, and draws nothing of an HTML block.
_MISREAD = re.compile(
    r"""(?P<kept>
          \\.
        | (?<!`)(?P<ticks>`++)[^`\n]{1,2000}+(?P=ticks)(?!`)
        | <?(?:https?://|mailto:)[^\s<>]++ | <[\w.+-]++@[\w.-]++>
        | ^\$\$$ | (?P<dollars>\$\$?)(?![\s\d])(?=[^$\n]{0,500}?(?:\\[a-zA-Z]|\^))[^$\n]{1,500}+(?P=dollars)
        | ^[ \t]*+(?:[-*+]|\d++[.)])[ ]\[[ ]\]
      )
      | (?P<escaped>\$|<(?=[a-zA-Z/!?]))
      | (?P<bracket>[(\[])[ ]""",
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    text: str
    code: bool = False


@dataclass(frozen=True)
class TableBlock:
    """Flet's Markdown would squeeze it into the screen's width. Each cell is Markdown, and the first row the head."""

    rows: tuple[tuple[str, ...], ...]


def blocks(text: str) -> list[Block | TableBlock]:
    """Prose and tables that load nothing, and fenced code, which is drawn as plain text and so needs no change."""
    found: list[Block | TableBlock] = []
    lines: list[str] = []
    fence = ""

    def end_block() -> None:
        body = "\n".join(lines)
        if body.strip():
            found.extend([Block(dedent(body), code=True)] if fence else _prose_and_tables(lines))
        lines.clear()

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


def _prose_and_tables(lines: list[str]) -> Iterator[Block | TableBlock]:
    start = index = 0
    while index < len(lines) - 1:
        if not _starts_table(lines[index], lines[index + 1]):
            index += 1
            continue
        yield from _prose(lines[start:index])
        start = next((n for n in range(index + 2, len(lines)) if "|" not in lines[n]), len(lines))
        yield _table(lines[index:start])
        index = start
    yield from _prose(lines[start:])


def _prose(lines: list[str]) -> Iterator[Block]:
    if (body := "\n".join(lines)).strip():
        yield Block(_safe(body))


def _starts_table(head: str, rule: str) -> bool:
    return "|" in head and "|" in rule and all(map(_RULE_CELL.fullmatch, _cells(rule)))


def _cells(line: str) -> list[str]:
    inside = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inside)]


def _table(lines: list[str]) -> Block | TableBlock:
    rows = [_cells(line) for line in (lines[0], *lines[2:])]
    width = max(map(len, rows))
    if width * len(rows) > _MAX_CELLS:
        return Block("\n".join(lines), code=True)
    filled = ([*row, *[""] * (width - len(row))] for row in rows)
    return TableBlock(tuple(tuple(_safe(re.sub(r"<br ?/?>", "\n", cell)) for cell in row) for row in filled))


def _safe(markdown: str) -> str:
    def as_text(found: re.Match[str]) -> str:
        return found["kept"] or (f"\\{found['escaped']}" if found["escaped"] else f"{found['bracket']}\u00a0")

    # Every picture starts with "![", so this holds whatever the renderer's parser makes of the rest.
    return _MISREAD.sub(as_text, markdown).replace("![", "!\u200b[")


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
