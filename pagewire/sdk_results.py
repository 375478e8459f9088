"""The SDK writes NaN and the infinities as null in a structured result, and by name in the text beside it."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress

from pagewire.wire.jsonrpc import Message


def lost_a_number(result: Message) -> bool:
    """Whether a tool's structured result has null at a place where its text has such a name."""
    structured = result.get("structuredContent")
    texts = [block.get("text", "") for block in result.get("content", ())] if structured is not None else []
    if not any("NaN" in text or "Infinity" in text for text in texts):
        return False
    returned = structured["result"] if isinstance(structured, dict) and structured.keys() == {"result"} else structured
    # Each item of a list has a block of its own, except None. A string is its block's text, whatever that looks like.
    items = list(_flattened(returned))
    strings = {item for item in items if isinstance(item, str)}
    values: list[object] = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            values += [] if text in strings else [json.loads(text)]
    if None in items and any(_is_lost(value, None) for value in values):
        return True
    objects = ([part for part in parts if isinstance(part, dict)] for parts in (values, items))
    return _is_lost(*objects) or any(_is_lost(value, whole) for value in values for whole in (structured, returned))


def _flattened(value: object) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _is_lost(written: object, kept: object) -> bool:
    if isinstance(written, dict) and isinstance(kept, dict):
        return any(_is_lost(part, kept[key]) for key, part in written.items() if key in kept)
    if isinstance(written, list) and isinstance(kept, list):
        return any(map(_is_lost, written, kept))
    return kept is None and isinstance(written, float) and not math.isfinite(written)
