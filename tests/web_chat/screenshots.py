"""Takes the picture in docs/web-chat.md, with a scripted model: `python -m tests.web_chat.screenshots`."""

import asyncio
import re

from playwright.async_api import async_playwright

from pagewire_cli.demo.apps import sample_apps
from tests.chat.scripted_model import calls, named, says, scripted_model
from tests.screens.pictures import save, take
from tests.sharing.tab import Tab
from tests.support.browser import launch
from tests.support.flet_ui import FletUI
from tests.web_chat.phone import open_chat
from tests.web_chat.rig import running_chat
from tests.web_chat.test_scan import NOTICE, SENTENCE, scan


async def pictures(browser, size, **looks):
    async with (
        await browser.new_context() as owner,
        await browser.new_context(device_scale_factor=1.5, viewport=size, **looks) as context,
        scripted_model() as model,
        running_chat(model.endpoint) as rig,
        sample_apps(relay=rig.relay) as apps,
    ):
        address = await scan(tab := Tab(await owner.new_page()), apps.away.url)
        done = "Your notice is set for **2 to 4 March**."
        model.will(lambda request: calls((named(request, "set_notice"), NOTICE)), says(done))
        pair = FletUI(await context.new_page())
        await pair.page.goto(address)
        yield await take(pair)
        phone = await open_chat(context, address, size)
        await phone.see(re.compile("Online"))
        yield await take(phone)
        await phone.say(SENTENCE)
        await phone.see(re.compile("^Allow "))
        yield await take(phone)
        await phone.click(re.compile("^Allow "))
        await phone.see("Your notice is set")
        yield await take(phone)
        await tab.press("Revoke")
        await phone.page.get_by_role("heading", name="This share has ended").wait_for()
        yield await take(phone)


async def main():
    async with async_playwright() as playwright, await launch(playwright) as browser:
        save("web-chat.png", *[each async for each in pictures(browser, {"width": 360, "height": 720})])


if __name__ == "__main__":
    asyncio.run(main())
