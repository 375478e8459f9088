"""Every feature, by its content, from each kind of app to each kind of host."""

import asyncio
import json
import secrets
from contextlib import AsyncExitStack

import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.types import ElicitResult

from tests.conformance.apps import PAGE_KINDS, fixture_app
from tests.conformance.fixtures.program import CONTENT, WATCHED
from tests.mcp.talker import ROOTS, SAMPLE, WIRES, talker
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.filterwarnings("ignore:The logging capability is deprecated")

ASKING = "test_input_required_result_"


QUICK = ["1.x-object", "python"]
KINDS = [*QUICK, *(pytest.param(kind, marks=pytest.mark.full) for kind in PAGE_KINDS if kind not in QUICK)]


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
async def url(kind, app_urls):
    return await app_urls(kind)


@pytest.fixture(params=WIRES)
async def host(request, url):
    async with talker(url, request.param) as connected:
        yield connected


def answers_in(text):
    return json.loads(text.removeprefix("state-ok "))


async def test_the_server_introduces_itself_with_capabilities_that_pagewire_does_not_know(host):
    server = await host.result("server/discover") if host.modern else host.server
    info = server["_meta"]["io.modelcontextprotocol/serverInfo"] if host.modern else server["serverInfo"]
    assert (info["name"], server["instructions"]) == ("fixture", "Try everything.")
    if host.modern:
        assert server["capabilities"]["extensions"] == {"com.example/echo": {"loud": True}}
        assert "2026-07-28" in server["supportedVersions"]
    else:
        assert server["protocolVersion"] == ("2024-11-05" if host.wire == "sse" else "2025-11-25")


async def test_every_content_type_arrives_unchanged(host):
    for name, blocks in CONTENT["tools"].items():
        assert (await host.call(name))["content"] == blocks


async def test_annotations_output_schema_and_meta_cross_in_both_directions(host):
    fare = (await host.tools())["fare"]
    assert (fare["title"], fare["annotations"]) == ("Fare", {"readOnlyHint": True, "openWorldHint": False})
    assert fare["outputSchema"]["properties"]["price"] == {"type": "number"}
    result = await host.result("tools/call", name="fare", arguments={"city": "Oslo"}, _meta={"com.example/trace": [7]})
    assert result["structuredContent"] == {"city": "Oslo", "price": 420}
    assert result["_meta"]["com.example/trace"] == [7]


async def test_a_failing_tool_gives_its_message(host):
    result = await host.call("test_error_handling")
    assert (result["isError"], text_of(result)) == (True, "The back end is down.")


async def test_an_unknown_method_reaches_the_server_that_knows_it(host):
    assert (await host.result("example/echo", words="héllo"))["heard"] == "héllo"
    assert (await host.request("example/other"))["error"]["code"] == -32601


async def test_resources_and_templates_are_listed_and_read(host):
    assert [item["uri"] for item in (await host.result("resources/list"))["resources"]] == list(CONTENT["resources"])
    for uri, body in CONTENT["resources"].items():
        assert (await host.result("resources/read", uri=uri))["contents"] == [{"uri": uri, **body}]
    [template] = (await host.result("resources/templates/list"))["resourceTemplates"]
    [record] = (await host.result("resources/read", uri=template["uriTemplate"].format(id=7)))["contents"]
    assert json.loads(record["text"]) == {"id": "7"}
    assert "test://absent" in (await host.request("resources/read", uri="test://absent"))["error"]["message"]


