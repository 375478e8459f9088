"""A tab's shares through discarding, copying, reopening and damaged storage."""

import asyncio
import json
import shutil

import pytest
from playwright.async_api import expect

from tests.apps.kinds import PageApp, page_with_tools
from tests.sharing.tab import Tab
from tests.support.browser import LOOPBACK_ONLY, launch
from tests.support.host import eventually, text_of

EMPLOYEE = 'data-user="employee"'
FILL = """() => {
    for (let size = 2 ** 22, n = 0; size >= 1; ) {
        try { localStorage.setItem(`f${n++}`, "x".repeat(size)) } catch { size = Math.floor(size / 2) }
    }
}"""


@pytest.fixture
def context(either_context):
    return either_context


@pytest.fixture
async def user_of_tabs(playwright, webmcp, tmp_path):
    """A browser, and an extension's worker that does to its tabs what their user or the browser would."""
    manifest = {"manifest_version": 3, "name": "Tabs", "version": "1", "permissions": ["tabs", "sessions"]}
    (tmp_path / "tabs").mkdir()
    (tmp_path / "tabs/manifest.json").write_text(json.dumps(manifest | {"background": {"service_worker": "w.js"}}))
    (tmp_path / "tabs/w.js").write_text("self.find = async () => (await chrome.tabs.query({ title: 'Tools' }))[0].id")
    features = "WebContentsDiscard,WebMCP" if webmcp == "native" else "WebContentsDiscard"
    async with await playwright.chromium.launch_persistent_context(
        tmp_path / "profile",
        executable_path=shutil.which("chromium"),
        args=[*LOOPBACK_ONLY, f"--load-extension={tmp_path / 'tabs'}", f"--enable-features={features}"],
        ignore_default_args=["--disable-extensions"],
    ) as profile:
        worker = (await eventually(lambda: profile.service_workers))[0]
        await eventually(lambda: worker.evaluate("'find' in self"))
        yield profile, worker


@pytest.mark.full
async def test_a_discarded_tab_has_its_shares_back_and_not_the_revoked_one(user_of_tabs, site, relay, agent):
    profile, worker = user_of_tabs
    app = await PageApp.at(profile, page_with_tools(site, relay))
    revoked, kept = await app.share(), await app.share()
    await app.revoke()
    await profile.new_page()
    tab = await worker.evaluate("async () => chrome.tabs.discard(await find())")
    assert tab["discarded"]
    await worker.evaluate("(id) => chrome.tabs.update(id, { active: true })", tab["id"])
    assert text_of(await agent.call(kept, "look")) == "seen"
    assert await agent.status(revoked) == 404


@pytest.mark.full
async def test_a_duplicate_takes_nothing_and_a_reopened_tab_asks_first(user_of_tabs, site, relay, agent):
    profile, worker = user_of_tabs
    app = await PageApp.at(profile, page_with_tools(site, relay))
    url = await app.share()
    async with profile.expect_page() as opening:
        await worker.evaluate("async () => chrome.tabs.duplicate(await find())")
    copy = PageApp(await opening.value)
    await copy.page.wait_for_load_state()
    assert await copy.session("session.shares.length") == 0
    await copy.page.close()
    assert text_of(await agent.call(url, "write", {"note": "before"})) == "wrote before"

    await worker.evaluate("async () => chrome.tabs.remove(await find())")
    async with profile.expect_page() as opening:
        await worker.evaluate("chrome.sessions.restore()")
    tab = Tab(await opening.value)
    await expect(tab.badge).to_have_text("Keep sharing?")
    assert (await agent.call(url, "write", {"note": "unasked"}))["_meta"]["pagewire/fate"] == "not_run"
    await tab.open_panel()
    await expect(tab.panel).to_contain_text("This tab was closed")
    await tab.press("Continue")
    assert text_of(await agent.call(url, "write", {"note": "after"})) == "wrote after"


async def test_a_page_that_got_no_chance_to_save_has_its_shares_and_its_pause_back(context, site, relay, agent):
    await context.add_init_script("addEventListener('pagehide', (event) => event.stopImmediatePropagation(), true)")
    app = await PageApp.at(context, page_with_tools(site, relay))
    url = await app.share()
    await app.pause(True)
    await app.page.reload()
    assert (await agent.call(url, "look"))["_meta"]["pagewire/code"] == "paused"
    await app.pause(False)
    assert text_of(await agent.call(url, "look")) == "seen"


@pytest.mark.parametrize("storage", ["roomy", "full"])
async def test_a_copy_of_a_tabs_storage_does_not_bring_a_revoked_share_back(context, site, relay, agent, storage):
    address = page_with_tools(site, relay)
    app = await PageApp.at(context, address)
    if storage == "full":
        await app.page.evaluate(FILL)
    url = await app.share()
    await app.page.goto(site.add("/plain", "<p>No script</p>"))
    async with app.page.expect_popup() as opening:
        await app.page.evaluate("void open('/')")
    copy = PageApp(await opening.value)
    await copy.page.wait_for_load_state()
    assert text_of(await agent.call(url, "look")) == "seen"
    await copy.revoke()
    await copy.page.close()

    await app.page.goto(address)
    assert await app.session("session.shares.length") == 0
    assert await agent.status(url) == 404


