"""Whose word the audit log takes."""

import asyncio

import pytest

from tests.relay.puppet import Puppet, modern
from tests.support.host import eventually

CLAIM = {"origin": "https://trips.example", "user": "manager"}


@pytest.mark.parametrize(
    ("origin", "claim", "logged"),
    [
        (None, CLAIM, ("https://trips.example", "manager")),
        (None, {"origin": "o" * 500, "user": ["manager"]}, ("o" * 128, None)),
        (None, {"origin": 7, "user": "manager"}, (None, "employee")),
        ("http://localhost:1", CLAIM, ("http://localhost:1", "employee")),
    ],
)
async def test_only_an_app_with_no_origin_can_name_the_page_of_a_call(http, usual, start, origin, claim, logged):
    app = await start(Puppet(usual.url, origin=origin, user="employee"))
    sent = asyncio.create_task(http.post(app.url, **modern()))
    await app.say(await app.request(), "res", b'{"jsonrpc":"2.0","id":1,"result":{}}', i=0, end="ok", **claim)
    await sent
    [event] = await eventually(lambda: [event for event in usual.events("call") if event["session"] == app.session])
    assert (event["origin"], event["user"]) == logged
    assert (event.get("app_origin"), event.get("app_user")) == (tuple(claim.values()) if origin else (None, None))


@pytest.mark.parametrize(
    ("name", "arguments", "logged"),
    [
        ("call_tool", {"name": "mail__send"}, ("mail__send", "call_tool")),
        ("hub__call_tool", {"name": "mail__send"}, ("hub__mail__send", "hub__call_tool")),
        (
            "call_tool",
            {"name": "hub__call_tool", "arguments": {"name": "mail__send"}},
            ("hub__mail__send", "call_tool"),
        ),
        ("call_tool", {"name": 7}, ("call_tool", None)),
        ("rename", {"name": "private"}, ("rename", None)),
    ],
)
async def test_a_call_through_call_tool_is_logged_as_the_tool_that_it_names(
    http, usual, start, name, arguments, logged
):
    app = await start(Puppet(usual.url))
    sent = asyncio.create_task(http.post(app.url, **modern(name=name, arguments=arguments)))
    await app.say(await app.request(), "res", b'{"jsonrpc":"2.0","id":1,"result":{}}', i=0, end="ok")
    await sent
    [event] = await eventually(lambda: [event for event in usual.events("call") if event["session"] == app.session])
    assert (event["tool"], event.get("via")) == logged
