"""A JSON schema as the fields of a form."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from mobile_shell.chat.results import clip, plain, yes_or_no
from mobile_shell.words import local, t

Kind = Literal[
    "text", "number", "integer", "boolean", "date", "time", "date-time", "choice", "choices", "group", "list", "json"
]
Path = tuple[str | int, ...]

MAX_FIELDS = 200
MAX_OPTIONS = 500
_MAX_DEPTH = 4
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_MORE = {"patternProperties", "allOf", "anyOf", "oneOf", "if"}
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    detail: str = ""


@dataclass
class Field:
    """What a person enters for it, its *raw* value, is a string, except for these kinds.

    boolean: True or False. choice: an option's index or None. choices: a list of indexes.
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
    takes_more: bool = False
    """A group's schema invites members that it does not list."""

    @property
    def is_empty(self) -> bool:
        """There is nothing to enter, so the only answers are yes and no."""
        return self.kind == "group" and not self.fields

    @property
    def may_be_left_out(self) -> bool:
        """A field with a default may not: the app would use that, and the form would show something else."""
        return not self.required and (self.default is None or starting(self) in (None, ""))

    def index_of(self, value: object) -> int | None:
        """Of the option that stands for `value`."""
        return next((index for index, option in enumerate(self.options) if _same(option.value, value)), None)


def label(name: str) -> str:
    words = (
        re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])", lambda letter: f" {letter[1].lower()}", name).replace("_", " ").strip()
    )
    return "ID" if words == "id" else words[:1].upper() + words[1:]


def form_of(schema: dict[str, Any], *, for_tool: bool = False) -> Field:
    """Any schema gives a form. What has no control of its own is entered as JSON.

    A switch is always sent as it stands. A tool may keep a value that its call leaves out, so `for_tool` turns an
    optional switch into a choice of yes, no or neither.
    """
    top = _Reader(schema, for_tool).field("", {"type": "object"} | schema, required=True, depth=0)
    takes_any = any(schema.get(key) for key in ("properties", "additionalProperties", "anyOf", "oneOf", "$ref"))
    if top.kind == "group" or not takes_any:
        return Field("", "", "group", required=True, fields=top.fields, takes_more=top.takes_more)
    return Field("", t("Arguments", "参数"), "json", required=True, format="object", default={})


class _Reader:
    def __init__(self, root: dict[str, Any], for_tool: bool) -> None:
        self._root, self._for_tool = root, for_tool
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
        elif kind == "boolean" and self._for_tool and not required and not isinstance(made.default, bool):
            made.kind, made.options = "choice", [Option(value, local(yes_or_no(value))) for value in (True, False)]
        elif kind in ("number", "integer", "boolean"):
            made.kind = kind
        elif kind == "array" and (options := _options(self._flat(rules.get("items")))):
            made.kind, made.options = "choices", options
        elif kind == "array" and rules.get("items") and depth < _MAX_DEPTH and self._left > 0:
            made.kind, made.fields = "list", [self.field(name, rules["items"], required=True, depth=depth + 1)]
        elif isinstance(members, dict) and depth < _MAX_DEPTH and 0 < len(members) <= self._left:
            needed = rules["required"] if isinstance(rules.get("required"), list) else []
            made.kind = "group"
            made.takes_more = rules.get("additionalProperties", False) is not False or not _MORE.isdisjoint(rules)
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
                # That is the name of a type, which several fields may share.
                inner = inner | {"title": None} if isinstance(inner, dict) else None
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


def _same(one: object, other: object) -> bool:
    """To Python, True is 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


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
            return [index for index, option in enumerate(field.options) if any(_same(option.value, i) for i in items)]
        case "choice":
            return None if value is None else field.index_of(value)
        case "boolean":
            return value is True
        case "json":
            return "" if value is None else json.dumps(value, ensure_ascii=False)
    return "" if value is None else plain(value)
