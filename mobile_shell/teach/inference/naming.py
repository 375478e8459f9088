"""Proposes a tool's name and description. They use the app's addresses, headings and labels."""

from collections.abc import Sequence

from mobile_shell.teach.inference.exchanges import Exchange, path_of
from mobile_shell.teach.inference.names import identifier, is_prompt, singular, words
from mobile_shell.teach.inference.outcomes import Argument
from mobile_shell.teach.inference.plan import Part
from mobile_shell.teach.inference.slots import noun_of
from pagewire.adapters import step_writes

_SENTENCES = {
    "search": "Searches for {}s",
    "list": "Lists the {}s",
    "get": "Reads one {}",
    "create": "Creates a new {}",
    "edit": "Changes one {}",
    "delete": "Deletes one {}",
}


def _segments(step: Part) -> list[str]:
    return [one for one in f"{step.get('get', step.get('path', ''))}".split("/") if one]


def _heading(last: Exchange, arguments: Sequence[Argument]) -> str:
    """What a list is of, where its heading ends in a plural, as in "My claims"."""
    document = last.document or (last.page and last.page.document)
    shown = {word for one in arguments for word in words(f"{one.shown}")}
    endings = (word for heading in (document.headings if document else ()) for word in words(heading)[-1:])
    return next((singular(word) for word in endings if singular(word) != word and word not in shown), "")


def name_and_description(
    steps: list[Part], arguments: Sequence[Argument], records: int, last: Exchange
) -> tuple[str, str]:
    """`records` is how many of the arguments name a record. `last` is the task's last request."""
    writes = [step for step in steps if step_writes(step)]
    main = max(writes, key=lambda step: "multipart" not in step) if writes else steps[-1]
    placed = main if _segments(main) else next((step for step in steps if step.get("name") == main.get("from")), main)
    segments = _segments(placed) or next((_segments(step) for step in steps if _segments(step)), [])
    ending = path_of(last.url).rstrip("/").rpartition("/")[2]
    is_under = "{" in "".join(segments[-1:]) and ending.isalpha() and singular(ending) != ending
    if "submit" in main and main is steps[-1] and is_under:
        # A form on a record's page that adds something under it, such as a comment.
        segments, main = [*segments, ending], main | {"send": "POST"}
    noun = noun_of([one.partition("{")[0] for one in segments])
    noun = noun or ("" if writes or records else _heading(last, arguments)) or "record"
    said = {word for one in (*segments[-1:], main.get("button", "")) for word in words(one)}
    if not writes:
        verb = "search" if len(arguments) > records else "get" if records else "list"
    elif main.get("send") == "DELETE" or said & {"delete", "remove", "destroy"}:
        verb = "delete"
    elif said & {"add", "new", "create"} or not (records or main.get("send") in ("PUT", "PATCH")):
        verb = "create"
    else:
        end = "".join(segments[-1:])
        verb = "create" if main.get("send") == "POST" and "{" not in end and singular(end) != end else "edit"
    if verb == "edit" and "{" in "".join(segments[-2:-1]) and (owner := noun_of(segments[:-2])) not in ("", noun):
        noun = f"{owner} {noun}"
    labels = ", ".join(
        one.name.replace("_", " ") if is_prompt(one.label) else one.label.strip("@….:* ") for one in arguments[records:]
    )
    detail = f"{', by' if verb == 'search' else ', with'} {labels}" if labels else ""
    kept = " Other fields keep their values." if verb == "edit" else ""
    name = identifier(f"{verb} {noun}{'s' * (verb in ('search', 'list'))}")
    return name, f"{_SENTENCES[verb].format(noun)}{detail}.{kept}"
