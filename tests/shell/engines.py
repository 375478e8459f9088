"""What the native and Qt surfaces run on in tests."""

import asyncio
import contextlib
import contextvars
import os
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import flet as ft
from flet_webview import WebView
from playwright.async_api import Error

from tests.support.browser import LOOPBACK_ONLY

CONSOLE_LIMIT = 3000


def _emit(control, name, **fields):
    """As in Flet, each event has a context of its own. Otherwise a handler would switch auto-update off for all."""
    own = contextvars.copy_context()
    own.run(ft.context.reset_auto_update)
    own.run(getattr(control, f"on_{name}"), SimpleNamespace(control=control, **fields))


class ChromiumViews:
    """Makes `WebView`s that a Chromium page stands behind, with the limits of the phones' own.

    Scripts run only on request, after the page has started, and return nothing. The console is cut, and carries what
    every frame prints with no word of who did.
    """

    def __init__(self, context):
        self.context, self.pages, self.printed, self._tasks = context, {}, [], set()

    def __call__(self, **options):
        control = WebView(**options)
        opening = asyncio.ensure_future(self._open(control))

        async def invoke(act):
            try:
                await act(await asyncio.shield(opening))
            except Error as problem:
                raise RuntimeError(str(problem)) from None

        async def evaluate(page, script):
            await page.console_session.send("Runtime.evaluate", {"expression": script})

        control.run_javascript = lambda script: invoke(lambda page: evaluate(page, script))
        control.load_request = lambda url: invoke(lambda page: self._go(page, control, url))
        control.reload = lambda: invoke(lambda page: page.reload(wait_until="commit"))
        return control

    async def _open(self, control):
        emit = partial(_emit, control)

        def logged(event):
            self.printed.append(str(event["args"][0].get("value"))[:CONSOLE_LIMIT])
            emit("console_message", message=self.printed[-1])

        def navigated(event):
            frame = event["frame"]
            if not frame.get("parentId") and frame["url"].startswith("http"):
                emit("page_started", data=frame["url"] + frame.get("urlFragment", ""))

        page = self.pages[control.key] = await self.context.new_page()
        session = page.console_session = await self.context.new_cdp_session(page)
        session.on("Runtime.consoleAPICalled", logged)
        session.on("Page.frameNavigated", navigated)
        page.on("load", lambda _: page.url.startswith("http") and emit("page_ended", data=page.url))
        page.on("framenavigated", lambda frame: frame.parent_frame or emit("url_change", data=frame.url))
        await session.send("Runtime.enable")
        await session.send("Page.enable")
        self._tasks.add(asyncio.ensure_future(self._go(page, control, control.url)))
        return page

    async def _go(self, page, control, url):
        try:
            await page.goto(url, wait_until="commit")
        except Error as problem:
            _emit(control, "web_resource_error", data=str(problem).split()[1])

    def page_of(self, tab):
        return self.pages[tab.view.control.key]

    async def close_pages(self):
        for page in self.pages.values():
            await page.close()
        self.pages.clear()
        self.printed.clear()


@contextlib.asynccontextmanager
async def qt_display():
    """An X server of our own, and an environment in which Qt uses it and reaches only loopback."""
    options = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x900x24"]
    server = await asyncio.create_subprocess_exec("Xvfb", *options, stdout=asyncio.subprocess.PIPE)
    try:
        number = (await server.stdout.readline()).decode().strip()
        flags = [f'"{flag}"' for flag in (*LOOPBACK_ONLY, "--no-sandbox")]
        settings = {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb", "QTWEBENGINE_CHROMIUM_FLAGS": " ".join(flags)}
        with patch.dict(os.environ, settings):
            yield
    finally:
        server.terminate()
        await server.wait()


async def xdotool(*arguments):
    process = await asyncio.create_subprocess_exec("xdotool", *map(str, arguments), stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode().split()
