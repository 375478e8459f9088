"""The badge among real libraries' modals, fullscreen elements and hydration."""

from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.apps.kinds import PageApp, page_with_tools
from tests.sharing.tab import Tab
from tests.support.bundle import bundle
from tests.support.host import text_of

HERE = Path(__file__).parent
MODALS = ["native", "native, in a shadow root", "radix", "bootstrap", "focus-trap", "fullscreen", "fullscreen video"]


async def click(page, target):
    """With the mouse, on whatever is on top there."""
    await expect(target).to_be_enabled()
    box = await target.bounding_box()
    await page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.mark.parametrize(
    "modal", [MODALS[2], *(pytest.param(m, marks=pytest.mark.full) for m in MODALS if m != "radix")]
)
async def test_the_badge_works_above_a_modal_and_leaves_it_open(either_context, site, relay, agent, modal):
    app = await PageApp.at(either_context, page_with_tools(site, relay))
    page, tab, url = app.page, Tab(app.page), await app.share("ask")
    await page.add_script_tag(url=site.add("/dialogs.js", bundle(HERE / "dialogs.js", "--minify")))
    await page.evaluate("(name) => openModal(name)", modal)
    draft = None if "video" in modal else page.locator("#draft")

    call = agent.call(url, "write", {"note": "mouse"})
    await click(page, tab.question.get_by_role("button", name="Allow once"))
    assert text_of(await call) == "wrote mouse"
    if draft:
        await expect(draft).to_be_focused()

    call = agent.call(url, "write", {"note": "keys"})
    await expect(tab.question.get_by_role("button", name="Deny")).to_be_enabled()
    await page.keyboard.press("Alt+w")
    await expect(tab.question).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    assert text_of(await call) == "wrote keys"
    if draft:
        await expect(draft).to_be_focused()

    await click(page, tab.badge)
    await click(page, tab.panel.get_by_role("button", name="Stop"))
    await expect(tab.badge).to_have_text("Agents paused")
    await click(page, tab.panel.get_by_text("New share"))
    await expect(tab.panel.get_by_text("only reads")).to_be_visible()
    await tab.panel.get_by_label("Name").scroll_into_view_if_needed()
    await click(page, tab.panel.get_by_label("Name"))
    await page.keyboard.type("Second")
    await expect(tab.panel.get_by_label("Name")).to_have_value("Second")
    await page.keyboard.press("Escape")
    await expect(tab.panel).to_be_hidden()
    assert await page.evaluate("isOpen()")


@pytest.mark.full
async def test_a_question_can_be_answered_above_a_fullscreen_frame(either_context, site, relay, agent):
    app = await PageApp.at(either_context, page_with_tools(site, relay))
    await app.page.add_script_tag(url=site.add("/dialogs.js", bundle(HERE / "dialogs.js", "--minify")))
    await app.page.evaluate("openModal('fullscreen frame')")
    call = agent.call(await app.share("ask"), "write", {"note": "above"})
    await click(app.page, Tab(app.page).question.get_by_role("button", name="Allow once"))
    assert text_of(await call) == "wrote above"
    assert await app.page.evaluate("isOpen()")


@pytest.mark.full
async def test_the_badge_comes_back_when_the_dialog_that_it_was_in_is_removed(open_tab):
    tab = await open_tab(body="<dialog><input></dialog>")
    await tab.share()
    await tab.page.evaluate("document.querySelector('dialog').showModal()")
    await tab.open_panel()
    await tab.page.evaluate("document.querySelector('dialog').remove()")
    await tab.press("Revoke")


@pytest.mark.parametrize("rule", ["body > p", "body > :last-child"])
@pytest.mark.parametrize("react", [18, 19])
async def test_the_badge_disturbs_neither_hydration_nor_the_last_child(either_context, site, relay, react, rule):
    aliases = ["--alias:react=react18", "--alias:react-dom=react-dom18"] if react == 18 else []
    site.add("/hydrated.js", bundle(HERE / "hydrated.js", "--minify", *aliases))
    scripts = f'<script src="{relay}/pagewire.js" data-connect></script><script src="/hydrated.js"></script>'
    scripts += f"<style>{rule} {{ margin-bottom: 77px }}</style>"
    html = f"<!doctype html><html><head><title>Served</title>{scripts}</head><body><p>From the server</p></body></html>"
    page = await either_context.new_page()
    await page.goto(site.add("/", html))
    tab = Tab(page)
    await expect(tab.badge).to_be_visible()
    assert await page.evaluate("hydrate()") == {"errors": [], "kept": True}
    await expect(page.get_by_text("From the server")).to_have_css("margin-bottom", "77px")
    await page.keyboard.press("Tab")
    await expect(tab.badge).to_be_focused()
    await tab.open_panel()
    await expect(tab.panel).to_be_visible()