async def test_prompts_are_listed_filled_and_completed(host):
    name = "test_prompt_with_arguments"
    prompts = {prompt["name"]: prompt for prompt in (await host.result("prompts/list"))["prompts"]}
    assert [argument["name"] for argument in prompts[name]["arguments"]] == ["arg1", "arg2"]
    [message] = (await host.result("prompts/get", name=name, arguments={"arg1": "Oslo", "arg2": "北京"}))["messages"]
    assert message["content"]["text"] == "From Oslo to 北京."
    typed = {"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "arg1", "value": "par"}}
    assert (await host.result("completion/complete", **typed))["completion"]["values"] == ["paris", "parma"]


async def test_progress_carries_the_hosts_own_token(host):
    await host.result("tools/call", name="test_tool_with_progress", _meta={"progressToken": "mine"})
    steps = [(step["progressToken"], step["progress"]) for step in host.told("notifications/progress")]
    assert steps == [("mine", 0), ("mine", 50), ("mine", 100)]


async def test_log_lines_below_the_hosts_level_are_left_out(host):
    if host.modern:
        await host.call("test_tool_with_logging")
    await host.set_level("warning")
    await host.call("test_tool_with_logging")
    lines = [(line["level"], line["data"]) for line in host.told("notifications/message")]
    assert lines == [("warning", "A line at warning."), ("error", "A line at error.")]


async def test_elicitation_sampling_and_roots_are_answered_together(host):
    answers = answers_in(await host.text(ASKING + "multiple_inputs"))
    assert answers["user_name"] == {"action": "accept", "content": {"name": "employee"}}
    assert (answers["greeting"], answers["client_roots"]) == (SAMPLE, ROOTS)
    assert [asked["message"] for asked in host.told("elicitation/create")] == ["Who is travelling?"]
    assert host.told("sampling/createMessage")[0]["messages"][0]["content"]["text"] == "Greet them."


async def test_a_tool_may_ask_twice_and_a_prompt_may_ask(host):
    assert answers_in(await host.text(ASKING + "multi_round")).keys() == {"step1", "step2"}
    [message] = (await host.result("prompts/get", name=ASKING + "prompt"))["messages"]
    assert answers_in(message["content"]["text"])["user_context"]["content"] == {"context": "employee"}


async def test_the_work_before_a_question_is_done_once(host):
    tag = secrets.token_hex(4)
    assert await host.text("converse", tag=tag) == f"{tag} employee"
    assert json.loads(await host.text("journal")).count(f"began {tag}") == 1


async def test_a_host_is_not_asked_what_it_cannot_answer(url, host):
    async with talker(url, host.wire, capabilities={}) as plain:
        response = await plain.request("tools/call", name="test_missing_capability")
    assert not plain.heard
    assert "sampling" in json.dumps(response)
    assert "error" in response or response["result"]["isError"]


async def test_list_changes_and_updates_reach_a_listening_host(host):
    await host.listen(WATCHED)
    for tool in ("test_trigger_tool_change", "test_trigger_prompt_change", "touch"):
        await host.call(tool)
    await host.hears("notifications/tools/list_changed")
    await host.hears("notifications/prompts/list_changed")
    assert [update["uri"] for update in await host.hears("notifications/resources/updated")] == [WATCHED]


@pytest.mark.parametrize("wire", ["legacy", "sse"])
async def test_updates_stop_after_unsubscribing(url, wire):
    async with talker(url, wire) as host:
        await host.listen(WATCHED)
        await host.result("resources/unsubscribe", uri=WATCHED)
        await host.call("touch")
        await host.call("test_trigger_tool_change")
        await host.hears("notifications/tools/list_changed")
    assert not host.told("notifications/resources/updated")


@pytest.mark.parametrize("wire", WIRES)
async def test_an_official_python_client_lists_calls_and_answers(url, wire):
    async def elicit(context, params):
        return ElicitResult(action="accept", content={"name": params.message.upper()})

    target = sse_client(url.removesuffix("mcp") + "sse") if wire == "sse" else url
    async with Client(target, mode="auto" if wire == "2026-07-28" else "legacy", elicitation_callback=elicit) as client:
        assert (client.protocol_version == "2026-07-28") == (wire == "2026-07-28")
        assert "fare" in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("fare", {"city": "Oslo"})).structured_content["price"] == 420
        assert (await client.call_tool("converse", {"tag": "hi"})).content[0].text == "hi HI"


async def test_cancelling_reaches_the_handlers_abort_signal(kind, relay, browser):
    # An app of its own, since a shared server object holds back other hosts' questions after a cancellation.
    async with fixture_app(kind, relay, browser) as url, AsyncExitStack() as stack:
        hosts = [await stack.enter_async_context(talker(url, wire)) for wire in WIRES]
        for host in hosts:
            hang = {"name": "hang", "arguments": {"tag": host.wire}, "_meta": {"progressToken": 1}}
            call = host.spawn(host.request("tools/call", **hang))
            await host.hears("notifications/progress")
            call.cancel()
            await asyncio.wait([call])

        async def all_aborted():
            return set(json.loads(await hosts[0].text("journal"))) == {f"aborted {wire}" for wire in WIRES}

        await eventually(all_aborted)
