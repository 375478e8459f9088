"""Takes the pictures in docs/chat.md, with a scripted model: `python -m tests.chat.screenshots`."""

import asyncio
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright

from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.words import t
from pagewire_cli.demo.apps import sample_apps
from pagewire_cli.demo.show import running_demo
from tests.chat.phone import open_phone
from tests.chat.scripted_model import calls, says, scripted_model
from tests.chat.test_scene import DAYS, which_flight
from tests.screens.pictures import save, take
from tests.support.browser import launch


async def story(phone, model):
    """Yields at each moment worth a picture."""
    desk, city = phone.desk, t("Shenzhen", "深圳")
    trip = {"destination": city, **DAYS, "purpose": t("Supplier audit", "供应商审核"), "flight": "PW340"}
    done = t(
        "The trip is filed with flight **PW340**, and waits for your manager.",
        "行程已提交，航班 **PW340**，正在等待经理审批。",
    )
    desk.host.configure(model.endpoint)
    model.will(
        calls(("list_apps", {})),
        calls(("open_app", {"app": "trips"})),
        calls(("trips__find_flights", {"destination": "Shenzhen", "date": DAYS["start"]})),
        which_flight,
        calls(("trips__request_trip", trip)),
        says(done),
        calls(("trips__request_trip", trip)),
    )
    await desk.host.send(
        t("I'm in Shenzhen from 23 to 25 March for the supplier audit", "3 月 23 日至 25 日去深圳做供应商审核")
    )
    await phone.see("Which of these?")
    yield
    await phone.click("PW340", exact=False)
    await desk.reaches("confirming")
    yield
    await phone.click(t("Always allow", "总是允许"))
    await desk.idle()
    yield
    await desk.host.send(t("Try again", "再试一次"))
    await desk.reaches("confirming")
    yield


async def pictures(browser, relay, size, **looks):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            await browser.new_context(device_scale_factor=1.5, **looks) as context,
            scripted_model() as model,
            sample_apps(relay=relay) as apps,
            open_phone(
                context, Path(folder), size, config=Config(relay, apps=(App("trips", "Trips", apps.trips.url),))
            ) as phone,
        ):
            apps.shell = phone.shell.surface.origin
            return [await take(phone) async for _ in story(phone, model)]


async def main():
    async with async_playwright() as playwright, await launch(playwright) as browser, running_demo() as demo:
        relay = demo.shell.config.relay
        save("chat.png", *await pictures(browser, relay, {"width": 360, "height": 720}))
        save("chat-desktop.png", (await pictures(browser, relay, {"width": 1280, "height": 760}))[1])


if __name__ == "__main__":
    asyncio.run(main())
