"""Tells the requests that are the task from polling, analytics, previews, autocompletion and failed attempts."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from mobile_shell.teach.inference.exchanges import Exchange, origin_of, path_of, query_of, segments_of
from mobile_shell.teach.inference.names import is_distinctive, is_token_name, vocabulary, words
from mobile_shell.teach.inference.recording import Click, Edit, Submit
from mobile_shell.teach.inference.showing import Input, Showing
from mobile_shell.teach.inference.slots import parts_of, texts_of

_REPORTS = vocabulary("analytics telemetry collect beacon rum sentry envelope matomo piwik heartbeat keepalive csp")
_CHORES = vocabulary("track tracking metrics log logs ping poll presence stats refresh token typing seen viewed")
_DRAFTS = vocabulary(
    "preview validate validation check suggest suggestions autocomplete typeahead autosave draft drafts render markup "
    "markdown spellcheck exists available availability similar"
)
_SEARCHES = vocabulary("search query find lookup list get read fetch filter load count")
_ACTS = vocabulary(
    "delete remove destroy trash toggle approve reject close reopen archive cancel enable disable activate deactivate "
    "publish unpublish retire restore mark vote subscribe unsubscribe assign complete star unstar lock unlock revoke"
)
_MAKES = vocabulary("add create save update set new edit insert send submit")
_SEARCH_WORDS = re.compile(r"(search|find|filter)\b|搜索|查询|查找|筛选", re.I)
#: How many of the latest edits a request is searched for.
_RECENT = 60


@dataclass
class Selection:
    writes: list[Exchange] = field(default_factory=list)
    #: Writes that may not belong to the task.
    doubtful: set[Exchange] = field(default_factory=set)
    #: Requests that are taken for reads, and may be none: a POST with a search's name, or a GET with an action's signs.
    unsure: list[Exchange] = field(default_factory=list)
    #: A write that the app refused, and that no later one made good.
    refused: Exchange | None = None
    #: A write that took what was typed to another site.
    foreign: Exchange | None = None
    left_out: int = 0


def graphql_of(exchange: Exchange) -> str:
    """The text of a GraphQL request, else empty."""
    body = (
        exchange.body[0] if exchange.encoding == "json" and isinstance(exchange.body, list) and exchange.body else None
    )
    body = body or exchange.body
    query = body.get("query") if isinstance(body, dict) else None
    is_graphql = isinstance(query, str) and re.match(r"\s*((query|mutation|fragment)\b[^{]*)?\{\s*[A-Za-z_.#]", query)
    return f"{query}" if is_graphql else ""


def verbs_of(exchange: Exchange) -> set[str]:
    """The words that say what a request is for."""
    named = [*segments_of(exchange.url.partition("?")[0].rstrip("/"))[-1:], *exchange.shape.split(" ")[2:]]
    return {word for name in named for word in words(name)}


def _has_token(exchange: Exchange) -> bool:
    return any(is_token_name(name) or "nonce" in name for name, _ in query_of(exchange.url))


def _may_act(showing: Showing, exchange: Exchange) -> bool:
    """Whether a GET has one of an action's signs."""
    verbs = verbs_of(exchange)
    if exchange.method == "POST" or (not _SEARCHES.isdisjoint(verbs) and verbs.isdisjoint(_ACTS | _MAKES)):
        return False
    is_led_on = exchange.redirected and bool(exchange.gesture) and exchange.via in ("page", "form")
    is_led_on = is_led_on and not _is_from_search_box(exchange, showing.inputs_at(exchange, _RECENT))
    return is_led_on or _has_token(exchange) or not verbs.isdisjoint(_ACTS | _MAKES)


def surely_reads(exchange: Exchange) -> bool:
    if exchange.method == "POST":
        return bool(graphql_of(exchange)) and not re.search(r"\bmutation\b", f"{exchange.body}")
    if exchange.method not in ("GET", "HEAD", "OPTIONS"):
        return False
    # A link that acts has a verb, and leads back to another page or carries a token. One that asks first does neither.
    has_token = _has_token(exchange)
    acts = isinstance(exchange.gesture, Click) and not _ACTS.isdisjoint(verbs_of(exchange))
    return not (acts and (exchange.redirected or has_token or (exchange.via != "page" and not exchange.document)))


def carried(showing: Showing, exchange: Exchange) -> list[Input]:
    """The edits whose values a request holds."""
    inputs = showing.inputs_at(exchange, _RECENT)
    if not inputs:
        return []
    texts = texts_of(exchange)
    whole = "\n".join(texts)
    names = {name for part in parts_of(exchange).values() if isinstance(part, dict) for name in part}
    page = exchange.page.index if exchange.page else 0
    return [
        one
        for one in inputs
        if any(text in texts or (is_distinctive(text) and text in whole) for text in one.texts)
        or (one.field.name in names and one.page >= page)
    ]


def _shown_names(submit: Submit) -> set[str]:
    return {one.name for one in submit.fields if one.type != "hidden"}


def _was_refused(exchange: Exchange) -> bool:
    if exchange.status >= 400:
        return True
    if isinstance(data := exchange.data, dict):
        said = f"{data.get('status')}".lower()
        failed = data.get("ok") is False or data.get("success") is False or said.startswith(("error", "fail"))
        return failed or any(data.get(key) for key in ("error", "errors", "errorMessage"))
    before = exchange.page and exchange.page.document
    if not (exchange.submit and exchange.document and before) or exchange.redirected:
        return False
    names = _shown_names(exchange.submit)
    is_back = names and any(names <= set(form) for form in exchange.document.controls.values())
    return bool(is_back and exchange.document.errors - before.errors)


