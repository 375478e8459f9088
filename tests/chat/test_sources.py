"""Apps behind a relay, and ordinary MCP servers."""

import asyncio
import re
from contextlib import asynccontextmanager
from urllib.parse import quote

import pytest
from mcp import Client, MCPError
from starlette.responses import Response

import pagewire
from mobile_shell.chat.entries import ToolCall
from mobile_shell.chat.library import is_code, redeem_code
from mobile_shell.chat.transports import BARE_HTTP_ERROR, BARE_NOT_FOUND, OverHttp
from pagewire.web_server import EmbeddedServer, listen
from relay_lambda.server import configure
from tests.chat.desk import READS, Calendar, open_desk
from tests.chat.scripted_model import calls, says
from tests.support.host import eventually


@pytest.fixture
def remote():
    return Calendar("Team calendar")


@pytest.fixture
async def session(remote, relay):
    async def ask(question):
        await asyncio.Event().wait()

    async with pagewire.connect(remote.server, relay=relay, ask=ask) as connected:
        yield connected


@asynccontextmanager
async def serving(app):
    listener = listen("127.0.0.1", 0)
    server = EmbeddedServer(configure(app, ws="none", timeout_graceful_shutdown=1))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield url
    finally:
        server.should_exit = True
        await task


async def test_a_qr_code_a_link_and_a_url_all_add_the_same_source(desk, session, tmp_path, calendar):
    share, library = await session.share(), desk.host.library
    for text in (share.pair_url, f"pagewire://chat?url={quote(share.url, safe='')}", f" <{share.url}>\n"):
        source = await library.add(text)
        assert (source.name, source.status, library.remotes) == ("Team calendar", "online", [source])
    await library.refresh()
    assert "team-calendar__add_event" in library.tools()
    async with open_desk(tmp_path, calendar) as restarted:
        await restarted.host.library.refresh()
        assert restarted.host.library.tools().keys() == library.tools().keys()


async def test_a_code_adds_a_source_once_the_apps_user_confirms(desk, session, relay):
    code = await (await session.share()).code()
    typed = f" {code[:3].lower()}－{code[3:]} "
    assert is_code(typed)
    checks = []
    redeeming = asyncio.create_task(redeem_code(relay.removeprefix("http://"), typed, checks.append))
    [question] = await eventually(lambda: checks and session.questions)
    assert checks == [question.check]
    question.answer("once")
    assert (await desk.host.library.add(await redeeming)).status == "online"


async def test_a_call_that_waits_for_approval_elsewhere_says_so(desk, session, remote, model):
    await desk.host.library.add((await session.share()).url)
    model.will(calls(("team-calendar__add_event", {"title": "Audit"})), says("Done."))
    await desk.host.send("Go")
    await desk.confirm()
    call = await desk.reaches("waiting")
    session.questions[0].answer("once")
    await desk.idle()
    assert (call.state, len(remote.events)) == ("done", 1)


async def test_a_revoked_share_goes_offline_and_the_model_is_told(desk, session, model):
    share = await session.share()
    source = await desk.host.library.add(share.url)
    await share.revoke()
    model.will(says("It is gone."))
    await desk.say()
    assert (source.status, source.tools) == ("offline", {})
    assert "share has ended" in model.requests[0]["messages"][0]["content"]
    assert share.url.split("/")[-2] not in str(model.requests)


async def test_the_relay_is_told_to_stop_calls_whose_connection_stays_open(desk, session, remote):
    source = await desk.host.library.add((await session.share(access="full")).url)
    call = asyncio.create_task(source.client.call_tool("sync"))
    await eventually(lambda: remote.log)
    await source.stop()
    await eventually(lambda: remote.log == ["started", "cancelled"])
    await asyncio.gather(call, return_exceptions=True)


async def test_stop_tells_the_source_of_a_cancelled_call(desk, session, remote, model, monkeypatch):
    source = await desk.host.library.add((await session.share(access="full")).url)
    told = asyncio.Event()
    monkeypatch.setattr(source.http, "stop", lambda: asyncio.sleep(0, told.set()))
    model.will(calls(("team-calendar__sync", {})))
    await desk.host.send("Go")
    await desk.confirm()
    await eventually(lambda: remote.log)
    await desk.host.stopped()
    await eventually(told.is_set)


