"""Each limit is named, and refuses one call or one peer alone."""

import asyncio
import contextlib
import json

import pytest

from pagewire.wire.frames import split
from pagewire.wire.limits import MAX_CHUNK, MAX_DEPTH, MAX_REQUEST, MAX_RESULT, WINDOW
from relay_lambda.front import forwarder
from relay_lambda.front.directory import LARGE_REPLIES
from tests.relay.puppet import Puppet, failed, modern, said
from tests.support.host import eventually


def sized(size):
    request = modern(name="size", arguments={"text": ""})
    spare = size - len(json.dumps(request["json"]))
    request["json"]["params"]["arguments"]["text"] = "x" * spare
    return spare, {"content": json.dumps(request["json"]), "headers": request["headers"]}


async def test_a_request_of_4_mib_crosses_and_one_byte_more_fails_as_a_tool_error(http, url):
    length, request = sized(MAX_REQUEST)
    assert said(await http.post(url, **request)).startswith(f"{length} ")
    response = await http.post(url, **sized(MAX_REQUEST + 1)[1])
    assert (response.status_code, response.json()["result"]["isError"]) == (200, True)
    assert ("limit of 4 MiB" in said(response), failed(response)) == (True, ("limit", "not_run"))


async def test_an_endless_body_is_refused(http, url):
    async def body():
        for _ in range(9):
            yield b" " * 2**20

    response = await http.post(url, content=body())
    assert (response.status_code, "4 MiB" in said(response), failed(response)) == (413, True, ("limit", "not_run"))


async def raw(relay, data):
    """All that the relay says on a connection before it closes."""
    reader, writer = await asyncio.open_connection("127.0.0.1", relay.port)
    with contextlib.closing(writer):
        writer.write(data)
        return await reader.read()


async def test_a_declared_size_is_refused_before_its_body(usual, url):
    head = f"POST {url.removeprefix(usual.url)} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n"
    assert (await raw(usual, f"{head}content-length: 999999999\r\n\r\n".encode())).startswith(b"HTTP/1.1 413")


async def test_slow_bodies_and_heads_are_dropped(own_relay, start):
    relay = await own_relay(timeouts={"body": 1})
    app = await start(Puppet(relay.url))
    head = f"POST /{app.token}/mcp HTTP/1.1\r\nhost: localhost\r\n".encode()
    body, *others = await asyncio.gather(
        *(raw(relay, data) for data in (head + b"content-length: 9\r\n\r\n{", head, b""))
    )
    assert body.startswith(b"HTTP/1.1 408")
    assert b"too slowly" in body
    assert b'"pagewire/fate":"not_run"' in body
    assert others == [b"", b""]


async def test_an_endless_head_is_refused(usual):
    assert b"65536 bytes" in await raw(usual, b"GET /health HTTP/1.1\r\nlong: ".ljust(65_537, b"x"))


async def test_nesting_is_served_up_to_the_limit(http, url):
    def nested(levels):
        return modern(arguments={"deep": json.loads("[" * (levels - 3) + "]" * (levels - 3)), "text": "[" * 500})

    assert said(await http.post(url, **nested(MAX_DEPTH))) == "seen"
    refused = await http.post(url, **nested(MAX_DEPTH + 1))
    assert (refused.status_code, refused.json()["id"]) == (400, 1)


async def reply_with(app, request, chunks):
    """Sends a message within the window, until it is whole or the front cancels."""
    acknowledged = 0
    for index, chunk in enumerate(chunks):
        while index >= acknowledged + WINDOW:
            frame, _ = await app.expect("ack", "cancel")
            if frame["t"] == "cancel":
                return
            acknowledged = frame["n"]
        await app.say(request, "res", chunk, i=index, **({"end": "ok"} if index == len(chunks) - 1 else {"more": True}))