def _is_retry(earlier: Exchange, later: Exchange, typed: list[Input]) -> bool:
    """Whether a form came back, and went again with all that had been typed into it."""
    if not (earlier.submit and later.submit and later.page is earlier):
        return False
    if path_of(earlier.url) != path_of(later.url) or _shown_names(earlier.submit) != _shown_names(later.submit):
        return False
    filled = {name for name, value in later.submit.entries if value}
    return not earlier.redirected or all(one.field.name in filled for one in typed if one.texts)


def _only_leads_on(exchange: Exchange, writes: Iterable[Exchange]) -> bool:
    """Whether a script went to the next page with a form that holds only the address, once the task was sent."""
    submit = exchange.submit
    if not submit or submit.button or not exchange.redirected:
        return False
    values = [path_of(f"{value}") for name, value in submit.entries if not is_token_name(name)]
    is_bare = values == [path_of(exchange.final_url)]
    return is_bare and any(one.page is exchange.page and 0 < exchange.at - one.at < 10_000 for one in writes)


def _fields(inputs: list[Input]) -> set[tuple[int, str]]:
    return {(one.page, one.id) for one in inputs}


def _trails_form(exchange: Exchange, inputs: list[Input], submitted: dict[int, list[Input]]) -> bool:
    """Whether a script sent a form's text again, as to save a draft, while that form was already on its way."""
    in_form = submitted.get(id(exchange.gesture), [])
    return bool(inputs) and not exchange.submit and _fields(inputs) <= _fields(in_form)


def select(showing: Showing) -> Selection:
    """Also notes in `showing` which requests only read."""
    selection = Selection()
    typed: dict[Exchange, list[Input]] = {}
    for exchange in showing.exchanges:
        is_own = origin_of(exchange.url) in showing.origins
        if exchange.via == "beacon" or not _REPORTS.isdisjoint(words(path_of(exchange.url))[-3:]):
            selection.left_out += exchange.via != "page"
            if exchange.via not in ("page", "form"):
                continue
        if surely_reads(exchange):
            if is_own and exchange.method != "OPTIONS":
                showing.reads.add(exchange)
                selection.unsure += [exchange] * _may_act(showing, exchange)
        elif is_own:
            typed[exchange] = carried(showing, exchange)
        elif isinstance(exchange.gesture, Click | Submit) and carried(showing, exchange):
            selection.foreign = exchange
    counts = Counter(exchange.shape for exchange in typed)
    unprompted = {exchange.shape for exchange in typed if not exchange.gesture}
    submitted = {id(exchange.submit): inputs for exchange, inputs in typed.items() if exchange.via == "form"}
    #: Of the writes that come later and are kept.
    sent: set[tuple[int, str]] = set()
    targets: set[tuple[str, str]] = set()
    following: Exchange | None = None
    for exchange, inputs in reversed(typed.items()):
        verbs, fields = verbs_of(exchange), _fields(inputs)
        is_form = exchange.via == "form" or bool(exchange.submit)
        is_repeated = bool(fields) and fields <= sent
        is_chore = not _CHORES.isdisjoint(verbs) or (counts[exchange.shape] > 1 and exchange.shape in unprompted)
        if _only_leads_on(exchange, typed) or _trails_form(exchange, inputs, submitted):
            pass
        elif following and _is_retry(exchange, following, inputs):
            following = exchange
        elif _was_refused(exchange):
            if (fields or is_form) and not selection.writes and _DRAFTS.isdisjoint(verbs) and not is_chore:
                selection.refused = selection.refused or exchange
        elif exchange.method == "POST" and _may_read(exchange, verbs, inputs):
            showing.reads.add(exchange)
            if _DRAFTS.isdisjoint(verbs) or not is_repeated:
                selection.unsure.append(exchange)
        elif not is_form and is_repeated and (is_chore or _is_redone(exchange, targets)):
            pass
        elif is_form or fields or (exchange.gesture and not is_chore):
            selection.writes.insert(0, exchange)
            if not is_form and (is_repeated or not fields or (exchange.method, exchange.url) in targets):
                selection.doubtful.add(exchange)
            sent |= fields
            targets.add((exchange.method, exchange.url))
            following = exchange if is_form else following
            continue
        selection.left_out += 1
    if len(selection.writes) == 1:
        selection.doubtful.clear()
    return selection


def _is_from_search_box(exchange: Exchange, inputs: list[Input]) -> bool:
    gesture = exchange.gesture
    pressed = gesture.text if isinstance(gesture, Click) else ""
    pressed = gesture.button.label if isinstance(gesture, Submit) and gesture.button else pressed
    if pressed:
        return bool(inputs) and len(pressed) < 20 and bool(_SEARCH_WORDS.match(pressed))
    boxes = [one.field.type == "search" or _SEARCH_WORDS.match(one.label) for one in inputs]
    return bool(boxes) and all(boxes) and not isinstance(gesture, Click)


def _may_read(exchange: Exchange, verbs: set[str], inputs: list[Input]) -> bool:
    if (_SEARCHES | _DRAFTS).isdisjoint(verbs) and not _is_from_search_box(exchange, inputs):
        return False
    # A name such as `list` or `draft` is also that of a thing that can be made.
    makes = not verbs.isdisjoint(_ACTS | _MAKES)
    return not (makes or exchange.status == 201 or exchange.redirected)


def _is_redone(exchange: Exchange, targets: set[tuple[str, str]]) -> bool:
    """Whether it was sent while the person typed, or a later request put the same record again."""
    replaces = exchange.method in ("PUT", "PATCH") and (exchange.method, exchange.url) in targets
    return replaces or (isinstance(exchange.gesture, Edit) and exchange.encoding not in ("multipart", "file"))
