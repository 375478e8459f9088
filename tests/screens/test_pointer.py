"""With semantics off, as most people have it. Semantics takes clicks by another way, and hides what covers what."""

import io

import pytest
from PIL import Image

from tests.screens.desk import open_desk
from tests.support.flet_ui import DESKTOP
from tests.support.host import eventually

# Where things are in a 1280 by 800 window.
TOOLS, APPS, ADD_APP, OUTSIDE = (1196, 78), (100, 83), (1130, 101), (100, 780)


@pytest.mark.full
async def test_address_bar_navigation_screens_and_dialogs_take_real_clicks_and_keys(relay, context, site, tmp_path):
    async with open_desk(relay, tmp_path) as desk:
        desk.shell.tabs.open("trips")
        ui = await desk.show(context, DESKTOP, semantics=False)
        await desk.open("trips")

        async def colour(point):
            return Image.open(io.BytesIO(await ui.page.screenshot())).convert("RGB").getpixel(point)

        async def click_until(point, where, wanted):
            async def reached():
                if not wanted(await colour(where)):
                    await ui.page.mouse.click(*point)
                    await ui.frames(20)
                return wanted(await colour(where))

            await eventually(reached, 60)

        def dimmed(pixel):
            return max(pixel) < 150

        await click_until(TOOLS, OUTSIDE, dimmed)
        await click_until(OUTSIDE, OUTSIDE, lambda pixel: not dimmed(pixel))
        await click_until(APPS, (1000, 80), lambda pixel: pixel == (0xF6, 0xF6, 0xFA))
        await click_until(ADD_APP, OUTSIDE, dimmed)

        await ui.page.locator("input:focus").wait_for(state="attached")
        await ui.page.keyboard.insert_text(site.add("/wiki", "<p>Wiki</p>"))
        await ui.frames()
        await ui.page.keyboard.press("Enter")
        await eventually(lambda: desk.shell.tabs.current.url == f"{site.url}/wiki")
