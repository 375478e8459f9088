import pytest

from mobile_shell.ui import app
from tests.support.host import eventually, plain_host

COUNT_LOCKS = """() => {
  window.locks = 0;
  navigator.wakeLock.request = async () => {
    locks++;
    return Object.assign(new EventTarget(), { release: async () => { locks--; } });
  };
}"""

SET_VISIBILITY = """state => {
  Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.mark.full
async def test_the_screen_is_kept_awake_while_an_agent_works_and_no_longer(desk, monkeypatch):
    page = desk.ui.page
    monkeypatch.setattr(app, "_STAY_AWAKE", 0)
    await page.evaluate(COUNT_LOCKS)
    await desk.ui.click("Activity")
    await desk.ui.see("Nothing yet")
    await page.evaluate("locks = 0")
    async with plain_host((await desk.shell.grants.share_workspace()).url) as host:
        monkeypatch.setattr(app, "_STAY_AWAKE", 600)
        await host.call("trips__list_trips")
    await desk.ui.see("Agent at work")
    await page.wait_for_function("locks === 1")
    monkeypatch.setattr(app, "_STAY_AWAKE", 0)
    await page.wait_for_function("locks === 0")


async def test_link_and_pages_are_checked_when_the_app_is_back_in_front(desk, monkeypatch):
    wakes, wake = [], desk.shell.session.wake
    monkeypatch.setattr(desk.shell.session, "wake", lambda: wakes.append(wake()))
    for state in ("hidden", "visible"):
        await desk.ui.page.evaluate(SET_VISIBILITY, state)
    await eventually(lambda: wakes)
