"""A browser window goes away without warning."""

import asyncio

import flet as ft
import pytest

from mobile_shell.launch import in_browser
from tests.support.browser import launch


@pytest.mark.full
async def test_a_window_that_closes_amid_updates_logs_no_error(playwright, tmp_path, caplog):
    drawn = asyncio.Queue()

    async def keep_updating(text):
        while True:
            text.value = "tick" if text.value == "tock" else "tock"
            text.update()
            await asyncio.sleep(0)

    def show(page, shell):
        page.add(text := ft.Text())
        drawn.put_nowait(text)

    async with in_browser(show, port=0, folder=tmp_path, keychain=None) as shell:
        async with await launch(playwright) as browser:
            await (await browser.new_page()).goto(shell.surface.url)
            updating = asyncio.create_task(keep_updating(await drawn.get()))
        updating.cancel()
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []
