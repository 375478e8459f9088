"""Values that the page had from somewhere: its cookies, storage and markup, an earlier answer, or the clock."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from mobile_shell.teach.inference.dates import dates_in
from mobile_shell.teach.inference.exchanges import Exchange, json_in, nodes, pointer, query_of, segments_of, text_of
from mobile_shell.teach.inference.markup import Document, having
from mobile_shell.teach.inference.names import (
    NONCE,
    PERSON,
    UUID,
    is_distinctive,
    is_id_name,
    is_token_name,
    likeness,
    looks_random,
    mentions,
    vocabulary,
)
from mobile_shell.teach.inference.parameters import typed_like
from mobile_shell.teach.inference.plan import Part, Plan, Source
from mobile_shell.teach.inference.selection import carried
from mobile_shell.teach.inference.selectors import holder_of, in_row
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot, id_in, name_at, noun_of, slots_of, texts_of
from pagewire.adapters import literal
from pagewire.wording import Text

SIGNED_IN = Text("Whoever is signed in", "当前登录的人")
_SELF = vocabulary("me self whoami current session profile account viewer auth signed logged")
_VERSIONS = vocabulary("version revision rev etag match lock")
_CLOCKS = vocabulary("t ts time timestamp now at created updated modified sent")
_MAX_PLACES = 20
#: Milliseconds by which a page's reading of the clock may come before its request.
_RECENTLY = 120_000


def _is_self(slot: Slot, *names: str) -> bool:
    """Whether a value that names a person stands where an app says who is signed in."""
    is_person = mentions(slot.name, PERSON) or slot.place[0] == "path"
    return is_person and any(mentions(name, _SELF) or name.lower() in ("user", "user id") for name in names)


def _is_specific(showing: Showing, exchange: Exchange) -> bool:
    """Whether a request names a record, or carries what the person gave."""
    segments = segments_of(exchange.url)
    in_path = any(id_in(segments, place) for place in range(len(segments)))
    return in_path or any(is_id_name(slot.name) for slot in slots_of(exchange)) or bool(carried(showing, exchange))


def _source(slot: Slot, where: str, name: str, reading: Part, exchange: Exchange | None = None, *more: str) -> Source:
    """`name` is what the value is called where it was found."""
    is_secret = is_token_name(slot.name) or is_token_name(name) or "nonce" in slot.name.lower()
    alike = likeness(slot.name, name)
    is_self = _is_self(slot, name, *more)
    is_key = is_id_name(slot.name) or mentions(slot.name, _VERSIONS)
    # `issue-repo-id` is half like `issue_id`, and both may be 1.
    enough = 0.5 if is_distinctive(slot.text) else 1
    sure = looks_random(slot.text) or (is_secret and len(slot.text) > 7) or (is_key and alike >= enough)
    # What a browser keeps, or a general answer, may only say which record was open last.
    is_loose = not exchange or where == "general"
    sure = sure and (is_secret or slot.place[0] == "headers" or not is_loose)
    sure = sure or (is_self and (is_distinctive(slot.text) or alike > 0))
    reading = reading | (typed_like(slot) if not is_secret else {"secret": True} if exchange else {})

    def build(plan: Plan) -> str:
        return plan.take(exchange, slot.name, reading) if exchange else plan.value(slot.name, reading)

    label = SIGNED_IN if is_self else Text(f"What the app has as “{name}” at the time", f"应用当时的“{name}”")
    return Source(f"{'self' if is_self else where}:{name}", label, build, sure)


def _is_worth(slot: Slot, *names: str) -> bool:
    return is_distinctive(slot.text) or likeness(slot.name, *names) > 0 or _is_self(slot, *names)


def in_stores(slot: Slot) -> Iterator[Source]:
    if not (stores := slot.exchange.stores):
        return
    for name, value in stores.cookies.items():
        if slot.text in (value, unquote(value)) and name and _is_worth(slot, name):
            yield _source(slot, "cookie", name, {"cookie": name})
    for kind, store in (("localStorage", stores.local), ("sessionStorage", stores.session)):
        for key, value in store.items():
            # A key with a session's or a user's id in it is another for the next one.
            if not key or slot.text not in value or any(map(looks_random, re.split(r"[.:_]", key))):
                continue
            if slot.text == value and _is_worth(slot, key):
                yield _source(slot, kind, key, {kind: key})
            for path, part in nodes(slot.text if value == f'"{slot.text}"' else json_in(value)):
                name = name_at(path, key)
                if (
                    text_of(part) == slot.text
                    and all(isinstance(one, str) for one in path)
                    and _is_worth(slot, name, key)
                ):
                    yield _source(slot, kind, name, {kind: key, "json": literal(pointer(path))}, None, key)


def _in_scripts(document: Document, text: str) -> Iterator[tuple[str, Part]]:
    """Where a script, or an attribute that holds JSON, gives the value a name."""
    holders = [("script", "", one.source) for one in document.tagged("script")]
    holders += [
        (f"[{name}]", name, one.get(name)) for name in ("hx-headers",) for one in document.by_attribute.get(name, [])
    ]
    for selector, attribute, source in holders:
        for found in list(re.finditer(re.escape(text) + r"""(["',;}\s])""", source))[:_MAX_PLACES]:
            before = source[max(0, found.start() - 80) : found.start()]
            named = re.search(r"""(?<![\w$-])([A-Za-z_$][\w$-]*)["']?\s?[:=,]\s?["']?$""", before)
            if named and sum(other.count(named[0]) for _, _, other in holders) == 1:
                where = {"select": selector} | ({"attribute": attribute} if attribute else {})
                yield named[1], where | {"after": named[0], "before": found[1]}


