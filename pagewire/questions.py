"""What an app asks its user, and how long it waits."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from pagewire.shares import Share
from pagewire.wire.jsonrpc import Message

logger = logging.getLogger("pagewire")

Answer = Literal["once", "always", "deny"]
Reply = Answer | Literal["lapsed"]

MAX_WAITING = 20


@dataclass(eq=False)
class _Question:
    share: Share
    lapses: float = field(default=0, init=False)
    """When it turns into a refusal, in seconds since the epoch."""
    _reply: asyncio.Future[Reply] | None = field(default=None, init=False, repr=False)

    def answer(self, answer: Answer) -> None:
        """Only the first answer counts, and only while the question is open."""
        if self._reply and not self._reply.done():
            self._reply.set_result(answer if answer in ("once", "always") else "deny")


@dataclass(eq=False)
class Approval(_Question):
    """A host wants to run something that its share does not allow unasked."""

    tool: str
    """The tool's name, or the method if this is not a tool call."""
    arguments: Message
    origin: str = ""
    can_always: bool = True


@dataclass(eq=False)
class Pairing(_Question):
    """Someone at the address `source` typed a code, and sees `check` on their screen."""

    check: str
    source: str


Question = Approval | Pairing
Ask = Callable[[Question], Awaitable[Answer]]


def crowded(waiting: list[Question], share: Share) -> bool:
    return sum(question.share is share for question in waiting) >= MAX_WAITING


class Questions:
    """The open questions. A callback may answer them, and so may whoever draws `waiting`."""

    def __init__(self, callback: Ask | None, lapse: float, changed: Callable[[], None]) -> None:
        self._callback, self._lapse, self._changed = callback, lapse, changed
        self.waiting: list[Question] = []

    async def ask(self, question: Question) -> Reply:
        question.lapses = time.time() + self._lapse
        question._reply = asyncio.get_running_loop().create_future()
        asking = asyncio.create_task(self._call_back(question))
        self.waiting.append(question)
        self._changed()
        try:
            async with asyncio.timeout(self._lapse):
                return await question._reply
        except TimeoutError:
            return "lapsed"
        finally:
            asking.cancel()
            self.waiting.remove(question)
            self._changed()

    async def _call_back(self, question: Question) -> None:
        try:
            if self._callback:
                question.answer(await self._callback(question))
        except Exception:
            logger.exception("The ask callback failed, which counts as a refusal")
            question.answer("deny")
