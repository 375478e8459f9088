"""Signing in and the company's policy, as the shell's screens show them."""

import asyncio
import re
import time
from contextlib import AsyncExitStack
from unittest.mock import AsyncMock

import flet as ft
import pytest

from mobile_shell.launch import in_browser
from mobile_shell.phone import main
from mobile_shell.ui import assets
from pagewire.account import SignInRefused
from relay_lambda.company.signins import KIND, signin_key
from tests.company.relay import company_relay, new_browser
from tests.company.shell_desk import HOURS_8, company_desk, decide, heartbeats_until, sign_in
from tests.screens.desk import TRIP
from tests.support.flet_ui import PHONE, FletUI, assert_nothing_failed_to_draw
from tests.support.host import eventually, plain_host
from tests.teach.rig import Lesson, teaching_shell

pytestmark = pytest.mark.full


@pytest.fixture
async def desk(company, context, tmp_path, caplog):
    async with company_desk(company, context, tmp_path) as desk:
        yield desk
    assert_nothing_failed_to_draw(caplog)


async def status_of(share):
    async with plain_host(share.url) as host:
        return (await host.post("tools/list")).status_code


async def test_a_person_signs_in_is_told_why_they_are_kept_out_and_signs_out(desk, company):
    ui, shell = desk.ui, desk.shell
    await ui.see("Sign in with your company account")
    await sign_in(desk, company)
    await ui.see("Signed in as Employee")
    await ui.click("Get started")
    await ui.click("Share")

    share = await shell.grants.share_workspace(name="Laptop")
    key = signin_key(company.settings, shell.company.sign_in.credential)
    company.records.put(KIND, key, company.records.get(KIND, key) | {"expires": time.time()})
    await heartbeats_until(shell, lambda: shell.session.refusal)
    await ui.see("Your sign-in has ended")
    await sign_in(desk, company, button="Sign in again")
    await eventually(lambda: works(share), 60)

    company.rules.revoke(shell.session.session_id, share.digest, "administrator")
    await heartbeats_until(shell, lambda: not shell.grants.shares)
    await ui.see("An administrator revoked this share.")
    await ui.click("Dismiss Laptop")
    await ui.gone("An administrator revoked this share.")

    await shell.grants.share_workspace()
    company.rules.block(person := company.person_id("employee"), "administrator")
    await heartbeats_until(shell, lambda: shell.session.refusal)
    await ui.see("An administrator has blocked you")
    assert not shell.grants.shares
    company.rules.unblock(person)
    await ui.click("Check again")
    await ui.see("Your sign-in has ended")
    await sign_in(desk, company, button="Sign in again")

    share, credential = await shell.grants.share_workspace(), shell.company.sign_in.credential
    await ui.click("Settings")
    await ui.see("employee@example.com")
    await ui.click("Sign out")
    await ui.click("Sign out now")
    await ui.see("Sign in with your company account")
    await eventually(lambda: not desk.windows[0].dialogs, 60)
    assert await status_of(share) != 200 and credential not in (shell.store.folder / "company.json").read_text()
    with pytest.raises(SignInRefused, match="Sign in again"):
        await shell.session.sign_in(credential)


async def works(share):
    return await status_of(share) == 200


async def test_a_disabled_account_loses_its_shares_and_is_told_so(provider, context, tmp_path):
    async with company_relay(provider, recheck=1) as company, company_desk(company, context, tmp_path) as desk:
        await sign_in(desk, company)
        await desk.ui.click("Get started")
        await desk.shell.grants.share_workspace()
        await provider.disable("employee")
        await heartbeats_until(desk.shell, lambda: desk.shell.session.refusal)
        await desk.ui.see("Your company account is disabled")
        assert not desk.shell.grants.shares


async def test_share_says_while_shares_are_held(desk, company, provider):
    await sign_in(desk, company)
    await desk.ui.click("Get started")
    await desk.ui.click("Share")
    await provider.set_down(True)
    company.age(desk.shell.company.sign_in.credential, 3601)
    await heartbeats_until(desk.shell, lambda: desk.shell.session.held)
    await desk.ui.see("sign-in service is out of reach, so shares are on hold")


async def offered(ui, *names):
    await ui.frames()
    return [name for name in names if await ui.button(name).count()]


