"""What each access level allows."""

from typing import Literal

from pagewire.wire.jsonrpc import Message, dumps
from pagewire.wire.tokens import digest

Access = Literal["read", "ask", "full"]
Verdict = Literal["run", "ask", "refuse"]

READS = frozenset(
    {
        "completion/complete",
        "initialize",
        "logging/setLevel",
        "notifications/cancelled",
        "notifications/initialized",
        "notifications/progress",
        "notifications/roots/list_changed",
        "ping",
        "prompts/get",
        "prompts/list",
        "resources/list",
        "resources/read",
        "resources/subscribe",
        "resources/templates/list",
        "resources/unsubscribe",
        "server/discover",
        "subscriptions/listen",
        "tools/list",
    }
)
"""The methods that cannot write. Any other does, unless it calls a read-only tool."""


def is_read_only(tool: object) -> bool:
    annotations = tool.get("annotations") if isinstance(tool, dict) else None
    return isinstance(annotations, dict) and annotations.get("readOnlyHint") is True


def verdict(access: Access, method: str, tool: Message | None = None) -> Verdict:
    if access == "full" or method in READS or (method == "tools/call" and is_read_only(tool)):
        return "run"
    return "ask" if access == "ask" else "refuse"


def fingerprint(value: object) -> str:
    """A digest of a JSON value that does not depend on the order of its keys."""
    return digest(dumps(_sorted(value)).decode())


def _sorted(value: object) -> object:
    if isinstance(value, dict):
        return {"": [[key, _sorted(value[key])] for key in sorted(value)]}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
