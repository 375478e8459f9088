"""A taught tool's names and descriptions, as a person changes them. It has no I/O."""

import re
import unicodedata
from collections.abc import Container, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from mobile_shell.model.errors import ShellError
from pagewire.adapters import Adapter, AdapterError, check
from pagewire.adapters.format import PLACEHOLDER, Part
from pagewire.adapters.names import misused_names

MAX_NAME = 48
MAX_DESCRIPTION = 1000


@dataclass(frozen=True)
class Words:
    """What the person typed for a tool or an argument. A name may be any words, in any language."""

    name: str
    description: str


@dataclass(frozen=True)
class Edits:
    tool: Words | None = None
    arguments: Mapping[str, Words] = field(default_factory=dict)
    """By each argument's present name."""


def tool_of(adapter: Adapter) -> tuple[str, Part]:
    """The name and the definition of a taught adapter's one tool."""
    [(name, tool)] = adapter["tools"].items()
    return name, tool


def identifier(words: str) -> str:
    """What agents call something that a person calls `words`. Empty unless those are in Latin letters."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", words) if not unicodedata.combining(letter))
    if any(letter.isalpha() and not letter.isascii() for letter in plain):
        return ""
    joined = "_".join(re.findall(r"[A-Za-z0-9]+", plain)).lstrip("0123456789_")
    return (joined if joined == words else joined.lower())[:MAX_NAME].rstrip("_")


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`… that is free. `taken` is in lower case."""
    return next(found for n in count(1) if (found := name if n == 1 else f"{name}_{n}").lower() not in taken)


def edited(adapter: Adapter, edits: Edits) -> Adapter:
    """A checked copy, whose steps do the same. Raises `ShellError` or `AdapterError`."""
    adapter = deepcopy(adapter)
    name, tool = tool_of(adapter)
    if edits.tool:
        if not edits.tool.description.strip():
            raise ShellError(
                "Describe the tool, so that an agent knows when to use it.",
                "请填写工具的说明，智能体才知道何时使用它。",
            )
        adapter["tools"] = {_reword(name, tool, edits.tool): tool}
    arguments = tool.get("arguments", {})
    names = {
        old: _reword(old, one, edits.arguments[old]) if old in edits.arguments else old
        for old, one in arguments.items()
    }
    if twice := next((new for new in names.values() if list(names.values()).count(new) > 1), None):
        raise ShellError(f'Two details are both called "{twice}".', f"有两项信息都叫“{twice}”。")
    if arguments:
        _rename_arguments(adapter, tool, names)
    if mistakes := check(adapter):
        raise AdapterError(mistakes)
    return adapter


def _reword(name: str, part: Part, words: Words) -> str:
    """Returns its new name. Words that are no name for an agent become its title."""
    typed = " ".join(words.name.split())
    if not typed:
        raise ShellError("A name cannot be empty.", "名称不能为空。")
    if len(typed) > MAX_NAME or len(words.description) > MAX_DESCRIPTION:
        raise ShellError(
            f"A name can have {MAX_NAME} characters, and a description {MAX_DESCRIPTION:,}.",
            f"名称最多 {MAX_NAME} 个字符，说明最多 {MAX_DESCRIPTION:,} 个字符。",
        )
    part.pop("description", None)
    if description := words.description.strip():
        part["description"] = description
    if typed in (name, part.get("title")):
        return name
    part["title"] = typed
    if identifier(typed) == typed:
        del part["title"]
    return identifier(typed) or name


def _rename_arguments(adapter: Adapter, tool: Part, names: dict[str, str]) -> None:
    # Only some strings are filled in. With no arguments, the checker names each place that uses one.
    arguments, tool["arguments"] = tool["arguments"], {}
    for *path, last in dict.fromkeys(place for place, _ in misused_names(adapter)):
        owner: Any = adapter
        for key in path:
            owner = owner[key]
        if last == "when" and path[-2] == "steps" and len(path) == 4:
            owner[last] = names[owner[last]]
        else:
            owner[last] = PLACEHOLDER.sub(
                lambda use: f"{{{names[use[1]]}}}" if use[1] in names else use[0], owner[last]
            )
    tool["arguments"] = {names[old]: argument for old, argument in arguments.items()}
