"""The values that a request carries, each with its place."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mobile_shell.teach.inference.exchanges import Exchange, Path, json_in, nodes, query_of, segments_of, text_of
from mobile_shell.teach.inference.names import UUID, looks_random, singular, stems, vocabulary, words

#: Segments that say what is done, or how, and not to what.
VERBS = vocabulary(
    "add new create edit change update save delete remove destroy view show detail details index list search api rest "
    "ajax json admin php do action aspx jsp html graphql submit move rename"
)


@dataclass(frozen=True, eq=False, repr=False)
class Slot:
    exchange: Exchange
    #: Begins with `path`, `query`, `headers` or `body`.
    place: Path
    name: str
    value: Any

    @cached_property
    def text(self) -> str:
        return text_of(self.value)

    @property
    def is_json(self) -> bool:
        """Whether the value's type is sent too."""
        return len(self.place) > 2 or (self.place[0] == "body" and self.exchange.encoding == "json")

    @property
    def is_blank(self) -> bool:
        return not self.value or self.text in ("0", "false", "null")

    @property
    def items(self) -> list[Any]:
        return self.value if isinstance(self.value, list) else [self.value]

    def child(self, key: str | int) -> "Slot":
        return Slot(self.exchange, (*self.place, key), name_at((self.name, key)), self.value[key])


def name_at(path: Path, around: str = "") -> str:
    """The last key of a path. One that says nothing, such as `id`, comes after the key that it is in."""
    keys = [key for key in (around, *path) if isinstance(key, str) and key]
    telling = next((key for key in reversed(keys) if stems(key) - {"result", "item", "node", "row", "variable"}), "")
    return keys[-1] if keys and telling in ("", keys[-1]) else f"{telling} {''.join(keys[-1:])}".strip()


def grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated name has a list, and JSON text is parsed."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    found: dict[str, Any] = {}
    for name, values in lists.items():
        data = json_in(values[0]) if isinstance(values[0], str) and len(values) == 1 else None
        found[name] = values if values[1:] or name.endswith("[]") else data if isinstance(data, dict) else values[0]
    return found


def parts_of(exchange: Exchange) -> dict[str, Any]:
    """The query and the body."""
    parts: dict[str, Any] = {"query": grouped(query_of(exchange.url))}
    if exchange.encoding in ("form", "multipart"):
        parts["body"] = grouped(exchange.body)
    elif exchange.encoding != "none":
        parts["body"] = exchange.body
    return parts


def is_branch(value: Any) -> bool:
    """A list of plain values counts as one value."""
    return bool(value) and (
        isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict | list) for one in value))
    )


def leaves_of(slot: Slot) -> Iterator[Slot]:
    if not is_branch(slot.value):
        yield slot
        return
    for key in slot.value if isinstance(slot.value, dict) else range(len(slot.value)):
        yield from leaves_of(slot.child(key))


def slots_of(exchange: Exchange) -> list[Slot]:
    parts = parts_of(exchange).items()
    return [leaf for part, value in parts if value for leaf in leaves_of(Slot(exchange, (part,), "", value))]


def texts_of(exchange: Exchange) -> set[str]:
    values = (value for _, value in nodes(parts_of(exchange)) if not isinstance(value, dict | list))
    return {text_of(value).strip() for value in values} | set(segments_of(exchange.url))


@dataclass(frozen=True)
class Id:
    """A record's id in a segment of a path, such as `issue12` or `12.json`."""

    before: str
    value: str
    after: str
    noun: str


def id_in(segments: list[str], place: int) -> Id | None:
    segment = segments[place]
    earlier = [one for one in segments[:place] if re.fullmatch(r"[^\W\d][\w-]*", one) and not _is_id(one)]
    noun = noun_of(earlier)
    stem, after = re.fullmatch(r"(.*?)(\.[a-z]{2,5})?", segment, re.S).groups("")  # type: ignore[union-attr]
    if re.fullmatch(r"v\d+(\.\d+)*|\d+(\.\d+)+|(oauth|s|ec|utf|i18n|x|web|api)\d*", segment, re.I):
        return None
    if segments[place - 1 : place] == ["api"] and segment.isdigit() and len(segment) == 1:
        return None
    if _is_id(stem):
        return Id("", stem, after, noun)
    if found := re.fullmatch(r"([a-z]{3,}[_-]?)(\d+)", stem):
        return Id(found[1], found[2], after, found[1].strip("_-"))
    return None


def _is_id(text: str) -> bool:
    return bool(re.fullmatch(r"\d+(-[\w-]+)?|[A-Z][A-Z\d]*-\d+", text) or UUID.fullmatch(text) or looks_random(text))


def noun_of(segments: list[str]) -> str:
    """What an address is about: its last word for a thing."""
    for segment in reversed(segments):
        named = [word.rstrip("0123456789") for word in words(segment.rpartition(":")[2]) if word not in VERBS]
        if (named := [word for word in named if len(word) > 1]) and not _is_id(segment):
            return " ".join([*named[:-1], singular(named[-1])])
    return ""
