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

#: A value's name, the value, the answer that has it, and its reading for a record's id.
_Held = tuple[str, object, Exchange, Callable[[str], Part]]


@dataclass(frozen=True)
class Prefill:
    showing: Showing
    page: Exchange
    controls: dict[str, list[Element]]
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


def _in_field(
    showing: Showing, page: Exchange, controls: dict[str, list[Element]], sent: dict[str, Slot]
) -> Slot | None:
    for name, slot in sent.items():
        own = controls.get(name, [])
        is_hidden = own and own[0].get("type") == "hidden"
        if not is_hidden or not is_id_name(name) or slot.is_blank or served_values(own) == [slot.text]:
            continue
        # A picker sets an id too, but it fills in no field that the person then changes.
        was_filled = any(
            isinstance(one.field.before, str) and one.field.before.strip()
            for one in showing.inputs_at(slot.exchange)
            if served_values(controls.get(one.field.name, [])) == [""] and slot.exchange.page in (page, page.page)
        )
        if not stems(name) or was_filled:
            return slot
    return None


def _in_address(exchange: Exchange, action: str) -> Slot | None:
    return None if target_of(replace(exchange, url=action)) else target_of(exchange)


def prefill_of(showing: Showing, exchange: Exchange) -> Prefill | None:
    """None unless a script put a record's id into a served form, or into its address."""
    if exchange.encoding not in ("form", "multipart"):
        return None
    sent = {slot.name: slot for slot in slots_of(exchange) if slot.place[0] == "body"}
    for page in showing.markup_at(exchange):
        assert page.document
        forms = [(form, controls) for form, controls in page.document.controls.items() if form]
        forms = [(form, controls) for form, controls in forms if len(sent.keys() - controls.keys()) * 2 < len(sent)]
        if not forms:
            continue
        # A page may have a form for each record, or one for new records beside the dialog.
        most = max(len(sent.keys() & controls.keys()) for _, controls in forms)
        found = [
            (
                controls,
                _in_field(showing, page, controls, sent)
                or _in_address(exchange, urljoin(page.final_url, form.get("action"))),
            )
            for form, controls in forms
            if len(sent.keys() & controls.keys()) == most
        ]
        controls, id = found[0]
        return Prefill(showing, page, controls, id) if id and all(one for _, one in found) else None
    return None
