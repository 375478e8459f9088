"""What a host is told when its app is slow, gone, reloaded or reconnected, and when the relay restarts."""

import asyncio
import copy
import json
import time

import pytest

from tests.apps.kinds import python_app
from tests.relay.conftest import embedded
from tests.relay.puppet import Puppet, failed, marks, modern, said
from tests.support.host import eventually, plain_host, text_of

IMPATIENT = {"probe": 0.05, "away": 0.5, "brief": 0.1}


@pytest.fixture(scope="module")
async def impatient():
    async with embedded(timeouts=IMPATIENT) as relay:
        yield relay


@pytest.fixture(scope="module")
async def quick():
    async with embedded(timeouts={"probe": 0.05}) as relay:
        yield relay


def post(http, app, method="tools/call"):
    return asyncio.create_task(http.post(app.url, **modern(method)))


@pytest.mark.parametrize(("kind", "advice"), [("page", "tab is open"), ("phone", "open the Pagewire app")])
async def test_a_call_to_an_absent_app_did_not_run(http, impatient, start, kind, advice):
    app = await start(Puppet(impatient.url, kind=kind))
    await app.socket.close()
    response = await post(http, app)
    assert (response.status_code, response.json()["result"]["isError"]) == (200, True)
    assert failed(response) == ("away", "not_run")
    assert advice in said(response)
    tools = await post(http, app, "tools/list")
    assert tools.json()["error"]["data"] == {"pagewire/code": "away"}
    listing = await post(http, app, "resources/list")
    assert (listing.json()["error"]["code"], failed(listing)) == (-32603, ("away", "not_run"))


async def test_a_post_that_vanishes_ends_when_the_time_is_up_and_may_have_run(http, impatient, start):
    app = await start(Puppet(impatient.url))
    began = time.monotonic()
    assert failed(await post(http, app)) == ("away", "unknown")
    assert time.monotonic() - began >= IMPATIENT["away"]
    await app.expect("cancel")
    assert {"outcome": "away, may have run", "fate": "unknown"}.items() <= impatient.events("call")[-1].items()


async def test_an_app_that_answers_probes_gets_up_to_the_call_limit(http, own_relay, start):
    app = await start(Puppet((await own_relay(timeouts={"probe": 0.05, "away": 1, "call": 0.5})).url))
    sent = post(http, app)
    assert (await app.request())["envelope"]["ttl"] == 500
    while (frame := (await app.expect("ack", "cancel"))[0])["t"] == "ack":
        await app.say(frame, "got", n=1)
    assert "limit of 0.5 seconds" in said(await sent)


async def test_a_lost_request_is_sent_again_and_a_lost_chunk_is_fetched(http, quick, start):
    app = await start(Puppet(quick.url))
    sent = post(http, app)
    lost = await app.request()
    await app.say((await app.expect("ack"))[0], "got", n=0)
    again = await app.request()
    assert (again["x"], again["body"]) == (lost["x"], lost["body"])

    await app.say(again, "res", b"2]", i=1, end="ok")
    probe, _ = await app.expect("ack")
    assert (probe["n"], probe["probe"]) == (0, True)
    await app.say(probe, "res", b"[1,", i=0, more=True)
    assert (await sent).json() == [1, 2]


async def test_finished_exchanges_are_reported_with_the_next_request(http, puppet):
    for done in (None, [0], [1]):
        sent = post(http, puppet)
        request = await puppet.request()
        await puppet.answer(request)
        await sent
        assert request.get("done") == done


async def test_a_call_waits_for_a_page_that_is_reloading(http, usual, puppet):
    await puppet.socket.close()
    reads = usual.operations["store"]
    sent = post(http, puppet)
    await eventually(lambda: usual.operations["store"] > reads + 3)
    await puppet.dial(load="second")
    request = await puppet.request()
    await puppet.answer(request)
    assert (request["load"], said(await sent)) == ("second", "done")


async def test_a_write_is_never_given_to_a_second_load_but_a_read_is(http, quick, start):
    app = await start(Puppet(quick.url))
    write, read = post(http, app), post(http, app, "tools/list")
    await app.request(), await app.request()
    await app.socket.close()
    await app.dial(load="second")

    repeated = await app.request()
    await app.answer(repeated)

    assert json.loads(repeated["body"])["method"] == "tools/list"
    assert said(await read) == "done"
    assert failed(await write) == ("lost", "unknown")
    assert "reloaded before it answered" in said(await write)
    await eventually(lambda: "reloaded, may have run" in [event["outcome"] for event in quick.events("call")])
    await app.send({"t": "who"})
    assert (await app.expect("req", "you"))[0]["t"] == "you"


async def test_a_reply_from_a_new_socket_makes_the_front_look_at_once(http, own_relay, start):
    app = await start(Puppet((await own_relay(timeouts={"probe": 100, "away": 600, "keep_alive": 100})).url))
    sent = post(http, app)
    request = await app.request()
    await app.socket.close()
    await app.dial()
    await app.answer(request)
    await app.answer((await app.expect("ack"))[0])
    assert said(await sent) == "done"


@pytest.mark.parametrize(
    ("why", "code", "fate"), [("busy", "busy", "not_run"), ("frame", "invalid", "not_run"), ("lost", "lost", "unknown")]
)
async def test_an_apps_refusal_says_what_became_of_the_call(http, puppet, why, code, fate):
    sent = post(http, puppet)
    await puppet.say(await puppet.request(), "no", why=why)
    assert failed(await sent) == (code, fate)


