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
