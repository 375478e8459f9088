"""The demo's expense app is taught through the real screens, on each surface that injects the script."""

import os
from datetime import date
from decimal import Decimal
from unittest.mock import patch

import pytest

from mobile_shell.shell import Shell
from pagewire_cli.demo.expenses.claims import Details
from tests.shell.engines import webkit_views, xdotool
from tests.shell.rig import agent
from tests.support.flet_ui import assert_nothing_failed_to_draw
from tests.support.host import eventually, plain_host, text_of
from tests.teach.rig import TIMEOUTS, loaded
from tests.teach.window import in_qt_window, in_side_panel, on_phone

pytestmark = pytest.mark.full


@pytest.fixture(params=["qt", "phone", "extension"])
async def teaching(request, playwright, browser, tmp_path, caplog):
    surfaces = {
        "qt": in_qt_window(playwright),
        "phone": on_phone(browser),
        "extension": in_side_panel(playwright, tmp_path),
    }
    async with surfaces[request.param] as teaching:
        yield teaching
    assert_nothing_failed_to_draw(caplog)


async def test_a_claim_and_a_search_become_tools_and_no_file_holds_the_recording(teaching):
    ui, page, demo = teaching.ui, teaching.page, teaching.demo
    await teaching.teach()
    await teaching.fill_claim()
    token = await page.locator("[name=csrf]").first.input_value()
    await teaching.send_claim()
    await teaching.done()
    await ui.see("It changes data.")
    await ui.click("Save")

    await teaching.teach()
    await page.get_by_role("searchbox").fill("Vienna")
    await page.get_by_role("button", name="Search").click()
    await teaching.done()
    await ui.click("Point at the answer")
    await ui.see("Press the part that")
    await page.get_by_role("link", name="Hotel in Vienna").click(force=True)
    await ui.click("Use this")
    await ui.see("the part of the page that you pointed at")
    await ui.fill("Name", "Find claims")
    await ui.see("find_claims")
    await ui.click("Save")
    await ui.button("4 tools").wait_for()

    claim = {"purpose": "打印纸 & toner", "category": "Supplies", "day": "2021-04-05", "amount": 1}
    async with plain_host(demo.mcp_url) as host:
        created = await host.call("expenses__create_claim", **claim)
        assert not created.get("isError"), created
        found = text_of(await host.call("expenses__find_claims", purpose="打印"))
    assert [one.details for one in demo.apps.expenses.claims[4:]] == [
        Details(purpose=claim["purpose"], category="supplies", day=date(2021, 4, 5), amount=Decimal(1))
    ]
    assert claim["purpose"] in found and "Vienna" not in found and "My claims" not in found
    # The browser's own profile is in the window's folder, and the app's pages are its business.
    stored = b"".join(file.read_bytes() for file in demo.shell.store.folder.iterdir() if file.is_file())
    assert b"create_claim" in stored
    assert not [shown for shown in (token, "Lunch with a supplier", "38.50") if shown.encode() in stored]


async def test_webkit_as_on_an_iphone_records_real_keys_across_a_page_load(relay, app, tmp_path):
    form = "<form method=post action=/save><input name=text aria-label=Text style='width: 20em; height: 6em'></form>"
    url = app.add("/", f"<!doctype html><title>Notes</title>{form}")
    options = {"relay": relay, "folder": tmp_path / "shell", "keychain": None, "tab_timeouts": TIMEOUTS}
    async with webkit_views(tmp_path) as views, Shell(views.surface(), **options) as shell:
        tab = await loaded(shell.tabs.visit(shell.tabs.add_app(url, "Notes"), f"{url}#new", new=True))
        session = shell.teacher.start(tab)
        await session.record()
        assert app.asked.count("/") == 2 and (await loaded(tab)).url == f"{url}#new"
        await views.tap(tab)
        with patch.dict(os.environ, DISPLAY=views._display):
            await xdotool("type", "milk\r")
        await eventually(lambda: app.posts, 60)
        await session.done()
        name = session.save()
        await eventually(lambda: name in tab.tools, 60)
        async with agent(shell, tab=tab) as host:
            assert "Saved successfully" in text_of(await host.call(name, text="tea"))
    assert [body for _, body in app.posts] == [b"text=milk", b"text=tea"]
