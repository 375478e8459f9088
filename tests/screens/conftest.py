import pytest

from mobile_shell.words import speak
from tests.screens.desk import shown_desk
from tests.support.flet_ui import PHONE, assert_nothing_failed_to_draw


@pytest.fixture(scope="package")
async def running_desk(relay, browser, tmp_path_factory):
    async with shown_desk(relay, browser, tmp_path_factory.mktemp("desk")) as desk:
        yield desk


@pytest.fixture
async def desk(running_desk, caplog):
    """One phone-sized shell for many tests, since Flutter takes seconds to start. It shows the trips app."""
    desk = running_desk
    speak("en")
    await desk.open("trips")
    desk.windows[0].go("tabs")
    await desk.ui.button("4 tools").wait_for()
    yield desk
    for window in desk.windows:
        window.toast("")
        for dialog in window.dialogs:
            dialog.close()
    await desk.ui.page.set_viewport_size(PHONE)
    desk.shell.session.paused = False
    await desk.shell.session.close()
    desk.shell.session.activity.clear()
    desk.apps.trips.records.clear()
    for tab in [*desk.shell.tabs]:
        desk.shell.tabs.close(tab)
    # A test that ends signed out would otherwise fail the set-up of all that follow.
    await desk.ui.page.context.clear_cookies()
    assert_nothing_failed_to_draw(caplog)
