"""Any tool's schema in the part of JSON Schema that every provider takes.

One keyword that a provider dislikes costs the whole request. What is left out is told in the description, and the
tool still checks its arguments against its own schema.
"""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from mobile_shell.chat.results import clip
from pagewire.wire.exact import SPACED, parse, stringify
from pagewire.wire.jsonrpc import Message
from pagewire.wire.tokens import digest

_MAX_DEPTH = 10
_MAX_NODES = 2000
"""References can make a small schema unfold without end. Past either limit, a value is written as JSON."""
_MAX_NOTE = 2000
_NODE_SIZE = 100
"""What a reference brings in counts as a node for each so many characters."""
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength")
_TOLD = ("default", "format", "pattern", *_BOUNDS, "minItems", "maxItems", "uniqueItems", "examples", "not")
_TOLD_OF_OBJECTS = ("patternProperties", "propertyNames", "dependentRequired", "if", "then", "else")
# A server's 1e999 is read as infinity, which must not cost the whole request.
_LENIENT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=SPACED.default)


class PortableSchema:
    """A tool's parameters for the model, and the way back from the arguments that it writes for them."""

    def __init__(self, schema: Message, *, basic: bool = False) -> None:
        """A `basic` schema also has no null, and no object whose properties are left open."""
        self._root, self._basic, self._nodes = schema, basic, 0
        self._aliases: dict[str, tuple[str, bool]] = {}
        """For a name that the model was given: the tool's own, and whether the value comes as JSON in a string."""
        top, seen = self._resolved(schema, ("#",))
        forms = [self._resolved(form, seen)[0] for form in _forms(top)]
        self.parameters: Message = {"properties": {}} | self._object(_joined(top, forms), seen, 0)
        if note := _note(top, _TOLD_OF_OBJECTS, _alternatives(forms)):
            self.parameters["description"] = note

    def restore(self, written: str) -> str:
        """The arguments as the tool takes them. Broken JSON stays as it is."""
        with suppress(ValueError, RecursionError):
            if any(alias in written for alias in self._aliases):
                return stringify(self._restored(parse(written))).encode(errors="backslashreplace").decode()
        return written

    def _restored(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._restored(item) for item in value]
        if not isinstance(value, dict):
            return value
        restored = {}
        for alias, given in value.items():
            name, encoded = self._aliases.get(alias, (alias, False))
            restored[name] = self._restored(given)
            if encoded and isinstance(given, str):
                with suppress(ValueError):
                    restored[name] = self._restored(parse(given))
        return restored

    def _resolved(self, schema: object, seen: tuple[str, ...], depth: int = 0) -> tuple[Message, tuple[str, ...]]:
        """With `$ref` and `allOf` merged in. `seen` holds the references on the way here, so that a cycle ends."""
        self._nodes += 1
        if not isinstance(schema, dict) or depth > _MAX_DEPTH:
            return {}, seen
        parts = _list(schema.get("allOf"))
        if isinstance(target := schema.get("$ref"), str) and target not in seen and self._nodes < _MAX_NODES:
            parts, seen = [self._find(target), *parts], (*seen, target)
            self._nodes += len(_json(parts[0])) // _NODE_SIZE
        merged: Message = {}
        below = seen
        for part in parts:
            if self._nodes < _MAX_NODES:
                resolved, further = self._resolved(part, seen, depth + 1)
                merged, below = _merged(merged, resolved), (*below, *further[len(seen) :])
        return _merged(merged, {key: schema[key] for key in schema if key not in ("$ref", "allOf")}), below

    def _find(self, target: str) -> object:
        found: Any = self._root if target.startswith("#/") else None
        for step in unquote(target).split("/")[1:]:
            members = {str(n): item for n, item in enumerate(found)} if isinstance(found, list) else _dict(found)
            found = members.get(step.replace("~1", "/").replace("~0", "~"))
        return found

    def _object(self, schema: Message, seen: tuple[str, ...], depth: int) -> Message:
        properties, required = {}, []
        needed = [name for name in _list(schema.get("required")) if isinstance(name, str)]
        declared = _dict(schema.get("properties"))
        for name, given in (declared | {name: True for name in needed if name not in declared}).items():
            if given is False:
                continue
            value = self._value(given, seen, depth + 1)
            value = None if self._basic and value == {"type": "null"} else value
            alias = name
            if value is None or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}", name):
                plain = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_0123456789")[:50] or "field"
                alias = f"{plain}_{'json_' if value is None else ''}{digest(_json([name]))[:6]}"
                self._aliases[alias] = (name, value is None)
                value = _described(value or self._as_json(given), f"The field {_json(name)}.")
            properties[alias] = value
            required += [alias] if name in needed else []
        result: Message = {"type": "object", "properties": properties, "required": required}
        if (others := schema.get("additionalProperties")) and not self._basic:
            result["additionalProperties"] = self._value(others, seen, depth + 1) or True
        return {key: value for key, value in result.items() if value}

    def _as_json(self, given: object) -> Message:
        schema = self._resolved(given, ())[0]
        shape = {key: value for key, value in schema.items() if key not in ("title", "description", "$defs")}
        fits = f"It must fit {clip(_json(shape), _MAX_NOTE)}." if shape else ""
        return _described({"type": "string"}, _note(schema, (), "Write the value as JSON, in a string.", fits))

    def _value(self, given: object, seen: tuple[str, ...], depth: int) -> Message | None:
        """None if no portable schema allows all that this one does."""
        if depth > _MAX_DEPTH or self._nodes > _MAX_NODES:
            return None
        schema, seen = self._resolved(given, seen)
        forms = _forms(schema)
        if forms and all(isinstance(form, dict) and "const" in form for form in forms):
            labels = [f"{_json(form['const'])}: {said}" for form in forms if (said := _note(form, ()))]
            choices = _without(schema, "anyOf", "oneOf") | {"enum": [form["const"] for form in forms]}
            return self._typed(choices, seen, depth, "; ".join(labels))
        if not forms and len(types := _types(schema)) > 1:
            forms = [{"type": kind} for kind in types]
        if not forms:
            return self._typed(schema, seen, depth)
        if schema.get("properties") and _types(schema) == ["object"]:
            resolved = [self._resolved(form, seen)[0] for form in forms]
            return self._typed(_joined(schema, resolved), seen, depth, _alternatives(resolved))
        return self._union(schema, forms, seen, depth)

    def _union(self, schema: Message, forms: list[Any], seen: tuple[str, ...], depth: int) -> Message | None:
        shared = _without(schema, "anyOf", "oneOf", "title", "description", "default", "nullable")
        branches: list[Message] = []
        for form in forms:
            resolved, below = self._resolved(form, seen)
            if (branch := self._value(_merged(shared, resolved), below, depth + 1)) is None:
                return None
            branches += branch.get("anyOf", [branch])
        note = _note(schema, ("default",))
        others = [branch for branch in branches if branch["type"] != "null"]
        if schema.get("default", ...) is None:
            # Leaving the value out says the same. A model that is told of null, but held to a string, writes "null".
            branches = others
        elif self._basic and others != branches:
            note, branches = f"{note} May be null.", others
        if len(branches) < 2:
            return _described(branches[0], note) if branches else None
        return _described({"anyOf": branches}, note)

    def _typed(self, schema: Message, seen: tuple[str, ...], depth: int, labels: str = "") -> Message | None:
        if len(types := _types(schema)) > 1:
            return self._value(schema | {"description": _note(schema, (), labels), "title": ""}, seen, depth)
        if not types:
            return None
        [kind], told, listed = types, list(_TOLD), ""
        result: Message = {"type": kind}
        if kind == "null":
            return result
        if kind == "object":
            result = self._object(schema, seen, depth)
            if self._basic and (not result.get("properties") or schema.get("additionalProperties")):
                return None
            told += _TOLD_OF_OBJECTS
        elif kind == "array":
            items = schema.get("items")
            if row := _list(schema.get("prefixItems")) or _list(items):
                items, listed = {"anyOf": row}, f"In this order: {clip(_json(row), _MAX_NOTE)}."
            if (item := self._value(items, seen, depth + 1)) is None:
                return None
            result["items"] = item
        if values := _choices(schema):
            words = list(dict.fromkeys(value for value in values if isinstance(value, str)))
            if kind == "string" and words and all(words):
                result["enum"] = words
            else:
                listed = f"One of {_json(values)}."
        return _described(result, _note(schema, tuple(told), listed, labels))


