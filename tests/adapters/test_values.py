"""A value arrives as it was given and only in its own place, or the call is refused."""

import asyncio
import json
import re

import pytest

from tests.adapters.pages import EDIT, OPTIONAL, SAVED, TEXT, adapter, call, data, tool, writes

pytestmark = pytest.mark.full

LONG = 9007199254740993
JSON = {"Content-Type": "application/json", "Accept": "application/json"}
OBJECT = {"type": "object", "optional": True}


def post(**parts):
    return {"send": "POST", "path": "save"} | parts


async def test_an_argument_that_would_be_dropped_or_bring_structure_is_refused(app, use):
    joined = {"all": {"value": "{tags}", "join": ","}}
    _, host = await use(
        adapter(
            body=tool(post(json={"...": "{a}"}), a=OBJECT),
            change=tool(post(json={"...": ["{record}", "{a}"]}), record=OBJECT, a=OBJECT),
            find=tool({"get": "find", "query": {"...": "{a}"}}, a=OBJECT),
            join=tool(post(form={"tags": "{all}"}), values=joined, tags=TEXT | {"list": True}),
            upload=tool(post(file="{a}"), a={"type": "file"}),
        )
    )
    app.requests.clear()
    for name, arguments, said in [
        ("body", {"a": {"owner": {"name": "a", "text": "b", "role": {"admin": True}}}}, "plain values"),
        ("body", {"a": {"list": ["\ud800"]}}, "half a character"),
        ("change", {"a": {"admin": True}}, "record"),
        ("find", {"a": {"due": None}}, '"due"'),
        ("find", {"a": {"due": []}}, '"due"'),
        ("find", {"a": {"@action": "logout"}}, "only reads"),
        ("find", {"a": {"action": "delete", "id": 7}}, "only reads"),
        ("find", {"a": {"_method": "PUT"}}, "_method"),
        ("join", {"tags": ["a", "b,c"]}, '"b,c"'),
        ("upload", {"a": {"name": "a", "text": "_method=DELETE", "type": "application/x-www-form-urlencoded"}}, "type"),
    ]:
        body = json.dumps(host.body("tools/call", {"name": name, "arguments": arguments}))
        answer = await host.http.post(host.url, content=body, headers=host.headers_for(json.loads(body)) | JSON)
        result = answer.json()["result"]
        assert result["_meta"]["pagewire/fate"] == "not_run" and said in result["content"][0]["text"], arguments
    assert not app.requests
    app.routes["GET /find"] = data([])
    assert await call(host, "find", a={"status": "delete", "q": "logout"}) == ("[]", None)


async def test_a_long_number_reaches_every_place(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save": SAVED, f"POST /save/{LONG}": data({"ok": True})}
    app.routes["GET /record"] = data({"city": LONG})
    everywhere = tool(
        {"get": "record", "take": {"more": {"json": ""}, "n": {"json": "/city"}}},
        {"get": "edit"},
        {"submit": "#edit", "fields": {"name": "{n}", "...": "{more}"}, "extra": {"n": "{n}"}},
        post(path="save/{n}", query={"n": "{n}"}, headers={"X-N": "{n}"}, json={"n": "{n}", "...": "{more}"}),
        id={"type": "integer", "maximum": 2**63},
    )
    _, host = await use(adapter(put=everywhere))
    assert (await host.tools())["put"]["inputSchema"]["properties"]["id"]["maximum"] == pytest.approx(2**63)
    text, fate = await call(host, "put", id=LONG)
    assert fate == "not_run" and "too large to be exact" in text
    text, fate = await call(host, "put", id=1)
    assert fate is None, text
    form, sent = writes(app)
    assert {form.form["name"], form.form["city"], form.form["n"], sent.headers["X-N"], sent.query[2:]} == {str(LONG)}
    assert json.loads(sent.body) == {"n": LONG, "city": LONG}


async def test_rows_keep_repeated_cells_and_a_pick_obeys_each_condition(app, use):
    app.routes["GET /list"] = "<table><tr><th>Ann<td>5<td>5<td>7<tr><th>Bob<td>1<td>2<td>3</table>"
    named = {"select": "th", "equals": "{name}"}
    results = {
        "cells": {"rows": "tr", "select": "td"},
        "other": {"rows": "tr", "where": [named | {"absent": True}], "select": "th"},
        "both": {"rows": "tr", "where": [named, {"select": "[id='{id}']"}], "select": "th", "optional": True},
        "changed": {"rows": "tr", "fields": {"name": {"select": ".name"}}},
    }
    tools = {name: tool({"get": "list"}, result=one, name=TEXT, id=OPTIONAL) for name, one in results.items()}
    _, host = await use(adapter(**tools))
    found = [await host.text(name, name="Ann") for name in results]
    assert found[:3] == ['[["5","5","7"],["1","2","3"]]', "Bob", "Nothing was found."]
    assert "does not fit the app" in found[3]


async def test_an_objects_plain_members_are_items_with_their_keys(app, use):
    app.routes["GET /ids"] = data({"1": "Acme", "2": "Globex"})
    key = {"items": "", "where": [{"json": "/value", "equals": "{name}"}], "json": "/key"}
    _, host = await use(adapter(find=tool({"get": "ids"}, result=key, name=TEXT)))
    assert await call(host, "find", name="Globex") == ("2", None)


async def test_an_approval_shows_the_values_that_go_beside_the_form(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save/seven": SAVED}
    step = {"submit": "#edit", "path": "save/{id}", "query": {"to": "{to}"}, "headers": {"X-Mode": "{mode}"}}
    page, host = await use(adapter(save=tool({"get": "edit"}, step, id=TEXT, to=TEXT, mode=TEXT)), "ask")
    calling = asyncio.create_task(call(host, "save", id="seven", to="everyone", mode="loudly"))
    allow = page.get_by_role("button", name=re.compile("^Allow( once)?$"))
    await allow.wait_for()
    assert [await page.get_by_text(value).count() for value in ("seven", "everyone", "loudly")] == [1, 1, 1]
    await allow.click()
    assert (await calling)[1] is None
