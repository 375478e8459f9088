"""What an adapter may say, but its author hardly means."""

import re

from pagewire.adapters.checking import Mistake, mistakes_at
from pagewire.adapters.format import Adapter, Part, Place, names_in, parts_of
from pagewire.adapters.names import Problems
from pagewire.wording import Text

# Placeholders as other languages write them.
_FOREIGN = re.compile(r"\{\{ *(\w+) *\}\}|\$\{(\w+)\}", re.A)
_BROWSERS_OWN = re.compile(
    "accept-(charset|encoding)|connection|content-length|cookie|date|host|origin|referer|user-agent|(proxy|sec)-.*",
    re.I,
)
_FOLLOWED = (301, 302, 303, 307, 308)


def doubts(adapter: Adapter) -> list[Mistake]:
    """Of a checked adapter."""
    return mistakes_at(_doubts(adapter))


def _doubts(adapter: Adapter) -> Problems:
    yield from _headers(adapter, ())
    for name, tool in adapter["tools"].items():
        place = ("tools", name)
        yield from _placeholders(tool, place, adapter.get("values", {}))
        for key, argument in tool.get("arguments", {}).items():
            usual = argument["default"] if argument.get("list") and "default" in argument else [argument.get("default")]
            if any(one is not None and one not in argument.get("enum", [one]) for one in usual):
                yield (*place, "arguments", key, "default"), Text('is not in its "enum"', "不在其“enum”中")
        for index, step in enumerate(tool["steps"]):
            yield from _headers(step, (*place, "steps", index))
            for at, status in enumerate(step.get("status", [])):
                if status in _FOLLOWED:
                    unseen = Text("is never seen, since redirects are followed", "不会出现，因为重定向会被自动跟随")
                    yield (*place, "steps", index, "status", at), unseen


def _headers(part: Part, place: Place) -> Problems:
    for name in filter(_BROWSERS_OWN.fullmatch, part.get("headers", {})):
        yield (*place, "headers", name), Text("is not sent: the browser sets its own", "不会发送：浏览器会自行设置")


def _placeholders(tool: Part, place: Place, shared: Part) -> Problems:
    arguments, steps = tool.get("arguments", {}), tool["steps"]
    known = {*shared, *arguments, *tool.get("values", {}), *(name for step in steps for name in step.get("take", {}))}
    used = {step.get("when") for step in steps}
    for at, text in parts_of({key: tool.get(key) for key in ("values", "steps", "result")}, place):
        if not isinstance(text, str):
            continue
        used.update(names_in(text))
        for found in _FOREIGN.finditer(text):
            if (name := found[1] or found[2]) in known:
                english = f'has "{found[0]}", where a value is written "{{{name}}}"'
                yield at, Text(english, f"含有“{found[0]}”，值应写作“{{{name}}}”")
    for name in arguments:
        if name not in used:
            english = f'is never used: write "{{{name}}}" where it goes'
            yield (*place, "arguments", name), Text(english, f"未被使用：请在需要处写“{{{name}}}”")
