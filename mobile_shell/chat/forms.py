"""A JSON schema as the fields of a form, and what a person typed into them as JSON."""

import json
import math
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, Literal

from mobile_shell.chat.results import clip, plain
from mobile_shell.words import t
from pagewire.wire.exact import LongNumber, parse, read_float
from pagewire.wire.values import flaw_in

Kind = Literal[
    "text", "number", "integer", "boolean", "date", "time", "date-time", "choice", "choices", "group", "list", "json"
]
Path = tuple[str | int, ...]

MAX_FIELDS = 200
MAX_OPTIONS = 500
_MAX_DEPTH = 4
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_DAY = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?"
_CLOCK = r"(\d{1,2}):(\d{2})(?::(\d{2}))?"
_EMPTY = object()


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    detail: str = ""


@dataclass
class Field:
    """What a person enters for it, its *raw* value, is a string, except for these kinds.

    boolean: True, False or None. choice: an option's index or None. choices: a list of indexes.
    group: a dict of its fields' raw values. list: a list of its item's raw values.
    """

    name: str
    label: str
    kind: Kind = "json"
    required: bool = False
    help: str = ""
    format: str = ""
    default: Any = None
    limits: dict[str, float] = field(default_factory=dict)
    options: list[Option] = field(default_factory=list)
    fields: list["Field"] = field(default_factory=list)
    """A group's members, or a list's one item."""


class Mistakes(Exception):
    def __init__(self, at: dict[Path, str]) -> None:
        self.at = at


def label(name: str) -> str:
    words = (
        re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])", lambda letter: f" {letter[1].lower()}", name).replace("_", " ").strip()
    )
    return "ID" if words == "id" else words[:1].upper() + words[1:]


def form_of(schema: dict[str, Any]) -> Field:
    """Any schema gives a form. What has no control of its own is entered as JSON."""
    top = _Reader(schema).field("", {"type": "object"} | schema, required=True, depth=0)
    takes_any = any(schema.get(key) for key in ("properties", "additionalProperties", "anyOf", "oneOf", "$ref"))
    if top.kind == "group" or not takes_any:
        return Field("", "", "group", required=True, fields=top.fields)
    return Field("", t("Arguments", "参数"), "json", required=True, format="object", default={})


class _Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        # References can multiply, so depth alone does not bound a form.
        self._left = MAX_FIELDS

    def field(self, name: str, schema: object, *, required: bool, depth: int) -> Field:
        self._left -= 1
        rules = self._flat(schema)
        made = Field(name, clip(_text(rules.get("title")) or label(name), 120), required=required)
        made.help = clip(_text(rules.get("description")), 400)
        made.format, made.default = _text(rules.get("format")), rules.get("default")
        made.limits = {key: rules[key] for key in (*_BOUNDS, *_SIZES) if type(rules.get(key)) in (int, float)}
        kind, members = rules.get("type"), rules.get("properties")
        if options := _options(rules):
            made.kind, made.options = "choice", options
        elif kind == "string":
            made.kind = rules["format"] if made.format in ("date", "time", "date-time") else "text"
        elif kind in ("number", "integer", "boolean"):
            made.kind = kind
        elif kind == "array" and (options := _options(self._flat(rules.get("items")))):
            made.kind, made.options = "choices", options
        elif kind == "array" and rules.get("items") and depth < _MAX_DEPTH and self._left > 0:
            made.kind, made.fields = "list", [self.field(name, rules["items"], required=True, depth=depth + 1)]
        elif isinstance(members, dict) and depth < _MAX_DEPTH and 0 < len(members) <= self._left:
            needed = rules["required"] if isinstance(rules.get("required"), list) else []
            made.kind = "group"
            made.fields = [self.field(k, v, required=k in needed, depth=depth + 1) for k, v in members.items()]
        return made

    def _flat(self, schema: object) -> dict[str, Any]:
        """Follows local references, and sees through "this or null"."""
        rules = dict(schema) if isinstance(schema, dict) else {}
        for _ in range(8):
            if isinstance(kinds := rules.get("type"), list) and len(real := [k for k in kinds if k != "null"]) == 1:
                rules["type"] = real[0]
            inner: Any = None
            if isinstance(reference := rules.pop("$ref", None), str) and reference.startswith("#"):
                inner = self._root
                for step in reference.split("/")[1:]:
                    inner = inner.get(step) if isinstance(inner, dict) else None
            for key in ("anyOf", "oneOf", "allOf"):
                if inner is None and isinstance(branches := rules.get(key), list):
                    real = [each for each in branches if isinstance(each, dict) and each.get("type") != "null"]
                    if len(real) == 1 and "const" not in real[0]:
                        inner = real[0]
                        del rules[key]
            if not isinstance(inner, dict):
                break
            rules = inner | rules
        return rules


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _options(rules: dict[str, Any]) -> list[Option]:
    branches = rules.get("oneOf") or rules.get("anyOf") or ([{"const": rules["const"]}] if "const" in rules else None)
    if isinstance(values := rules.get("enum"), list):
        names = rules.get("enumNames")
        titles = names if isinstance(names, list) and len(names) == len(values) else values
        branches = [{"const": v, "title": title} for v, title in zip(values, titles, strict=True) if v is not None]
    if not isinstance(branches, list) or len(branches) > MAX_OPTIONS:
        return []
    if not all(isinstance(each, dict) and "const" in each for each in branches):
        return []
    return [
        Option(each["const"], clip(plain(each.get("title") or each["const"]), 200), _text(each.get("description")))
        for each in branches
    ]


