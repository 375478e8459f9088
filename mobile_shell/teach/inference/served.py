"""Finds a submitted form in the page that served it, and a selector that finds it again."""

import re
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from mobile_shell.teach.inference.addresses import noun_for, opened, path_template, record
from mobile_shell.teach.inference.decisions import Decider
from mobile_shell.teach.inference.exchanges import Exchange, path_of, segments_of
from mobile_shell.teach.inference.markup import Document, Element, having, served_values
from mobile_shell.teach.inference.names import is_id_name
from mobile_shell.teach.inference.selectors import in_row, is_stable
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot, id_in
from pagewire.adapters import literal


@dataclass(frozen=True)
class Served:
    """A form as the app sent it, before any script or person touched it."""

    page: Exchange
    document: Document
    form: Element
    #: Forms of the same page with the same fields.
    twins: list[Element]

    @property
    def controls(self) -> dict[str, list[Element]]:
        return self.document.controls[self.form]

    def action_of(self, form: Element) -> str:
        return urljoin(self.page.final_url, form.get("action"))


def served_form(showing: Showing, exchange: Exchange) -> Served | None:
    """None if a script made the form, or sent it in a way of its own."""
    submit = exchange.submit
    if not submit or exchange.method != submit.method.upper():
        return None
    names = {field.name for field in submit.fields if field.name}
    for page in showing.markup_at(exchange):
        document = page.document
        assert document

        def fit(form: Element, page: Exchange = page, document: Document = document) -> tuple[float, bool, bool, int]:
            own = document.controls[form]
            fields = {name for name, controls in own.items() if controls[0].tag != "button"}
            same = sum(name in own and served_values(own[name]) == [value] for name, value in submit.entries)
            is_action = path_of(urljoin(page.final_url, form.get("action"))) == path_of(submit.action)
            share = len(names & fields) / len(names) if names else float(not fields and is_action)
            # A script may add many fields to a small form, as for each file that is chosen.
            fillable = {name for name in fields if own[name][0].get("type") != "submit"}
            is_grown = is_action and fillable <= names and share >= 0.25
            return (
                round(share) or is_grown,
                form.get("id") == submit.id,
                is_action,
                same + len(names & fields) - len(fields - names),
            )

        form = max(document.tagged("form"), key=fit, default=None)
        if form and fit(form)[0]:
            own = document.controls[form].keys()
            twins = [one for one in document.tagged("form") if one is not form and document.controls[one].keys() == own]
            return Served(page, document, form, twins)
    return None


def form_selector(decider: Decider, exchange: Exchange, served: Served) -> str | None:
    """None if nothing tells the form from another."""
    form, document = served.form, served.document
    others = [one for one in document.tagged("form") if one is not form]
    action = path_of(served.action_of(form))
    segments = segments_of(served.action_of(form))
    known = {value for _, value in opened(replace(exchange, url=served.page.final_url))}
    has_own_id = any((found := id_in(segments, place)) and found.value not in known for place in range(len(segments)))
    if served.twins or in_row(form):
        # One of a list's forms is found by its record, even if the list had only one row.
        if has_own_id and form.get("action") == action:
            return f'form[action="{path_template(decider, replace(exchange, url=served.action_of(form)))}"]'
        for name, controls in served.controls.items():
            value = controls[0].get("value")
            differs = all(document.controls[one][name][0].get("value") != value for one in served.twins)
            if controls[0].get("type") == "hidden" and value and differs and (is_id_name(name) or value.isdigit()):
                slot = Slot(exchange, ("body", name), name, value)
                chosen = record(slot, noun_for(slot), sure=True).build(decider.plan)
                return f'form:has({literal(having("name", name))}[value="{chosen}"])'
        if has_own_id:
            return None
    for attribute in ("id", "name"):
        if is_stable(value := form.get(attribute)) and all(one.get(attribute) != value for one in others):
            return f"form#{value}" if attribute == "id" else f"form{having('name', value)}"
    taken = {name for one in others for name in document.controls[one]}
    inside = {one.get("name") for one in form.descendants("input", "select", "textarea", "button")}
    own = [name for name in served.controls if name in inside - taken and not re.search(r"\d", name)]
    if own:
        name = min(own, key=lambda name: served.controls[name][0].get("type") == "hidden")
        return f"form:has({literal(having('name', name))})"
    ending = "/" + action.rstrip("/").rpartition("/")[2] + "/" * action.endswith("/")
    if (
        is_stable(ending.strip("/"))
        and [one.get("action").endswith(ending) for one in (form, *others)].count(True) == 1
    ):
        return f"form{having('action', ending, '$=')}" if form.get("action").endswith(ending) else None
    return None if others else "form"
