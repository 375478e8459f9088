"""Forms that are served empty, and that a script fills from the record which the person opened, as in a dialog."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mobile_shell.teach.inference.addresses import noun_for, record
from mobile_shell.teach.inference.current import Record, is_same, reading_of, record_of
from mobile_shell.teach.inference.exchanges import Exchange, text_of
from mobile_shell.teach.inference.names import is_id_name, likeness
from mobile_shell.teach.inference.plan import Part, Plan
from mobile_shell.teach.inference.recording import Field
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot

_TICKS = {"true": True, "1": True, "false": False, "0": False, "": False, "null": False}
_MAX_PLACES = 20

#: A value's name, the value, the answer that has it, and its reading.
_Held = tuple[str, object, Exchange, Part]


@dataclass(frozen=True)
class Prefill:
    showing: Showing
    #: The page of the form, and where the request names the record.
    page: Exchange
    id: Slot

    @cached_property
    def _record(self) -> Record | None:
        return record_of(self.showing, self.id.exchange)

    def identify(self, plan: Plan) -> str:
        return f"{record(self.id, noun_for(self.id), sure=True).build(plan)}"

    def _in_page(self, plan: Plan) -> Iterator[_Held]:
        """In the `data-*` of the record's row or button."""
        assert self.page.document
        for element, key in self.page.document.by_value.get(self.id.text, [])[:_MAX_PLACES]:
            own = [one for one in element.attributes if re.fullmatch(r"data-[a-z\d-]+", one)]
            for name in own if key in own and is_id_name(key) else ():
                where = [{"attribute": key, "equals": self.identify(plan)}]
                reading = {"rows": f"[{key}][{name}]", "where": where, "attribute": name}
                yield name, element.get(name), self.page, reading

    def _in_answer(self, plan: Plan) -> Iterator[_Held]:
        if found := self._record:
            for key, value in found.data.items():
                yield (
                    key,
                    "" if value is None else value,
                    found.exchange,
                    reading_of(found, (key,), self.identify(plan)),
                )

    def current(self, plan: Plan, field: Field) -> str | None:
        """Reads the field's value where the script had it from. None if that is not known."""
        found = [*self._in_answer(plan), *self._in_page(plan)]
        best = max(found, key=lambda one: likeness(field.name, one[0]), default=None)
        if not best or likeness(field.name, best[0]) < 0.5:
            return None
        _, held, exchange, reading = best
        shown = field.value[0] if isinstance(field.value, list) and len(field.value) == 1 else field.value
        if isinstance(shown, bool):
            fits, more = _TICKS.get(text_of(held)) == shown, {"map": _TICKS}
        else:
            fits, more = is_same(shown, held), {}
        return plan.take(exchange, field.name, reading | more) if fits else None