def starting(field: Field, value: Any = None) -> Any:
    """The raw value that shows `value`, or else the field's default."""
    value = field.default if value is None else value
    items = value if isinstance(value, list) else []
    match field.kind:
        case "group":
            given = value if isinstance(value, dict) else {}
            return {member.name: starting(member, given.get(member.name)) for member in field.fields}
        case "list":
            return [starting(field.fields[0], item) for item in items[:MAX_FIELDS]]
        case "choices":
            return [index for index, option in enumerate(field.options) if option.value in items]
        case "choice":
            return next((index for index, option in enumerate(field.options) if option.value == value), None)
        case "boolean":
            return value if isinstance(value, bool) else False if field.required else None
        case "json":
            return "" if value is None else json.dumps(value, ensure_ascii=False)
    return "" if value is None else plain(value)


def answer(form: Field, raw: Any) -> dict[str, Any]:
    """Raises Mistakes, with a sentence for each field that is wrong."""
    mistakes: dict[Path, str] = {}
    value = _value(form, raw, (), mistakes)
    if mistakes:
        raise Mistakes(mistakes)
    return dict(value)


def summary(form: Field, value: dict[str, Any]) -> list[tuple[str, str]]:
    """An answer in the form's own words."""
    if form.kind != "group":
        return [(key, plain(item)) for key, item in value.items()]

    def said(field: Field, item: Any) -> str:
        if field.kind == "boolean":
            return t("Yes", "是") if item else t("No", "否")
        picked = item if field.kind == "choices" else [item]
        return ", ".join(option.label for option in field.options if option.value in picked) or plain(item)

    return [(field.label, said(field, value[field.name])) for field in form.fields if field.name in value]


def _value(field: Field, raw: Any, path: Path, mistakes: dict[Path, str]) -> Any:
    blank = raw is None or (isinstance(raw, str) and not raw.strip())
    untouched = raw == starting(field) and field.default is None
    if not field.required and (blank or untouched):
        return _EMPTY
    try:
        if blank:
            raise ValueError(t("Choose one.", "请选择一项。") if field.options else t("Fill this in.", "请填写此项。"))
        if field.kind == "group":
            values = {m.name: _value(m, raw[m.name], (*path, m.name), mistakes) for m in field.fields}
            return {name: value for name, value in values.items() if value is not _EMPTY}
        if field.kind == "list":
            value = [_value(field.fields[0], item, (*path, index), mistakes) for index, item in enumerate(raw)]
        else:
            value = _parse(field, raw)
        _check(field, value)
    except ValueError as mistake:
        mistakes[path] = str(mistake)
        return _EMPTY
    return value


def _parse(field: Field, raw: Any) -> Any:
    match field.kind:
        case "boolean":
            return raw
        case "choice":
            return field.options[raw].value
        case "choices":
            return [field.options[index].value for index in sorted(raw)]
        case "text":
            return raw.strip() if field.format in ("email", "uri") else raw
        case "json":
            return _json(field, raw)
    # A Chinese keyboard gives full-width digits and punctuation.
    text = unicodedata.normalize("NFKC", raw).replace("−", "-").replace("。", ".").strip()
    return _number(field, text) if field.kind in ("number", "integer") else _moment(field, text)


