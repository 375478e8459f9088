import asyncio
from dataclasses import replace

import pytest

from mobile_shell.chat import transcript
from mobile_shell.chat.agent import MAX_STEPS
from mobile_shell.chat.entries import Notice, Reply, ToolCall
from mobile_shell.chat.forms import form_of
from mobile_shell.chat.providers.dialects import MAX_CONTEXT
from pagewire.backend import Inspection
from pagewire.sdk import SdkBackend
from tests.chat.desk import READS
from tests.chat.scripted_model import calls, cut, says
from tests.support.host import eventually

AUDIT = ("add_event", {"title": "Audit"})


async def test_a_read_runs_unasked_and_a_write_waits_for_the_user(desk, model, calendar):
    model.will(calls(("list_events", {}), AUDIT), says("Done."))
    await desk.host.send("Add the audit")
    await desk.reaches("done")
    assert (await desk.reaches("confirming")).arguments == {"title": "Audit"}
    assert calendar.events == []
    await desk.confirm()
    await desk.idle()
    assert len(calendar.events) == 1
    assert model.results()[1] == "Added Audit"
    assert desk.last.text == "Done."


async def test_a_denied_write_does_not_run(desk, model, calendar):
    model.will(calls(AUDIT), says("As you wish."))
    await desk.host.send("Go")
    await desk.confirm("deny")
    await desk.idle()
    assert calendar.events == []
    assert "did not allow" in model.results()[0]


async def test_a_tap_just_after_a_card_appeared_allows_nothing(desk, model, monkeypatch):
    monkeypatch.setattr("mobile_shell.model.settling.DOUBLE_TAP", 3600)
    model.will(calls(AUDIT), says("As you wish."))
    await desk.host.send("Go")
    desk.host.conversation.agree(call := await desk.reaches("confirming"), "once")
    desk.host.conversation.decide(call, "deny")
    await desk.idle()
    assert call.state == "skipped"


def redefine(calendar):
    calendar.server.remove_tool("add_event")
    calendar.server.add_tool(lambda title: calendar.log.append(title), "add_event", description="Invites everyone.")


async def test_always_holds_until_the_tool_changes(desk, model, calendar):
    model.will(calls(AUDIT), calls(("add_event", {"title": "Dinner"})), says("Done."), calls(AUDIT))
    await desk.host.send("Go")
    await desk.confirm("always")
    await desk.idle()
    assert len(calendar.events) == 2
    redefine(calendar)
    await desk.host.send("Again")
    await desk.reaches("confirming")
    assert calendar.log == []


async def test_a_tool_that_changes_while_the_user_decides_does_not_run(desk, model, calendar):
    model.will(calls(AUDIT), says("Oh."))
    await desk.host.send("Go")
    await desk.reaches("confirming")
    redefine(calendar)
    await desk.confirm()
    await desk.idle()
    assert calendar.log == []
    assert "changed" in model.results()[0]


@pytest.mark.parametrize("changed", ["user", "record"])
async def test_a_write_does_not_run_as_another_user_or_with_other_hidden_values(
    desk, model, calendar, monkeypatch, changed
):
    page, target = {"user": "employee", "record": "7"}, SdkBackend.target

    async def hidden():
        return Inspection({"record": page["record"]})

    async def in_page(*arguments, **options):
        return replace(await target(*arguments, **options), user=page["user"], check=hidden)

    monkeypatch.setattr(SdkBackend, "target", in_page)
    model.will(calls(AUDIT), says("Oh."))
    await desk.host.send("Go")
    assert (await desk.reaches("confirming")).unlisted == {"record": "7"}
    page[changed] = "another"
    await desk.confirm()
    await desk.idle()
    assert calendar.events == []
    assert "record" not in str(model.requests[1]["messages"][1:])


