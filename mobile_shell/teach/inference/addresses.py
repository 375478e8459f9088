"""The parts of an address that name a record, which become arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urljoin

from mobile_shell.teach.inference.current import target_of
from mobile_shell.teach.inference.decisions import AGENT_GIVES, ARGUMENT, Decider, fixed
from mobile_shell.teach.inference.exchanges import VERB_KEYS, Exchange, origin_of, path_of, query_of, segments_of
from mobile_shell.teach.inference.markup import having, line, served_values
from mobile_shell.teach.inference.names import (
    UUID,
    is_distinctive,
    is_id_name,
    is_token_name,
    likeness,
    singular,
    slug,
    stems,
    vocabulary,
    words,
)
from mobile_shell.teach.inference.parameters import BY_LABEL, converted, of_input, of_record, title_of
from mobile_shell.teach.inference.plan import Parameter, Part, Plan, Source, refusal
from mobile_shell.teach.inference.recording import Click
from mobile_shell.teach.inference.selectors import anchor_of
from mobile_shell.teach.inference.showing import Input, Showing
from mobile_shell.teach.inference.slots import VERBS, Slot, id_in, noun_of, slots_of, texts_of
from mobile_shell.teach.inference.traces import in_answers, in_page, in_stores, in_writes, nonce
from pagewire.adapters import literal
from pagewire.wording import Text


def noun_for(slot: Slot) -> str:
    named = [word for word in words(slot.name) if stems(word)]
    return " ".join(named) or noun_of(segments_of(slot.exchange.url))


def _ids_in(address: str) -> Iterator[tuple[str, str]]:
    for part in address, "//app/" + address.partition("#")[2].lstrip("!/"):
        segments = segments_of(part)
        yield from ((found.noun, found.value) for place in range(len(segments)) if (found := id_in(segments, place)))
        for name, value in query_of(part):
            if value and (is_id_name(name) or value.isdigit()):
                yield " ".join(word for word in words(name) if stems(word)) or noun_of(segments), value


def opened(exchange: Exchange) -> list[tuple[str, str]]:
    """The kind and the id of each record that a request's own path, or the address on screen, names."""
    own = origin_of(exchange.url) + path_of(exchange.url)
    return [*_ids_in(own), *_ids_in(exchange.route)]


def check_key(exchange: Exchange, key: str) -> None:
    """A tool fills in values and no names, so with a record's id in a name it would always write to the shown one."""
    ids = {value for _, value in opened(exchange) if len(value) > 1 or value == key}
    if UUID.fullmatch(key) or not ids.isdisjoint([key, *re.findall(r"(?<=\[)\w+(?=\])", key)]):
        raise refusal(
            "The page puts the record's id into a field's name, where a tool cannot put another.",
            "页面把记录编号写进了字段名，工具无法换成其他编号。",
        )


def record(slot: Slot, noun: str, *, sure: bool, named: bool = False) -> Source:
    parameter = of_record(noun, slot.text, named=named)
    return Source(ARGUMENT, AGENT_GIVES, lambda plan: converted(plan, parameter, slot), sure)


def _names_it_otherwise(slot: Slot, noun: str) -> bool:
    exchange = slot.exchange
    is_under = slot.text in segments_of(exchange.url) and not target_of(exchange)
    return is_under or any(one.text == slot.text and likeness(one.name, noun) for one in slots_of(exchange))


def as_opened(slot: Slot) -> Iterator[Source]:
    """A value that is the id of the record on screen."""
    found = [noun for noun, value in reversed(opened(slot.exchange)) if value == slot.text]
    for noun in sorted(found, key=lambda noun: -likeness(slot.name, noun)):
        # In a request about something under the record, `id` may be that thing's.
        is_bare = is_id_name(slot.name) and not stems(slot.name) and not _names_it_otherwise(slot, noun)
        sure = likeness(slot.name, noun) > 0 or is_bare or (is_distinctive(slot.text) and is_id_name(slot.name))
        label = Text(f"The id of the {noun or 'record'} that is open", f"当前打开的记录（{noun}）的编号")
        yield replace(record(slot, noun, sure=sure), id=f"record:{noun}", label=label)


