"""Turns showings and answers into a draft tool."""

import json
from collections.abc import Sequence
from contextlib import suppress

from mobile_shell.teach.inference.credentials import secrets_of
from mobile_shell.teach.inference.decisions import Decider, Observations
from mobile_shell.teach.inference.exchanges import Exchange, origin_of, path_of, pointer
from mobile_shell.teach.inference.names import is_distinctive
from mobile_shell.teach.inference.naming import name_and_description
from mobile_shell.teach.inference.outcomes import Answers, Argument, Draft, Option, Outcome
from mobile_shell.teach.inference.plan import (
    MAX_QUESTIONS,
    MAX_STEPS,
    Part,
    Plan,
    Unteachable,
    refusal,
    show_again,
    too_many_steps,
)
from mobile_shell.teach.inference.recording import Click, Recording, Socket, Submit
from mobile_shell.teach.inference.results import answering, result_of
from mobile_shell.teach.inference.selection import Selection, carried, select
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import texts_of
from mobile_shell.teach.inference.steps import write_step
from pagewire.adapters import VERSION, check, literal, only_reads
from pagewire.wording import Text


def infer(
    recordings: Sequence[Recording], answers: Answers | None = None, *, app: str = "App", origins: Sequence[str] = ()
) -> Outcome:
    """The last recording is the task, and earlier ones settle what it leaves open.

    The same input gives the same outcome, so call it again after each answer. `app` names the adapter, and `origins`
    are the app's, that of its start page first. Without them it has that of the first page.
    """
    answers = answers or Answers()
    earlier: list[Observations] = []
    for recording in recordings[:-1]:
        with suppress(Unteachable):
            earlier.append(_planned(Showing(recording, origins), answers, []).observations)
    try:
        showing = Showing(recordings[-1] if recordings else Recording(()), origins)
        return _draft(_planned(showing, answers, earlier).plan, app)
    except Unteachable as error:
        return error.outcome


def _refuse_sockets(showing: Showing, selection: Selection) -> None:
    """A page may keep a socket for news. It matters if it took what was typed, or was all that a last press caused."""
    sent = {one for exchange in selection.writes for one in carried(showing, exchange)}
    unsent = [one.text for one in showing.inputs[-200:] if one not in sent and one.until > len(showing.events)]
    unsent = [
        json.dumps(text, ensure_ascii=ascii)[1:-1] for text in unsent if is_distinctive(text) for ascii in (True, False)
    ]
    pressed = max((event.at for event in showing.events if isinstance(event, Click | Submit)), default=None)
    is_silent = not selection.writes and pressed is not None and all(one.at < pressed for one in showing.exchanges)
    # Bytes cannot be read, so they are suspected unless a request took what was typed.
    may_be_bytes = bool(unsent) and not sent and not any(carried(showing, one) for one in showing.exchanges[-20:])
    for event in showing.events:
        if isinstance(event, Socket):
            is_prompted = is_silent and pressed is not None and 0 <= event.at - pressed < 2000
            if is_prompted or any(text in event.text for text in unsent) or (may_be_bytes and not event.text):
                raise refusal(
                    "The page sends this task over a WebSocket, which a tool cannot use.",
                    "页面通过 WebSocket 发送这个任务，工具无法使用这种方式。",
                )


def _belongs(plan: Plan, exchange: Exchange, place: int) -> bool:
    what = f"{exchange.method} {path_of(exchange.url)}"
    text = Text(f"The page also sent {what}. Is that part of the task?", f"页面还发送了 {what}。这是任务的一部分吗？")
    options = [
        Option("yes", Text("Yes, send it too", "是，也要发送")),
        Option("no", Text("No, leave it out", "不是，不要发送")),
    ]
    return plan.ask(f"step:{place}:{exchange.shape}", text, options) == "yes"


def _ask_if_it_reads(plan: Plan, exchange: Exchange) -> None:
    """`_main_steps` acts on the answer."""
    what = f"{exchange.method} {path_of(exchange.url)}"
    text = Text(
        f"The page sent {what}. Does that only look things up, or does it change something?",
        f"页面发送了 {what}。它只是查询，还是会更改内容？",
    )
    options = [
        Option("reads", Text("It only looks things up", "只是查询")),
        Option("writes", Text("It changes something", "会更改内容")),
    ]
    plan.ask(f"reads:{exchange.shape}", text, options)


def _main_steps(plan: Plan, selection: Selection) -> list[Exchange]:
    showing = plan.showing
    if selection.refused:
        raise show_again(
            "The app refused what you sent, so there is no good example. Show the task again, to its end.",
            "应用拒绝了你提交的内容，因此没有可用的示例。请再完整地演示一次。",
        )
    if len(selection.writes) > MAX_STEPS + MAX_QUESTIONS:
        raise too_many_steps()
    if selection.writes:
        return selection.writes
    if selection.foreign:
        site = origin_of(selection.foreign.url)
        raise refusal(
            f"The page sent the task to {site}, which is not one of this app's addresses.",
            f"页面把任务发送到了 {site}，而这不是该应用的地址。",
        )
    exchange = answering(showing)
    if not exchange or (len(showing.exchanges) == 1 and not showing.pointed and not showing.inputs):
        raise show_again(
            "Nothing was sent to the app. Press Teach first, then do the task to its end.",
            "没有向应用发送任何内容。请先按“教学”，再把任务做完。",
        )
    latest = {one.shape: one for one in sorted(selection.unsure, key=lambda one: one.index)}.values()
    acting = [one for one in latest if plan.answers.chosen.get(f"reads:{one.shape}") == "writes"]
    showing.reads.difference_update(acting)
    return sorted(acting, key=lambda one: one.index) or [exchange]


