import asyncio
import time

import pytest

from pagewire.activity import Activity
from tests.screens.desk import TRIP
from tests.support.host import eventually, plain_host

ENDINGS = [
    ("cancelled", "unknown", "May have run"),
    ("error", "unknown", "May have run"),
    ("cancelled", "not_run", "Stopped"),
    ("error", "ran", "Failed"),
    ("error", "not_run", "Did not run"),
    ("ok", "ran", "Done"),
    # As release 0.1.0 stored them.
    ("unknown", None, "May have run"),
    ("cancelled", None, "May have run"),
    ("error", None, "Failed"),
]


async def test_a_call_whose_fate_is_unknown_may_have_run_whatever_its_outcome(desk):
    for number, (outcome, fate, _) in enumerate(ENDINGS):
        desk.shell.session.activity.append(
            Activity(time.time(), "Cursor", "tools/call", f"tool{number}", outcome, fate)
        )
    await desk.ui.click("Activity")
    await desk.ui.see("Tool0")
    rows = (await desk.ui.page.locator("flt-semantics-host").aria_snapshot()).split("Tool")
    for number, (_, _, words) in enumerate(ENDINGS):
        assert words in next(row for row in reversed(rows) if row.startswith(str(number)))


async def test_a_call_that_the_user_did_not_deny_is_not_shown_as_denied(desk):
    endings = {"lapsed": "Not answered", "paused": "Paused", "invalid": "Did not run"}
    for code in endings:
        desk.shell.session.activity.append(
            Activity(time.time(), "Cursor", "tools/call", "a", "denied", "not_run", code)
        )
    await desk.ui.click("Activity")
    for words in endings.values():
        await desk.ui.see(words)


@pytest.mark.full
async def test_a_write_that_was_stopped_after_it_started_may_have_run(desk):
    await desk.trips_frame.evaluate("""() => { document.modelContext.registerTool({
        name: "store_note", description: "Stores.", execute: () => new Promise(() => { window.stored = true }),
    }) }""")
    await eventually(lambda: "store_note" in desk.shell.tabs.current.tools)
    async with plain_host((await desk.shell.grants.share_workspace(access="full")).url) as host:
        call = asyncio.create_task(host.call("trips__store_note"))
        await desk.trips_frame.wait_for_function("window.stored")
        await desk.ui.click("Stop")
        await call
    await desk.ui.click("Activity")
    for shown in ("Business trips · Store note", "May have run", "Check in the app"):
        await desk.ui.see(shown)


@pytest.mark.full
async def test_only_the_call_that_is_asked_about_waits_for_the_user_and_the_bar_names_it(desk):
    await desk.ui.click("Activity")
    async with plain_host((await desk.shell.grants.share_workspace(name="Cursor")).url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        await desk.ui.see("Needs your answer")
        await desk.ui.gone("Running")
        desk.shell.session.activity.append(Activity(time.time(), "Cursor", "tools/call", "slow_report"))
        await desk.ui.see("Running")
        assert desk.windows[0].work.call.title == "Request trip"
        await desk.ui.click("Allow once")
        await call
    await desk.ui.gone("Needs your answer")
