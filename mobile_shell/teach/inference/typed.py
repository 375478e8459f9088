"""Values that the person typed, chose or picked, also where the page changed their form."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from html import unescape
from typing import Any

from mobile_shell.teach.inference.addresses import noun_for
from mobile_shell.teach.inference.dates import dates_in
from mobile_shell.teach.inference.exchanges import text_of
from mobile_shell.teach.inference.lookups import lookups
from mobile_shell.teach.inference.markup import line
from mobile_shell.teach.inference.names import is_distinctive, likeness, vocabulary
from mobile_shell.teach.inference.parameters import (
    BY_LABEL,
    as_day,
    as_moment,
    converted,
    given,
    labels_of,
    number_in,
    of_input,
    takes_several,
    typed_like,
    which_date,
)
from mobile_shell.teach.inference.plan import Parameter, Part, Plan, Source
from mobile_shell.teach.inference.recording import Click, File
from mobile_shell.teach.inference.showing import Input, Showing
from mobile_shell.teach.inference.slots import Slot
from pagewire.adapters import literal
from pagewire.wording import Text

Build = Callable[[Plan], Any]

#: How apps write yes and no. An empty list is a field that is not sent.
_SWITCHES: list[tuple[Any, Any]] = [(True, False), (1, 0), ("true", "false"), ("1", "0"), ("yes", "no"), ("on", [])]
_ROW_ACTIONS = vocabulary("edit change delete remove view show details 编辑 修改 删除 查看 详情")
#: Times of day that pages give a date which has none.
_DAY_MARKS = frozenset(["00:00", "12:00", "23:59"])
_PICKED_ROLES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "radio", "treeitem")


@dataclass(frozen=True)
class Match:
    """Something that the person did, which would explain a value."""

    id: str
    label: Text
    build: Build
    #: Where in the recording, and on which screen.
    index: int
    screen: int
    #: How well the names agree.
    likeness: float
    #: The values would not agree by chance.
    is_distinctive: bool
    #: The value holds more than what the person gave.
    is_partial: bool = False

    def source(self, *, sure: bool) -> Source:
        return Source(self.id, self.label, self.build, sure)


def _switch(one: Input, slot: Slot) -> Build | None:
    for yes, no in _SWITCHES:
        shown = yes if one.field.value else no
        if type(shown) is type(slot.value) and shown == slot.value and shown != []:
            if yes is True:
                return lambda plan: plan.argument(of_input(one))
            table = {"true": yes, "false": no}
            return lambda plan: plan.value(slot.name, {"value": plan.argument(of_input(one)), "map": table})
    return None


def _choice(showing: Showing, one: Input, slot: Slot) -> Build | None:
    parameter, labels = of_input(one), labels_of(one.field)
    if found := lookups(showing, slot, "".join(labels[:1])):
        return lambda plan: found[0].build(plan, parameter, slot)
    sent = sorted(map(text_of, slot.items))
    # Frameworks put a value's type or place before it.
    values = {choice.label: re.sub(r"^(\w+:|\d+: )", "", choice.value) for choice in one.field.choices if choice.label}
    tables = [{choice.label: choice.value for choice in one.field.choices if choice.label}, values]
    table = next((one for one in tables if sorted(one.get(label, "") for label in labels) == sent), None)
    if table is None and sorted(labels) != sent:
        return None

    def build(plan: Plan) -> Any:
        offered = {label: value for label, value in (table or {name: name for name in values}).items() if value}
        is_number = typed_like(slot) == {"as": "number"}
        swaps = {label: number_in(value) if is_number else value for label, value in offered.items()}
        swaps = {label: value for label, value in swaps.items() if value is not None}
        template = plan.argument(replace(parameter, schema=parameter.schema | ({"enum": [*swaps]} if swaps else {})))
        if any(label != value for label, value in swaps.items()):
            template = plan.value(slot.name, {"value": template, "map": swaps})
        return [template] if isinstance(slot.value, list) and not takes_several(one.field) else template

    return build


def _date(showing: Showing, one: Input, slot: Slot) -> Build | None:
    typed = dates_in(one.text)
    sent = dates_in(slot.text, counts=True) if typed else []
    zone = showing.zone
    fitting = {
        way: mine
        for way in sent
        for mine in typed
        if (mine.local(zone) == way.local(zone) if mine.has_time else way.of_day(mine.moment.date(), zone))
    }
    if not fitting:
        return None
    first, its = next(iter(fitting.items()))
    clock = f"{first.local(zone):%H:%M}" if first.has_time and not its.has_time else ""
    timed = next((other for other in showing.inputs_at(slot.exchange) if clock and other.text == clock), None)
    # Any other time of day was given in another form, or was the clock's.
    if clock and not timed and _DAY_MARKS.isdisjoint([clock, f"{first.moment:%H:%M}"]):
        return None

    def build(plan: Plan) -> str:
        way = which_date(plan, one.label, slot.text, list(fitting))
        mine = fitting[way]
        if mine.has_time:
            template, reading = plan.argument(as_moment(of_input(one), mine)), way.reading
        else:
            time, reading = way.of_day(mine.moment.date(), zone) or ("", {})
            template = plan.argument(as_day(of_input(one), mine.moment.date().isoformat()))
            if timed:
                time, reading = f"T{plan.argument(replace(of_input(timed), description='As HH:MM.'))}:00", way.reading
            template += time
        number = typed_like(slot) if not isinstance(slot.value, str) else {}
        return plan.value(slot.name, {"value": template} | reading | number)

    return build


def _text(one: Input, slot: Slot) -> Build | None:
    parameter, typed, sent = of_input(one), one.text, slot.text.strip()
    if isinstance(slot.value, list):
        parts = [part.strip() for part in re.split(r"[,;，、]", typed) if part.strip()]
        if not parts or [text_of(item) for item in slot.value] not in (parts, typed.split()):
            return None
        several = replace(parameter, schema={"type": "string", "list": True}, shown=list(map(text_of, slot.value)))
        return lambda plan: converted(plan, several, slot)
    if isinstance(slot.value, bool | dict):
        return None
    number = number_in(typed)
    if isinstance(slot.value, int | float):
        counted = replace(parameter, schema={"type": "number"}, shown=slot.value)
        grouped = number_in(re.sub(r",(?=\d{3}\b)", "", typed)), number_in(typed.replace(",", "."))
        return (lambda plan: plan.argument(counted)) if slot.value in grouped else None
    if not typed and slot.value is None:
        return lambda plan: plan.argument(parameter)
    if typed == sent or (number is not None and number == number_in(sent)) or line(typed).lower() == sent.lower():
        if line(typed) != line(sent) and number is None:
            parameter = replace(parameter, description=f"In {'upper' if sent.isupper() else 'lower'} case.")
        return lambda plan: given(plan, parameter, slot)
    if (
        typed
        and sent.startswith("<")
        and "".join(unescape(re.sub("<[^<>]*>", "", sent)).split()) == "".join(typed.split())
    ):
        return lambda plan: plan.argument(replace(parameter, shown=sent, description="As HTML."))
    return None


def _around(inputs: list[Input], slot: Slot) -> Match | None:
    """Typed text inside a longer value, such as `%text%` or a first and a last name."""
    if not isinstance(slot.value, str):
        return None
    # A short word counts only in a search, and only where it is never part of another.
    found = Counter(re.findall(r"\w+", slot.text[:500]) if slot.exchange.method == "GET" else [])
    short = {word for word, count in found.items() if word[1:].isalpha() and count == slot.text.count(word)}
    telling = (one for one in reversed(inputs) if is_distinctive(one.text) or one.text in short)
    inside = {one.text: one for one in telling if one.text in slot.text}
    if not inside:
        return None
    pieces = re.split(f"({'|'.join(map(re.escape, sorted(inside, key=len, reverse=True)))})", slot.text)
    used = [inside[piece] for piece in pieces[1::2]]
    rest = "".join(pieces[::2])

    def build(plan: Plan) -> str:
        return "".join(
            plan.argument(of_input(inside[piece])) if place % 2 else literal(piece)
            for place, piece in enumerate(pieces)
        )

    labels = "”, “".join(dict.fromkeys(one.label for one in used))
    label = Text(
        f"What I typed in “{labels}”, with the same text around it", f"我在“{labels}”中输入的内容，前后文字不变"
    )
    first = used[0]
    is_plain = not re.search(r"\w", rest) or (slot.exchange.method == "GET" and len(rest) < 60)
    return Match(f"around:{first.id}", label, build, first.index, first.screen, 0, is_plain, is_partial=True)


def _about_file(one: Input, slot: Slot) -> Build | None:
    """The name or the type of the chosen file, sent beside it."""
    files = one.field.value
    if not isinstance(files, list) or len(files) != 1 or not isinstance(file := files[0], File) or not slot.value:
        return None
    if slot.value not in (file.name, file.type):
        return None
    part: Part = {"json": "/name"} if slot.value == file.name else {"json": "/type", "optional": True}
    return lambda plan: plan.value(slot.name, {"value": plan.argument(of_input(one))} | part)


def _of_input(showing: Showing, one: Input, slot: Slot) -> Match | None:
    value = one.field.value
    is_file = bool(slot.items) and isinstance(slot.items[0], File)
    build: Build | None
    distinctive = is_distinctive(slot.text) and not isinstance(value, bool)
    if is_file or one.field.type == "file":
        fits = is_file and one.texts == list(map(text_of, slot.items))
        build = (lambda plan: plan.argument(of_input(one))) if fits else _about_file(one, slot)
    elif isinstance(value, bool):
        build = _switch(one, slot)
    elif isinstance(value, list):
        build = _choice(showing, one, slot)
    else:
        build = (_date(showing, one, slot) if one.text != slot.text else None) or _text(one, slot)
        if not build and (found := lookups(showing, slot, one.text)):
            build = lambda plan: found[0].build(plan, of_input(one), slot)  # noqa: E731
            # A search for the record to work on also finds its id, and the ids of what it belongs to.
            if not found[0].fits(slot) and not likeness(slot.name, *one.names):
                return None
    if not build:
        return None
    which = f" ({one.ordinal})" * (one.ordinal > 1)
    label = Text(f"What I gave in “{one.label}”{which}", f"我在“{one.label}”{which}中填写的内容")
    alike = likeness(slot.name, *one.names)
    is_worth = alike or not slot.is_blank or (slot.text == one.text != "") or isinstance(value, bool)
    return Match(f"input:{one.id}", label, build, one.index, one.screen, alike, distinctive) if is_worth else None


def _of_click(showing: Showing, index: int, click: Click, slot: Slot) -> Match | None:
    text = line(click.text)
    parameter = Parameter(("pick", index), line(click.label) or noun_for(slot), (slot.name,))
    label = Text(f"What I picked: “{text}”", f"我选择的“{text}”")
    alike = likeness(slot.name, click.label)
    build: Build
    # Each row has its "Edit", which tells none from another.
    if click.role not in _PICKED_ROLES and text.lower() in _ROW_ACTIONS:
        return None
    if found := lookups(showing, slot, text):
        alike = max(alike, found[0].fits(slot))
        build = lambda plan: found[0].build(plan, parameter, slot)  # noqa: E731
    elif text and text == slot.value and (click.role in _PICKED_ROLES or click.label or click.tag == "li"):
        build = lambda plan: plan.argument(replace(parameter, shown=text, description=BY_LABEL))  # noqa: E731
    else:
        return None
    return Match(f"pick:{slot.name}:{text}", label, build, index, index, alike, is_distinctive(slot.text))


def matches_of(showing: Showing, slot: Slot) -> list[Match]:
    inputs = showing.inputs_at(slot.exchange)
    found = [match for one in inputs if (match := _of_input(showing, one, slot))]
    if found:
        # What was typed on the way there, as into a search box, gives way to what was typed last.
        latest = max(match.screen for match in found)
        found = [match for match in found if match.screen == latest or match.likeness]
        if any(match.likeness for match in found):
            latest = max(match.screen for match in found if match.likeness)
            found = [match for match in found if match.screen >= latest]
    picks = {
        match.id: match
        for index, click in reversed(showing.clicks_before(slot.exchange))
        if (match := _of_click(showing, index, click, slot))
    }
    if not any(match.likeness or match.is_distinctive for match in found):
        found += picks.values()
    return found or [match for match in [_around(inputs, slot)] if match]
