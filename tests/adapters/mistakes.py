"""Faulty adapters, each with the place that both checkers must name."""

from tests.adapters.pages import TEXT, adapter, tool

GET = {"get": "a"}


def one(*steps, **parts):
    return adapter(t=tool(*steps, **parts))


def taking(reading, **arguments):
    return one(GET | {"take": {"v": reading}}, **arguments)


STEP = "tools.t.steps[0]"
MISTAKES = [
    ({"version": 1, "name": "x"}, "tools"),
    (adapter({"version": 2, "later": 1}), "version"),
    (adapter({"script": "x"}), "script"),
    (adapter(**{"a b": tool(GET)}), "tools.a b"),
    (adapter(**{"a\n": tool(GET)}), "tools.a\n"),
    (one(), "tools.t.steps"),
    (one({}), STEP),
    (one(GET | {"follow": {}}), STEP),
    (one(GET | {"tak": {}}), f"{STEP}.tak"),
    (one({"send": "POST"}), f"{STEP}.path"),
    (one({"send": "TRACE", "path": "a"}), f"{STEP}.send"),
    (one({"send": "GET", "path": "a", "json": {}}), f"{STEP}.json"),
    (one({"send": "POST", "path": "a", "json": {}, "form": {}}), STEP),
    (one({"send": "DELETE", "path": "a", "writes": False}), f"{STEP}.writes"),
    (one(GET | {"headers": {"a: b": "c"}}), f"{STEP}.headers.a: b"),
    *[
        (one({"get": path}, a=TEXT), f"{STEP}.get")
        for path in ["a?b={a}", "a#{a}", "//{a}/", "https://{a}/", "https://x{a}", "{a}:x", "\\\\{a}", " /{a}", "a\n"]
    ],
    (one({"get": "{id}"}), f"{STEP}.get"),
    (one({"get": "{v}", "take": {"v": {}}}), f"{STEP}.get"),
    (one({"send": "PUT", "path": "a", "json": {"a": [{"b": "{c}"}]}}), f"{STEP}.json.a[0].b"),
    (one(GET | {"when": "x"}), f"{STEP}.when"),
    (one({"submit": "form"}), STEP),
    (one(GET, {"submit": "form", "from": "x"}), "tools.t.steps[1].from"),
    (one(GET | {"name": "a"}, GET | {"name": "a"}), "tools.t.steps[1].name"),
    (one(GET, {"follow": {"value": "{a}"}}, a=TEXT), "tools.t.steps[1].follow.value"),
    (one(GET, {"follow": {"select": "a", "default": "{a}"}}, a=TEXT), "tools.t.steps[1].follow.default"),
    (taking({}, v=TEXT), f"{STEP}.take.v"),
    (taking({"cookie": "a", "now": True}), f"{STEP}.take.v"),
    (taking({"json": "a.b"}), f"{STEP}.take.v.json"),
    (taking({"rows": "tr", "where": [{"equals": "{x}"}]}), f"{STEP}.take.v.where[0].equals"),
    *[(taking({"select": css}), f"{STEP}.take.v.select") for css in ["li:contains(a)", "//a[@id]", "a:first"]],
    (taking({"where": [{}]}), f"{STEP}.take.v"),
    (one(GET, values={"a": {"value": "{a}"}}), "tools.t.values.a.value"),
    (one(GET, result={"fields": {"a": {"cookie": "session"}}}), "tools.t.result.fields.a.cookie"),
    (one(GET, a={"type": "date"}), "tools.t.arguments.a.type"),
    (one(GET, a={"type": "string", "pattern": "(a+)+$"}), "tools.t.arguments.a.pattern"),
    (one(GET, a={"type": "integer", "default": "1"}), "tools.t.arguments.a.default"),
    (one(GET, a={"type": "string", "default": ["a"]}), "tools.t.arguments.a.default"),
    (one(GET, a={"type": "string", "list": True, "default": "a"}), "tools.t.arguments.a.default"),
    (one(GET, a={"type": "integer", "enum": ["1"]}), "tools.t.arguments.a.enum[0]"),
    (taking({"select": "a", "equals": "b"}), f"{STEP}.take.v.equals"),
    (one(GET, result={"fields": {"a": {"contains": "b"}}}), "tools.t.result.fields.a.contains"),
    *[(taking({"now": True, "date": date}), f"{STEP}.take.v.date") for date in ["yyyy-MM-dd", "%Y", "[a"]],
    (adapter({"headers": {"a": "{x}"}}), "headers.a"),
    (adapter({"base": [{"from": "x"}]}), "base[0].from"),
    (adapter({"user": {"step": {"send": "POST", "path": "a"}, "read": {}}}), "user.step"),
]
