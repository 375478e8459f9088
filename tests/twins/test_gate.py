"""What the gate must do, in both languages."""

from pathlib import Path

import pytest

from pagewire.wire.limits import MAX_CHUNK, MAX_RESULT, WINDOW
from pagewire.wire.tokens import digest
from tests.twins.driver import INIT, TOOLS

ASKS = {"resultType": "input_required", "requestState": "the server's"}


def as_served(request, token):
    """The request as the backend gets it from a share that asks."""
    meta = request["params"].get("_meta", {}) | {"pagewire/share": {"id": digest(token)[:8], "access": "ask"}}
    return request | {"params": request["params"] | {"_meta": meta}}


def test_a_write_runs_only_after_the_user_allows_it(app):
    token = app.share()
    denied, allowed = app.call(token), app.call(token)
    assert (app.questions, app.runs) == ([["write", {"a": 1}]] * 2, [])
    app.do("answer", 0, "deny")
    app.do("answer", 0, "once")
    app.respond()
    assert (denied.end, denied.failure, denied.last["fate"]) == ("denied", ("denied", "not_run"), "not_run")
    assert (allowed.end, allowed.last["fate"], app.runs) == ("ok", "ran", [as_served(allowed.request, token)])
    assert app.activity == [["write", "denied", "not_run"], ["write", "ok", "ran"]]


def test_whoever_draws_a_question_cannot_change_what_runs(app):
    call = app.call(token := app.share())
    app.do("tamper", 0)
    app.do("answer", 0, "once")
    assert app.runs == [as_served(call.request, token)]


def test_always_outlives_a_reload_but_not_a_change_of_the_tool(app):
    token = app.share()
    app.call(token)
    app.do("answer", 0, "always")
    app.reload()
    app.call(token)
    assert (len(app.runs), app.questions) == (2, [])
    app.do("tools", TOOLS | {"write": {"name": "write", "description": "Another."}})
    call = app.call(token)
    app.do("tools", TOOLS)
    app.do("answer", 0, "once")
    assert (len(app.runs), call.failure) == (2, ("tool_changed", "not_run"))


def test_a_call_carries_the_seal_of_the_preview_that_was_approved(app):
    app.do("tools", TOOLS | {"write": {"name": "write", "seal": "what was shown"}})
    app.call(app.share())
    app.do("answer", 0, "once")
    assert [run["params"]["_meta"]["pagewire/seal"] for run in app.runs] == ["what was shown"]


def test_always_does_not_last_for_a_tool_that_rules_it_out(app):
    app.do("tools", TOOLS | {"write": {"name": "write", "_meta": {"pagewire/once": True}}})
    app.call(token := app.share())
    app.do("answer", 0, "always")
    app.call(token)
    assert (len(app.runs), len(app.questions)) == (1, 1)


def test_an_answer_after_a_sleep_is_too_late(app):
    call = app.call(app.share())
    app.sleep(300)
    app.do("answer", 0, "once")
    assert (app.runs, call.failure) == ([], ("lapsed", "not_run"))


def test_a_question_goes_within_a_second_of_waking(app):
    call = app.call(app.share())
    app.sleep(300)
    app.wait(1)
    assert (app.questions, call.failure) == ([], ("lapsed", "not_run"))


def test_a_question_lapses_after_50_seconds(app):
    call = app.call(app.share())
    app.wait(49)
    assert app.questions
    app.wait(1)
    assert (app.questions, call.failure) == ([], ("lapsed", "not_run"))


def test_an_approval_does_not_outlive_its_share_although_the_timers_are_late(app):
    call = app.call(app.share(seconds=10))
    app.sleep(20)
    app.do("answer", 0, "once")
    assert (app.runs, call.failure) == ([], ("closed", "not_run"))


def test_a_pause_holds_for_a_call_that_was_waiting_and_lets_lists_through(app):
    token = app.share()
    waiting = app.call(token)
    app.do("pause", True)
    app.do("answer", 0, "once")
    later = app.request(token, "resources/read", {"uri": "a://b"})
    app.request(token, "tools/list", {})
    assert waiting.failure == later.failure == ("paused", "not_run")
    assert [message["method"] for message in app.served] == ["tools/list"]


def test_revoking_withdraws_the_shares_questions_and_no_others(app):
    revoked, kept = app.share(), app.share()
    pairing, call = app.pair(revoked), app.call(revoked)
    app.pair(kept)
    app.do("revoke", revoked)
    assert app.questions == [["1234"]]
    assert (pairing.end, call.end, call.failure) == ("share", "share", ("closed", "not_run"))
    assert app.call(revoked).end == "share"


@pytest.mark.parametrize("cause", [["stop"], ["load"], ["wait", 600_000]], ids=["stop", "reload", "deadline"])
def test_a_call_that_is_cut_short_in_the_server_may_have_run(app, cause):
    call = app.call(app.share("full"))
    app.do(*cause)
    assert app.served[-1]["method"] == "notifications/cancelled"
    if cause[0] == "wait":
        assert app.activity == [["write", "cancelled", "unknown"]]
    else:
        assert call.failure[1] == call.last["fate"] == "unknown"


def test_a_request_state_that_is_sent_again_may_have_run(app):
    token = app.share("full")
    first = app.call(token)
    app.respond(result=ASKS)
    state = first.messages[-1]["result"]["requestState"]
    app.call(token, requestState=state)
    app.respond()
    again = app.call(token, requestState=state)
    assert [run["params"].get("requestState") for run in app.runs] == [None, "the server's"]
    assert again.failure == ("bad_state", "unknown")