async def test_a_result_of_16_mib_crosses_unchanged(http, puppet):
    message = ('"' + "é" * (MAX_RESULT // 2 - 1) + '"').encode()
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await reply_with(puppet, await puppet.request(), split(message))
    assert (await sent).content == message


@pytest.mark.parametrize(
    "chunks",
    [split(b"x" * (MAX_RESULT + 1)), [b"x" * MAX_CHUNK] * 100_000, [b""] * 100_000],
    ids=["one byte more", "endless", "endless and empty"],
)
async def test_a_larger_result_fails_that_call_alone(http, url, puppet, chunks):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await reply_with(puppet, await puppet.request(), chunks)
    assert "limit of 16 MiB" in said(await sent)
    assert said(await http.post(url, **modern())) == "seen"


@pytest.mark.parametrize("number", [10**9, "0"], ids=["far past the window", "not a number"])
async def test_a_chunk_with_a_wrong_number_fails_its_call(http, puppet, number):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await puppet.say(await puppet.request(), "res", b"x", i=number, more=True)
    assert ("malformed" in said(await sent), failed(await sent)) == (True, ("bad_result", "unknown"))


async def test_a_flood_of_requests_to_one_app_is_refused_while_another_is_served(http, url, puppet, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_OPEN", 10)
    flood = [asyncio.create_task(http.post(puppet.url, **modern())) for _ in range(30)]
    await eventually(lambda: sum(sent.done() for sent in flood) == 20)
    assert {failed(sent.result()) for sent in flood if sent.done()} == {("busy", "not_run")}
    assert said(await http.post(url, **modern())) == "seen"
    for _ in range(10):
        await puppet.answer(await puppet.request())
    assert sum(said(response) == "done" for response in await asyncio.gather(*flood)) == 10


async def test_a_flood_of_bytes_to_one_app_is_refused_and_then_forgiven(http, puppet, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_OPEN_BYTES", 30_000)
    for _ in range(2):
        first = asyncio.create_task(http.post(puppet.url, **sized(20_000)[1]))
        request = await puppet.request()
        refused = await http.post(puppet.url, **sized(20_000)[1])
        assert (refused.status_code, failed(refused)) == (429, ("busy", "not_run"))
        await puppet.answer(request)
        assert said(await first) == "done"


async def test_a_host_that_stops_reading_holds_its_app_back_and_is_dropped(http, own_relay, start):
    app = await start(Puppet((await own_relay(timeouts={"away": 1, "probe": 0.2})).url))
    opening = asyncio.create_task(start(http.stream("POST", app.url, **modern("subscriptions/listen"))))
    request, acknowledged = await app.request(), 0
    for index in range(5000):
        while index >= acknowledged + WINDOW:
            frame, _ = await app.expect("ack", "cancel")
            if frame["t"] == "cancel":
                await opening
                return
            acknowledged = frame["n"]
        await app.say(request, "res", b"1" * MAX_CHUNK, i=index)
    pytest.fail("the relay took 140 MB for a host that read none of it")


async def test_large_replies_take_turns_and_all_arrive(http, puppet):
    sent = [asyncio.create_task(http.post(puppet.url, **modern())) for _ in range(LARGE_REPLIES + 1)]
    *early, late = [await puppet.request() for _ in sent]

    async def advance(request, start, end):
        for index in range(start, end):
            await puppet.say(request, "res", b" " * MAX_CHUNK, i=index, more=True)

    async def acknowledged(request, chunks):
        while (frame := (await puppet.expect("ack"))[0])["x"] != request["x"] or frame["n"] < chunks:
            assert frame["x"] != late["x"] or frame["n"] < 48

    for request in (*early, late):
        await advance(request, 0, 32)
        await acknowledged(request, 25)
        await advance(request, 32, 56)
        if request is not late:
            await acknowledged(request, 49)
    await puppet.answer(late, i=56)
    assert not (await asyncio.wait(sent, timeout=0.3))[0]

    for request in early:
        await puppet.answer(request, i=56)
    assert {said(response) for response in await asyncio.gather(*sent)} == {"done"}
