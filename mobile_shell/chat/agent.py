"""The loop: ask the model, run the calls that it makes, and ask again."""

import asyncio
from contextlib import suppress

from pydantic_core import from_json

from mobile_shell.chat.asking import ASK_USER_TOOL, ask_for_model
from mobile_shell.chat.calls import CallRunner, parse_arguments
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import Notice, Reply, ToolCall
from mobile_shell.chat.forms import label
from mobile_shell.chat.library import ASK_USER, Library, Tool
from mobile_shell.chat.model import Model, ModelFailed, PartialReply
from mobile_shell.chat.names import Names
from mobile_shell.chat.repeats import unwrap
from mobile_shell.chat.results import clip
from mobile_shell.chat.transcript import instructions, transcript
from pagewire.wire.failures import Failure
from pagewire.wording import Text, text_of

MAX_STEPS = 20
_PREVIEW = 4000
"""Arguments are parsed as they stream only up to this length, since each parse starts over."""


class Agent:
    """Runs one turn, or the rest of one after a retry."""

    def __init__(
        self, conversation: ChatThread, library: Library, model: Model, calls: CallRunner, names: Names
    ) -> None:
        self._conversation, self._library, self._model, self._calls = conversation, library, model, calls
        self._names = names
        self._tools: dict[str, Tool] = {}

    async def work(self) -> None:
        try:
            for step in range(MAX_STEPS):
                if not (calls := await self._step(first=step == 0)):
                    return
                async with asyncio.TaskGroup() as group:
                    for call in calls:
                        group.create_task(self._run(call))
            limit = Text(
                f"Paused after {MAX_STEPS} steps, in case this is a loop.", f"已执行 {MAX_STEPS} 步，为避免循环已暂停。"
            )
            self._conversation.add(Notice(text=limit, then="continue"))
        except ModelFailed as failure:
            self._conversation.wind_up("The answer broke off.")
            self._conversation.add(Notice(text=text_of(failure), detail=failure.detail, then="retry"))

    async def _step(self, *, first: bool) -> list[ToolCall]:
        conversation, identity = self._conversation, self._model.endpoint.identity
        reply = conversation.add(Reply(endpoint=identity))
        await self._library.refresh()
        self._tools = {name: tool for name, tool in self._library.tools().items() if self._calls.may_offer(tool)}
        calls: list[ToolCall] = []

        def on_change(draft: PartialReply) -> None:
            reply.reasoning, reply.reasoning_details = draft.reasoning, draft.reasoning_details
            if reply.text != draft.text:
                reply.text = draft.text
                conversation.show(reply)
            for index, drafted in enumerate(draft.calls):
                if index == len(calls):
                    calls.append(conversation.add(ToolCall(reply=reply.id, name=drafted.name)))
                    conversation.show(reply)
                self._preview(calls[index], drafted.name, drafted.arguments)

        def on_wait(seconds: int) -> None:
            reply.wait = seconds
            conversation.show(reply)

        draft = await self._model.answer(
            [instructions(self._library.describe()), *transcript(conversation.entries, identity)],
            [*(tool.for_model() for tool in self._tools.values()), ASK_USER_TOOL],
            on_change,
            chat=conversation.id,
            on_wait=on_wait,
        )
        taken = {entry.call_id for entry in conversation.entries if isinstance(entry, ToolCall)}
        for call, drafted, call_id in zip(calls, draft.calls, draft.call_ids(taken), strict=True):
            call.call_id, call.extra, call.arguments = call_id, drafted.extra, {}
            conversation.save(call)
        reply.state = "done"
        conversation.save(reply)
        for warning in draft.warnings:
            if not any(isinstance(e, Notice) and e.text == warning and not e.retried for e in conversation.entries):
                conversation.add(Notice(text=warning, calm=True))
        if not calls and draft.finish == "length":
            cut = Text("The answer reached its length limit. Ask for the rest.", "回答已达到长度上限，可以让它接着说。")
            conversation.add(Notice(text=cut))
        elif not calls and draft.finish != "stop":
            early = Text("The model ended its answer early.", "模型提前结束了回答。")
            conversation.add(Notice(text=early, detail=str(draft.finish)))
        elif not calls and not reply.text.strip():
            conversation.add(_no_answer(after_calls=not first))
        return calls

    def _preview(self, call: ToolCall, name: str, written: str) -> None:
        if call.title and (call.name, call.written) == (name, written):
            return
        call.name, call.written = name or "unnamed", written
        if len(written) < _PREVIEW:
            with suppress(ValueError):
                so_far = from_json(written, allow_partial="trailing-strings", allow_inf_nan=False)
                call.arguments = so_far if isinstance(so_far, dict) else {}
        self._describe(call)

    def _describe(self, call: ToolCall) -> None:
        if tool := self._tools.get(call.name):
            self._names.describe(call, tool)
        else:
            call.title = Text("A question", "提问") if call.name == ASK_USER else clip(label(call.name), 80)
        self._conversation.show(call)

    async def _run(self, call: ToolCall) -> None:
        try:
            call.arguments = parse_arguments(call.written)
            if call.name == ASK_USER:
                self._calls.succeed(call, await ask_for_model(self._conversation, call.arguments))
                return
        except ValueError as mistake:
            note = Text("The model wrote this in a way that cannot be read.", "模型写出的内容无法解析。")
            self._calls.skip(call, Failure("invalid", str(mistake)), note)
            return
        # A workspace's `call_tool` is not offered, but its instructions name it.
        name, arguments = unwrap(call.name, call.arguments)
        if (inner := self._tools.get(name)) and inner.source.is_workspace:
            call.name, call.arguments = name, arguments
        self._describe(call)
        if tool := self._tools.get(call.name):
            await self._calls.run(call, tool)
        else:
            note = Text("There is no such tool, or it is switched off.", "没有这个工具，或它已被关闭。")
            missing = Failure("no_tool", "There is no such tool now.", advice="Use one of those that you were given.")
            self._calls.skip(call, missing, note)


def _no_answer(*, after_calls: bool) -> Notice:
    if after_calls:
        return Notice(text=Text("The model had nothing to add.", "模型没有更多补充。"), then="continue", calm=True)
    return Notice(text=Text("The model gave no answer.", "模型没有给出回答。"), then="retry", calm=True)
