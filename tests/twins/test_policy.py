"""What a company's policy and sign-in do to a session, in both languages."""

import pytest

from pagewire.wire.standing import refusal
from pagewire.wire.tokens import digest
from tests.twins.driver import TOOLS

HOURS_8 = 8 * 3600
START = 1_800_000_000


def terms(app, token):
    """The level, and the life from the start, as the relay is told."""
    return app.row["access"][digest(token)], app.row["shares"][digest(token)] - START


def refuse(app, why):
    app.do("frame", refusal(why).pack().decode())


def listed(app, token, tools):
    listing = app.request(token, "tools/list", {})
    app.respond(result={"tools": tools})
    return [tool["name"] for tool in listing.messages[-1]["result"]["tools"]]


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize(("access", "seconds"), [("full", 60), ("ask", HOURS_8 + 1)])
def test_no_share_is_made_above_the_policy(app, access, seconds, told):
    app.set_policy(access="ask", life=HOURS_8, told=told)
    app.do("share", access, seconds)
    app.heartbeat()
    assert (app.shares, app.row["shares"], ["failed", "share"] in app.events) == ([], {}, True)
    assert terms(app, app.share("ask", HOURS_8)) == ("ask", HOURS_8)


@pytest.mark.parametrize("told", [True, False])
def test_extending_never_passes_the_life_that_counts_from_the_share_s_start(app, told):
    app.set_policy()
    token = app.share("ask", 3600)
    app.pass_time(10)
    app.set_policy(life=HOURS_8, told=told)
    app.do("extend", token, HOURS_8)
    app.heartbeat()
    assert (terms(app, token), ["failed", "extend"] in app.events) == (("ask", 3600), True)
    app.do("extend", token, HOURS_8 - 10)
    assert terms(app, token) == ("ask", HOURS_8)


def test_a_tighter_policy_lowers_and_shortens_live_shares_for_good(app):
    token = app.share("full", 7 * 86400)
    app.set_policy(access="ask", life=HOURS_8)
    assert terms(app, token) == ("ask", HOURS_8)
    app.set_policy()
    app.reload()
    app.call(token)
    assert (terms(app, token), len(app.questions), app.runs) == (("ask", HOURS_8), 1, [])


def test_a_reload_does_not_restart_a_share_s_life(app):
    app.set_policy(life=600)
    token = app.share("ask", 100)
    app.pass_time(50)
    app.reload()
    app.do("extend", token, 600)
    assert (terms(app, token), app.events[-1]) == (("ask", 100), ["failed", "extend"])


def test_a_call_that_names_a_newer_policy_waits_for_it(app):
    app.set_policy()
    token = app.share("full")
    app.set_policy(access="read", told=False)
    call = app.call(token)
    assert (call.end, app.runs, bool(app.hello)) == (None, [], True)
    app.connect()
    assert (call.failure, app.runs) == (("read_only", "not_run"), [])


def test_a_call_fails_if_its_policy_never_arrives(app):
    app.set_policy()
    call = app.request(app.share("full"), "tools/call", {"name": "write"}, policy=9)
    for _ in range(11):
        app.wait(1)
        app.connect()
    assert (call.failure, app.runs) == (("unavailable", "not_run"), [])


@pytest.mark.parametrize("access", ["read", "ask", "full"])
@pytest.mark.parametrize(
    ("rules", "tool"),
    [
        ({"deny": ["delete_*"]}, {"name": "Delete_User"}),
        ({"deny": ["delete_*"]}, {"name": "portal__crm__delete_user"}),
        ({"deny": ["crm__*"]}, {"name": "crm__look"}),
        ({"deny": ["*.user"]}, {"name": "crm__erase_user_1a2b3c", "_meta": {"pagewire/inner": "erase.user"}}),
        ({"pageTools": False}, {"name": "wiki__read_page"}),
        ({"pageTools": False}, {"name": "submit_form"}),
    ],
)
def test_a_denied_tool_is_hidden_and_refused_under_any_of_its_names(app, access, rules, tool):
    tool |= {"annotations": {"readOnlyHint": True}}
    app.do("tools", TOOLS | {tool["name"]: tool, "call_tool": tool})
    app.set_policy(**rules)
    token = app.share(access)
    assert listed(app, token, [TOOLS["look"], tool]) == ["look"]
    calls = [app.call(token, name, era) for name in (tool["name"], "call_tool") for era in ("modern", "legacy")]
    assert ([call.failure for call in calls], app.runs, app.questions) == ([("denied", "not_run")] * 4, [], [])
    assert "IT does not allow this tool." in str(calls[0].messages)