async def test_a_server_that_only_looks_like_a_relay_gets_no_delete():
    methods = []

    async def other(scope, receive, send):
        methods.append(scope["method"])
        await Response('{"ok": true}')(scope, receive, send)

    async with serving(other) as url:
        await OverHttp(f"{url}/{'a' * 44}/mcp").stop()
    assert methods == ["GET"]


async def test_a_failed_list_does_not_cut_off_a_running_call(desk, session, remote, model, monkeypatch):
    source = await desk.host.library.add((await session.share()).url)
    model.will(calls(("team-calendar__add_event", {"title": "Audit"})), says("Done."))
    await desk.host.send("Go")
    call = await desk.confirm()
    await desk.reaches("waiting")
    with monkeypatch.context() as patch:
        patch.setattr("mobile_shell.chat.sources.LIST_TIME", 0)
        await source.fresh()
    assert source.status == "offline"
    session.questions[0].answer("once")
    await desk.idle()
    assert call.state == "done"


async def test_an_app_that_leaves_during_a_write_leaves_it_unknown(desk, session, remote, model):
    await desk.host.library.add((await session.share(access="full")).url)
    model.will(calls(("team-calendar__sync", {})), says("Please check."))
    await desk.host.send("Go")
    await desk.confirm()
    await eventually(lambda: remote.log)
    await session.close()
    await desk.idle()
    assert desk.all(ToolCall)[0].state == "unknown"


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_an_ordinary_server_with_a_token_is_a_source(desk, remote, model, path):
    inner = remote.server.streamable_http_app() if path == "/mcp" else remote.server.sse_app()

    async def guarded(scope, receive, send):
        allowed = (b"authorization", b"Bearer secret") in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    async with inner.router.lifespan_context(inner), serving(guarded) as url:
        with pytest.raises(ValueError, match="access token"):
            await desk.host.library.add(url + path)
        source = await desk.host.library.add(url + path, "secret")
        model.will(calls(("team-calendar__pick_seat", {})), says("Done."))
        await desk.host.send("Go")
        await desk.answer({"seat": "aisle"})
        await desk.idle()
        await desk.host.library.remove(source)
    assert model.results() == ["aisle"]


async def test_a_legacy_server_that_forgot_its_session_is_connected_to_again(desk, remote):
    inner, forgotten, seen = remote.server.streamable_http_app(), set(), set()

    async def legacy(scope, receive, send):
        headers = dict(scope["headers"])
        seen.update(filter(None, [headers.get(b"mcp-session-id")]))
        unknown = headers.get(b"mcp-method") == b"server/discover" or headers.get(b"mcp-session-id") in forgotten
        await (Response(status_code=404) if unknown else inner)(scope, receive, send)

    async with inner.router.lifespan_context(inner), serving(legacy) as url:
        source = await desk.host.library.add(f"{url}/mcp")
        assert source.client.protocol_version == "2025-11-25"
        forgotten |= seen
        await source.fresh()
        assert source.status == "online"
        assert seen > forgotten
        await desk.host.library.remove(source)


async def test_what_cannot_be_added_says_why_and_is_not_kept(desk, closed_port, site):
    for address, words in [
        ("WIFI:S:Office;;", "not a Pagewire link"),
        (f"http://127.0.0.1:{closed_port}/mcp", "refused the connection"),
        (site.add("/", "A web page"), "no MCP server"),
    ]:
        with pytest.raises(ValueError, match=words):
            await desk.host.library.add(address)
    assert desk.host.library.remotes == []


@pytest.mark.parametrize(("status", "message"), [(404, BARE_NOT_FOUND), (502, BARE_HTTP_ERROR)])
async def test_the_sdk_still_words_a_bare_http_error_as_chat_expects(status, message):
    async with serving(Response(status_code=status)) as url:
        with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match=f"^{message}$"), flatten_subgroups=True):
            async with Client(OverHttp(f"{url}/mcp").connect()):
                pass


async def test_tools_get_distinct_names_that_providers_accept(desk, session, remote, calendar):
    for name in ("a.b", "a/b", "x" * 100, "ask_user", "team-calendar__chart"):
        for app in (remote, calendar):
            app.server.add_tool(lambda: "ok", name, annotations=READS)
    library = desk.host.library
    for _ in range(2):
        await library.add((await session.share()).url)
    await library.refresh()
    assert [source.name for source in library.remotes] == ["Team calendar", "Team calendar 2"]
    assert len(library.tools()) == sum(len(source.tools) for source in library.sources)
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) and name != "ask_user" for name in library.tools())
