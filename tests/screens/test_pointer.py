"""With semantics off, as most people have it. Semantics takes clicks by another way, and hides what covers what."""

import io

import pytest
from PIL import Image

from tests.screens.desk import open_desk
from tests.support.flet_ui import DESKTOP
from tests.support.host import eventually

# Where things are in a 1280 by 800 window.
TOOLS, APPS, ADD_APP, OUTSIDE = (1056, 78), (100, 83), (1130, 101), (100, 780)
WHITE, TINT = (0xFF, 0xFF, 0xFF), (0xE8, 0xE9, 0xFF)


@pytest.mark.full
async def test_address_bar_navigation_screens_and_dialogs_take_real_clicks_and_keys(relay, context, site, tmp_path):
    async with open_desk(relay, tmp_path) as desk:
        desk.shell.tabs.open("trips")
        ui = await desk.show(context, DESKTOP, semantics=False)
        await desk.open("trips")

        async def painted(point, wanted):
            """The model is ahead of the canvas, and a click lands on what was painted."""

            async def shows():
                clip = {"x": point[0] - 20, "y": point[1] - 10, "width": 40, "height": 20}
                picture = Image.open(io.BytesIO(await ui.page.screenshot(clip=clip))).convert("RGB")
                return any(wanted(pixel) for _, pixel in picture.getcolors(800))

            await eventually(shows, 60)

        await painted(TOOLS, lambda pixel: pixel[1] > pixel[0] + 60)
        await ui.page.mouse.click(*TOOLS)
        await painted(OUTSIDE, lambda pixel: max(pixel) < 150)
        await ui.page.mouse.click(*OUTSIDE)
        await painted(OUTSIDE, WHITE.__eq__)
        await ui.page.mouse.click(*APPS)
        await painted(ADD_APP, TINT.__eq__)
        await ui.page.mouse.click(*ADD_APP)

        await ui.page.locator("input:focus").wait_for(state="attached")
        await ui.page.keyboard.insert_text(site.add("/wiki", "<p>Wiki</p>"))
        await ui.frames()
        await ui.page.keyboard.press("Enter")
        await eventually(lambda: desk.shell.tabs.current.url == f"{site.url}/wiki")
