"""A host that signs in with OAuth, as the shell's screens confirm, show and revoke it."""

import asyncio
import re
import time

import pytest
from mcp.client.oauth import OAuthError
from playwright.async_api import expect

from tests.company import test_shell_screens as screens
from tests.company.oauth_flow import attribute, oauth_host
from tests.company.oauth_web import DOCUMENT_URL, StandInWeb
from tests.company.shell_desk import HOURS_8, SigningHost, decide, sign_in
from tests.company.test_shell_screens import offered
from tests.screens.desk import TRIP
from tests.support.flet_ui import PATIENCE
from tests.support.host import eventually

pytestmark = pytest.mark.full
desk = screens.desk


@pytest.fixture
async def ui(desk, company):
    await sign_in(desk, company)
    await desk.ui.click("Get started")
    return desk.ui


@pytest.fixture
async def elsewhere(browser):
    """The browser that a host opens, which is not the shell's."""
    async with await browser.new_context() as context:
        yield context


async def assert_refused(page, call):
    await expect(page.get_by_role("heading", name="Refused in your shell")).to_be_visible(timeout=PATIENCE)
    await page.get_by_role("link", name="Go back").click()
    with pytest.raises(OAuthError, match="access_denied"):
        await call


async def test_a_host_is_confirmed_within_the_policy_shows_in_share_and_is_revoked_there(desk, ui, company, elsewhere):
    shell, host = desk.shell, SigningHost(company, elsewhere, "Planner")
    await decide(shell, company, access="ask", life=HOURS_8)
    await desk.open("trips")
    await desk.open("calendar")
    call = asyncio.create_task(host.call("trips__list_trips"))
    _, check = await host.sign_in()

    await ui.see("Let Planner use your apps?")
    await ui.see(re.compile(r"\s*".join(check)))
    await ui.see("It chose its own name")
    await ui.see("IT Security allows no more than “Ask first”.")
    choices = ("Ask first", "Full access", "8 hours", "7 days", "Until revoked")
    assert await offered(ui, *choices) == ["Ask first", "8 hours"]
    await ui.page.get_by_role("checkbox", name="Calendar").click()
    await ui.click("Allow")
    assert not (await call).is_error
    (share,) = shell.grants.shares
    assert (share.name, share.access, share.expires <= time.time() + HOURS_8) == ("Planner", "ask", True)
    assert (await host.call("calendar__list_events")).is_error

    await ui.see("You connected it by signing in")
    assert share.token not in await ui.page.content() and not await offered(ui, "QR code", "Extend")
    call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
    await ui.click("Allow once")
    assert not (await call).is_error and host.opened.empty()

    await ui.click("Revoke")
    await ui.click("Revoke now")
    await eventually(lambda: not desk.windows[0].dialogs, 60)
    call = asyncio.create_task(host.call("trips__list_trips"))
    page, _ = await host.sign_in()
    await ui.click("Deny")
    await assert_refused(page, call)
    assert not shell.grants.shares


async def test_hosts_are_asked_about_in_turn_and_one_that_leaves_takes_its_dialog_away(desk, ui, company, elsewhere):
    calls, pages = [], []
    for name in ("First", "<b>Second</b>"):
        host = SigningHost(company, elsewhere, name)
        calls.append(asyncio.create_task(host.call("list_apps")))
        pages.append((await host.sign_in())[0])
    await ui.see("Let First use your apps?")
    await pages[0].close()
    calls[0].cancel()
    await ui.see("Let <b>Second</b> use your apps?")
    await ui.click("Close")
    await assert_refused(pages[1], calls[1])
    await eventually(lambda: not desk.windows[0].dialogs, 60)
    assert (desk.shell.grants.hosts, desk.shell.grants.shares) == ([], [])


async def test_the_apps_are_in_sight_and_a_local_program_s_published_name_is_doubted(ui, company, monkeypatch):
    StandInWeb(monkeypatch)
    async with oauth_host(company) as host:
        host.client = {"client_id": DOCUMENT_URL}
        waiting = await host.sign_in(redirect_uri="http://127.0.0.1:9/callback")
        async with host.confirming(attribute(waiting, "data-ticket")):
            await ui.see("published by host.example, but any program there could use it")
            _, allow = await ui.centre("Allow")
            assert (await ui.page.get_by_role("checkbox").first.bounding_box())["y"] + 60 < allow
