"""The pages of a host's sign-in, in Chromium."""

import pytest
from playwright.async_api import expect

from tests.company.oauth_flow import allow, asked, oauth_host, query_of, shell_of
from tests.support.flet_ui import PHONE

pytestmark = pytest.mark.full

NAME = '<img src=x onerror="window.ran=1">{name}</bdi>' + "W" * 30


@pytest.fixture
async def page(browser):
    async with await browser.new_context(viewport=PHONE, bypass_csp=True) as context:
        yield await context.new_page()


async def see(page, heading):
    await expect(page.get_by_role("heading")).to_have_text(heading, timeout=30_000)
    assert await page.evaluate("!document.images.length && document.documentElement.scrollWidth <= innerWidth")


async def test_a_hosts_name_and_state_stay_text_through_every_step(company, page, site):
    redirect, state = site.add("/back", ""), '"><img src=x>&code=1'
    async with oauth_host(company, client_name=f"\u202e{NAME}\n", redirect_uris=[redirect]) as host:
        await page.goto(host.authorization_url(redirect_uri=redirect, state=state))
        await see(page, f"Connect {NAME} to your apps?")
        await expect(page.locator("dd")).to_have_text(
            ["Unknown. It chose its own name.", "A program on this device (127.0.0.1)"]
        )
        await page.get_by_role("button", name="Continue").click()
        await company.provider.sign_in(page, "employee")
        await see(page, "Open your shell")
        await expect(page.get_by_role("definition")).to_have_text("employee@example.com")

        async with shell_of(company) as shell:
            await see(page, "Confirm in your shell")
            pending = await asked(shell)
            assert pending.host.name == NAME
            shell.pending_grants.deny(pending)
            await see(page, "Refused in your shell")
            back = await page.get_by_role("link", name=f"Go back to {NAME}").get_attribute("href")
            assert query_of(back) == {"error": "access_denied", "state": state, "iss": host.resource}

            await page.route("**/me/confirm", lambda route: route.abort(), times=1)
            await page.reload()
            await see(page, "The connection broke")
            await page.get_by_role("button", name="Try again").click()
            await allow(shell)
            await page.wait_for_url(f"{redirect}?*")
            assert query_of(page.url)["state"] == state
            assert (await host.redeem(query_of(page.url)["code"], redirect_uri=redirect)).is_success


async def test_the_pages_speak_the_browsers_language_and_cannot_be_framed(company):
    async with oauth_host(company) as host:
        host.browser.headers["accept-language"] = "zh-CN,zh;q=0.9"
        for page, words in (await host.authorize(), "连接到你的应用"), (await host.sign_in(), "请在 Pagewire 中确认"):
            assert words in page.text
            assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
