"""Ids that the page swapped for a label that the person picked. A tool finds the id by the label again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mobile_shell.teach.inference.exchanges import Exchange, Path, at, nodes, pointer, segments_of, text_of
from mobile_shell.teach.inference.markup import Element
from mobile_shell.teach.inference.names import is_id_name, likeness
from mobile_shell.teach.inference.parameters import BY_LABEL, WHOLE_LIST, typed_like
from mobile_shell.teach.inference.plan import Parameter, Part, Plan
from mobile_shell.teach.inference.selectors import anchor_of
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot, name_at, noun_of
from pagewire.adapters import literal

_MAX_PLACES = 20


@dataclass(frozen=True)
class Lookup:
    exchange: Exchange
    label: str
    #: The list, the part of an entry that is its label, and the part that is sent.
    entries: Part
    by: Part
    gives: Part
    #: What the app calls the list.
    names: tuple[str, ...]
    #: The page or the request names the field itself.
    is_exact: bool = False

    def fits(self, slot: Slot) -> float:
        return 2 if self.is_exact else likeness(slot.name, *self.names)

    def build(self, plan: Plan, parameter: Parameter, slot: Slot) -> Any:
        is_list = isinstance(slot.value, list)
        is_joined = not is_list and ("," in slot.text or bool(re.search(r"(?i)ids$", slot.name)))
        # A list that the app searches gives the entries for one label at a time.
        is_searched = any(one.text and one.text in f"{self.exchange.url}" for one in plan.showing.inputs[-50:])
        several = (is_list or is_joined) and (not is_searched or len(wanted_of(slot)) > 1)
        parameter = replace(
            parameter,
            schema={"type": "string"} | ({"list": True} if several else {}),
            shown=[self.label] if several else self.label,
            description=f"{BY_LABEL} {WHOLE_LIST}" if is_list or is_joined else BY_LABEL,
        )
        template = plan.argument(parameter)
        plan.searches.setdefault(self.exchange, (self.label, "" if several else template))
        reading = self.entries | {"where": [self.by | {"equals": template}]} | self.gives | typed_like(slot)
        found = plan.take(self.exchange, slot.name, reading | ({"join": ","} if is_joined and several else {}))
        return [found] if is_list and not several else found


def wanted_of(slot: Slot) -> list[str]:
    return slot.text.split(",") if isinstance(slot.value, str) else [text_of(one) for one in slot.items]


def _in_data(exchange: Exchange, label: str, slot: Slot) -> Iterator[Lookup]:
    wanted = set(wanted_of(slot))
    noun = noun_of(segments_of(exchange.url))
    for path in exchange.paths.get(label, [])[:_MAX_PLACES]:
        cut = max((place for place, key in enumerate(path) if isinstance(key, int)), default=None)
        if cut is None:
            if path[-1] in wanted and wanted <= set(at(exchange.data, path[:-1])):
                entries = {"items": literal(pointer(path[:-1]))}
                names = noun, name_at(path[:-1]), *segments_of(exchange.url)[-3:]
                yield Lookup(exchange, label, entries, {"json": "/value"}, {"json": "/key"}, names)
            continue
        items, item = at(exchange.data, path[:cut]), at(exchange.data, path[: cut + 1])
        for key in _keys_of(item, wanted):
            if key != path[cut + 1 :] and wanted <= {text_of(_get(one, key)) for one in items}:
                by, gives = ({"json": literal(pointer(one))} for one in (path[cut + 1 :], key))
                names = noun, name_at(path[:cut]), name_at(key)
                yield Lookup(exchange, label, {"items": literal(pointer(path[:cut]))}, by, gives, names)
                break


def _get(data: Any, path: Path) -> Any:
    try:
        return at(data, path)
    except (LookupError, TypeError):
        return None


def _keys_of(item: Any, wanted: set[str]) -> list[Path]:
    """Where an entry holds a wanted value as its own id, or is that value as a whole."""
    found = [path for path, value in nodes(item) if len(path) < 2 and text_of(value) in wanted]
    own = ("id", "_id", "pk", "key", "value", "code", "uuid", "slug", "url", "@id", "username", "login", 0, 1)
    keys = [path for path in found if not path or path[0] in own or is_id_name(f"{path[0]}")]
    return sorted(keys, key=lambda path: bool(path) and path[0] not in own)


def _in_page(exchange: Exchange, label: str, slot: Slot) -> Iterator[Lookup]:
    document = exchange.document
    for value in wanted_of(slot)[:_MAX_PLACES] if document else ():
        assert document
        places = [(one, name) for one, name in document.by_value.get(value, []) if one.text == label and name != "id"]
        for element, attribute in places[:_MAX_PLACES]:
            if (anchor := anchor_of(document, element)) and re.fullmatch(r"[a-z\d-]+", attribute + element.tag):
                around, selector = anchor
                names = [name for one in (around, *list(around.ancestors())[:2]) for name in _names_of(one)]
                rows = {"rows": f"{selector} {element.tag}[{attribute}]"}
                gives = {"attribute": attribute}
                yield Lookup(exchange, label, rows, {}, gives, (*names, attribute), slot.name in names)


def _names_of(element: Element) -> list[str]:
    fields = [one.get("name") for one in element.children if isinstance(one, Element) and one.tag == "input"]
    return [name for name in (element.get("name"), element.get("id"), *fields) if name]


def lookups(showing: Showing, slot: Slot, label: str) -> list[Lookup]:
    """The lists in which the label stands beside the slot's value, the best first."""
    if not label or slot.value in ("", None, []) or isinstance(slot.value, bool):
        return []
    found = [
        lookup
        for exchange in showing.sources(slot.exchange)
        if exchange in showing.reads or exchange is showing.screen_of(slot.exchange)
        for lookup in (_in_data if exchange.data is not None else _in_page)(exchange, label, slot)
    ]
    return sorted(found, key=lambda lookup: -lookup.fits(slot))
