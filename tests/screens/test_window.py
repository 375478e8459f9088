"""The screens in the shell's own window, under Xvfb."""

import asyncio
import re

import pytest

from mobile_shell.launch import in_window
from mobile_shell.model.adapter import Adapter
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from tests.shell.engines import qt_display, xdotool
from tests.support.flet_ui import LONG_PRESS, assert_nothing_failed_to_draw
from tests.support.host import eventually
from tests.teach.window import in_qt_window

# Where the sidebar has them.
SHARE, ACTIVITY = (100, 171), (100, 215)


@pytest.mark.full
async def test_the_screens_take_a_click_and_a_slow_press_in_the_window(tmp_path, caplog):
    windows = []

    async def show(page, shell):
        windows.append(await draw(page, shell))

    async with qt_display(), in_window(show, files=assets.files(), folder=tmp_path, keychain=None):
        [window] = await eventually(lambda: windows, 90)

        async def clicked():
            """The window takes clicks only once it has drawn."""
            await xdotool("mousemove", *SHARE, "click", 1)
            await asyncio.sleep(0.3)
            return window.place == "share"

        await eventually(clicked, 90)
        await xdotool("mousemove", *ACTIVITY, "mousedown", 1)
        await asyncio.sleep(LONG_PRESS)
        assert window.place == "share"
        await xdotool("mouseup", 1)
        await eventually(lambda: window.place == "activity")
    assert_nothing_failed_to_draw(caplog)


@pytest.mark.full
async def test_an_adapter_is_exported_through_the_window_s_file_dialog(playwright, tmp_path):
    adapter, file = Adapter.shipped("gitea"), tmp_path / "exported.json"
    async with in_qt_window(playwright) as shown:
        shown.demo.shell.add_adapter(shown.tab.app, "added", adapter)
        await shown.ui.click(re.compile(r"^\d+ tools$"))
        await shown.ui.click("Manage tools")
        await shown.ui.click(f"Export {adapter.name}")
        [dialog, *_] = await eventually(lambda: xdotool("search", "--onlyvisible", "--name", "Save As"), 60)
        await xdotool("windowfocus", "--sync", dialog, "key", "ctrl+a", "type", file)
        await xdotool("key", "Return")
        await eventually(lambda: file.exists() and file.read_bytes() == adapter.file(), 60)
