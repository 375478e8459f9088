"""Drives a Flet UI in web mode, through the accessibility tree that Flutter builds on request."""

import logging
from contextlib import asynccontextmanager

from playwright.async_api import expect

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 800}
PATIENCE = 45_000
LONG_PRESS = 0.9
"""Flutter takes a press for a long one after 0.5 s, and with semantics on hears of it 0.2 s late."""
STILL = """() => new Promise((resolve) => {
    let timer;
    const done = () => { watcher.disconnect(); resolve(); };
    const restart = () => { clearTimeout(timer); timer = setTimeout(() => requestAnimationFrame(done), 150); };
    const watcher = new MutationObserver(restart);
    watcher.observe(document.querySelector("flt-semantics-host"), { subtree: true, childList: true, attributes: true });
    restart();
    setTimeout(done, 1500);
})"""
# Flutter hears a field only some frames after it got the focus, and writes its own value over what was typed before.
MARK_HEARD_FIELDS = """for (const [method, heard] of [["addEventListener", true], ["removeEventListener", false]]) {
    Element.prototype[method] = function (type, ...rest) {
        if (type === "input") this.heard = heard;
        return EventTarget.prototype[method].call(this, type, ...rest);
    };
}"""


def assert_nothing_failed_to_draw(caplog):
    """A component or a handler that raises is logged, and the window goes on."""
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [record.getMessage() for record in errors if record.name in ("pagewire", "flet")]


class FletUI:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(PATIENCE)

    @classmethod
    async def open(cls, context, url, size=DESKTOP, semantics=True):
        ui = cls(await context.new_page())
        await ui.page.set_viewport_size(size)
        await ui.page.add_init_script(MARK_HEARD_FIELDS)
        await ui.page.goto(url)
        await ui.page.locator("flt-semantics-placeholder").wait_for(state="attached")
        if semantics:
            await ui.turn_semantics_on()
        return ui

    async def turn_semantics_on(self):
        await self.page.locator("flt-semantics-placeholder").evaluate("element => element.click()")

    def text(self, text):
        """Flutter puts a text in an element's content or, where it groups several, in its label."""
        host = self.page.locator("flt-semantics-host")
        return host.get_by_text(text).or_(host.get_by_label(text))

    def button(self, name, exact=True):
        return self.page.get_by_role("button", name=name, exact=exact)

    async def click(self, name, exact=True):
        button = self.page.get_by_role("button", name=name, exact=exact, disabled=False).last
        await button.wait_for()
        # The shell redraws up to a tenth of a second after a change, and a button that moves is missed.
        await self.page.evaluate(STILL)
        await button.click()

    async def centre(self, name, exact=True):
        """Of a button, once it has stopped moving."""
        button = self.page.get_by_role("button", name=name, exact=exact, disabled=False).last
        await button.wait_for()
        await self.page.evaluate(STILL)
        box = await button.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    @asynccontextmanager
    async def pressing(self, point):
        await self.page.mouse.move(*point)
        await self.page.mouse.down()
        try:
            yield
        finally:
            await self.page.mouse.up()

    async def fill(self, label, value):
        box = self.page.get_by_role("textbox", name=label).last
        await box.wait_for()
        await self.page.evaluate(STILL)
        await box.click()
        await self.page.wait_for_function("field => field.heard", arg=await box.element_handle())
        await self.frames()
        await box.fill(value)

    async def see(self, text):
        await expect(self.text(text).first).to_be_attached(timeout=PATIENCE)

    async def gone(self, text):
        await expect(self.text(text)).to_have_count(0, timeout=PATIENCE)

    async def frames(self, count=4):
        await self.page.evaluate("async n => { while (n--) await new Promise(requestAnimationFrame) }", count)
