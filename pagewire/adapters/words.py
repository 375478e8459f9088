"""What an adapter would do, in words."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pagewire.adapters.format import CREDENTIALS, Adapter, Part, only_reads, parts_of, step_writes
from pagewire.wording import Text, text_of


@dataclass(frozen=True)
class ToolSummary:
    name: str
    description: str
    only_reads: bool
    arguments: list[Text]
    steps: list[Text]
    """One for each step. They quote the adapter, so show them as plain text."""


def describe(adapter: Adapter) -> list[ToolSummary]:
    """What each tool of a checked adapter would request."""
    headers = _repeated_headers(adapter)
    return [
        ToolSummary(
            name,
            tool["description"],
            only_reads(tool),
            [_argument(*pair) for pair in tool.get("arguments", {}).items()],
            [_step(step, headers, {} if at else tool.get("values", {})) for at, step in enumerate(tool["steps"])],
        )
        for name, tool in adapter["tools"].items()
    ]


def describe_access(adapter: Adapter) -> list[Text]:
    """The credentials that a checked adapter reads, what its tools share, and how it finds the user."""
    steps = [step for tool in adapter["tools"].values() for step in tool["steps"]]
    user = adapter.get("user", {})
    groups = [part.get("values", {}) for part in (adapter, *adapter["tools"].values())]
    groups += [step.get("take", {}) for step in (*steps, user.get("step", {}))]
    readings: list[tuple[str, Part]] = [(f"{{{name}}}", one) for group in groups for name, one in group.items()]
    readings.append((Text("the user's name", "用户名"), user.get("read", {})))
    found = dict.fromkeys((kind, one[kind], name) for name, one in readings for kind in CREDENTIALS if kind in one)
    lines = [
        _say("Reads {} {} as {}.", "读取{} {}，作为 {}。", _CREDENTIALS[kind], _quoted(key), name)
        for kind, key, name in found
    ]
    lines += _supplied(adapter.get("values", {}))
    headers = _repeated_headers(adapter)
    if adapter.get("headers") and not headers:
        lines.append(
            _say("Each request that it sends has {}.", "发送的每个请求都带有 {}。", _members(adapter["headers"]))
        )
    if "step" in user:
        lines.append(_say("To see who is signed in: {}", "为确认登录者：{}", _step(user["step"], headers, {})))
    return lines


_CREDENTIALS = {
    "cookie": Text("the cookie", " Cookie"),
    "meta": Text("the meta tag", " meta 标签"),
    "localStorage": Text("the local storage item", "本地存储项"),
    "sessionStorage": Text("the session storage item", "会话存储项"),
    "sentHeader": Text("the page's own request header", "页面自己发送的请求头"),
}
_TYPES = {
    "string": Text("text", "文本"),
    "integer": Text("whole number", "整数"),
    "number": Text("number", "数字"),
    "boolean": Text("yes or no", "是或否"),
    "file": Text("file", "文件"),
    "object": Text("any fields, by name", "按名称给出的任意字段"),
}
_CARRIED = {
    "query": Text("the query", "查询参数"),
    "fields": Text("the fields", "字段"),
    "extra": Text("the added fields", "附加字段"),
    "form": Text("the fields", "字段"),
    "multipart": Text("the fields", "字段"),
    "json": Text("the data", "数据"),
    "file": Text("the file", "文件"),
    "headers": Text("the headers", "请求头"),
}
_MAX_REPEATED = 1000
_SUPPLIED = {
    "value": ("{} is made from {}.", "{} 由 {} 得出。"),
    "map": ("{} is swapped by {}.", "{} 按 {} 替换。"),
    "default": ("{} is by default {}.", "{} 默认为 {}。"),
}


def _say(english: str, chinese: str, *parts: str) -> Text:
    return Text(english.format(*parts), chinese.format(*(text_of(part).chinese for part in parts)))


def _joined(parts: Iterable[str], english: str = ", ", chinese: str = "，") -> Text:
    texts = list(map(text_of, parts))
    return Text(english.join(texts), chinese.join(text.chinese for text in texts))


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _argument(name: str, argument: Part) -> Text:
    notes = [_TYPES[argument["type"]]]
    if argument.get("list"):
        notes.append(Text("several", "可多个"))
    if "default" in argument:
        notes.append(_say("by default {}", "默认为 {}", _quoted(argument["default"])))
    elif argument.get("optional"):
        notes.append(Text("optional", "可选"))
    return _say("{} ({})", "{}（{}）", name, _joined(notes))


def _address(path: str) -> str:
    return path or Text("the app's first page", "应用首页")


def _action(step: Part) -> Text:
    if "get" in step:
        return _say("Opens {}", "打开 {}", _address(step["get"]))
    if "send" in step:
        return _say("Sends {} to {}", "发送 {} 请求到 {}", step["send"], _address(step["path"]))
    if "follow" in step:
        link = step["follow"]
        wanted = [_quoted(test[key]) for test in link.get("where", []) for key in ("equals", "contains") if key in test]
        where = " ".join(link[key] for key in ("rows", "items", "select", "json", "header") if key in link)
        action = _say("Follows the link at {}", "打开位于 {} 的链接", _quoted(where))
        return _say("{} for {}", "{}（对应 {}）", action, _joined(wanted)) if wanted else action
    action = _say("Submits the form {}", "提交表单 {}", _quoted(step["submit"]))
    if "path" in step:
        action = _say("{} to {}", "{} 到 {}", action, _address(step["path"]))
    return _say("{} by its button {}", "{}（按钮 {}）", action, _quoted(step["button"])) if "button" in step else action


def _members(value: object) -> Text:
    """Each value in a body, by its path."""
    found: list[str] = []
    for place, part in parts_of(value):
        if isinstance(part, dict | list) and part:
            continue
        if "..." in place[-2:]:
            found.append(_say("all that is in {}", "{} 的全部现有内容", str(part)))
        else:
            found.append(f"{'.'.join(map(str, place))} = {_quoted(part)}".removeprefix(" = "))
    return _joined(found)


def _supplied(readings: Part) -> Iterator[Text]:
    """What the adapter itself puts into named values, which their names would hide."""
    for name, reading in readings.items():
        for key, (english, chinese) in _SUPPLIED.items():
            if key in reading:
                yield _say(english, chinese, f"{{{name}}}", _quoted(reading[key]))


def _repeated_headers(adapter: Adapter) -> Part:
    """The shared headers, unless they are too long to tell with each of thousands of steps."""
    headers: Part = adapter.get("headers", {})
    return headers if len(_quoted(headers)) < _MAX_REPEATED else {}


def _step(step: Part, headers: Part, values: Part) -> Text:
    if "send" in step:
        step = step | {"headers": headers | step.get("headers", {})}
    carried = [
        _say("{} {}", "{} {}", words, _members(step[key])) for key, words in _CARRIED.items() if step.get(key, {}) != {}
    ]
    action = _action(step)
    if carried:
        action = _say("{}, with {}", "{}，带有{}", action, _joined(carried, "; ", "；"))
    sentences = [_say("{}.", "{}。", action)]
    if "submit" in step:
        sentences.append(Text("Other fields keep their values.", "其他字段保持原值。"))
    if "when" in step:
        sentences.append(_say("Only if {} is given.", "仅在提供了 {} 时执行。", step["when"]))
    if step_writes(step):
        sentences.append(Text("This can change data.", "此步骤可能更改数据。"))
    elif step.get("send") == "POST":
        sentences.append(Text("The adapter says that this only reads.", "适配器声明此步骤只读。"))
    return _joined([*sentences, *_supplied(values | step.get("take", {}))], " ", "")
