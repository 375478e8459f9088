"""Any run of hosts, answers, revocations, sleeps, reloads and lost connections goes alike in both languages."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.twins.driver import INIT, TOOLS, Driver

REPLIES = [
    {"result": {"capabilities": {"tools": {"listChanged": True}}, "tools": list(TOOLS.values())}},
    {"result": {"isError": True}},
    {"result": {"resultType": "input_required", "requestState": "s"}},
    {"result": {"resultType": "input_required"}},
    {"error": {"code": -32603, "message": "No.", "data": "text"}},
]
NEWS = [
    {"method": "notifications/tools/list_changed"},
    {"method": "notifications/message", "params": {"data": "a"}},
    {"method": "notifications/cancelled", "params": {"requestId": "q"}},
    {"method": "notifications/subscriptions/acknowledged", "params": {"notifications": {"toolsListChanged": True}}},
    {"method": "elicitation/create", "id": "q"},
]
REQUESTS = [
    ("tools/list", {}),
    ("initialize", INIT),
    ("resources/read", {"uri": "a://b"}),
    ("resources/subscribe", {"uri": "a://b"}),
    ("logging/setLevel", {"level": "info"}),
    ("subscriptions/listen", {}),
    ("acme/erase", {}),
]
POLICIES = [{}, {"access": "ask"}, {"access": "read"}, {"deny": ["w*"]}, {"ask": ["*"]}, {"life": 120}]
ERAS = ["modern", "legacy", "sse"]


def step(app, tokens, name, choice):
    def pick(options):
        return choice.choice(list(options))

    token, exchanges = pick(tokens), list(app.exchanges.values())
    app.by = pick([None, None, 1, app.written + 20_000])
    if name == "call":
        app.call(token, pick(["write", "write", "look", "absent"]), pick(ERAS), _meta={"progressToken": 1})
    elif name == "request":
        app.request(token, *pick(REQUESTS), pick(ERAS), idle=pick([0, 30_000]), again=pick([False, True]))
    elif name == "stream":
        app.stream(token, pick(ERAS[1:]), idle=pick([0, 30_000]))
    elif name == "end":
        app.send({"kind": pick(["stop", "close"]), "token": token, "host": "host", "channel": "http"})
    elif name == "pair":
        app.pair(token)
    elif name == "continue" and (asked := [each for each in exchanges if "requestState" in str(each.messages[-1:])]):
        app.call(token, requestState=pick(asked).messages[-1].get("result", {}).get("requestState", "made up"))
    elif name == "notify" and exchanges:
        message = pick(
            [{"method": "notifications/cancelled", "params": {"requestId": len(exchanges) - 1}}, {"id": 2**29}]
        )
        app.send({"kind": "legacy", "token": token, "channel": "http", "init": INIT}, {"jsonrpc": "2.0"} | message)
    elif name == "front" and exchanges:
        kind, fields = pick([("cancel", {}), ("ack", {"n": 0, "probe": True}), ("req", {"i": 0, "of": 1})])
        app.tell(pick(exchanges), kind, **fields)
    elif name == "lease" and (asking := [each for each in exchanges if each.since]):
        app.tell(exchange := pick(asking), "ack", n=0, echo=0, until=exchange.since + 2000)
    elif name == "respond" and app.unanswered:
        app.respond(pick(range(len(app.unanswered))), **pick(REPLIES))
    elif name == "news" and app.unanswered:
        channel, request = pick(app.unanswered)
        app.do("deliver", channel, {"jsonrpc": "2.0"} | pick(NEWS), pick([None, request["id"]]))
    elif name == "answer" and app.questions:
        app.do("answer", pick(range(len(app.questions))), pick(["once", "once", "always", "deny"]))
    elif name == "user":
        commands = [["stop"], ["pause", True], ["pause", False], ["pause", False], ["wake"]]
        app.do(*pick(commands + ([["revoke", token], ["extend", token, 30]] if token in app.shares else [])))
    elif name == "tools":
        app.do("tools", pick([TOOLS, TOOLS | {"write": {"name": "write", "title": "New"}}, {}]))
    elif name == "policy":
        # One call at a time waits for it, as the languages may wake several in different orders.
        app.set_policy(told=False, **pick(POLICIES))
        app.call(token, pick(["write", "look"]))
        app.heartbeat()
    elif name == "time":
        pick([app.wait, app.sleep, app.pass_time])(pick([1, 5, 30, 60, 100]))
    elif name == "network":
        pick([app.reload, app.connect, app.connect, lambda: app.socket and app.do("closed")])()


COMMON = ["call", "request", "respond", "answer", "lease"]
RARE = ["stream", "end", "pair", "continue", "notify", "front", "news", "user", "tools", "time", "network", "policy"]


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(st.lists(st.sampled_from(COMMON * 3 + RARE), min_size=25, max_size=60), st.randoms(use_true_random=True))
def test_both_languages_agree_and_every_fate_is_true(twins, names, choice):
    app = Driver(twins)
    app.connect()
    read, ask, full = app.share("read"), app.share("ask", 200), app.share("full")
    for name in names:
        step(app, [read, ask, ask, ask, full, full], name, choice)

    runs = Counter(run["id"] for run in app.runs)
    assert set(runs.values()) <= {1}
    for exchange in app.exchanges.values():
        if exchange.last and exchange.request and exchange.request.get("method") == "tools/call":
            fate, ran = exchange.last.get("fate"), exchange.request["id"] in runs
            assert fate != ("not_run" if ran else "ran")
    assert ["logged"] not in app.events
