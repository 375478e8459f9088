"""Finds an adapter's mistakes, each with its place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from pagewire.adapters.format import MAX_DEPTH, VERSION, Adapter, Place, parts_of, schema
from pagewire.adapters.names import misused_names
from pagewire.adapters.problems import problems_of
from pagewire.wording import Text

MAX_MISTAKES = 100
TOO_DEEP = Text(f"is nested more than {MAX_DEPTH} levels deep", f"嵌套超过 {MAX_DEPTH} 层")
# After one of these, a part's names cannot be told.
_SHAPELESS = ("type", "required", "additionalProperties")
_SHOWN = 5


@dataclass(frozen=True)
class Mistake:
    place: str
    """Such as `tools.add.steps[0].path`. Empty for the whole adapter."""
    problem: Text
    """The rest of a sentence that begins with the place."""

    @property
    def text(self) -> Text:
        return Text(
            f"{self.place or 'The adapter'} {self.problem}.", f"{self.place or '适配器'} {self.problem.chinese}。"
        )


class AdapterError(ValueError):
    """Its one argument is a `Text` with the first few mistakes."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        texts = [mistake.text for mistake in mistakes[:_SHOWN]]
        if (more := len(mistakes) - _SHOWN) > 0:
            texts.append(Text(f"And {more} more.", f"另有 {more} 处。"))
        super().__init__(Text(" ".join(texts), "".join(text.chinese for text in texts)))
        self.mistakes = mistakes


def check(adapter: object) -> list[Mistake]:
    """The first hundred mistakes in the adapter's shape, and in the use of names where the shape lets them be read."""
    version = adapter.get("version") if isinstance(adapter, dict) else None
    if isinstance(version, int) and version > VERSION:
        newer = Text(f"is {version}, which needs a newer Pagewire", f"为 {version}，需要更新版本的 Pagewire")
        return [Mistake("version", newer)]
    if any(len(place) > MAX_DEPTH for place, _ in parts_of(adapter)):
        return [Mistake("", TOO_DEEP)]
    errors = list(islice(_validator().iter_errors(adapter), MAX_MISTAKES))
    # An unknown key is mostly the one that seems to be missing beside it.
    misspelt = {tuple(error.absolute_path) for error in errors if error.validator == "additionalProperties"}
    found = [
        problem
        for error in errors
        if error.validator not in ("oneOf", "required", "dependentRequired")
        or tuple(error.absolute_path) not in misspelt
        for problem in islice(problems_of(error), MAX_MISTAKES)
    ]
    if len(errors) < MAX_MISTAKES and (readable := _readable(adapter, errors)):
        places = {place for place, _ in found}
        found += (one for one in islice(misused_names(readable), MAX_MISTAKES) if one[0] not in places)
    return mistakes_at(found)


def mistakes_at(found: Iterable[tuple[Place, Text]]) -> list[Mistake]:
    return list(dict.fromkeys(Mistake(_written(place), problem) for place, problem in islice(found, MAX_MISTAKES)))


def _readable(adapter: Any, errors: list[Any]) -> Adapter | None:
    """The adapter without its shapeless tools. None if what they share is shapeless."""
    places = {tuple(error.absolute_path)[:2] for error in errors if error.validator in _SHAPELESS}
    if any(len(place) < 2 or place[0] != "tools" for place in places):
        return None
    return {
        **adapter,
        "tools": {name: tool for name, tool in adapter["tools"].items() if ("tools", name) not in places},
    }


def _written(place: Place) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).removeprefix(".")


@cache
def _validator() -> Any:
    # Importing it takes a tenth of a second, which a shell with no adapter need not spend.
    from jsonschema import Draft202012Validator, ValidationError, validators  # type: ignore[import-untyped]

    usual = Draft202012Validator.VALIDATORS

    def properties(validator: Any, rules: dict[str, Any], value: object, parent: object) -> Iterator[Exception]:
        # The library's error for a `false` schema has no place.
        placed: dict[str, Any] = {key: {"not": {}} if rule is False else rule for key, rule in rules.items()}
        yield from usual["properties"](validator, placed, value, parent)

    def pattern(validator: Any, written: str, value: object, parent: object) -> Iterator[Exception]:
        # Python's `$` also matches before a last line break, and JavaScript's does not.
        if any(usual["pattern"](validator, written.replace("$", r"\Z"), value, parent)):
            yield ValidationError("")

    return validators.extend(Draft202012Validator, {"properties": properties, "pattern": pattern})(schema())
