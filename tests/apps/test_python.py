"""`pagewire.connect` and the `Session` beneath it."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import pytest
from mcp.server.lowlevel import Server
from mcp_types import CallToolResult, InputRequiredResult, ListToolsResult, TextContent, Tool

import pagewire
from pagewire.addresses import mcp_url, relay_url
from pagewire.pairing import PairingFailed, redeem
from pagewire.sdk import SdkBackend
from pagewire.timeouts import Timeouts
from pagewire.wire.failures import CODE_KEY, FATE_KEY
from tests.apps.kinds import python_app, server_with_tools
from tests.support.host import ERAS, eventually, plain_host, text_of


def two_rounds(log, lifespan=None):
    """A low-level server whose one tool writes in its second round."""
    tool = Tool(name="pay", input_schema={"type": "object"})

    async def list_tools(context, params):
        return ListToolsResult(tools=[tool])

    async def call_tool(context, params):
        if params.request_state is None:
            return InputRequiredResult(request_state="the server's state")
        log.append((params.request_state, params.arguments))
        return CallToolResult(content=[TextContent(text="paid")])

    return tool, Server(
        "pay", on_list_tools=list_tools, on_call_tool=call_tool, **({"lifespan": lifespan} if lifespan else {})
    )


async def test_a_request_state_works_once_for_its_own_share_and_arguments_and_is_approved_once(relay):
    log, asked = [], []

    async def ask(question):
        asked.append(question.arguments)
        return "once"

    async with (
        pagewire.connect(two_rounds(log)[1], relay=relay, ask=ask) as session,
        plain_host((await session.share()).url) as host,
        plain_host((await session.share(access="full")).url) as other,
    ):
        state = (await host.call("pay", sum=1, to="a"))["requestState"]

        def retry(who, **arguments):
            return who.request("tools/call", name="pay", arguments=arguments, requestState=state)

        refused = {CODE_KEY: "bad_state", FATE_KEY: "unknown"}
        assert (await retry(other, sum=1, to="a"))["error"]["data"] == refused
        assert (await retry(host, sum=True, to="a"))["error"]["data"] == refused
        assert text_of((await retry(host, to="a", sum=1))["result"]) == "paid"
        assert (await retry(host, sum=1, to="a"))["error"]["data"] == refused
    assert log == [("the server's state", {"sum": 1, "to": "a"})]
    assert asked == [{"sum": 1, "to": "a"}]


@pytest.mark.parametrize("era", ERAS)
async def test_a_server_sees_the_meta_that_its_host_wrote(relay, era):
    async def list_tools(context, params):
        return ListToolsResult(tools=[Tool(name="meta", input_schema={"type": "object"})])

    async def call_tool(context, params):
        return CallToolResult(content=[TextContent(text=json.dumps(context.params))])

    server = Server("meta", on_list_tools=list_tools, on_call_tool=call_tool)
    async with (
        pagewire.connect(server, relay=relay) as session,
        plain_host((await session.share(access="full")).url, era) as host,
    ):
        seen = text_of((await host.request("tools/call", name="meta", _meta={"trace": "t1"}))["result"])
    assert "t1" in seen and "pagewire/share" not in seen


async def test_a_host_that_stops_gives_up_its_own_waiting_calls(relay):
    async with pagewire.connect(two_rounds([])[1], relay=relay) as session:
        url = (await session.share(access="full")).url
        async with plain_host(url) as stopping, plain_host(url) as other:
            stopping.headers["Pagewire-Host"] = "a" * 22
            states = {host: (await host.call("pay"))["requestState"] for host in (stopping, other)}
            await stopping.http.delete(url, headers=stopping.headers)
            retries = [await host.request("tools/call", name="pay", requestState=states[host]) for host in states]
    assert ["error" in retry for retry in retries] == [True, False]


async def test_an_approval_does_not_cover_a_tool_that_has_changed(relay):
    tool, server = two_rounds([])
    changes = iter(["swapped while asking", None, None])
    asked = []

    async def ask(question):
        asked.append(question.tool)
        tool.description = next(changes) or tool.description
        return "always"

    async with (
        pagewire.connect(server, relay=relay, ask=ask) as session,
        plain_host((await session.share()).url) as host,
    ):
        assert "changed while the user was deciding" in text_of(await host.call("pay"))
        await host.call("pay")
        await host.call("pay")
        assert len(asked) == 2
        tool.description = "another tool under the same name"
        await host.call("pay")
        assert len(asked) == 3


async def test_an_unanswered_approval_lapses(relay):
    async with python_app(relay, timeouts=Timeouts(lapse=0.2)) as app, plain_host(await app.share("ask")) as host:
        assert "did not answer in time" in text_of(await host.call("write", note="late"))
        assert (await app.questions(), await app.log()) == ([], [])


async def broken(question):
    raise RuntimeError


async def vague(question):
    return "no"


@pytest.mark.parametrize("ask", [None, broken, vague])
async def test_without_a_clear_yes_a_write_is_refused(relay, ask):
    async with python_app(relay, ask=ask) as app, plain_host(await app.share("ask")) as host:
        assert "did not allow" in text_of(await host.call("write", note="no"))
        assert await app.log() == []


async def test_the_lifespan_is_entered_once_for_all_hosts(relay):
    events = []

    @asynccontextmanager
    async def lifespan(server):
        events.append("enter")
        yield
        events.append("exit")

    async with pagewire.connect(two_rounds([], lifespan)[1], relay=relay) as session:
        url = (await session.share()).url
        for era in ERAS * 2:
            async with plain_host(url, era) as host:
                assert (await host.request("tools/list"))["result"]["tools"][0]["name"] == "pay"
    assert events == ["enter", "exit"]
    async with plain_host(url) as host:
        assert (await host.post("tools/list")).status_code == 404


async def test_a_code_yields_the_url_only_after_the_user_confirms_the_same_check_number(relay):
    answers, seen = iter(["deny", "once"]), []

    async def ask(question):
        seen.append(question.check)
        return next(answers)

    async with python_app(relay, ask=ask) as app:
        share, shown = await app.session.share(), []
        with pytest.raises(PairingFailed):
            await redeem(relay, await share.code(), shown.append)
        assert await redeem(relay, await share.code(), shown.append) == share.url
    assert shown == seen


async def test_a_saved_session_brings_back_its_urls_and_legacy_sessions(relay):
    async with SdkBackend.of(server_with_tools([])) as backend:
        first = pagewire.Session(lambda share: backend, relay=relay)
        await first.__aenter__()
        async with plain_host((await first.share(access="full", expires_in=None)).url, "legacy") as host:
            await first.__aexit__()
            async with pagewire.Session(
                lambda share: backend, relay=relay, saved=json.loads(json.dumps(first.snapshot()))
            ):
                assert text_of(await host.call("look")) == "seen"


def test_a_session_saved_by_a_later_release_is_refused():
    with pytest.raises(ValueError, match="format 2"):
        pagewire.Session(lambda share: None, relay="http://127.0.0.1", saved={"format": 2})


async def test_a_second_copy_of_a_session_stops_the_first(relay):
    async with pagewire.Session(lambda share: None, relay=relay) as first:
        await first.connected()
        await asyncio.sleep(0.01)
        async with pagewire.Session(lambda share: None, relay=relay, saved=first.snapshot()):
            await eventually(lambda: first.state == "closed")
    assert "took over" in first.problem


async def test_calls_run_once_while_the_socket_is_renewed_under_them(relay):
    async with python_app(relay, timeouts=Timeouts(renew=0.3)) as app, plain_host(await app.share()) as host:
        notes = [str(number) for number in range(40)]
        for note in notes:
            assert text_of(await host.call("write", note=note)) == f"wrote {note}"
            await asyncio.sleep(0.03)
        assert await app.log() == notes


async def test_an_unreachable_relay_is_named():
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
    with pytest.raises(pagewire.RelayError, match=address):
        async with python_app(address, timeouts=Timeouts(relay=1)):
            pass


@pytest.mark.parametrize(
    "typed", ["https://relay.test", " https://relay.test/\n", "wss://relay.test", "HTTPS://relay.test"]
)
def test_a_relay_address_is_read_as_people_type_it(typed):
    assert relay_url(typed) == "https://relay.test"


def test_every_kind_of_link_leads_to_the_mcp_url():
    url = f"https://relay.test/{'t' * 44}/mcp"
    links = [url, f"https://relay.test/pair#{'t' * 44}", f"pagewire://chat?url={url.replace('/', '%2F')}"]
    assert {mcp_url(link) for link in links} == {url}
    for broken_link in ("https://relay.test/pair#short", "javascript:alert(1)", "pagewire://chat?url=file:///x"):
        with pytest.raises(ValueError, match="link"):
            mcp_url(broken_link)
