"""Everything that a page's MCP server can do reaches a host through the workspace."""

import asyncio
import json

import pytest
from mcp import Client
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from tests.shell.rig import SCRIPT, agent, open_app, reaches, reset, value
from tests.support.bundle import ROOT, bundle
from tests.support.host import ERAS, eventually, messages_in, text_of
from tests.support.site import serve_site

WATCHED = "pagewire://one/test://watched-resource"


@pytest.fixture(scope="module")
async def shell(running_web):
    """Two tabs with the same tools, prompts and resources: a server of both eras, and a legacy one."""
    with serve_site() as site:
        site.add("/pagewire.js", SCRIPT)
        site.add("/fixture.js", bundle(ROOT / "tests/conformance/fixtures/page.js"))
        tag = f'<script src="/pagewire.js" data-shell="{running_web.surface.origin}"></script>'
        url = site.add("/", f'<!doctype html>{tag}<script src="/fixture.js"></script>')
        await open_app(running_web, f"{url}?kind=2.x-serve", "One")
        await open_app(running_web, f"{url}?kind=1.x-factory", "Two")
        yield running_web
        reset(running_web)


async def elicit(context, params):
    return ElicitResult(action="accept", content={"name": f"to {params.message}"})


async def sample(context, params):
    return CreateMessageResult(role="assistant", content=TextContent(type="text", text="Sampled."), model="test")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_questions_and_progress_of_two_tabs_at_once_reach_the_official_client(shell, mode):
    share, progress = await shell.grants.share_workspace(access="full"), []

    async def note(done, total, message):
        progress.append(message)

    async with Client(share.url, mode=mode, elicitation_callback=elicit, sampling_callback=sample) as client:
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
async def test_resources_and_prompts_are_merged(shell, mode):
    async with Client((await shell.grants.share_workspace(access="read")).url, mode=mode) as client:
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
    async with agent(shell) as host:
        asked = {"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "arg1", "value": ""}}
        assert (await host.request("completion/complete", **asked))["result"]["completion"]["values"]


@pytest.mark.parametrize("era", ERAS)
async def test_a_cancelled_call_is_cancelled_in_the_page(shell, era):
    async with agent(shell, era) as host:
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


async def test_a_log_level_holds_in_every_tab(shell):
    async with agent(shell) as host:
        await host.request("logging/setLevel", level="warning")
        for app in ("one", "two"):
            *logged, response = messages_in(await host.post("tools/call", name=f"{app}__test_tool_with_logging"))
            assert [message["params"]["level"] for message in logged] == ["warning", "error"]
            assert text_of(response["result"]) == "Logged."


@pytest.mark.parametrize("era", ERAS)
async def test_a_subscription_outlives_a_reload(shell, era):
    async with agent(shell, era) as host:
        if host.modern:
            body = host.body("subscriptions/listen", {"notifications": {"resourceSubscriptions": [WATCHED]}})
            opening = host.http.stream("POST", host.url, json=body, headers=host.headers_for(body))
        else:
            await host.request("resources/subscribe", uri=WATCHED)
            opening = host.http.stream("GET", host.url, headers=host.headers)
        async with opening as response:
            shell.tabs[0].reload()
            await reaches(shell.tabs[0], "ready")
            await host.call("one__touch")
            lines = response.aiter_lines()
            while "resources/updated" not in (line := await anext(lines)):
                pass
            assert json.loads(line.removeprefix("data:"))["params"]["uri"] == WATCHED
