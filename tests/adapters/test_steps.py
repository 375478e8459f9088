"""Adapters in a browser, against an app whose every request the test sees."""

import asyncio
import json
import re

import pytest

from tests.adapters.pages import (
    EDIT,
    EXAMPLE,
    MORE_TOOLS,
    OPTIONAL,
    SAVED,
    TEXT,
    adapter,
    call,
    connect,
    data,
    tool,
    writes,
)
from tests.forms.server import Reply, redirect
from tests.mcp.talker import talker
from tests.support.bundle import bundle

pytestmark = pytest.mark.full


async def test_the_manuals_example_changes_one_email_in_one_small_call(context, django_app, relay):
    page = await context.new_page()
    await django_app.sign_in(page)
    await page.add_script_tag(url=f"{relay}/pagewire.js")
    before = django_app.snapshot()
    async with talker(await connect(page, EXAMPLE)) as host:
        text, fate = await call(host, "change_email", username="user041", email="adapted@example.com")
        assert fate is None and "was changed successfully" in text and len(text.encode()) < 300
        text, fate = await call(host, "change_email", username="user041", email="a@b")
        assert fate == "ran" and "Enter a valid email address" in text
        text, fate = await call(host, "change_email", username="nobody", email="a@example.com")
        assert fate == "not_run" and 'No entry fits "nobody"' in text
        with django_app.lapsed():
            text, fate = await call(host, "change_email", username="user041", email="b@example.com")
        assert fate == "not_run" and "sign in" in text
    assert django_app.changes(before) == {("auth_user", 41): {"email": "adapted@example.com"}}


async def test_the_manuals_other_tools_search_and_write(app, use):
    app.routes["GET /notes"] = '<ul id="results"><li><a href="/notes/7">Tea</a></ul>'
    app.routes |= {"GET /api/session": data({"csrf": "c5rf"}), "POST /api/notes/7": data({"saved": True})}
    _, host = await use(adapter(**MORE_TOOLS))
    assert json.loads(await host.text("search", text="t")) == [{"title": "Tea", "id": "7"}]
    assert await call(host, "rename", id="7", title="Milk") == ('{"saved": true}', None)
    assert [(one.headers["X-CSRF-Token"], one.body) for one in writes(app)] == [("c5rf", b'{"title":"Milk"}')]


async def test_a_record_keeps_its_other_fields_and_its_long_numbers(app, use):
    record = '{"id":9007199254740993,"price":0.10000000000000000555,"title":"a","tags":[1],"meta":{"x":1,"y":2}}'
    labels = [{"id": 1, "name": "bug"}, {"id": 2, "name": "idea"}, {"id": 3, "name": "twin"}, {"id": 4, "name": "twin"}]
    app.routes |= {"GET /app/tasks/7": data(record), "GET /app/labels": data(labels)}
    app.routes["POST /app/tasks/9007199254740993"] = lambda request: data(request.body.decode())
    ids = {"items": "", "where": [{"json": "/name", "equals": "{labels}"}], "json": "/id"}
    edit = tool(
        {"send": "GET", "path": "tasks/{n}", "take": {"task": {"json": ""}, "id": {"json": "/id"}}},
        {"send": "GET", "path": "labels", "take": {"ids": ids}},
        {
            "send": "POST",
            "path": "tasks/{id}",
            "json": {"...": ["{task}", "{more}"], "title": "{title}", "tags": "{ids}", "meta": {"x": "{x}"}},
        },
        result={"fields": {"id": {"json": "/id"}, "missing": {"json": "/none"}}},
        n={"type": "integer"},
        title=OPTIONAL,
        x=OPTIONAL,
        labels=OPTIONAL | {"list": True},
        more={"type": "object", "optional": True},
    )
    _, host = await use(adapter({"base": ["/app"]}, edit=edit))
    assert await call(host, "edit", n=7) == ('{"id":9007199254740993}', None)
    await call(host, "edit", n=7, title='","id":1,"z":"', labels=["idea", "bug"], x="{title}")
    changed = record.replace('"a"', json.dumps('","id":1,"z":"')).replace("[1]", "[2,1]")
    assert [one.body.decode() for one in writes(app)] == [record, changed.replace('"x":1', '"x":"{title}"')]
    for arguments, said in [
        ({"labels": ["task"]}, '"bug", "idea", "twin"'),
        ({"labels": ["Bug"]}, 'The nearest are "bug".'),
        ({"labels": ["twin"]}, '2 entries fit "twin"'),
        ({"more": {"admin": True}}, 'no field "admin"'),
        ({"more": {"meta": {"x": {}}}}, "plain values"),
    ]:
        text, fate = await call(host, "edit", n=7, **arguments)
        assert fate == "not_run" and said in text
    assert len(writes(app)) == 2


