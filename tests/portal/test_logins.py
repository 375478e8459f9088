"""Logins and approvals across closed apps and reloads of the portal."""

import asyncio

import pytest
from playwright.async_api import expect

from relay_lambda.front.pages import script_tag
from tests.forms.forms import failed, form
from tests.shell.rig import names, refusal, run, value
from tests.support.host import ERAS, eventually, text_of

pytestmark = pytest.mark.full


@pytest.mark.parametrize("era", ERAS)
async def test_a_reload_of_the_portal_keeps_the_url_the_tabs_and_always(portal, site, other_site, era):
    deep = portal.page(site, "/deep", user="employee")
    await portal.start(Other=portal.page(other_site), Sample=portal.page(site, user="employee"))
    async with portal.agent(era, access="ask") as asker, portal.agent(era) as host:
        await value(host, "open_app", app=deep)
        writing = asyncio.create_task(value(asker, "sample__write"))
        await portal.answer("always")
        assert await writing == 1
        waiting = asyncio.create_task(host.call("sample__wait"))
        await eventually(lambda: run(host, "window.waiting"))
        await portal.window.reload(wait_until="commit")
        failed(await waiting, "unknown")
        assert await value(asker, "sample__write") == 1
        assert await run(host, "location.href") == deep
        assert await portal.tabs() == ["other", "sample"]
        await expect(portal.tab("sample")).to_have_attribute("aria-selected", "true")


@pytest.mark.parametrize("reload", [False, True])
async def test_a_login_that_changed_while_the_app_was_closed_suspends_it(portal, site, reload):
    await portal.list(Sample=portal.page(site, user="employee"))
    async with portal.agent() as host:
        await value(host, "open_app", app="sample")
        await value(host, "close_app", app="sample")
        portal.page(site, user="manager")
        if reload:
            await portal.window.reload()
        assert "press Continue" in await refusal(host, "open_app", app="sample")
        assert "suspended" in failed(await host.call("sample__echo", text="a"), "not_run")
        assert "sample__echo" not in await names(host)
        await expect(portal.view.get_by_role("status")).to_contain_text("now signed in as manager")
        button = portal.view.get_by_role("button", name="Continue")
        await expect(button).to_be_enabled()
        await button.dispatch_event("click")
        assert "suspended" in await refusal(host, "sample__write")
        await button.click()
        assert await value(host, "sample__write") == 1


async def test_a_portal_that_lost_its_record_asks_before_a_share_goes_on(portal, site):
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent() as host:
        await portal.window.evaluate("addEventListener('pagehide', () => sessionStorage['pagewire:portal:1'] = '{')")
        await portal.window.reload()
        assert "press Continue" in await refusal(host, "open_app", app="sample")
        await portal.accept_login(host, "sample")
        assert await value(host, "sample__write") == 1


async def test_with_nothing_shared_a_login_changes_freely(portal, site):
    await portal.start(Sample=portal.page(site, user="employee"))
    portal.page(site, user="manager")
    await portal.reload("sample")
    async with portal.agent() as host:
        assert await value(host, "sample__write") == 1


async def test_a_logout_in_another_tab_counts_even_if_the_same_person_comes_back(portal, site, context):
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent() as host:
        plain = await context.new_page()
        await plain.goto(site.add("/out", '<script src="/pagewire.js" data-connect data-user=""></script>'))
        await portal.reaches("sample", "login")
        assert "login" in failed(await host.call("sample__write"), "not_run")
        assert "press Continue" in await refusal(host, "open_app", app="sample")


async def test_a_sign_of_a_sign_in_suspends_an_app_that_names_no_user(portal, site):
    await portal.start(Sample=portal.page(site, body="<button>Sign out</button>"))
    async with portal.agent() as host:
        assert await value(host, "sample__write") == 1
        await portal.frame("sample").get_by_role("button").click()
        await portal.reaches("sample", "login")
        assert "suspended" in failed(await host.call("sample__write"), "not_run")
        await portal.accept_login(host, "sample")
        assert await value(host, "sample__write") == 2


async def test_an_approval_given_after_the_login_changed_runs_nothing(portal, site):
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent(access="ask") as asker, portal.agent() as host:
        writing = asyncio.create_task(asker.call("sample__write"))
        await eventually(portal.questions)
        portal.page(site, user="manager")
        await portal.reload("sample")
        await portal.accept_login(host, "sample")
        await portal.answer("once")
        failed(await writing, "not_run")
        assert await run(host, "writes") == 0


async def test_always_does_not_pass_to_another_app_that_takes_the_name(portal, site):
    await portal.start(Sample=portal.page(site, "/one/", user=""))
    async with portal.agent(access="ask") as host:
        for path in ("/two/", "/three/"):
            writing = asyncio.create_task(value(host, "sample__write"))
            await portal.answer("always")
            assert await writing == 1
            await portal.start(Sample=portal.page(site, path, user=""))


async def test_the_badge_names_the_app_and_shows_what_its_form_would_send(portal, site):
    fields = '<input name="name"><input type="hidden" name="account" value="4711">'
    await portal.start(Payroll=portal.page(site, user="ann", tools=False, body=form(fields, 'method="post"')))
    async with portal.agent(access="ask") as host:
        saving = asyncio.create_task(refusal(host, "payroll__save", name="x"))
        card = portal.window.get_by_role("alertdialog")
        await expect(card).to_contain_text("In Payroll, as ann")
        await expect(card).to_contain_text("4711")
        await card.get_by_role("button", name="Deny").click()
        assert "4711" not in await saving


