"""Teaches the demo's expense app in the shell's window, and takes docs/images/teach-*.png.

Run `python -m tests.teach.pictures`. With `--time` it takes no pictures, and times teaching at a person's pace.
"""

import asyncio
import os
import sys
import time

from PIL import ImageGrab
from playwright.async_api import async_playwright

from tests.screens.pictures import save
from tests.teach.window import in_qt_window, resize_qt_window

SIZE = (390, 850)
KEY = 250
"""Milliseconds, which makes 48 words a minute."""
READING = 10
"""Seconds spent on the review."""


async def take(name, ui):
    """From the screen, since the page and the shell's screens are separate views."""
    await ui.page.mouse.move(0, 0)
    await asyncio.sleep(2)
    save(f"teach-{name}.png", ImageGrab.grab((0, 0, *SIZE), xdisplay=os.environ["DISPLAY"]))


async def take_pictures(teaching):
    ui = teaching.ui
    await resize_qt_window(ui, *SIZE)
    await teaching.teach()
    await teaching.fill_claim()
    await take("record", ui)
    await teaching.send_claim()
    await teaching.done()
    await take("review", ui)
    await ui.click("Try it")
    for label, value in {
        "Purpose": "Train to the fair",
        "Category": "Travel",
        "Day": "2020-02-04",
        "Amount": "64",
    }.items():
        await ui.fill(label, value)
    await take("try", ui)


async def time_it(teaching):
    await teaching.ui.button("Teach").wait_for()
    began = time.monotonic()
    await teaching.teach()
    await teaching.fill_claim(KEY)
    await teaching.send_claim()
    await teaching.done()
    await asyncio.sleep(READING)
    await teaching.ui.click("Save")
    await teaching.ui.button("3 tools").wait_for()
    print(f"From Teach to a tool that agents have: {time.monotonic() - began:.0f} s")


async def main():
    async with async_playwright() as playwright, in_qt_window(playwright) as teaching:
        await (time_it if "--time" in sys.argv else take_pictures)(teaching)


if __name__ == "__main__":
    asyncio.run(main())
