"""What apps ask of the user, and what the user takes from apps."""

import asyncio

import pytest

from mobile_shell.chat import attachments
from mobile_shell.chat.entries import Notice, QuestionEntry, ToolCall
from tests.chat.scripted_model import calls, refuses, says


async def run_by_hand(desk, name, arguments=None):
    await desk.host.library.refresh()
    desk.host.run_by_hand(desk.host.library.tools()[name])
    return await desk.answer(arguments or {})


async def test_a_tool_runs_by_hand_with_no_model_and_the_model_later_hears_of_it(desk, model, calendar):
    desk.host.configure(None)
    form = await run_by_hand(desk, "add_event", {"title": "Audit"})
    await desk.idle()
    assert form.form["required"] == ["title"]
    assert (desk.last.state, len(calendar.events)) == ("done", 1)
    desk.host.configure(model.endpoint)
    model.will(says("I see."))
    await desk.say("And now?")
    [_, told] = model.requests[0]["messages"]
    assert "Added Audit" in told["content"]


async def test_an_apps_question_is_put_to_the_user_under_its_name(desk):
    await run_by_hand(desk, "pick_seat")
    question = await desk.answer({"seat": "window"})
    await desk.idle()
    assert (question.asker, question.message) == ("This device", "Which seat?")
    assert desk.all(ToolCall)[0].text == "window"


async def test_stop_withdraws_an_apps_question(desk):
    await run_by_hand(desk, "pick_seat")
    question = await desk.reaches("open")
    await desk.host.stopped()
    assert question.state == "closed"
    assert not desk.host.conversation.needs_user


async def test_a_flood_of_questions_is_cut_short(desk):
    conversation = desk.host.conversation
    asked = [asyncio.create_task(conversation.ask(QuestionEntry(message="Well?"))) for _ in range(100)]
    assert await asked[-1] is None
    assert len(conversation.entries) == 40
    conversation.wind_up("")
    await asyncio.gather(*asked)


async def test_sampling_reaches_the_model_after_consent_and_without_the_conversation(desk, model):
    model.will(calls(("name_trip", {})), says("Audit week"), says("Done."))
    await desk.host.send("Something private")
    assert (await desk.reaches("open")).detail == "Be brief\n\nName this trip"
    assert len(model.requests) == 1
    await desk.answer({})
    await desk.idle()
    assert [message["content"] for message in model.requests[1]["messages"]] == ["Be brief", "Name this trip"]
    assert model.requests[1]["max_tokens"] == 20
    assert model.results() == ["Audit week"]


async def test_refused_sampling_never_reaches_the_model(desk, model):
    await run_by_hand(desk, "name_trip")
    await desk.answer(None)
    await desk.idle()
    assert model.requests == []
    assert "rejected" in desk.all(ToolCall)[0].text


async def test_why_the_model_failed_is_told_to_the_user_and_not_to_the_app(desk, model):
    model.will(refuses(401, "Bad key sk-scr…789"))
    await run_by_hand(desk, "name_trip")
    await desk.answer({})
    await desk.idle()
    assert "sk-scr" in desk.all(Notice)[0].detail
    assert "sk-scr" not in desk.all(ToolCall)[0].text


async def test_sampling_with_no_model_is_refused_without_a_question(desk):
    desk.host.configure(None)
    await run_by_hand(desk, "name_trip")
    await desk.idle()
    assert len(desk.all(QuestionEntry)) == 1
    assert "no model" in desk.all(ToolCall)[0].text


async def test_resources_and_prompts_go_with_the_next_message(desk, model):
    [(source, [prompt, resource, template], _)] = await attachments.on_offer(desk.host.library.sources)
    assert [attachments.blanks(offer)["required"] for offer in (prompt, template)] == [["city"], ["day"]]
    with pytest.raises(ValueError, match=r"\w"):
        await desk.host.attach(source, prompt, {})
    for offer, values in [(prompt, {"city": "Shenzhen"}), (resource, {}), (template, {"day": "May 1"})]:
        await desk.host.attach(source, offer, values)
    model.will(says("OK"))
    await desk.say("")
    sent = model.requests[0]["messages"][1]["content"]
    assert sent.startswith("Plan a week in Shenzhen.\n\n[Attached: Travel policy]\nEconomy only.")
    assert "Free on May 1" in sent
    assert desk.host.attached == []
