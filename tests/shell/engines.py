"""What the native and Qt surfaces run on in tests."""

import asyncio
import contextlib
import contextvars
import json
import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import flet as ft
from flet_webview import WebView
from playwright.async_api import Error

from mobile_shell.surfaces.links import System
from mobile_shell.surfaces.native import NativeSurface
from scripts.environment import debian_packages
from tests.support.browser import LOOPBACK_ONLY
from tests.support.engines import _program, _refusing_proxy

CONSOLE_LIMIT = 3000
TAP = (40, 40)
"""Where `tap` presses."""


def _emit(control, name, **fields):
    """As in Flet, each event has a context of its own. Otherwise a handler would switch auto-update off for all."""
    own = contextvars.copy_context()
    own.run(ft.context.reset_auto_update)
    own.run(getattr(control, f"on_{name}"), SimpleNamespace(control=control, **fields))


class RecordingSystem(System):
    def __init__(self):
        self.opened, self.saved, self.told = [], [], []
        self.open, self.tell = self.opened.append, self.told.append

    def save(self, name, content):
        self.saved.append((name, content))

    def clear(self):
        for record in (self.opened, self.saved, self.told):
            record.clear()


class Views:
    """Makes `WebView`s that a real engine stands behind. Scripts run only on request, and return nothing."""

    webkit = False

    def __init__(self):
        self.printed, self.reloads, self._surface = [], 0, None

    def surface(self):
        self._surface = NativeSurface(self, system=RecordingSystem(), webkit=self.webkit)
        return self._surface

    def _is_staged(self, control):
        """Flutter makes a view only for a control that is on the stage when it next draws."""
        return not self._surface or any(other is control for other in self._surface.stage().controls)

    def _logged(self, control, text):
        self.printed.append(text)
        _emit(control, "console_message", message=text)


class ChromiumViews(Views):
    """Chromium pages, with the events and habits of Android's view.

    The console is cut, and carries what every frame prints with no word of who did. A download loads its address again
    until that is a prevented link.
    """

    def __init__(self, context):
        super().__init__()
        self.context, self.pages, self._tasks = context, {}, set()

    def __call__(self, **options):
        control = WebView(**options)
        opening = asyncio.ensure_future(self._open(control))

        async def invoke(act):
            try:
                return await act(await asyncio.shield(opening))
            except Error as problem:
                raise RuntimeError(str(problem)) from None

        async def evaluate(page, script):
            await page.console_session.send("Runtime.evaluate", {"expression": script})

        async def load(page, url):
            await (self.pages.pop(control.key, page).close() if url == "about:blank" else self._go(page, control, url))

        async def reload(page):
            self.reloads += 1
            await page.reload(wait_until="commit")

        control.run_javascript = lambda script: invoke(lambda page: evaluate(page, script))
        control.load_request = lambda url: invoke(lambda page: load(page, url))
        control.reload = lambda: invoke(reload)
        control.get_current_url = lambda: invoke(lambda page: asyncio.sleep(0, page.loading or page.url))
        return control

    async def _open(self, control):
        if not self._is_staged(control):
            return None
        emit = partial(_emit, control)

        def navigated(event):
            frame = event["frame"]
            if not frame.get("parentId") and frame["url"].startswith("http"):
                emit("page_started", data=frame["url"] + frame.get("urlFragment", ""))

        async def downloading(download):
            await download.cancel()
            emit("progress", data=100)
            if not download.url.startswith(tuple(control.prevent_links)):
                await self._go(page, control, download.url)

        def loaded(_):
            emit("progress", data=100)
            if page.url.startswith("http"):
                emit("page_ended", data=page.url)

        page = self.pages[control.key] = await self.context.new_page()
        page.loading = ""
        session = page.console_session = await self.context.new_cdp_session(page)
        session.on(
            "Runtime.consoleAPICalled",
            lambda event: self._logged(control, str(event["args"][0].get("value"))[:CONSOLE_LIMIT]),
        )
        session.on("Page.frameNavigated", navigated)
        page.on("load", loaded)
        page.on("download", downloading)
        page.on("framenavigated", lambda frame: frame.parent_frame or emit("url_change", data=frame.url))
        await session.send("Runtime.enable")
        await session.send("Page.enable")
        self._tasks.add(asyncio.ensure_future(self._go(page, control, control.url)))
        return page

    async def _go(self, page, control, url):
        page.loading = url
        _emit(control, "progress", data=10)
        try:
            await page.goto(url, wait_until="commit")
        except Error as problem:
            if "Download is starting" not in str(problem):
                _emit(control, "web_resource_error", data=str(problem).split()[1])
        finally:
            page.loading = ""

    def page_of(self, tab):
        return self.pages[tab.view.control.key]

    async def tap(self, tab):
        await self.page_of(tab).mouse.click(*TAP)

    async def close_pages(self):
        while self.pages:
            await self.pages.popitem()[1].close()
        self.printed.clear()
        self.reloads = 0


class WebKitViews(Views):
    """WebKitGTK views, which `webkit_window.py` shows."""

    webkit = True

    def __init__(self, pipe, display):
        super().__init__()
        self._pipe, self._display, self._controls = pipe, display, {}

    def __call__(self, **options):
        control = self._controls[options["key"]] = WebView(**options)

        async def tell(command, *values):
            self._pipe.write(json.dumps([command, control.key, *values]).encode() + b"\n")
            self.reloads += command == "reload"

        async def begin():
            if self._is_staged(control):
                await tell("open", control.url, control.prevent_links)

        control.opening = asyncio.ensure_future(begin())
        control.run_javascript, control.load_request, control.reload = (
            partial(tell, command) for command in ("run", "load", "reload")
        )
        return control

    async def read(self, lines):
        async for line in lines:
            event, key, value = json.loads(line)
            if event == "console_message":
                self._logged(self._controls[key], value)
            else:
                _emit(self._controls[key], event, data=value)

    async def tap(self, tab):
        """The newest view lies on top."""
        with patch.dict(os.environ, DISPLAY=self._display):
            await xdotool("mousemove", *TAP, "click", 1)

    async def close_pages(self):
        self._pipe.write(b'["clear", 0]\n')
        self.printed.clear()
        self.reloads = 0


@contextlib.asynccontextmanager
async def webkit_views(home):
    debian_packages("python3-gi", "gir1.2-webkit2-4.1")
    screen = ["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    pipe = asyncio.subprocess.PIPE
    async with _refusing_proxy() as proxy, _program(home, "Xvfb", *screen, stdout=pipe) as server:
        variables = {
            "DISPLAY": f":{int(await server.stdout.readline())}",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "NO_AT_BRIDGE": "1",
        }
        window, address = Path(__file__).with_name("webkit_window.py"), home / "socket"
        connected = asyncio.get_running_loop().create_future()
        async with (
            await asyncio.start_unix_server(lambda *streams: connected.set_result(streams), address),
            # The system's Python, which has GTK's bindings.
            _program(home, "/usr/bin/python3", "-I", window, address, str(proxy), **variables),
        ):
            reader, writer = await asyncio.wait_for(connected, 90)
            views = WebKitViews(writer, variables["DISPLAY"])
            reading = asyncio.create_task(views.read(reader))
            try:
                yield views
            finally:
                reading.cancel()
                writer.close()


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
