"""Teaching one tool, from Teach to Save."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from mobile_shell.model.apps import App
from mobile_shell.model.errors import ShellError
from mobile_shell.model.tab import Tab
from mobile_shell.teach.editing import Edits, edited, free_name, tool_of
from mobile_shell.teach.inference import Answers, Draft, Outcome, Recording, RecordingError, Refusal, infer
from mobile_shell.teach.inference.recording import STAND_IN, Pointed
from mobile_shell.teach.recorder import Recorder
from mobile_shell.teach.tools import TaughtTools
from pagewire.adapters import Adapter
from pagewire.wording import Text, text_of

logger = logging.getLogger("pagewire")

Stage = Literal["starting", "recording", "finishing", "review", "pointing", "ended"]

MAX_MINUTES = 30
MAX_SHOWINGS = 3

_TOO_SLOW = Text(
    f"Recording stops after {MAX_MINUTES} minutes. Please show the task again.",
    f"记录最长 {MAX_MINUTES} 分钟，现已停止。请重新演示。",
)
_NO_RECORDER = Text(
    "This page could not be recorded. Load it again, and try once more.", "无法记录此页面。请重新加载后再试。"
)
_HOLDS_PASSWORD = Text(
    "This task sends a password, and a tool never keeps one.", "此任务需要发送密码，而工具从不保存密码。"
)
_NOT_UNDERSTOOD = Text("Pagewire could not make a tool of this task.", "Pagewire 无法把此任务变成工具。")
_AFTER_SIGN_IN = Text(
    "Signing in is never recorded, so only what you did after it counts.",
    "登录过程从不记录，因此只有登录之后的操作有效。",
)
_FAULTY = Text(
    "Something on the page could not be recorded. Check that the steps are complete.",
    "页面上有内容未能记录，请检查步骤是否完整。",
)


class TeachingSession:
    """The recordings live only here, in memory, until `end`. A step that does not fit the stage does nothing."""

    def __init__(self, tab: Tab, tools: TaughtTools, on_change: Callable[[], None]) -> None:
        self.tab, self._tools, self._on_change = tab, tools, on_change
        self.stage: Stage = "review"
        self.outcome: Outcome | None = None
        self._notes: tuple[Text, ...] = ()
        self.recordings: list[Recording] = []
        self.edits = Edits()
        self.adds = False
        """The present showing is one more example, and does not take the place of the earlier ones."""
        self._unused: tuple[Text, ...] = ()
        self._answers = Answers()
        self._recorder: Recorder | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._inferring = asyncio.Lock()

    @property
    def draft(self) -> Draft | None:
        return self.outcome if isinstance(self.outcome, Draft) else None

    @property
    def notes(self) -> tuple[Text, ...]:
        """About the showings themselves. A draft has its own."""
        return (*self._notes, *self._unused)

    @property
    def signed_in(self) -> bool:
        """Whether a sign-in has made the present showing begin anew."""
        return bool(self._recorder and self._recorder.showing.signed_in)

    @property
    def can_point(self) -> bool:
        """The page is ready for it, and no longer passes a press on to the app."""
        return self.stage == "pointing" and bool(self._recorder and self._recorder.showing.ended)

    @property
    def pointed(self) -> Pointed | None:
        """While pointing, what the person has chosen so far."""
        events = self._recorder.showing.events if self._recorder else []
        return next((event for event in reversed(events) if isinstance(event, Pointed)), None)

    @property
    def has_answer(self) -> bool:
        return any(isinstance(event, Pointed) for last in self.recordings[-1:] for event in last.events)

    @property
    def can_show_again(self) -> bool:
        return len(self.recordings) < MAX_SHOWINGS

    async def record(self, *, afresh: bool = False) -> None:
        """Begin a showing. It adds to the earlier ones, unless `afresh`. A draft stays until there is a new one."""
        if self.stage != "review":
            return
        self.adds = bool(self.recordings) and self.can_show_again and not afresh
        recorder = self._start("starting")
        await recorder.begin()
        if self._recorder is recorder:
            if recorder.showing.run:
                self._enter("recording")
            else:
                self._refuse(_NO_RECORDER)

    async def done(self) -> None:
        if self.stage != "recording" or not (recorder := self._recorder):
            return
        self._enter("finishing")
        await recorder.finish()
        if self._recorder is not recorder:
            return
        self._stop()
        showing = recorder.showing
        notes = [note for note, holds in ((_AFTER_SIGN_IN, showing.signed_in), (_FAULTY, showing.faulty)) if holds]
        try:
            recording = showing.recording()
        except RecordingError as error:
            self._refuse(text_of(error))
            return
        if self.adds:
            await self._adopt([*self.recordings, recording], self._answers, [*self._notes, *notes])
        else:
            await self._adopt([recording], Answers(), notes)

    def cancel(self) -> None:
        """Give up a showing or the pointing. Without a draft to go back to, the session ends."""
        if not self.draft:
            self.end()
        elif self._recorder:
            self._stop()
            self._enter("review")

    async def answer(self, question: str, option: str) -> None:
        self._answers = replace(self._answers, chosen={**self._answers.chosen, question: option})
        await self._infer()

    async def require(self, key: str, required: bool) -> None:
        """Whether an agent must give the argument."""
        self._answers = replace(self._answers, required={**self._answers.required, key: required})
        await self._infer()

    def point(self) -> None:
        """Let the person point at the part of the page that is the answer."""
        if self.stage == "review" and self.draft:
            self._start("pointing")

    def widen(self, by: Literal[1, -1]) -> None:
        if self._recorder:
            self._recorder.tell("widen", by)

    async def use_pointed(self) -> None:
        if self.stage == "pointing" and (pointed := self.pointed):
            self._stop()
            self._enter("finishing")
            kept = (event for event in self.recordings[-1].events if not isinstance(event, Pointed))
            await self._adopt([*self.recordings[:-1], Recording((*kept, pointed))], self._answers, self._notes)

    async def settled(self) -> None:
        """Wait until the draft has taken in every answer."""
        async with self._inferring:
            pass

    def adapter(self) -> Adapter:
        """The tool as it would be saved. Raises `ValueError` with words for the user."""
        if not (draft := self.draft) or not draft.ready or self._inferring.locked():
            raise ShellError("Answer the questions first.", "请先回答上面的问题。")
        return edited(draft.adapter, self.edits)

    def examples(self) -> dict[str, object]:
        """What a trial starts with. A write starts empty, or one press would do the shown task a second time."""
        if not (draft := self.draft) or not draft.read_only:
            return {}
        shown = {argument.name: argument.shown for argument in draft.arguments}
        before, after = (tool_of(one)[1].get("arguments", {}) for one in (draft.adapter, self.adapter()))
        return {new: shown[old] for old, new in zip(before, after, strict=True)}

    def save(self) -> str:
        """Ends the session, and returns the tool's name. Raises `ValueError` with words for the user."""
        self._tools.save(self.tab.app, adapter := self.adapter())
        self.end()
        return tool_of(adapter)[0]

    def end(self) -> None:
        self._stop()
        self.recordings, self.outcome = [], None
        self._enter("ended")

    def _start(self, stage: Stage) -> Recorder:
        if self.tab.closed:
            raise ShellError("Its tab has been closed.", "其标签页已关闭。")
        self._recorder = Recorder(self.tab, self._follow, points=stage == "pointing")
        self._timer = asyncio.get_running_loop().call_later(MAX_MINUTES * 60, self._expire)
        self._enter(stage)
        return self._recorder

    def _stop(self) -> None:
        if self._recorder and self._timer:
            self._recorder.stop()
            self._timer.cancel()
        self._recorder = None

    def _expire(self) -> None:
        if self.stage == "pointing":
            self.cancel()
        else:
            self._refuse(_TOO_SLOW)

    def _follow(self) -> None:
        if self._recorder and (problem := self._recorder.showing.problem):
            self._refuse(problem)
        self._on_change()

    def _refuse(self, reason: Text) -> None:
        self._stop()
        if self.draft:
            self._unused = (Text(f"The tool is as it was. {reason}", f"工具保持不变。{reason.chinese}"),)
        else:
            self.outcome = Refusal(reason)
        self._enter("review")

    def _enter(self, stage: Stage) -> None:
        self.stage = stage
        self._on_change()

    async def _adopt(self, recordings: list[Recording], answers: Answers, notes: Iterable[Text]) -> None:
        """Go on with these, unless they would cost the person the draft that they have."""
        async with self._inferring:
            outcome = await self._work_out(recordings, answers)
        if self.stage == "ended":
            return
        if self.draft and not isinstance(outcome, Draft):
            self._refuse(outcome.reason)
        else:
            self.recordings, self._answers = recordings, answers
            self._notes, self._unused = tuple(dict.fromkeys(notes)), ()
            self._show(outcome)
            self._enter("review")

    async def _infer(self) -> None:
        async with self._inferring:
            if not self.recordings:
                return
            outcome = await self._work_out(self.recordings, self._answers)
        if self.stage != "ended":
            self._show(outcome)
            self._on_change()

    async def _work_out(self, recordings: list[Recording], answers: Answers) -> Outcome:
        app = self.tab.app
        return await asyncio.to_thread(_outcome, tuple(recordings), answers, app, self._tools.taken(app))

    def _show(self, outcome: Outcome) -> None:
        if self.draft and isinstance(outcome, Draft):
            # An answer may add an argument, and so pass one's name on to another.
            names = {argument.key: argument.name for argument in outcome.arguments}
            self.edits.move({old.name: names[old.key] for old in self.draft.arguments if old.key in names})
        self.outcome = outcome


def _outcome(recordings: tuple[Recording, ...], answers: Answers, app: App, taken: set[str]) -> Outcome:
    """Inference's, with a name that the app does not have yet."""
    try:
        outcome = infer(recordings, answers, app=app.name, origins=app.allowed)
    except Exception as error:
        # Its message may quote the recording.
        logger.error("Inference failed with %s", type(error).__name__)
        return Refusal(_NOT_UNDERSTOOD)
    if not isinstance(outcome, Draft):
        return outcome
    if outcome.ready and STAND_IN in json.dumps(outcome.adapter):
        return Refusal(_HOLDS_PASSWORD)
    name, (_, tool) = free_name(outcome.name, taken), tool_of(outcome.adapter)
    if name != outcome.name and "title" in tool:
        # People tell tools apart by their titles.
        tool = tool | {"title": f"{tool['title']} {name.rpartition('_')[2]}"}
    return replace(outcome, name=name, adapter=outcome.adapter | {"tools": {name: tool}})
