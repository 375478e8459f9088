"""A call's fate, in the relay's own answers and in its audit log."""

import asyncio
import json

import pytest

from pagewire.wire import jsonrpc
from relay_lambda.front import forwarder
from tests.relay.puppet import Puppet, failed, marks, modern
from tests.support.host import eventually

RESULT = jsonrpc.dumps(jsonrpc.result(1, {}))


def call(request_id):
    return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": {"name": "write"}}


async def audited(relay, app):
    [event] = await eventually(lambda: [event for event in relay.events("call") if event["session"] == app.session])
    return event["outcome"], event["fate"]


@pytest.fixture
async def session(http, puppet):
    opening = asyncio.create_task(http.post(puppet.url, json={"jsonrpc": "2.0", "id": 1, "method": "initialize"}))
    await puppet.answer(await puppet.request())
    return {"mcp-session-id": (await opening).headers["mcp-session-id"]}


@pytest.fixture
async def old_stream(http, usual, puppet, start):
    """The address for POSTs on the 2024-11-05 transport, and the data of the stream's events."""

    async def open_it():
        await puppet.say(await puppet.request(), "res", i=0)

    opened = asyncio.create_task(open_it())
    stream = await start(http.stream("GET", puppet.url.removesuffix("mcp") + "sse"))
    await opened
    data = (line.removeprefix("data: ") async for line in stream.aiter_lines() if line.startswith("data: "))
    return usual.url + await anext(data), data


@pytest.mark.parametrize(
    ("header", "payload", "logged"),
    [
        ({"end": "error", "fate": "not_run"}, RESULT, ("error", "not_run")),
        ({"end": "error", "fate": "ran"}, RESULT, ("error", "ran")),
        ({"end": "error", "fate": "perhaps"}, RESULT, ("error", "unknown")),
        ({"end": "ok", "fate": 7}, RESULT, ("ok", "ran")),
        ({"end": "ok"}, RESULT, ("ok", "ran")),
        ({"end": "denied"}, RESULT, ("denied", "not_run")),
        ({"end": "error"}, RESULT, ("error", "unknown")),
        ({"end": "cancelled"}, RESULT, ("cancelled", "unknown")),
        ({"end": "share"}, RESULT, ("revoked", "unknown")),
        ({"end": "share"}, b"", ("revoked", "not_run")),
        ({"end": "ok"}, b"", ("ok", "unknown")),
    ],
)
async def test_the_log_has_the_apps_fate_or_else_only_what_is_certain(http, usual, puppet, header, payload, logged):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await puppet.say(await puppet.request(), "res", payload, i=0, **header)
    await sent
    assert await audited(usual, puppet) == logged


async def test_a_call_that_its_host_left_is_logged_with_the_fate_that_the_app_then_gives(http, usual, puppet):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await puppet.request()
    sent.cancel()
    await puppet.say((await puppet.expect("cancel"))[0], "res", i=0, end="cancelled", fate="not_run")
    assert await audited(usual, puppet) == ("cancelled", "not_run")


async def test_a_call_that_continues_another_is_never_said_not_to_have_run(http, usual, puppet):
    sent = asyncio.create_task(http.post(puppet.url, **modern(requestState="handle")))
    await puppet.say(await puppet.request(), "no", why="busy")
    assert (failed(await sent), await audited(usual, puppet)) == (("busy", "unknown"), ("busy", "unknown"))


async def test_a_refused_version_or_origin_has_a_fate_beside_its_own_data(http, puppet):
    request = modern(_meta={jsonrpc.VERSION_KEY: "2099-01-01"})
    request["headers"]["mcp-protocol-version"] = "2099-01-01"
    refused = await http.post(puppet.url, **request)
    assert (refused.json()["error"]["data"]["requested"], failed(refused)) == ("2099-01-01", ("invalid", "not_run"))
    foreign = await http.post(puppet.url, json=call(1), headers={"origin": "https://site.example"})
    assert (foreign.status_code, failed(foreign)) == (403, ("invalid", "not_run"))


async def test_each_request_of_a_batch_has_its_own_fate_although_the_share_ends_meanwhile(http, puppet, session):
    sent = asyncio.create_task(http.post(puppet.url, json=[call(1), call(2), call(3)], headers=session))
    requests = {json.loads(each["body"])["id"]: each for each in [await puppet.request() for _ in range(3)]}
    await puppet.answer(requests[1])
    await puppet.say(requests[2], "no", why="lost")
    await puppet.say(requests[3], "res", i=0, end="share")
    ran, *others = sorted((await sent).json(), key=lambda answer: answer["id"])
    assert "isError" not in ran["result"]
    assert list(map(marks, others)) == [("lost", "unknown"), ("closed", "not_run")]


async def test_a_batch_for_a_busy_app_did_not_run(http, puppet, session, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_OPEN", 0)
    refused = await http.post(puppet.url, json=[call(1), call(2)], headers=session)
    assert (refused.status_code, failed(refused)) == (429, ("busy", "not_run"))


async def test_on_the_old_transport_a_failure_goes_on_the_stream(http, puppet, old_stream, monkeypatch):
    endpoint, data = old_stream
    sent = asyncio.create_task(http.post(endpoint, json=call(1)))
    await puppet.say(await puppet.request(), "no", why="lost")
    assert ((await sent).status_code, marks(json.loads(await anext(data)))) == (202, ("lost", "unknown"))

    monkeypatch.setattr(forwarder, "MAX_OPEN", 0)
    assert (await http.post(endpoint, json=call(2))).status_code == 202
    assert marks(json.loads(await anext(data))) == ("busy", "not_run")
    elsewhere = await http.post(endpoint[:-22] + "c" * 22, json=call(3))
    assert (elsewhere.status_code, failed(elsewhere)) == (424, ("busy", "not_run"))


async def test_on_the_old_transport_the_log_cannot_know_a_fate(http, usual, puppet, old_stream):
    sent = asyncio.create_task(http.post(old_stream[0], json=call(1)))
    await puppet.say(await puppet.request(), "res", i=0, end="ok")
    assert ((await sent).status_code, await audited(usual, puppet)) == (202, ("accepted", "unknown"))


async def test_a_fault_in_the_relay_leaves_the_fate_unknown(http, usual, start, monkeypatch):
    app = await start(Puppet(usual.url))
    monkeypatch.setattr(forwarder, "AppRequest", None)
    response = await http.post(app.url, **modern())
    assert (response.status_code, failed(response)) == (500, ("internal", "unknown"))
