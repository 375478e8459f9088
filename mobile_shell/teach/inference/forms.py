"""A form's step. The engine fills the form as the app serves it, so only what the showing changed needs explaining."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from mobile_shell.teach.inference.addresses import check_key, path_template
from mobile_shell.teach.inference.credentials import headers_of
from mobile_shell.teach.inference.dates import dates_in
from mobile_shell.teach.inference.decisions import AGENT_GIVES, ARGUMENT, Decider, fixed, left_out
from mobile_shell.teach.inference.exchanges import Exchange, json_in, path_of, text_of
from mobile_shell.teach.inference.lookups import lookups
from mobile_shell.teach.inference.markup import having, served_values
from mobile_shell.teach.inference.names import is_id_name, is_token_name, likeness, looks_random, slug
from mobile_shell.teach.inference.parameters import given, labels_of, of_input
from mobile_shell.teach.inference.plan import OMITTED, Part, Source, show_again
from mobile_shell.teach.inference.prefilled import prefill_of
from mobile_shell.teach.inference.recording import Field, Submit
from mobile_shell.teach.inference.selectors import in_row
from mobile_shell.teach.inference.served import Served, form_selector, served_form
from mobile_shell.teach.inference.showing import Input, Showing
from mobile_shell.teach.inference.slots import Slot, is_branch, leaves_of, parts_of
from mobile_shell.teach.inference.typed import matches_of
from mobile_shell.teach.inference.values import Values
from pagewire.adapters import literal
from pagewire.wording import Text

_INDEXED = re.compile(r"[-\[._$]\d+[-\]._$]")


def _edits(showing: Showing, exchange: Exchange, served: Served) -> dict[str, Input]:
    """The last edit of each name since the form was served, in failed attempts too."""
    edits = [one for one in showing.recent_inputs(exchange, 1000) if one.index > served.page.index]
    return {one.field.name: one for one in reversed(edits) if one.field.name}


def _plain(values: list[Any]) -> list[str]:
    return sorted(text for value in values if (text := text_of(value).strip()))


def _parsed(slot: Slot) -> Slot:
    """An editor may keep its text as JSON in a hidden field."""
    data = json_in(slot.value) if isinstance(slot.value, str) else None
    return replace(slot, value=data) if isinstance(data, dict) else slot


class _Form:
    def __init__(self, decider: Decider, exchange: Exchange, submit: Submit, served: Served) -> None:
        self.decider, self.plan = decider, decider.plan
        self.exchange, self.submit, self.served = exchange, submit, served
        self.edits = _edits(self.plan.showing, exchange, served)
        self.sent: dict[str, list[Any]] = {}
        for name, value in exchange.body if exchange.method == "POST" else submit.entries:
            self.sent.setdefault(name, []).append(value)
        self.fields: Part = {}
        self.extra: Part = {}
        self.expect: list[Part] = []

    def _slot(self, name: str) -> Slot:
        values = self.sent.get(name, [])
        return Slot(self.exchange, ("body", name), name, values[0] if len(values) == 1 else values)

    def _is_changed(self, name: str) -> bool:
        return _plain(self.sent.get(name, [])) != _plain(served_values(self.served.controls.get(name, [])))

    def _shown(self) -> dict[str, Field]:
        """The fields that a person can fill, and that the engine will find."""
        shown = [one for one in self.submit.fields if one.type != "hidden" and one.name in self.served.controls]
        counts = Counter(one.name for one in shown)
        return {
            one.name: one
            for one in shown
            if counts[one.name] == 1
            and any(
                control.get("type") != "hidden" and not {"readonly", "disabled"} & control.attributes.keys()
                for control in self.served.controls[one.name]
            )
        }

    def _choose(self, one: Input, slot: Slot) -> None:
        field, controls = one.field, self.served.controls[one.field.name]
        offered = {option.attributes.get("value", option.text) for option in controls[0].descendants("option")}
        if controls[0].tag != "select" or set(one.texts) <= offered:
            self.fields[field.name] = self.plan.argument(of_input(one))
            return
        # A script fetched the choices, so the served list lacks them.
        if field.type == "select-multiple":
            slot = replace(slot, value=slot.items)
        if found := lookups(self.plan.showing, slot, "".join(labels_of(field)[-1:])):
            self.extra[field.name] = found[0].build(self.plan, of_input(one), slot)
        else:
            parameter = replace(of_input(one), shown=slot.value, description="By its id in the app.")
            self.extra[field.name] = self.plan.argument(parameter)

    def _scripted(self, one: Input, slot: Slot) -> Any:
        """Text that a script put into a field: from an editor, a calendar, or another field."""
        parameter, showing = of_input(one), self.plan.showing
        matches = [match for match in matches_of(showing, slot) if match.id != f"input:{one.id}"]
        unnamed = [
            match for match in matches if match.id.removeprefix("input:") in self._unnamed and not match.is_partial
        ]
        if len(unnamed) == 1 or (unnamed and likeness(slot.name, unnamed[0].id)):
            description = "As HTML." if slot.text.startswith("<") else ""
            return given(self.plan, replace(parameter, description=description), slot)
        own = Source(ARGUMENT, AGENT_GIVES, lambda plan: given(plan, parameter, slot))
        is_derived = any(
            slug(edit.text) in slug(slot.text) for edit in self.edits.values() if slug(edit.text) and not edit.indirect
        )
        is_derived = is_derived or any(not edit.indirect for edit in showing.echoed(slot.text, self.exchange))
        sources = [*(match.source(sure=False) for match in matches), own, replace(left_out(), label=_AS_SERVED)]
        question = Text(
            f"The page filled in “{one.label}” by itself. Where should that come from?",
            f"页面自动填写了“{one.label}”。这个值应该从哪里来？",
        )
        return self.decider.decide(slot, [*sources, *([] if is_derived or matches else [fixed(slot)])], question)

    @property
    def _unnamed(self) -> set[str]:
        return {one.id for one in self.plan.showing.inputs_at(self.exchange) if one.field.name not in self.sent}

    def _fill(self, name: str, field: Field) -> None:
        edit, slot = self.edits.get(name), self._slot(name)
        # A browser fills in the person's own password wherever it can.
        if field.type == "password" and not edit:
            return
        if not edit and not self._is_changed(name):
            return
        one = Input(edit.index if edit else self.exchange.index, field, edit.id if edit else name)
        if edit and edit.field.value == field.value and (edit.field.label or not field.label):
            one = edit
        if field.type == "file" and not one.texts:
            return
        if isinstance(field.value, bool):
            self._check_box(name)
        if isinstance(field.value, list) and field.type != "file":
            self._choose(one, slot)
        elif not isinstance(field.value, str) or field.type in ("date", "datetime-local", "month", "number"):
            self.fields[name] = self.plan.argument(of_input(one))
        elif edit and (not edit.indirect or dates_in(edit.text)):
            self.fields[name] = given(self.plan, of_input(one), replace(slot, value=field.value))
        elif (value := self._scripted(one, slot)) is not OMITTED:
            self.fields[name] = value

    def _guard(self, name: str) -> None:
        """A numbered row that was empty in the showing may hold something in another record."""
        controls = self.served.controls.get(name, [])
        if _INDEXED.search(name) and not _plain(served_values(controls)):
            named = literal(having("name", name))
            typed = f'input{named}[value]:not([value=""], [type=checkbox], [type=radio])'
            filled = f'{typed}, select{named}:has([selected]:not([value=""]))'
            self.expect.append({"select": filled if controls else named, "attribute": "name", "absent": True})
        elif _INDEXED.search(name):
            self.plan.note(
                f"The tool always changes the row that you changed (“{name}”), and no other.",
                f"工具始终只更改你改过的那一行（“{name}”）。",
            )

    def _check_box(self, name: str) -> None:
        """The box of a list's only row looks like a yes or no, and would tick whichever record is there next time."""
        control = self.served.controls[name][0]
        value = control.get("value")
        picks = is_id_name(name) or name.endswith("[]") or "select" in name.lower()
        if in_row(control) and (value.isdigit() or looks_random(value)) and (picks or value not in ("0", "1")):
            raise show_again(
                "You ticked the only row of a list. Show the task again on a list with several rows.",
                "你勾选了列表中唯一的一行。请在有多行的列表中再演示一次。",
            )

    def fill(self) -> None:
        shown = self._shown()
        button = self.submit.button.name if self.submit.button else ""
        ignored = {button, f"{button}.x", f"{button}.y", *shown}
        rest = [name for name in self.sent if name not in ignored and self._is_changed(name)]
        # The engine has a fresh token from the form's own page.
        rest = [
            name
            for name in rest
            if not (is_token_name(name) and _plain(served_values(self.served.controls.get(name, []))))
        ]
        slots = [_parsed(self._slot(name)) for name in rest]
        values = Values(self.decider, self.exchange, [leaf for slot in slots for leaf in leaves_of(slot)])
        with self.plan.absence(allowed=True):
            for name, field in shown.items():
                self._fill(name, field)
        for slot in slots:
            with self.plan.absence(allowed=not is_branch(slot.value)):
                if (value := values.value(slot)) is not OMITTED:
                    self.extra[slot.name] = value
        for name in (*self.fields, *self.extra):
            check_key(self.exchange, name)
            self._guard(name)


