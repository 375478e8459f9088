"""The rules that a JSON Schema cannot state. `steps/names.ts` has the same, and one table of cases tests both."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pagewire.adapters.format import Adapter, Part, Place, names_in, parts_of, step_writes
from pagewire.wording import Text

Problems = Iterator[tuple[Place, Text]]

_STEP_TEMPLATES = "get submit path query headers fields extra button form multipart json file".split()  # noqa: SIM905
_READING_TEMPLATES = "value rows items select field json equals contains default".split()  # noqa: SIM905

_QUOTED = re.compile(r"""\\.|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\{\w+\}""", re.S)
# Only a browser knows all of CSS. These are XPath, and what jQuery and test tools add.
_NOT_CSS = re.compile(
    r"^\s*\.?/(?!\*)|\[@|:(contains|has-text|text|eq|gt|lt|first|last|even|odd|visible|hidden|input|selected)(?![-\w])"
)


def misused_names(adapter: Adapter) -> Problems:
    """Of an adapter that fits the schema."""
    shared = _Scope()
    yield from shared.readings(adapter, (), "base")
    yield from shared.define(adapter, (), "values")
    yield from shared.templates(adapter, (), ["headers"])
    yield from shared.readings(adapter, (), "signedOut", "errors")
    if user := adapter.get("user"):
        scope = _Scope(set(shared.values))
        if "step" in user:
            yield from scope.step(user["step"], ("user", "step"), first=True)
            if step_writes(user["step"]):
                yield ("user", "step"), Text("must only read", "必须是只读的")
        yield from scope.reading(user["read"], ("user", "read"))
    for name, tool in adapter["tools"].items():
        place, scope = ("tools", name), _Scope(set(shared.values))
        yield from scope.define(tool, place, "arguments")
        yield from scope.define(tool, place, "values")
        for index, step in enumerate(tool["steps"]):
            yield from scope.step(step, (*place, "steps", index), first=not index)
        if "result" in tool:
            yield from scope.reading(tool["result"], (*place, "result"))


@dataclass
class _Scope:
    """The names that are known so far."""

    values: set[str] = field(default_factory=set)
    steps: set[str] = field(default_factory=set)

    def define(self, part: Part, place: Place, key: str) -> Problems:
        for name, member in part.get(key, {}).items():
            if key != "arguments":
                yield from self.reading(member, (*place, key, name))
            yield from _add(self.values, name, (*place, key, name))

    def templates(self, part: Part, place: Place, keys: list[str]) -> Problems:
        for key in keys:
            for at, value in parts_of(part.get(key), (*place, key)):
                for name in names_in(value) if isinstance(value, str) else ():
                    yield from self._use(name, at)

    def _use(self, name: str, place: Place) -> Problems:
        if name not in self.values:
            yield (
                place,
                Text(f'uses "{name}", which is no argument or earlier value', f"用到的“{name}”不是参数或前面的值"),
            )

    def _origin(self, part: Part, place: Place) -> Problems:
        """Of the keys that say where a step or a reading looks."""
        for key in ("submit", "rows", "select"):
            if found := _NOT_CSS.search(_QUOTED.sub("x", part.get(key, ""))):
                english = f'is not CSS, which has no "{found[0]}": to pick by text, use "rows" and "where"'
                yield (*place, key), Text(english, f"不是 CSS（没有“{found[0]}”）：按文字选取请用“rows”和“where”")
        if "from" in part and part["from"] not in self.steps:
            yield (*place, "from"), Text("names no earlier step", "不是前面某个步骤的名称")

    def readings(self, part: Part, place: Place, *keys: str) -> Problems:
        for key in keys:
            members = part.get(key, [])
            for at, member in members.items() if isinstance(members, dict) else enumerate(members):
                if isinstance(member, dict):
                    yield from self.reading(member, (*place, key, at))

    def reading(self, reading: Part, place: Place) -> Problems:
        yield from self._origin(reading, place)
        yield from self.templates(reading, place, _READING_TEMPLATES)
        yield from self.readings(reading, place, "where", "fields")

    def step(self, step: Part, place: Place, *, first: bool) -> Problems:
        if first and ("submit" in step or "follow" in step):
            yield place, Text("needs an earlier step that gets its page", "之前需要有获取页面的步骤")
        if "when" in step:
            yield from self._use(step["when"], (*place, "when"))
        yield from self._origin(step, place)
        yield from self.templates(step, place, _STEP_TEMPLATES)
        if "follow" in step:
            yield from self.reading(step["follow"], (*place, "follow"))
            # An argument would choose the whole address.
            for key in sorted(step["follow"].keys() & {"value", "default"}):
                yield (*place, "follow", key), Text("is not allowed here", "不能用在这里")
        if "name" in step:
            yield from _add(self.steps, step["name"], (*place, "name"))
        yield from self.readings(step, place, "expect", "errors")
        yield from self.define(step, place, "take")


def _add(known: set[str], name: str, place: Place) -> Problems:
    if name in known:
        yield place, Text("is a name that is already in use", "这个名称已被使用")
    known.add(name)
