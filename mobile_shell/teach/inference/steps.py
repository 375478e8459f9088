"""Writes the step that sends a recorded request again."""

from mobile_shell.teach.inference.addresses import path_template
from mobile_shell.teach.inference.credentials import headers_of
from mobile_shell.teach.inference.current import in_form, ticked_reading
from mobile_shell.teach.inference.decisions import AGENT_GIVES, ARGUMENT, Decider, argument, fixed
from mobile_shell.teach.inference.exchanges import Exchange
from mobile_shell.teach.inference.forms import form_step
from mobile_shell.teach.inference.parameters import of_input, title_of
from mobile_shell.teach.inference.plan import Parameter, Part, Plan, Source, refusal
from mobile_shell.teach.inference.slots import Slot, parts_of
from mobile_shell.teach.inference.values import Values
from pagewire.wording import Text

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def _chooses(plan: Plan, exchange: Exchange) -> bool:
    """Whether a search's form has a choice that was changed. Its page then turns the label into a value."""
    names = {field.name for field in exchange.submit.fields} if exchange.submit else set()
    return any(
        one.field.name in names and not isinstance(one.field.value, str) for one in plan.showing.inputs_at(exchange)
    )


def _box(parameter: Parameter, name: str, value: str) -> Source:
    def build(plan: Plan) -> str:
        return plan.value(name, {"value": plan.argument(parameter), "map": {"true": value, "false": []}})

    return Source(ARGUMENT, AGENT_GIVES, build)


def _boxes(decider: Decider, values: Values, sent: Part) -> Part:
    """A form sends nothing for an empty box or list, which may not be empty in another record."""
    plan, prefill = decider.plan, values.prefill
    places = (in_form(plan.showing, slot) for slot in values.slots.values() if not slot.is_blank)
    page, form = next(((page, form) for page, form, _ in filter(None, places) if form), (None, None))
    controls = prefill.controls if prefill else page.document.controls[form] if page and page.document else {}
    edits = {one.field.name: one for one in plan.showing.inputs_at(values.exchange) if not one.indirect}
    found: Part = {}
    for name, (control, *others) in controls.items():
        is_box, edit = control.get("type") == "checkbox" and not others, edits.get(name)
        is_choice = control.get("type") in ("checkbox", "radio") or "multiple" in control.attributes
        if not is_choice or (name in sent and not (is_box and (edit or prefill))):
            continue
        slot = Slot(values.exchange, ("body", name), name, sent.get(name, []))
        value = control.attributes.get("value", "on")
        if edit and is_box:
            found[name] = _box(of_input(edit), name, value).build(plan)
        elif edit:
            found[name] = argument(slot).build(plan)
        elif not prefill:
            assert page
            found[name] = plan.take(page, name, ticked_reading(name))
        elif is_box and (current := prefill.tick(name, value, is_ticked=name in sent)):
            found[name] = current.build(plan)
        else:
            box = Parameter(("box", name), title_of(slot), schema={"type": "boolean"}, shown=name in sent)
            question = Text(
                f"A tool cannot read what “{name}” is in another record. Should it always be as you left it?",
                f"工具无法读取其他记录中“{name}”的值。它应该始终和你演示时一样吗？",
            )
            found[name] = decider.decide(
                slot, [_box(box, name, value) if is_box else argument(slot), fixed(slot)], question
            )
    return found


def write_step(decider: Decider, exchange: Exchange) -> Part:
    plan = decider.plan
    if exchange.encoding in ("opaque", "text") or exchange.method not in _METHODS:
        raise refusal(
            "The page sent its data in a form of its own, such as bytes or XML, which a tool cannot write.",
            "页面以自己的格式（如二进制或 XML）发送数据，工具无法生成这种格式。",
        )
    if (exchange.method == "POST" or _chooses(plan, exchange)) and (step := form_step(decider, exchange)):
        return step
    path = path_template(decider, exchange)
    is_page = exchange.method == "GET" and exchange.via in ("page", "form")
    step = {"get": path} if is_page else {"send": exchange.method, "path": path}
    values = Values(decider, exchange)
    for part, value in parts_of(exchange).items():
        if part == "query" and not value:
            continue
        is_form = part == "body" and exchange.encoding in ("form", "multipart")
        boxes = _boxes(decider, values, value) if is_form else {}
        rest = {name: one for name, one in value.items() if name not in boxes} if boxes else value
        written = values.value(Slot(exchange, (part,), "", rest)) if rest else rest
        written = written | boxes if boxes else written
        if written or part == "body":
            step[exchange.encoding if part == "body" else part] = written
    values.check_record()
    if headers := headers_of(decider, exchange):
        step["headers"] = headers
    reads = exchange in plan.showing.reads
    return step | ({"writes": not reads} if reads != (exchange.method == "GET") else {})