async def test_under_ask_and_8_hours_no_screen_makes_a_full_or_a_longer_share(desk, company):
    ui, shell = desk.ui, desk.shell
    choices = ("Read only", "Ask first", "Full access", "1 hour", "8 hours", "7 days", "Until revoked")
    allowed = ["Read only", "Ask first", "1 hour", "8 hours"]
    await sign_in(desk, company)
    await ui.click("Get started")
    await desk.open("trips")
    await shell.grants.share_workspace(name="Earlier", access="full", expires_in=None)

    # The policy comes while a form has more chosen.
    await ui.click("Share")
    await ui.click("New share")
    await ui.click("Full access")
    await ui.click("Until revoked")
    assert await offered(ui, *choices) == list(choices)
    await decide(shell, company, access="ask", life=HOURS_8)
    await ui.see("IT Security allows no more than “Ask first”.")
    await ui.see("IT Security lets a share last 8 hours at most.")
    assert await offered(ui, *choices) == allowed
    await ui.click("Create share")
    await ui.see("My agent")
    await ui.gone("Create share")
    await ui.gone("Full access")
    assert not await offered(ui, "Extend")

    await ui.click("Tabs")
    await ui.click("Share this tab")
    await ui.see("This tab only")
    assert await offered(ui, *choices) == allowed
    await ui.click("1 hour")
    await ui.click("Create share")
    await ui.click("Extend")
    await ui.see("As long as allowed")
    assert await offered(ui, *choices) == ["1 hour"]
    await ui.click("Save")
    await eventually(lambda: not desk.windows[0].dialogs, 60)

    shares = shell.grants.shares
    assert [(share.access, round(share.expires - share.since)) for share in shares] == [("ask", HOURS_8)] * 3
    assert all(share.expires <= time.time() + HOURS_8 for share in shares)


async def test_the_screens_leave_out_what_is_not_allowed_and_say_who_decided(desk, company):
    ui, shell = desk.ui, desk.shell
    await sign_in(desk, company)
    await ui.click("Get started")
    await ui.page.get_by_role("switch").first.wait_for()
    await desk.open("trips")
    share = await shell.grants.share_workspace()
    async with plain_host(share.url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        await ui.see("Always for this tool")
        endpoints = ["https://models.example.com/v1"]
        await decide(
            shell, company, ask=["request_*"], page_tools=False, teaching=False, endpoints=endpoints, access="ask"
        )
        await ui.gone("Always for this tool")
        await ui.click("Allow once")
        assert not (await call).get("isError")

    await ui.click("Apps")
    await ui.see("IT Security does not allow page tools.")
    assert not await ui.page.get_by_role("switch").count()
    await ui.click("Tabs")
    await ui.button("Share this tab").wait_for()
    assert not await offered(ui, "Teach")
    await ui.click("Settings")
    await ui.see("Decided by IT Security")
    await ui.click("Chat")
    await ui.click("Set a model")
    await ui.see("IT Security allows only the models at https://models.example.com/v1")
    await ui.fill("Model name", "m")
    await ui.fill("Address", "https://elsewhere.example.com/v1")
    await ui.click("Save")
    await ui.see(re.compile("IT Security does not allow the model at https://elsewhere"))


async def test_a_recording_under_way_is_deleted_when_teaching_is_turned_off(company, context, site, tmp_path):
    async with teaching_shell(context, tmp_path, relay=company.url) as shell:
        await shell.session.sign_in(await company.credential())
        await eventually(lambda: shell.teacher.allowed)
        lesson = await Lesson.at(shell, site.add("/", "<!doctype html><title>Notes</title><input name=text>"))
        await lesson.start()
        session = shell.teacher.session
        assert session.stage == "recording"
        await decide(shell, company, teaching=False)
        assert (session.stage, shell.teacher.session, lesson.tab.on_recorded) == ("ended", None, None)
        assert "The recording was deleted" in shell.notices[0]


async def test_a_phone_signs_in_by_its_link_and_takes_no_other(company, context, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path / "phone"))
    monkeypatch.setattr(ft.UrlLauncher, "launch_url", launch := AsyncMock())
    running, windows = AsyncExitStack(), []

    async def show(page, _):
        page.platform = ft.PagePlatform.ANDROID
        windows.append(await main.show(running, page))

    options = {"port": 0, "files": assets.files(), "folder": tmp_path / "server", "keychain": None}
    async with in_browser(show, **options) as server, running, new_browser() as browser:
        ui = await FletUI.open(context, server.surface.url, PHONE)
        [window] = await eventually(lambda: windows, 60)
        await window.shell.set_relay(company.url)
        await ui.click("Sign in")
        await ui.see("Finish signing in")
        assert launch.call_args.kwargs["mode"] is ft.LaunchMode.EXTERNAL_APPLICATION
        back = await company.provider.visit(browser, launch.call_args.args[0], "employee", until="pagewire:")
        link, _, query = back.headers["location"].partition("?")
        assert link == "pagewire://signin"

        window.page.run_task(window.page.push_route, "/?code=anything&state=another")
        await ui.see("no longer under way")
        window.page.run_task(window.page.push_route, f"/?{query}")
        await ui.see("Signed in as Employee")
        assert "sealed" in (window.shell.store.folder / "company.json").read_text()
