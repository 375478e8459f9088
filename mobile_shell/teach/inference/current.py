"""Values that the person left alone, and that the page sent back. A tool reads them afresh at each run."""

import re
from dataclasses import dataclass
from typing import Any

from mobile_shell.teach.inference.dates import dates_in
from mobile_shell.teach.inference.exchanges import Exchange, Path, at, nodes, path_of, pointer, segments_of, text_of
from mobile_shell.teach.inference.markup import Element, having, served_values
from mobile_shell.teach.inference.names import is_distinctive, is_id_name, likeness, stems, words
from mobile_shell.teach.inference.parameters import number_in
from mobile_shell.teach.inference.plan import Part, Plan, Source
from mobile_shell.teach.inference.selectors import selector_of
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import VERBS, Slot, id_in, name_at, parts_of, texts_of
from pagewire.adapters import literal
from pagewire.wording import Text

KEEP = Text("Keep what the record has at the time", "保持记录当时的值")
ID_KEYS = ("id", "_id", "pk", "uuid", "key", "slug")
_MAX_OBJECTS = 20


def is_same(one: Any, other: Any) -> bool:
    """Whether a page would send `one` for a record that holds `other`."""
    if one in ("", None) and other in ("", None):
        return True
    mine, theirs = text_of(one), text_of(other)
    return mine == theirs or (number_in(mine) is not None and number_in(mine) == number_in(theirs))


@dataclass(frozen=True)
class Record:
    """An earlier answer's copy of the record that a request changes."""

    exchange: Exchange
    path: Path
    #: Where the request has it.
    place: Path
    #: If it is an item of a list: its place there, the key that finds it, and where the request has that id.
    item: tuple[int, str, Slot] | None = None

    @property
    def data(self) -> dict[str, Any]:
        found: dict[str, Any] = at(self.exchange.data, self.path)
        return found

    def holds(self, slot: Slot) -> tuple[bool, Any]:
        """Whether it has a value in the slot's place, and that value."""
        if slot.place[: len(self.place)] != self.place:
            return False, None
        try:
            return True, at(self.data, slot.place[len(self.place) :])
        except (LookupError, TypeError):
            return False, None


def target_of(exchange: Exchange) -> Slot | None:
    """The segment that names the record, if the address is a record's own and not that of something under it."""
    segments = segments_of(exchange.url)
    for place in reversed(range(len(segments))):
        if found := id_in(segments, place):
            return Slot(exchange, ("path", place), found.noun, found.value)
        if segments[place] and not VERBS.issuperset(words(segments[place])):
            return None
    return None


def _objects(data: Any) -> list[tuple[Path, dict[str, Any]]]:
    """Those that are in no list, the outermost first."""
    found: list[tuple[Path, dict[str, Any]]] = [((), data)] if isinstance(data, dict) else []
    for path, value in found:
        found += [((*path, key), one) for key, one in value.items() if isinstance(one, dict)][
            : _MAX_OBJECTS - len(found)
        ]
    return found


def record_of(showing: Showing, exchange: Exchange) -> Record | None:
    sent = _objects(parts_of(exchange).get("body"))
    target = target_of(exchange)
    named = [
        Slot(exchange, ("body", *path, key), name_at((*path, key)), value)
        for path, body in sent
        for key, value in body.items()
        if (key in ID_KEYS or is_id_name(key)) and value and isinstance(value, str | int)
    ][:_MAX_OBJECTS]
    own = [*([target] if target else []), *(slot for slot in named if slot.place[-1] in ID_KEYS)][:1]
    best: tuple[tuple[int, bool], Record] | None = None
    for source in showing.sources(exchange) if sent else ():
        is_same_address = path_of(source.url).rstrip("/") == path_of(exchange.url).rstrip("/")
        is_named = bool(target) and (other := target_of(source)) is not None and is_same_record(other, target)
        is_singleton = is_same_address and source.method == "GET"
        copies: list[tuple[Path, tuple[int, str, Slot] | None, bool]] = [
            (path, None, is_named or is_singleton) for path, _ in _objects(source.data)
        ]
        for slot in own or named:
            for path in source.paths.get(slot.text, [])[:_MAX_OBJECTS]:
                lists = [place for place, key in enumerate(path) if isinstance(key, int)]
                if path[-1] in ID_KEYS and len(lists) < 2:
                    item = (lists[0], pointer(path[lists[0] + 1 :]), slot) if lists else None
                    is_kind = likeness(slot.name, name_at(path), *segments_of(source.url)) or is_distinctive(slot.text)
                    is_asked_for = is_same_address and slot.text in texts_of(source)
                    copies.append((path[:-1], item, bool(own and (is_kind or is_asked_for))))
        for path, item, is_target in copies:
            held = at(source.data, path)
            ids = [text_of(held[key]) for key in ID_KEYS if key in held]
            if not is_target and not any(slot.text in ids for slot in own or named):
                continue
            for place, body in sent:
                shared = [key for key in body if key in held and key not in ID_KEYS]
                same = [key for key in shared if is_same(body[key], held[key])]
                # A new task in a project has keys of the project too, but none of its texts.
                is_copy = shared if is_target else any(body[key] and is_distinctive(text_of(body[key])) for key in same)
                score = len(shared) + len(same), not item
                if is_copy and (not best or score > best[0]):
                    best = score, Record(source, path, ("body", *place), item)
    return best[1] if best else None


