"""Takes docs/images/shell-company.png: `python -m tests.company.shell_pictures`."""

import asyncio
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright

from tests.company.relay import company_relay
from tests.company.shell_desk import HOURS_8, SigningHost, company_desk, decide, sign_in
from tests.screens.pictures import save, take
from tests.support.browser import launch
from tests.support.oidc import identity_provider

RULES = {"access": "ask", "life": HOURS_8, "deny": ["delete_*"], "ask": ["request_trip"], "teaching": False}


async def pictures(browser, size):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            identity_provider() as provider,
            company_relay(provider) as company,
            await browser.new_context(device_scale_factor=1.5) as context,
            await browser.new_context() as elsewhere,
            company_desk(company, context, Path(folder), size) as desk,
        ):
            ui = desk.ui
            await ui.see("Sign in with your company account")
            welcome = await take(ui)
            await sign_in(desk, company)
            await decide(desk.shell, company, **RULES)
            await ui.click("Get started")
            await ui.click("Settings")
            rules = await take(ui)

            host = SigningHost(company, elsewhere, "Assistant")
            call = asyncio.create_task(host.call("list_apps"))
            await host.sign_in()
            await ui.see("Let Assistant use your apps?")
            asking = await take(ui)
            await ui.click("Allow")
            await call
            return welcome, rules, asking, await take(ui)


async def main():
    async with async_playwright() as playwright, await launch(playwright) as browser:
        save("shell-company.png", *await pictures(browser, {"width": 360, "height": 720}))


if __name__ == "__main__":
    asyncio.run(main())
