"""What the link must do, in both languages."""

import pytest


def hellos(events):
    return [event for event in events if event[0] == "frame" and event[1]["t"] == "hello"]


def test_a_broken_connection_is_replaced_and_the_row_written_again(app):
    app.share()
    app.do("closed")
    assert (app.state, app.problem) == ("reconnecting", "broke")
    app.wait(0.125)
    app.connect()
    assert (app.state, app.problem, len(app.row["shares"])) == ("connected", None, 1)


def test_pauses_grow_to_five_seconds_and_a_wake_cuts_one_short(app):
    pauses = []
    for _ in range(12):
        app.do("closed")
        pauses.append(0)
        while not app.socket:
            app.wait(0.25)
            pauses[-1] += 0.25
    assert (pauses == sorted(pauses), pauses[0], 2.5 <= pauses[-1] <= 5) == (True, 0.25, True)
    app.do("closed")
    assert app.do("wake") == [["connect"]]


def test_five_unanswered_hellos_cost_the_connection_and_a_sleep_does_not(app):
    sent = hellos(app.do("wake"))
    app.sleep(600)
    sent += hellos(app.wait(9))
    assert (len(sent), app.state) == (5, "connected")
    app.wait(1)
    assert (app.state, app.problem) == ("reconnecting", "timed out")


def test_frequent_changes_do_not_hide_a_silent_relay(app):
    for _ in range(10):
        app.do("wake")
        app.wait(1)
    assert app.state == "reconnecting"


def test_an_attempt_that_hangs_is_given_up(app):
    app.do("closed")
    app.wait(0.125)
    assert app.wait(20.25) == [["disconnect"], ["connect"]]


@pytest.mark.parametrize(("shared", "seconds"), [(True, 60), (False, 240)])
def test_heartbeats_are_rarer_without_shares(app, shared, seconds):
    if shared:
        app.share()
    assert not hellos(app.wait(seconds - 1))
    assert len(hellos(app.wait(1))) == 1


def test_an_old_connection_is_replaced_unnoticed(app):
    app.sleep(100 * 60)
    assert app.wait(240) == [["disconnect"], ["connect"]]
    assert app.state == "connected"


def test_a_reply_that_found_no_connection_is_sent_when_the_front_asks(app):
    call = app.call(app.share("full"))
    app.do("closed")
    app.respond()
    app.pass_time(5)
    assert not call.end
    app.tell(call, "ack", n=0, probe=True)
    assert (call.end, len(app.runs)) == ("ok", 1)


@pytest.mark.parametrize(
    "message",
    ['{"message":"Too Many Requests"}', "", "\n", "[]\n", '{"t":"welcome"}\n', '{"t":"req","x":1}\n', '{"t":"new"}\n'],
)
def test_a_message_that_is_not_a_known_frame_is_ignored(app, message):
    assert (app.do("frame", message), app.state) == ([], "connected")


@pytest.mark.parametrize("part", ["send", "clock", "connect"])
def test_an_exception_in_the_link_is_logged_named_and_retried(app, part):
    if part == "connect":
        app.do("closed")
    app.do("break", part)
    assert ["logged"] in app.do("wake")
    assert (app.state, app.problem) == ("reconnecting", f"The link failed: RuntimeError: broken {part}")
    app.pass_time(5)
    assert app.state == "connected"


def test_an_exception_does_not_stop_the_keeping_of_time(app):
    app.share(seconds=3)
    app.do("break", "clock")
    assert ["logged"] in app.wait(1)
    app.wait(2)
    assert app.shares == []


@pytest.mark.parametrize(
    "frame", [{"t": "error", "why": "key", "message": "Wrong key."}, {"t": "replaced", "rev": 2**50}]
)
def test_a_refusal_ends_the_link_and_what_waits_for_it(app, frame):
    app.do("share", "ask", 60)
    assert ["failed", "share"] in app.frame(frame)
    assert (app.state, app.shares, app.wait(300)) == ("closed", [], [])


def test_a_stale_row_is_written_again_with_a_later_revision(app):
    [hello] = hellos(app.frame({"t": "stale", "rev": 2**50}))
    assert hello[1]["rev"] == 2**50 + 1


def test_a_code_is_asked_for_until_it_comes(app):
    [(_, first, _)] = app.do("code", app.share())
    assert app.wait(2) == [["frame", first, ""]]
    assert app.frame({"t": "coded", "id": first["id"], "code": "7GK2QX"}) == [["done", "code", "7GK2QX"]]
    assert app.wait(10) == []


def pings(events):
    return [event for event in events if event[0] == "frame" and event[1]["t"] == "ping"]


def welcome_with_time(app):
    app.do("wake")
    app.frame({"t": "welcome", "rev": app.hello["rev"], "now": 1_900_000_000_000})


def test_a_connection_that_died_without_a_sign_is_replaced_before_a_front_gives_up(app):
    app.share()
    welcome_with_time(app)
    assert (len(pings(app.wait(24.5))), app.state) == (5, "connected")
    app.wait(0.5)
    assert app.state == "reconnecting"


def test_any_frame_is_a_sign_of_life(app):
    app.share()
    welcome_with_time(app)
    for _ in range(3):
        assert len(pings(app.wait(15))) == 1
        app.frame({"t": "pong"})
    app.do("wake")
    for _ in range(6):
        assert not pings(app.wait(5))
        app.frame({"t": "pong"})
    assert app.state == "connected"


def test_there_are_no_pings_without_shares_or_to_a_relay_that_cannot_answer_them(app):
    welcome_with_time(app)
    assert not pings(app.wait(50))
    app.share()
    assert not pings(app.wait(50))
