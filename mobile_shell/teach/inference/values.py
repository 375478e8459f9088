"""Explains the values in one request's query and body."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote_plus

from mobile_shell.teach.inference.addresses import as_opened, check_key, noun_for, record, token_of_link
from mobile_shell.teach.inference.credentials import credential, is_credential, is_secret, password
from mobile_shell.teach.inference.current import KEEP, Record, from_form, in_record, reading_of, record_of, target_of
from mobile_shell.teach.inference.dates import dates_in
from mobile_shell.teach.inference.decisions import Decider, argument, constant, fixed, left_out
from mobile_shell.teach.inference.exchanges import VERB_KEYS, Exchange, Path, path_of, query_of
from mobile_shell.teach.inference.names import (
    RETURN,
    is_distinctive,
    is_id_name,
    looks_random,
    mentions,
    stems,
    vocabulary,
)
from mobile_shell.teach.inference.plan import OMITTED, Part, Source, refusal, show_again
from mobile_shell.teach.inference.prefilled import prefill_of
from mobile_shell.teach.inference.reads import SEARCH_TERMS, for_read, searched_for
from mobile_shell.teach.inference.recording import Click, File
from mobile_shell.teach.inference.selection import graphql_of, verbs_of
from mobile_shell.teach.inference.slots import Slot, is_branch, slots_of
from mobile_shell.teach.inference.traces import (
    from_clock,
    in_addresses,
    in_answers,
    in_page,
    in_stores,
    in_writes,
    nonce,
    numbers_upload,
)
from mobile_shell.teach.inference.typed import Match, matches_of
from pagewire.adapters import literal

MAX_VALUES = 2000

_CHANGES = vocabulary("update edit modify change")
_PROTOCOL = frozenset(["jsonrpc", "__typename", "utf8", "_charset_", "commit", *VERB_KEYS])


class Values:
    def __init__(self, decider: Decider, exchange: Exchange, slots: list[Slot] | None = None) -> None:
        """`slots` are those to explain, if a form's page gives the others."""
        self.decider = decider
        self.plan = decider.plan
        self.showing = decider.plan.showing
        self.exchange = exchange
        self.reads = exchange in self.showing.reads
        self.slots = {slot.place: slot for slot in (slots_of(exchange) if slots is None else slots)}
        if len(self.slots) > MAX_VALUES:
            raise refusal(
                f"The page sends more than {MAX_VALUES:,} values in one request.",
                f"页面在一个请求中发送了超过 {MAX_VALUES:,} 个值。",
            )
        self.record = None if self.reads or slots is not None else record_of(self.showing, exchange)
        self.prefill = None if self.reads or slots is not None else prefill_of(self.showing, exchange)
        self._is_part = slots is not None
        self._currents: dict[Path, Source | None] = {}
        #: Values of an existing record that nothing explains.
        self.unexplained = 0

    @cached_property
    def _matches(self) -> dict[Path, list[Match]]:
        found = {place: matches_of(self.showing, slot) for place, slot in self.slots.items()}
        # What was typed before the record was loaded found that record, and did not change it.
        loaded = self.record.exchange.index if self.record else (self.exchange.page or self.exchange).index

        def is_before(match: Match) -> bool:
            return match.index <= loaded or (bool(self.prefill) and match.id.startswith("pick:"))

        return {
            place: [one for one in matches if not (is_before(one) and self._current(self.slots[place]))]
            for place, matches in found.items()
        }

    @cached_property
    def _rivals(self) -> dict[str, list[tuple[Slot, Match]]]:
        """The values that each of the person's doings would explain, the best named first."""
        found = defaultdict(list)
        for place, matches in self._matches.items():
            for match in matches:
                found[match.id].append((self.slots[place], match))
        return {id: sorted(pairs, key=lambda pair: -pair[1].likeness)[:50] for id, pairs in found.items()}

    def _current(self, slot: Slot) -> Source | None:
        if slot.place not in self._currents:
            found = self.record and in_record(self.record, slot, self.showing.zone)
            if found:
                path, reading = found
                source: Source | None = Source("current", KEEP, lambda _: self._take(slot.name, path, reading), True)
            elif self.prefill and self.prefill.covers(slot):
                source = self.prefill.current(slot)
            else:
                as_number = {"as": "number"} if type(slot.value) in (int, float) else {}
                source = None if self.reads else from_form(self.showing, slot, as_number)
            self._currents[slot.place] = source
        return self._currents[slot.place]

    def _take(self, name: str, path: Path, more: Part) -> str:
        assert self.record
        with self.plan.absence(allowed=False):
            reading = reading_of(self.record, path, self._identify(self.record))
        if self.record.item and "default" in more:
            # A default would also stand in for a record that the list lacks. This reading fails instead.
            self._take("record", (), {})
        if "each" in more:
            if self.record.item:
                raise _open_it_first()
            reading, more = {"items": reading["json"], "json": literal(more["each"])}, {}
        return self.plan.take(self.record.exchange, name, reading | more)

    def _identify(self, found: Record) -> str:
        if not found.item:
            return ""
        slot = found.item[2]
        sources = [*in_writes(self.showing, slot), *as_opened(slot), record(slot, noun_for(slot), sure=True)]
        return f"{next(source for source in sources if source.sure).build(self.plan)}"

    def _is_free(self, match: Match) -> bool:
        """Whether no value with a better fitting name has what the person gave."""
        return match.likeness >= self._rivals[match.id][0][1].likeness

    def _typed(self, slot: Slot) -> list[Source]:
        own = self._matches.get(slot.place, [])
        is_current = bool(own and self._current(slot))
        is_held, held = self.record.holds(slot) if self.record else (False, None)
        is_changed = is_held and not is_current
        is_telling = len(slot.text) >= 8 or (is_distinctive(slot.text) and not slot.text.isascii())
        free = list(filter(self._is_free, own))
        best = [match for match in free if match.likeness == max(one.likeness for one in free)]
        sources = []
        for match in own:
            others = [(one, its) for one, its in self._rivals[match.id] if one.place != slot.place]
            peers = [one for one, its in others if its.likeness >= match.likeness and not self._current(one)]
            if is_current and not (match in best and (match.likeness or match.is_distinctive) and not peers):
                continue
            if match.is_partial:
                # The text around it would be the shown record's own.
                if isinstance(held, str) and is_distinctive(held) and held in slot.text:
                    continue
                sure = match.is_distinctive
            elif match not in free:
                sure = len(own) == 1 and is_telling
                if not match.is_distinctive and not is_changed and (self.reads or slot.is_blank):
                    continue
            else:
                is_likely = match.likeness > 0 or match.is_distinctive or is_changed
                is_likely = is_likely or (self.reads and mentions(slot.name, SEARCH_TERMS))
                sure = best == [match] and is_likely and (not peers or is_telling)
            sources.append(match.source(sure=sure))
        return sources

    def _is_protocol(self, slot: Slot) -> bool:
        if slot.place == ("body", "query") and (text := graphql_of(self.exchange)):
            values = {one.text for one in self.showing.inputs_at(self.exchange) if one.text}
            if re.search(r'\bid\s*:\s*["\d]', text, re.I) or values & set(re.findall(r'"([^"]*)"', text)):
                raise refusal(
                    "The page writes values into the text of its query, where a tool cannot put others safely.",
                    "页面把值直接写进了查询语句，工具无法安全地换成其他值。",
                )
            return True
        if "persistedQuery" in slot.place or (slot.name == "id" and "jsonrpc" in (self.exchange.body or ())):
            return True
        is_named = slot.place[-1] in _PROTOCOL or f"{slot.place[-1]}".lower().lstrip("@_") in _PROTOCOL
        is_named = is_named or (slot.place[0] == "query" and slot.name in ("controller", "module", "format"))
        # A payment has a `method` too.
        return is_named and not self._current(slot) and not (self.record and self.record.holds(slot)[0])

    def _is_way_back(self, slot: Slot) -> bool:
        """Whether it only tells the app where to go afterwards, which may hold what was searched for."""
        is_address = isinstance(slot.value, str) and re.match(r"https?:|/|[\w@-]+=", unquote_plus(slot.text))
        if not is_address or (self.record and self.record.holds(slot)[0]):
            return False
        left = self.exchange.route
        is_left = self.exchange.via == "page" and path_of(slot.text) == path_of(left) != path_of(self.exchange.url)
        return mentions(slot.name, RETURN) or (is_left and "/" in slot.text[:7])

    @cached_property
    def _is_existing(self) -> bool:
        """Whether the request writes to a record that is there already."""
        ids = [slot for slot in self.slots.values() if is_id_name(slot.name) and not slot.is_blank]
        is_named = target_of(self.exchange) or any(not stems(slot.name) for slot in ids)
        changes = self.exchange.method in ("PUT", "PATCH") or not _CHANGES.isdisjoint(verbs_of(self.exchange))
        edits = (one for one in self.showing.inputs_at(self.exchange) if f"input:{one.id}" in self._rivals)
        was_filled = any(
            one.field.type in ("text", "textarea") and is_distinctive(f"{one.field.before}") for one in edits
        )
        return not self.reads and bool(is_named or changes or self.prefill or was_filled)

    def _sources(self, slot: Slot) -> list[Source]:
        showing = self.showing
        if self.prefill and slot.place == self.prefill.id.place:
            return [self.prefill.identity]
        if searched := searched_for(self.plan, slot):
            return [searched]
        typed = self._typed(slot)
        if self._is_protocol(slot) and not any(one.sure and slot.place != ("body", "query") for one in typed):
            return [fixed(slot, sure=True), argument(slot)]
        if not typed and numbers_upload(showing, slot):
            return [fixed(slot, sure=True), argument(slot)]
        if self._is_way_back(slot) and not any(one.sure and one.id.startswith("input:") for one in typed):
            return [left_out(sure=True)]
        if any(one.sure for one in typed):
            return typed
        if slot.items and isinstance(slot.items[0], File):
            return [argument(slot, sure=True) if slot.items[0].name else left_out(sure=True)]
        current = self._current(slot)
        if not (current and self.record) and (secret := password(slot)):
            return [secret]
        if link := token_of_link(showing, slot):
            return [link]
        if is_credential(slot) and not (current and self.record):
            return [credential(showing, slot)]
        made, own = list(in_writes(showing, slot)), list(as_opened(slot))
        if current and not typed:
            found = self.record
            if found and found.item and found.item[2].place == slot.place:
                return [replace(current, build=lambda _: self._identify(found))]
            return [current]
        if slot.is_blank and not typed:
            return self._for_blank(slot)
        paged = list(in_page(showing, slot))
        # The number in a page's address and the record's id may be the same for this record alone.
        given = [*in_addresses(showing, slot), *(one for one in paged if one.sure)] if own and not self.reads else []
        traced = [*made, *given, *own, *in_stores(slot), *paged, *in_answers(showing, slot)]
        traced += from_clock(showing, slot)
        if typed and self._may_be_given(slot, is_opened=any(one.sure for one in own)):
            traced = [replace(one, sure=False) for one in traced]
        elif not typed and self.reads and not any(one.sure for one in traced):
            # A day soon goes stale, and what the browser keeps is the user's own.
            is_passing = dates_in(slot.text) or any(one.id == "now" or is_secret(slot) for one in traced)
            if not is_passing:
                return for_read(self.plan, slot)
        return [*typed, *traced, *self._guesses(slot, traced)]

    def _may_be_given(self, slot: Slot, *, is_opened: bool) -> bool:
        """Whether what the person did casts doubt on other sources. A `1` may be the open record's id by chance."""
        for match in self._matches.get(slot.place, []):
            has_other_place = bool(stems(slot.name) or self._rivals[match.id][1:])
            is_chance = is_opened and not match.likeness and has_other_place
            if (match.is_distinctive or self._is_free(match)) and not is_chance:
                return True
        return False

    def _for_blank(self, slot: Slot) -> list[Source]:
        found = self.record
        if not found or slot.place[: len(found.place)] != found.place:
            self.unexplained += 1
            # What was empty in the shown record may hold something in another.
            if not found and self._is_existing and slot.place[0] == "body" and not self._is_part:
                return [argument(slot), left_out(), fixed(slot)]
            return [fixed(slot, sure=True), argument(slot)]
        path = slot.place[len(found.place) :]
        keep = Source("current", KEEP, lambda _: self._take(slot.name, path, {"default": constant(slot.value)}))
        if found.holds(slot)[0]:
            return [fixed(slot), argument(slot), keep]
        # Some apps leave empty values out of a record. Others have them under a name that we cannot match.
        sent = {place[len(found.place)] for place in self.slots if place[: len(found.place)] == found.place}
        if any(not value for key, value in found.data.items() if key not in sent):
            return [left_out(), fixed(slot), argument(slot)]
        return [replace(keep, sure=True)]

    def _guesses(self, slot: Slot, traced: list[Source]) -> list[Source]:
        """What the person may say of a value besides."""
        self.unexplained += not any(one.sure for one in traced)
        click = self.exchange.gesture
        is_linked = isinstance(click, Click) and (slot.name, slot.text) in query_of(click.href)
        if (is_id_name(slot.name) and not isinstance(slot.value, list)) or (is_linked and slot.text.isdigit()):
            is_pressed = is_linked or (isinstance(click, Click) and slot.text in click.data.values())
            is_pressed = is_pressed and is_id_name(slot.name)
            given = record(slot, noun_for(slot), sure=is_pressed and not traced)
        else:
            given = argument(slot)
        guesses = [fixed(slot), given]
        if is_id_name(slot.name) or dates_in(slot.text) or " " in slot.text:
            guesses.reverse()
        if looks_random(slot.text) or (nonce(slot).sure and re.search(r"\d{4}", slot.text)):
            guesses = [nonce(slot), given, *(guesses if is_id_name(slot.name) else ())]
        if self.record and self.record.holds(slot)[0]:
            path = slot.place[len(self.record.place) :]
            guesses.append(Source("keep", KEEP, lambda _: self._take(slot.name, path, {})))
        elif self.record or self.exchange.submit or self._is_existing:
            guesses.append(left_out())
        is_private = any(one.id.startswith("self:") and is_distinctive(slot.text) for one in traced)
        if is_private or is_secret(slot) or self.plan.quotes_typing(slot.text) or self._was_typed(slot):
            guesses = [one for one in guesses if one.id != fixed(slot).id]
        return guesses

    def _was_typed(self, slot: Slot) -> bool:
        if matches := self._matches.get(slot.place):
            return any(match.is_distinctive and self._is_free(match) for match in matches)
        return bool(self.showing.echoed(slot.text, self.exchange))

    def value(self, slot: Slot, *, merged: bool = False) -> Any:
        """What stands for the slot in a step. With `merged`, what the record holds is there already."""
        is_held, held = self.record.holds(slot) if self.record else (False, None)
        if not is_branch(slot.value):
            sources = self._sources(slot)
            if merged and is_held and held == slot.value and [one.id for one in sources] == ["current"]:
                return OMITTED
            with self.plan.absence(allowed=merged or self.plan.may_be_absent):
                return self.decider.decide(slot, sources)
        whole = [match for match in matches_of(self.showing, slot) if match.id.startswith(("pick:", "input:"))]
        if len(whole) == 1:
            return whole[0].build(self.plan)
        if isinstance(slot.value, list):
            return self._list(slot, held, merged=merged)
        starts = not merged and isinstance(held, dict) and slot.is_json and held.keys() <= slot.value.keys()
        found: Part = {}
        if starts and self.record:
            found["..."] = self._take("record", slot.place[len(self.record.place) :], {})
        merges = starts or (merged and isinstance(held, dict))
        # A link's token is found by the values beside it, so those are explained first.
        keys = sorted(slot.value, key=lambda key: token_of_link(self.showing, slot.child(key)) is not None)
        for key in keys:
            if (member := self.value(slot.child(key), merged=merges)) is not OMITTED:
                check_key(self.exchange, key)
                found[key] = member
        return found if found or not merges else OMITTED

    def _list(self, slot: Slot, held: Any, *, merged: bool) -> Any:
        if held is None:
            members = (self.value(slot.child(place)) for place in range(len(slot.value)))
            return [member for member in members if member is not OMITTED]
        assert self.record
        if held == slot.value:
            return OMITTED if merged else self._take(slot.name, slot.place[len(self.record.place) :], {})
        raise refusal(
            f"The page changed one entry of “{slot.name}” and sent the whole list. For another record, a tool would "
            "overwrite the other entries.",
            f"页面修改了“{slot.name}”中的一项，却发送了整个列表。换一条记录时，工具会覆盖其他各项。",
        )

    def check_record(self) -> None:
        """A record that was sent back, but loaded before teaching began, would be overwritten with the shown one."""
        was_loaded = self.showing.saw_load(self.exchange) or self.decider.earlier
        replaces = self.exchange.method in ("PUT", "PATCH") and not (self.record or self.prefill)
        if replaces and self.unexplained > 1 and not was_loaded:
            raise _open_it_first()


def _open_it_first() -> Exception:
    return show_again(
        "The page sent back parts of the record that it had loaded before teaching began. Show the task again: press "
        "Teach, reload the page, and then open the record.",
        "页面发回了开始教学之前就已载入的记录内容。请再演示一次：先按“教学”，重新加载页面，然后再打开记录。",
    )
