import asyncio
import io
import time
from contextlib import asynccontextmanager

import pytest
from PIL import Image, ImageChops
from playwright.async_api import expect

from mobile_shell.model import settling
from pagewire.questions import Approval
from tests.screens.desk import TRIP, open_desk
from tests.support.flet_ui import DESKTOP, PATIENCE, PHONE
from tests.support.host import eventually, plain_host, text_of

ACCENT = (0x47, 0x47, 0xD9)
BELOW_THE_BAR = 60


async def find_accent_button(page):
    """By its colour, since with semantics off Flutter's page is one canvas."""
    picture = Image.open(io.BytesIO(await page.screenshot())).convert("RGB")
    picture.paste("white", (0, 0, picture.width, BELOW_THE_BAR))
    difference = ImageChops.difference(picture, Image.new("RGB", picture.size, ACCENT)).convert("L")
    # Only a filled button has whole squares of the colour.
    squares = difference.point(lambda value: 255 * (value == 0)).reduce(8).point(lambda value: 255 * (value == 255))
    box = squares.getbbox()
    return box and (4 * (box[0] + box[2]), 4 * (box[1] + box[3]))


@asynccontextmanager
async def undrawn(page):
    """A browser gives a hidden tab no animation frames, nor one whose thread a page keeps busy."""
    await page.evaluate("""() => {
      const real = requestAnimationFrame, held = [];
      window.requestAnimationFrame = (callback) => held.push(callback);
      window.unhide = () => { window.requestAnimationFrame = real; held.forEach((callback) => real(callback)); };
    }""")
    try:
        yield
    finally:
        await page.evaluate("unhide()")


async def ask(desk):
    return asyncio.create_task(desk.shell.session.ask(Approval(await desk.shell.grants.share_workspace(), "send", {})))


async def press_allow(ui):
    """Where the button is, whether or not it takes presses."""
    box = await ui.button("Allow once").bounding_box()
    await ui.page.mouse.click(box["x"] + 20, box["y"] + 20)
    await ui.frames()


@pytest.mark.full
async def test_an_approval_beside_a_page_takes_a_coordinate_click_with_semantics_off(relay, context, tmp_path):
    async with open_desk(relay, tmp_path) as desk:
        desk.shell.tabs.open("trips")
        page = (await desk.show(context, DESKTOP, semantics=False)).page
        await desk.open("trips")
        frame = next(frame for frame in page.frames if frame.url.startswith(desk.apps.trips.url))
        await frame.evaluate("window.clicks = 0; addEventListener('pointerdown', () => clicks++, true)")
        await page.mouse.click(760, 600)
        await frame.wait_for_function("clicks === 1")

        async with plain_host((await desk.shell.grants.share_workspace()).url) as host:
            call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
            allow = await eventually(lambda: find_accent_button(page), 45)
            await page.mouse.click(*allow)
            assert not (await call).get("isError")

        assert [trip["destination"] for trip in desk.apps.trips.records] == ["Shenzhen"]
        assert await frame.evaluate("clicks") == 1
        assert await page.locator("flt-semantics").count() == 0

        await frame.wait_for_function("innerWidth === 1280 - 244")
        await page.mouse.click(*allow)
        await frame.wait_for_function("clicks === 2")


async def test_an_approval_shows_share_tool_and_arguments_and_deny_runs_nothing(desk):
    async with plain_host((await desk.shell.grants.share_workspace(name="<b>Cursor</b>")).url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP | {"purpose": "<img src=x> a\u202eb\nc"}))
        for shown in ("<b>Cursor</b> asks", "Business trips", "Destination", "Shenzhen", r"<img src=x> a\u{202e}b"):
            await desk.ui.see(shown)
        await desk.ui.click("Deny")
        assert (await call)["isError"]
    assert desk.apps.trips.records == []
    await desk.ui.click("Activity")
    await desk.ui.see("Denied")


