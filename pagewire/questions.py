"""What an app asks its user, and how long it waits."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from pagewire.backend import Preview
from pagewire.clock import Clock
from pagewire.shares import Share
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message

logger = logging.getLogger("pagewire")

Answer = Literal["once", "always", "deny"]
Decision = Answer | Literal["lapsed"]

MAX_WAITING = 20
AWAITING_APPROVAL = "Waiting for the user's approval"
"""The message of the gate's progress notification. The protocol fixes it, since clients drop a progress's `_meta`."""


@dataclass(eq=False)
class _Question:
    share: Share
    lapses: float = field(default=0, init=False)
    """When it turns into a refusal, in seconds since the epoch."""
    _settle: Callable[[Decision], None] | None = field(default=None, init=False, repr=False)
    _failure: Failure | None = field(default=None, init=False, repr=False)

    def answer(self, answer: Answer) -> None:
        """Only the first answer counts, and only while the question is open."""
        if self._settle:
            self._settle(answer if answer in ("once", "always") else "deny")

    def fail(self, failure: Failure) -> None:
        """Take the question back for a cause that is not the user's word. Whoever asked it gets `failure`."""
        if self._settle:
            self._failure = failure
            self._settle("deny")


@dataclass(eq=False)
class Approval(_Question):
    """A host wants to run something that its share does not allow unasked."""

    tool: str
    """The tool's name, or the method if this is not a tool call."""
    arguments: Message
    origin: str = ""
    can_always: bool = True
    schema: Message | None = None
    """The tool's input schema. A field that the call leaves out keeps its `default`."""
    app: str = ""
    """The name of the app that has the tool, where a session serves several."""
    title: str = ""
    """The tool as people read it. Empty if only `tool` is known."""
    description: str = ""
    """The tool's own, which was written for models."""
    user: str | None = None
    """As whom it would run, if the app says."""
    unlisted: Message = field(default_factory=dict)
    """What a form sends beside its schema's fields, such as its hidden ones. A secret is masked."""
    preview: Preview | None = None
    """What the call would do, where its arguments do not say it all."""
    opens: bool = False
    """It asks to open `app` at the argument `url`, and "always" adds that app to the share."""


@dataclass(eq=False)
class Pairing(_Question):
    """Someone at the address `source` typed a code, and sees `check` on their screen."""

    check: str
    source: str


Question = Approval | Pairing
Ask = Callable[[Question], Awaitable[Answer]]


def has_too_many(waiting: list[Question], share: Share) -> bool:
    return sum(question.share is share for question in waiting) >= MAX_WAITING


class Questions:
    """The open questions. A callback may answer them, and so may whoever draws `waiting`."""

    def __init__(self, callback: Ask | None, clock: Clock, lapse: float, changed: Callable[[], None]) -> None:
        self._callback, self._clock, self._lapse, self._changed = callback, clock, lapse, changed
        self.waiting: list[Question] = []

    def open(self, question: Question, on_decision: Callable[[Decision], None]) -> None:
        """`on_decision` is called once. To take the question back, answer it with "deny"."""

        def settle(decision: Decision) -> None:
            question._settle = None
            timer.cancel()
            if asking:
                asking.cancel()
            self.waiting.remove(question)
            self._changed()
            # The timer may be late, as after a sleep, so the clock decides.
            on_decision(decision if self._clock.now() < question.lapses else "lapsed")

        question.lapses, question._settle = self._clock.now() + self._lapse, settle
        timer = self._clock.call_later(self._lapse, lambda: settle("lapsed"))
        asking = asyncio.create_task(self._call_back(question)) if self._callback else None
        self.waiting.append(question)
        self._changed()

    async def ask(self, question: Question) -> Decision:
        """Cancelling this takes the question back. Raises the `Failure` that the question was failed with."""
        decision: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self.open(question, lambda given: None if decision.done() else decision.set_result(given))
        try:
            await decision
        finally:
            question.answer("deny")
        if question._failure:
            raise question._failure
        return decision.result()

    def withdraw(self, chosen: Callable[[Question], bool]) -> None:
        for question in [question for question in self.waiting if chosen(question)]:
            question.answer("deny")

    async def _call_back(self, question: Question) -> None:
        try:
            if self._callback:
                question.answer(await self._callback(question))
        except Exception:
            logger.exception("The ask callback failed, which counts as a refusal")
            question.answer("deny")