_AS_SERVED = Text("Leave it as the form has it", "保持表单原有的值")


def _button(submit: Submit, served: Served) -> str:
    """By its name where it has one, since its label is in the user's language."""
    button = submit.button
    if not button:
        return ""
    if button.name:
        return button.name if len(served.controls.get(button.name, [])) == 1 else f"{button.name}={button.value}"
    buttons = [
        one
        for one in served.form.descendants("button", "input")
        if one.attributes.get("type", "submit" * (one.tag == "button")) == "submit"
    ]
    return button.label if len(buttons) > 1 else ""


def _as_next_page(served: Served, selector: str) -> list[Part]:
    """A task's next form, without the last one's fields, shows that the app took that one."""
    last = served.page.submit
    names = [one.name for one in last.fields if one.type != "hidden" and one.name] if last else []
    is_gone = names and not any(names[0] in controls for controls in served.document.controls.values())
    if not is_gone or served.page.method != "POST" or served.page.via != "form":
        return []
    return [{"select": f"body:not(:has({literal(having('name', names[0]))})) {selector}"}]


def form_step(decider: Decider, exchange: Exchange) -> Part | None:
    """None if the request cannot be sent as its form, and has to be sent value by value."""
    plan = decider.plan
    served, submit = served_form(plan.showing, exchange), exchange.submit
    if not served or not submit or prefill_of(plan.showing, exchange):
        return None
    if not (selector := form_selector(decider, exchange, served)):
        return None
    step: Part = {"submit": selector, "from": plan.step_name(served.page)}
    form = _Form(decider, exchange, submit, served)
    form.fill()
    if path_of(exchange.url) not in (
        path_of(served.action_of(served.form)),
        path_of(exchange.page.final_url if exchange.page and not served.form.get("action") else ""),
    ) and (submit.prevented or served.form.get("action") or not submit.button):
        step["path"] = path_template(decider, exchange)
        if exchange.method == "POST" and (query := parts_of(exchange)["query"]):
            step["query"] = Values(decider, exchange).value(Slot(exchange, ("query",), "", query))
    form.expect += _as_next_page(served, selector)
    if form.expect:
        plan.step(served.page).setdefault("expect", []).extend(form.expect)
    parts = {"fields": form.fields, "extra": form.extra, "button": literal(_button(submit, served))}
    parts["headers"] = headers_of(decider, exchange)
    return (
        step
        | {key: value for key, value in parts.items() if value}
        | ({"writes": False} if exchange in plan.showing.reads else {})
    )