def in_page(showing: Showing, slot: Slot) -> Iterator[Source]:
    page = showing.screen_of(slot.exchange)
    for exchange in reversed(showing.markup_at(slot.exchange)):
        document = exchange.document
        assert document
        for element, attribute in document.by_value.get(slot.text, [])[:_MAX_PLACES]:
            name = attribute[5:] if attribute.startswith("data-") else element.get("name") or element.get("id")
            if attribute == "id" or element.tag in ("option", "button") or not _is_worth(slot, name):
                continue
            if element.tag == "meta" and element.get("name") and is_token_name(name) and exchange is page:
                yield _source(slot, "meta", name, {"meta": name})
            elif (is_token_name(name) or not in_row(element)) and (selector := holder_of(document, element, attribute)):
                yield _source(slot, "page", name, {"select": selector, "attribute": attribute}, exchange)
        for name, reading in _in_scripts(document, slot.text):
            if _is_worth(slot, name):
                yield _source(slot, "script", name, reading, exchange)


def in_addresses(showing: Showing, slot: Slot) -> Iterator[Source]:
    """A value in the query of an address that the record's page gave its script."""
    page = showing.screen_of(slot.exchange)
    if slot.place[0] != "query" or not page or not page.document or slot.text not in segments_of(page.url):
        return
    mark = f"/{segments_of(slot.exchange.url)[-1]}?"
    for attribute, holders in page.document.by_attribute.items():
        values = {dict(query_of(one.get(attribute))).get(slot.name) for one in holders if mark in one.get(attribute)}
        if values == {slot.text} and re.fullmatch(r"[a-z\d-]+", attribute):
            reading = {"select": literal(having(attribute, mark, "*=")), "attribute": attribute, "parameter": slot.name}
            yield _source(slot, "address", slot.name, reading, page)


def in_answers(showing: Showing, slot: Slot) -> Iterator[Source]:
    """What a read gave, outside any list: an item's place in a list is not the same next time."""
    for exchange in showing.sources(slot.exchange):
        if exchange not in showing.reads or slot.text in texts_of(exchange):
            continue
        noun = noun_of(segments_of(exchange.url))
        for path in exchange.paths.get(slot.text, [])[:_MAX_PLACES]:
            where = "answer" if _is_specific(showing, exchange) else "general"
            name = name_at(path, noun)
            around = (noun, *map(str, path[:1])) if len(path) < 3 and not re.search(r"\d", exchange.url[-8:]) else ()
            if all(isinstance(key, str) for key in path) and _is_worth(slot, name, *around):
                yield _source(slot, where, name, {"json": literal(pointer(path))}, exchange, *around)
        for name, value in exchange.answer_headers.items():
            if value == slot.text and (name == "etag" or is_token_name(name)):
                source = _source(slot, "header", name, {"header": name}, exchange)
                yield Source(source.id, source.label, source.build, sure=True)


def _in_address(address: str, text: str) -> Iterator[tuple[str, Part]]:
    segments = segments_of(address if "//" in address else f"//app/{address.lstrip('/')}")
    named = [one for one in segments if one]
    for place, segment in enumerate(named):
        if segment == text:
            yield noun_of(named[: place + 1] if not text.isdigit() else named[:place]), {"segment": place - len(named)}
    yield from ((name, {"parameter": name}) for name, value in query_of(address) if value == text)


def _between(answer: str, text: str) -> Part | None:
    """Finds a key in an answer that is a script or markup, by the words before its quotes."""
    start = answer.find(text) if len(text) > 15 and " " not in text else -1
    # A number before it may be the next record's.
    lead = re.search(r"""[^\d\n]{3,40}(["'])$""", answer[max(0, start - 41) : max(0, start)])
    if not lead or not answer.startswith(lead[1], start + len(text)) or answer.find(lead[0]) + len(lead[0]) != start:
        return None
    return {"after": lead[0], "before": lead[1]}