def test_a_rule_holds_for_a_tool_that_another_server_s_call_tool_would_run(app):
    app.do("tools", TOOLS | {"hub__call_tool": {"name": "hub__call_tool"}})
    app.set_policy(deny=["erase"], ask=["send"])
    token = app.share("full")
    for given in ({"name": "crm__erase"}, {"name": "inner__call_tool", "arguments": {"name": "crm__erase"}}):
        assert app.call(token, "hub__call_tool", arguments=given).failure == ("denied", "not_run")
    app.call(token, "hub__call_tool", arguments={"name": "crm__send"})
    assert (len(app.questions), app.runs) == (1, [])
    app.call(token, "hub__call_tool", arguments={"name": ["erase"]})
    app.call(token, "write", arguments={"name": "erase"})
    assert len(app.runs) == 2


def test_a_tool_that_cannot_be_looked_up_does_not_pass_a_policy_that_names_tools(app):
    app.set_policy(deny=["erase"])
    assert (app.call(app.share("full"), "absent").failure, app.runs) == (("no_tool", "not_run"), [])


@pytest.mark.parametrize(("access", "tool"), [("full", "write"), ("ask", "write"), ("read", "look")])
def test_an_always_ask_tool_asks_every_time_at_every_level(app, access, tool):
    app.set_policy(ask=[tool])
    token = app.share(access)
    for count in (1, 2):
        call = app.call(token, tool)
        assert (len(app.questions), len(app.runs)) == (1, count - 1)
        app.do("answer", 0, "always")
        app.respond()
        assert call.last["approved"] == "once"


def test_the_last_reply_says_how_a_call_was_approved_and_a_policy_voids_always(app):
    token = app.share("ask")
    free = app.call(token, "look")
    asked = app.call(token)
    app.do("answer", 0, "always")
    covered = app.call(token)
    for _ in range(3):
        app.respond()
    app.set_policy(ask=["write"])
    refused = app.call(token)
    app.do("answer", 0, "deny")
    assert [call.last.get("approved") for call in (free, asked, covered, refused)] == [None, "once", "always", None]


@pytest.mark.parametrize(("rules", "code"), [({"deny": ["write"]}, "denied"), ({"access": "read"}, "read_only")])
def test_a_tighter_policy_takes_back_an_open_question(app, rules, code):
    call = app.call(app.share("ask"))
    app.set_policy(**rules)
    assert (app.questions, call.failure, app.runs) == ([], (code, "not_run"), [])


def test_always_given_to_a_question_that_a_policy_overtook_counts_once(app):
    app.call(token := app.share("ask"))
    app.set_policy(ask=["write"])
    app.do("answer", 0, "always")
    app.set_policy()
    app.call(token)
    assert (len(app.runs), len(app.questions)) == (1, 1)


def test_a_call_that_was_admitted_but_has_not_started_obeys_a_tighter_policy(app):
    # A legacy call waits while its session is rebuilt.
    call = app.call(app.share("full"), era="legacy")
    app.set_policy(access="ask")
    app.respond()
    assert (call.failure, app.runs) == (("denied", "not_run"), [])


def test_hosts_that_listen_hear_that_the_tools_changed(app):
    stream = app.stream(app.share(), "legacy")
    app.set_policy(deny=["write"])
    assert [message["method"] for message in stream.messages] == ["notifications/tools/list_changed"]


def test_a_share_that_the_relay_ended_ends_with_its_calls(app):
    app.set_policy()
    ended, kept = app.share("full"), app.share("full")
    call = app.call(ended)
    app.standing["ended"] = {digest(ended): "revoked"}
    app.heartbeat()
    assert (app.shares, call.failure) == ([kept], ("closed", "unknown"))
    assert "An administrator revoked this share." in str(call.messages)


@pytest.mark.parametrize(("why", "kept"), [("none", 1), ("lapsed", 1), ("disabled", 0), ("blocked", 0)])
def test_a_refused_sign_in_stops_the_link(app, why, kept):
    app.share()
    refuse(app, why)
    app.wait(60)
    assert (app.state, app.socket, len(app.shares)) == ("closed", None, kept)


@pytest.mark.parametrize("relay_notices", [True, False])
def test_shares_never_pass_to_another_person(app, relay_notices):
    app.set_policy()
    app.share()
    app.reload()
    before = app.row["resume"]
    app.standing["person"] = {"id": "bob"}
    if relay_notices:
        refuse(app, "other")
    app.heartbeat()
    assert (app.shares, app.state, app.row["resume"] == before) == ([], "connected", False)
