"""No redraw loses a press or typed text. Each test uses a real mouse and keyboard, with semantics on and off."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.ui.chat import screen as chat_screen
from mobile_shell.ui.window import Window
from tests.screens.desk import Desk, shown_desk
from tests.support.flet_ui import DESKTOP, LONG_PRESS, PHONE, FletUI
from tests.support.host import eventually, plain_host


@dataclass
class User:
    """Works in one window. Without semantics that is only a canvas, so the desk's window shows where things are."""

    desk: Desk
    ui: FletUI
    window: Window

    async def go(self, place, size=PHONE):
        for ui in {self.desk.ui, self.ui}:
            await ui.page.set_viewport_size(size)
        for window in {self.desk.windows[0], self.window}:
            await eventually(lambda window=window: window.width == size["width"])
            window.go(place)

    async def see(self, text):
        await self.desk.ui.see(text)
        await self.ui.frames()

    @asynccontextmanager
    async def pressing(self, name, exact=True):
        point = await self.desk.ui.centre(name, exact)
        await self.ui.frames()
        async with self.ui.pressing(point):
            # With semantics on, Flutter looks for what was pressed only after 0.2 s.
            await asyncio.sleep(0.25 if self.ui is self.desk.ui else 0)
            yield


@pytest.fixture(scope="module")
async def running_desk(relay, browser, tmp_path_factory):
    """A desk of its own: when any shell in the process ends, Flet deletes files that a second window would load."""
    async with shown_desk(relay, browser, tmp_path_factory.mktemp("desk")) as desk:
        yield desk


@pytest.fixture(scope="module", params=["semantics", pytest.param("no semantics", marks=pytest.mark.full)])
async def ui_and_window(request, running_desk):
    desk = running_desk
    if request.param == "semantics":
        yield desk.ui, desk.windows[0]
        return
    count, before = len(desk.windows), desk.shell.surface.socket
    ui = await FletUI.open(desk.ui.page.context, desk.shell.surface.url, PHONE, semantics=False)
    [window] = await eventually(lambda: desk.windows[count:], 45)
    # The pages move to the newest window.
    await eventually(lambda: desk.shell.surface.socket is not before, 45)
    yield ui, window
    await ui.page.close()
    await eventually(lambda: desk.shell.surface.socket is before)


@pytest.fixture
def user(ui_and_window, desk):
    return User(desk, *ui_and_window)


async def test_a_press_in_the_sidebar_counts_although_a_tab_opens_meanwhile(user, desk):
    await user.go("tabs", DESKTOP)
    await user.see("Open tabs")
    async with user.pressing("Activity"):
        await desk.open("calendar")
        await user.see("2 tools")
    await eventually(lambda: user.window.place == "activity")


async def test_a_press_on_a_tabs_row_counts_although_its_status_changes_and_the_row_above_goes(user, desk):
    desk.shell.tabs.close(desk.shell.tabs.current)
    calendar, trips, _ = [await desk.open(app) for app in ("calendar", "trips", "away")]
    await user.go("tabs", DESKTOP)
    await user.see("Close Out of office")
    async with user.pressing("Business trips 4 tools"):
        desk.shell.tabs.close(calendar)
        await desk.add_tool("extra")
        await user.see("5 tools")
    await eventually(lambda: desk.shell.tabs.current is trips)


async def test_a_press_on_an_apps_tile_counts_although_its_status_changes(user, desk):
    await user.go("apps")
    await user.see("Sign in once")
    async with user.pressing(re.compile("^Business trips")):
        await desk.add_tool("extra")
        await user.see("5 tools")
    await eventually(lambda: user.window.place == "tabs")


async def test_a_press_in_the_tab_strip_counts_although_its_chip_shrinks(user, desk):
    trips = desk.shell.tabs.current
    await desk.open("calendar")
    await user.go("tabs")
    await user.see("Close Calendar")
    async with user.pressing("Business trips"):
        await desk.open("away")
        await user.see("Close Out of office")
    await eventually(lambda: desk.shell.tabs.current is trips)


async def test_a_press_on_a_shares_card_counts_although_a_button_appears_before_it(user, desk):
    share = await desk.shell.grants.share_workspace()
    await user.go("share", DESKTOP)
    async with user.pressing("Extend"):
        share.always.append("a tool")
        await share.extend(3600)
        await user.see("Forget “always” choices")
    await eventually(lambda: user.window.dialogs)
    assert share.always
    # The desk's window reads the dialog out.
    desk.windows[0].show_dialog(user.window.dialogs[0].draw)
    await desk.ui.see("How long should")


async def test_a_press_in_the_status_bar_counts_although_an_agent_starts_to_work(user, desk):
    await user.go("tabs")
    async with plain_host((await desk.shell.grants.share_workspace(name="Cursor")).url) as host:
        async with user.pressing("Settings"):
            await host.call("trips__list_trips")
            await user.see("Business trips · ")
        await eventually(lambda: user.window.place == "settings")
    async with user.pressing("Stop"):
        pass
    await eventually(lambda: desk.shell.session.paused)


async def test_a_press_in_chats_header_counts_although_the_model_changes(user, desk, site):
    await user.go("chat")
    await user.see("Choose a model to start")
    host = chat_screen._hosts[desk.shell]
    async with user.pressing("Past chats"):
        host.configure(Endpoint(site.url, "another-model"))
        await user.see("another-model")
    host.configure(None)
    await eventually(lambda: user.window.dialogs)


async def test_a_slow_press_counts_once_at_its_release_and_not_if_it_slides_off(user, monkeypatch):
    await user.go("tabs")
    visits = []
    monkeypatch.setattr(user.window, "go", visits.append)
    async with user.pressing("Apps"):
        await asyncio.sleep(LONG_PRESS)
        await user.ui.page.mouse.move(5, 25)
    async with user.pressing("Share"):
        await asyncio.sleep(LONG_PRESS)
        assert visits == []
    async with user.pressing("Activity"):
        pass
    await eventually(lambda: "activity" in visits)
    assert visits == ["share", "activity"]


@pytest.mark.full
async def test_a_finger_held_on_an_icon_asks_for_its_name_and_does_not_press_it(user, desk):
    await user.go("tabs")
    x, y = await desk.ui.centre("Close Business trips")
    screen = await user.ui.page.context.new_cdp_session(user.ui.page)

    async def touch(seconds):
        await screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        await asyncio.sleep(seconds)
        await screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    await touch(LONG_PRESS + 0.5)
    await asyncio.sleep(LONG_PRESS)
    assert len(desk.shell.tabs) == 1
    await user.ui.page.mouse.click(x, y)
    await eventually(lambda: not desk.shell.tabs)


async def test_an_address_is_typed_whole_while_its_bar_is_redrawn(user, desk):
    await user.go("tabs")
    x, y = await desk.ui.centre("Reload")
    await user.ui.page.mouse.click(x + 100, y)
    await user.ui.page.wait_for_function("document.activeElement.heard")
    await user.ui.frames()
    keys = user.ui.page.keyboard
    await keys.press("Control+a")
    await keys.insert_text(desk.apps.trips.url)
    for index, letters in enumerate(("/ap", "pro", "vals")):
        await asyncio.gather(desk.add_tool(f"extra{index}"), keys.type(letters, delay=60))
    await user.see("7 tools")
    await keys.press("Enter")
    await eventually(lambda: "approve_trip" in desk.shell.tabs.current.tools)
