"""Proposes a tool's name and description. They use the app's addresses, headings and labels."""

from collections.abc import Sequence

from mobile_shell.teach.inference.exchanges import VERB_KEYS, Exchange, path_of
from mobile_shell.teach.inference.names import (
    identifier,
    is_distinctive,
    is_prompt,
    mentions,
    singular,
    vocabulary,
    words,
)
from mobile_shell.teach.inference.outcomes import Argument
from mobile_shell.teach.inference.plan import Part, Plan
from mobile_shell.teach.inference.reads import SEARCH_TERMS
from mobile_shell.teach.inference.slots import noun_of
from pagewire.adapters import step_writes

_SENTENCES = {
    "search": "Searches for {}s",
    "list": "Lists the {}s",
    "get": "Reads one {}",
    "create": "Creates a new {}",
    "edit": "Changes one {}",
    "delete": "Deletes one {}",
    "save": "Saves one {}",
}
_MAKES = vocabulary("add new create")
_CHANGES = vocabulary("edit change update modify")
#: What a button may say that is more exact than "edit".
_OWN_VERBS = vocabulary("move rename merge transfer close reopen archive restore approve reject assign lock unlock")


def _segments(step: Part) -> list[str]:
    return [one for one in f"{step.get('get', step.get('path', ''))}".split("/") if one]


def _may_upload(step: Part) -> bool:
    return "multipart" in step or "file" in step


def _heading(last: Exchange, arguments: Sequence[Argument]) -> str:
    """What a list is of, where its heading ends in a plural, as in "My claims"."""
    document = last.document or (last.page and last.page.document)
    shown = {word for one in arguments for word in words(f"{one.shown}")}
    endings = (word for heading in (document.headings if document else ()) for word in words(heading)[-1:])
    return next((singular(word) for word in endings if singular(word) != word and word not in shown), "")


def _verb(plan: Plan, main: Part, segments: list[str], asked: set[str]) -> str:
    """Of a write. `asked` has the words by which its page's query says what is done."""
    said = {word for one in (*segments[-1:], main.get("button", "")) for word in words(one)} | asked
    end = "".join(segments[-1:])
    is_to_list = "{" not in end and singular(end) != end
    if main.get("send") == "DELETE" or said & {"delete", "remove", "destroy"}:
        return "delete"
    if said & _MAKES:
        return "create"
    if plan.records or main.get("send") in ("PUT", "PATCH"):
        return "create" if main.get("send") == "POST" and is_to_list else "edit"
    if said & _CHANGES or any(is_distinctive(f"{one.field.before}") for one in plan.replaced):
        return "edit"
    # An agent takes "new" to mean that nothing can be lost, so that needs a sign.
    last = plan.showing.steps[-1]
    document = last.page and last.page.document
    shown = [*(document.headings if document else ()), _pressed(last), *last.shape.split(" ")[1:]]
    is_new = is_to_list or last.status == 201 or any(mentions(one, _MAKES) for one in shown)
    return "create" if is_new else "save"


def _pressed(last: Exchange) -> str:
    return last.submit.button.label if last.submit and last.submit.button else ""


def name_and_description(plan: Plan, steps: list[Part], arguments: Sequence[Argument]) -> tuple[str, str]:
    records, last = plan.records, plan.showing.steps[-1]
    writes = [step for step in steps if step_writes(step)]
    main = min(writes, key=_may_upload) if writes else steps[-1]
    placed = main if _segments(main) else next((step for step in steps if step.get("name") == main.get("from")), main)
    ending = path_of(last.url).rstrip("/").rpartition("/")[2]
    others = (_segments(step) for step in steps if not _may_upload(step))
    segments = _segments(placed) or next(
        filter(None, others), [ending] if "submit" in main and ending.isalpha() else []
    )
    is_under = "{" in "".join(segments[-1:]) and ending.isalpha() and singular(ending) != ending
    if "submit" in main and main is steps[-1] and is_under:
        # A form on a record's page that adds something under it, such as a comment.
        segments, main = [*segments, ending], main | {"send": "POST"}
    noun = noun_of([one.partition("{")[0] for one in segments])
    noun = noun or ("" if writes or records else _heading(last, arguments)) or "record"
    if writes:
        query = placed.get("query", {}).items()
        asked = {word for key, value in query if key.lower().lstrip("@_") in VERB_KEYS for word in words(f"{value}")}
        verb = _verb(plan, main, segments, asked)
    else:
        verb = "search" if len(arguments) > records else "get" if records else "list"
    if verb == "edit" and "{" in "".join(segments[-2:-1]) and (owner := noun_of(segments[:-2])) not in ("", noun):
        noun = f"{owner} {noun}"
    labels = ", ".join(
        one.name.replace("_", " ") if is_prompt(one.label) else one.label.strip("@….:* ") for one in arguments[records:]
    )
    detail = f"{', by' if verb == 'search' else ', with'} {labels}" if labels else ""
    name, sentence = f"{verb} {noun}{'s' * (verb in ('search', 'list'))}", _SENTENCES[verb].format(noun)
    if verb == "search" and SEARCH_TERMS.issuperset(words(labels)):
        sentence, detail = "Searches the app" if noun in ("record", "result") else sentence, ", by the given words"
    after = {"edit": " Other fields keep their values.", "save": " It may replace what is there."}.get(verb, "")
    if verb == "edit" and any(one.field.type != "text" for one in plan.replaced):
        after = f" The given text replaces all of the present one.{after}"
    pressed = words(_pressed(last))
    if writes and len(pressed) == 2 and pressed[0] in _OWN_VERBS and not plan.quotes_typing(_pressed(last)):
        name, sentence, after = " ".join(pressed), f"{pressed[0].capitalize()}s one {pressed[1]}", ""
    is_settled = all(question.chosen for question in plan.questions.values())
    where = f" It always works in “{'/'.join(plan.places)}”." if plan.places and is_settled else ""
    return identifier(name), f"{sentence}{detail}.{after}{where}"