def _link_before(showing: Showing, slot: Slot) -> tuple[Exchange, Click] | None:
    """The link that first led to a segment, and the request that it made."""
    for exchange in showing.sources(slot.exchange)[::-1], [slot.exchange]:
        for one in exchange:
            click = one.gesture
            if isinstance(click, Click) and click.href and slot.text in segments_of(click.href):
                return one, click
    return None


def _just_made(showing: Showing, slot: Slot, segment: str) -> Iterator[Source]:
    """The person made a record, and then opened it by its name in a list."""
    found = _link_before(showing, replace(slot, value=segment))
    if not found or not (page := showing.screen_of(found[0])) or not page.document:
        return
    opener, click = found
    made = [step for step in showing.steps if step.index < opener.index and step not in showing.reads]
    typed = [one for step in made for one in showing.inputs_at(step) if one.text in texts_of(step)]
    named = next((one for one in typed if one.text == line(click.text)), None)
    links = [one for one in page.document.tagged("a") if urljoin(page.final_url, one.get("href")) == click.href]
    anchors = [
        anchor[1] for one in links if named and one.text == named.text and (anchor := anchor_of(page.document, one))
    ]
    if named and anchors:
        segments = [one for one in segments_of(click.href) if one]
        place = segments.index(segment) - len(segments)

        def build(plan: Plan) -> str:
            where = [{"equals": plan.argument(of_input(named))}]
            reading = {"rows": f"{anchors[-1]} a", "where": where, "attribute": "href", "segment": place}
            return plan.take(page, f"new {slot.name}", reading)

        yield Source("made:link", Text("The one that an earlier step made", "前面的步骤生成的那一个"), build, sure=True)


def is_own_value(exchange: Exchange, text: str) -> bool:
    """Whether an answer is one record, which has the text in a field that people fill in."""
    if exchange.document:
        fields = (one for one, name in exchange.document.by_value.get(text, []) if name == "value")
        return any(one.tag == "input" and one.get("type") in ("", "text", "email") for one in fields)
    own = (path for path in exchange.paths.get(text, [])[:20] if all(isinstance(key, str) for key in path))
    return any(len(path) < 3 and path[-1] not in ("type", "kind", "object", "model", "__typename") for path in own)


def _is_acted_on(slot: Slot) -> bool:
    """Whether a segment stands where addresses have a record: before what is done to it, and after a plural."""
    segments, place = segments_of(slot.exchange.url), int(slot.place[1])
    kind, rest = "".join(segments[place - 1 : place]), words(" ".join(segments[place + 1 :]))
    is_changed = rest[0] in _CHANGES if rest else slot.exchange.method in ("PUT", "PATCH", "DELETE")
    return is_changed and (singular(kind) != kind or bool(re.search(r"[\d.]", slot.text) and rest))


def _holds_others(slot: Slot) -> bool:
    """Whether a segment is one of a kind, with more under it, as in `projects/website/issues`."""
    segments, place = segments_of(slot.exchange.url), int(slot.place[1])
    kind, under = "".join(segments[place - 1 : place]), "".join(segments[place + 1 : place + 2])
    if singular(kind) == kind or not under:
        return False
    document = slot.exchange.document
    is_heading = document and any(slug(one) == slug(slot.text) for one in document.headings)
    return bool(is_heading or (singular(under) != under and stems(under)))


def _is_the_action(showing: Showing, slot: Slot) -> bool:
    """Whether a segment before the record's has the words of the task's button, such as "Move page"."""
    submit = showing.steps[-1].submit
    pressed = set(words(submit.button.label)) if submit and submit.button else set()
    is_last = not any(segments_of(slot.exchange.url)[int(slot.place[1]) + 1 :])
    return len(pressed) > 1 and pressed <= set(words(slot.text)) and not is_last


