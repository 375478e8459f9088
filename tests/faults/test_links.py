"""Real apps behind a link that stalls, crawls or dies, and hosts that ask for too much."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from types import SimpleNamespace

import httpx2
import pytest
from mcp.server.mcpserver import MCPServer

import pagewire
from pagewire import clock
from pagewire.wire.exchanges import MAX_EXCHANGES
from pagewire.wire.limits import MIB
from relay_lambda.front import forwarder
from tests.apps.kinds import PageApp, app_of, page_with_tools, python_app
from tests.faults.slow_link import SlowLink
from tests.relay.conftest import embedded
from tests.relay.puppet import failed, marks, modern, said
from tests.support.host import ERAS, eventually, messages_in, plain_host, text_of
from tests.support.processes import relay_process

QUICK = {"probe": 0.1, "away": 2, "lease": 0.5, "brief": 0.3}
SLOW_FORM = """
document.body.innerHTML = '<form toolname="add" tooldescription="Add." toolautosubmit><input name="note"></form>';
document.forms[0].addEventListener("submit", (event) => {
  event.preventDefault();
  log.push("submitted");
  event.respondWith(new Promise((resolve) => { window.answer = resolve; }));
});
"""
kinds = pytest.mark.parametrize("kind", ["page", "python"])


@pytest.fixture
async def start():
    async with AsyncExitStack() as stack:
        yield stack.enter_async_context


@pytest.fixture
def behind_link(start, context, site):
    """An app behind a link that is fast for now, and a URL that does not pass that link."""

    async def opened(kind, timeouts=None, access="full"):
        relay = await start(embedded(timeouts=timeouts))
        link = await start(SlowLink(relay.port))
        app = await start(app_of(kind, link.url, context, site))
        return app, link, (await app.share(access)).replace(link.url, relay.url)

    return opened


@kinds
async def test_no_write_starts_after_its_host_was_told_that_the_app_is_away(behind_link, start, kind):
    app, link, url = await behind_link(kind, QUICK)
    hosts = [await start(plain_host(url, era)) for era in ERAS]
    link.stall(60)
    writes = [host.request("tools/call", name="write", arguments={"note": "late"}) for host in hosts * 2]
    assert {marks(answer) for answer in await asyncio.gather(*writes)} == {("away", "unknown")}
    link.stall(0)
    assert text_of(await hosts[0].call("write", note="in time")) == "wrote in time"
    assert await app.log() == ["in time"]


@kinds
async def test_a_write_that_a_stall_held_up_runs_while_its_host_still_waits(behind_link, start, kind):
    app, link, url = await behind_link(kind, {"lease": 0.2})
    host = await start(plain_host(url))
    link.stall(0.6)
    assert text_of(await host.call("write", note="slow")) == "wrote slow"
    assert await app.log() == ["slow"]


@kinds
async def test_a_write_that_is_allowed_after_its_host_was_answered_does_not_start(behind_link, start, kind):
    app, link, url = await behind_link(kind, QUICK, "ask")
    host = await start(plain_host(url))
    call = asyncio.create_task(host.request("tools/call", name="write", arguments={"note": "late"}))
    await eventually(app.questions)
    link.stall(60)
    assert marks(await call) == ("away", "unknown")
    await app.answer("once")
    link.stall(0)
    assert text_of(await host.call("look")) == "seen"
    assert (await app.log(), (await app.activity())[0]) == ([], ["write", "cancelled"])


@kinds
async def test_setting_the_clock_back_does_not_let_a_late_write_start(behind_link, start, monkeypatch, kind):
    app, link, url = await behind_link(kind, QUICK)
    host = await start(plain_host(url))
    link.stall(60)
    assert marks(await host.request("tools/call", name="write", arguments={"note": "late"}))[0] == "away"
    if kind == "page":
        await app.page.evaluate("const now = Date.now; Date.now = () => now() - 10_000; null")
    else:
        monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: time.time() - 10, monotonic=time.monotonic))
    link.stall(0)
    assert (text_of(await host.call("write", note="in time")), await app.log()) == ("wrote in time", ["in time"])


async def test_calls_that_wait_for_their_form_do_not_start_after_their_hosts_were_answered(behind_link, start):
    app, link, url = await behind_link("page", QUICK)
    await app.page.evaluate(SLOW_FORM)
    host = await start(plain_host(url))
    calls = [asyncio.create_task(host.request("tools/call", name="add", arguments={"note": "a"})) for _ in range(3)]
    await eventually(lambda: app.session("session.activity.length === 3 && log.length"))
    link.stall(60)
    assert {marks(answer)[0] for answer in await asyncio.gather(*calls)} == {"away"}
    await app.page.evaluate("window.answer('added'); new Promise((done) => setTimeout(done, 300))")
    link.stall(0)
    await eventually(lambda: app.session("!session.working"))
    assert await app.log() == ["submitted"]


async def test_calls_behind_a_tool_that_blocks_its_program_do_not_start_after_their_hosts_were_answered(start):
    server, runs = MCPServer("blocking"), []

    @server.tool()
    async def write() -> str:
        runs.append(time.sleep(0 if runs else 3))
        return "written"

    relay = await start(relay_process("--clock", "scale=0.05"))
    session = await start(pagewire.connect(server, relay=relay))
    host = await start(plain_host((await session.share(access="full")).url, "legacy"))
    answers = messages_in(await host.send([host.body("tools/call", {"name": "write"}) for _ in range(4)]))
    assert [marks(answer)[0] for answer in answers] == ["away"] * 4
    await eventually(lambda: not session.working)
    assert len(runs) == 1


@pytest.mark.full
@kinds
async def test_one_call_outlasts_a_link_that_died_without_a_sign(behind_link, start, kind):
    app, link, url = await behind_link(kind)
    host = await start(plain_host(url))
    await host.call("look")
    link.die()
    assert text_of(await host.call("write", note="once")) == "wrote once"
    assert await app.log() == ["once"]


@kinds
async def test_revoking_stops_a_result_that_is_on_its_way(behind_link, start, kind):
    app, link, url = await behind_link(kind)
    host = await start(plain_host(url))
    link.delay, link.rate = 0.02, 500_000
    arguments = {"unit": "x", "times": 10_000_000, "tail": ""}
    call = asyncio.create_task(host.request("tools/call", name="repeat", arguments=arguments))
    await eventually(lambda: link.up.carried > 200_000)
    await app.revoke()
    assert marks(await call)[0] == "closed"
    carried = link.up.carried
    await asyncio.sleep(0.5)
    assert link.up.carried - carried < 5000


@pytest.mark.parametrize("dialog", ["confirm", "prompt", "alert"])
async def test_a_tool_may_wait_in_a_dialog_of_the_browser(start, either_context, site, dialog):
    relay = await start(embedded(timeouts=QUICK | {"away": 1}))
    app = await PageApp.at(either_context, page_with_tools(site, relay.url))
    await app.page.evaluate(
        f"void tool('remove', async () => {{ await 0; {dialog}('Remove it?'); return 'removed'; }})"
    )
    host = await start(plain_host(await app.share()))
    async with app.page.expect_event("dialog") as shown:
        call = asyncio.create_task(host.call("remove"))
    # The page cannot take another call meanwhile, and must not run it later.
    assert marks(await host.request("tools/call", name="write", arguments={"note": "late"}))[0] == "away"
    await (await shown.value).accept()
    assert (text_of(await call), text_of(await host.call("look")), await app.log()) == ("removed", "seen", [])


async def post_unread(url, request):
    """Sends a request on a socket that then reads no more than its response's first line."""
    address = httpx2.URL(url)
    reader, writer = await asyncio.open_connection(address.host, address.port, limit=1024)
    body = json.dumps(request["json"]).encode()
    headers = request["headers"] | {
        "host": "127.0.0.1",
        "content-type": "application/json",
        "content-length": len(body),
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    writer.write(f"POST {address.path} HTTP/1.1\r\n{lines}\r\n".encode() + body)
    await reader.readline()
    return reader, writer


async def test_results_that_nobody_reads_are_bounded_and_their_sockets_cut(start, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_UNREAD", 16 * MIB)
    relay = await start(embedded(timeouts={"away": 4}))
    app, http = await start(python_app(relay.url)), await start(httpx2.AsyncClient(timeout=60))
    url, other = await app.share(), await app.share()
    large = modern(name="repeat", arguments={"unit": "x", "times": 15_000_000, "tail": ""})
    _, writer = await post_unread(url, large)
    refused = await http.post(url, **modern(name="repeat", arguments={"unit": "x", "times": 2_000_000, "tail": ""}))
    assert (failed(refused), "16 MiB" in said(refused)) == (("limit", "ran"), True)
    assert len(said(await http.post(other, **large))) == 15_000_000

    def is_cut():
        writer.write(b"\r\n")
        return writer.is_closing()

    await eventually(is_cut, 10)
    assert len(said(await http.post(url, **large))) == 15_000_000


@pytest.mark.full
@kinds
async def test_a_share_that_is_full_of_streams_leaves_other_shares_alone(start, context, site, kind):
    app = await start(app_of(kind, (await start(embedded())).url, context, site))
    full, other = await app.share(), await app.share()
    listen = modern("subscriptions/listen", notifications={"toolsListChanged": True})
    streams = [await post_unread(full, listen) for _ in range(MAX_EXCHANGES)]
    http = await start(httpx2.AsyncClient(timeout=60))
    assert failed(await http.post(full, **modern())) == ("busy", "not_run")
    assert said(await http.post(other, **modern())) == "seen"
    for _, writer in streams:
        writer.close()


async def test_an_app_that_stays_offline_through_a_restart_is_away_and_not_gone(start, tmp_path):
    async with embedded(folder=tmp_path) as relay:
        link = await start(SlowLink(relay.port))
        app = await start(python_app(link.url))
        url = (await app.share()).replace(link.url, relay.url)
        link.stall(60)
    await start(embedded(relay.port, QUICK | {"away": 0.5}, folder=tmp_path))
    host = await start(plain_host(url))
    assert marks(await host.request("tools/call", name="look")) == ("away", "not_run")
    link.stall(0)
    await eventually(lambda: app.session.state != "connected")
    await eventually(lambda: app.session.state == "connected")
    assert text_of(await host.call("look")) == "seen"
