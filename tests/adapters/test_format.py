"""Loading, checking and describing an adapter."""

import json

import pytest

from pagewire.adapters import MAX_BYTES, AdapterError, check, describe, describe_access, doubts, dump, literal, load
from tests.adapters.mistakes import GET, MISTAKES, one
from tests.adapters.pages import EXAMPLE, TEXT, adapter, tool


def test_each_mistake_is_reported_at_its_place_in_both_languages():
    for faulty, place in MISTAKES:
        [mistake] = check(faulty)
        assert mistake.place == place and mistake.problem.chinese != mistake.problem


@pytest.mark.full
async def test_the_page_rejects_the_same_mistakes_at_the_same_places(app, context):
    page = await context.new_page()
    await page.goto(app.url)
    for faulty, place in MISTAKES:
        text = await page.evaluate("(adapter) => Pagewire.connect({adapter}).catch((error) => error.message)", faulty)
        assert f"cannot be used: {place}" in str(text)


def test_all_mistakes_are_listed_and_a_misspelt_key_gets_a_hint():
    with pytest.raises(AdapterError, match='write "take"') as raised:
        load(dump(one(GET | {"tak": {}}, {"get": 5})))
    assert [mistake.place for mistake in raised.value.mistakes] == ["tools.t.steps[0].tak", "tools.t.steps[1].get"]


def test_mistakes_of_shape_and_of_names_are_listed_together():
    faulty = adapter(a=tool({"submit": "form"}, {"get": "a?b"}, {"get": "{c}"}), b=tool({"get": "{d}", "take": []}))
    places = {"tools.a.steps[0]", "tools.a.steps[1].get", "tools.a.steps[2].get", "tools.b.steps[0].take"}
    assert {mistake.place for mistake in check(faulty)} == places


@pytest.mark.parametrize(
    ("faulty", "hint"),
    [
        (one({"post": "a", "form": {}}), '"send": "POST"'),
        (one({"send": "POST", "path": "a", "body": {}}), '"json"'),
        (one(GET, {"submit": "form", "values": {}}), '"fields"'),
        (one(GET, a={"type": "string", "required": False}), '"optional"'),
        (one(GET, result={"fields": {"a": "h1"}}), '{"select"'),
        (one(GET, result={"equals": "a"}), '"where"'),
    ],
)
def test_a_common_slip_is_one_mistake_that_says_what_to_write(faulty, hint):
    [mistake] = check(faulty)
    assert hint in mistake.problem


def test_what_is_allowed_but_hardly_meant_gets_a_warning():
    query = {"a": "{{a}}", "b": "${b}", "c": "c", "d": "{{d}"}
    step = GET | {"query": query, "headers": {"Referer": "x"}, "status": [200, 302]}
    given = one(step, a=TEXT, b=TEXT, c=TEXT, e=TEXT | {"enum": ["x"], "default": "y"}, result={"value": "{e}"})
    assert not check(given) and not doubts(EXAMPLE)
    assert {doubt.place.removeprefix("tools.t.") for doubt in doubts(given)} == {
        *("arguments.a", "arguments.c", "arguments.e.default"),
        *("steps[0].query.a", "steps[0].query.b", "steps[0].headers.Referer", "steps[0].status[1]"),
    }


def test_css_that_only_looks_like_jquery_is_no_mistake():
    assert not check(one(GET, result={"select": "a:first-child, #f\\:input, [href='/a:last']"}))


def test_a_colon_may_stand_wherever_it_cannot_end_a_scheme():
    assert not check(one(*({"get": path} for path in ["/Special:Search", "./a:b", "https://a.example/v1:find"])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_loads_however_it_was_saved(encoding):
    named = EXAMPLE | {"name": "员工"}
    assert load(dump(named).decode().replace("\n", "\r\n").encode(encoding)) == named


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is empty"),
        (b"```json\n{}\n```", "line 1, column 1.*backticks"),
        (b'{\n"a": 1,\n}', "line [23].*comma"),
        (b"{ // a\n}", "comments"),
        (b"{'a': 1}", "double quotes"),
        (b'{"a": [1e-999]}', r"^a\[0\] is the number"),
        (b"[1e-99999999999999999999, " + b"1" * 5000 + b"]", "exactly.*exactly"),
        ('{"name": "员工"}'.encode("gbk"), "save it as UTF-8"),
        (b'{"b": {"a": 1, "a": 2}}', '^b has the key "a" twice'),
        (b"[NaN]", "NaN"),
        (b"[1e999]", "exactly"),
        (b"[0.10000000000000000555]", "exactly"),
        (b"[]", "must be of type"),
        (b"[" * 40 + b"]" * 40, "nested"),
        (b"[" * 100_000, "nested"),
        (b" " * (MAX_BYTES + 1), "1 MiB"),
    ],
    ids=range(16),
)
def test_a_file_that_is_no_adapter_gets_its_cause(data, said):
    with pytest.raises(AdapterError, match=said):
        load(data)


def test_a_literal_holds_no_name():
    assert not check(one(GET | {"query": {"q": literal("{a} {{b}} { c }")}}))


def test_the_words_show_what_the_adapter_itself_puts_into_a_value():
    first = GET | {"take": {"c": {"json": "", "map": {"1": "admin"}, "default": "root"}}}
    given = one(first, values={"all": {"value": "{to},{b}"}}, b=TEXT | {"default": "me"})
    given["values"] = {"to": {"value": "a@example.com"}}
    [summary] = describe(given)
    assert summary.arguments == ['b (text, by default "me")']
    assert describe_access(given) == ['{to} is made from "a@example.com".']
    for said in ['{all} is made from "{to},{b}".', '{c} is swapped by {"1": "admin"}.', 'by default "root"']:
        assert said in summary.steps[0]


def test_long_shared_headers_are_told_once():
    given = one(*[{"send": "POST", "path": "a"}] * 30) | {"headers": {"X": "long" * 1000}}
    assert "long" not in str(describe(given)) and "long" * 1000 in describe_access(given)[0]


def test_the_words_name_every_request_and_credential():
    send = {"send": "POST", "path": "tasks/{id}", "json": {"...": "{task}", "a": {"b": 1}}, "when": "id"}
    read = {"send": "POST", "path": "search", "writes": False, "take": {"task": {"json": ""}}}
    shared = {"values": {"t": {"cookie": "csrf"}}, "headers": {"X-T": "{t}"}, "user": EXAMPLE["user"]}
    given = adapter(shared, edit=tool(read, send, id=TEXT), find=tool(read))
    edit, find = describe(given)
    assert (edit.only_reads, find.only_reads, edit.arguments) == (False, True, ["id (text)"])
    assert edit.steps == [
        'Sends POST to search, with the headers X-T = "{t}". The adapter says that this only reads.',
        'Sends POST to tasks/{id}, with the data all that is in {task}, a.b = 1; the headers X-T = "{t}". '
        "Only if id is given. This can change data.",
    ]
    assert edit.steps[1].chinese.startswith("发送 POST 请求到 tasks/{id}，带有数据 {task} 的全部现有内容")
    assert describe_access(given) == [
        'Reads the cookie "csrf" as {t}.',
        "To see who is signed in: Opens the app's first page.",
    ]
    assert json.loads(dump(given)) == given
