"""Explains the values of a request that only reads."""

import re

from mobile_shell.teach.inference.addresses import by_link, is_own_value, noun_for, record
from mobile_shell.teach.inference.current import KEEP
from mobile_shell.teach.inference.decisions import argument, fixed, left_out
from mobile_shell.teach.inference.exchanges import Exchange
from mobile_shell.teach.inference.names import (
    is_distinctive,
    is_id_name,
    looks_random,
    mentions,
    slug,
    vocabulary,
    words,
)
from mobile_shell.teach.inference.plan import Plan, Source
from mobile_shell.teach.inference.recording import Click
from mobile_shell.teach.inference.slots import VERBS, Slot
from mobile_shell.teach.inference.traces import nonce

_PAGING = vocabulary(
    "page pages p pagesize size limit offset per start startwith count first last take skip top rows length draw sort "
    "order o v version tab step depth max popup"
)
_LAYOUT = vocabulary("template view mode layout format lang locale theme controller module type")
SEARCH_TERMS = vocabulary("q query search term keyword keywords filter s text")


def searched_for(plan: Plan, slot: Slot) -> Source | None:
    """In a request that lists choices, the part of a label that was typed to find it."""
    label, template = plan.searches.get(slot.exchange, ("", ""))
    if not label or not isinstance(slot.value, str):
        return None
    typed = {one.text for one in plan.showing.recent_inputs(slot.exchange, 20)}
    is_term = mentions(slot.name, SEARCH_TERMS) or (slot.text in typed and is_distinctive(slot.text))
    if not is_term or slot.text.lower() not in label.lower():
        return None
    return Source("searched", KEEP, lambda _: template, sure=True)


def for_read(plan: Plan, slot: Slot) -> list[Source]:
    """What a page adds to a read cannot harm, so only what may name a record is asked about."""
    click = slot.exchange.gesture
    # On the way to a form, a link such as "New" is no choice. One that shows its own value is.
    may_choose = slot.exchange in plan.showing.steps or (
        isinstance(click, Click) and slug(click.text) == slug(slot.text) and slug(slot.text) not in VERBS
    )
    may_choose = may_choose and not is_id_name(slot.name) and not mentions(slot.name, _PAGING)
    if may_choose and (link := by_link(plan.showing, slot)):
        return [link, fixed(slot)]
    if plan.showing.echoed(slot.text, slot.exchange):
        return [argument(slot), left_out()]
    is_number = slot.text.isdigit() and not mentions(slot.name, _PAGING) and slot.exchange.via != "form"
    if (is_id_name(slot.name) and slot.exchange.via != "form") or is_number:
        is_opened = slot.exchange.via == "page" or (isinstance(click, Click) and slot.text in click.data.values())
        return [record(slot, noun_for(slot), sure=is_opened and is_id_name(slot.name)), fixed(slot)]
    if looks_random(slot.text) or plan.quotes_typing(slot.text) or re.fullmatch(r"0\.\d{8,}", slot.text):
        return [left_out(sure=slot.text.startswith("0.") or nonce(slot).sure), argument(slot)]
    return [fixed(slot, sure=not _may_name(plan, slot)), argument(slot)]


def _may_name(plan: Plan, slot: Slot) -> bool:
    """Whether a value may say which record is read."""
    exchange, text = slot.exchange, slot.text
    # `p` is a page's number in some apps, and a record's in others.
    is_layout = mentions(slot.name, (_PAGING | _LAYOUT) - {"p"})
    if is_layout or slot.is_blank or text == "true" or VERBS.issuperset(words(text)) or exchange.via == "form":
        return False
    if exchange.via == "page" and not plan.showing.reads.issuperset(plan.showing.steps):
        return True
    return _is_heading(exchange, text) or is_own_value(exchange, text)


def _is_heading(exchange: Exchange, text: str) -> bool:
    document, name = exchange.document, re.escape(text.replace("_", " "))
    return bool(document and text[1:] and any(re.search(rf"\b{name}\b", one, re.I) for one in document.headings))