def _is_name(showing: Showing, slot: Slot, prefix: str) -> bool:
    """Whether the app shows a segment as something's name, which a fixed part of its addresses is not."""
    text = slot.text
    if not text or VERBS.issuperset(words(text)):
        return False
    if _is_the_action(showing, slot):
        return False
    if "@" in text[1:] or _is_acted_on(slot) or _holds_others(slot):
        return True
    # A short random id may look like a word with a digit in it.
    if not re.fullmatch(r"[\w.@-]+", text, re.A) or (len(text) > 6 and re.search(r"\d[A-Za-z]", text)):
        return True

    def names(shown: str) -> bool:
        return text in re.split(r"\s*/\s*", shown) or ("-" in text and slug(shown) == text.lower())

    if any(names(line(click.text)) for _, click in showing.clicks_before(slot.exchange)):
        return True
    for source in (slot.exchange, *showing.sources(slot.exchange)):
        is_list = path_of(source.url).rstrip("/") == prefix.rpartition("/")[0]
        if is_list or (path_of(source.url) + "/").startswith(prefix + "/") or source is slot.exchange.page:
            keys = [f"{path[-1]}" for path in source.paths.get(text, [])[:20]]
            if any(key in _NAMING or is_id_name(key) for key in keys):
                return True
            if (source.document or path_of(source.url).rstrip("/") == prefix) and is_own_value(source, text):
                return True
            if not (document := source.document):
                continue
            links = (one for one in document.tagged("a") if one.get("href").rstrip("/").endswith(prefix))
            fields = (
                named[name] for named in document.controls.values() for name in named if words(name)[-1:] in _TITLES
            )
            if any(names(one.text) for one in links) or any(
                slug("".join(served_values(one))) == text for one in fields
            ):
                return True
    return False


_TITLES = [("name",), ("title",), ("slug",)]
_NAMING = vocabulary("name title key login username handle code")
_CHANGES = vocabulary("edit change update delete remove destroy")


def _came_with(showing: Showing, typed: Input, slot: Slot) -> bool:
    """Whether a segment was unknown until something was typed."""
    page = slot.exchange.page
    on_page = page and f"/{slot.text}" in page.text and page.index < typed.index
    return typed.index < showing.first_seen.get(slot.text, slot.exchange.index) and not on_page


def _segment(decider: Decider, exchange: Exchange, segments: list[str], place: int) -> str:
    showing, segment = decider.plan.showing, segments[place]
    found = id_in(segments, place)
    noun = found.noun if found else noun_of(segments[:place])
    whole = Slot(exchange, ("path", place), noun, segment)
    made = [*in_writes(showing, whole), *_just_made(showing, whole, segment)] if segment else []
    for one in showing.inputs_at(exchange) if segment else ():
        if one.text == segment and _came_with(showing, one, whole) and (not found or exchange.method == "GET"):
            label = Text(f"What I gave in “{one.label}”", f"我在“{one.label}”中填写的内容")
            sure = not found and not VERBS.issuperset(words(segment))
            made.append(Source(f"input:{one.id}", label, partial(Plan.argument, parameter=of_input(one)), sure))
    if not found:
        # A word that was in an address before the task made anything is one of the app's own.
        made = [
            one
            for one in made
            if one.id.startswith("input") or showing.first_seen.get(segment, 0) > showing.steps[0].index
        ]
        prefix = "/".join(path_of(exchange.url).split("/")[: place + 2])
        is_name = _is_name(showing, whole, prefix)
        selves = [replace(one, sure=False) for one in _selves(showing, whole)] if segment else []

        def keep(plan: Plan) -> str:
            plan.places += [segment] * (is_name and segment not in plan.places)
            return quote(segment, safe="@:,;=+$!*'()")

        always = replace(fixed(whole, sure=not (is_name or selves or made)), build=keep)
        whole = replace(
            whole,
            name=noun_of(segments[place - 1 : place]) if segments[place - 1 : place] != [noun] or place > 1 else "",
        )
        question = Text(
            f"You worked in “{segment}”. Is it always that one, or should the agent say which?",
            f"你是在“{segment}”中操作的。始终是它，还是由智能体指定？",
        )
        named = record(whole, whole.name, sure=False, named=True)
        kept = [] if any(_came_with(showing, one, whole) for one in showing.echoed(segment, exchange)) else [always]
        return f"{decider.decide(whole, [*made, *selves, *kept, named], question)}"
    if any(one.sure for one in made):
        return f"{decider.decide(whole, made)}"
    slot = Slot(exchange, ("path", place), f"{noun} id", found.value)
    sources = [*made, *(in_writes(showing, slot) if found.value != segment else ())]
    on_screen = list(_ids_in(exchange.route))
    if exchange.via != "page" and on_screen and (noun, found.value) not in on_screen:
        sources += [one for one in (*in_page(showing, slot), *in_answers(showing, slot)) if one.sure]
    sources += [
        replace(one, sure=False) for one in _selves(showing, slot) if likeness(noun, "user account profile member")
    ]
    if exchange.method == "PUT" and len(found.value) > 15 and not _was_seen(showing, slot):
        sources.append(replace(nonce(slot), sure=False))
    question = Text(
        f"You worked on the {noun or 'record'} “{found.value}”. Which one should the tool work on?",
        f"你操作的是记录“{found.value}”（{noun}）。工具应该操作哪一个？",
    )
    return (
        f"{found.before}{decider.decide(slot, [*sources, record(slot, noun, sure=not sources)], question)}{found.after}"
    )


