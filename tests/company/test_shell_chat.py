"""Chat under a company's policy."""

import asyncio

import pytest
from mcp.server.mcpserver import MCPServer

import pagewire
from mobile_shell.chat.entries import Notice, ToolCall
from mobile_shell.chat.host import Host
from tests.chat.desk import Desk
from tests.chat.scripted_model import calls, says, scripted_model
from tests.company.shell_world import company_world, decide
from tests.shell.world import TRIPS
from tests.support.host import eventually

WRITE, READ = calls(("trips__save_note", {})), calls(("trips__whoami", {}))


@pytest.fixture
async def model():
    async with scripted_model() as model:
        yield model


@pytest.fixture
async def world(tmp_path, model):
    async with company_world(tmp_path) as world:
        shell = world.shell
        await world.open(TRIPS)
        world.desk = Desk(Host(shell.store, shell.workspace, policy=lambda: shell.company.policy))
        world.desk.host.configure(model.endpoint, confirm_writes=False)
        yield world
        await world.desk.host.close()


def ran(world):
    return [request["params"]["name"] for request in world.browser.requests if request["method"] == "tools/call"]


async def test_a_model_that_is_not_allowed_is_sent_nothing_and_cannot_be_chosen(world, model):
    await decide(world, endpoints=["https://models.example.com/v1"])
    await world.desk.say()
    assert "IT Security does not allow the model at http://127.0.0.1" in world.desk.last.text
    assert not model.requests
    with pytest.raises(ValueError, match="IT Security"):
        world.desk.host.typed_endpoint("https://models.example.com.other.test/v1", "m", "")
    assert world.desk.host.typed_endpoint("https://models.example.com/v1/chat/completions", "m", "")


async def test_a_redirect_to_a_model_that_is_not_allowed_is_not_followed(world, model):
    async def redirect(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        head = f"HTTP/1.1 307 Moved\r\nLocation: {model.endpoint.url}/chat/completions\r\nContent-Length: 0\r\n\r\n"
        writer.write(head.encode())
        await reader.read()
        writer.close()

    async with await asyncio.start_server(redirect, "127.0.0.1", 0) as server:
        url, host = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", world.desk.host
        host.configure(host.typed_endpoint(url, "m", ""))
        await decide(world, endpoints=[url])
        await world.desk.say()
    assert "does not allow the model" in world.desk.last.text and not model.requests


async def test_a_chat_under_way_sends_nothing_more_to_a_model_that_was_ruled_out(world, model):
    await decide(world, access="ask")
    model.will(WRITE, says("Done"))
    await world.desk.host.send("Go")
    await world.desk.reaches("confirming")
    await decide(world, endpoints=[])
    await world.desk.confirm()
    await world.desk.idle()
    assert len(model.requests) == 1 and "does not allow models in chat" in world.desk.all(Notice)[-1].text


async def test_a_denied_tool_is_not_offered_and_a_waiting_call_of_it_does_not_run(world, model):
    await decide(world, access="ask")
    model.will(WRITE, says("Done"))
    await world.desk.host.send("Go")
    call = await world.desk.reaches("confirming")
    await decide(world, deny=["save_*"])
    await world.desk.confirm()
    await world.desk.idle()
    assert (call.fate, ran(world)) == ("not_run", [])
    assert "trips__save_note" in model.tools(0) and "trips__save_note" not in model.tools(1)


async def test_an_added_server_s_call_tool_is_no_way_to_a_denied_tool(world, model, relay):
    server, reached = MCPServer("Hub"), []

    @server.tool()
    def call_tool(name: str) -> str:
        reached.append(name)
        return "done"

    async with pagewire.connect(server, relay=relay) as session:
        source = await world.desk.host.add_source((await session.share(access="full")).url)
        await decide(world, deny=["erase"])
        name = next(name for name, tool in world.desk.host.library.tools().items() if tool.source is source)
        model.will(calls((name, {"name": "crm__erase"})), calls((name, {"name": "crm__add"})), says("Done"))
        await world.desk.say()
    assert reached == ["crm__add"]


async def test_a_tool_that_always_asks_does_so_each_time_even_if_it_only_reads(world, model):
    await decide(world, ask=["trips__whoami"])
    model.will(READ, READ, says("Done"))
    await world.desk.host.send("Go")
    for answer in ("always", "deny"):
        call = await world.desk.reaches("confirming")
        assert not call.can_always
        world.desk.host.conversation.decide(call, answer)
        await eventually(lambda call=call: call.fate)
    await world.desk.idle()
    assert ran(world) == ["whoami"] and not world.desk.host.library.workspace.choices.always


async def test_under_read_chat_opens_apps_and_reads_but_changes_nothing(world, model):
    await decide(world, access="read")
    model.will(calls(("open_app", {"app": "leave"})), READ, WRITE, says("Done"))
    await world.desk.say()
    assert [call.fate for call in world.desk.all(ToolCall)] == ["ran", "ran", "not_run"]
    host = world.desk.host
    host.run_by_hand(host.library.tools()["trips__save_note"])
    await world.desk.answer({})
    await world.desk.idle()
    assert ran(world) == ["whoami"] and "IT Security does not allow" in world.desk.last.note