async def test_a_share_that_was_revoked_before_its_app_left_is_404(http, puppet):
    await http.get(puppet.url)
    await puppet.hello(shares={})
    await puppet.socket.close()
    assert (await post(http, puppet)).status_code == 404


async def test_a_stream_stays_open_across_a_reload(http, puppet):
    sent = post(http, puppet, "subscriptions/listen")
    first = await puppet.request()
    await puppet.say(first, "res", b'"before"', i=0)
    await puppet.say(first, "res", i=1, end="reload")
    await puppet.socket.close()
    await puppet.dial(load="second")

    second = await puppet.request()
    await puppet.say(second, "res", b'"after"', i=0, end="ok")

    assert ("again" in first["envelope"], second["envelope"]["again"]) == (False, True)
    assert [line for line in (await sent).text.splitlines() if "data" in line] == ['data: "before"', 'data: "after"']


async def test_a_stream_ends_with_its_app_and_reopening_it_starts_no_loop(http, own_relay):
    relay = await own_relay(timeouts=IMPATIENT | {"away": 2, "keep_alive": 0.05})
    async with Puppet(relay.url) as app:
        opening = asyncio.create_task(http.post(app.url, json={"jsonrpc": "2.0", "id": 1, "method": "initialize"}))
        await app.answer(await app.request())
        session = {"mcp-session-id": (await opening).headers["mcp-session-id"]}
        stream = asyncio.create_task(http.get(app.url, headers=session))
        await app.say(await app.request(), "res", i=0)
        await app.socket.close()
    assert (await stream).status_code == 200
    assert (await http.get(app.url, headers=session)).status_code == 405
    began = time.monotonic()
    assert "away" in said(await post(http, app, "subscriptions/listen"))
    assert time.monotonic() - began >= IMPATIENT["brief"]


async def test_an_old_stream_ends_when_its_load_vanishes_owing_answers(http, quick, start):
    app = await start(Puppet(quick.url))
    stream = asyncio.create_task(http.get(app.url.removesuffix("mcp") + "sse"))
    await app.say(await app.request(), "res", i=0)
    await app.socket.close()
    await app.dial(load="second")
    assert (await stream).text.startswith("event: endpoint")


async def test_a_url_and_its_legacy_session_outlive_a_restart(start):
    async with embedded() as relay:
        app = await start(python_app(relay.url))
        host = await start(plain_host(await app.share(), "legacy"))
        running = asyncio.create_task(host.call("hang"))
        await eventually(app.log)
    assert marks({"result": await running}) == ("closed", "unknown")
    assert "The relay is stopping" in text_of(await running)

    await start(embedded(relay.port, {"grace": 60}))

    assert text_of(await host.call("look")) == "seen"


async def test_a_restarted_relay_waits_for_a_share_that_its_app_made_meanwhile(http, start, tmp_path):
    async with embedded(folder=tmp_path) as relay, Puppet(relay.url, shares={}) as app:
        pass
    relay = await start(embedded(relay.port, {"grace": 60, "probe": 0.1}, folder=tmp_path))
    reads, sent = relay.operations["store"], post(http, app)
    await eventually(lambda: relay.operations["store"] > reads + 1)
    await app.dial(shares={app.digest: 0})
    await app.answer(await app.request())
    assert said(await sent) == "done"
    await app.socket.close()


async def test_an_old_stream_goes_on_when_its_reload_arrives_after_the_next_loads_hello(http, own_relay, start):
    puppet = await start(Puppet((await own_relay(timeouts={"probe": 5})).url))
    stream = asyncio.create_task(http.get(puppet.url.removesuffix("mcp") + "sse"))
    first, leaving = await puppet.request(), copy.copy(puppet)
    await puppet.say(first, "res", i=0)
    await puppet.dial(load="second")
    # A reply from the new socket makes the front read the row, as this call's arrival shows.
    await puppet.say(first, "got", n=1)
    sent = post(http, puppet, "tools/list")
    await puppet.answer(await puppet.request())
    await leaving.say(first, "res", i=1, end="reload")

    second = await puppet.request()
    await puppet.say(second, "res", b'"after"', i=0, end="ok")
    assert 'data: "after"' in (await stream).text
    await asyncio.gather(sent, leaving.socket.close())


async def test_a_new_relay_answers_404_once_its_apps_have_had_time(http, own_relay):
    began = time.monotonic()
    relay = await own_relay(timeouts={"grace": 0.5, "probe": 0.1})
    assert (await post(http, Puppet(relay.url))).status_code == 404
    assert time.monotonic() - began >= 0.5


async def test_a_large_request_is_windowed_and_small_calls_pass_it(http, puppet):
    large = asyncio.create_task(http.post(puppet.url, **modern(arguments={"text": "x" * 2_000_000})))
    window = [(await puppet.expect("req"))[0] for _ in range(4)]
    small = post(http, puppet)
    request = await puppet.request()
    await puppet.answer(request)
    assert (request["of"], said(await small)) == (1, "done")

    await puppet.say(window[0], "got", n=2, echo=window[1]["mark"])
    assert [(await puppet.expect("req"))[0]["i"] for _ in range(2)] == [4, 5]
    large.cancel()


async def test_a_call_that_its_app_ends_without_an_answer_is_answered_all_the_same(http, puppet):
    sent = post(http, puppet)
    await puppet.say(await puppet.request(), "res", i=0, end="reload")
    assert failed(await sent) == ("lost", "unknown")
