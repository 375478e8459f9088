"""The demo's expense app is taught through the real screens, on each surface that injects the script."""

from datetime import date
from decimal import Decimal

import pytest

from pagewire_cli.demo.expenses.claims import Details
from tests.support.flet_ui import assert_nothing_failed_to_draw
from tests.support.host import plain_host, text_of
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
    await ui.see("Press the part of the page")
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
