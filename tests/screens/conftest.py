import pytest

from mobile_shell.words import speak
from tests.screens.desk import open_desk
from tests.support.flet_ui import PHONE


@pytest.fixture(scope="package")
async def running_desk(relay, browser, tmp_path_factory):
    async with (
        open_desk(relay, tmp_path_factory.mktemp("desk")) as desk,
        await browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context,
    ):
        await desk.show(context, PHONE)
        yield desk


@pytest.fixture
async def desk(running_desk):
    """One phone-sized shell for many tests, since Flutter takes seconds to start. It shows the trips app."""
    desk = running_desk
    speak("en")
    await desk.open("trips")
    await desk.ui.click("Tabs")
    yield desk
    await desk.ui.page.keyboard.press("Escape")
    desk.shell.session.paused = False
    await desk.shell.session.close()
    desk.shell.session.activity.clear()
    desk.apps.trips.records.clear()
    for tab in [*desk.shell.tabs]:
        desk.shell.tabs.close(tab)