def _selves(showing: Showing, slot: Slot) -> list[Source]:
    found = (*in_stores(slot), *in_page(showing, slot), *in_answers(showing, slot))
    return [one for one in found if one.id.startswith("self:")]


def _was_seen(showing: Showing, slot: Slot) -> bool:
    return slot.text in slot.exchange.route or any(slot.text in one.text for one in showing.sources(slot.exchange))


def path_template(decider: Decider, exchange: Exchange) -> str:
    segments = segments_of(exchange.url)
    origin = origin_of(exchange.url)
    path = "/".join(_segment(decider, exchange, segments, place) for place in range(len(segments)))
    return f"{'' if origin == decider.plan.showing.origin else origin}/{path}"


def by_link(showing: Showing, slot: Slot) -> Source | None:
    """A filter that the person set by pressing one of several links."""
    click, page = slot.exchange.gesture, showing.screen_of(slot.exchange)
    if not isinstance(click, Click) or not page or not page.document or len(slot.place) != 2:
        return None
    added = set(query_of(click.href)) - set(query_of(slot.exchange.route))
    mark = f"{slot.name}="
    if added != {(slot.name, slot.text)} or sum(mark in one.get("href") for one in page.document.tagged("a")) < 2:
        return None
    parameter = Parameter(
        ("link", slot.name), re.sub(" (exact|eq)$", "", title_of(slot)), shown=line(click.text), description=BY_LABEL
    )

    def build(plan: Plan) -> str:
        where = [{"equals": plan.argument(parameter)}]
        rows = f"a{literal(having('href', mark, '*='))}"
        return plan.take(page, slot.name, {"rows": rows, "where": where, "attribute": "href", "parameter": slot.name})

    return Source(ARGUMENT, AGENT_GIVES, build)


def token_of_link(showing: Showing, slot: Slot) -> Source | None:
    """A token in a link that acts. Each record's link may have its own."""
    click, pair = slot.exchange.gesture, (slot.name, slot.text)
    is_token = is_token_name(slot.name) or "nonce" in slot.name.lower()
    if not is_token or not isinstance(click, Click) or pair not in query_of(click.href):
        return None
    for page in showing.markup_at(slot.exchange):
        assert page.document
        if not any(pair in query_of(one.get("href")) for one in page.document.tagged("a")):
            continue

        def build(plan: Plan, page: Exchange = page) -> str:
            def condition(name: str, value: str) -> Part:
                one = Slot(slot.exchange, ("query", name), name, value)
                parameter = of_record(noun_for(one), value)
                wanted = plan.argument(parameter) if plan.has_argument(parameter.identity) else literal(value)
                return {"attribute": "href", "parameter": name, "equals": wanted}

            where = [
                condition(name, value)
                for name, value in query_of(slot.exchange.url)
                if value and (is_id_name(name) or value.isdigit() or name.lower() in VERB_KEYS)
            ]
            links = f"a{literal(having('href', f'{slot.name}=', '*='))}"
            found = {"rows": links, "where": where} if where else {"select": links}
            return plan.take(page, slot.name, found | {"attribute": "href", "parameter": slot.name, "secret": True})

        return Source("link", Text("What the link has at the time", "链接当时的值"), build, sure=True)
    return None