@pytest.mark.full
async def test_always_stops_the_asking_until_it_is_forgotten(desk):
    share = await desk.shell.grants.share_workspace()
    async with plain_host(share.url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        await desk.ui.click("Always for this tool")
        await call
        await host.call("trips__request_trip", **TRIP)
    assert len(desk.apps.trips.records) == 2
    await desk.ui.click("Share")
    await desk.ui.click("Forget", exact=False)
    await eventually(lambda: not share.always)


async def test_a_click_does_not_land_on_a_question_that_just_took_anothers_place(desk, monkeypatch):
    share, ui = await desk.shell.grants.share_workspace(), desk.ui
    first, second = (Approval(share, tool, {}) for tool in ("first_tool", "second_tool"))
    asking = [asyncio.create_task(desk.shell.session.ask(question)) for question in (first, second)]
    await expect(ui.button("Allow once")).to_be_enabled(timeout=PATIENCE)
    await ui.see("1 more waiting")
    box = await ui.button("Allow once").bounding_box()

    monkeypatch.setattr(settling, "DOUBLE_TAP", 600)
    first.answer("deny")
    await ui.see("Second tool")
    assert await ui.button("Allow once").bounding_box() == box
    await ui.page.mouse.click(box["x"] + 20, box["y"] + 20)
    await ui.page.keyboard.press("Escape")
    await ui.frames(10)

    await expect(ui.button("Allow once")).to_be_disabled()
    second.answer("deny")
    assert await asyncio.gather(*asking) == ["deny", "deny"]


@pytest.mark.full
async def test_a_question_that_is_drawn_late_still_ignores_its_first_presses(desk, monkeypatch):
    async with undrawn(desk.ui.page):
        asking = await ask(desk)
        await asyncio.sleep(2 * settling.DOUBLE_TAP)
        monkeypatch.setattr(settling, "DOUBLE_TAP", 600)
    await press_allow(desk.ui)
    await expect(desk.ui.button("Allow once")).to_be_disabled()
    assert not asking.done()


@pytest.mark.full
async def test_a_question_ignores_presses_when_it_takes_the_place_of_a_phones_keyboard(desk, monkeypatch):
    ui = desk.ui
    await ui.page.set_viewport_size(PHONE | {"height": 500})
    asking = await ask(desk)
    await expect(ui.button("Allow once")).to_be_enabled(timeout=PATIENCE)
    monkeypatch.setattr(settling, "DOUBLE_TAP", 600)
    await ui.page.set_viewport_size(PHONE)
    await eventually(lambda: desk.windows[0].height == PHONE["height"])
    await press_allow(ui)
    await expect(ui.button("Allow once")).to_be_disabled(timeout=PATIENCE)
    assert not asking.done()


@pytest.mark.full
async def test_a_run_of_presses_that_began_before_a_question_does_not_answer_it(desk, monkeypatch):
    monkeypatch.setattr(settling, "DOUBLE_TAP", 3)
    asking = await ask(desk)
    await desk.ui.see("Allow this?")
    until = time.monotonic() + settling.DOUBLE_TAP + 1
    while time.monotonic() < until and not asking.done():
        await press_allow(desk.ui)
    assert not asking.done()
    await desk.ui.click("Allow once")
    assert await asking == "once"


@pytest.mark.full
async def test_long_arguments_can_be_read_to_their_end_and_the_buttons_stay_in_sight(desk):
    question = Approval(
        await desk.shell.grants.share_workspace(), "send", {"body": "word " * 700, "to": "the last words"}
    )
    asking = asyncio.create_task(desk.shell.session.ask(question))
    await desk.ui.see("Part 1 of 2")
    for width, height in ((320, 568), (667, 331), (1280, 800)):
        await desk.ui.page.set_viewport_size({"width": width, "height": height})

        async def in_sight(width=width, height=height):
            boxes = [await desk.ui.button(name).bounding_box() for name in ("Allow once", "Always for this tool")]
            corners = [(box["x"] + box["width"], box["y"] + box["height"]) for box in boxes if box]
            return len(corners) == 2 and all(width - 40 < x <= width and height - 60 < y <= height for x, y in corners)

        await eventually(in_sight)
        await desk.ui.see("Scroll to read it all")
    await desk.ui.see("More is sent: see part 2.")
    await desk.ui.click("Next part")
    await desk.ui.see("the last words")
    await desk.ui.gone("More is sent")
    await desk.ui.click("Deny")
    assert await asking == "deny"


async def test_one_tap_stops_an_agent_that_waits_for_an_answer_until_it_is_resumed(desk):
    async with plain_host((await desk.shell.grants.share_workspace(name="Cursor")).url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        await desk.ui.see("Allow this?")
        await desk.ui.see("Waiting for you")
        await desk.ui.click("Stop")
        assert "stopped" in text_of(await call)
        assert "did not run" in text_of(await host.call("trips__list_trips"))
        await desk.ui.gone("Allow this?")

        await asyncio.sleep(settling.DOUBLE_TAP)
        await desk.ui.click("Resume")
        await eventually(lambda: not desk.shell.session.paused)
        assert not (await host.call("trips__list_trips")).get("isError")
    assert desk.apps.trips.records == []


@pytest.mark.full
async def test_a_hidden_browser_tab_counts_waiting_questions_in_its_title(desk):
    page = desk.ui.page
    async with undrawn(page):
        question = Approval(await desk.shell.grants.share_workspace(), "send", {})
        asking = asyncio.create_task(desk.shell.session.ask(question))
        await expect(page).to_have_title("(1) Waiting for you · Pagewire", timeout=PATIENCE)
    await desk.ui.click("Deny")
    assert await asking == "deny"
    await expect(page).to_have_title("Pagewire", timeout=PATIENCE)


@pytest.mark.full
async def test_an_approval_shows_a_long_id_whole_and_what_the_call_leaves_as_it_is(desk):
    await desk.trips_frame.evaluate("""() => { document.modelContext.registerTool({
        name: "edit", description: "Edit.", execute() {},
        inputSchema: {properties: {id: {default: 1}, owner: {default: "Ada Lovelace"}}},
    }) }""")
    await eventually(lambda: any("edit" in tab.tools for tab in desk.shell.tabs))
    async with plain_host((await desk.shell.grants.share_workspace()).url) as host:
        call = asyncio.create_task(host.call("trips__edit", id=2**53 - 1))
        for shown in (str(2**53 - 1), "Left as it is", "Ada Lovelace"):
            await desk.ui.see(shown)
        await desk.ui.click("Deny")
        await call


@pytest.mark.full
async def test_an_approval_shows_a_forms_description_and_hidden_values_and_as_whom_it_runs(desk):
    await desk.trips_frame.evaluate("""document.body.insertAdjacentHTML("beforeend", `
        <form toolname="pay_bill" tooldescription="Pays a supplier at once." toolautosubmit method="post">
        <label>Amount in euros <input name="amt"></label>
        <input type="hidden" name="account" value="DE-4711"></form>`)""")
    await eventually(lambda: "pay_bill" in desk.shell.tabs.current.tools)
    async with plain_host((await desk.shell.grants.share_workspace()).url) as host:
        call = asyncio.create_task(host.call("trips__pay_bill", amt="90"))
        for shown in ("Business trips · Pay bill", "Pays a supplier at once.", "Amount in euros", "DE-4711"):
            await desk.ui.see(shown)
        await desk.ui.see(f"As {desk.shell.tabs.current.user}")
        await desk.ui.click("Deny")
        await call
