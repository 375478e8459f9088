"""The badge as a guest on someone's page."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from pagewire.pairing import redeem
from tests.support.bundle import ROOT
from tests.support.host import text_of

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"
HOSTILE_CSS = """
html { font-size: 3px; direction: rtl; transform: translateX(0); --ink: red }
html *, html *::before { all: unset; font: italic 40px serif !important; color: red !important; letter-spacing: 9px;
  text-transform: uppercase; display: block; opacity: 0.1 !important; cursor: wait; content: "x"; zoom: 2 }
div { position: fixed; inset: 0; z-index: 2147483647; background: red }
"""
LOOKS = """(root) => [root, ...root.querySelectorAll('*')].map((node) => {
    const { font, color, letterSpacing, textTransform, direction, cursor } = getComputedStyle(node);
    return [font, color, letterSpacing, textTransform, direction, cursor, node.getBoundingClientRect().toJSON()];
})"""


async def accessibility_faults(page):
    await page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    report = await page.evaluate("(runOnly) => axe.run({ runOnly, preload: false })", tags)
    assert report["passes"]
    return [(fault["id"], node["html"]) for fault in report["violations"] for node in fault["nodes"]]


@pytest.mark.full
async def test_the_button_says_what_it_is_for_at_work_and_reconnecting(context, open_tab, agent):
    sockets, reachable = [], True

    def route(socket):
        sockets.append(socket)
        return socket.connect_to_server() if reachable else socket.close()

    await context.route_web_socket(re.compile(""), route)
    # Plain HTTPS would take over at once.
    await context.route("**/link", lambda request: request.abort())
    tab = await open_tab()
    await expect(tab.badge).to_have_accessible_name("Pagewire: Share with AI")
    call = agent.call(await tab.share(), "wait")
    await expect(tab.badge).to_have_text("Agent at work")
    await tab.page.evaluate("session.stop()")
    await call
    await expect(tab.badge).to_have_text("Shared")
    reachable = False
    await sockets[-1].close()
    await expect(tab.badge).to_have_text("Reconnecting")
    reachable = True
    await expect(tab.badge).to_have_text("Shared")


async def test_activity_lists_what_agents_did_newest_first(tab, agent):
    url = await tab.share("read", name="Reader")
    await agent.call(url, "look")
    await tab.open_panel()
    await tab.panel.get_by_text("Activity").click()
    await agent.call(url, "book")
    rows = [re.compile("book.*denied.*Reader"), re.compile("look.*done.*Reader")]
    await expect(tab.panel.get_by_role("listitem")).to_have_text(rows)


async def test_markup_in_share_names_tool_names_and_arguments_shows_as_text(tab, agent, relay):
    url = await tab.share_by_hand(MARKUP)
    await expect(tab.panel.get_by_role("heading", level=3).first).to_have_text(MARKUP)
    await tab.panel.get_by_text("Activity").click()
    await tab.page.evaluate(
        """(name) => void session.attach({ connect(transport) {
            const tools = [{ name, inputSchema: { type: "object" } }];
            const serverInfo = { name, version: "1" };
            const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo, tools };
            transport.onmessage = ({ id }) => id === undefined || transport.send({ jsonrpc: "2.0", id, result });
            return transport.start();
        } })""",
        MARKUP,
    )
    call = agent.call(url, MARKUP, {MARKUP: MARKUP})
    await expect(tab.question).to_be_visible()
    assert (await tab.question.inner_text()).lower().count(MARKUP) == 5
    await expect(tab.page.get_by_role("status")).to_contain_text(MARKUP)
    await expect(tab.panel.get_by_role("listitem")).to_contain_text(re.compile(f"({re.escape(MARKUP)}.*){{2}}"))
    await tab.press("Deny")
    await call

    pairing = asyncio.create_task(redeem(relay, await tab.code(), lambda _: None))
    await expect(tab.question).to_contain_text(f"the code for “{MARKUP}”")
    await tab.press("Confirm")
    await pairing
    await tab.press("QR code")
    assert await tab.page.locator("img").count() == 0
    assert await tab.page.evaluate("violations") == []


async def test_it_takes_on_none_of_the_pages_styles(open_tab):
    looks = []
    for css in ("", HOSTILE_CSS):
        tab = await open_tab(body="<div></div>", css=css)
        await expect(tab.badge).to_have_accessible_name("Pagewire: Share with AI")
        await tab.open_panel()
        looks.append(await tab.panel.evaluate(LOOKS))
    assert looks[0] == looks[1]


async def test_it_leaves_the_page_as_it_was_and_can_be_turned_off(open_tab):
    page = {"body": '<section class="panel"><h2>Trips</h2><button class="main">Go</button></section>'}
    page["css"] = "html { display: grid; gap: 50px; height: 100% } body > :last-child { margin: 9px }"
    without = await open_tab(attributes='data-badge="false"', **page)
    await expect(without.badge).to_have_count(0)
    tab = await open_tab(**page)
    await tab.open_panel()
    assert await tab.page.locator("body").evaluate(LOOKS) == await without.page.locator("body").evaluate(LOOKS)
    await tab.page.evaluate("session.close()")
    await expect(tab.badge).to_have_count(0)


async def test_it_stays_when_a_router_replaces_the_body(tab):
    await tab.page.evaluate("document.body = document.createElement('body')")
    await tab.open_panel()
    await expect(tab.panel).to_be_visible()


async def test_share_approve_and_revoke_by_keyboard_alone(open_tab, agent):
    tab = await open_tab(server="addEventListener('keydown', ({ key }) => key === 'g' && ran.push('shortcut'))")

    async def keys(*names):
        for name in names:
            await tab.page.keyboard.press(name)

    await keys("Tab", "Enter", "Tab", "Tab", "Tab", "g", "o", "Enter")
    await expect(tab.panel.get_by_role("group", name="go").get_by_role("button", name="URL")).to_be_focused()
    url = await tab.panel.get_by_label("Set-up").input_value()
    await keys("Escape")
    await expect(tab.panel).to_be_hidden()
    await expect(tab.badge).to_be_focused()

    call = agent.call(url, "book")
    await expect(tab.page.get_by_role("status")).to_have_text("Approval needed: “go” wants to run book")
    await expect(tab.question.get_by_role("button", name="Deny")).to_be_enabled()
    await keys("Alt+w")
    await expect(tab.question).to_be_focused()
    await keys("Tab", "Tab", "Tab", "Tab", "Enter")
    assert text_of(await call) == "booked"
    await expect(tab.badge).to_be_focused()

    await keys("Enter", "Tab", "Tab", "Tab", "Tab", "Enter")
    await expect(tab.panel).to_be_focused()
    assert await agent.status(url) == 404
    assert await tab.ran() == [{}]


@pytest.mark.parametrize(
    ("locale", "scheme", "paper", "deny", "heading"),
    [
        ("en-GB", "light", "rgb(255, 255, 255)", "Deny", "Type the code"),
        ("zh-CN", "dark", "rgb(26, 29, 39)", "拒绝", "输入配对码"),
    ],
)
@pytest.mark.full
async def test_on_a_small_phone_all_fits_and_passes_accessibility_checks(
    browser, open_tab, agent, relay, locale, scheme, paper, deny, heading
):
    phone = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True}
    async with await browser.new_context(locale=locale, color_scheme=scheme, **phone) as profile:
        tab = await open_tab(context=profile)
        await tab.badge.tap()
        url = await tab.share(name="W" * 60)
        await tab.press("URL")
        await tab.panel.locator("summary").last.click()
        call = agent.call(url, "book", {"note": "W" * 200})
        await expect(tab.question.get_by_role("button", name=deny)).to_be_enabled()
        for part in (tab.badge, tab.panel, tab.question):
            await expect(part).to_be_in_viewport(ratio=0.99)
            await expect(part).to_have_css("background-color", paper)
            assert await part.evaluate("(node) => node.scrollWidth <= node.clientWidth")
        await tab.press(deny)
        await call
        await tab.page.set_viewport_size({"width": 320, "height": 1400})
        call = agent.call(url, "book")
        await expect(tab.question.get_by_role("button", name=deny)).to_be_enabled()
        assert await accessibility_faults(tab.page) == []
        await tab.press(deny)
        await call

        for address in (f"{relay}/pair#{url.split('/')[-2]}", f"{relay}/pair"):
            await tab.page.goto(address)
            assert await tab.page.evaluate("document.documentElement.scrollWidth") == 320
            assert await accessibility_faults(tab.page) == []
        await expect(tab.page.get_by_role("heading")).to_have_text(heading)


async def test_a_busy_agent_does_not_touch_the_closed_badge(tab, agent):
    url = await tab.share("full")
    waiting = agent.call(url, "wait")
    await expect(tab.badge).to_have_text("Agent at work")
    await tab.page.evaluate("""() => {
        window.changes = 0;
        const everything = { subtree: true, childList: true, attributes: true, characterData: true };
        new MutationObserver(() => changes++).observe(document.querySelector("pagewire-badge").shadowRoot, everything);
    }""")
    for _ in range(10):
        await asyncio.gather(*(agent.call(url, "look") for _ in range(10)))
    assert await tab.page.evaluate("changes") == 0
    await tab.page.evaluate("session.stop()")
    await waiting


async def test_copying_works_on_plain_http(open_tab, site):
    tab = await open_tab(body="<input id=target>", origin=site.url.replace("127.0.0.1", "intranet.test"))
    assert await tab.page.evaluate("navigator.clipboard") is None
    url = await tab.share_by_hand()
    await tab.press("Copy")
    await tab.page.locator("#target").press("ControlOrMeta+v")
    await expect(tab.page.locator("#target")).to_have_value(url)


async def test_a_share_that_cannot_be_made_says_why(tab):
    await tab.page.evaluate("Promise.all(Array.from({ length: 100 }, () => session.share())).then(() => {})")
    await tab.open_panel()
    await tab.panel.get_by_text("New share").click()
    await tab.press("Share")
    await expect(tab.panel.get_by_role("alert")).to_contain_text("100 shares")
    await expect(tab.panel.get_by_role("alert")).to_be_in_viewport()
