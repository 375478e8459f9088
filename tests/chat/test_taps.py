"""What the user sees and taps is what happens, in one browser for all of these tests."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

import pagewire
from mobile_shell.chat.entries import Notice, QuestionEntry, Reply, ToolCall, UserMessage
from mobile_shell.chat.remote import Remote
from mobile_shell.chat.sources import Destination
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.ui.chat import feed
from pagewire_cli.demo.apps import sample_apps
from tests.chat.desk import Calendar
from tests.chat.phone import open_phone
from tests.chat.scripted_model import busy, calls, says
from tests.support.flet_ui import DESKTOP, PATIENCE, PHONE, STILL
from tests.support.host import eventually

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
async def opened(browser, tmp_path_factory):
    async with (
        await browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context,
        open_phone(context, tmp_path_factory.mktemp("shell")) as phone,
    ):
        yield phone


@pytest.fixture
async def program(phone, relay):
    calendar = Calendar()

    @calendar.server.tool()
    def book(room: str, nights: int = 7) -> str:
        if room != "Harbour":
            raise ValueError("There is no such room")
        calendar.events.append((room, nights))
        return "Booked"

    async def ask(question):
        await asyncio.Event().wait()

    async with pagewire.connect(calendar.server, relay=relay, ask=ask) as calendar.session:
        calendar.share = await calendar.session.share(access="full")
        await phone.desk.host.library.add(calendar.share.url)
        yield calendar


def asks(question, **more):
    return calls(("ask_user", {"question": question, **more}))


async def in_sight(locator):
    await expect(locator).to_be_in_viewport(timeout=PATIENCE)


async def test_a_switch_left_off_and_a_preselected_choice_are_sent_and_shown_as_given(phone, model):
    seats = {"seat": {"enum": ["Aisle", "Window"], "default": "Window"}}
    model.will(
        asks("Anything else?", form={"properties": {"insurance": {"type": "boolean"}}}),
        asks("Which seat?", form={"properties": seats}),
        calls(("ask_user", {"choices": "a, b"})),
        says("Thanks."),
    )
    await phone.desk.host.send("Go")
    await phone.see("Waiting for you")
    await phone.click("Send answer")
    await phone.click("Window")
    await phone.see("Thanks.")
    assert [json.loads(result) for result in model.results()[:2]] == [{"insurance": False}, {"seat": "Window"}]
    await phone.see(re.compile(r"Insurance\s+No"))
    await phone.see("cannot be read")
    await phone.gone("Yes")
    await phone.gone("Waiting for you")


async def test_a_card_takes_the_place_of_what_was_shown_while_the_model_wrote(phone, model):
    written = asyncio.Event()
    *start, end = calls(("ask_user", {"choices": "a, b"}))
    model.will([*start, written, end], says("Thanks."))
    await phone.desk.host.send("Go")
    await eventually(lambda: isinstance(phone.desk.host.conversation.entries[-1], ToolCall))
    await phone.see("Thinking…")
    await phone.frames(10)
    written.set()
    await phone.see("cannot be read")


async def test_a_double_tap_neither_stops_the_agent_nor_answers_the_next_question(phone, model, monkeypatch):
    host, conversation = phone.desk.host, phone.desk.host.conversation

    async def double_tap(name, until):
        """The second tap comes once the screen has changed, and the wait for it is held open until then."""
        point = await phone.centre(name)
        with monkeypatch.context() as patch:
            patch.setattr("mobile_shell.model.settling.DOUBLE_TAP", 3600)
            await phone.page.mouse.click(*point)
            await phone.see(until)
            await phone.frames(10)
            await phone.page.mouse.click(*(await place(name if name != "Send" else "Stop")))
            await phone.frames(10)

    async def place(name):
        box = await phone.button(name).last.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    choices = ["Monday", "Friday"]
    model.will([go := asyncio.Event(), *asks("Leave on?", choices=choices)], asks("Return on?", choices=choices))
    await phone.fill(re.compile(".*"), "Go")
    await double_tap("Send", until="Thinking")
    host.swapping.begin()
    go.set()
    await double_tap("Monday", until="Return on?")
    assert [question.state for question in phone.desk.all(QuestionEntry)] == ["answered", "open"]
    assert (host.busy, phone.desk.all(Notice)) == (True, [])
    assert conversation.needs_user


async def test_a_double_tap_neither_confirms_a_dialog_nor_reaches_the_card_under_it(phone, model, monkeypatch):
    async def tap_unready(name):
        await phone.page.evaluate(STILL)
        box = await phone.button(name).last.bounding_box()
        await phone.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        await phone.frames(10)

    host = phone.desk.host
    model.will(asks("Book it?"))
    await host.send("Go")
    await phone.centre("Yes")
    chats = host.history.chats()
    await phone.click("Past chats")
    monkeypatch.setattr("mobile_shell.model.settling.DOUBLE_TAP", 3600)
    await phone.click("Delete")
    await phone.see("Delete this chat?")
    await tap_unready("Delete")
    assert host.history.chats() == chats
    await phone.click("Cancel")
    await phone.gone("Delete this chat?")
    await phone.click("Close")
    await phone.gone("Close")
    await tap_unready("Yes")
    assert [question.state for question in phone.desk.all(QuestionEntry)] == ["open"]


async def test_a_card_that_has_just_moved_takes_no_tap(phone, model, monkeypatch):
    model.will(asks("Book it?"))
    await phone.desk.host.send("Go")
    await phone.centre("Yes")
    monkeypatch.setattr("mobile_shell.model.settling.DOUBLE_TAP", 3600)
    await phone.page.set_viewport_size(PHONE | {"height": 700})
    await expect(phone.button("Yes")).to_be_disabled(timeout=PATIENCE)
    await phone.page.set_viewport_size(PHONE)


async def test_a_write_is_shown_whole_and_its_repeat_says_that_it_was_already_sent(phone, program, model):
    book = calls(("calendar__book", {"room": "Harbour"}))
    model.will(book, book, says("Booked once."))
    await phone.desk.host.send("Go")
    await phone.see(re.compile(r"Calendar\s+Book"))
    await phone.see(re.compile(r"Left as it is\s+Nights\s+7"))
    await phone.click("Always allow")
    await phone.see("This was already sent to Calendar, and it ran.")
    await phone.click("Don't send")
    await phone.see("Booked once.")
    assert program.events == [("Harbour", 7)]


async def test_new_chat_asks_during_a_write(phone, program, model):
    host, before = phone.desk.host, phone.desk.host.conversation
    model.will(calls(("calendar__sync", {})))
    await host.send("Go")
    await phone.allow("Sync")
    await phone.see("Uploading")
    await phone.click("New chat")
    await phone.see("“Sync” was sent to Calendar")
    await phone.click("Cancel")
    await phone.gone("Stop and leave this chat?")
    assert (host.conversation, program.log) == (before, ["started"])
    await phone.click("New chat")
    await phone.click("Stop and leave")
    await phone.see("What shall I do for you?")


async def test_cancel_during_pairing_adds_nothing(phone, program, relay):
    share = await program.session.share()
    await phone.click("Add an app")
    await phone.fill("Code or address", await share.code())
    await phone.fill("Relay", relay)
    await phone.click("Add")
    await phone.see("if it shows this number")
    [question] = await eventually(lambda: program.session.questions)
    await phone.click("Cancel")
    await phone.gone("if it shows this number")
    question.answer("once")
    # Had the pairing gone on, it would have added its share before this one is added.
    await phone.desk.host.library.add((await program.session.share()).url)
    await phone.see("Calendar 2")
    assert share.url not in [source.http.url for source in phone.desk.host.library.remotes]


async def test_a_form_that_the_app_refused_is_corrected_and_run_again(phone, program):
    await phone.click("Calendar: Online")
    await phone.click("Run Book")
    await phone.fill("Room", "Garden")
    await phone.fill("Nights", "3")
    await phone.click("Run")
    await phone.click("Correct and run again")
    await phone.fill("Room", "Harbour")
    await phone.click("Run")
    await phone.see("Booked")
    assert program.events == [("Harbour", 3)]


async def test_remove_and_forget_ask_first(phone, program):
    host = phone.desk.host
    for opener, verb, question, kept in [
        ("Calendar: Online", "Remove", "Remove Calendar?", lambda: host.library.remotes),
        ("Model: ", "Forget", "Forget this model?", lambda: host.endpoint),
    ]:
        await phone.click(opener, exact=False)
        await phone.click(verb)
        await phone.see(question)
        assert kept()
        await phone.click(verb)
        await eventually(lambda kept=kept: not kept())
        await phone.gone(question)


async def test_a_long_form_opens_at_its_top_and_its_menu_has_a_name(phone, model):
    fields = {"country": {"enum": [f"Land {n}" for n in range(12)]}}
    fields |= {f"line_{n}": {"type": "string"} for n in range(20)}
    model.will(asks("Fill this in", form={"properties": fields}))
    await phone.desk.host.send("Go")
    await eventually(lambda: phone.desk.all(QuestionEntry) and phone.desk.host.conversation.settled)
    await asyncio.sleep(4 * feed.SETTLE)
    await in_sight(phone.page.get_by_role("textbox", name="Line 0"))
    await in_sight(phone.text("Country").first)


async def test_a_reply_is_drawn_as_written_copied_and_asked_for_again(phone, model):
    columns = [f"Destination{n}" for n in range(8)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * 8, [f"Cell{n}" for n in range(8)]))
    model.will(says(reply := f"It is 690$ and the tax 20$.\n\n{table}"), says("Shorter."))
    await phone.desk.say()
    await phone.see("It is 690$ and the tax 20$.")
    first = await phone.text("Cell0").last.bounding_box()
    await expect(phone.text("Cell7").last).not_to_be_in_viewport()
    await phone.page.mouse.move(first["x"] + 5, first["y"] + 5)
    await phone.page.mouse.wheel(2000, 0)
    await in_sight(phone.text("Cell7").last)
    await phone.click("Copy the reply")
    await phone.see("Copied")
    assert await phone.page.evaluate("navigator.clipboard.readText()") == reply
    await phone.click("Ask again")
    await phone.see("Shorter.")
    await phone.gone("690$")


async def test_each_of_ten_sources_can_be_reached(phone, program):
    for _ in range(9):
        await phone.desk.host.library.add((await program.session.share()).url)
    await phone.page.set_viewport_size(DESKTOP)
    await in_sight(phone.button("Calendar 10: Online"))
    await phone.page.set_viewport_size(PHONE)
    await phone.click("9 more")
    await in_sight(phone.button("Calendar 10: Online"))
    await phone.click("Close")


async def test_earlier_messages_are_added_above_the_readers_place(phone, monkeypatch, tmp_path):
    monkeypatch.setattr(feed, "PAGE", 30)
    host = phone.desk.host
    for n in range(120):
        host.history.save(tmp_path.name, ToolCall(title=f"Step {n}.", state="done"))
    host.history.save(tmp_path.name, Reply(text="The end.", state="done"))
    await host.open(tmp_path.name)
    await phone.see("The end.")
    await asyncio.sleep(4 * feed.SETTLE)
    await phone.page.mouse.move(195, 400)
    await phone.page.mouse.wheel(0, -5000)
    await in_sight(phone.text("Step 91.").first)
    monkeypatch.setattr(feed, "PAGE", 100)
    await phone.click("Show earlier messages")
    await in_sight(phone.text("Step 90.").first)
    host.conversation.add(UserMessage(text="More"))
    await asyncio.sleep(4 * feed.SETTLE)
    for step in ("Step 90.", "Step 91."):
        await in_sight(phone.text(step).first)
    await phone.page.mouse.move(195, 400)
    await phone.page.mouse.wheel(0, 5000)
    await phone.see("More")
    host.conversation.add(UserMessage(text="Newest\n" * 12))
    await in_sight(phone.text("Newest").first)


async def test_errands_fold_into_a_line_and_calls_carry_the_apps_own_name(context, relay, model, tmp_path):
    async with sample_apps(relay=relay) as apps:
        config = Config(apps=(App("t", "Business travel", apps.trips.url),))
        async with open_phone(context, tmp_path, config=config) as phone:
            apps.shell = phone.shell.surface.origin
            phone.desk.host.configure(model.endpoint)
            find = ("t__find_flights", {"destination": "Seoul", "date": "2027-03-23"})
            model.will(calls(("list_apps", {})), calls(("open_app", {"app": "t"})), calls(find), says("Found."))
            await phone.desk.host.send("Go")
            await phone.see(re.compile(r"Business travel\s+Find flights"))
            await phone.gone("List apps")
            await phone.click("Looked at your apps · Opened Business travel")
            await phone.see("List apps")
            await phone.click("Activity")
            await phone.see("Find flights")


async def test_a_write_names_its_user_and_its_card_follows_the_language(phone, model, program, monkeypatch):
    async def destination(*_):
        return Destination(user="employee")

    monkeypatch.setattr(Remote, "destination", destination)
    model.will(calls(("calendar__book", {"room": "Harbour"})), busy("60"))
    await phone.say("Book it")
    await phone.see("As employee")
    await phone.desk.confirm("deny")
    await phone.see("You did not allow it.")
    await phone.see("The model is busy. Asking again in")
    phone.window.preferences.set("language", "zh")
    try:
        await phone.see("你没有允许此操作。")
        await phone.see("秒后自动重试")
    finally:
        phone.window.preferences.set("language", "en")
