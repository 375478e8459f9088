"""Takes the screenshots in docs/images from the demo: `python -m tests.screens.pictures`."""

import asyncio
import io
import re
from pathlib import Path

from PIL import Image
from playwright.async_api import async_playwright

from mobile_shell.words import t
from pagewire_cli.demo.show import running_demo
from tests.screens.desk import TRIP
from tests.support.browser import launch
from tests.support.flet_ui import FletUI
from tests.support.host import eventually, plain_host

IMAGES = Path(__file__).parents[2] / "docs" / "images"
GAP = 24


async def take(ui):
    await ui.page.mouse.move(0, 0)
    await asyncio.sleep(1.5)
    return Image.open(io.BytesIO(await ui.page.screenshot())).convert("RGB")


def save(name, *pictures):
    width, height = pictures[0].size
    sheet = Image.new("RGB", (len(pictures) * (width + GAP) + GAP, height + 2 * GAP), "#D9DAE6")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (GAP + index * (width + GAP), GAP))
    sheet.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


async def loaded(context, demo, **size):
    ui = await FletUI.open(context, demo.shell.surface.url, size)
    await eventually(lambda: all(tab.status == "ready" for tab in demo.shell.tabs), 60)
    return ui


async def desktop(browser):
    async with running_demo() as demo, await browser.new_context(device_scale_factor=1.5) as context:
        ui = await loaded(context, demo, width=1180, height=700)
        async with plain_host(demo.mcp_url) as host:
            await host.call("trips__request_trip", **TRIP)
        save("shell.png", await take(ui))
        await ui.click("Share")
        save("shell-share.png", await take(ui))
        await ui.click(re.compile("^Business trips"))
        async with plain_host((await demo.shell.grants.share_workspace(name="My agent")).url) as host:
            call = asyncio.create_task(host.call("trips__request_trip", **TRIP | {"destination": "서울 (Seoul)"}))
            await ui.see("Allow once")
            save("shell-approval.png", await take(ui))
            await ui.click("Deny")
            await call


async def phone(browser, name, **looks):
    async with running_demo() as demo, await browser.new_context(device_scale_factor=1.5, **looks) as context:
        ui = await loaded(context, demo, width=360, height=720)
        await ui.see("Business trips")
        await demo.shell.session.close()
        share = await demo.shell.grants.share_workspace(name=t("My agent", "我的智能体"))
        pictures = []
        for place in (t("Apps", "应用"), t("Share", "共享")):
            await ui.click(place)
            pictures.append(await take(ui))
        await ui.click(t("Activity", "活动"))
        async with plain_host(share.url) as host:
            for tool in ("calendar__list_events", "trips__list_trips"):
                await host.call(tool)
            call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
            await ui.see(t("Allow once", "允许一次"))
            pictures.append(await take(ui))
            await ui.click(t("Allow once", "允许一次"))
            await call
        await ui.click(t("Tabs", "标签页"))
        save(name, *pictures, await take(ui))


async def main():
    async with async_playwright() as playwright, await launch(playwright) as browser:
        await desktop(browser)
        await phone(browser, "shell-phone.png")
        await phone(browser, "shell-phone-zh.png", locale="zh-CN", color_scheme="dark")


if __name__ == "__main__":
    asyncio.run(main())
