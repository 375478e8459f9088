"""What the Test button does: two steps of a real chat, in which no tool runs."""

from collections.abc import Callable

from mobile_shell.chat.asking import ASK_USER_TOOL
from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.entries import Entry, Reply, ToolCall, UserMessage
from mobile_shell.chat.library import ASK_USER, Library
from mobile_shell.chat.model import Model, PartialReply
from mobile_shell.chat.rules import CurrentPolicy
from mobile_shell.chat.transcript import instructions, transcript
from mobile_shell.words import local, t
from pagewire.wire.policy import Policy

_TASK = f'This is a test of the connection. Call {ASK_USER} with the question "Ready?", and then answer "OK".'


async def check(
    endpoint: Endpoint, library: Library, on_progress: Callable[[str], object], policy: CurrentPolicy = Policy
) -> list[str]:
    """The reasons for doubt, for the user: none if the model calls a tool and takes its result. Raises ModelFailed.

    Most refusals come only with the real tools' schemas, or only when a call comes back with its result.
    """
    on_progress(t("Step 1 of 2: asking the model to call a tool…", "第 1 步（共 2 步）：请模型调用工具…"))
    await library.refresh()
    tools = [*(tool.for_model() for tool in library.tools().values() if tool.on), ASK_USER_TOOL]
    entries: list[Entry] = [UserMessage(text=_TASK)]
    model = Model(endpoint, policy)
    model.forget_refusals()

    async def step() -> PartialReply:
        return await model.answer([instructions(library.describe()), *transcript(entries, endpoint.identity)], tools)

    async with model.connected():
        first = await step()
        if not first.calls:
            doubt = t(
                "The model answers, but called no tool. It may not work your apps.",
                "模型可以回答，但没有调用工具，可能无法操作应用。",
            )
            return [doubt, *map(local, first.warnings)]
        on_progress(t("Step 2 of 2: giving it the result…", "第 2 步（共 2 步）：把结果交给模型…"))
        reply = Reply(state="done", text=first.text, endpoint=endpoint.identity)
        reply.reasoning, reply.reasoning_details = first.reasoning, first.reasoning_details
        entries.append(reply)
        for call, call_id in zip(first.calls, first.call_ids(()), strict=True):
            result = "The user said yes." if call.name == ASK_USER else "This is a test, so the call did not run."
            entries.append(ToolCall(reply=reply.id, call_id=call_id, name=call.name, extra=call.extra, text=result))
        return [*map(local, (await step()).warnings)]
