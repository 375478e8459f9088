"""Takes docs/images/badge-*.png from the demo's trips app: `python -m tests.sharing.pictures`."""

import asyncio
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from pagewire.wire.policy import Policy
from pagewire.wire.tokens import digest, session_of
from pagewire_cli.demo.apps import sample_apps
from tests.company.relay import company_relay
from tests.screens.desk import TRIP
from tests.screens.pictures import save, take
from tests.sharing.tab import Tab
from tests.support.browser import launch
from tests.support.host import plain_host
from tests.support.oidc import identity_provider
from tests.support.processes import relay_process

PHONE = {"width": 375, "height": 667}
DESKTOP = {"width": 1100, "height": 720}
CHINESE = {"locale": "zh-CN", "color_scheme": "dark"}


@asynccontextmanager
async def open_panel(browser, relay, size, **looks):
    async with sample_apps(relay=relay) as apps, await browser.new_context(viewport=size, **looks) as context:
        tab = Tab(await context.new_page())
        await tab.page.goto(apps.trips.url)
        await tab.open_panel()
        yield tab


async def share(tab, verb="Share"):
    await tab.press(verb)
    return await tab.panel.locator("textarea").input_value()


async def take_question(tab, url):
    async with plain_host(url) as host:
        await host.call("list_trips")
        call = asyncio.create_task(host.call("request_trip", **TRIP | {"destination": "서울 (Seoul)"}))
        await expect(tab.question).to_be_visible()
        picture = await take(tab)
        await tab.question.get_by_role("button").first.click()
        await call
    return picture


async def pair_page(tab, address):
    other = Tab(await tab.page.context.new_page())
    await other.page.goto(address)
    return other


async def english(browser, relay):
    async with open_panel(browser, relay, DESKTOP) as tab:
        await share(tab)
        await tab.panel.get_by_label("Host").select_option("Cursor")
        save("badge-desktop.png", await take(tab))
    async with open_panel(browser, relay, PHONE) as tab:
        form, url = await take(tab), await share(tab)
        await tab.press("Close")
        question = await take_question(tab, url)
        await tab.code()
        code = await take(tab)
        paired = await pair_page(tab, f"{relay}/pair#{url.split('/')[-2]}")
        save("badge-phone.png", form, question, code, await take(paired))


async def chinese(browser, relay):
    async with open_panel(browser, relay, DESKTOP, **CHINESE) as tab:
        save("badge-desktop-zh.png", await take_question(tab, await share(tab, "共享")))
    async with open_panel(browser, relay, PHONE, **CHINESE) as tab:
        await share(tab, "共享")
        await tab.press("二维码")
        qr_code = await take(tab)
        await tab.press("配对码")
        other = await pair_page(tab, f"{relay}/pair")
        await other.page.get_by_role("textbox").fill(await tab.panel.locator(".code").inner_text())
        await other.page.keyboard.press("Enter")
        await expect(tab.question).to_be_visible()
        await tab.press("关闭")
        asking, waiting = await take(tab), await take(other)
        await tab.press("确认")
        save("badge-phone-zh.png", qr_code, asking, waiting, await take(other))


async def in_a_company(browser, company, size=PHONE):
    company.rules.set_policy(Policy(access="ask", life=8 * 3600, deny=["approve_*"], by="IT Security"))
    async with open_panel(browser, company.url, size) as tab:
        signed_out = await take(tab)
        async with tab.page.context.expect_page() as opening:
            await tab.press("Sign in")
        waiting = await take(tab)
        await company.provider.sign_in(await opening.value, "employee")
        await expect(tab.panel).to_contain_text("Set by IT Security")
        limits, token = await take(tab), (await share(tab)).split("/")[-2]
        company.rules.revoke(session_of(token), digest(token), "administrator")
        await tab.page.evaluate("dispatchEvent(new Event('online'))")
        await expect(tab.panel).to_contain_text("An administrator revoked")
        return signed_out, waiting, limits, await take(tab)


async def main():
    async with async_playwright() as playwright, await launch(playwright) as browser:
        async with identity_provider() as provider, company_relay(provider) as company:
            save("badge-company.png", *await in_a_company(browser, company))
        async with relay_process() as relay:
            await english(browser, relay)
            await chinese(browser, relay)


if __name__ == "__main__":
    asyncio.run(main())
