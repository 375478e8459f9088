"""A tool as it is put together: its arguments, values and steps, and the questions that came up."""

import json
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mobile_shell.teach.inference.exchanges import Exchange
from mobile_shell.teach.inference.names import identifier, is_distinctive, is_prompt, mentions, vocabulary
from mobile_shell.teach.inference.outcomes import Answers, Argument, Option, Question, Refusal, ShowAgain
from mobile_shell.teach.inference.showing import Input, Showing
from pagewire.wording import Text

Part = dict[str, Any]

MAX_STEPS = 30
MAX_QUESTIONS = 40

#: Fields that say why a change was made, and are not the change.
_REMARKS = vocabulary("summary reason why")


class Unteachable(Exception):
    def __init__(self, outcome: Refusal | ShowAgain) -> None:
        super().__init__(outcome.reason)
        self.outcome = outcome


def refusal(english: str, chinese: str) -> Unteachable:
    return Unteachable(Refusal(Text(english, chinese)))


def show_again(english: str, chinese: str) -> Unteachable:
    return Unteachable(ShowAgain(Text(english, chinese)))


def too_many_steps() -> Unteachable:
    return refusal(
        f"The task has more than {MAX_STEPS} steps. Teach it in parts.",
        f"任务超过了 {MAX_STEPS} 个步骤。请分成几部分来教。",
    )


@dataclass(frozen=True)
class Parameter:
    """An argument before it has a name."""

    #: Values with one identity are one argument.
    identity: Hashable
    label: str
    #: Names to fall back on, if the label has no Latin letters.
    hints: tuple[str, ...] = ()
    schema: Part = field(default_factory=lambda: {"type": "string"})
    shown: Any = None
    description: str = ""
    #: It names the record to work on.
    is_record: bool = False
    is_required: bool = False


#: Stands for a value that is not sent.
OMITTED: Any = object()


@dataclass(frozen=True)
class Source:
    """One way in which a value may have come about."""

    #: The same in another showing.
    id: str
    label: Text
    #: Adds what it needs to the plan, and gives what stands for the value in a step.
    build: "Callable[[Plan], Any]"
    #: The showing leaves no doubt of it, unless another source is sure too.
    sure: bool = False


