"""The demo with the shell's real screens, on each surface that can teach. Playwright reaches screens and pages."""

import os
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

from playwright.async_api import Page

from mobile_shell.launch import in_browser, in_extension, in_window
from mobile_shell.model.tab import Tab
from mobile_shell.shell import Shell
from mobile_shell.words import t
from pagewire_cli.demo.show import Demo, running_demo
from tests.extension.rig import connected, extension_browser, screens_in
from tests.shell.engines import ChromiumViews, qt_display, xdotool
from tests.support.flet_ui import MARK_HEARD_FIELDS, PHONE, FletUI
from tests.support.host import eventually
from tests.teach.rig import TIMEOUTS


@dataclass
class Teaching:
    """`tab` and `page` show the app that is taught, at first the demo's expenses."""

    demo: Demo
    ui: FletUI
    tab: Tab
    page: Page

    async def teach(self):
        await self.ui.click(t("Teach", "教学"))
        await self.ui.see(t("Do the task once", "请实际做一遍"))

    async def done(self):
        await self.ui.click(t("Done", "完成"))
        await self.ui.see(t("Your new tool", "你的新工具"))

    async def fill_claim(self, pace=0):
        """`pace` is the milliseconds from key to key."""
        page = self.page
        await page.get_by_role("link", name="New claim").click()
        await page.locator("#purpose").press_sequentially("Lunch with a supplier", delay=pace)
        await page.get_by_label("Category").select_option(label="Meals")
        await page.get_by_label("Day").fill("2020-02-03")
        await page.get_by_label("Amount").press_sequentially("38.50", delay=pace)

    async def send_claim(self):
        await self.page.get_by_role("button", name="Send claim").click()
        await self.page.get_by_role("status").wait_for()


async def _expenses_alone(demo):
    tabs = demo.shell.tabs
    tab = tabs.open(demo.apps.expenses.title)
    for other in [other for other in tabs if other is not tab]:
        tabs.close(other)
    await eventually(lambda: tab.status == "ready", 120)
    return tab


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def in_qt_window(playwright):
    address = f"127.0.0.1:{_free_port()}"
    with patch.dict(os.environ, QTWEBENGINE_REMOTE_DEBUGGING=address):
        async with qt_display(), running_demo(partial(in_window, tab_timeouts=TIMEOUTS)) as demo:
            tab = await _expenses_alone(demo)
            async with await playwright.chromium.connect_over_cdp(f"http://{address}", no_defaults=True) as browser:
                [screens], [page] = (
                    [page for page in browser.contexts[0].pages if page.url.startswith(url)]
                    for url in (demo.shell.surface.url, f"{tab.app.origin}/")
                )
                ui = FletUI(screens)
                await screens.locator("flt-semantics-placeholder").wait_for(state="attached", timeout=120_000)
                await screens.evaluate(f"() => {{ {MARK_HEARD_FIELDS} }}")
                await ui.turn_semantics_on()
                yield Teaching(demo, ui, tab, page)


async def resize_qt_window(ui, width, height):
    """The window's corner is then the screen's."""
    window = (await xdotool("search", "--onlyvisible", "--name", "Pagewire"))[-1]
    await xdotool("windowmove", window, 0, 0, "windowsize", window, width, height)
    await ui.page.wait_for_function("width => innerWidth === width", arg=width)


@asynccontextmanager
async def on_phone(browser, **looks):
    """The phone's surface and carrier. Chromium pages stand in for its views, and Flet's web client for its own."""
    servers = []

    @asynccontextmanager
    async def launch(draw, *, port, files, folder, **options):
        served = {"port": port, "files": files, "folder": folder / "server", "keychain": None}
        async with (
            Shell(views.surface(), kind="phone", folder=folder / "phone", tab_timeouts=TIMEOUTS, **options) as shell,
            in_browser(lambda page, _: draw(page, shell), **served) as server,
        ):
            servers.append(server)
            yield shell

    async with await browser.new_context() as pages, await browser.new_context(**looks) as screens:
        views = ChromiumViews(pages)
        async with running_demo(launch) as demo:
            tab = await _expenses_alone(demo)
            yield Teaching(demo, await FletUI.open(screens, servers[0].surface.url, PHONE), tab, views.page_of(tab))


@asynccontextmanager
async def in_side_panel(playwright, folder):
    launch = partial(in_extension, home=folder / "home", tab_timeouts=TIMEOUTS)
    async with extension_browser(playwright, folder) as chrome, running_demo(launch) as demo:
        await connected(demo.shell)
        tab = await _expenses_alone(demo)
        await chrome.context.add_init_script(MARK_HEARD_FIELDS)
        page = await chrome.page_of(tab)
        ui = await screens_in(await chrome.panel())
        # A real side panel, which Playwright cannot reach, leaves the app's tab in front.
        await page.bring_to_front()
        yield Teaching(demo, ui, tab, page)
