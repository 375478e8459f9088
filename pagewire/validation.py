"""Checks a call's arguments against a tool's schema, in time that grows no faster than they do."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

from pagewire.wire.access import fingerprint
from pagewire.wire.jsonrpc import Message, member
from pagewire.wire.values import inexact, invalid_arguments


async def check_arguments(schema: object, arguments: Message, *, rounds: bool = False) -> None:
    """Raises `Failure` if they break the schema. A server that `rounds` makes a `float` of every "number"."""
    if isinstance(schema, dict) and (problem := _problem(schema, arguments, rounds)):
        raise invalid_arguments(problem)


def defaults_left(schema: Message, arguments: Message) -> Message:
    """What a tool takes for the fields that a call leaves out, such as a form's present values."""
    fields = member(schema, "properties")
    defaults = {name: member(fields, name).get("default") for name in fields if name not in arguments}
    return {name: value for name, value in defaults.items() if value is not None}


def _problem(schema: Message, arguments: Message, rounds: bool) -> str | None:
    # Importing these takes a tenth of a second, and most calls are never checked here.
    from jsonschema import Draft202012Validator, exceptions, validators  # type: ignore[import-untyped]
    from referencing import Registry

    dialect = _bounded(validators.validator_for(schema, Draft202012Validator), rounds)
    # A `$schema` that a reference leads back to would bring the library's own keywords back.
    own = {key: value for key, value in schema.items() if key != "$schema"}
    try:
        # An empty registry fetches nothing.
        error = next(dialect(own, registry=Registry()).iter_errors(arguments), None)
    except Exception:
        # The schema itself is at fault, so only the server can judge.
        return None
    if error is None:
        return None
    error = exceptions.best_match([error])
    field = error.json_path.removeprefix("$").removeprefix(".") or "the input"
    return f"{field}{error.message}" if error.message.startswith(" ") else f"{field}: {error.message[-1000:]}"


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
        yield from usual["type"](validator, named, value, schema)

    # The first two match names with `re`, and the last takes 19.99 for no multiple of 0.01.
    skipped = dict.fromkeys(("patternProperties", "unevaluatedProperties", "multipleOf"), lambda *_: ())
    keywords = {"pattern": pattern, "uniqueItems": unique_items, "additionalProperties": additional, "type": kind}
    return validators.extend(dialect, keywords | skipped)