def _json(field: Field, text: str) -> Any:
    try:
        value = parse(text)
    except (ValueError, RecursionError) as mistake:
        raise ValueError(t(f"This is not JSON: {mistake}", f"不是有效的 JSON：{mistake}")) from None
    if flaw := flaw_in(value):
        raise ValueError(t(f"The value{flaw}.", "其中有无法原样发送的数字或字符。"))
    if field.format == "object" and not isinstance(value, dict):
        raise ValueError(t("Write an object, in { }.", "请填写用 { } 括起的对象。"))
    return value


def _number(field: Field, text: str) -> int | float:
    if "," in text:
        # It separates thousands in some countries and decimals in others.
        raise ValueError(t("Write it without commas, such as 1250.5.", "请不要使用逗号，例如 1250.5。"))
    if re.fullmatch(r"[-+]?\d{1,300}(\.0*)?", text):
        return int(text.partition(".")[0])
    if field.kind == "integer":
        raise ValueError(t("Write a whole number.", "请填写整数。"))
    if not re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", text) or not math.isfinite(float(text)):
        raise ValueError(t("Write a number.", "请填写数字。"))
    if isinstance(number := read_float(text), LongNumber):
        raise ValueError(t("That has too many digits to be sent exactly.", "位数太多，无法准确发送。"))
    return number


def _moment(field: Field, text: str) -> str:
    """In RFC 3339. A time with no offset is this device's."""
    try:
        if field.kind == "date" and (day := re.fullmatch(_DAY, text)):
            return date(*map(int, day.groups())).isoformat()
        if field.kind == "time" and (clock := re.fullmatch(f"{_CLOCK}(.*)", text)):
            return _at(date.today(), *clock.groups()).timetz().isoformat()
        if field.kind == "date-time" and (both := re.fullmatch(rf"{_DAY}[T\s]*{_CLOCK}(.*)", text)):
            return _at(date(*map(int, both.groups()[:3])), *both.groups()[3:]).isoformat()
    except (ValueError, OverflowError, OSError):
        pass
    example = {"date": "2027-03-25", "time": "14:30"}.get(field.kind, "2027-03-25 14:30")
    raise ValueError(t(f"Write it like {example}.", f"请按 {example} 的格式填写。"))


def _at(day: date, *clock: str | None) -> datetime:
    hour, minute, second, rest = clock
    moment = datetime.combine(day, time.fromisoformat(f"{hour:0>2}:{minute}:{second or '00'}{rest}"))
    return moment if moment.tzinfo else moment.astimezone()


def _check(field: Field, value: Any) -> None:
    limit = field.limits.get
    if field.kind in ("number", "integer"):
        if value < (bound := limit("minimum", -math.inf)):
            raise ValueError(t(f"At least {bound}.", f"不能小于 {bound}。"))
        if value > (bound := limit("maximum", math.inf)):
            raise ValueError(t(f"At most {bound}.", f"不能大于 {bound}。"))
        if value <= (bound := limit("exclusiveMinimum", -math.inf)):
            raise ValueError(t(f"More than {bound}.", f"必须大于 {bound}。"))
        if value >= (bound := limit("exclusiveMaximum", math.inf)):
            raise ValueError(t(f"Less than {bound}.", f"必须小于 {bound}。"))
    elif field.kind == "text":
        if len(value) < (bound := limit("minLength", 0)):
            raise ValueError(t(f"At least {bound} characters.", f"至少 {bound} 个字符。"))
        if len(value) > (bound := limit("maxLength", math.inf)):
            raise ValueError(t(f"At most {bound} characters.", f"最多 {bound} 个字符。"))
        if field.format == "email" and not re.fullmatch(r"[^@\s]+@[^@\s]+", value):
            raise ValueError(t("Write an email address.", "请填写电子邮件地址。"))
        if field.format == "uri" and not re.fullmatch(r"[A-Za-z][\w+.-]*:\S+", value):
            raise ValueError(t("Write a whole address, such as https://example.com.", "请填写完整的网址。"))
    elif field.kind in ("list", "choices"):
        if len(value) < (bound := limit("minItems", 0)):
            raise ValueError(t(f"Give at least {bound}.", f"至少需要 {bound} 项。"))
        if len(value) > (bound := limit("maxItems", math.inf)):
            raise ValueError(t(f"Give at most {bound}.", f"最多 {bound} 项。"))