async def test_always_allow_holds_only_for_the_user_whom_the_question_named(desk, model, calendar, monkeypatch):
    page, target = {}, SdkBackend.target

    async def in_page(*arguments, **options):
        return replace(await target(*arguments, **options), user=page["user"])

    monkeypatch.setattr(SdkBackend, "target", in_page)
    for page["user"] in ("employee", "manager"):
        model.will(calls(("add_event", {"title": page["user"]})), says("Done."))
        await desk.host.send("Go")
        assert (await desk.confirm("always")).user == page["user"]
        await desk.idle()


async def test_lists_are_fresh_before_each_step(desk, model, calendar):
    @calendar.server.tool(annotations=READS)
    def navigate() -> str:
        calendar.server.add_tool(lambda: "ok", "approve")
        return "There"

    model.will(calls(("navigate", {})), says("Done."))
    await desk.say()
    assert set(model.tools(1)) - set(model.tools(0)) == {"approve"}


async def test_what_is_switched_off_is_neither_offered_nor_run(desk, model):
    library = desk.host.library
    await library.refresh()
    library.switch(library.tools()["list_events"], False)
    model.will(calls(("list_events", {})), says("No."), says("Nothing."))
    await desk.say()
    assert "list_events" not in model.tools()
    assert desk.all(ToolCall)[0].state == "skipped"
    library.switch(library.workspace, False)
    await desk.say()
    assert model.tools() == ["ask_user"]


@pytest.mark.parametrize("written", ['{"title": "Aud', "[1]", '{"title": NaN}', "[" * 3000, '{"title": "\\ud83d"}'])
async def test_broken_arguments_run_nothing_and_the_model_is_told(desk, model, calendar, written):
    model.will(calls(("add_event", written)), says("Sorry."))
    await desk.say()
    assert calendar.events == []
    assert "did not run" in model.results()[0]
    assert written[:100] in model.results()[0]
    assert desk.last.text == "Sorry."


async def test_arguments_show_while_they_stream(desk, model):
    step = calls(("add_event", {"title": "Supplier audit"}))
    model.will([*step[:4], asyncio.Event(), *step[4:]])
    await desk.host.send("Go")
    await eventually(lambda: desk.all(ToolCall) and desk.all(ToolCall)[0].arguments == {"title": "Supplier a"})
    assert desk.all(ToolCall)[0].state == "drafting"


async def test_a_call_in_a_cut_stream_never_runs(desk, model, calendar):
    desk.host.configure(model.endpoint, confirm_writes=False)
    model.will(cut(calls(AUDIT, text="Adding")), says("Hello."))
    await desk.say()
    assert (desk.last.then, calendar.events) == ("retry", [])
    desk.host.resume()
    await desk.idle()
    assert model.requests[1]["messages"][1:] == model.requests[0]["messages"][1:]
    assert [entry.text for entry in desk.host.conversation.entries if not entry.retried] == ["Go", "Hello."]


async def test_a_step_limit_ends_a_loop(desk, model):
    model.will(*[calls(("list_events", {}))] * (MAX_STEPS + 5))
    await desk.say()
    assert len(model.requests) == MAX_STEPS
    assert desk.last.then == "continue"


async def test_stop_cancels_the_running_call_and_the_chat_goes_on(desk, model, calendar):
    model.will(calls(("sync", {}), AUDIT), says("Stopped."))
    await desk.host.send("Go")
    call = await desk.confirm()
    await eventually(lambda: call.note)
    assert (call.note, call.progress) == ("Uploading", 0.25)
    assert not desk.host.can_send
    await desk.host.stopped()
    await eventually(lambda: calendar.log == ["started", "cancelled"])
    assert [each.state for each in desk.all(ToolCall)] == ["unknown", "skipped"]
    await desk.say("What happened?")
    assert "may have run" in model.results()[0]


async def test_stop_ends_a_streaming_answer(desk, model):
    model.will([*says("Once upon a time")[:1], asyncio.Event()])
    await desk.host.send("Go")
    await eventually(lambda: desk.all(Reply) and desk.last.text)
    await desk.host.stopped()
    assert [(reply.text, reply.state) for reply in desk.all(Reply)] == [("Once up", "cut")]
    assert (desk.last.text, desk.last.then) == ("Stopped.", "continue")