def test_a_refused_second_round_is_not_called_a_call_that_never_ran(app):
    token = app.share("full")
    first = app.call(token)
    app.respond(result=ASKS)
    app.do("pause", True)
    assert app.call(token, requestState=first.messages[-1]["result"]["requestState"]).failure == ("paused", "unknown")


@pytest.mark.parametrize("reply", [{"result": {"isError": True}}, {"error": {"code": -32602, "message": "No."}}])
def test_a_servers_own_error_ran(app, reply):
    call = app.call(app.share("full"))
    app.respond(**reply)
    assert (call.end, call.failure, app.activity) == ("error", ("app_error", "ran"), [["write", "error", "ran"]])


def test_a_result_over_the_limit_ran(app):
    call = app.call(app.share("full"))
    app.respond(result={"text": "a" * MAX_RESULT})
    assert call.failure == ("bad_result", "ran")


@pytest.mark.parametrize("body", ["{", "[]", "null", '{"method":1}', '{"method":"ping","id":{}}'])
def test_an_unreadable_request_is_an_invalid_one(app, body):
    exchange = app.send({"kind": "modern", "token": app.share()}, body)
    assert (exchange.last["code"], exchange.failure) == (-32600, ("invalid", "not_run"))


@pytest.mark.parametrize(
    "envelope", [{"kind": "newer"}, {"kind": "modern", "token": 1}, {"kind": "modern", "ttl": "1"}]
)
def test_a_malformed_envelope_is_refused(app, envelope):
    assert app.send(envelope).refusal == "frame"


@pytest.mark.parametrize("access", ["read", "ask", "full"])
def test_a_lookup_that_throws_is_logged_and_its_words_stay_in_the_app(app, access):
    token = app.share(access)
    app.do("break", "lookup")
    call = app.call(token)
    assert (call.end, call.failure, app.runs) == ("error", ("internal", "not_run"), [])
    assert ["logged"] in app.events
    assert "broken" not in str(call.messages)


def test_a_server_that_throws_fails_that_call_alone(app):
    token = app.share("full")
    app.do("break", "server")
    assert app.call(token).failure == ("internal", "unknown")
    app.call(token)
    assert len(app.runs) == 1


def test_a_closed_sse_stream_leaves_nothing_to_remember(app):
    token = app.share()
    stream = app.stream(token)
    app.request(token, "initialize", INIT, "sse")
    app.respond()
    assert app.memories == [["sse"]]
    app.tell(stream, "cancel")
    assert app.memories == [[]]


def test_a_legacy_session_is_rebuilt_after_a_reload(app):
    token = app.share("full")
    app.request(token, "logging/setLevel", {"level": "info"}, "legacy")
    app.respond()
    app.respond()
    app.reload()
    app.served.clear()
    app.call(token, era="legacy")
    app.respond()
    app.respond()
    methods = [message["method"] for message in app.served]
    assert methods == ["initialize", "notifications/initialized", "logging/setLevel", "tools/call"]


def test_a_call_that_waits_for_a_rebuild_is_checked_again_before_it_starts(app):
    call = app.call(app.share("full"), era="legacy")
    app.do("pause", True)
    app.respond()
    assert (app.runs, call.failure) == ([], ("paused", "not_run"))


def test_a_call_that_was_stopped_during_a_rebuild_does_not_run_under_the_next_with_its_id(app):
    token = app.share()
    stopped = app.call(token, era="legacy")
    app.do("answer", 0, "once")
    app.do("stop")
    app.send({"kind": "legacy", "token": token, "channel": "http"}, stopped.request)
    app.respond()
    assert (app.runs, stopped.failure, len(app.questions)) == ([], ("cancelled", "not_run"), 1)


def test_the_front_can_cancel_a_call_of_the_old_sse_transport_and_its_stream_goes_on(app):
    token = app.share()
    replaced, stream = app.stream(token), app.stream(token)
    app.tell(app.call(token, era="sse"), "cancel")
    app.tell(replaced, "cancel")
    assert (app.questions, app.activity, stream.end) == ([], [["write", "cancelled", "not_run"]], None)


def test_a_session_that_another_took_over_withdraws_its_questions(app):
    app.call(app.share())
    app.frame({"t": "replaced", "rev": 2**50})
    assert (app.state, app.questions, app.runs) == ("closed", [], [])


def test_a_half_sent_reply_outlives_its_deadline_while_the_front_asks_for_it(app):
    call = app.request(app.share("full"), "tools/call", {"name": "write"}, ttl=1000)
    app.respond(result={"text": "a" * MAX_CHUNK * (WINDOW + 8)})
    for chunks in range(1, 12):
        app.pass_time(10)
        app.tell(call, "ack", n=chunks)
    assert (call.end, call.refusal) == ("ok", None)


def test_both_languages_have_the_same_files():
    root = Path(__file__).parents[2]
    for folder in ("wire", "gate"):
        python = {path.stem for path in (root / "pagewire" / folder).glob("[!_]*.py")}
        # Only the shell gives a host a share after OAuth, and a page's batches are in its chunk for HTTPS.
        python -= {"grants", "batches"}
        assert python == {path.stem for path in (root / "page_script/src" / folder).glob("*.ts")}
