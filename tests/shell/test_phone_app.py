"""The built app's entry point, with Flet's web client in the place of a phone's."""

from contextlib import AsyncExitStack
from unittest.mock import AsyncMock, patch

import flet as ft
import pytest
from flet_secure_storage import SecureStorage

from mobile_shell.launch import in_browser
from mobile_shell.phone import main, system
from mobile_shell.ui import assets
from tests.support.flet_ui import PHONE, FletUI, assert_nothing_failed_to_draw
from tests.support.host import eventually

pytestmark = pytest.mark.full


@pytest.fixture
async def start(context, tmp_path, monkeypatch, caplog):
    """Opens the app anew, and gives its screen and its window."""
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path / "phone"))
    running, windows = AsyncExitStack(), []

    async def show(page, _):
        page.platform = ft.PagePlatform.ANDROID
        windows.append(await main.show(running, page))

    async def start():
        for page in context.pages:
            await page.close()
        count, ui = len(windows), await FletUI.open(context, server.surface.url, PHONE)
        return ui, (await eventually(lambda: windows[count:], 60))[0]

    options = {"port": 0, "files": assets.files(), "folder": tmp_path / "server", "keychain": None}
    async with in_browser(show, **options) as server, running:
        yield start
    assert_nothing_failed_to_draw(caplog)


async def test_the_app_starts_restores_one_tab_saves_a_file_and_says_why_it_cannot_start(
    start, site, tmp_path, monkeypatch
):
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

    monkeypatch.setattr(main, "COMPANY", tmp_path / "company.toml")
    main.COMPANY.write_text("relay = 1")
    ui, window = await start()
    await ui.see("relay")
    assert window is None


async def test_another_app_opens_only_if_the_user_agrees_and_a_page_cannot_ask_again_at_once(start, monkeypatch):
    monkeypatch.setattr(ft.UrlLauncher, "launch_url", launch := AsyncMock())
    monkeypatch.setattr(ft.FilePicker, "save_file", save := AsyncMock())
    monkeypatch.setattr(system, "PAUSE", 600)
    ui, window = await start()
    device = window.shell.surface.system
    device.open("tel:+15550100")
    await ui.see("Open this link in another app?")
    assert not launch.called
    await ui.click("Open")
    await eventually(lambda: launch.called)
    await ui.gone("Open this link in another app?")
    device.open("sms:1")
    await ui.click("Cancel")
    await ui.gone("Open this link in another app?")
    device.open("sms:2")
    device.save("a.txt", b"a")
    await ui.see("try again in a few seconds")
    assert ([call.args for call in launch.mock_calls], save.called, window.dialogs) == ([("tel:+15550100",)], False, ())


async def test_a_keystore_that_fails_stops_the_start_and_loses_nothing(start):
    _, window = await start()
    window.shell.store.save("note", {"kept": True}, secret=True)
    with patch.object(SecureStorage, "get", autospec=True, side_effect=RuntimeError("locked")) as get:
        ui, window = await start()
    await ui.see("secure storage is not available")
    assert window is None
    assert not get.call_args.args[0].android_options.reset_on_error
    _, window = await start()
    assert window.shell.store.load("note") == {"kept": True}
