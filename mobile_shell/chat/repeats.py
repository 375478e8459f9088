"""Whether a write was sent before in this chat. It reads only stored entries, so a restart changes nothing."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from mobile_shell.chat.entries import Entry, ToolCall
from mobile_shell.chat.forms import Field, form_of
from pagewire.wire.access import fingerprint
from pagewire.wire.exact import parse
from pagewire.wire.jsonrpc import Message

CALL_TOOL = "call_tool"
_ANY = Field("", "")


def unwrap(name: str, arguments: Message) -> tuple[str, Message]:
    """The tool and the arguments that a call comes to, which differ for a source's `call_tool`."""
    source, joint, tool = name.rpartition("__")
    inner, given = arguments.get("name"), arguments.get("arguments")
    if tool == CALL_TOOL and isinstance(inner, str) and isinstance(given, dict | None):
        return f"{source}{joint}{inner}", given or {}
    return name, arguments


def identity(call: ToolCall) -> str:
    """The same for all calls that an app may take for one. A doubt costs only a question, so it errs that way."""
    return fingerprint([*_target(call), _reading(call, _form(call))])


def may_have_run(call: ToolCall) -> bool:
    """An app's own error counts: its server may have stored the write before the response was cut."""
    if call.fate:
        return call.fate != "not_run"
    # It is still under way, or release 0.1.0 stored it with no fate.
    return call.state in ("running", "waiting", "done", "failed", "unknown")


def sent_before(entries: Sequence[Entry], call: ToolCall) -> ToolCall | None:
    """The latest write that is the same as `call` and may have run."""
    target, form = _target(call), _form(call)

    def is_same(write: ToolCall) -> bool:
        # A form's defaults are its present values, which may have changed between the two.
        return any(_reading(write, each) == _reading(call, each) for each in (form, _form(write)))

    writes = (e for e in reversed(entries) if isinstance(e, ToolCall) and e.write and may_have_run(e))
    return next((write for write in writes if _target(write) == target and is_same(write)), None)


def _target(call: ToolCall) -> tuple[str, str]:
    """The app and the tool."""
    *way, tool = unwrap(call.tool or call.name, call.arguments)[0].split("__")
    # An app's second tab, or a new share of it, has the first one's name and a number.
    return re.sub(r"-\d+$", "", way[-1]) if way else "", tool


def _form(call: ToolCall) -> Field:
    """The schema of `call_tool` says nothing of the tool that it names."""
    return _ANY if call.name.rpartition("__")[2] == CALL_TOOL else form_of(call.input_schema)


def _reading(call: ToolCall, form: Field) -> object:
    return _normal(unwrap(call.name, call.arguments)[1], form)


def _normal(value: object, field: Field) -> object:
    """Models write one value in several ways: 5, 5.0 and "5"; a field as null, as its default or not at all."""
    if value is None or (isinstance(value, str) and not value.strip()):
        value = field.default
    if isinstance(value, str) and field.kind != "text" and value.lstrip().startswith(("[", "{")):
        # The official Python server reads JSON in a string.
        with suppress(ValueError, RecursionError):
            value = parse(value)
    if isinstance(value, dict):
        members = {member.name: member for member in field.fields if field.kind == "group"}
        # Most apps ignore a field that they do not list.
        names = members if members and not field.takes_more else {*members, *value}
        return {name: item for name in names if (item := _normal(value.get(name), members.get(name, _ANY)))} or ""
    if isinstance(value, list):
        items = [_normal(item, field.fields[0] if field.kind == "list" else _ANY) for item in value]
        return (sorted(items, key=fingerprint) if field.kind == "choices" else items) or ""
    return _scalar(str(value or ""), field)


def _scalar(text: str, field: Field) -> str:
    if field.kind == "date-time":
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(text).astimezone(UTC).isoformat()
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if re.fullmatch(r"-?\d+\.\d+", text):
        text = text.rstrip("0").removesuffix(".")
    return "" if text in ("0", "false") else text
