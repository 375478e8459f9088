"""The side panel: permission for a site, the shell's screens, and starting the shell."""

import asyncio
import hashlib
import json
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from mobile_shell.model.adapter import Adapter
from mobile_shell.surfaces.extension.identity import HOST_NAME, addresses_folder, newest_address, published
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from mobile_shell.ui.chat import screen as chat_screen
from pagewire.files import write_private
from pagewire_cli.extension.install import install
from tests.chat.scripted_model import calls, named, says, scripted_model
from tests.extension.conftest import TAB_TIMEOUTS
from tests.extension.rig import (
    IDLE_URL,
    PANEL_URL,
    connected,
    extension_browser,
    listed,
    open_side_panel,
    screens_in,
    shell_for,
    stop_worker,
    windowed_browser,
)
from tests.shell.engines import qt_display, xdotool
from tests.shell.rig import agent, open_app, page, reaches, refusal, value
from tests.shell.test_config_adapters import notes
from tests.support.flet_ui import MARK_HEARD_FIELDS
from tests.support.host import eventually

pytestmark = pytest.mark.full

PROMPT_ALLOW = (808, 256)


def shells_in(home):
    """The ids of the processes that the native host started in this test's own folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == home:
                found.append(int(process.name))
    return found


def end_shells_in(home):
    for process in shells_in(home):
        os.kill(process, signal.SIGTERM)


async def test_a_site_is_used_only_once_its_user_has_allowed_it(tmp_path, relay, site):
    async with (
        qt_display(),
        shell_for(tmp_path, draw, relay=relay, files=assets.files(), tab_timeouts=TAB_TIMEOUTS) as shell,
        windowed_browser(tmp_path, allowed=False) as chrome,
    ):
        await connected(shell)
        cookie = {"Set-Cookie": "session=ann; HttpOnly; Domain=example.test"}
        url = page(site, shell, headers=cookie).replace("127.0.0.1", "app.example.test")
        shown = await chrome.visit(url)
        app = shell.tabs.add_app(url, "Sample")
        async with agent(shell) as host:
            assert 'and then "Allow"' in await refusal(host, "open_app", app="sample")
            [tab] = shell.tabs
            assert await shown.evaluate("!window.Pagewire")
            await (await open_side_panel(chrome)).get_by_role("button", name="Allow").click()
            async with asyncio.timeout(60):
                while not shell.surface.granted:
                    # The browser's prompt ignores a press that comes at once, or soon after another.
                    await asyncio.sleep(1)
                    await xdotool("mousemove", *PROMPT_ALLOW, "click", 1)
            await reaches(tab, "ready")
            assert await value(host, "sample__write") == 1
            # The tab that the user had open serves, and there is no second one.
            assert [each for each in chrome.context.pages if each.url == url] == [shown]
            assert list(shell.tabs) == [tab]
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
            end_shells_in(home)
        await panel.get_by_text("Pagewire is not running").wait_for()
        assert await panel.locator("iframe").count() == 0
        await eventually(lambda: not shells_in(home))
        assert not list(addresses_folder(home).glob("*.json"))


async def test_without_its_host_no_page_is_touched_and_the_panel_says_what_to_run(playwright, tmp_path, site):
    async with extension_browser(playwright, tmp_path) as chrome:
        panel = await chrome.visit(IDLE_URL)
        (tmp_path / "profile" / "NativeMessagingHosts" / f"{HOST_NAME}.json").unlink()
        # What a worker leaves that is stopped before its shell ends.
        left = {"id": "carrier", "js": ["carrier.js"], "matches": [f"{site.url}/*"]}
        await panel.evaluate("script => chrome.scripting.registerContentScripts([script])", left)
        await stop_worker(panel)
        await panel.goto(PANEL_URL)
        await panel.get_by_text(re.compile("Run “pagewire extension”.*not found")).wait_for()
        await eventually(lambda: panel.evaluate("chrome.scripting.getRegisteredContentScripts().then(s => !s.length)"))

        install(tmp_path / "home", tmp_path / "profile")
        # Any connection makes the worker look again, as its alarm does.
        await panel.evaluate("void chrome.runtime.connect()")
        await panel.get_by_text("Agents cannot reach your apps until it runs.").wait_for()


async def test_a_shell_that_ran_when_the_browser_closed_starts_with_it(playwright, tmp_path):
    async with shell_for(tmp_path) as shell, extension_browser(playwright, tmp_path) as chrome:
        await connected(shell)
        await eventually(lambda: chrome.in_worker("chrome.storage.local.get().then(kept => kept.wasRunning)"))
    try:
        async with extension_browser(playwright, tmp_path) as chrome:
            await eventually(lambda: newest_address(tmp_path / "home"), 90)
    finally:
        end_shells_in(tmp_path / "home")
    await eventually(lambda: not shells_in(tmp_path / "home"))


async def test_a_program_at_the_shells_old_address_is_told_nothing(playwright, tmp_path):
    heard = asyncio.get_running_loop().create_future()

    async def other_program(socket):
        await socket.send("another proof")
        with suppress(ConnectionClosed):
            await socket.send('0 ["load", "key", "http://127.0.0.1:0/", "forced"]')
        heard.set_result([message async for message in socket])

    async with serve(other_program, "127.0.0.1", 0) as server, extension_browser(playwright, tmp_path) as chrome:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/old/"
        with published(tmp_path / "home", {"url": url, "socket": url.replace("http", "ws"), "proof": "the shell's"}):
            assert await asyncio.wait_for(heard, 60) == []
        assert len(await chrome.in_worker("chrome.tabs.query({})")) == 1


async def test_the_user_opens_an_app_approves_chats_and_exports_in_the_side_panel(tmp_path, relay, site, other_site):
    async with (
        qt_display(),
        scripted_model() as model,
        shell_for(tmp_path, draw, relay=relay, files=assets.files(), tab_timeouts=TAB_TIMEOUTS) as shell,
        windowed_browser(tmp_path) as chrome,
    ):
        await connected(shell)
        await chrome.context.add_init_script(MARK_HEARD_FIELDS)
        app = await listed(shell, page(site, shell))
        shell.catalogue.tools.put(app, "added Notes", Adapter.load(notes().encode()))
        async with agent(shell, access="ask") as host:
            ui = await screens_in(panel := await open_side_panel(chrome))
            await ui.click(re.compile("^Sample"))
            tab = await reaches((await eventually(lambda: shell.tabs))[0], "ready")
            [front] = await chrome.in_worker("chrome.tabs.query({active: true})")
            assert front["url"] == tab.url

            await ui.click("5 tools")
            await ui.click("Manage tools")
            async with panel.expect_download() as download:
                await ui.click("Export Notes")
            assert json.loads((await (await download.value).path()).read_bytes()) == json.loads(notes())
            await ui.click("Close")
            await ui.gone("Tools in Sample")
            await ui.click("Close")

            await ui.click("Chat")
            chat = await eventually(lambda: chat_screen._hosts.get(shell), 60)
            chat.configure(model.endpoint)
            model.will(lambda request: calls((named(request, "write"), {})), says("It is written."))
            await ui.see("What shall I do for you?")
            await ui.fill(re.compile(".*"), "Write")
            await ui.click("Send")
            await ui.button("Allow Write").wait_for()
            await eventually(lambda: chat.conversation.settled)
            await ui.click("Allow Write")
            await ui.see("It is written.")

            async with panel.expect_event("close"):
                await panel.evaluate("setTimeout(close)")
            ui = await screens_in(await open_side_panel(chrome))
            # It is the window that was closed, at the place where it was.
            await ui.see("It is written.")
            call = asyncio.create_task(value(host, "sample__write"))
            await ui.click("Allow once")
            assert await call == 2

        # A new app's tab opens only once the browser has said that its site is allowed.
        other = await open_app(shell, page(other_site, shell), "Other")
        await eventually(lambda: chrome.in_worker("id => chrome.tabs.get(id).then(t => t.active)", other.view.state.id))