@pytest.mark.parametrize("ending", ["session.shares[0].revoke()", "session.close()"])
@pytest.mark.full
async def test_a_share_that_the_page_ends_as_it_unloads_stays_ended(context, site, relay, agent, ending):
    app = await PageApp.at(context, page_with_tools(site, relay))
    url = await app.share()
    await app.session(f"addEventListener('pagehide', () => {ending})")
    await app.page.reload()
    assert await app.session("session.shares.length") == 0
    assert await agent.status(url) == 404


@pytest.mark.full
async def test_a_share_whose_record_was_erased_waits_for_its_user(context, site, relay, agent):
    address = page_with_tools(site, relay, attributes=EMPLOYEE)
    app = await PageApp.at(context, address)
    url = await app.share()
    await app.page.goto(site.add("/plain", "<p>No script</p>"))
    await app.page.evaluate("Object.keys(localStorage).forEach((k) => k.includes(':tab:') && delete localStorage[k])")
    await app.page.goto(address)
    assert await app.session("session.shares[0].waiting") == "storage"
    assert (await agent.call(url, "look"))["_meta"]["pagewire/code"] == "paused"


@pytest.mark.parametrize("meanwhile", ["open", "on a page with no script"])
@pytest.mark.full
async def test_a_logout_in_another_tab_ends_a_share_although_storage_is_full(context, site, relay, agent, meanwhile):
    app = await PageApp.at(context, plain := site.add("/plain", "<p>No script</p>"))
    await app.page.evaluate(FILL)
    await app.page.goto(address := page_with_tools(site, relay, attributes=EMPLOYEE))
    other, url = await PageApp.at(context, address), await app.share()
    await app.page.reload()
    assert text_of(await agent.call(url, "look")) == "seen"
    if meanwhile != "open":
        await app.page.goto(plain)
    await other.session("session.setUser(null)")
    if meanwhile != "open":
        await app.page.goto(address)
    await eventually(lambda: app.session("!session.shares.length"))
    assert await agent.status(url) == 404


@pytest.mark.full
async def test_a_share_that_was_revoked_offline_is_ended_on_the_relay_by_the_next_load(context, site, relay, agent):
    sockets = []
    await context.route_web_socket("**", lambda socket: sockets.append(socket) or socket.connect_to_server())
    app = await PageApp.at(context, page_with_tools(site, relay))
    url = await app.share()
    await context.route("**/health", lambda route: route.abort())
    await sockets[0].close()
    await app.revoke()
    await app.page.goto("about:blank")
    await context.unroute("**/health")
    await app.page.go_back()
    assert await agent.status(url) == 404


@pytest.mark.parametrize(
    "damage", ["saved.slice(0, 50)", "'7'", "saved.replace('\"shares\":[', '\"shares\":[null,')", "'{\"format\":1}'"]
)
@pytest.mark.full
async def test_a_damaged_saved_session_gives_way_to_a_new_one(context, site, relay, agent, damage):
    app = await PageApp.at(context, address := page_with_tools(site, relay))
    await app.share()
    await app.page.goto(site.add("/plain", "<p>No script</p>"))
    await app.page.evaluate(
        f"(key) => {{ const saved = sessionStorage[key]; sessionStorage[key] = {damage} }}", f"pagewire:{relay}:"
    )
    await app.page.goto(address)
    assert await app.session("session.shares.length") == 0
    assert text_of(await agent.call(await app.share(), "look")) == "seen"


async def test_a_page_with_no_share_leaves_the_relay_alone_until_its_user_shares(context, site, relay, agent):
    page, asked = await context.new_page(), []
    page.on("websocket", lambda socket: asked.append(socket.url))
    page.on("request", lambda request: request.url.endswith("/health") and asked.append(request.url))
    await page.goto(page_with_tools(site, relay))
    tab = Tab(page)
    await expect(tab.badge).to_have_text("Share with AI")
    assert asked == []
    # The panel asks whether the relay needs a sign-in.
    async with page.expect_response(f"{relay}/health"):
        await tab.open_panel()
    await expect(tab.panel).to_contain_text("look")
    assert (asked, await page.evaluate("localStorage.length + sessionStorage.length")) == ([f"{relay}/health"], 0)

    url = await tab.share_by_hand()
    await page.reload()
    assert text_of(await agent.call(url, "look")) == "seen"
    await PageApp(page).revoke()
    asked.clear()
    await page.reload()
    await expect(tab.badge).to_have_text("Share with AI")
    await asyncio.sleep(0.2)
    assert asked == []


@pytest.mark.full
async def test_pages_from_the_browsers_cache_pass_the_share_on_and_report_no_error(playwright, site, relay, agent):
    async with await launch(playwright, ignore_default_args=["--disable-back-forward-cache"]) as browser:
        app, errors = await PageApp.at(await browser.new_context(), page_with_tools(site, relay)), []
        app.page.on(
            "console", lambda line: line.type == "error" and "404" not in line.text and errors.append(line.text)
        )
        url = await app.share()
        await app.page.evaluate("window.cached = true")
        await app.page.goto(page_with_tools(site, relay, "/second"))
        assert text_of(await agent.call(url, "look")) == "seen"
        for move in (app.page.go_back, app.page.go_forward, app.page.go_back):
            await move(wait_until="commit")
            await eventually(lambda: app.session("session.shares.length && session.state === 'connected'"))
            assert text_of(await agent.call(url, "look")) == "seen"
        assert (await app.page.evaluate("window.cached"), errors) == (True, [])
