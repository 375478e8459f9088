"""Loading, checking and describing an adapter."""

import json

import pytest

from pagewire.adapters import MAX_BYTES, AdapterError, check, describe, describe_access, dump, literal, load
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_loads_however_it_was_saved(encoding):
    named = EXAMPLE | {"name": "员工"}
    assert load(dump(named).decode().replace("\n", "\r\n").encode(encoding)) == named


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "line 1, column 1"),
        (b'{\n"a": 1,\n}', "line [23]"),
        ('{"name": "员工"}'.encode("gbk"), "save it as UTF-8"),
        (b'{"a": 1, "a": 2}', '"a" twice'),
        (b"[NaN]", "NaN"),
        (b"[1e999]", "exactly"),
        (b"[0.10000000000000000555]", "exactly"),
        (b"[]", "must be of type"),
        (b"[" * 40 + b"]" * 40, "nested"),
        (b"[" * 100_000, "nested"),
        (b" " * (MAX_BYTES + 1), "1 MiB"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_adapter_gets_its_cause(data, said):
    with pytest.raises(AdapterError, match=said):
        load(data)


def test_a_literal_holds_no_name():
    assert not check(one(GET | {"query": {"q": literal("{a} {{b}} { c }")}}))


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
