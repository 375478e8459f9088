"""The portal as its user works it."""

import pytest
from playwright.async_api import expect

from tests.sharing.test_badge import accessibility_faults
from tests.shell.rig import value
from tests.workspace.places import PortalPlace

pytestmark = pytest.mark.full


async def test_everything_works_by_keyboard(portal, site, other_site):
    await portal.list(Sample=portal.page(site), Other=portal.page(other_site))
    keys, address = portal.window.keyboard, portal.view.get_by_label("Address")
    await portal.view.get_by_role("tab").focus()
    for key in ("Tab", "Tab", "Enter"):
        await keys.press(key)
    await expect(portal.tab("sample")).to_be_focused()
    await keys.press("Tab")
    await keys.type(other_site.url.replace("127.0.0.1", "localhost"))
    await keys.press("Enter")
    await expect(portal.view.get_by_role("status")).to_have_text("Only the apps of this portal open here.")
    await address.fill("oth")
    await keys.press("Enter")
    await expect(portal.tab("other")).to_be_focused()
    await expect(address).to_have_value(f"{other_site.url}/")
    await keys.press("ArrowLeft")
    await expect(portal.view.get_by_role("tabpanel")).to_have_accessible_name("Sample")
    await keys.press("Delete")
    await expect(portal.tab("other")).to_be_focused()
    assert await portal.tabs() == ["other"]
    await keys.press("Home")
    await expect(portal.view.get_by_role("heading", name="Your apps")).to_be_visible()


async def test_an_agent_opens_an_app_behind_the_one_in_which_the_user_types(portal, site, other_site):
    await portal.list(Sample=portal.page(site, body="<input>"), Other=portal.page(other_site))
    await portal.open("sample")
    field, keys = portal.frame("sample").locator("input"), portal.window.keyboard
    await field.click()
    async with portal.agent() as host:
        await value(host, "open_app", app="other")
    await keys.type("seen")
    await expect(portal.tab("sample")).to_have_attribute("aria-selected", "true")
    await portal.open("other")
    await expect(portal.tab("other")).to_be_focused()
    await keys.type("hidden")
    await expect(field).to_have_value("seen")


@pytest.mark.parametrize(("locale", "scheme", "home"), [("en", "light", "Apps"), ("zh-CN", "dark", "应用")])
async def test_it_fits_a_phone_and_passes_the_accessibility_rules(
    browser, relay, site, other_site, locale, scheme, home
):
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    async with await browser.new_context(locale=locale, color_scheme=scheme, **phone) as context:
        portal = PortalPlace(await context.new_page(), site, relay)
        names = [f"<b>Application</b> with a very long name {n}" for n in range(3)]
        urls = [portal.page(other_site, f"/{n}/", user="", tools=False) for n in range(3)]
        await portal.list(**dict(zip(names, urls, strict=True)))
        await expect(portal.view.get_by_role("tab")).to_have_text(home)
        assert await accessibility_faults(portal.window) == []
        for name in names:
            await portal.window.evaluate("(app) => portal.open(app)", name)
        await expect(portal.view.locator(".notice")).to_contain_text(names[-1])
        await expect(portal.view.get_by_role("tab", selected=True)).to_be_in_viewport(ratio=0.9)
        assert await portal.window.evaluate("document.documentElement.scrollWidth") == 320
        assert await accessibility_faults(portal.window) == []
