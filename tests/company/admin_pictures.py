"""Takes docs/images/admin*.png: `python -m tests.company.admin_pictures`."""

import asyncio

from playwright.async_api import async_playwright, expect

from pagewire.wire.policy import Policy
from tests.company.crowd import add_person
from tests.company.relay import company_relay
from tests.company.test_admin_page import sign_in
from tests.screens.pictures import save, take
from tests.sharing.pictures import DESKTOP, PHONE
from tests.sharing.tab import Tab
from tests.support.browser import launch
from tests.support.oidc import identity_provider


async def pictures(browser, company, size):
    async with await browser.new_context(viewport=size) as context:
        await context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        tab = Tab(page := await context.new_page())
        await sign_in(page, company)
        await expect(page.get_by_role("region", name="Employee")).to_be_visible()
        people = await take(tab)
        await page.get_by_role("region", name="Employee").get_by_role("button", name="Block").click()
        question = await take(tab)
        await page.get_by_role("button", name="Cancel").click()
        await page.get_by_role("link", name="Policy").click()
        return people, question, await take(tab)


async def main():
    async with (
        async_playwright() as playwright,
        await launch(playwright) as browser,
        identity_provider() as provider,
        company_relay(provider) as company,
    ):
        company.rules.set_policy(Policy(access="ask", life=8 * 3600, deny=["delete_*"], by="IT Security"))
        *_, leaver = [add_person(company.records, *each) for each in enumerate(("Employee", "Manager", "Leaver"), 1)]
        company.rules.block(leaver.id, "Administrator")
        save("admin.png", (await pictures(browser, company, DESKTOP | {"height": 800}))[0])
        save("admin-phone.png", *await pictures(browser, company, PHONE))


if __name__ == "__main__":
    asyncio.run(main())
