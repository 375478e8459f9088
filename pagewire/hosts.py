"""Ready-made set-up for well-known MCP hosts. The badge fills in the same `hosts.json`."""

import json
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal
from urllib.parse import quote

from pagewire.wire.tokens import session_of


@dataclass(frozen=True)
class Setup:
    host: str
    where: str
    """One line that says what to do with `text`."""
    text: str
    """What to copy: a command, JSON, or the fields of a form."""


def setups(url: str, *, name: str = "pagewire", language: Literal["en", "zh"] = "en") -> list[Setup]:
    """One set-up a host for a share's MCP URL. The host will list the server as `name`. Raises ValueError."""
    # What is left after this means nothing to JSON, or to a shell between double quotes.
    url = quote(url.strip(), safe=":/@%[]")
    found = re.fullmatch(r"(https?://.+)/([^/]+)/mcp/?", url)
    if not found or not session_of(found[2]):
        raise ValueError("a share's MCP URL looks like https://RELAY/TOKEN/mcp, and this one does not")
    values = {"url": url, "endpoint": f"{found[1]}/mcp", "token": found[2], "name": _server_name(name)}
    return [
        Setup(entry["host"], entry[language], _filled(entry["text"], values))
        for entry in json.loads(files("pagewire").joinpath("hosts.json").read_bytes())
        if url.startswith(entry.get("scheme", ""))
    ]


def _server_name(name: str) -> str:
    """A name that every host takes. Dify is the strictest: lower case, and at most 24 characters."""
    return "-".join(re.findall(r"[a-z][a-z0-9]*", name.lower()))[:24] or "pagewire"


def _filled(template: object, values: dict[str, str]) -> str:
    text = template if isinstance(template, str) else json.dumps(template, indent=2)
    return re.sub(r"\{([a-z]+)\}", lambda field: values[field[1]], text)
