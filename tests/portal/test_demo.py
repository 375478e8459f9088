"""The demo's portal, with no shell anywhere."""

import pytest
from playwright.async_api import expect

from pagewire_cli.demo.apps import sample_apps
from pagewire_cli.demo.walkthrough import walk_through
from tests.sharing.tab import Tab
from tests.support.processes import command, printed


async def test_an_official_client_opens_the_three_apps_and_books_the_trip(context, relay):
    async with sample_apps(relay=relay) as apps:
        window, problems = await context.new_page(), []
        window.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        window.on("pageerror", problems.append)
        response = await window.goto(apps.portal.url)
        assert "unsafe" not in response.headers["content-security-policy"]
        await expect(window.get_by_role("heading", name="Your apps")).to_be_visible()
        assert await window.locator("iframe").count() == 0

        await walk_through(await Tab(window).share_by_hand(access="Full access"), apps)

        await expect(window.get_by_role("tab")).to_have_text(["Apps", *(app.title for app in apps)])
        await expect(window.frame_locator("[title=Calendar]").locator("#records")).to_contain_text("Supplier audit")
        badges = [await frame.locator("pagewire-badge").count() for frame in window.frames]
        assert (badges, problems) == ([1, 0, 0, 0], [])


@pytest.mark.full
async def test_the_command_prints_a_portal_that_opens_the_apps(context):
    async with command("demo", "--no-browser") as process:
        window = await context.new_page()
        await window.goto(await printed(process, "Portal"))
        await window.get_by_role("button", name="Business trips").click()
        await expect(window.get_by_role("tab", name="Business trips")).to_have_attribute("data-status", "ready")
