"""The built app's entry point, with Flet's web client in the place of a phone's."""

from contextlib import AsyncExitStack

import flet as ft
import pytest

from mobile_shell.launch import in_browser
from mobile_shell.phone import main
from mobile_shell.ui import assets
from tests.support.flet_ui import PHONE, FletUI, assert_nothing_failed_to_draw
from tests.support.host import eventually


@pytest.mark.full
async def test_the_app_starts_restores_one_tab_saves_a_file_and_says_why_it_cannot_start(
    context, site, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path / "phone"))
    running, windows = AsyncExitStack(), []

    async def show(page, _):
        page.platform = ft.PagePlatform.ANDROID
        windows.append(await main.show(running, page))

    async def start():
        count, ui = len(windows), await FletUI.open(context, server.surface.url, PHONE)
        return ui, (await eventually(lambda: windows[count:], 60))[0]

    options = {"port": 0, "files": assets.files(), "folder": tmp_path / "server", "keychain": None}
    async with in_browser(show, **options) as server, running:
        ui, window = await start()
        for _ in range(6):
            window.shell.tabs.open(site.add("/", "A page"), new=True)
        await eventually(lambda: len(site.asked) == 6)
        assert window.shell.store.load("keychain")
        await ui.page.close()

        site.asked.clear()
        ui, window = await start()
        assert await eventually(lambda: site.asked) == ["/"]
        await ui.click("6 tabs")
        await ui.see("Asleep")
        async with ui.page.expect_download() as saving:
            window.shell.surface.system.save("报表.csv", b"a,b")
        download = await saving.value
        assert (download.suggested_filename, (await download.path()).read_bytes()) == ("报表.csv", b"a,b")
        window.shell.surface.system.save("empty.csv", b"")
        await ui.see("empty.csv is empty")
        assert site.asked == ["/"]
        await ui.page.close()

        monkeypatch.setattr(main, "COMPANY", tmp_path / "company.toml")
        main.COMPANY.write_text("relay = 1")
        ui, window = await start()
        await ui.see("relay")
        assert window is None
    assert_nothing_failed_to_draw(caplog)
