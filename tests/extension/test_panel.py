"""The side panel: permission for a site, the shell's screens, and starting the shell."""

import asyncio
import hashlib
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import ImageGrab
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from mobile_shell.surfaces.extension.identity import HOST_NAME, addresses_folder, published
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire.files import write_private
from tests.extension.conftest import TAB_TIMEOUTS
from tests.extension.rig import (
    PANEL_URL,
    WINDOW,
    connected,
    extension_browser,
    extension_shell,
    listed,
    open_side_panel,
    screens_in,
    shell_for,
)
from tests.shell.engines import qt_display, xdotool
from tests.shell.rig import agent, page, reaches, refusal, value
from tests.support.host import eventually

pytestmark = pytest.mark.full

PROMPT_ALLOW = (808, 256)
ACCENT = (0x47, 0x47, 0xD9)


def shells_in(home):
    """The ids of the processes that the native host started in this test's own folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == home:
                found.append(int(process.name))
    return found


def screen():
    return ImageGrab.grab(xdisplay=os.environ["DISPLAY"])


def allow_button():
    """Playwright cannot reach into a real side panel, so its button is found by its colour."""
    picture = screen()
    return next(((940, y + 8) for y in range(190, 280) if picture.getpixel((940, y)) == ACCENT), None)


async def test_a_site_is_used_only_once_its_user_has_allowed_it(playwright, tmp_path, relay, site):
    options = {"allowed": False, "headless": False, "no_viewport": True}
    async with (
        qt_display(),
        shell_for(tmp_path, draw, relay=relay, files=assets.files(), tab_timeouts=TAB_TIMEOUTS) as shell,
        extension_browser(playwright, tmp_path, *WINDOW, **options) as chrome,
    ):
        await connected(shell)
        cookie = {"Set-Cookie": "session=ann; HttpOnly; Domain=example.test"}
        url = page(site, shell, headers=cookie).replace("127.0.0.1", "app.example.test")
        app = shell.tabs.add_app(url, "Sample")
        async with agent(shell) as host:
            assert 'and then "Allow"' in await refusal(host, "open_app", app="sample")
            shown = await chrome.page_of(tab := shell.tabs[0])
            assert await shown.evaluate("!window.Pagewire")
            await open_side_panel(chrome)
            await shown.bring_to_front()
            await xdotool("mousemove", *await eventually(allow_button, 20), "click", 1)
            async with asyncio.timeout(60):
                while not shell.surface.granted:
                    # The browser's prompt ignores a press that comes at once, or soon after another.
                    await asyncio.sleep(1)
                    await xdotool("mousemove", *PROMPT_ALLOW, "click", 1)
            await reaches(tab, "ready")
            assert await value(host, "sample__write") == 1
            allowed = await chrome.in_worker("chrome.permissions.getAll()")
            assert allowed["origins"] == [f"{app.origin}/*"]

            assert await tab.view.cookies(url) == {"session": hashlib.sha256(b"ann").hexdigest()}

            await chrome.in_worker("origins => chrome.permissions.remove({origins})", allowed["origins"])
            await reaches(tab, "refused")
            assert "has not allowed" in await refusal(host, "sample__write")
            assert await shown.evaluate("writes") == 1


async def test_the_panel_starts_the_shell_and_says_when_it_cannot(playwright, tmp_path):
    home = tmp_path / "home"
    async with extension_browser(playwright, tmp_path) as chrome:
        (home / "shell").mkdir()
        # What a shell that crashed leaves behind.
        write_private(addresses_folder(home) / "1.json", b'{"url": "http://127.0.0.1:0/old/", "proof": "old"}')
        with FileLock(home / "shell" / "lock"):
            panel = await chrome.panel()
            panel.set_default_timeout(90_000)
            await panel.get_by_text("The shell is already running").wait_for()
        try:
            await panel.get_by_role("button", name="Start Pagewire").click()
            await panel.frame_locator("iframe").locator("flt-semantics-placeholder").wait_for(state="attached")
        finally:
            for process in shells_in(home):
                os.kill(process, signal.SIGTERM)
        await panel.get_by_text("Pagewire is not running").wait_for()
        assert await panel.locator("iframe").count() == 0
        await eventually(lambda: not shells_in(home))
        assert not list(addresses_folder(home).glob("*.json"))


async def test_without_its_host_the_panel_says_what_to_run(playwright, tmp_path):
    async with extension_browser(playwright, tmp_path) as chrome:
        panel = await chrome.visit(PANEL_URL.replace("panel.html", "manifest.json"))
        (tmp_path / "profile" / "NativeMessagingHosts" / f"{HOST_NAME}.json").unlink()
        session = await chrome.context.new_cdp_session(panel)
        await session.send("ServiceWorker.enable")
        await session.send("ServiceWorker.stopAllWorkers")
        await panel.goto(PANEL_URL)
        await panel.get_by_text("Run “pagewire extension”").wait_for()


async def test_a_program_at_the_shells_old_address_is_told_nothing(playwright, tmp_path):
    heard = asyncio.get_running_loop().create_future()

    async def other_program(socket):
        await socket.send("another proof")
        with suppress(ConnectionClosed):
            await socket.send('0 ["load", "key", "http://127.0.0.1:0/", "forced"]')
        heard.set_result([message async for message in socket])

    async with serve(other_program, "127.0.0.1", 0) as server, extension_browser(playwright, tmp_path) as chrome:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/old/"
        with published(tmp_path / "home", url, "the shell's proof"):
            assert await asyncio.wait_for(heard, 60) == []
        assert len(await chrome.in_worker("chrome.tabs.query({})")) == 1


async def test_the_user_opens_an_app_and_approves_a_call_in_the_panel(playwright, tmp_path, relay, site):
    options = {"relay": relay, "files": assets.files(), "tab_timeouts": TAB_TIMEOUTS}
    async with extension_shell(playwright, tmp_path, draw, **options) as (shell, chrome):
        await listed(shell, page(site, shell))
        async with agent(shell, access="ask") as host:
            ui = await screens_in(panel := await chrome.panel())
            await ui.click(re.compile("^Sample"))
            tab = await reaches((await eventually(lambda: shell.tabs))[0], "ready")
            [front] = await chrome.in_worker("chrome.tabs.query({active: true})")
            assert front["url"] == tab.url
            await panel.bring_to_front()
            await ui.see("not one of your apps")
            await ui.frames()
            await ui.click("Activity")
            await ui.see("Nothing")
            await panel.close()

            call = asyncio.create_task(value(host, "sample__write"))
            ui = await screens_in(await chrome.panel())
            await ui.click("Allow once")
            assert await call == 1
            # It is the window that was closed, at the place where it was.
            await ui.see("Sample · Write")
