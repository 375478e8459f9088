"""What an app returned, as text for the model and as parts to draw."""

import base64
import io
from collections.abc import Iterable, Iterator
from typing import Any

import mcp_types as types
from PIL import Image

from mobile_shell.chat.entries import Facts, LinkPart, Part, Picture, Table, TextPart
from pagewire.wire.exact import SPACED, parse, stringify
from pagewire.wire.values import flaw_in
from pagewire.wording import Text

MAX_TEXT = 20_000
MAX_PARTS = 12
MAX_ROWS = 100
MAX_COLUMNS = 12
MAX_PIXELS = 50_000_000
_CELL = 200
_SIDE = 1600
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")

Content = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents


def shorten(text: str, limit: int = MAX_TEXT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Shortened: the first {limit:,} of {len(text):,} characters]"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def plain(value: object) -> str:
    """A JSON value as a person would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and all(isinstance(item, str) and "," not in item for item in value):
        return ", ".join(value)
    return stringify(value, SPACED)


def yes_or_no(value: object) -> str:
    return Text("Yes", "是") if value else Text("No", "否")


def _cell(value: object) -> str:
    return yes_or_no(value) if isinstance(value, bool) else plain(value)


def digest(content: Iterable[Content], structured: Any = None) -> tuple[str, list[Part]]:
    """The text for the model, and the parts for the user. It decodes pictures, so it belongs in a thread."""
    texts: list[str] = []
    others: list[Part] = []
    notes: list[str] = []
    for block in content:
        item = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(item, types.TextContent | types.TextResourceContents):
            texts.append(item.text)
        elif isinstance(item, types.ResourceLink):
            others.append(LinkPart(name=clip(item.title or item.name, _CELL), url=item.uri))
            notes.append(f"[Link: {item.name}, {item.uri}]")
        else:
            data = item.blob if isinstance(item, types.BlobResourceContents) else item.data
            picture = _picture(data) if len(others) < MAX_PARTS else None
            left_out = f"[Left out: {clip(item.mime_type or 'data', 60)}, {len(data) * 3 // 4:,} bytes]"
            others.append(picture or TextPart(text=left_out))
            notes.append("[A picture, which the user can see]" if picture else left_out)
    if structured is not None and not texts:
        texts.append(stringify(structured, SPACED))
    parts = [*_drawn(texts, structured), *others]
    if len(parts) > MAX_PARTS:
        parts[MAX_PARTS:] = [TextPart(text=f"[Shortened: the first {MAX_PARTS} of {len(parts):,} parts]")]
    return shorten("\n".join([*texts, *notes])), parts


def _drawn(texts: list[str], structured: Any) -> Iterator[Part]:
    values = [_parsed(text) for text in texts]
    prose = [text for text, value in zip(texts, values, strict=True) if value is None]
    data = [value for value in values if value is not None]
    if prose:
        yield TextPart(text=shorten("\n".join(prose)))
    # The Python SDK wraps a value that is no object in {"result": …}, and sends a list as one block for each item.
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]
    # The client has rounded any long decimal in the structured result, and the text still has it.
    if isinstance(structured, dict | list) and not flaw_in(data):
        yield from _shaped(structured)
    elif data:
        yield from _shaped(data[0] if len(data) == 1 else data)


def _parsed(text: str) -> Any:
    try:
        return parse(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


def _are_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) and row for row in value)


def _shaped(value: Any) -> Iterator[Part]:
    if _are_rows(value):
        yield _table(value)
    elif isinstance(value, dict) and 0 < len(value) <= MAX_ROWS:
        pairs = [(clip(key, _CELL), shorten(_cell(item), 2000)) for key, item in value.items() if not _are_rows(item)]
        if pairs:
            yield Facts(pairs=pairs)
        yield from (_table(item) for item in value.values() if _are_rows(item))
    else:
        yield TextPart(text=shorten(plain(value)) if value else Text("Nothing.", "无。"))


def _table(rows: list[dict[str, Any]]) -> Table:
    shown = rows[:MAX_ROWS]
    keys = list(dict.fromkeys(key for row in shown for key in row))
    more = ["…"] if len(keys) > MAX_COLUMNS else []
    keys = keys[:MAX_COLUMNS]
    cells = [["" if row.get(key) is None else clip(_cell(row[key]), _CELL) for key in keys] + more for row in shown]
    return Table(columns=[clip(key, _CELL) for key in keys] + more, rows=cells, total=len(rows))


def _picture(data: str) -> Picture | None:
    """Only pixels get through: an SVG could name a remote picture."""
    try:
        image = Image.open(io.BytesIO(base64.b64decode(data)), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            return None
        image.thumbnail((_SIDE, _SIDE))
        kind = "jpeg" if image.format == "JPEG" else "png"
        image.convert("RGB" if kind == "jpeg" else "RGBA").save(out := io.BytesIO(), kind)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return Picture(mime=f"image/{kind}", data=base64.b64encode(out.getvalue()).decode())
