"""Finds an adapter's mistakes, each with its place."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any

from pagewire.adapters.format import MAX_DEPTH, VERSION, Place, parts_of, schema
from pagewire.adapters.names import misused_names
from pagewire.wording import Text

MAX_MISTAKES = 100
TOO_DEEP = Text(f"is nested more than {MAX_DEPTH} levels deep", f"嵌套超过 {MAX_DEPTH} 层")
_MISSING = Text("must be given", "必须填写")
_MISPLACED = Text("is not allowed here", "不能用在这里")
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
    """The first hundred mistakes in the adapter's shape; or, if that is right, in its use of names."""
    version = adapter.get("version") if isinstance(adapter, dict) else None
    if isinstance(version, int) and version > VERSION:
        newer = Text(f"is {version}, which needs a newer Pagewire", f"为 {version}，需要更新版本的 Pagewire")
        return [Mistake("version", newer)]
    if any(len(place) > MAX_DEPTH for place, _ in parts_of(adapter)):
        return [Mistake("", TOO_DEEP)]
    problems = (problem for error in _validator().iter_errors(adapter) for problem in _problems(error))
    found = list(islice(problems, MAX_MISTAKES))
    if not found and isinstance(adapter, dict):
        found = list(islice(misused_names(adapter), MAX_MISTAKES))
    return list(dict.fromkeys(Mistake(_written(place), problem) for place, problem in found))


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


def _problems(error: Any) -> Iterator[tuple[Place, Text]]:
    place: Place = tuple(error.absolute_path)
    rule, value = error.validator_value, error.instance
    if "propertyNames" in error.schema_path:
        place = (*place, value)
    match error.validator:
        case "required":
            yield from (((*place, key), _MISSING) for key in rule if key not in value)
        case "dependentRequired":
            for key, (needed,) in rule.items():
                if key in value and needed not in value:
                    yield (*place, needed), Text(f'must be given with "{key}"', f"必须与“{key}”一起填写")
        case "additionalProperties":
            known = error.schema["properties"]
            yield from (((*place, key), _unknown(key, list(known))) for key in value if key not in known)
        case "oneOf":
            if isinstance(value, dict):
                yield place, _one_of([form["required"][0] for form in rule if "required" in form], value)
        case _:
            yield place, _broken(error.validator, rule, error.schema)


def _unknown(key: str, known: list[str]) -> Text:
    for near in get_close_matches(key[:100], known, 1):
        return Text(f'is not a known key: write "{near}" if you meant that', f"不是已知的键：是否应为“{near}”")
    return Text("is not a known key", "不是已知的键")


def _one_of(keys: list[str], value: dict[str, Any]) -> Text:
    if given := ", ".join(key for key in keys if key in value):
        return Text(f"must have only one of {given}", f"只能有 {given} 中的一个")
    return Text(f"must have one of {', '.join(keys)}", f"必须有 {', '.join(keys)} 中的一个")


def _broken(keyword: str, rule: Any, parent: object) -> Text:
    shown = ", ".join(map(json.dumps, rule)) if isinstance(rule, list) else json.dumps(rule)
    definitions = schema()["$defs"]
    match keyword:
        case "type":
            return Text(f"must be of type {shown}", f"的类型必须是 {shown}")
        case "const":
            return Text(f"must be {shown}", f"必须是 {shown}")
        case "enum":
            return Text(f"must be one of {shown}", f"必须是 {shown} 之一")
        case "minLength" | "minItems":
            return Text("must not be empty", "不能为空")
        case "maxLength" | "maxItems" | "maxProperties":
            return Text(f"is longer than the limit of {shown}", f"的长度超过上限 {shown}")
        case "minimum":
            return Text(f"must be at least {shown}", f"不能小于 {shown}")
        case "maximum":
            return Text(f"must be at most {shown}", f"不能大于 {shown}")
        case "pattern" if parent == definitions["path"]:
            return Text(
                'must be a path or an http address with a fixed host, and no space, ? or #: a query goes in "query"',
                "必须是路径或主机固定的 http 地址，且不含空格、“?”或“#”：查询参数请写在“query”中",
            )
        case "pattern" if parent == definitions["pointer"]:
            return Text('must be a JSON Pointer, such as "/data/0/id"', "必须是 JSON Pointer，例如“/data/0/id”")
        case "pattern":
            return Text(f"must be a name that matches {rule}", f"必须是符合 {rule} 的名称")
    return _MISPLACED
