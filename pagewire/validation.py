"""Checks a call's arguments against a tool's schema, in time that grows no faster than they do."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from pagewire.wire.access import fingerprint
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member
from pagewire.wire.values import flaw_in, inexact, invalid_arguments

MAX_SECONDS = 1.0
"""Of processor time, for one check."""


@dataclass
class _Check:
    """One check's state. The library's keywords are plain functions, so they find it in `_check`."""

    deadline: float
    referred: dict[tuple[int, int], Any] = field(default_factory=dict)
    """The first error or None, by the ids of a schema with a `$ref` and of a value."""


_check = ContextVar[_Check]("check")


async def check_arguments(schema: object, arguments: Message, *, rounds: bool = False) -> None:
    """Raises `Failure` if they break the schema. A server that `rounds` makes a `float` of every "number"."""
    if isinstance(schema, dict) and (problem := await asyncio.to_thread(_problem, schema, arguments, rounds)):
        raise invalid_arguments(problem)


def defaults_left(schema: Message, arguments: Message) -> Message:
    """What a tool takes for the fields that a call leaves out, such as a form's present values."""
    fields = member(schema, "properties")
    defaults = {name: member(fields, name).get("default") for name in fields if name not in arguments}
    return {name: value for name, value in defaults.items() if value is not None}


def _problem(schema: Message, arguments: Message, rounds: bool) -> str | None:
    # Importing these takes a tenth of a second, and most calls are never checked here.
    from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped]
    from referencing import Registry

    dialect = _bounded(validators.validator_for(schema, Draft202012Validator), rounds)
    # A `$schema` that a reference leads back to would bring the library's own keywords back.
    own = {key: value for key, value in schema.items() if key != "$schema"}
    _check.set(_Check(time.thread_time() + MAX_SECONDS))
    try:
        # An empty registry fetches nothing.
        error = next(dialect(own, registry=Registry()).iter_errors(arguments), None)
    except (TimeoutError, RecursionError):
        # The server judges the rest, but would not notice that it rounds a number.
        if rounds and flaw_in(arguments, in_page=True):
            raise Failure("limit", "The arguments are too large to be checked against the tool's schema.") from None
        return None
    except Exception:
        # The schema itself is at fault, so only the server can judge.
        return None
    if error is None:
        return None
    name = error.json_path.removeprefix("$").removeprefix(".") or "the input"
    return f"{name}{error.message}" if error.message.startswith(" ") else f"{name}: {error.message[-1000:]}"


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str], bool]:
    """Python's own `re` can take years. Pydantic's engine is linear, and a pattern that it cannot read is skipped."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python
    except SchemaError:
        return lambda text: True


@cache
def _bounded(dialect: Any, rounds: bool) -> Any:
    """The dialect, without the keywords' slow cases."""
    from jsonschema import ValidationError, validators

    usual = dialect.VALIDATORS

    def pattern(validator: Any, written: str, value: object, schema: Message) -> Iterator[Exception]:
        if isinstance(value, str) and not _matcher(written)(value):
            yield ValidationError(f" must match {written}")

    def unique_items(validator: Any, wanted: bool, value: object, schema: Message) -> Iterator[Exception]:
        if wanted and isinstance(value, list) and len(set(map(fingerprint, value))) < len(value):
            yield ValidationError(" must not repeat an item")

    def additional(validator: Any, rule: object, value: object, schema: Message) -> Iterator[Exception]:
        if "patternProperties" not in schema:
            yield from usual["additionalProperties"](validator, rule, value, schema)

    def kind(validator: Any, named: object, value: object, schema: Message) -> Iterator[Exception]:
        names = named if isinstance(named, list) else [named]
        if rounds and isinstance(value, int) and abs(value) >= 2**53 and "number" in names and "integer" not in names:
            yield ValidationError(inexact(str(value)))
        # The library's message would spell out the whole value, at each level of a recursive schema.
        if not any(validator.is_type(value, name) for name in names):
            yield ValidationError(f" must be of type {' or '.join(map(str, names))}")

    def reference(validator: Any, target: str, value: object, schema: Message) -> Iterator[Exception]:
        # Each form of a recursive union leads to the same parts, so each part meets a reference only once.
        known, key = _check.get().referred, (id(schema), id(value))
        if key not in known:
            known[key] = next(usual["$ref"](validator, target, value, schema), None)
        if error := known[key]:
            # The library adds to an error's path on the way out.
            yield ValidationError(error.message, path=error.path)

    def union(validator: Any, forms: list[object], value: object, schema: Message) -> Iterator[Exception]:
        errors = []
        for form in forms:
            if error := next(validator.descend(value, form), None):
                errors.append(error)
            elif forms is schema.get("anyOf"):
                return
        if len(errors) < len(forms) - 1:
            yield ValidationError(" must fit only one of its forms")
        elif len(errors) == len(forms):
            # The form that got furthest is the one that was meant.
            path = max((error.path for error in errors), key=len)
            first, *others = dict.fromkeys(error.message for error in errors if error.path == path)
            yield ValidationError(", or ".join([first, *map(str.strip, others)])[:2000], path=path)

    # The first two match names with `re`, and the last takes 19.99 for no multiple of 0.01.
    skipped = dict.fromkeys(("patternProperties", "unevaluatedProperties", "multipleOf"), lambda *_: ())
    keywords = {"pattern": pattern, "uniqueItems": unique_items, "additionalProperties": additional, "type": kind}
    recursive = {"$ref": reference, "anyOf": union, "oneOf": union}
    every = usual | keywords | recursive | skipped
    return validators.extend(dialect, {name: _timed(keyword) for name, keyword in every.items()})


def _timed(keyword: Callable[..., object]) -> Callable[..., object]:
    def timed(*arguments: object) -> object:
        if time.thread_time() > _check.get().deadline:
            raise TimeoutError
        return keyword(*arguments)

    return timed
