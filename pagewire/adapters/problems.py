"""Puts the schema's errors into words that say what to write."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from pagewire.adapters.format import Place, schema
from pagewire.wording import Text

# For each kind of part, the keys that other formats have, and what this one has in their place.
_INSTEAD = {
    "argument": {"required": '"optional"', "items": '"list"', "choices": '"enum"'},
    "tool": dict.fromkeys(("parameters", "params", "args", "inputSchema"), '"arguments"') | {"output": '"result"'},
    "step": {
        **{verb: f'"send": "{verb.upper()}", "path"' for verb in ("post", "put", "patch", "delete")},
        **dict.fromkeys(("body", "data"), '"json", "form", "multipart"'),
        "method": '"send"',
        "url": '"get", "path"',
        "params": '"query"',
        "values": '"fields"',
        "if": '"when"',
    },
    "reading": {"css": '"select"', "path": '"json"', "pointer": '"json"', "regex": '"after", "before"'},
}
_FORMS = {
    "path": Text(
        'must be a path or an http address with a fixed host, and no space, ? or #: a query goes in "query", '
        'and "./" before a first part that has a colon',
        "必须是路径或主机固定的 http 地址，且不含空格、“?”或“#”：查询参数请写在“query”中；第一段含冒号时请以“./”开头",
    ),
    "pointer": Text('must be a JSON Pointer, such as "/data/0/id"', "必须是 JSON Pointer，例如“/data/0/id”"),
    "date": Text(
        'must be a format such as "YYYY-MM-DD HH:mm", with other letters in [brackets]',
        "必须是“YYYY-MM-DD HH:mm”这样的格式，其他字母请放在 [方括号] 中",
    ),
    "reading": Text(
        'must be a reading, such as {"select": "h1"} or {"json": "/id"}',
        '必须是读取规则，例如 {"select": "h1"} 或 {"json": "/id"}',
    ),
}
_ONLY_IN_CONDITIONS = Text(
    'is allowed only in a condition, as in "where" or "expect"', "只能用在条件中，例如“where”或“expect”"
)


def problems_of(error: Any) -> Iterator[tuple[Place, Text]]:
    """Of one of `jsonschema`'s errors."""
    place: Place = tuple(error.absolute_path)
    rule, value = error.validator_value, error.instance
    kind = next((name for name, part in schema()["$defs"].items() if part is error.schema), "")
    if "propertyNames" in error.schema_path:
        place = (*place, value)
    match error.validator:
        case "required":
            yield from (((*place, key), Text("must be given", "必须填写")) for key in rule if key not in value)
        case "dependentRequired":
            for key, (needed,) in rule.items():
                if key in value and needed not in value:
                    yield (*place, needed), Text(f'is missing, and "{key}" needs it', f"未填写，而“{key}”需要它")
        case "additionalProperties":
            known = list(error.schema["properties"])
            yield from (((*place, key), _unknown(key, known, kind)) for key in value if key not in known)
        case "oneOf":
            if isinstance(value, dict):
                yield place, _one_of([form["required"][0] for form in rule if "required" in form], value)
        case "pattern" | "type" if kind in _FORMS:
            yield place, _FORMS[kind]
        case "not" if place[-1] in schema()["$defs"]["noCondition"]["properties"]:
            yield place, _ONLY_IN_CONDITIONS
        case _:
            yield place, _broken(error.validator, rule)


def _unknown(key: str, known: list[str], kind: str) -> Text:
    if instead := _INSTEAD.get(kind, {}).get(key):
        return Text(f"is not a known key: adapters have {instead} for that", f"不是已知的键：请改用 {instead}")
    for near in get_close_matches(key[:100], known, 1):
        return Text(f'is not a known key: write "{near}" if you meant that', f"不是已知的键：是否应为“{near}”")
    listed = ", ".join(known)
    return Text(f"is not a known key: here they are {listed}", f"不是已知的键：此处可用 {listed}")


def _one_of(keys: list[str], value: dict[str, Any]) -> Text:
    if given := ", ".join(key for key in keys if key in value):
        return Text(f"must have only one of {given}", f"只能有 {given} 中的一个")
    return Text(f"must have one of {', '.join(keys)}", f"必须有 {', '.join(keys)} 中的一个")


def _broken(keyword: str, rule: Any) -> Text:
    shown = ", ".join(map(json.dumps, rule)) if isinstance(rule, list) else json.dumps(rule)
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
        case "pattern":
            return Text(f"must be a name that matches {rule}", f"必须是符合 {rule} 的名称")
    return Text("is not allowed here", "不能用在这里")