class Plan:
    def __init__(self, showing: Showing, answers: Answers, write_step: Callable[[Exchange], Part]) -> None:
        self.showing = showing
        self.answers = answers
        self.questions: dict[str, Question] = {}
        self.notes: list[Text] = []
        self.values: Part = {}
        self.steps: dict[Exchange, Part] = {}
        #: Of a request that lists choices: the texts that it searches for, and the argument to search for instead.
        self.searches: dict[Exchange, tuple[str, str]] = {}
        #: The names in addresses that the person said are always the same.
        self.places: list[str] = []
        self._write_step = write_step
        self._parameters: dict[Hashable, tuple[str, Parameter]] = {}
        #: The arguments that some step cannot do without.
        self._needed: set[Hashable] = set()
        self.may_be_absent = False
        self._names: set[str] = set()
        self._readings: dict[tuple[Hashable, str], str] = {}
        self._typed = {one.text for one in showing.inputs if is_distinctive(one.text)}

    def _name(self, wanted: str) -> str:
        name, count = wanted, 1
        while name in self._names:
            count += 1
            name = f"{wanted}_{count}"
        self._names.add(name)
        return name

    def quotes_typing(self, text: str) -> bool:
        """Whether a page's own words repeat something that the person typed."""
        return any(typed in text and typed != text for typed in self._typed)

    @contextmanager
    def absence(self, *, allowed: bool) -> Iterator[None]:
        """Says whether the app's own value stays if an argument that is used in the block is left out."""
        outer, self.may_be_absent = self.may_be_absent, allowed
        try:
            yield
        finally:
            self.may_be_absent = outer

    def argument(self, parameter: Parameter) -> str:
        if not self.may_be_absent:
            self._needed.add(parameter.identity)
        if parameter.identity not in self._parameters:
            words = [one for one in (parameter.label, *parameter.hints) if not self.quotes_typing(one)]
            # What is left of "客户 ID" would say less than the field's own name.
            words.sort(key=lambda one: not re.sub(r"\W", "", one).isascii() or len(one) > 40 or is_prompt(one))
            fallback = "file" if parameter.schema["type"] == "file" else "value"
            name = self._name(next(filter(None, map(identifier, words)), fallback))
            self._parameters[parameter.identity] = name, parameter
        return f"{{{self._parameters[parameter.identity][0]}}}"

    def has_argument(self, identity: Hashable) -> bool:
        return identity in self._parameters

    def _define(self, owner: Hashable, into: Part, hint: str, reading: Part) -> str:
        key = owner, json.dumps(reading, sort_keys=True)
        if key not in self._readings:
            self._readings[key] = self._name(f"the_{identifier(hint) or 'value'}")
            into[self._readings[key]] = reading
        return f"{{{self._readings[key]}}}"

    def value(self, hint: str, reading: Part, identity: Hashable = None) -> str:
        """A reading of the page on screen, of arguments or of the clock."""
        return self._define(identity, self.values, hint, reading)

    def take(self, exchange: Exchange, hint: str, reading: Part) -> str:
        """A reading of a request's answer. The request becomes a step."""
        return self._define(exchange, self.step(exchange).setdefault("take", {}), hint, reading)

    def step(self, exchange: Exchange) -> Part:
        if exchange not in self.steps:
            if len(self.steps) == MAX_STEPS:
                raise too_many_steps()
            step = self.steps[exchange] = {}
            with self.absence(allowed=False):
                step.update(self._write_step(exchange))
        return self.steps[exchange]

    def step_name(self, exchange: Exchange) -> str:
        step = self.step(exchange)
        return f"{step.setdefault('name', f'page_{list(self.steps).index(exchange) + 1}')}"

    def ask(self, id: str, text: Text, options: Sequence[Option]) -> str:
        """The person's choice. Until they have made it, the first option stands in."""
        chosen = self.answers.chosen.get(id)
        chosen = chosen if any(option.id == chosen for option in options) else None
        self.questions.setdefault(id, Question(id, text, tuple(options), chosen))
        if len(self.questions) > MAX_QUESTIONS:
            raise refusal(
                f"The page sends more than {MAX_QUESTIONS} values that nothing you did explains.",
                f"页面发送的内容中，有超过 {MAX_QUESTIONS} 个值无法由你的操作解释。",
            )
        return chosen or options[0].id

    def note(self, english: str, chinese: str) -> None:
        if english not in self.notes:
            self.notes.append(Text(english, chinese))

    def _leading(self) -> Parameter | None:
        """The argument without which the task is pointless: its only value, or a new record's first."""
        given = [one for _, one in self._parameters.values() if not one.is_record]
        changes = [one for one in given if isinstance(one.identity, Input) and not mentions(one.label, _REMARKS)]
        if len(changes) == 1 and changes[0].identity in self.replaced:
            return changes[0]
        is_unmarked = not self.records and not any(one.is_required for one in given)
        return given[0] if given and (len(given) == 1 or is_unmarked) else None

    @property
    def replaced(self) -> list[Input]:
        """The texts that were there already, and that an argument replaces."""
        inputs = (one for one in self._parameters if isinstance(one, Input))
        return [one for one in inputs if one.was_filled and one.field.type in ("text", "textarea", "editor")]

    def arguments(self) -> list[Argument]:
        """Records first, then in the order of the fields."""
        listed = sorted(self._parameters.values(), key=lambda entry: not entry[1].is_record)
        leading = self._leading()
        found = []
        for name, one in listed:
            label = name.replace("_", " ") if not one.label or self.quotes_typing(one.label) else one.label
            required = (
                self.answers.required.get(name, one.is_required or one is leading) or one.identity in self._needed
            )
            found.append(Argument(name, name, label[:200], one.description, one.schema, required, one.shown))
        return found

    @property
    def records(self) -> int:
        return sum(parameter.is_record for _, parameter in self._parameters.values())
