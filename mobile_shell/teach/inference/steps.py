"""Writes the step that sends a recorded request again."""

from mobile_shell.teach.inference.addresses import path_template
from mobile_shell.teach.inference.credentials import headers_of
from mobile_shell.teach.inference.current import in_form, ticked_reading
from mobile_shell.teach.inference.decisions import Decider
from mobile_shell.teach.inference.exchanges import Exchange
from mobile_shell.teach.inference.forms import form_step
from mobile_shell.teach.inference.parameters import of_input
from mobile_shell.teach.inference.plan import Part, Plan, refusal
from mobile_shell.teach.inference.slots import Slot, parts_of
from mobile_shell.teach.inference.values import Values

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def _chooses(plan: Plan, exchange: Exchange) -> bool:
    """Whether a search's form has a choice that was changed. Its page then turns the label into a value."""
    names = {field.name for field in exchange.submit.fields} if exchange.submit else set()
    return any(
        one.field.name in names and not isinstance(one.field.value, str) for one in plan.showing.inputs_at(exchange)
    )


def _unticked(plan: Plan, values: Values, sent: Part) -> Part:
    """A form sends nothing for an empty box or list, which may not be empty in another record."""
    places = (in_form(plan.showing, slot) for slot in values.slots.values() if not slot.is_blank)
    page, form = next(((page, form) for page, form, _ in filter(None, places) if form), (None, None))
    if not page or not page.document:
        return {}
    edits = {one.field.name: one for one in plan.showing.inputs_at(values.exchange) if one.field.value is False}
    found: Part = {}
    for name, (control, *_) in page.document.controls[form].items():
        if name in sent or not (control.get("type") in ("checkbox", "radio") or "multiple" in control.attributes):
            continue
        if name in edits:
            table = {"true": control.attributes.get("value", "on"), "false": []}
            found[name] = plan.value(name, {"value": plan.argument(of_input(edits[name])), "map": table})
        else:
            found[name] = plan.take(page, name, ticked_reading(name))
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
        written = values.value(Slot(exchange, (part,), "", value)) if value else value
        if part == "body" and exchange.encoding in ("form", "multipart"):
            written |= _unticked(plan, values, value)
        if written or part == "body":
            step[exchange.encoding if part == "body" else part] = written
    values.check_record()
    if headers := headers_of(decider, exchange):
        step["headers"] = headers
    reads = exchange in plan.showing.reads
    return step | ({"writes": not reads} if reads != (exchange.method == "GET") else {})
