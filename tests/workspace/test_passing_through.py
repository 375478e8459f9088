"""Everything that a page's MCP server can do reaches a host through the workspace."""

import asyncio
import json

import pytest
from mcp import Client
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from tests.shell.rig import SCRIPT, value
from tests.support.bundle import ROOT, bundle
from tests.support.host import ERAS, eventually, messages_in, text_of
from tests.support.site import serve_site

WATCHED = "pagewire://one/test://watched-resource"


@pytest.fixture(scope="module")
async def place(new_place):
    """Two tabs with the same tools, prompts and resources: a server of both eras, and a legacy one."""
    with serve_site() as site:
        site.add("/pagewire.js", SCRIPT)
        site.add("/fixture.js", bundle(ROOT / "tests/conformance/fixtures/page.js"))
        async with new_place() as made:
            url = site.add("/", f'<!doctype html>{made.tag("")}<script src="/fixture.js"></script>')
            await made.start(One=f"{url}?kind=2.x-serve", Two=f"{url}?kind=1.x-factory")
            yield made


async def elicit(context, params):
    return ElicitResult(action="accept", content={"name": f"to {params.message}"})


async def sample(context, params):
    return CreateMessageResult(role="assistant", content=TextContent(type="text", text="Sampled."), model="test")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_questions_and_progress_of_two_tabs_at_once_reach_the_official_client(place, mode):
    url, progress = await place.share("full"), []

    async def note(done, total, message):
        progress.append(message)

    async with Client(url, mode=mode, elicitation_callback=elicit, sampling_callback=sample) as client:
        calls = [
            client.call_tool("one__converse", {"tag": "a"}, progress_callback=note),
            client.call_tool("call_tool", {"name": "two__converse", "arguments": {"tag": "b"}}, progress_callback=note),
        ]
        assert [result.content[0].text for result in await asyncio.gather(*calls)] == ["a to a", "b to b"]
        assert sorted(progress) == ["a", "b"]
        for app in ("one", "two"):
            assert "Sampled." in (await client.call_tool(f"{app}__test_sampling", {"prompt": "Hi"})).content[0].text
        assert (await client.call_tool("one__fare", {"city": "Oslo"})).structured_content["price"] == 420


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_resources_and_prompts_are_merged(place, mode):
    async with Client(await place.share("read"), mode=mode) as client:
        uris = [resource.uri for resource in (await client.list_resources()).resources]
        assert {WATCHED, WATCHED.replace("one", "two")} <= set(uris)
        assert (await client.read_resource(WATCHED)).contents[0].uri == WATCHED
        template = (await client.list_resource_templates()).resource_templates[1].uri_template
        assert json.loads((await client.read_resource(template.replace("{id}", "7"))).contents[0].text) == {"id": "7"}
        with pytest.raises(Exception, match=f"{WATCHED} or "):
            await client.read_resource("test://watched-resource")
        name = "two__test_prompt_with_arguments"
        assert name in [prompt.name for prompt in (await client.list_prompts()).prompts]
        assert "Oslo" in (await client.get_prompt(name, {"arg1": "Oslo", "arg2": "b"})).messages[0].content.text
    async with place.agent() as host:
        asked = {"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "arg1", "value": ""}}
        assert (await host.request("completion/complete", **asked))["result"]["completion"]["values"]


@pytest.mark.parametrize("era", ERAS)
async def test_a_cancelled_call_is_cancelled_in_the_page(place, era):
    async with place.agent(era) as host:
        params = {"name": "one__hang", "arguments": {"tag": era}, "_meta": {"progressToken": 1}}
        body = host.body("tools/call", params)
        async with host.http.stream("POST", host.url, json=body, headers=host.headers_for(body)) as response:
            lines = response.aiter_lines()
            while "progress" not in await anext(lines):
                pass
            if not host.modern:
                cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": body["id"]}}
                await host.send(cancel)

        async def aborted():
            return f"aborted {era}" in await value(host, "one__journal")

        await eventually(aborted)


async def test_a_log_level_holds_in_every_tab(place):
    async with place.agent() as host:
        await host.request("logging/setLevel", level="warning")
        for app in ("one", "two"):
            *logged, response = messages_in(await host.post("tools/call", name=f"{app}__test_tool_with_logging"))
            assert [message["params"]["level"] for message in logged] == ["warning", "error"]
            assert text_of(response["result"]) == "Logged."


@pytest.mark.parametrize("era", ERAS)
async def test_a_subscription_outlives_a_reload(place, era):
    async with place.agent(era) as host:
        if host.modern:
            body = host.body("subscriptions/listen", {"notifications": {"resourceSubscriptions": [WATCHED]}})
            opening = host.http.stream("POST", host.url, json=body, headers=host.headers_for(body))
        else:
            await host.request("resources/subscribe", uri=WATCHED)
            opening = host.http.stream("GET", host.url, headers=host.headers)
        async with opening as response:
            await place.reload("one")
            await host.call("one__touch")
            lines = response.aiter_lines()
            while "resources/updated" not in (line := await anext(lines)):
                pass
            assert json.loads(line.removeprefix("data:"))["params"]["uri"] == WATCHED
