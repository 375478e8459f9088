"""Picks one of a value's possible sources: by the evidence, by another showing, or else by asking the person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mobile_shell.teach.inference.exchanges import Path, segments_of
from mobile_shell.teach.inference.names import PERSON, is_id_name, mentions
from mobile_shell.teach.inference.outcomes import Option
from mobile_shell.teach.inference.parameters import given, of_slot
from mobile_shell.teach.inference.plan import OMITTED, Plan, Source
from mobile_shell.teach.inference.slots import Slot
from pagewire.adapters import literal
from pagewire.wording import Text

FIXED, ARGUMENT, LEFT_OUT = "fixed", "argument", "left_out"
AGENT_GIVES = Text("The agent gives it", "由智能体提供")


def constant(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: constant(one) for key, one in value.items()}
    if isinstance(value, list):
        return [constant(one) for one in value]
    return literal(value) if isinstance(value, str) else value


def fixed(slot: Slot, *, sure: bool = False) -> Source:
    return Source(FIXED, Text("It is always the same", "始终不变"), lambda _: constant(slot.value), sure)


def argument(slot: Slot, *, sure: bool = False) -> Source:
    return Source(ARGUMENT, AGENT_GIVES, lambda plan: given(plan, of_slot(slot), slot), sure)


def left_out(*, sure: bool = False) -> Source:
    return Source(LEFT_OUT, Text("Leave it out", "不发送"), lambda _: OMITTED, sure)


def quoted(slot: Slot) -> str:
    return slot.text if len(slot.text) <= 60 else f"{slot.text[:59]}…"


@dataclass(frozen=True)
class Observation:
    """What a showing had in one place, and what could explain it."""

    segments: list[str]
    text: str
    sources: frozenset[str]


Observations = dict[tuple[str, int, Path], list[Observation]]


class Decider:
    def __init__(self, plan: Plan, earlier: Sequence[Observations]) -> None:
        self.plan = plan
        self.earlier = earlier
        self.observations: Observations = {}
        #: What the person said of a value holds wherever it is sent, unless they gave it in some place.
        self._decided: dict[tuple[object, ...], str] = {}

    def _role(self, slot: Slot) -> str:
        steps = self.plan.showing.steps
        return f"{slot.exchange.method}{steps.index(slot.exchange) if slot.exchange in steps else ''}"

    def _twins(self, slot: Slot, sources: list[Source]) -> list[Observation]:
        """Notes this value, and gives what earlier showings had in its place."""
        segments = segments_of(slot.exchange.url)
        key = self._role(slot), len(segments), slot.place
        seen = Observation(segments, slot.text, frozenset(source.id for source in sources))
        self.observations.setdefault(key, []).append(seen)

        def shared(other: Observation) -> int:
            return sum(mine == theirs for mine, theirs in zip(segments, other.segments, strict=True))

        twins = [max(showing[key], key=shared) for showing in self.earlier if key in showing]
        return [twin for twin in twins if shared(twin) * 2 >= len(segments)]

    def _settled(self, slot: Slot, sources: list[Source]) -> list[Source]:
        twins = self._twins(slot, sources)
        varies = any(twin.text != slot.text for twin in twins)
        if varies:
            sources = [source for source in sources if source.id != FIXED]
        if sure := [source for source in sources if source.sure]:
            return sure[:1]
        if not twins:
            return sources
        general = (FIXED, ARGUMENT, LEFT_OUT, "nonce")
        traced = [one for one in sources if one.id not in general and all(one.id in twin.sources for twin in twins)]
        rest = [one for one in sources if one.id in general]
        if len(traced) == 1 and (varies or traced[0].id.startswith("input:")):
            return traced
        if varies:
            return traced or [one for one in rest if one.id != LEFT_OUT] or sources
        # The same person, or the same record, gives the same id twice.
        may_differ = is_id_name(slot.name) or mentions(slot.name, PERSON) or slot.place[0] == "path"
        if not traced and not may_differ and all(one.id != LEFT_OUT for one in rest):
            return [one for one in rest if one.id == FIXED] or rest
        return [one for one in sources if one in traced or one in rest]

    def decide(self, slot: Slot, sources: Sequence[Source], question: Text | None = None) -> Any:
        """What stands for the value in its step. The likeliest source comes first."""
        distinct: dict[str, Source] = {}
        for source in sorted(sources, key=lambda one: not one.sure):
            distinct.setdefault(source.id, source)
        viable = self._settled(slot, list(distinct.values()))
        if len(viable) == 1:
            return viable[0].build(self.plan)
        by_id = {source.id: source for source in viable}
        was_given = any(id.startswith(("input:", "pick:", "around:")) for id in by_id) and slot.place[0] != "path"
        same = slot.name, slot.text, was_given and (slot.exchange, slot.place)
        if self._decided.get(same) not in by_id:
            name, value = slot.name or "value", quoted(slot)
            around = " ".join(f"{key + 1 if isinstance(key, int) else key}" for key in slot.place[1:-1])
            around = around and f" ({around})"
            question = question or Text(
                f"The app was sent “{value}” as “{name}”{around}. Where should that come from?",
                f"应用收到的“{name}”{around}是“{value}”。这个值应该从哪里来？",
            )
            id = ":".join(map(str, (self._role(slot), *slot.place, slot.name)))
            options = [Option(source.id, source.label) for source in viable]
            self._decided[same] = self.plan.ask(id + "'" * (id in self.plan.questions), question, options)
        return by_id[self._decided[same]].build(self.plan)
