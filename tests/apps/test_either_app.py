"""What holds alike for a page and for a Python program."""

import asyncio
import json
from urllib.parse import urljoin, urlsplit

import httpx2
import pytest
from mcp import Client

from pagewire.wire.limits import MAX_REQUEST, MAX_RESULT
from tests.apps.kinds import app_of, logged
from tests.support.host import ERAS, Host, eventually, messages_in, plain_host, text_of
from tests.support.processes import relay_process

pytestmark = pytest.mark.parametrize("kind", ["page", "python"])
each_era = pytest.mark.parametrize("era", ERAS)


@pytest.fixture
async def app(kind, relay, context, site):
    async with app_of(kind, relay, context, site) as running:
        yield running


async def hanging(app, host):
    call = asyncio.create_task(host.call("hang"))
    await eventually(lambda: logged(app, "started"))
    return call


@each_era
async def test_the_official_client_lists_and_calls(app, era):
    async with Client(await app.share(), mode=era) as client:
        assert {"look", "write"} < {tool.name for tool in (await client.list_tools()).tools}
        assert (await client.call_tool("write", {"note": "深圳"})).content[0].text == "wrote 深圳"
    assert await app.log() == ["深圳"]
    assert await app.activity() == [["write", "ok"]]


async def test_a_request_of_4_mib_crosses_and_one_byte_more_fails_alone(app):
    async with plain_host(await app.share()) as host:
        body = host.body("tools/call", {"name": "size", "arguments": {"text": ""}})
        room = MAX_REQUEST - len(json.dumps(body))
        text = body["params"]["arguments"]["text"] = "".join(map(str, range(room // 5)))[:room]
        assert len(json.dumps(body)) == MAX_REQUEST
        assert text_of(messages_in(await host.send(body))[-1]["result"]) == f"{room} {text[-20:]}"
        body["params"]["arguments"]["text"] += "x"
        assert "4 MiB" in (await host.send(body)).text
        assert text_of(await host.call("look")) == "seen"


async def test_a_result_of_16_mib_crosses_and_one_byte_more_fails_alone(app):
    unit = "深圳😀abc"
    async with plain_host(await app.share()) as host:
        empty = await host.post("tools/call", name="repeat", arguments={"unit": unit, "times": 0, "tail": "!"})
        times, rest = divmod(MAX_RESULT - len(empty.content) + 1, len(unit.encode()))
        full = await host.post(
            "tools/call", name="repeat", arguments={"unit": unit, "times": times, "tail": "!" * rest}
        )
        [reply] = messages_in(full)
        assert len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode()) == MAX_RESULT
        assert text_of(reply["result"]) == unit * times + "!" * rest

        over, beside = await asyncio.gather(
            host.call("repeat", unit=unit, times=times, tail="!" * (rest + 1)), host.call("look")
        )
        assert over["isError"]
        assert "16 MiB" in text_of(over)
        assert text_of(beside) == "seen"


@each_era
async def test_revoking_cancels_calls_ends_streams_and_turns_the_token_away(app, era):
    async with plain_host(await app.share(), era) as host, host.stream() as stream:
        call = await hanging(app, host)
        await app.revoke()
        assert "revoked" in text_of(await call)
        assert all(
            "method" not in message or "list_changed" in message["method"] for message in [m async for m in stream]
        )
        assert (await host.post("tools/list")).status_code == 404
    await eventually(lambda: logged(app, "cancelled"))


async def test_a_param_header_must_mirror_its_argument(app):
    async def post(city, header):
        body = host.body("tools/call", {"name": "route", "arguments": {"city": city}})
        headers = host.headers_for(body) | ({"Mcp-Param-City": header} if header else {})
        return await host.http.post(host.url, json=body, headers=headers)

    async with plain_host(await app.share()) as host:
        for city, header in (("Oslo", "Oslo"), ("深圳", "=?base64?5rex5Zyz?=")):
            assert text_of((await post(city, header)).json()["result"]) == f"to {city}"
        for header in (None, "Rome", "=?base64?not base64?="):
            refusal = await post("Oslo", header)
            assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, -32020)


@pytest.mark.full
async def test_a_share_ends_at_its_expiry(app):
    async with plain_host(await app.share(seconds=3)) as host:
        assert "expired" in text_of(await host.call("hang"))
        assert (await host.post("tools/list")).status_code == 404


async def test_a_made_up_token_of_a_live_session_gets_404(app):
    url = await app.share()
    async with plain_host(url[: -len("0123456789/mcp")] + "0123456789/mcp") as host:
        assert (await host.post("tools/list")).status_code == 404


@each_era
async def test_a_read_share_lists_and_runs_only_read_only_tools(app, era):
    async with plain_host(await app.share("read"), era) as host:
        assert [tool["name"] for tool in (await host.request("tools/list"))["result"]["tools"]] == ["look"]
        assert text_of(await host.call("look")) == "seen"
        assert "read-only" in text_of(await host.call("write", note="no"))
        assert "write" not in text_of(await host.call("absent"))
        assert "read-only" in (await host.request("acme/erase"))["error"]["message"]
    assert await app.log() == []


@each_era
async def test_an_ask_share_runs_a_write_only_as_the_user_answers(app, era):
    async def answered(note, answer):
        call = asyncio.create_task(host.call("write", note=note))
        assert await eventually(app.questions) == [["write", {"note": note}]]
        await app.answer(answer)
        return text_of(await call)

    async with plain_host(await app.share("ask"), era) as host:
        assert text_of(await host.call("look")) == "seen"
        assert "did not allow" in await answered("a", "deny")
        assert await answered("b", "once") == "wrote b"
        assert await answered("c", "always") == "wrote c"
        assert text_of(await host.call("write", note="d")) == "wrote d"
    async with plain_host(await app.share("ask"), era) as host:
        assert "did not allow" in await answered("e", "deny")
    assert await app.log() == ["b", "c", "d"]


async def test_a_host_that_gives_up_takes_its_question_back(app):
    async with plain_host(await app.share("ask")) as host:
        call = asyncio.create_task(host.call("write", note="late"))
        await eventually(app.questions)
        call.cancel()

        async def withdrawn():
            return not await app.questions()

        await eventually(withdrawn)
    assert await app.activity() == [["write", "cancelled"]]


@each_era
async def test_stop_cancels_running_calls_and_keeps_the_share(app, era):
    async with plain_host(await app.share(), era) as host:
        call = await hanging(app, host)
        await app.stop()
        assert "The user stopped the agent. The call may have run" in text_of(await call)
        await eventually(lambda: logged(app, "cancelled"))
        assert text_of(await host.call("look")) == "seen"


async def test_a_paused_app_lists_but_runs_nothing_until_it_is_resumed(app):
    async with plain_host(await app.share()) as host:
        await app.pause(True)
        assert "paused" in text_of(await host.call("write", note="no"))
        assert (await host.request("tools/list"))["result"]["tools"]
        await app.pause(False)
        await host.call("write", note="yes")
    assert await app.log() == ["yes"]


async def test_a_host_stops_its_own_calls_and_no_others(app):
    url = await app.share()
    async with plain_host(url) as first, plain_host(url) as second:
        first.headers["Pagewire-Host"], second.headers["Pagewire-Host"] = "a" * 22, "b" * 22
        call = await hanging(app, first)
        await second.http.delete(url, headers=second.headers)
        assert await app.log() == ["started"]
        await first.http.delete(url, headers=first.headers)
        assert "stopped" in text_of(await call)


async def test_the_old_sse_transport_cannot_pile_up_calls_without_end(app):
    url = await app.share()
    async with httpx2.AsyncClient(timeout=60) as http, http.stream("GET", f"{url[:-3]}sse") as stream:
        events = (line[6:] async for line in stream.aiter_lines() if line.startswith("data: "))
        host = Host(http, urljoin(url, await anext(events)), "legacy", {})
        await host.post(
            "initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo={"name": "t", "version": "1"}
        )
        await anext(events)
        await host.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        for _ in range(10):
            await host.send([host.body("tools/call", {"name": "hang", "arguments": {}}) for _ in range(100)])
        await host.post("tools/call", name="write", arguments={"note": "no"})
        assert "1000 calls running" in text_of(json.loads(await anext(events))["result"])
    assert "no" not in await app.log()


async def test_a_deleted_legacy_session_stays_ended(app):
    async with plain_host(await app.share(), "legacy") as host:
        assert (await host.http.delete(host.url, headers=host.headers)).is_success
        assert (await host.post("tools/list")).status_code == 404


async def test_a_url_and_a_legacy_session_outlive_a_relay_restart(kind, context, site):
    relay = relay_process()
    address = await relay.__aenter__()
    async with app_of(kind, address, context, site) as app, plain_host(await app.share(), "legacy") as host:
        await relay.__aexit__(None, None, None)
        async with relay_process(port=urlsplit(address).port):
            assert text_of(await host.call("write", note="again")) == "wrote again"
