"""A page that declares no user: after any sign of a sign-in, its shares wait for their user's word."""

import base64
import json
import re

import pytest
from playwright.async_api import expect

from pagewire.wire.jsonrpc import MODERN_VERSION
from tests.apps.kinds import PageApp, page_with_tools
from tests.mcp.talker import talker
from tests.sharing.tab import Tab
from tests.support.host import ERAS, eventually, plain_host, text_of


def jwt(**claims):
    return f"eyJhbGciOiJub25lIn0.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


@pytest.fixture
def context(either_context):
    return either_context


@pytest.fixture
async def app(context, site, relay):
    site.add("/plain", "<a href='/'>Back</a>")
    site.add("/login", "<a href='/'>Enter</a>")
    app = await PageApp.at(context, page_with_tools(site, relay))
    await app.page.evaluate(
        "(token) => { document.cookie = 'sessionid=ann'; localStorage.token = token }", jwt(sub="ann", exp=1)
    )
    await app.page.evaluate("localStorage.currentUser = JSON.stringify({ id: 1, theme: 'light' })")
    await app.page.evaluate("(token) => (localStorage.accessToken = token)", jwt(user_id=1, jti="a"))
    await app.page.evaluate("localStorage.refresh_token = 'a'")
    await context.route(re.compile(r"/save\b"), lambda route: route.fulfill(status=303, headers={"Location": "/saved"}))
    page_with_tools(site, relay, "/saved", headers={"Referrer-Policy": "no-referrer"})
    return app


async def add(page, html):
    await page.evaluate("(html) => document.body.insertAdjacentHTML('afterbegin', html)", html)


async def submit_a_form(page):
    await add(page, "<form action=/save><button>Save</button></form>")
    async with page.expect_navigation():
        await page.get_by_text("Save").click()


async def a_cookie_changes(page):
    await page.evaluate("document.cookie = 'sessionid=bob'")


async def a_token_names_someone_else(page):
    await page.evaluate("(token) => (localStorage.token = token)", jwt(sub="bob", exp=1))


async def a_password_is_typed(page):
    await add(page, "<input type=password>")
    await page.fill("[type=password]", "secret")


async def a_password_is_typed_in_another_tab(page):
    other = await page.context.new_page()
    await other.goto(page.url)
    await a_password_is_typed(other)
    await other.close()


async def a_login_form_shows_in_another_tab(page):
    other = await page.context.new_page()
    await other.add_init_script(
        "document.onreadystatechange = () => (document.body.innerHTML = '<input type=password>')"
    )
    await other.goto(page.url)
    await other.close()


async def sign_out_is_pressed(page):
    await add(page, "<button><b>Sign out</b></button>")
    await page.get_by_text("Sign out").click()


async def a_script_logs_in(page):
    await page.evaluate("fetch('/api/login?as=bob').then((response) => response.text())")


async def the_tab_passes_a_login_page_with_no_script(page):
    await page.goto(f"{page.url}login")
    await page.click("a")


async def the_tab_returns_from_another_site(page):
    home = page.url
    await page.goto(f"{home.replace('127.0.0.1', 'provider.test')}plain")
    await page.evaluate("(home) => (document.links[0].href = home)", home)
    await page.click("a")


async def a_cookie_changes_between_loads(page):
    await page.goto(f"{page.url}plain")
    await a_cookie_changes(page)
    await page.click("a")


async def a_stored_user_becomes_another(page):
    await page.evaluate("localStorage.currentUser = JSON.stringify({ id: 2, theme: 'light' })")


async def another_tab_is_redirected_from_a_page_with_no_script(page):
    other = await page.context.new_page()
    await other.goto(page.url)
    await other.goto(f"{page.url}plain")
    await submit_a_form(other)


OTHER_SIGNS = [
    a_stored_user_becomes_another,
    another_tab_is_redirected_from_a_page_with_no_script,
    a_cookie_changes,
    a_token_names_someone_else,
    a_password_is_typed_in_another_tab,
    a_login_form_shows_in_another_tab,
    sign_out_is_pressed,
    a_script_logs_in,
    the_tab_passes_a_login_page_with_no_script,
    the_tab_returns_from_another_site,
    a_cookie_changes_between_loads,
]


