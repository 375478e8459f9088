"""Takes pictures of the demo's portal: `python -m tests.portal.pictures FOLDER`."""

import asyncio
import sys
from pathlib import Path

from playwright.async_api import async_playwright, expect

from pagewire_cli.demo.apps import sample_apps
from tests.shell.rig import value
from tests.support.browser import launch
from tests.support.host import plain_host
from tests.support.processes import relay_process

SCREENS = {
    "desktop": {"viewport": {"width": 1100, "height": 680}},
    "phone": {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True},
    "phone-zh": {"viewport": {"width": 390, "height": 760}, "locale": "zh-CN", "color_scheme": "dark"},
}
SHARE = "Pagewire.connect().then((session) => session.share({name: 'Assistant'})).then(({url}) => url)"
TRIP = {"destination": "Shenzhen", "start": "2027-03-02", "end": "2027-03-04", "purpose": "Supplier audit"}


async def take(window, url, stem):
    await window.goto(url)
    await expect(window.get_by_role("tab")).to_be_visible()
    await window.screenshot(path=f"{stem}-apps.png")
    async with plain_host(await window.evaluate(SHARE)) as host:
        for app in ("away", "calendar", "trips"):
            await value(host, "open_app", app=app)
        asking = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        answers = window.get_by_role("alertdialog").get_by_role("button")
        await expect(answers.first).to_be_enabled()
        await window.screenshot(path=f"{stem}-approval.png")
        await answers.first.click()
        await asking
        for user in ("", "manager"):
            await window.frame_locator("[data-pagewire-app=trips]").locator(f"[data-login='{user}']").click()
        await expect(window.locator(".notice .main")).to_be_enabled()
        await window.screenshot(path=f"{stem}-login.png")


async def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    async with (
        async_playwright() as driver,
        await launch(driver) as browser,
        relay_process() as relay,
        sample_apps(relay=relay, examples=True) as apps,
    ):
        for name, options in SCREENS.items():
            async with await browser.new_context(**options) as context:
                await take(await context.new_page(), apps.portal.url, folder / name)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
