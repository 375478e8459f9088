"""A call's arguments as lines of labelled text. Nothing that it changes is left out or cut short."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from mobile_shell.ui.passages import changed_passages
from mobile_shell.words import t
from pagewire.backend import Preview
from pagewire.wire.exact import SPACED, stringify

Json = Mapping[str, Any]

PART = 3000
"""Characters in one part. Flutter lays a text out all at once, and arguments can be megabytes."""
_PART_LINES = 60
# What is nested deeper, or comes after this many lines, shows as JSON.
_MAX_DEPTH = 5
_MAX_LINES = 2000
_MAX_LABEL = 200

_TITLED = re.compile(r'("(?:[^"\\]|\\.){0,200}"|(?<!\S)-?[\d.]{1,20}): (.{1,200}?)(?=; ["\d-]|$)', re.MULTILINE)


@dataclass(frozen=True)
class Line:
    """A heading, or one value with its label. A group is a label whose values follow, one level deeper.

    A `field` is a group for one change to a form, in which the `earlier` value is the one that goes.
    """

    kind: Literal["heading", "group", "text", "literal", "field", "earlier"]
    label: str
    value: str = ""
    depth: int = 0
    hint: str = ""
    choice: str = ""
    """The schema's words for the value."""
    start: int = 0
    end: int = 0
    """Which piece of the value this line of a part holds."""


def as_title(name: str) -> str:
    """`request_trip` and `requestTrip` as "Request trip"."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda letter: f" {letter[0].lower()}", name)
    words = re.sub(r"(?<=[^_-])[_-]+(?=[^_-])", " ", words)
    return re.sub(r"^[a-z]", lambda letter: letter[0].upper(), re.sub(r"\bid\b", "ID", words))


def lines(values: Json, schema: Json | None = None, unlisted: Json | None = None) -> list[Line]:
    """What a call sends: its own values, the defaults of those that it leaves out, and a form's `unlisted` ones."""
    reader = _Reader(schema or {})
    fields = {name: reader.resolve(field) for name, field in _object(reader.root.get("properties")).items()}
    kept = {name: field["default"] for name, field in fields.items() if name not in values and "default" in field}
    kept = {name: value for name, value in kept.items() if value is not None}
    for heading, group in (
        ("", values),
        (t("Left as it is", "保持不变"), kept),
        (t("The form also sends", "表单还会发送"), unlisted),
    ):
        if heading and group:
            reader.lines.append(Line("heading", heading))
        if group:
            reader.add(Line("group", "", depth=-1), group, reader.root)
    return reader.lines


def preview_lines(preview: Preview) -> list[Line]:
    """The button, each field that would change, and then where the form is."""
    where = (
        (t("Page", "页面"), preview.page),
        (t("Address", "网址"), preview.url),
        (t("Form", "表单"), preview.form),
    )
    count = len(preview.changes)
    found = [Line("text", t("Button", "按钮"), preview.button)] if preview.button else []
    # With none, as for a deletion, saying so would read as if nothing happened.
    if count:
        english = "1 field changes" if count == 1 else f"{count} fields change"
        found.append(Line("heading", t(english, f"将更改 {count} 个字段")))
    for change in preview.changes:
        passages = changed_passages(change.before, change.after)
        whole = passages == [(change.before, change.after)]
        hint = "" if whole else t("the rest of its text stays", "其余文字不变")
        found.append(Line("field", _one_line(change.label), hint=hint))
        for before, after in passages:
            found.append(Line("earlier", t("From", "原为"), before or t("(empty)", "（空）"), depth=1))
            found.append(_scalar(Line("text", t("To", "改为"), depth=1), after, {}))
    if count:
        found.append(Line("heading", t("Where", "位置")))
    return found + [Line("text", label, value) for label, value in where if value]


def parts(whole: list[Line]) -> list[list[Line]]:
    """The lines in parts that each take a moment to draw. A value longer than a part goes on in the next."""
    found: list[list[Line]] = [[]]
    room = PART
    for line in whole:
        start, length = 0, len(line.value)
        while True:
            if len(found[-1]) >= _PART_LINES or room < (length if length <= PART else 1):
                found.append([])
                room = PART
            end = min(length, start + room)
            found[-1].append(replace(line, start=start, end=end))
            room, start = room - (end - start), end
            if end == length:
                break
    return found


def summary(values: Json, schema: Json | None = None) -> str:
    """The start of a call's own values on one line, for where it is folded."""
    reader = _Reader(schema or {})
    if values:
        reader.add(Line("group", "", depth=-1), values, reader.root)
    shown = (
        f"{line.label}: {line.value[:200]}"
        if line.kind == "literal" and line.label
        else line.choice or line.value[:200]
        for line in reader.lines[:20]
        if line.value
    )
    return " ".join(" · ".join(shown).split())[:200]


