"""What the format's parts mean. `adapter.schema.json` defines their shape."""

import json
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

VERSION = 1
MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32

Adapter = dict[str, Any]
"""An adapter as plain JSON."""
Part = dict[str, Any]
"""A tool, a step or a reading."""
Place = tuple[str | int, ...]

PLACEHOLDER = re.compile(r"\{\{|\{([A-Za-z_][A-Za-z0-9_]*)\}")
CREDENTIALS = ("cookie", "meta", "localStorage", "sessionStorage", "sentHeader")


@cache
def schema() -> dict[str, Any]:
    found: dict[str, Any] = json.loads(files(__package__).joinpath("adapter.schema.json").read_bytes())
    return found


def literal(text: str) -> str:
    """The string that stands for exactly `text` where `{name}` is filled in."""
    return text.replace("{", "{{")


def names_in(template: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(template) if name]


def parts_of(value: object, place: Place = ()) -> Iterator[tuple[Place, object]]:
    """`value` and all that it holds, each before its own parts."""
    yield place, value
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield from parts_of(member, (*place, key))


def step_writes(step: Part) -> bool:
    return bool(step.get("writes", "submit" in step or step.get("send", "GET") != "GET"))


def only_reads(tool: Part) -> bool:
    return not any(map(step_writes, tool["steps"]))
