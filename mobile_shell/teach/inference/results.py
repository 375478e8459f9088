"""For a task that only reads: which request found the answer, and which part of it that is."""

import re
from itertools import takewhile

from mobile_shell.teach.inference.exchanges import Exchange, Path, at, pointer
from mobile_shell.teach.inference.markup import Document, line
from mobile_shell.teach.inference.names import folded, mentions, vocabulary
from mobile_shell.teach.inference.plan import Part, Plan
from mobile_shell.teach.inference.recording import Pointed
from mobile_shell.teach.inference.selection import carried
from mobile_shell.teach.inference.showing import MAX_SOURCES, Showing
from pagewire.adapters import literal

_MAX_PIECES = 300
_MORE = vocabulary("next more total count cursor pages pagination paging")


def _pieces(document: Document) -> list[str]:
    texts = (
        line(child)
        for one in document.elements
        if one.tag != "script"
        for child in one.children
        if isinstance(child, str)
    )
    return list(dict.fromkeys(text for text in texts if text))


def _shared(exchange: Exchange, pieces: list[str]) -> int:
    own = set(_pieces(exchange.document)) if exchange.document else exchange.paths
    return sum(piece in own for piece in pieces)


def answering(showing: Showing) -> Exchange | None:
    """The request whose answer the person was looking at in the end."""
    reads = [one for one in showing.exchanges if one in showing.reads and one.status < 400]
    pages = [one for one in reads if one.via in ("page", "form")]
    since = [one for one in reads if not pages or one.index >= pages[-1].index][-MAX_SOURCES:]
    if not since:
        return None
    # A list is often loaded again with each key, and a page polls: what matters followed the last thing done.
    typed = [one for one in since if any(edit.until > len(showing.events) for edit in carried(showing, one))]
    if showing.pointed:
        pieces = _pieces(Document(showing.pointed.html))[:_MAX_PIECES]
        fitting = [one for one in since if _shared(one, pieces)]
        # Headings come from a description of the table, which may share more words with it than its few rows do.
        after = [
            one for one in fitting if typed and one.index >= typed[0].index and one.gesture is not typed[-1].gesture
        ]
        last = [one for one in fitting if one.route == fitting[-1].route]
        chosen = [one for one in typed if one in last and not after] or last
        if chosen:
            return max(chosen, key=lambda one: (_rows(one, pieces), _shared(one, pieces), one.index))
    prompted = typed or [one for one in since if one.gesture and one.text]
    last = [one for one in prompted if one.gesture is prompted[-1].gesture]
    return max(last, key=lambda one: (len(one.text), one.index), default=since[0])


def _rows(exchange: Exchange, pieces: list[str]) -> int:
    """How much of what was pointed at is data, and no name of a key."""
    if exchange.document:
        return _shared(exchange, pieces)
    keys = {f"{key}".replace("_", " ").lower() for paths in exchange.paths.values() for key in paths[0][-1:]}
    return sum(piece in exchange.paths and piece.lower() not in keys for piece in pieces)


def _in_data(exchange: Exchange, pointed: Pointed) -> Path:
    pieces = _pieces(Document(pointed.html))[:_MAX_PIECES]
    paths = [exchange.paths[piece][0] for piece in pieces if len(piece) > 2 and piece in exchange.paths]
    shared = tuple(keys[0] for keys in takewhile(lambda keys: len(set(keys)) == 1, zip(*paths, strict=False)))
    shared = shared[: next((place for place, key in enumerate(shared) if isinstance(key, int)), None)]
    is_plain = not isinstance(at(exchange.data, shared), dict | list)
    # What stands beside a list may say that it is only the first page.
    around = at(exchange.data, shared[:-1])
    is_paged = isinstance(at(exchange.data, shared), list) and shared and any(mentions(key, _MORE) for key in around)
    return shared[:-1] if is_paged or (is_plain and len(pieces) > 1) else shared


def result_of(plan: Plan, exchange: Exchange) -> Part:
    pointed = plan.showing.pointed
    if exchange.data is not None:
        return {"json": literal(pointer(_in_data(exchange, pointed))) if pointed else ""}
    if pointed and exchange.via in ("page", "form"):
        typed = [folded(one.text) for one in plan.showing.inputs if one.text[1:]]
        for selector in pointed.selectors:
            names = re.sub(r":nth-[a-z-]+\(\d+\)|\bh\d\b", "", selector)
            if not re.search(r"\d", names) and not any(text in folded(selector) for text in typed):
                # A search that finds nothing often has no table.
                return {"select": literal(selector), "text": True, "default": "Nothing was found."}
        plan.note(
            "That part of the page cannot be found again, so the answer is the whole page.",
            "无法再次找到页面的那一部分，因此结果是整个页面。",
        )
    return {"text": True}