def is_same_record(one: Slot, other: Slot | None) -> bool:
    return other is not None and one.text == other.text and stems(one.name) == stems(other.name)


def reading_of(record: Record, path: Path, identify: str) -> Part:
    """`identify` stands for the record's id, which finds it in a list."""
    if not record.item:
        return {"json": literal(pointer((*record.path, *path)))}
    cut, key, _ = record.item
    return {
        "items": literal(pointer(record.path[:cut])),
        "where": [{"json": literal(key), "equals": identify}],
        "json": literal(pointer((*record.path[cut + 1 :], *path))),
    }


def in_record(record: Record, slot: Slot, zone: int) -> tuple[Path, Part] | None:
    """Where the record has the slot's value, and what turns it into the form that was sent."""
    if slot.place[: len(record.place)] != record.place:
        return None
    path = slot.place[len(record.place) :]
    is_held, held = record.holds(slot)
    if is_held and is_same(slot.value, held):
        return path, {}
    for way in dates_in(slot.text, counts=True) if isinstance(held, str) else ():
        if any(way.local(zone) == mine.local(zone) for mine in dates_in(held)):
            return path, way.reading
    if is_held and not isinstance(held, dict | list):
        return None
    for other, value in nodes(record.data):
        if not 0 < len(other) < 3 or isinstance(other[-1], int) or likeness(slot.name, name_at(other)) < 1:
            continue
        if is_same(slot.value, value):
            # `owner_id: null` for `owner: null` is an owner's id in another record, or that would be its key.
            is_link = is_id_name(slot.name) and not is_id_name(f"{other[-1]}") and len(other) == 1
            if is_link and value is None:
                return (*other, "id"), {"default": None}
            return other, ({"each": "/id"} if is_link and value == [] else {})
        if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
            for key in value[0]:
                if [one.get(key) for one in value] == slot.value:
                    return other, {"each": pointer((key,))}
    return None


def in_form(showing: Showing, slot: Slot) -> tuple[Exchange, Element | None, str] | None:
    """The served field whose untouched value a script sent."""
    sent = [text_of(one) for one in slot.items if one is not None] or [""]
    for source in showing.markup_at(slot.exchange):
        assert source.document
        found = source.document.fields.get(words(slot.name), [])
        if len(found) != 1:
            continue
        form, name = found[0]
        controls = source.document.controls[form][name]
        served = [text_of(one) for one in served_values(controls)]
        is_ticked = (
            isinstance(slot.value, bool) and controls[0].get("type") == "checkbox" and slot.value == bool(served)
        )
        if is_ticked or [one.strip() for one in served or [""]] == [one.strip() for one in sent]:
            return source, form, name
    return None


def field_reading(source: Exchange, form: Element | None, name: str) -> Part:
    assert source.document
    around = selector_of(source.document, form) if form else None
    return ({"select": around} if around else {}) | {"field": literal(name)}


def ticked_reading(name: str) -> Part:
    """The values of a name's ticked boxes or chosen options, of which there may be none."""
    named = literal(having("name", name))
    return {"rows": f"input{named}:checked, select{named} option:checked", "attribute": "value", "default": "on"}


def from_form(showing: Showing, slot: Slot, converted: Part) -> Source | None:
    if not (found := in_form(showing, slot)):
        return None
    source, form, name = found
    assert source.document
    first = source.document.controls[form][name][0]
    is_ticks = (first.get("type") == "checkbox" and not isinstance(slot.value, bool)) or "multiple" in first.attributes
    reading = ticked_reading(name) if is_ticks else field_reading(source, form, name)
    if converted == {"as": "number"}:
        reading |= converted
    if re.search(r"token|[cx]srf|nonce", name, re.I):
        reading |= {"secret": True}

    def build(plan: Plan) -> str:
        return plan.take(source, name, reading)

    return Source("current", KEEP, build, sure=True)
