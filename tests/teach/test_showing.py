"""How the shell gathers a showing from messages that may be lost, repeated or endless."""

import pytest

from mobile_shell.teach.inference import RecordingError
from mobile_shell.teach.inference.recording import MAX_EVENTS
from mobile_shell.teach.showing import MAX_SIZE, Showing


def route(number):
    return {"kind": "route", "at": number, "url": f"/{number}"}


def test_a_lost_message_is_asked_for_once_and_none_counts_twice():
    showing = Showing()
    assert [showing.take("a", number, route(number), 1) for number in (0, 2, 3)] == [None, 1, None]
    with pytest.raises(RecordingError, match="was not recorded"):
        showing.recording()
    for number in (0, 1, 2, 3, 3):
        showing.take("a", number, route(number), 1)
    assert [event.url for event in showing.recording().events] == ["/0", "/1", "/2", "/3"]


@pytest.mark.parametrize(
    "messages",
    [
        [("a", number, route(number), MAX_SIZE // 2) for number in range(3)],
        [("a", number, route(number), 1) for number in range(2 * MAX_EVENTS + 1)],
        [(str(run), 0, {"kind": "mark"}, 1) for run in range(MAX_EVENTS + 1)],
        [("a", 0, route(0), 1), ("a", 1, {"kind": "full"}, 1)],
    ],
    ids=["characters", "events", "documents", "the page's own limit"],
)
def test_past_a_bound_the_showing_is_refused_and_nothing_is_held(messages):
    showing = Showing()
    for message in (*messages, ("b", 0, route(0), 1)):
        showing.take(*message)
    assert not showing.events
    with pytest.raises(RecordingError, match="too long"):
        showing.recording()


def test_a_faulty_event_is_refused_without_being_quoted():
    showing = Showing()
    showing.take("a", 0, {"kind": "route", "at": "t0ken", "url": "/"}, 1)
    with pytest.raises(RecordingError, match=r"route\.at") as refusal:
        showing.recording()
    assert "t0ken" not in str(refusal.value)
