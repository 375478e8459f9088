"""Reads and writes a dataclass as a JSON object, and checks each field against its annotation."""

import re
from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

T = TypeVar("T")

MAX_COUNT = 2**53 - 1


class BadRecord(ValueError):
    """A field is missing or has another type. The message names the field and never quotes its value."""


_Field = tuple[str, str, object, Callable[[Any], bool], str]
"""Its name, its key, its default, a check of a value, and words for what that accepts."""


def read(kind: type[T], data: object) -> T:
    """Unknown keys are ignored, and null counts as absent. Raises `BadRecord`."""
    return kind(*values(kind, data))


def values(kind: type, data: object) -> list[Any]:
    """What `read` makes its record of."""
    if not isinstance(data, dict):
        raise BadRecord("it is not a JSON object")
    defaults, required, by_key = _layout(kind)
    found = defaults.copy()
    # Most fields are absent from most records.
    for key, value in data.items():
        if value is not None and key in by_key:
            place, accepts, wanted = by_key[key]
            if not accepts(value):
                raise BadRecord(f'"{key}" must be {wanted}')
            found[place] = value
    for key in required:
        if data.get(key) is None:
            raise BadRecord(f'"{key}" must be {by_key[key][2]}')
    return found


def write(record: object, data: dict[str, Any]) -> dict[str, Any]:
    """Adds the fields to `data`, and returns that. A field that has its default is left out."""
    kind: type = type(record)
    for name, key, default, _, _ in _fields(kind):
        if (value := getattr(record, name)) is not default:
            data[key] = value
    return data


@cache
def _fields(kind: type) -> list[_Field]:
    return [(field.name, _camel_case(field.name), field.default, *_rule(field.type)) for field in fields(kind)]


@cache
def _layout(kind: type) -> tuple[list[object], list[str], dict[str, tuple[int, Callable[[Any], bool], str]]]:
    """The defaults, the keys that have none, and by key each field's place, check and words."""
    known = _fields(kind)
    by_key = {key: (place, accepts, wanted) for place, (_, key, _, accepts, wanted) in enumerate(known)}
    return [field[2] for field in known], [field[1] for field in known if field[2] is MISSING], by_key


def _camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _rule(annotation: Any) -> tuple[Callable[[Any], bool], str]:
    """A check of a value, and words for what it accepts."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        rules = [_rule(argument) for argument in arguments if argument is not NoneType]
        if len(rules) == 1:
            return rules[0]
        return lambda value: any(accepts(value) for accepts, _ in rules), " or ".join(words for _, words in rules)
    if origin is Literal:
        return arguments.__contains__, f"one of {', '.join(arguments)}"
    if origin is int:
        return lambda value: type(value) is int and 0 <= value <= MAX_COUNT, "a whole number"
    if origin is object:
        return lambda value: True, "any value"
    words = {str: "a string", bool: "true or false", dict: "an object", list: "a list"}[origin]
    return lambda value: type(value) is origin, words
