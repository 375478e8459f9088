"""Forms that are served empty, and that a script fills from the record which the person opened, as in a dialog.

Sending such a form as it is served would wipe the record's other fields.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urljoin

from mobile_shell.teach.inference.addresses import noun_for, record
from mobile_shell.teach.inference.current import KEEP, Record, is_same, reading_of, record_of, target_of
from mobile_shell.teach.inference.exchanges import Exchange, text_of
from mobile_shell.teach.inference.markup import Element, served_values
from mobile_shell.teach.inference.names import is_id_name, likeness, stems
from mobile_shell.teach.inference.plan import Part, Plan, Source
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot, slots_of

_TICKS = {"true": True, "1": True, "false": False, "0": False, "": False, "null": False}
_MAX_PLACES = 20

Controls = dict[str, list[Element]]
#: A value's name, the value, the answer that has it, and its reading for a record's id.
_Held = tuple[str, object, Exchange, Callable[[str], Part]]


@dataclass(frozen=True)
class Prefill:
    showing: Showing
    page: Exchange
    controls: Controls
    #: Where the request names the record.
    id: Slot

    @property
    def identity(self) -> Source:
        return record(self.id, noun_for(self.id), sure=True)

    def covers(self, slot: Slot) -> bool:
        """Whether the served form says nothing of what the slot holds in another record."""
        controls = self.controls.get(slot.name, [])
        return any(one.get("type") != "hidden" for one in controls) or served_values(controls) == [""]

    def _in_page(self) -> Iterator[_Held]:
        """In the `data-*` of the record's row or button."""
        assert self.page.document
        for element, key in self.page.document.by_value.get(self.id.text, [])[:_MAX_PLACES]:
            own = [one for one in element.attributes if re.fullmatch(r"data-[a-z\d-]+", one)]
            for name in own if key in own and is_id_name(key) else ():

                def reading(id: str, key: str = key, name: str = name) -> Part:
                    return {"rows": f"[{key}][{name}]", "where": [{"attribute": key, "equals": id}], "attribute": name}

                yield name, element.get(name), self.page, reading

    def _in_answer(self, found: Record) -> Iterator[_Held]:
        for key, value in found.data.items():
            yield key, value, found.exchange, lambda id, key=key: reading_of(found, (key,), id)  # type: ignore[misc]

    @cached_property
    def _held(self) -> list[_Held]:
        found = record_of(self.showing, self.id.exchange)
        return [*(self._in_answer(found) if found else ()), *self._in_page()]

    def _source(self, name: str, fits: Callable[[object], bool], more: Part) -> Source | None:
        best = max(self._held, key=lambda one: likeness(name, one[0]), default=None)
        if not best or likeness(name, best[0]) < 0.5 or not fits(best[1]):
            return None
        _, _, exchange, reading = best

        def build(plan: Plan) -> str:
            with plan.absence(allowed=False):
                return plan.take(exchange, name, reading(f"{self.identity.build(plan)}") | more)

        return Source("current", KEEP, build, sure=True)

    def current(self, slot: Slot) -> Source | None:
        """Reads the value where the script had it from."""
        return self._source(slot.name, lambda held: is_same(slot.value, held), {})

    def tick(self, name: str, value: str, *, is_ticked: bool) -> Source | None:
        """Like `current`, for a checkbox that sends `value`."""
        table = {key: value if ticks else [] for key, ticks in _TICKS.items()}
        return self._source(name, lambda held: _TICKS.get(text_of(held)) == is_ticked, {"map": table})


def _named(showing: Showing, exchange: Exchange, action: str, controls: Controls, sent: dict[str, Slot]) -> Slot | None:
    """Where the request names the record, if a script filled this form from it."""
    served = {name: served_values(own) for name, own in controls.items()}
    edits = [one.field for one in showing.inputs_at(exchange) if exchange.page and one.page == exchange.page.index]
    # A picker sets an id too, but it fills in no field that the person then changes.
    was_filled = any(isinstance(one.before, str) and one.before and served.get(one.name) == [""] for one in edits)
    texts = [name for name, own in controls.items() if own[0].tag != "select" and own[0].get("type") in ("", "text")]
    is_empty = not any("".join(served[name]) for name in texts)
    is_shell = was_filled and is_empty
    for name, slot in sent.items():
        if name in controls and controls[name][0].get("type") == "hidden" and is_id_name(name) and not slot.is_blank:
            is_set = served[name] != [slot.text]
            if (is_set and was_filled) or (not stems(name) and (is_set or is_shell)):
                return slot
    is_moved = not target_of(replace(exchange, url=action)) and (was_filled or is_empty)
    return target_of(exchange) if is_shell or is_moved else None


def prefill_of(showing: Showing, exchange: Exchange) -> Prefill | None:
    if exchange.encoding not in ("form", "multipart"):
        return None
    sent = {slot.name: slot for slot in slots_of(exchange) if slot.place[0] == "body"}
    for page in showing.markup_at(exchange):
        assert page.document
        forms = {form: controls for form, controls in page.document.controls.items() if form}
        shared = {form: len(sent.keys() & controls.keys()) for form, controls in forms.items()}
        most = max(shared.values(), default=0)
        if most * 2 <= len(sent):
            continue
        # A page may have a form for each record, of which one was served with this id.
        best = [form for form in forms if shared[form] == most]
        ids = [_named(showing, exchange, urljoin(page.final_url, one.get("action")), forms[one], sent) for one in best]
        return Prefill(showing, page, forms[best[0]], ids[0]) if ids[0] and all(ids) else None
    return None