async def test_a_form_is_sent_on_its_present_values_and_a_changed_app_stops_before_the_write(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save": SAVED}
    save = tool(
        {"get": "edit", "expect": [{"select": "title", "equals": "Ann"}]},
        {"submit": "#edit", "fields": {"Name": "{name}", "city": "{city}"}, "extra": {"team": "9", "ids": [1, 2]}},
        name=TEXT,
        city=OPTIONAL,
    )
    _, host = await use(adapter(save=save))
    assert await call(host, "save", name="安") == ("Saved.\nPage: /save", None)
    kept = [("name", "安"), ("city", "Oslo"), ("csrf", "t0ken-of-the-form"), ("team", "9"), ("ids", "1"), ("ids", "2")]
    assert [one.pairs for one in writes(app)] == [kept]
    for old, new, step in [(">Ann<", ">Bob<", 1), ('id="edit"', "", 2), ('name="city"', 'name="town"', 2)]:
        app.routes["GET /edit"] = EDIT.replace(old, new)
        text, fate = await call(host, "save", name="x", city="y")
        assert fate == "not_run" and re.match(rf"Step {step} \(.*\) does not fit the app", text)
    assert len(writes(app)) == 1


async def test_values_are_found_converted_and_made_afresh(app, use):
    rows = "".join(f'<tr><td><a href="item/{n}?v=a%20b">Item {n}</a><td>{n % 2}' for n in range(60))
    app.routes |= {"GET /list": f"{EDIT}<table>{rows}</table><script>var c = {{key: 'abc'}}</script>"}
    app.routes |= {"GET /old": redirect("/list?page=3"), "POST /put": data({"ok": True})}
    row = {"rows": "tr", "where": [{"select": "a", "equals": "Item 7"}], "select": "a", "attribute": "href"}
    take = {
        "id": row | {"segment": -1, "as": "number"},
        "v": row | {"parameter": "v"},
        "page": {"address": True, "parameter": "page"},
        "key": {"select": "script", "after": "key: '", "before": "'"},
        "city": {"value": "{town}", "default": "{v}"},
        "team": {"select": "#edit", "field": "team", "map": {"1": "red"}},
        "day": {"value": "{due}", "date": "D/MM/YY [at] h A"},
        "joined": {"value": "{tags}", "join": ","},
        "once": {"nonce": "uuid"},
        "year": {"now": True, "date": "YYYY"},
    }
    fields = {name: f"{{{name}}}" for name in [*take, "upload"]}
    put = tool(
        {"get": "old", "take": take},
        {"send": "POST", "path": "put", "json": fields, "when": "tags"},
        {"send": "POST", "path": "put", "multipart": {"f": "{upload}", "n": "{once}"}, "when": "upload"},
        town=OPTIONAL,
        due=OPTIONAL,
        tags=OPTIONAL | {"list": True},
        upload={"type": "file", "optional": True},
    )
    odd = {"rows": "tr", "where": [{"select": "td + td", "equals": "{odd}"}], "all": True, "limit": 2}
    found = tool({"get": "list"}, result=odd | {"fields": {"name": {"select": "a"}}}, odd=OPTIONAL)
    _, host = await use(adapter(put=put, find=found))
    assert (await call(host, "put", due="2030-01-05T14:30", tags=["a", "b"]))[1] is None
    sent = json.loads(writes(app)[0].body)
    assert re.fullmatch(r"[\da-f-]{36} 2\d{3}", f"{sent['once']} {sent.pop('year')}")
    assert list(sent.values())[:-1] == [7, "a b", "3", "abc", "a b", "red", "5/01/30 at 2 PM", "a,b"]
    await call(host, "put", upload={"name": "a.bin", "base64": "AP8="})
    [_, upload] = writes(app)
    assert b'filename="a.bin"' in upload.body and b"\r\n\x00\xff\r\n" in upload.body
    assert sent["once"].encode() not in upload.body
    text, fate = await call(host, "put", due="2030-02-30", tags=["a"])
    assert fate == "not_run" and "is not a date" in text
    listed = [{"name": "Item 1"}, {"name": "Item 3"}, "[28 more are left out.]"]
    assert json.loads(await host.text("find", odd="1")) == listed
    assert "58 more" in await host.text("find")


async def test_a_tool_only_reads_if_every_step_does_and_its_digest_follows_its_steps(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save": SAVED}
    tools = {
        "reads": tool({"get": "edit"}),
        "acts": tool({"get": "edit"}, {"get": "delete", "writes": True}),
        "posts": tool({"get": "edit"}, {"submit": "form"}),
        "claims": tool({"get": "edit"}, {"submit": "form", "writes": False}),
    }
    page, host = await use(adapter(**tools))
    listed = await host.tools()
    assert [one["annotations"]["readOnlyHint"] for one in listed.values()] == [True, False, False, True]
    assert (await call(host, "claims"))[1] == "not_run" and not writes(app)
    digests = [listed["posts"]["_meta"]["pagewire/steps"]]
    for changed in [
        adapter(**tools, other=tools["acts"]),
        adapter({"base": ["/b"]}, **tools),
        adapter(posts=tools["acts"]),
    ]:
        await connect(page, changed)
        digests.append((await host.tools())["posts"]["_meta"]["pagewire/steps"])
    assert digests[0] == digests[1] and len(set(digests)) == 3


async def test_an_approval_shows_the_record_and_binds_it(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save": SAVED}
    save = tool({"get": "edit"}, {"submit": "#edit", "fields": {"city": "{city}"}}, city=TEXT)
    page, host = await use(adapter(save=save), "ask")
    for city, fate in [("Oslo", None), ("Rome", "not_run")]:
        calling = asyncio.create_task(call(host, "save", city="Bern"))
        await page.get_by_text("Oslo").wait_for()
        app.routes["GET /edit"] = EDIT.replace("Oslo", city)
        await page.get_by_role("button", name=re.compile("^Allow( once)?$")).click()
        assert (await calling)[1] == fate
    assert [one.form["city"] for one in writes(app)] == ["Bern"]


async def test_a_link_in_the_app_cannot_lead_a_step_out_of_it(app, use):
    app.routes["GET /list"] = f'<a href="//localhost:{app.server_port}/elsewhere">Next</a>'
    _, host = await use(adapter(go=tool({"get": "list"}, {"follow": {"select": "a", "attribute": "href"}})))
    text, fate = await call(host, "go")
    assert fate == "not_run" and "outside the app" in text and app.requests[-1].path == "/list"


async def test_an_argument_cannot_turn_a_read_into_an_action_or_a_sign_out(app, use):
    app.routes |= {
        "GET /list": '<a href="/7">Open</a><a href="/7/delete">Bin</a><a href="/logout">Go</a>',
        "GET /7": "7",
    }
    link = {"rows": "a", "where": [{"equals": "{name}"}], "attribute": "href"}
    tools = {"link": tool({"get": "list"}, {"follow": link}, name=TEXT), "page": tool({"get": "{name}"}, name=TEXT)}
    _, host = await use(adapter(**tools))
    assert await call(host, "link", name="Open") == await call(host, "page", name="7") == ("7", None)
    for name, argument in [("link", "Bin"), ("link", "Go"), ("page", "logout")]:
        text, fate = await call(host, name, name=argument)
        assert fate == "not_run" and "only reads" in text
    assert not {"/7/delete", "/logout"} & {request.path for request in app.requests}


async def test_a_row_is_picked_from_ten_thousand_and_a_result_stays_bounded(app, use):
    rows = "".join(f"<tr><td>{n}<td>Name {n} {'x' * 400}" for n in range(10_000))
    app.routes["GET /list"] = f"<table>{rows}</table>"
    row = {"rows": "tr", "where": [{"select": "td:first-child", "equals": "{n}"}], "select": "td + td", "before": " x"}
    tools = {
        "one": tool({"get": "list"}, result=row, n=TEXT),
        "all": tool({"get": "list"}),
        "gone": tool({"get": ""}, result={"fields": {"name": {"select": "h1"}}}),
    }
    _, host = await use(adapter(**tools))
    assert await call(host, "one", n="9999") == ("Name 9999", None)
    text, fate = await call(host, "one", n="none")
    assert fate == "not_run" and "9985 more" in text and len(text) < 300
    assert 40_000 < len(await host.text("all")) < 50_100
    assert "does not fit the app" in (await call(host, "gone"))[0]


async def test_an_adapter_loads_from_an_address_and_a_faulty_one_is_rejected_with_its_place(app, context):
    good = json.dumps(adapter(one=tool({"get": ""})), indent=1).replace("\n", "\r\n")
    app.routes |= {
        "GET /bom.json": Reply(good.encode("utf-8-sig"), type="application/json"),
        "GET /wide.json": Reply(good.encode("utf-16"), type="application/json"),
        "GET /twice.json": data(good.replace('"get": ""', '"get": "}", "g\\u0065t": ""')),
        "GET /bad.json": data(adapter(one=tool({"get": "{id}"}))),
    }
    page = await context.new_page()
    await page.goto(app.url)
    for address in ["/bom.json", "/wide.json"]:
        async with talker(await connect(page, address)) as host:
            assert list(await host.tools()) == ["one"]
    faults = {
        "/bad.json": r"tools\.one\.steps\[0\]\.get uses",
        "/twice.json": "twice",
        "/none": "404",
        "/": "a web page",
    }
    for given, said in faults.items():
        with pytest.raises(Exception, match=said):
            await connect(page, given)


async def test_hostile_values_stay_in_their_places(context, app):
    page = await context.new_page()
    await page.goto(app.url)
    await page.add_script_tag(content=bundle("tests/adapters/escaping.js"))
    accepted = await page.evaluate("checkEscaping()")
    assert list(accepted) == ["path", "query", "header", "selector", "pointer", "json"]
    assert min(accepted.values()) > 100


async def test_a_date_is_written_in_the_browsers_zone_or_in_utc_and_never_moved(app, browser):
    formats = {"a": {"date": "YYYY-MM-DD[T]HH:mmZ"}, "b": {"date": "D MMM HH:mm", "utc": True}, "c": {"date": "X"}}
    values = {name: {"value": "{at}"} | rule for name, rule in formats.items()}
    dated = tool({"get": "", "query": {name: f"{{{name}}}" for name in values}}, values=values, at=TEXT)
    async with await browser.new_context(timezone_id="America/New_York") as context:
        page = await context.new_page()
        await page.goto(app.url)
        async with talker(await connect(page, adapter(dated=dated))) as host:
            for given, sent in [
                ("2030-01-31", ["2030-01-31T00:00-05:00", "31 Jan 05:00", "1896066000"]),
                ("2030-07-01 23:30", ["2030-07-01T23:30-04:00", "2 Jul 03:30", "1909193400"]),
                ("2030-07-02T11:30:00.0+0800", ["2030-07-01T23:30-04:00", "2 Jul 03:30", "1909193400"]),
            ]:
                assert (await call(host, "dated", at=given))[1] is None
                assert list(app.requests[-1].form.values()) == sent
            # Summer time skips the first.
            for given in ["2030-03-10T02:30", "2030-04-31", "2030-01-01T24:00", "01/02/2030", ""]:
                assert "is not a date" in (await call(host, "dated", at=given))[0]


async def test_edits_of_one_record_at_once_keep_each_others_changes(app, use):
    record = dict.fromkeys("abcd", "old")
    app.routes["GET /record"] = lambda request: data(record)
    app.routes["POST /record"] = lambda request: record.update(json.loads(request.body)) or data({"ok": True})
    edit = tool(
        {"send": "GET", "path": "record", "take": {"record": {"json": ""}}},
        {"send": "POST", "path": "record", "json": {"...": ["{record}", "{changes}"]}},
        changes={"type": "object"},
    )
    _, host = await use(adapter(edit=edit))
    await asyncio.gather(*(call(host, "edit", changes={name: "new"}) for name in "abcd"))
    assert record == dict.fromkeys("abcd", "new")