class _Reader:
    """Walks values beside their schema, which may be anything that a page wrote."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self.lines: list[Line] = []

    def resolve(self, schema: object) -> Json:
        """With its reference followed, and an optional value's `anyOf` reduced to the one that is not null."""
        own = _object(schema)
        options = [option for option in _options(own) if option.get("type") != "null"]
        if len(options) == 1 and "const" not in options[0]:
            own = {**options[0], **own}
        group, _, name = _text(own.get("$ref")).removeprefix("#/").partition("/")
        return {**_object(_object(self.root.get(group)).get(name)), **own}

    def add(self, line: Line, value: object, schema: Json) -> None:
        if not isinstance(value, Mapping | list) or not value:
            return self.lines.append(_scalar(line, value, schema))
        crowded = line.depth >= _MAX_DEPTH or len(self.lines) + len(value) > _MAX_LINES
        if crowded or (isinstance(value, Mapping) and any(len(name) > _MAX_LABEL for name in value)):
            return self.lines.append(
                replace(line, kind="text", value=stringify(value, SPACED), depth=max(0, line.depth))
            )
        if line.label:
            self.lines.append(line)
        for child, item, described in self._children(value, schema, line.depth + 1):
            self.add(child, item, described)
        return None

    def _children(self, value: Json | list[Any], schema: Json, depth: int) -> Iterator[tuple[Line, object, Json]]:
        if isinstance(value, list):
            items = self.resolve(schema.get("items"))
            yield from ((Line("group", f"{n}.", depth=depth), item, items) for n, item in enumerate(value, 1))
            return
        properties = _object(schema.get("properties"))
        fields = {name: self.resolve(properties.get(name)) for name in value}
        # A shared definition's title names the type, and not the field.
        titles = {name: _text(_object(properties.get(name)).get("title")).strip() for name in value}
        labels = {name: _one_line(titles[name]) or as_title(name) or '""' for name in value}
        alike = [_letters(label) for label in labels.values()]
        for name, label in labels.items():
            # Two fields may have one title, but not one name.
            differs = _letters(label) != _letters(name) or alike.count(_letters(label)) > 1
            hints = (name if differs else "", _beyond(label, _one_line(_choices(fields[name])[1])))
            yield Line("group", label, depth=depth, hint=" · ".join(filter(None, hints))), value[name], fields[name]


def _scalar(line: Line, value: object, schema: Json) -> Line:
    choice = _one_line(_choices(schema)[0].get(stringify(value), "")) if "enum" in schema or _options(schema) else ""
    line = replace(line, choice="" if choice == value else choice)
    if isinstance(value, str) and value:
        return replace(line, kind="text", value=value)
    if isinstance(value, bool):
        words = t("Yes", "是") if value else t("No", "否")
    else:
        empties = {'""': t("empty", "空"), "[]": t("empty list", "空列表"), "{}": t("no fields", "无字段")}
        words = (empties | {"null": t("none", "无")}).get(written := stringify(value), written)
    return replace(line, kind="literal", value=words)


def _choices(schema: Json) -> tuple[dict[str, str], str]:
    """The words for each choice, by its JSON, and the description without them. Forms put them in the description."""
    titles = {stringify(each["const"]): _text(each.get("title")) for each in _options(schema) if "const" in each}
    description, values = _text(schema.get("description")), schema.get("enum")
    if not isinstance(values, list):
        return titles, description
    allowed, titled, start = set(map(stringify, values)), set(), len(description)
    for found in _TITLED.finditer(description, 0, 100_000):
        if found[1] in allowed:
            # A choice's own words may imitate another's entry.
            titles[found[1]] = "" if found[1] in titled else found[2]
            titled.add(found[1])
            start = min(start, found.start())
    return titles, description[:start].strip()


def _beyond(label: str, description: str) -> str:
    """A form's description of a field begins with its label, and may go on with a note in brackets."""
    start = description.partition(" (")[0]
    return description[len(start) :].strip() if _letters(start) == _letters(label) else description


def _letters(text: str) -> str:
    return re.sub(r"[\s*:：_-]", "", text).lower()


def _one_line(words: str) -> str:
    """For the schema's own words, which explain a value and are not sent."""
    line = " ".join(words[: 4 * _MAX_LABEL].split())
    return line if len(line) <= _MAX_LABEL else f"{line[:_MAX_LABEL]}…"


def _options(schema: Json) -> list[Json]:
    options = schema.get("anyOf") or schema.get("oneOf")
    return [_object(option) for option in options] if isinstance(options, list) else []


def _object(value: object) -> Json:
    return value if isinstance(value, Mapping) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
