"""Chat as drawn, in one browser for all of these tests."""

import asyncio
import os
import re
import sys
import time
from datetime import date

import pytest
from mcp_types import ElicitRequestURLParams
from playwright.async_api import expect

import pagewire
from mobile_shell.chat.asking import QuestionHandler
from mobile_shell.chat.endpoints import PRESETS
from mobile_shell.chat.entries import Attachment, QuestionEntry, Reply, ToolCall, UserMessage
from mobile_shell.ui.chat import feed
from tests.chat.desk import Calendar
from tests.chat.phone import open_phone
from tests.chat.pictures import photo
from tests.chat.scripted_model import calls, named, says
from tests.support.bundle import ROOT, bundle
from tests.support.flet_ui import LONG_PRESS, PATIENCE
from tests.support.host import eventually

# East of Greenwich, a picked day's midnight is the day before in UTC.
ZONE = "Asia/Shanghai"


@pytest.fixture(scope="module")
async def opened(browser, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", ZONE)
        time.tzset()
        async with (
            await browser.new_context(timezone_id=ZONE) as context,
            open_phone(context, tmp_path_factory.mktemp("shell")) as phone,
        ):
            yield phone
    time.tzset()


@pytest.fixture
async def program(relay):
    calendar = Calendar()

    @calendar.server.tool()
    def book(day: date, nights: int = 1) -> list[dict]:
        calendar.events.append((day, nights))
        return [{"room": "Harbour view", "nights": nights}]

    async with pagewire.connect(calendar.server, relay=relay) as session:
        calendar.share = await session.share(access="full")
        yield calendar


async def test_opening_the_shell_imports_nothing_of_chat():
    check = "import sys, pagewire_cli.shell; print(*sys.modules)"
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", check, stdout=asyncio.subprocess.PIPE)
    loaded = (await process.communicate())[0].decode().split()
    assert "mobile_shell.ui.app" in loaded
    assert not {"openai", "mcp", "PIL", "mobile_shell.chat.host"} & set(loaded)


@pytest.mark.full
async def test_with_no_model_an_app_is_added_from_a_picture_and_its_tool_run_from_a_form(phone, program):
    phone.desk.host.configure(None)
    await phone.see("Choose a model to start")
    await phone.click("Scan a QR code")
    async with phone.page.expect_file_chooser() as chooser:
        await phone.click("Choose a picture")
    picture = {"name": "code.jpg", "mimeType": "image/jpeg", "buffer": photo(program.share.pair_url, tilt=12, blur=1)}
    await (await chooser.value).set_files(picture)
    await phone.click("Calendar: Online")
    await phone.click("Run Book")
    await phone.click("Run")
    await phone.see("Fill this in.")
    await phone.click("Pick Day")
    await phone.click("15, ", exact=False)
    await phone.click("OK")
    await phone.gone("Select date")
    await phone.click("Run")
    await phone.see("Harbour view")
    assert program.events == [(date.today().replace(day=15), 1)]


@pytest.mark.full
async def test_a_reply_from_a_control_that_has_left_the_page_is_harmless(phone):
    phone.flet_page.session.handle_invoke_method_results(-1, "call", None, None)
    await phone.click("Past chats")
    await phone.click("Close")
    await phone.button("Close").wait_for(state="detached")


async def test_a_deep_link_adds_nothing_until_the_user_agrees(phone, program):
    await phone.follow_link(program.share.url)
    await phone.see("Add this app?")
    assert phone.desk.host.library.remotes == []
    await phone.click("Add")
    await phone.button("Calendar: Online").wait_for()


async def test_a_picture_an_apps_question_progress_and_stop_work_on_the_screen(phone, program, model):
    await phone.desk.host.library.add(program.share.url)
    model.will(calls(("calendar__chart", {})), calls(("calendar__pick_seat", {})), calls(("calendar__sync", {})))
    await phone.desk.host.send("Go")
    await phone.see("Which seat?")
    await phone.see("Picture")
    await phone.click("window")
    await phone.click("Send answer")
    await phone.allow("Sync")
    await phone.see("Uploading")
    await phone.click("Stop")
    await phone.see("It may have run")
    await eventually(lambda: program.log == ["started", "cancelled"])
    assert phone.desk.all(ToolCall)[1].text == "window"


@pytest.mark.full
async def test_a_tabs_question_is_answered_here_and_stop_cancels_its_handler(phone, model, site, relay):
    site.add("/seats.js", bundle(ROOT / "tests/chat/seats.js"))
    script = f'<script src="{relay}/pagewire.js" data-shell="{phone.shell.surface.origin}"></script>'
    url = site.add("/", f'{script}<script src="/seats.js"></script>')
    model.will(calls(("open_app", {"app": url})), lambda request: calls((named(request, "pick"), {})), says("Done."))
    await phone.desk.host.send("Go")
    assert (await phone.desk.answer({})).detail == url
    await phone.fill("Seat", "12A")
    await phone.click("Send answer")
    await phone.desk.idle()
    assert model.results()[1] == "12A \ufffd"

    model.will(lambda request: calls((named(request, "pick"), {})))
    await phone.desk.host.send("Again")
    await phone.desk.reaches("open")
    await phone.desk.host.stopped()
    await eventually(lambda: phone.page.frame(url=url).evaluate("endings.includes('cancelled')"))
    phone.shell.tabs.close(phone.shell.tabs[0])


async def test_a_models_text_loads_no_picture_and_opens_no_link_by_itself(phone, model, site):
    url, requested = site.add("/secret.png", "x"), []
    phone.page.context.on("request", lambda request: requested.append(request.url))
    model.will(says(f'![a]({url}) ![b][r] <img src="{url}">\n\n[r]: {url}\n\n[Your trip]({url})\n\nThe end.'))
    await phone.desk.say()
    await phone.see("The end.")
    await phone.text("Your trip").last.click()
    await phone.see("Open this link?")
    assert url not in requested
    async with phone.page.context.expect_page() as popup:
        await phone.click("Open")
    await eventually(lambda: url in requested)
    await (await popup.value).close()


@pytest.mark.full
async def test_a_long_conversation_streams_as_cheaply_as_a_short_one_and_scrolls_to_its_start(phone, model):
    host = phone.desk.host

    async def bytes_to_stream(text):
        model.will([*says("Here: ")[:1], go := asyncio.Event(), *says(text)[:-1], end := asyncio.Event(), *says("")])
        await host.send("Go on")
        await phone.see("Here:")
        before = phone.received
        go.set()
        await phone.see(text)
        sent = phone.received - before
        end.set()
        await phone.desk.idle()
        return sent

    assert 0 < await bytes_to_stream("short") < 1000
    for n in range(100):
        host.history.save("long", UserMessage(text=f"Question {n}."))
        host.history.save("long", Reply(text=f"**Answer** {n}", state="done"))
    await host.open("long")
    await phone.see("Question 99.")
    assert 0 < await bytes_to_stream("longer") < 1000

    async def reached_start():
        await phone.page.mouse.wheel(0, -3000)
        await phone.frames(2)
        return await phone.text("Question 0.").count()

    assert not await phone.text("Question 0.").count()
    await phone.page.mouse.move(195, 400)
    await eventually(reached_start, 60)
    await phone.click("Go to the end")
    await phone.see("longer")


@pytest.mark.full
async def test_the_start_of_a_very_long_conversation_is_shown_on_request(phone, monkeypatch, tmp_path):
    monkeypatch.setattr(feed, "PAGE", 2)
    for n in range(5):
        phone.desk.host.history.save(tmp_path.name, UserMessage(text=f"Line {n}."))
    await phone.desk.host.open(tmp_path.name)
    for oldest in (3, 1):
        await phone.see(f"Line {oldest}.")
        assert not await phone.text(f"Line {oldest - 1}.").count()
        await phone.click("Show earlier messages")
    await phone.see("Line 0.")
    await phone.gone("Show earlier messages")


@pytest.mark.full
async def test_an_apps_link_opens_only_when_the_user_agrees_and_only_if_it_is_a_web_link(phone, site):
    def ask(url):
        asking = QuestionHandler(lambda: phone.desk.host.conversation, lambda: None)
        return asking.elicit("Calendar", ElicitRequestURLParams(message="Sign the form", url=url))

    assert (await ask("javascript:alert(1)")).action == "decline"
    answer = asyncio.create_task(ask(url := site.add("/sign", "<p>Sign here</p>")))
    await phone.see("Sign the form")
    assert phone.page.context.pages == [phone.page]
    async with phone.page.context.expect_page() as opening:
        await phone.click("Open")
    async with await opening.value as popup:
        await popup.wait_for_url(url)
    assert (await answer).action == "accept"


async def test_a_message_is_typed_whole_while_an_answer_streams_and_an_attachment_comes_and_goes(phone, model):
    host, text = phone.desk.host, "and book the hotel"
    steps = [asyncio.Event() for _ in text]
    model.will([*(item for step in steps for item in (step, says("word ")[0])), *says("The end.")])
    await host.send("Go")
    await phone.fill(re.compile(".*"), "")
    for index, (letter, step) in enumerate(zip(text, steps, strict=True)):
        step.set()
        host.attached = [Attachment(kind="resource", name="Plan", text="")] * (index % 2 == 0)
        host.changed()
        await phone.page.keyboard.type(letter, delay=40)
    await phone.desk.idle()
    model.will(says("Booked."))
    await phone.click("Send")
    await phone.see("Booked.")
    assert phone.desk.all(UserMessage)[-1].text == text


@pytest.mark.full
async def test_a_form_keeps_what_was_typed_when_an_item_before_it_is_removed(phone):
    seats = {"type": "array", "items": {"type": "string", "title": "Seat"}}
    question = QuestionEntry(message="Which seats?", form={"type": "object", "properties": {"seats": seats}})
    answer = asyncio.create_task(phone.desk.host.conversation.ask(question))
    for count, seat in enumerate(("12A", "14C"), 1):
        await phone.click("Add one")
        await expect(phone.button("Remove")).to_have_count(count, timeout=PATIENCE)
        await phone.fill("Seat", seat)
    await phone.button("Remove").first.click()
    await expect(phone.button("Remove")).to_have_count(1, timeout=PATIENCE)
    await (field := phone.page.get_by_role("textbox", name="Seat")).click()
    await expect(field).to_have_value("14C", timeout=PATIENCE)
    await phone.click("Send answer")
    assert await answer == {"seats": ["14C"]}


@pytest.mark.full
async def test_a_link_button_that_is_held_down_still_opens_its_link(phone, model, site):
    url = site.add("/trip", "<p>Trip</p>")
    model.will(says(f"[Your trip]({url})"))
    await phone.desk.say()
    await phone.text("Your trip").last.click()
    async with phone.page.context.expect_page() as opening, phone.pressing(await phone.centre("Open")):
        await asyncio.sleep(LONG_PRESS)
    async with await opening.value as popup:
        await popup.wait_for_url(url)
    await phone.gone("Open this link?")


@pytest.mark.full
async def test_a_provider_and_switches_are_chosen_and_a_past_chat_is_deleted(phone, tmp_path):
    host, page = phone.desk.host, phone.page
    await phone.click("This device: Online")
    await page.get_by_role("switch", name="Close app").click()
    await eventually(lambda: not host.library.tools()["close_app"].on)
    await page.get_by_role("switch", name="Close app", checked=False).click()
    await eventually(lambda: host.library.tools()["close_app"].on)
    await phone.click("Close")

    name, url = [*PRESETS.items()][1]
    await phone.click("Model: ", exact=False)
    await phone.fill("Address", "https://")
    box = await page.get_by_role("textbox", name="Address").bounding_box()
    # The menu of providers is above it, and has no name in the accessibility tree.
    await page.mouse.click(box["x"] + 100, box["y"] - 40)
    await phone.click(name)
    await phone.fill("Model name", "small")
    await page.get_by_role("switch", name="Confirm each write").click()
    await phone.click("Save")
    await phone.see("Model: small")
    assert (host.endpoint.url, host.endpoint.key, host.confirm_writes) == (url.rstrip("/"), "", False)

    for chat in host.history.chats():
        host.history.delete(chat.id)
    host.history.save(tmp_path.name, UserMessage(text="An old chat"))
    await phone.click("Past chats")
    await phone.click("Delete")
    await phone.see("Delete this chat?")
    await phone.click("Delete")
    await phone.see("There is no chat here.")
    await phone.click("Close")