@pytest.mark.parametrize("sign", [a_password_is_typed, *(pytest.param(s, marks=pytest.mark.full) for s in OTHER_SIGNS)])
async def test_a_sign_of_a_sign_in_holds_the_share(app, agent, sign):
    url = await app.share()
    await sign(app.page)
    await expect(Tab(app.page).badge).to_have_text("Keep sharing?")
    result = await agent.call(url, "write", {"note": "no"})
    assert result["_meta"] == {"pagewire/code": "paused", "pagewire/fate": "not_run"}
    assert await app.log() == []


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_a_held_share_serves_nothing_even_after_a_reload_until_its_user_continues(app, era):
    async with plain_host(await app.share(), era) as host:
        await a_cookie_changes(app.page)
        assert "confirm" in text_of(await host.call("look"))
        await app.page.reload()
        assert "confirm" in (await host.request("tools/list"))["error"]["message"]
        async with plain_host(await app.share()) as newer:
            assert text_of(await newer.call("look")) == "seen"
        tab = Tab(app.page)
        await tab.open_panel()
        await tab.panel.get_by_role("button", name="Continue").evaluate("(button) => button.click()")
        assert "confirm" in text_of(await host.call("look"))
        await tab.press("Continue")
        assert text_of(await host.call("look")) == "seen"
        await app.page.evaluate("document.cookie = 'sessionid=carol'")
        assert "confirm" in text_of(await host.call("look"))


async def test_an_approval_does_not_outlive_a_sign_in(app, agent):
    call = agent.call(await app.share("ask"), "write", {"note": "no"})
    await eventually(app.questions)
    await app.session("{ document.cookie = 'sessionid=bob'; session.questions[0].answer('once') }")
    assert (await call)["_meta"]["pagewire/fate"] == "not_run"
    assert await app.log() == []


async def test_ordinary_use_is_no_sign(app, agent, site, relay):
    url, page = await app.share(), app.page
    await page.evaluate("document.cookie = 'theme=dark'; document.cookie = '_hjSession=1'; localStorage.draft = 'a'")
    await page.evaluate("(token) => (localStorage.token = token)", jwt(sub="ann", exp=2))
    await page.evaluate("fetch('/auth/refresh').then((response) => response.text())")
    page_with_tools(site, relay, "/admin/auth/user/")
    await add(page, "<input type=password autocomplete=new-password><a href=/admin/auth/user/>Login history</a>")
    await page.fill("[type=password]", "for someone else")
    await page.click("a")
    await page.wait_for_url("**/user/")
    await page.reload()
    await page.goto(f"{site.url}/plain")
    await page.click("a")
    await page.wait_for_url(f"{site.url}/")
    assert text_of(await agent.call(url, "look")) == "seen"


async def cookies_against_forgery_rotate(page):
    await page.evaluate("for (const name of ['csrftoken', 'CSRF-TOKEN', 'csrf_token']) document.cookie = `${name}=b`")


async def analytics_begin_a_session(page):
    await page.evaluate("for (const name of ['ai_session', 'sbjs_session', 'HMACCOUNT']) document.cookie = `${name}=b`")
    await page.evaluate("sessionStorage.sentryReplaySession = JSON.stringify({ id: 'b' })")


async def the_app_stores_its_own_things(page):
    for name in ("incidents", "assessment", "authors", "catalogIndex", "nextPageToken", "filter.role"):
        await page.evaluate("(name) => localStorage.setItem(name, 'b')", name)
    await page.evaluate("localStorage.currentUser = JSON.stringify({ id: 1, theme: 'dark' })")


async def tokens_are_renewed(page):
    await page.evaluate("(token) => (localStorage.accessToken = token)", jwt(user_id=1, jti="b"))
    await page.evaluate("localStorage.refresh_token = 'b'")


async def forms_redirect_and_send_no_referrer(page):
    await submit_a_form(page)
    await submit_a_form(page)


async def a_form_redirects_in_another_tab(page):
    other = await page.context.new_page()
    await other.goto(page.url)
    await submit_a_form(other)


async def a_link_that_redirects_opens_in_a_new_tab(page):
    await add(page, "<a href=/save target=_blank>Open</a>")
    async with page.context.expect_page() as opening:
        await page.click("a")
    await (await opening.value).wait_for_url("**/saved")


async def a_form_to_change_the_password_shows_in_another_tab(page):
    other = await page.context.new_page()
    form = "<form><input type=password><input type=password autocomplete=new-password></form>"
    await other.add_init_script(f"document.onreadystatechange = () => (document.body.innerHTML = '{form}')")
    await other.goto(page.url)


