"""With semantics on, as a screen reader has it."""

import asyncio

import pytest
from playwright.async_api import expect

from pagewire.questions import Approval
from tests.support.flet_ui import PATIENCE
from tests.support.host import eventually


async def test_a_tooltip_that_comes_and_goes_does_not_interrupt_typing(desk):
    ui, keys = desk.ui, desk.ui.page.keyboard
    await ui.fill("Address", desk.apps.trips.url)
    await ui.button("Reload").hover()
    await expect(ui.text("Reload")).to_have_count(2, timeout=PATIENCE)
    await keys.type("/appro")
    await ui.page.mouse.move(0, 0)
    await expect(ui.text("Reload")).to_have_count(1, timeout=PATIENCE)
    await keys.type("vals\n")
    await eventually(lambda: "approve_trip" in desk.shell.tabs.current.tools)


@pytest.mark.full
async def test_a_click_in_a_page_takes_the_keyboard_from_the_address(desk, site):
    tab = desk.shell.tabs.open(site.add("/note", '<textarea style="width:100%;height:100%"></textarea>'))
    await desk.ui.see("This page offers no tools")
    await desk.ui.fill("Address", "wiki")
    await desk.ui.page.mouse.click(195, 450)
    await desk.ui.page.keyboard.type("mine", delay=50)
    await expect(desk.ui.page.frame(url=tab.url).locator("textarea")).to_have_value("mine")


@pytest.mark.full
async def test_a_half_typed_address_survives_a_change_of_the_pages_tools(desk):
    ui = desk.ui
    await ui.fill("Address", f"{desk.apps.trips.url}/appro")
    await desk.add_tool("extra")
    await ui.see("5 tools")
    await ui.page.keyboard.type("vals\n")
    await eventually(lambda: "approve_trip" in desk.shell.tabs.current.tools)


async def test_a_dialog_hides_what_is_under_it_and_takes_the_keyboard(desk):
    await desk.ui.click("4 tools")
    await desk.ui.see("What an agent can do")
    await expect(desk.ui.button("Reload")).to_have_count(0)
    await expect(desk.ui.button("Settings")).to_have_count(1)
    await desk.ui.frames()
    await desk.ui.page.keyboard.press("Escape")
    await desk.ui.gone("What an agent can do")
    await desk.ui.button("Reload").wait_for()


@pytest.mark.full
async def test_a_question_leaves_the_keyboard_with_someone_who_types_in_a_page(desk):
    ui, share = desk.ui, await desk.shell.grants.share_workspace()
    field = desk.trips_frame.get_by_label("Destination")
    await field.click()
    await ui.page.keyboard.type("Buenos")
    asking = asyncio.create_task(desk.shell.session.ask(question := Approval(share, "send", {})))
    await expect(ui.button("Allow once")).to_be_enabled(timeout=PATIENCE)
    await ui.page.keyboard.type(" Aires")
    question.answer("deny")
    await ui.gone("Allow once")
    await ui.page.keyboard.type(", AR")
    await expect(field).to_have_value("Buenos Aires, AR")
    assert await asking == "deny"


@pytest.mark.full
async def test_typing_goes_on_when_a_dialog_loses_its_room_as_it_does_to_a_phones_keyboard(desk):
    ui, apps = desk.ui, desk.shell.catalogue
    await ui.click("Apps")
    await ui.click("Rename Calendar")
    await ui.fill("Name", "My")
    await ui.page.set_viewport_size({"width": 390, "height": 260})
    await ui.see("Scroll to read it all")
    await ui.page.keyboard.type(" days\n")
    apps.rename(await eventually(lambda: apps.find("My days")), "")