def _types(schema: Message) -> list[str]:
    """Those that it names, or else those that its other keywords imply."""
    given = schema.get("type")
    named = [str(kind).lower() for kind in (given if isinstance(given, list) else [given])]
    types = [kind for kind in named if kind == "null" or kind in _TYPES.values()]
    types = types or ["null" if value is None else _TYPES.get(type(value), "number") for value in _choices(schema)]
    hints = {"properties": "object", "items": "array", "prefixItems": "array", "pattern": "string"}
    return list(dict.fromkeys(types or [kind for key, kind in hints.items() if key in schema]))


def _choices(schema: Message) -> list[Any]:
    return [schema["const"]] if "const" in schema else _list(schema.get("enum"))


def _forms(schema: Message) -> list[Any]:
    return _list(schema.get("anyOf")) or _list(schema.get("oneOf"))


def _merged(first: Message, second: Message) -> Message:
    both = first | second
    if "properties" in first and "properties" in second:
        ours, theirs = _dict(first["properties"]), _dict(second["properties"])
        shared = {name: _dict(ours[name]) | _dict(theirs[name]) for name in ours if name in theirs}
        both["properties"] = ours | theirs | shared
    if "required" in first and "required" in second:
        both["required"] = _list(first["required"]) + _list(second["required"])
    return both