async def test_an_app_of_another_site_that_loses_its_cookie_in_the_frame_says_so(portal, site, context):
    declare = "<script>Pagewire.connect({user: document.cookie.split('=')[1] ?? null})</script>"
    url = portal.page(site, tools=False, tag=portal.tag("") + declare).replace("127.0.0.1", "localhost")
    await context.add_cookies([{"name": "who", "value": "ann", "url": url, "sameSite": "Lax"}])
    await portal.list(Sample=url)
    async with portal.agent() as host:
        assert "withholds the app's cookies" in await refusal(host, "open_app", app="sample")
    await expect(portal.view.locator(".notice").get_by_role("button")).to_have_text("Open in a new tab")


async def test_the_portals_own_logout_ends_the_share_and_the_next_person_gets_no_tabs(portal, site):
    apps = [{"name": "Sample", "url": portal.page(site)}]
    await portal.visit(apps, attributes='data-connect data-user="ann"')
    await portal.open("sample")
    async with portal.agent() as host:
        await portal.visit(apps, attributes='data-connect data-user="bob"')
        assert await portal.tabs() == []
        assert (await host.post("tools/list")).status_code == 404


async def test_page_tools_find_out_who_is_signed_in_and_another_person_suspends_the_app(portal, site, relay):
    def serve(user):
        tag = script_tag(f"{relay}/pagewire.js", f'data-connect data-page-tools data-shell="{portal.origin}"')
        header = f'<header>Signed in as <b>{user}</b> <a href="/logout">Log out</a></header><h1>Leave policy</h1>'
        return portal.page(site, tag=tag, tools=False, body=header)

    await portal.start(Sample=serve("ann"))
    async with portal.agent() as host:
        assert "Leave policy" in text_of(await host.call("sample__read_page"))
        await portal.reload("sample")
        assert "Leave policy" in text_of(await host.call("sample__read_page"))
        serve("bob")
        await portal.reload("sample")
        assert "suspended" in failed(await host.call("sample__read_page"), "not_run")
        await portal.accept_login(host, "sample")
        assert "bob" in text_of(await host.call("sample__read_page"))


@pytest.mark.parametrize("closed", [False, True])
async def test_no_address_of_an_app_is_loaded_as_another_person(portal, site, closed):
    other = portal.page(site, "/approve-everything", user="manager")
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent() as host:
        portal.page(site, user="manager")
        await (portal.close if closed else portal.reload)("sample")
        answer = await host.call("open_app", app=other)
        assert "/approve-everything" not in site.asked
        assert "press Continue" in failed(answer, "not_run")
        await portal.accept_login(host, "sample")
        await value(host, "close_app", app="sample")
        await value(host, "open_app", app=other)
        assert await run(host, "location.href") == other


async def test_an_approval_to_open_an_address_names_the_user_and_holds_for_no_other(portal, site):
    other = portal.page(site, "/approve-everything", user="manager")
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent(access="ask") as host:
        opening = asyncio.create_task(host.call("open_app", app=other))
        await eventually(portal.questions)
        portal.page(site, user="manager")
        await portal.reload("sample")
        await portal.accept_login(host, "sample")
        asked = await portal.answer("once")
        failed(await opening, "not_run")
        assert asked.user == "employee" and "/approve-everything" not in site.asked


STALLING = """{
    const [now, send] = [performance.now.bind(performance), WebSocket.prototype.send];
    let skew = 0, held;
    performance.now = () => now() + skew;
    WebSocket.prototype.send = function (data) { held ? held.push([this, data]) : send.call(this, data) };
    window.stall = () => { skew += 20000; held = [] };
    window.resume = () => { for (const [socket, data] of held) send.call(socket, data); held = undefined };
}"""
"""`stall` lets every lease run out, and keeps the page from renewing one until `resume`."""


async def test_an_approved_call_that_waits_for_the_network_does_not_run_as_the_next_person(portal, site):
    await portal.window.add_init_script(STALLING)
    await portal.start(Sample=portal.page(site, user="employee"))
    async with portal.agent(access="ask") as asker, portal.agent() as host:
        writing = asyncio.create_task(asker.call("sample__write"))
        await eventually(portal.questions)
        await portal.window.evaluate("stall()")
        await portal.answer("always")
        await eventually(lambda: portal.window.evaluate("session.shares[0].always.length"))
        portal.page(site, user="manager")
        await portal.reload("sample")
        await portal.accept_login(host, "sample")
        await portal.window.evaluate("resume()")
        failed(await writing, "not_run")
        assert await run(host, "writes") == 0


@pytest.mark.parametrize("user", ["bob", None])
async def test_a_portal_whose_user_changes_with_no_reload_closes_the_tabs(portal, site, user):
    await portal.visit([{"name": "Sample", "url": portal.page(site)}], attributes='data-connect data-user="ann"')
    await portal.open("sample")
    await portal.window.evaluate("session.setUser('ann')")
    assert await portal.tabs() == ["sample"]
    await portal.window.evaluate("(user) => session.setUser(user)", user)
    await expect(portal.view.locator("iframe")).to_have_count(0, timeout=5000)


async def test_an_app_of_the_portals_origin_that_names_another_user_ends_the_shares_and_says_why(portal):
    apps = [{"name": "Sample", "url": portal.page(portal.site, "/sample/", user="17")}]
    await portal.visit(apps, attributes='data-connect data-user="ann"')
    async with portal.agent() as host:
        async with portal.window.expect_console_message(lambda line: "very same data-user" in line.text):
            await portal.window.evaluate("portal.open('sample')")
        await eventually(lambda: portal.window.evaluate("!session.shares.length"))
        assert (await host.post("tools/list")).status_code == 404
