"""One chat's entries, and the decisions that they wait for."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from mobile_shell.chat.entries import Entry, Notice, QuestionEntry, Reply, ToolCall
from mobile_shell.chat.history import History
from mobile_shell.model.settling import Settling
from pagewire.wire.failures import Failure
from pagewire.wording import Text

E = TypeVar("E", bound=Entry)

_MAX_OPEN = 40


class ChatThread:
    """The entries of one chat, in order. One that a crash left unfinished is ended when the chat is loaded."""

    def __init__(self, chat_id: str, history: History, on_change: Callable[[], object]) -> None:
        self.id = chat_id
        self._history, self._on_change = history, on_change
        self._decisions: dict[str, asyncio.Future[Any]] = {}
        self._settling = Settling(on_change)
        self.entries = history.load(chat_id)
        if self.wind_up("The shell was closed."):
            self.add(
                Notice(
                    text=Text("Pagewire closed before this was finished.", "Pagewire 在完成之前被关闭了。"),
                    then="continue",
                )
            )

    def add(self, entry: E) -> E:
        self.entries.append(entry)
        self.save(entry)
        return entry

    def save(self, entry: Entry) -> None:
        self._history.save(self.id, entry)
        self._on_change()

    def show(self, entry: Entry) -> None:
        """For a change that a restart may lose, such as progress."""
        self._on_change()

    @property
    def needs_user(self) -> bool:
        return bool(self._decisions)

    @property
    def first_waiting(self) -> Entry | None:
        """The highest of the cards that wait for the user."""
        return next((entry for entry in self.entries if entry.id in self._decisions), None) if self._decisions else None

    @property
    def running(self) -> list[ToolCall]:
        """The calls that were sent, and have no answer yet."""
        return [e for e in self.entries if isinstance(e, ToolCall) and e.state in ("running", "waiting")]

    async def decision(self, entry: ToolCall | QuestionEntry) -> Any:
        """What the user decides about the entry."""
        decided = self._decisions[entry.id] = asyncio.get_running_loop().create_future()
        self._settling.begin()
        try:
            return await decided
        finally:
            del self._decisions[entry.id]
            self._settling.begin()

    def decide(self, entry: ToolCall | QuestionEntry, decision: object) -> None:
        """A second tap is harmless."""
        if (decided := self._decisions.get(entry.id)) and not decided.done():
            decided.set_result(decision)

    @property
    def settled(self) -> bool:
        """False just after a card came or went, when another button may have slid under the finger."""
        return self._settling.over

    def uncover(self) -> None:
        """A dialog over the cards has closed, or they moved. A tap meant for something else must not answer one."""
        if self._decisions:
            self._settling.begin()

    def agree(self, entry: ToolCall | QuestionEntry, decision: object) -> None:
        """Like `decide`, for a tap that must have been meant."""
        if self.settled:
            self.decide(entry, decision)

    @property
    def last_reply(self) -> Reply | None:
        """The whole answer that the chat ends with, if it does."""
        last = next((entry for entry in reversed(self.entries) if not entry.retried), None)
        return last if isinstance(last, Reply) and last.state == "done" and last.text.strip() else None

    def drop_failed_step(self) -> None:
        """Hide the closing notice, and the half answer before it. Nothing in that ran."""
        cut = {entry.id for entry in self.entries if isinstance(entry, Reply) and entry.state == "cut"}
        for entry in reversed(self.entries):
            if not (isinstance(entry, Notice) or (entry.reply if isinstance(entry, ToolCall) else entry.id) in cut):
                break
            if not entry.retried:
                entry.retried = True
                self.save(entry)

    async def ask(self, question: QuestionEntry) -> dict[str, Any] | None:
        """The answer, or None if the user declines."""
        if len(self._decisions) >= _MAX_OPEN:
            question.state = "closed"
            return None
        self.add(question)
        try:
            answer: dict[str, Any] | None = await self.decision(question)
            if question.state == "open":
                question.state, question.answer = "declined" if answer is None else "answered", answer or {}
            return answer
        finally:
            if question.state == "open":
                question.state = "closed"
            self.save(question)

    def replace_questions(self) -> None:
        """The user typed a message in place of their answers."""
        for entry in self.entries:
            if isinstance(entry, QuestionEntry) and entry.state == "open":
                entry.state = "replaced"
                self.save(entry)

    def wind_up(self, why: str) -> bool:
        """Give every unfinished entry its end. `why` is a sentence for the model."""
        found = False
        for entry in self.entries:
            if isinstance(entry, Reply) and entry.state == "streaming":
                entry.state = "cut"
            elif isinstance(entry, QuestionEntry) and (entry.state == "open" or entry.id in self._decisions):
                entry.state = "closed" if entry.state == "open" else entry.state
                self.decide(entry, None)
            elif isinstance(entry, ToolCall) and entry.state in ("drafting", "confirming", "running", "waiting"):
                sent = entry.state in ("running", "waiting")
                entry.state, entry.note = "unknown" if sent and entry.write else "skipped", ""
                entry.repeats, entry.unlisted, entry.preview = None, {}, None
                entry.fate = "unknown" if sent else "not_run"
                entry.text = (
                    str(Failure("cancelled", why, entry.fate)) if entry.write else f"{why} The call has no result."
                )
            else:
                continue
            found = True
            self.save(entry)
        return found