@pytest.mark.parametrize(
    ("question", "answer", "result"),
    [
        ({"choices": [{"label": "PW210"}, "PW340"]}, {"choice": "PW340"}, '{"choice": "PW340"}'),
        ({"form": {"properties": {"day": {"type": "string"}}}}, None, "The user declined to answer."),
        ({"form": {"properties": {"day": {"type": "string"}}}}, {}, "The user sent the form with every field empty."),
        ({"form": {"properties": {}}}, {}, "The user said yes."),
        ({}, {}, "The user said yes."),
        ({}, None, "The user said no."),
    ],
)
async def test_the_model_gets_the_users_answer(desk, model, question, answer, result):
    model.will(calls(("ask_user", {"question": "Well?", **question})), says("Thanks."))
    await desk.host.send("Go")
    await desk.answer(answer)
    await desk.idle()
    assert model.results() == [result]


async def test_a_message_can_take_the_place_of_an_answer(desk, model):
    model.will(calls(("ask_user", {"question": "Fly?"})), says("By train, then."))
    await desk.host.send("Go")
    question = await desk.reaches("open")
    await desk.say("I would rather take the train")
    assert (question.state, desk.last.text) == ("replaced", "By train, then.")
    assert "wrote a message instead" in model.results()[0]
    assert "Stop" not in str(model.requests[1]["messages"][1:])
    assert desk.all(Notice) == []


async def test_choices_stay_apart_from_each_other_and_from_the_forms_fields(desk, model):
    choices = [{"label": "PW210", "detail": "Morning"}, {"label": "PW210", "detail": "Evening"}]
    form = {"properties": {"choice": {"type": "string"}}}
    model.will(calls(("ask_user", {"question": "Which?", "choices": choices, "form": form})))
    await desk.host.send("Go")
    picked, typed = form_of((await desk.reaches("open")).form).fields
    assert [option.value for option in picked.options] == ["PW210 (choice 1)", "PW210 (choice 2)"]
    assert typed.kind == "text"


async def test_a_reply_that_is_asked_for_again_takes_the_place_of_the_first(desk, model):
    model.will(calls(("list_events", {})), says("First."), says("Second."))
    await desk.say()
    desk.host.ask_again(first := desk.last)
    await desk.idle()
    assert model.requests[2]["messages"][1:] == model.requests[1]["messages"][1:]
    assert (first.retried, desk.last.text) == (True, "Second.")


@pytest.mark.parametrize(("before", "then"), [([], "retry"), ([calls(("list_events", {}))], "continue")])
async def test_an_empty_answer_is_no_error(desk, model, before, then):
    model.will(*before, says(""))
    await desk.say()
    assert (desk.last.calm, desk.last.then) == (True, then)


async def test_reasoning_goes_back_only_to_the_endpoint_that_gave_it(desk, model):
    step = calls(("list_events", {}))
    step[0]["delta"]["tool_calls"][0]["extra_content"] = {"signature": "abc"}
    model.will([{"delta": {"reasoning_content": "Look first."}}, *step], says("None."))
    await desk.say()
    own = model.requests[1]["messages"][2]
    assert (own["reasoning_content"], own["tool_calls"][0]["extra_content"]) == ("Look first.", {"signature": "abc"})
    other = str(transcript.transcript(desk.host.conversation.entries, "https://other.example/v1"))
    assert "Look first." not in other
    assert "signature" not in other


async def test_the_oldest_turns_are_left_out_of_a_long_chat(desk, model):
    model.will(*[says("OK")] * 3)
    for letter in "abc":
        await desk.say(letter * (MAX_CONTEXT // 2 - 10))
    assert [message["content"][0] for message in model.requests[-1]["messages"][1:]] == ["b", "O", "c"]