def in_writes(showing: Showing, slot: Slot) -> Iterator[Source]:
    """What an earlier step of the task made."""
    for exchange in reversed(showing.steps):
        if exchange.index >= slot.exchange.index or exchange in showing.reads:
            continue
        noun = noun_of(segments_of(exchange.url))
        found: list[tuple[str, Part]] = [
            (name_at(path, noun), {"json": literal(pointer(path))})
            for path in exchange.paths.get(slot.text, [])[:_MAX_PLACES]
            if not any(isinstance(key, int) and key for key in path)
        ]
        if exchange.text.strip() == slot.text:
            found.append((noun, {"json": ""} if slot.text.isdigit() else {"text": True}))
        elif exchange.data is None and (around := _between(exchange.text, slot.text)):
            found.append((noun, around))
        addresses: list[tuple[str, Part]] = [(exchange.answer_headers.get("location", ""), {"header": "location"})]
        addresses += [(exchange.final_url, {"address": True})] if exchange.redirected else []
        addresses += [
            (text, {"json": literal(pointer(paths[0]))})
            for text, paths in exchange.paths.items()
            if re.match(r"https?://|/", text) and len(paths[0]) < 3
        ]
        found += [(name, start | part) for text, start in addresses for name, part in _in_address(text, slot.text)]
        is_new = slot.text not in texts_of(exchange)
        for name, reading in found:
            alike = likeness(slot.name, name)
            is_own = reading.get("json", "").lower().endswith(("/id", "/uuid", "/pk")) or "json" not in reading
            if not (is_new or (alike and is_own and name.startswith(noun) and slot.text.isdigit())):
                continue
            is_id = slot.place[0] == "path" or is_id_name(slot.name) or is_own
            sure = looks_random(slot.text) or (is_id and (alike > 0 or is_distinctive(slot.text)))
            label = Text(f"The “{name}” that an earlier step made", f"前面的步骤生成的“{name}”")

            def build(plan: Plan, exchange: Exchange = exchange, reading: Part = reading) -> str:
                return plan.take(exchange, f"new {slot.name}", reading | typed_like(slot))

            yield Source(f"made:{name}", label, build, sure)


def numbers_upload(showing: Showing, slot: Slot) -> bool:
    """Whether it is the number of the row that the page adds to its form for an uploaded file."""
    if slot.exchange.encoding not in ("file", "multipart") or slot.text not in ("0", "1") or slot.exchange.submit:
        return False
    added = (one.name for step in showing.steps if step.submit for one in step.submit.fields)
    is_row = any(f"[{slot.text}]" in name and likeness(slot.name, name.partition("[")[0]) == 1 for name in added)
    return is_row and slot.text not in segments_of(slot.exchange.route)


def nonce(slot: Slot) -> Source:
    text = slot.text
    kind = "digits" if text.isdigit() else "hex" if re.fullmatch("[0-9a-f]+", text) else "letters"
    reading: Part = {"nonce": "uuid"} if UUID.fullmatch(text) else {"nonce": kind, "length": min(len(text), 256) or 1}
    if isinstance(slot.value, int | float):
        reading = {"nonce": "digits", "length": min(len(text), 9), "as": "number"}
    sure = mentions(slot.name, NONCE) or slot.name == "_" or (slot.place[0] == "headers" and kind != "digits")
    label = Text("A new random one each time", "每次随机生成一个新的")
    return Source("nonce", label, lambda plan: plan.value(slot.name, reading, text), sure)


def from_clock(showing: Showing, slot: Slot) -> Iterator[Source]:
    now = datetime.fromtimestamp(min(max(slot.exchange.at, 0), 4e12) / 1000, UTC)
    local = (now + timedelta(minutes=showing.zone)).replace(tzinfo=None)
    began = timedelta(milliseconds=_RECENTLY + slot.exchange.at - (slot.exchange.page or slot.exchange).at)
    for way in dates_in(slot.text, counts=True):
        age = local - way.local(showing.zone)
        if way.has_time and -timedelta(seconds=5) <= age <= began:
            label = Text("The time at which the tool runs", "工具运行时的时间")
            sure = age < timedelta(seconds=10) or slot.name == "_" or mentions(slot.name, _CLOCKS)
        elif not way.has_time and way.moment.date() == local.date():
            label, sure = Text("The day on which the tool runs", "工具运行当天的日期"), False
        else:
            continue
        reading: dict[str, Any] = {"now": True} | way.reading | typed_like(slot)
        yield Source("now", label, lambda plan: plan.value(slot.name, reading), sure)  # noqa: B023
        return