@pytest.mark.parametrize(
    "use",
    [
        cookies_against_forgery_rotate,
        analytics_begin_a_session,
        the_app_stores_its_own_things,
        tokens_are_renewed,
        forms_redirect_and_send_no_referrer,
        a_form_redirects_in_another_tab,
        a_link_that_redirects_opens_in_a_new_tab,
        a_form_to_change_the_password_shows_in_another_tab,
    ],
)
@pytest.mark.full
async def test_what_ordinary_apps_do_holds_no_share(app, agent, use):
    url = await app.share()
    await use(app.page)
    assert text_of(await agent.call(url, "look")) == "seen"
    await app.page.reload()
    assert text_of(await agent.call(url, "look")) == "seen"


@pytest.mark.full
@pytest.mark.parametrize("change", ["document.cookie = 'sessionid=bob'", "fetch('/become').then(() => {})"])
async def test_calls_do_not_each_read_the_cookies_and_still_see_one_change(app, agent, site, change):
    site.add("/become", "", {"Set-Cookie": "sessionid=bob"})
    url = await app.share()
    await app.page.evaluate("""() => {
        const [now, jar] = [Date.now(), Object.getOwnPropertyDescriptor(Document.prototype, "cookie")];
        Date.now = () => now;
        window.reads = 0;
        const get = () => (reads++, jar.get.call(document));
        Object.defineProperty(Document.prototype, "cookie", { ...jar, get });
    }""")
    for _ in range(20):
        assert text_of(await agent.call(url, "look")) == "seen"
    assert await app.page.evaluate("reads") < 20
    await app.page.evaluate(change)
    assert "confirm" in text_of(await agent.call(url, "look"))


@pytest.mark.full
async def test_a_share_that_already_waits_tells_of_a_sign_in_too(app):
    await app.share()
    await app.page.goto(f"{app.page.url}plain")
    await app.page.evaluate("Object.keys(localStorage).forEach((k) => k.includes(':tab:') && delete localStorage[k])")
    await app.page.click("a")
    await app.page.wait_for_load_state()
    assert await app.session("session.shares[0].waiting") == "storage"
    await a_password_is_typed(app.page)
    assert await app.session("session.shares[0].waiting") == "login"


@pytest.mark.full
async def test_a_page_that_declares_its_user_is_taken_at_its_word(app, agent):
    await app.session("session.setUser('ann')")
    url = await app.share()
    await a_cookie_changes(app.page)
    await a_password_is_typed(app.page)
    await app.session("session.setUser('ann')")
    assert text_of(await agent.call(url, "look")) == "seen"


@pytest.mark.full
async def test_activity_outlasts_a_logout_and_is_kept_only_from_another_user(app, agent):
    await app.session("session.setUser('ann')")
    await agent.call(await app.share(), "look")
    await app.session("session.setUser(null)")
    await app.page.reload()
    await app.session("session.setUser('ann')")
    assert await app.activity() == [["look", "ok"]]
    await app.session("{ session.setUser(null); session.setUser('bob') }")
    assert await app.activity() == []


@pytest.mark.full
async def test_a_share_that_waits_can_be_ended_where_it_asks(app, agent):
    url, tab = await app.share(), Tab(app.page)
    await a_password_is_typed(app.page)
    await tab.open_panel()
    await tab.press("End this share")
    assert await agent.status(url) == 404


@pytest.mark.parametrize("wire", ["legacy", MODERN_VERSION])
@pytest.mark.full
async def test_a_host_hears_no_news_while_its_share_waits(app, wire):
    update = "session.notify({ method: 'notifications/resources/updated', params: { uri: 'app://a/%s' } })"
    async with talker(await app.share(), wire) as host:
        await host.listen("app://a")
        await a_password_is_typed(app.page)
        await app.session(update % "bob")
        await app.session("session.shares[0].confirm()")
        await app.session(update % "ann")
        assert [news["uri"] for news in await host.hears("notifications/resources/updated")] == ["app://a/ann"]


@pytest.mark.parametrize("declared", [True, False], ids=["until_a_page_declares", "for_five_seconds"])
async def test_no_call_runs_while_someone_signs_in_to_a_page_that_declares_its_user(context, site, relay, declared):
    app = await PageApp.at(context, page_with_tools(site, relay, attributes='data-user="ann"'))
    other = await PageApp.at(context, app.page.url)
    async with talker(await app.share()) as host:
        await a_password_is_typed(other.page)
        await eventually(lambda: app.page.evaluate("localStorage['pagewire:signing-in:1']"))
        refusal = await host.call("write", note="early")
        assert refusal["_meta"] == {"pagewire/fate": "not_run", "pagewire/code": "busy"}
        if declared:
            await app.session("session.setUser('ann')")
        else:
            await app.page.evaluate("() => { localStorage['pagewire:signing-in:1'] -= 5000 }")
        await host.call("write", note="late")
    assert await app.log() == ["late"]
