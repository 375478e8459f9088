"""A page in a plain browser tab, through its loads, tabs and unloads."""

import asyncio
import contextlib
import os
import signal
import time

import pytest
from mcp import Client

from tests.apps.kinds import PageApp, logged, page_with_tools
from tests.support.browser import launch
from tests.support.host import ERAS, eventually, messages_in, plain_host, text_of
from tests.support.processes import relay_process

each_era = pytest.mark.parametrize("era", ERAS)


@pytest.fixture
async def app(relay, context, site):
    return await PageApp.at(context, page_with_tools(site, relay))


async def test_two_tabs_are_two_sessions(app, context):
    other = await PageApp.at(context, app.page.url)
    assert await app.session("session.sessionId") != await other.session("session.sessionId")
    for tab, note in ((app, "first"), (other, "second")):
        async with plain_host(await tab.share()) as host:
            await host.call("write", note=note)
    assert (await app.log(), await other.log()) == (["first"], ["second"])


async def test_a_duplicated_tab_gets_its_own_session_and_no_shares(app):
    url = await app.share()
    await app.page.reload()
    await app.page.evaluate("sessionStorage.setItem('copied', 'yes')")
    async with app.page.expect_popup() as opening:
        # Opening a window copies sessionStorage, as "Duplicate tab" does.
        await app.page.evaluate("open(location.href)")
    copy = PageApp(await opening.value)
    await copy.page.wait_for_load_state()
    assert await copy.page.evaluate("sessionStorage.copied") == "yes"
    assert await copy.session("session.sessionId") != await app.session("session.sessionId")
    assert await copy.session("session.shares.length") == 0
    async with plain_host(url) as host:
        await host.call("write", note="mine")
    assert (await app.log(), await copy.log()) == (["mine"], [])


@each_era
async def test_a_host_and_its_stream_carry_on_after_a_reload(app, era):
    async with plain_host(await app.share(), era) as host, host.stream() as stream:
        await app.page.reload()
        assert (await anext(stream))["method"] == "notifications/tools/list_changed"
        assert text_of(await host.call("write", note="after")) == "wrote after"
    assert await app.log() == ["after"]


async def test_a_site_of_many_pages_keeps_its_url(app, site, relay):
    async with Client(await app.share(), mode="legacy") as client:
        for path in ("/second", "/third"):
            await app.page.goto(page_with_tools(site, relay, path))
            await app.session("session.state")
            assert (await client.call_tool("write", {"note": path})).content[0].text == f"wrote {path}"
        await app.page.go_back()
        await app.session("session.state")
        assert (await client.call_tool("look")).content[0].text == "seen"


@each_era
async def test_a_page_that_navigates_ends_its_calls_and_says_where_it_went(app, site, era):
    elsewhere = site.add("/elsewhere", "")
    async with plain_host(await app.share(), era) as host:
        call = asyncio.create_task(host.call("hang"))
        await eventually(lambda: logged(app, "started"))
        await app.page.evaluate("location.href = '/elsewhere?code=secret'")
        assert text_of(await call).startswith(f"The page navigated to {elsewhere}. The call may have run")
    # Closing a browser context can hang while one of its pages navigates.
    await app.page.wait_for_url(f"{elsewhere}?code=secret")


