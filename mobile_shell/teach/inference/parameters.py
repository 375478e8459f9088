"""Arguments, named and typed from the fields and values that they stand for."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from mobile_shell.teach.inference.dates import Written, dates_in
from mobile_shell.teach.inference.exchanges import text_of
from mobile_shell.teach.inference.names import is_distinctive, words
from mobile_shell.teach.inference.outcomes import Option
from mobile_shell.teach.inference.plan import Parameter, Part, Plan
from mobile_shell.teach.inference.recording import Field, File
from mobile_shell.teach.inference.showing import Input
from mobile_shell.teach.inference.slots import Slot
from pagewire.wording import Text

ISO_DAY = "YYYY-MM-DD"
BY_LABEL = "A choice, by the words that the app shows for it."
WHOLE_LIST = "The whole list: it replaces the present one."
_FORMATS = {"time": "HH:MM", "month": "YYYY-MM", "week": "YYYY-Www", "datetime-local": "YYYY-MM-DDTHH:MM"}


def labels_of(field: Field) -> list[str]:
    """Of what is chosen."""
    labels = {choice.value: choice.label for choice in field.choices}
    return [labels.get(text_of(one), text_of(one)) for one in field.value] if isinstance(field.value, list) else []


def takes_several(field: Field) -> bool:
    return isinstance(field.value, list) and field.type in ("select-multiple", "checkbox")


def of_input(one: Input) -> Parameter:
    field, value = one.field, one.field.value
    schema: Part = {"type": "string"}
    shown: Any = value
    description = ""
    if field.type == "password":
        return of_password(one.text, one.label)
    if field.type == "file":
        schema, shown = {"type": "file"} | ({"list": True} if isinstance(value, list) and value[1:] else {}), None
    elif isinstance(value, bool):
        schema = {"type": "boolean"}
    elif takes_several(field):
        schema, shown, description = schema | {"list": True}, labels_of(field), f"{BY_LABEL} {WHOLE_LIST}"
    elif isinstance(value, list):
        shown, description = "".join(labels_of(field)[:1]), BY_LABEL
    elif field.type in ("number", "range"):
        schema, shown = {"type": "number"}, number_in(value)
    elif field.type == "date":
        schema |= {"format": "date"}
    elif field.type in _FORMATS:
        description = f"As {_FORMATS[field.type]}."
    # A field that the app had filled in keeps that value if the agent gives none.
    is_required = field.required and not one.was_filled
    return Parameter(one, one.label, (field.name, field.id), schema, shown, description, is_required=is_required)


def of_password(stand_in: str, label: str) -> Parameter:
    """A password that the task sets. Typing it twice makes one argument."""
    return Parameter(("password", stand_in), label, ("password",), is_required=True)


def number_in(text: str) -> int | float | None:
    if not re.fullmatch(r"-?(\d{1,15}(\.\d*)?|\.\d+)", text, re.A):
        return None
    return float(text) if "." in text else int(text)


def of_record(noun: str, value: str, *, named: bool = False) -> Parameter:
    """The record that the person opened."""
    identity: Hashable = ("record", value) if is_distinctive(value) else ("record", noun.replace(" ", ""), value)
    label = (noun or "record") + ("" if named else " id")
    description = f"Which {noun or 'record'}: its {'name' if named else 'id'}, as in the address of its page."
    if value.isascii() and value.isdigit() and value[0] != "0" and len(value) < 16:
        return Parameter(identity, label, (), {"type": "integer"}, int(value), description, is_record=True)
    return Parameter(identity, label, (), {"type": "string"}, value, description, is_record=True)


def title_of(slot: Slot) -> str:
    return " ".join(words(slot.name)) or "value"


def of_slot(slot: Slot) -> Parameter:
    """For a value that no field explains. The agent gives it as the app takes it."""
    first = slot.items[0] if slot.items else ""
    kinds: dict[type, str] = {bool: "boolean", int: "number", float: "number", File: "file"}
    schema: Part = {"type": kinds.get(type(first), "string")}
    is_list = isinstance(slot.value, list)
    return Parameter(
        ("value", slot.name, slot.text, slot.place[1:-1]),
        title_of(slot),
        schema=schema | ({"list": True} if is_list else {}),
        shown=None if isinstance(first, File) else slot.value,
        description=WHOLE_LIST if is_list else "",
    )


def typed_like(slot: Slot) -> Part:
    """The part of a reading that gives its value the type that JSON had here."""
    first = slot.items[0] if slot.items else None
    if not slot.is_json or isinstance(first, bool) or not isinstance(first, str | int | float):
        return {}
    return {"as": "string" if isinstance(first, str) else "number"}


def converted(plan: Plan, parameter: Parameter, slot: Slot) -> str:
    """The argument, as text or as a number, whichever the request had."""
    template = plan.argument(parameter)
    wanted = typed_like(slot)
    own = "string" if parameter.schema["type"] == "string" else "number"
    return template if wanted.get("as", own) == own else plan.value(slot.name, {"value": template} | wanted)


def as_day(parameter: Parameter, shown: str) -> Parameter:
    return replace(parameter, schema={"type": "string", "format": "date"}, shown=shown, description="")


def as_moment(parameter: Parameter, written: Written) -> Parameter:
    description = "An ISO date and time. With no zone, it is the user's local time."
    return replace(parameter, schema={"type": "string"}, shown=written.moment.isoformat(), description=description)


def which_date(plan: Plan, label: str, text: str, ways: list[Written]) -> Written:
    """Asks, if the text does not tell its day from its month."""
    if len(ways) == 1:
        return ways[0]
    day_first = Text("The day, then the month", "先日后月")
    month_first = Text("The month, then the day", "先月后日")
    options = [Option(way.pattern, day_first if way.pattern[0] == "D" else month_first) for way in ways]
    question = Text(f"In “{label}”, how is the date {text} written?", f"“{label}”中的日期 {text} 是怎样写的？")
    chosen = plan.ask(f"date:{label}", question, options)
    return next(way for way in ways if way.pattern == chosen)


def given(plan: Plan, parameter: Parameter, slot: Slot) -> str:
    """An argument that is sent as it is, except that the agent gives any date in ISO form."""
    ways = dates_in(slot.text) if isinstance(slot.value, str) else []
    if not ways:
        return converted(plan, parameter, slot)
    way = which_date(plan, parameter.label, slot.text, ways)
    day = way.moment.date().isoformat()
    template = plan.argument(as_moment(parameter, way) if way.has_time else as_day(parameter, day))
    return template if way.pattern == ISO_DAY else plan.value(slot.name, {"value": template} | way.reading)
