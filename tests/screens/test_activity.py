import time

from pagewire.activity import Activity

ENDINGS = [
    ("cancelled", "unknown", "May have run"),
    ("error", "unknown", "May have run"),
    ("cancelled", "not_run", "Stopped"),
    ("error", "ran", "Failed"),
    ("error", "not_run", "Did not run"),
    ("ok", "ran", "Done"),
    # As release 0.1.0 stored them.
    ("unknown", None, "May have run"),
    ("error", None, "Failed"),
]


async def test_a_call_whose_fate_is_unknown_may_have_run_whatever_its_outcome(desk):
    for number, (outcome, fate, _) in enumerate(ENDINGS):
        desk.shell.session.activity.append(
            Activity(time.time(), "Cursor", "tools/call", f"tool{number}", outcome, fate)
        )
    await desk.ui.click("Activity")
    await desk.ui.see("tool0")
    rows = (await desk.ui.page.locator("flt-semantics-host").aria_snapshot()).split("tool")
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