@pytest.mark.full
async def test_a_killed_browser_ends_its_calls_when_the_30_seconds_are_up(playwright, site, relay):
    browser = await launch(playwright)
    app = await PageApp.at(browser, page_with_tools(site, relay))
    processes = await (await browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
    async with plain_host(await app.share()) as host:
        began = time.monotonic()
        call = asyncio.create_task(host.call("hang"))
        await eventually(lambda: logged(app, "started"))
        for process in sorted(processes["processInfo"], key=lambda process: process["type"] != "renderer"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process["id"], signal.SIGKILL)
        assert "may have run" in text_of(await call)
        assert time.monotonic() - began > 29


async def test_a_legacy_host_without_a_stream_hears_of_changes_with_its_next_reply(app):
    async with plain_host(await app.share(), "legacy") as host:
        await app.page.evaluate("tool('later', () => 'here')")
        large = await host.post("tools/call", name="repeat", arguments={"unit": "a", "times": 2**20, "tail": ""})
        assert large.headers["content-type"].startswith("application/json")
        change, reply = messages_in(await host.post("tools/call", name="later"))
        assert (change["method"], text_of(reply["result"])) == ("notifications/tools/list_changed", "here")


async def test_loading_the_script_and_connecting_twice_is_harmless(app, relay):
    url = await app.share()
    await app.page.add_script_tag(url=f"{relay}/pagewire.js")
    same = "Promise.all([Pagewire.connect(), Pagewire.connect()]).then(([first, second]) => first === second)"
    assert await app.page.evaluate(same)
    async with plain_host(url) as host:
        await host.call("write", note="once")
    assert await app.log() == ["once"]


async def test_a_page_on_plain_http_under_a_strict_policy_is_served(context, site):
    async with relay_process("--origin", "http://intranet.test:*") as relay:
        policy = f"default-src 'none'; script-src 'self' {relay}; connect-src {relay} {relay.replace('http', 'ws')}"
        headers = {"Content-Security-Policy": f"{policy}; require-trusted-types-for 'script'"}
        url = page_with_tools(site, relay, headers=headers).replace("127.0.0.1", "intranet.test")
        app = await PageApp.at(context, url)
        assert not await app.page.evaluate("isSecureContext")
        async with plain_host(await app.share()) as host:
            assert text_of(await host.call("look")) == "seen"


async def test_a_page_back_from_the_browsers_cache_has_the_shares_as_they_were_left(playwright, site, relay):
    async with await launch(playwright, ignore_default_args=["--disable-back-forward-cache"]) as browser:
        app = await PageApp.at(browser, page_with_tools(site, relay))
        async with plain_host(await app.share()) as revoked, plain_host(await app.share(), "legacy") as kept:
            await kept.call("write", note="before")
            await app.page.goto(page_with_tools(site, relay, "/second"))
            await app.revoke()
            await app.page.go_back(wait_until="commit")

            async def restored():
                return await app.page.evaluate("location.pathname") == "/"

            await eventually(restored)
            assert text_of(await kept.call("write", note="after")) == "wrote after"
            assert await app.log() == ["before", "after"]
            assert (await revoked.post("tools/list")).status_code == 404


async def test_a_page_whose_origin_the_relay_refuses_is_told_so(context, site, relay):
    page = await context.new_page()
    await page.goto(page_with_tools(site, relay).replace("127.0.0.1", "intranet.test"))
    refusal = await page.evaluate("Pagewire.connect().catch((problem) => problem.message)")
    assert "does not allow the origin http://intranet.test" in refusal


async def test_shares_wait_for_a_reloaded_page_to_say_who_is_logged_in(app):
    await app.session("session.setUser('employee')")
    async with plain_host(await app.share()) as host:
        await app.page.reload()
        assert "who is logged in" in await app.session("session.problem")
        await app.session("session.setUser('employee')")
        assert text_of(await host.call("look")) == "seen"
        await app.page.reload()
        await app.session("session.setUser('manager')")
        assert (await host.post("tools/call", name="write", arguments={"note": "no"})).status_code == 404
    assert await app.log() == []


async def test_an_approval_does_not_outlive_a_login_whose_change_the_tab_has_not_heard_of(app):
    await app.session("session.setUser('employee')")
    async with plain_host(await app.share("ask")) as host:
        call = asyncio.create_task(host.call("write", note="no"))
        await eventually(app.questions)
        # A tab gets no event for its own write, as a frozen one gets none for another's.
        await app.session("{ localStorage['pagewire:login:1'] = 'other'; session.questions[0].answer('once') }")
        assert (await call)["_meta"] == {"pagewire/code": "closed", "pagewire/fate": "not_run"}
    assert await app.log() == []


async def test_closing_the_session_ends_its_shares(app):
    async with plain_host(await app.share()) as host:
        assert await app.session("{ await session.close(); return session.state }") == "closed"
        assert (await host.post("tools/list")).status_code == 404
