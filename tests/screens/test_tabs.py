import io
import re
import socket

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.shell.rig import page
from tests.support.flet_ui import DESKTOP, PATIENCE, PHONE
from tests.support.host import eventually


async def go_to(ui, address):
    await ui.fill("Address", address)
    await ui.page.keyboard.press("Enter")


async def test_a_page_stays_alive_through_other_tabs_screens_dialogs_and_window_sizes(desk):
    ui = desk.ui
    await desk.trips_frame.evaluate("window.mark = 'kept'")
    await ui.click("4 tools")
    await ui.see("What an agent can do")
    await ui.click("Close")
    await ui.click("Apps")
    await ui.click(re.compile("^Calendar"))
    await ui.see("2 tools")
    await ui.page.set_viewport_size(DESKTOP)
    await ui.see("Open tabs")
    await ui.click("Close Calendar")
    await ui.gone("Calendar")
    await ui.page.set_viewport_size(PHONE)
    await ui.gone("Open tabs")
    assert await desk.trips_frame.evaluate("window.mark") == "kept"


@pytest.mark.full
async def test_a_phone_lists_its_tabs_when_they_no_longer_fit(desk, site):
    first = desk.shell.tabs.current
    for _ in range(5):
        desk.shell.tabs.open(site.add("/empty", ""), new=True)
    await desk.ui.click("6 tabs")
    await desk.ui.see("Open tabs")
    closer = f"Close {desk.shell.tabs.current.app.name}"
    await desk.ui.click(closer)
    # The sheet shrinks, which moves its rows.
    await expect(desk.ui.page.get_by_role("button", name=closer, disabled=False)).to_have_count(4, timeout=PATIENCE)
    await desk.ui.frames()
    await desk.ui.click("Business trips 4 tools")
    await desk.ui.gone("Open tabs")
    await desk.ui.see("5 tabs")
    assert desk.shell.tabs.current is first


@pytest.mark.full
async def test_address_back_and_reload_move_the_page(desk):
    tab = desk.shell.tabs.current
    await go_to(desk.ui, f"{desk.apps.trips.url}/approvals")
    await desk.ui.see("3 tools")
    assert "approve_trip" in tab.tools
    await desk.ui.click("Back")
    await desk.ui.see("4 tools")
    await desk.trips_frame.evaluate("window.mark = 'old'")
    await desk.ui.fill("Address", "never sent")
    async with desk.ui.page.expect_event("framenavigated"):
        await desk.ui.click("Reload")
    await eventually(lambda: tab.status == "ready")
    assert await desk.trips_frame.evaluate("window.mark") is None
    # Flutter writes a field's text to its element only while that has the focus.
    await (address := desk.ui.page.get_by_role("textbox", name="Address")).click()
    await expect(address).to_have_value(tab.url, timeout=PATIENCE)


@pytest.mark.full
async def test_a_page_that_cannot_show_says_why(desk, site):
    await go_to(desk.ui, "file:///notes.txt")
    await desk.ui.see("Only http and https")
    desk.shell.tabs.open(site.add("/guarded", "<p>Guarded</p>", {"X-Frame-Options": "DENY"}))
    await desk.ui.see("This site cannot show in a browser")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        desk.shell.tabs.open(f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        await desk.ui.see("This page did not load")


@pytest.mark.full
async def test_an_app_is_added_by_its_address_and_removed(desk, site):
    ui = desk.ui
    await ui.click("Apps")
    await ui.click("Add app")
    await ui.fill("Web address", "ftp://wiki")
    await ui.click("Add and open")
    await ui.see("Only http and https")
    await ui.fill("Web address", site.add("/wiki", "<p>Wiki</p>"))
    await ui.fill("Name", "知识库")
    await ui.click("Add and open")
    await ui.see("This page offers no tools")
    await ui.click("Apps")
    await ui.click("Remove 知识库")
    await ui.click("Remove")
    await ui.gone("知识库")
    assert len(desk.shell.catalogue.apps) == 3


@pytest.mark.full
async def test_an_app_takes_its_pages_title_and_icon_and_can_be_renamed(desk, site):
    ui, shell = desk.ui, desk.shell
    site.add(
        "/icon.svg",
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><path d="M0 0h1v1H0" fill="#f0f"/></svg>',
    )
    url = page(site, shell, body='<script>document.title = "Wiki"</script>')
    site.add("/", site.files["/"][0].decode().replace("<title>", '<link rel="icon" href="/icon.svg"><title>'))
    app = shell.tabs.add_app(url)
    try:
        shell.tabs.open(app)
        await ui.click("Apps")

        async def shows_the_icon():
            picture = Image.open(io.BytesIO(await ui.page.screenshot())).convert("RGB")
            return (255, 0, 255) in {colour for _, colour in picture.getcolors(2**24)}

        await eventually(shows_the_icon)
        await ui.click("Rename Wiki")
        await ui.fill("Name", "calendar")
        await ui.click("Save")
        await ui.see("Another app is already called")
        await ui.fill("Name", "Handbook")
        await ui.click("Save")
        await ui.see("Remove Handbook")
    finally:
        shell.catalogue.remove(app)