def _joined(schema: Message, forms: list[Message]) -> Message:
    """One object with the properties of all its forms. It requires what every form does."""
    variants: dict[str, list[Any]] = {}
    for form in forms:
        for name, given in _dict(form.get("properties")).items():
            if given not in variants.setdefault(name, []):
                variants[name].append(given)
    # Where one form leaves a property of the whole as it is, the others must not narrow it.
    for name in _dict(schema.get("properties")):
        if not all(name in _dict(form.get("properties")) for form in forms):
            variants.pop(name, None)
    properties = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in variants.items()}
    needs = [_list(form.get("required")) for form in forms]
    required = [name for name in (needs[0] if needs else ()) if all(name in each for each in needs)]
    return _merged({"properties": properties, "required": required}, _without(schema, "anyOf", "oneOf"))


def _alternatives(forms: list[Message]) -> str:
    needs = [_json(_list(form.get("required"))) for form in forms]
    return f"Give the fields {' or '.join(dict.fromkeys(needs))}." if len(set(needs)) > 1 else ""


def _note(schema: Message, keywords: tuple[str, ...], *more: str) -> str:
    words = [clip(text, _MAX_NOTE) for key in ("title", "description") if isinstance(text := schema.get(key), str)]
    facts = [f"{key}: {clip(_json(schema[key]), _MAX_NOTE)}" for key in keywords if schema.get(key) is not None]
    return " ".join(filter(None, [": ".join(filter(None, words)), *more, f"({', '.join(facts)})" if facts else ""]))


def _described(schema: Message, note: str) -> Message:
    # Gemini takes no keyword beside `anyOf`.
    if forms := schema.get("anyOf"):
        return {"anyOf": [_described(forms[0], note), *forms[1:]]}
    text = f"{note} {schema.get('description', '')}".strip()
    return schema | {"description": text} if text else schema


def _json(value: object) -> str:
    return stringify(value, _LENIENT)


def _without(schema: Message, *keys: str) -> Message:
    return {key: value for key, value in schema.items() if key not in keys}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: object) -> Message:
    return value if isinstance(value, dict) else {}
