import asyncio
import io
import re
import time

import pytest
import zxingcpp
from PIL import Image

from pagewire.pairing import PairingFailed, redeem
from tests.support.host import eventually, plain_host, text_of


async def scanned(ui):
    found = zxingcpp.read_barcode(Image.open(io.BytesIO(await ui.page.screenshot())))
    return found and found.text


async def copied(ui, wanted):
    return wanted in await ui.page.evaluate("navigator.clipboard.readText()")


@pytest.mark.full
async def test_a_workspace_share_is_made_handed_over_extended_and_revoked(desk):
    ui, session = desk.ui, desk.shell.session
    await ui.click("Share")
    await ui.click("Share workspace")
    await ui.fill("Who is it for?", "Laptop")
    await ui.click("Read only")
    await ui.click("1 hour")
    await ui.page.get_by_role("checkbox", name="Calendar").click()
    await ui.click("Create share")
    [share] = await eventually(lambda: session.shares)
    assert (share.name, share.access) == ("Laptop", "read")
    assert share.expires == pytest.approx(time.time() + 3600, abs=120)
    assert [app.id for app in desk.shell.grants.coverage(share).apps] == ["trips", "away"]

    assert await eventually(lambda: scanned(ui)) == share.pair_url
    await ui.click("Copy URL")
    await eventually(lambda: copied(ui, share.url))
    await ui.click("Cursor")
    await ui.click("Copy")
    await eventually(lambda: copied(ui, f"Bearer {share.token}"))
    await ui.page.keyboard.press("Escape")

    await ui.page.mouse.wheel(0, -2000)
    await ui.click("Extend")
    await ui.click("Until revoked")
    await ui.click("Save")
    await eventually(lambda: share.expires is None)

    async with plain_host(share.url) as host:
        assert (await host.post("tools/list")).status_code == 200
        await ui.click("Revoke")
        await ui.click("Revoke now")
        await ui.see("Nothing is shared")
        assert (await host.post("tools/list")).status_code == 404


async def test_a_tab_is_shared_from_its_address_bar_and_asks_first_by_default(desk):
    await desk.ui.click("Share this tab")
    await desk.ui.click("Create share")
    await desk.ui.see("Business trips · 8 hours left")
    [share] = desk.shell.session.shares
    assert (share.access, desk.shell.grants.coverage(share).tab) == ("ask", desk.shell.tabs.current)


async def test_a_double_click_gets_one_code_and_leaves_the_url_hidden(desk):
    ui, share = desk.ui, await desk.shell.grants.share_workspace()
    await ui.click("Share")
    await ui.page.mouse.dblclick(*await ui.centre("Get a code"))
    await ui.see("Works once")
    [dialog] = desk.windows[0].dialogs
    dialog.close()
    await ui.see("New share")
    await ui.gone(share.url)


@pytest.mark.parametrize("answer", ["Same number", "Deny"])
@pytest.mark.full
async def test_a_code_yields_the_url_only_when_the_check_number_is_confirmed(desk, relay, answer):
    ui, share = desk.ui, await desk.shell.grants.share_workspace()
    await ui.click("Share")
    await ui.click("Get a code")
    await ui.see("Works once")
    code = re.search(r"\b[A-Z0-9]{3} [A-Z0-9]{3}\b(?= Works)", await ui.page.locator("body").aria_snapshot())[0]
    await ui.gone(share.url)

    checks = []
    redeeming = asyncio.create_task(redeem(relay, code, checks.append))
    await ui.see("Someone typed your code")
    await ui.see((await eventually(lambda: checks))[0])
    await ui.click(answer)
    if answer == "Deny":
        with pytest.raises(PairingFailed):
            await redeeming
    else:
        assert await redeeming == share.url
    await ui.gone("Works once")


@pytest.mark.full
async def test_after_another_login_an_app_is_shared_only_when_the_person_agrees_again(desk):
    ui, share = desk.ui, await desk.shell.grants.share_workspace()
    frame = next(frame for frame in ui.page.frames if frame.url.startswith(desk.apps.trips.url))
    await frame.get_by_role("button", name="Sign out").dispatch_event("click")
    await ui.see("so that your agent can use")
    # The button is there before the script that listens to it.
    await frame.wait_for_function("document.querySelector('[data-login=manager]') && document.readyState == 'complete'")
    await frame.get_by_role("button", name="Sign in as Manager").dispatch_event("click")
    await ui.see("4 tools")
    await ui.click("Review")
    await ui.see("would now act as manager")
    async with plain_host(share.url) as host:
        refused = await host.call("call_tool", name="trips__list_trips", arguments={})
        assert refused.get("isError"), text_of(refused)
        await ui.click("Share it again")
        await ui.gone("left this share")
        assert not (await host.call("trips__list_trips")).get("isError")


@pytest.mark.full
async def test_the_screen_names_the_user_of_each_change_and_shows_a_tab_that_was_allowed_once(desk):
    ui, share = desk.ui, await desk.shell.grants.share_workspace(access="full")
    tab = desk.shell.tabs.current
    await ui.click("Share")
    await ui.see(f"Business trips as {tab.user}")
    for user in ("carol", "dave"):
        await desk.trips_frame.evaluate("user => Pagewire.connect().then(session => session.setUser(user))", user)
        await ui.see(f"would now act as {user}")
    await ui.gone("Business trips as")
    async with plain_host(share.url) as host:
        opening = asyncio.create_task(host.call("open_app", app="trips"))
        (await eventually(lambda: desk.shell.session.questions))[0].answer("once")
        await opening
    await ui.see("Business trips as dave")
    await ui.see("Only the tab that you allowed once")


@pytest.mark.full
async def test_extend_never_starts_by_cutting_a_share_short_and_cancel_leaves_it_as_it_was(desk, monkeypatch):
    ui, share = desk.ui, await desk.shell.grants.share_workspace(expires_in=None)
    await ui.click("Share")
    await ui.click("Extend")
    await ui.click("Save")
    await eventually(lambda: not desk.windows[0].dialogs)
    assert share.expires is None

    with monkeypatch.context() as offline:
        offline.setattr(desk.shell.session._link, "send", lambda frame: None)
        await ui.click("Extend")
        await ui.click("1 hour")
        await ui.click("Save")
        await eventually(lambda: share.expires)
        await ui.click("Cancel")
        await eventually(lambda: share.expires is None, 5)
    await desk.shell.session.connected()
    assert share.expires is None
