"""Whether a write was sent before in this chat. It reads only stored entries, so a restart changes nothing."""

import re
import unicodedata
from collections.abc import Sequence

from mobile_shell.chat.entries import Entry, ToolCall
from pagewire.validation import defaults_left
from pagewire.wire.access import fingerprint
from pagewire.wire.jsonrpc import Message

CALL_TOOL = "call_tool"


def unwrap(name: str, arguments: Message) -> tuple[str, Message]:
    """The tool and the arguments that a call comes to, which differ for a source's `call_tool`."""
    source, joint, tool = name.rpartition("__")
    inner, given = arguments.get("name"), arguments.get("arguments")
    if tool == CALL_TOOL and isinstance(inner, str) and isinstance(given, dict | None):
        return f"{source}{joint}{inner}", given or {}
    return name, arguments


def identity(call: ToolCall, schema: Message) -> str:
    """The same for all calls that an app may take for one. A doubt costs only a question, so it errs that way."""
    name, arguments = unwrap(call.name, call.arguments)
    *way, tool = name.split("__")
    # An app's second tab, or a new share of it, has the first one's name and a number.
    app = re.sub(r"-\d+$", "", way[-1]) if way else ""
    return fingerprint([app, tool, _normal(arguments | defaults_left(schema, arguments))])


def may_have_run(call: ToolCall) -> bool:
    """An app's own error counts: its server may have stored the write before the response was cut."""
    if call.fate:
        return call.fate != "not_run"
    # Release 0.1.0 stored no fate.
    return call.state in ("done", "failed", "unknown")


def sent_before(entries: Sequence[Entry], call: ToolCall, schema: Message) -> ToolCall | None:
    """The latest write that is the same as `call` and may have run."""
    wanted = identity(call, schema)
    writes = (e for e in reversed(entries) if isinstance(e, ToolCall) and e.write and may_have_run(e))
    return next((write for write in writes if identity(write, schema) == wanted), None)


def _normal(value: object) -> object:
    """Models write one value in several ways: 5, 5.0 and "5"; a field as null, empty, false or not at all."""
    if isinstance(value, dict):
        return {key: _normal(item) for key, item in value.items() if item}
    if isinstance(value, list):
        return [_normal(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
