"""A provider that asks for a short wait is asked again, with no tap."""

import pytest

from mobile_shell.chat.entries import Notice, Reply
from mobile_shell.chat.model import MAX_WAITS
from tests.chat.scripted_model import END, busy, calls, cut, event, refuses, says
from tests.support.host import eventually

GEMINI = [{"retryDelay": "0.01s"}]


@pytest.mark.parametrize(
    "refusal",
    [
        busy("0.01"),
        busy("10", header="retry-after-ms"),
        busy("Wed, 21 Oct 2015 07:28:00 GMT"),
        refuses(429, details=GEMINI),
    ],
)
async def test_a_task_goes_on_after_a_short_wait_and_repeats_no_call(desk, model, calendar, refusal):
    desk.host.configure(model.endpoint, confirm_writes=False)
    model.will(calls(("add_event", {"title": "Audit"})), refusal, says("Done."))
    await desk.say()
    assert (desk.last.text, desk.last.wait, desk.all(Notice), len(calendar.events)) == ("Done.", 0, [], 1)


@pytest.mark.parametrize(
    "steps",
    [
        [busy("0")] * (MAX_WAITS + 1),
        [busy("61")],
        [busy("soon")],
        [busy("-1")],
        [busy("0", "insufficient_quota")],
        [refuses(429, "GenerateRequestsPerDayPerProject", details=GEMINI)],
        [[*cut(says("Half")), event({"error": {"code": 429, "details": GEMINI}}), END]],
    ],
)
async def test_otherwise_the_user_is_offered_retry(desk, model, steps):
    model.will(*steps, says("Never asked for."))
    await desk.say()
    assert (desk.last.then, len(model.requests)) == ("retry", len(steps))


async def test_the_wait_is_shown_and_stop_ends_it(desk, model):
    model.will(busy("60"))
    await desk.host.send("Go")
    await eventually(lambda: any(reply.wait for reply in desk.all(Reply)))
    await desk.host.stopped()
    assert (desk.last.text, len(model.requests)) == ("Stopped.", 1)
