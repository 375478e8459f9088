"""A taught tool's names and descriptions, as a person changes them. It has no I/O."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from mobile_shell.model.errors import ShellError
from mobile_shell.teach.inference.names import identifier
from pagewire.adapters import Adapter, AdapterError, check
from pagewire.adapters.format import PLACEHOLDER, Part
from pagewire.adapters.names import misused_names

MAX_NAME = 60
MAX_DESCRIPTION = 1000

TOOL = ""
"""The key of the tool itself in `Edits`."""

_IDENTIFIER = re.compile(r"[a-z](_?[A-Za-z0-9]){0,39}")


@dataclass
class Edits:
    """What the person has typed, by `TOOL` or by an argument's present name. A name may be any words."""

    names: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)

    def move(self, names: dict[str, str]) -> None:
        """The arguments have these new names. What was typed for any other is dropped."""
        names = names | {TOOL: TOOL}
        self.names, self.descriptions = (
            {names[old]: text for old, text in typed.items() if old in names}
            for typed in (self.names, self.descriptions)
        )


def tool_of(adapter: Adapter) -> tuple[str, Part]:
    """The name and the definition of a taught adapter's one tool."""
    [(name, tool)] = adapter["tools"].items()
    return name, tool


def name_for_agents(typed: str, present: str) -> str:
    """Hosts take only plain Latin names, so words in another script leave the present one."""
    if _IDENTIFIER.fullmatch(typed := typed.strip()):
        return typed
    letters = (letter for letter in unicodedata.normalize("NFKD", typed) if letter.isalpha())
    return (all(map(str.isascii, letters)) and identifier(typed)) or present


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`… that is free. `taken` is in lower case."""
    return next(found for n in count(1) if (found := name if n == 1 else f"{name}_{n}").lower() not in taken)


def edited(adapter: Adapter, edits: Edits) -> Adapter:
    """A checked copy, whose steps do the same. Raises `ShellError` or `AdapterError`."""
    adapter = deepcopy(adapter)
    name, tool = tool_of(adapter)
    adapter["tools"] = {_reword(name, tool, edits, TOOL): tool}
    if "description" not in tool:
        raise ShellError(
            "Describe the tool, so that an agent knows when to use it.", "请填写工具的说明，智能体才知道何时使用它。"
        )
    if names := {old: _reword(old, one, edits, old) for old, one in tool.get("arguments", {}).items()}:
        [(most, times)] = Counter(names.values()).most_common(1)
        if times > 1:
            raise ShellError(f'Two details are both called "{most}".', f"有两项信息都叫“{most}”。")
        found = {*tool.get("values", ()), *(name for step in tool["steps"] for name in step.get("take", ()))}
        if used := next((name for name in names.values() if name in found), None):
            raise ShellError(
                f'The tool\'s own steps use the name "{used}". Choose another.',
                f"工具的步骤已使用“{used}”这个名称，请换一个。",
            )
        _rename_arguments(adapter, tool, names)
    if mistakes := check(adapter):
        raise AdapterError(mistakes)
    return adapter


def _reword(name: str, part: Part, edits: Edits, key: str) -> str:
    """Returns its new name. Words that are no name for an agent become its title too."""
    typed, description = " ".join(edits.names.get(key, "").split()), edits.descriptions.get(key, "").strip()
    if len(typed) > MAX_NAME or len(description) > MAX_DESCRIPTION:
        raise ShellError(
            f"A name can have {MAX_NAME} characters, and a description {MAX_DESCRIPTION:,}.",
            f"名称最多 {MAX_NAME} 个字符，说明最多 {MAX_DESCRIPTION:,} 个字符。",
        )
    if description:
        part["description"] = description
    elif key in edits.descriptions:
        part.pop("description", None)
    if key not in edits.names or typed == part.get("title"):
        return name
    if not typed:
        raise ShellError("A name cannot be empty.", "名称不能为空。")
    part["title"] = typed
    if (new := name_for_agents(typed, name)) == typed:
        del part["title"]
    return new


def _rename_arguments(adapter: Adapter, tool: Part, names: dict[str, str]) -> None:
    def renamed(use: re.Match[str]) -> str:
        return f"{{{names[use[1]]}}}" if use[1] in names else use[0]

    # Only some strings are filled in. With no arguments, the checker names each place that uses one.
    arguments, tool["arguments"] = tool["arguments"], {}
    for *path, last in dict.fromkeys(place for place, _ in misused_names(adapter)):
        owner: Any = adapter
        for key in path:
            owner = owner[key]
        is_condition = last == "when" and any(owner is step for step in tool["steps"])
        owner[last] = names[owner[last]] if is_condition else PLACEHOLDER.sub(renamed, owner[last])
    tool["arguments"] = {names[old]: argument for old, argument in arguments.items()}
