"""The bar at the top, and chat beside a page."""

import asyncio
import dataclasses
import time

import pytest
from playwright.async_api import expect

from mobile_shell.model import settling
from mobile_shell.ui import setup, widgets
from mobile_shell.ui.window import Sheet
from mobile_shell.ui.work import AgentWork
from pagewire.activity import Activity
from pagewire.questions import Approval
from tests.screens.desk import open_desk
from tests.support.flet_ui import DESKTOP, PATIENCE, PHONE
from tests.support.host import eventually, plain_host, text_of

ANIMATES = """async () => {
  const real = requestAnimationFrame;
  let frames = 0;
  window.requestAnimationFrame = (callback) => (frames++, real(callback));
  await new Promise((resolve) => setTimeout(resolve, 500));
  window.requestAnimationFrame = real;
  return frames > 0;
}"""


async def test_the_calls_that_a_new_session_brings_back_are_no_agent_at_work(relay, tmp_path):
    async with open_desk(relay, tmp_path) as desk:
        shell = desk.shell
        shell.session.activity.append(Activity(time.time() - 1, "Cursor", "tools/call", "old", "ok", "ran"))
        work = AgentWork(shell)
        await shell.configure(dataclasses.replace(shell.config, relay=relay.replace("127.0.0.1", "localhost")))
        work.observe()
        assert (work.state, len(shell.session.activity)) == ("idle", 1)
        shell.session.activity.append(Activity(time.time(), "Cursor", "tools/call", "new", "ok", "ran"))
        work.observe()
        assert work.state == "working"


async def test_of_equal_calls_the_newest_wait_and_so_does_the_one_that_chat_asks_about(relay, tmp_path):
    async with open_desk(relay, tmp_path) as desk:
        shell, share = desk.shell, await desk.shell.grants.share_workspace(name="Cursor")
        work = AgentWork(shell)
        _, asked, _ = (shell.activity.begin(name, "tools/call", "pay") for name in ("Cursor", "Cursor", "Other"))
        _, by_chat = (shell.activity.begin_chat("pay", "Bank", title) for title in ("List", "Pay"))
        work.chat_waits, work.chat_call = True, "Bank · Pay"
        asking = asyncio.create_task(shell.session.ask(Approval(share, "pay", {})))
        await eventually(lambda: shell.session.questions)
        assert [*map(id, work.waiting)] == [id(asked), id(by_chat)]
        asking.cancel()


async def test_a_double_tap_on_resume_does_not_pause_again_but_stop_always_works(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(settling, "DOUBLE_TAP", 600)
    async with open_desk(relay, tmp_path) as desk:
        work, session = AgentWork(desk.shell), desk.shell.session
        session.paused = True
        work.resume()
        work.pause()
        assert not session.paused
        work.stop()
        work.resume()
        assert session.paused


@pytest.mark.full
async def test_a_slow_job_and_a_slow_form_show_progress_until_they_end(desk, site, monkeypatch):
    ui, window, answer = desk.ui, desk.windows[0], asyncio.Event()

    async def read_slowly(text):
        await answer.wait()
        raise ValueError("No such set-up")

    monkeypatch.setattr(setup, "read_setup", read_slowly)
    offering = asyncio.create_task(setup.offer_setup(window, site.url))
    await ui.see("Reading the set-up…")
    answer.set()
    await offering
    await ui.gone("Reading the set-up…")
    await ui.click("Close")

    answer.clear()
    setup.paste_link(window)
    await ui.click("Continue")
    await expect(ui.button("Working Continue")).to_be_disabled(timeout=PATIENCE)
    answer.set()
    await ui.see("No such set-up")
    await ui.gone("Working")
    await ui.click("Cancel")


@pytest.mark.full
async def test_a_page_that_loads_shows_progress_and_an_agent_at_work_animates_nothing(desk):
    ui, answer = desk.ui, asyncio.Event()

    async def load_slowly(route):
        await answer.wait()
        await route.fallback()

    await ui.page.route(desk.shell.tabs.current.url, load_slowly, times=1)
    desk.shell.tabs.current.reload()
    await ui.see("Loading")
    await eventually(lambda: ui.page.evaluate(ANIMATES))
    answer.set()
    await ui.see("4 tools")

    async with plain_host((await desk.shell.grants.share_workspace()).url) as host:

        async def still():
            await host.call("trips__list_trips")
            await ui.see("Agent at work")
            return not await ui.page.evaluate(ANIMATES)

        await eventually(still)


@pytest.mark.full
async def test_an_idle_agent_can_be_paused(desk):
    async with plain_host((await desk.shell.grants.share_workspace()).url) as host:
        await desk.ui.click("Pause agents")
        await desk.ui.see("Agents are stopped")
        assert "did not run" in text_of(await host.call("trips__list_trips"))


@pytest.mark.full
async def test_chat_stands_beside_a_page_that_stays_alive_and_takes_clicks(desk):
    ui, frame = desk.ui, desk.trips_frame
    await frame.evaluate("window.clicks = 0; addEventListener('pointerdown', () => clicks++, true)")
    await ui.page.set_viewport_size(DESKTOP)
    await ui.click("Open chat beside this app")
    await ui.see("Choose a model to start")
    await frame.wait_for_function("innerWidth === 1280 - 244 - 400")
    assert (await ui.centre("Set a model"))[0] > 880
    await ui.page.mouse.click(500, 130)
    await frame.wait_for_function("clicks === 1")

    await desk.open("calendar")
    await ui.click("Business trips 4 tools")
    await eventually(lambda: desk.shell.tabs.current.app.id == "trips")
    await ui.click("Hide chat")
    await frame.wait_for_function("innerWidth === 1280 - 244 && clicks === 1")


@pytest.mark.full
async def test_every_control_has_a_name_for_a_screen_reader(desk):
    ui, window = desk.ui, desk.windows[0]
    await desk.shell.grants.share_workspace()

    async def check(text):
        await ui.see(text)
        tree = await ui.page.locator("flt-semantics-host").aria_snapshot()
        roles = [line.strip(" -:").partition(" [")[0] for line in tree.splitlines()]
        assert not {"button", "textbox", "checkbox", "switch", "combobox", "progressbar"} & set(roles), tree

    await check("Reload")
    for place, text in (("apps", "Add app"), ("share", "Revoke"), ("settings", "Theme"), ("welcome", "Get started")):
        window.go(place)
        await check(text)
    window.go("settings")
    await ui.click("Change")
    await check("Join key")
    window.show_dialog(lambda _: Sheet("Pick", widgets.row(widgets.dropdown("Cabin", [("e", "Economy")], "e", print))))
    await check("Pick")
    await expect(ui.page.get_by_role("button", name="Cabin").first).to_be_attached(timeout=PATIENCE)


@pytest.mark.full
async def test_the_layout_follows_a_window_that_takes_another_size_and_at_once_its_old_one(desk):
    for gap in (0.05, 0.08, 0.12):
        await desk.ui.page.set_viewport_size(DESKTOP)
        await asyncio.sleep(gap)
        await desk.ui.page.set_viewport_size(PHONE)
        # Flet reports the wrong size a moment later.
        await asyncio.sleep(0.6)
        await eventually(lambda: not desk.windows[0].wide)
    await desk.ui.button("Tabs").wait_for()