def _planned(showing: Showing, answers: Answers, earlier: list[Observations]) -> Decider:
    selection = select(showing)
    _refuse_sockets(showing, selection)
    plan = Plan(showing, answers, lambda exchange: write_step(decider, exchange))
    decider = Decider(plan, earlier)
    showing.steps = _main_steps(plan, selection)
    # The last first, so that a step which a later one needs is in the plan before anyone is asked about it.
    for exchange in reversed(showing.steps):
        if exchange not in selection.doubtful:
            plan.step(exchange)
    for place, exchange in reversed(list(enumerate(showing.steps))):
        if exchange not in plan.steps and _belongs(plan, exchange, place):
            plan.step(exchange)
    if not plan.steps:
        plan.step(showing.steps[-1])
    for exchange in plan.steps if not selection.writes else ():
        if exchange in selection.unsure:
            _ask_if_it_reads(plan, exchange)
    if selection.left_out:
        count = selection.left_out
        plan.note(
            f"Requests left out, such as previews, polling and failed attempts: {count}.",
            f"已略去 {count} 个请求，如预览、轮询和失败的尝试。",
        )
    return decider


def _note_unused(plan: Plan, reads: bool) -> None:
    showing = plan.showing
    last = showing.steps[-1]
    typed = [one for one in showing.inputs if one.until > len(showing.events) and one.texts]
    shown = {text for one in plan.arguments() for text in (f"{one.shown}", one.label)}
    unused = [one for one in typed if not plan.has_argument(one) and one.label not in shown and one.text not in shown]
    if reads and unused and not plan.arguments() and unused[-1].index > last.index:
        raise refusal(
            f"The page sent nothing of what you typed in “{unused[-1].label}”. It works in the browser alone, or the "
            "task was not finished.",
            f"页面没有发送你在“{unused[-1].label}”中输入的内容。它只在浏览器里处理，或者任务还没有做完。",
        )
    if labels := "”, “".join(dict.fromkeys(one.label for one in unused[:10])):
        plan.note(f"The tool does not need what you typed in “{labels}”.", f"工具不需要你在“{labels}”中输入的内容。")


def _sign_of_success(exchange: Exchange, step: Part) -> Part | None:
    """An answer that holds what the step made is no refusal, even if it says nothing else."""
    taken = [one["json"] for one in step.get("take", {}).values() if one.get("json") and "items" not in one]
    sent = texts_of(exchange)
    made = [
        literal(pointer(path))
        for text, (path, *_) in exchange.paths.items()
        if path in (("id",), ("uuid",), ("data", "id")) and text not in sent and text not in ("", "0", "null")
    ]
    cut = [{key: one[key] for key in ("after", "before")} for one in step.get("take", {}).values() if "after" in one]
    return next(iter([*({"json": one} for one in (*made, *taken)), *cut]), None)


def _declared(argument: Argument) -> Part:
    words = {"title": argument.label, "description": argument.description, "optional": not argument.required}
    return {**argument.schema, **{key: value for key, value in words.items() if value}}


def _draft(plan: Plan, app: str) -> Draft:
    showing = plan.showing
    steps = [plan.steps[exchange] for exchange in sorted(plan.steps, key=lambda one: one.index)]
    for exchange, step in plan.steps.items():
        if exchange not in showing.reads and (sign := _sign_of_success(exchange, step)):
            step.setdefault("expect", []).append(sign)
        # What a step takes reads best after what it sends.
        step.update({key: step.pop(key) for key in ("expect", "take") if key in step})
    last = showing.steps[-1]
    tool: Part = {"steps": steps}
    if last in showing.reads:
        tool["result"] = result_of(plan, last)
    _note_unused(plan, only_reads(tool))
    arguments = plan.arguments()
    name, description = name_and_description(plan, steps, arguments)
    parts = {"arguments": {one.name: _declared(one) for one in arguments}, "values": plan.values}
    tool = (
        {"title": name.replace("_", " ").capitalize(), "description": description}
        | {key: value for key, value in parts.items() if value}
        | tool
    )
    adapter = {"version": VERSION, "name": app[:200] or "App", "tools": {name: tool}}
    written = json.dumps(adapter, ensure_ascii=False)
    if any(secret in written for secret in secrets_of(showing)):
        raise refusal(
            "The task's addresses hold a token of your sign-in, which a tool must not keep.",
            "任务的地址中含有你的登录令牌，工具不能保存它。",
        )
    if mistakes := check(adapter):
        said = mistakes[0].text
        raise refusal(f"This task cannot be written as a tool. {said}", f"无法把这个任务写成工具。{said.chinese}")
    wants_pointing = last in showing.reads and not showing.pointed
    questions = tuple(plan.questions.values())
    return Draft(
        name, description, tuple(arguments), only_reads(tool), questions, adapter, tuple(plan.notes), wants_pointing
    )
