"""What the shell and a portal both promise: the workspace's own tools, its names, and what a share lets it reach."""

import asyncio
import json

import pytest

from mobile_shell.workspace.names import inner_name, outer_name
from tests.forms.forms import accepted, failed, form
from tests.forms.server import redirect, serve_app
from tests.shell.rig import names, refusal, run, value
from tests.support.host import ERAS, eventually, plain_host, text_of

OWN = ["list_apps", "open_app", "close_app", "list_tools", "call_tool"]


@pytest.mark.parametrize("era", ERAS)
async def test_a_host_that_ignores_list_changes_gets_by_with_the_first_list(place, site, era):
    await place.list(Sample=place.page(site))
    async with place.agent(era) as host:
        assert await names(host) == OWN
        listed = {"app": "sample", "name": "Sample", "url": f"{site.url}/", "tabs": []}
        assert await value(host, "list_apps") == {"apps": [listed]}
        assert "open_app" in await refusal(host, "call_tool", name="sample__write")
        await value(host, "open_app", app=" SAMPLE ")
        assert (await value(host, "list_apps"))["apps"][0]["tabs"] == [{"tab": "sample", "status": "ready"}]
        assert "sample__write" in [tool["name"] for tool in (await value(host, "list_tools"))["tools"]]
        assert await value(host, "call_tool", name="sample__write") == 1
        assert "JSON object" in await refusal(host, "call_tool", name="sample__write", arguments="{}")
        assert "app's tool" in await refusal(host, "call_tool", name="call_tool")
        assert "app__name" in await refusal(host, "call_tool", name="write")
        assert '"app" must be' in await refusal(host, "open_app", app=3)
        assert "one of: sample" in await refusal(host, "open_app", app="payroll")
        for address in ("file:///notes.txt", "javascript:alert(1)", "data:text/html,a", "about:blank"):
            assert "Only http and https" in await refusal(host, "open_app", app=address)
        assert await value(host, "close_app", app="sample") == {"closed": "sample"}
        assert await place.tabs() == []
        assert await names(host) == OWN


@pytest.mark.parametrize("era", ERAS)
async def test_hosts_hear_when_an_apps_tools_arrive(place, site, era):
    await place.list(Sample=place.page(site))
    async with place.agent(era) as host, host.stream() as messages:
        await place.open("sample")
        assert (await anext(messages))["method"] == "notifications/tools/list_changed"
        assert "sample__echo" in await names(host)


async def test_awkward_tool_names_become_the_same_plain_ones_that_still_work(place, site):
    awkward = ["trips.find", "trips_find", "trips find", "查询", "报销", "x" * 100, "x" * 101]
    await place.start(Sample=place.page(site))
    async with place.agent() as host:
        register = "document.modelContext.registerTool({name, description: 'awkward', execute: () => name})"
        await run(host, f"Promise.allSettled({json.dumps(awkward)}.map(async name => {register}))")
        listed = (await host.request("tools/list"))["result"]["tools"]
        shown = [tool["name"] for tool in listed if tool["description"] == "awkward"]
        reached = [text_of(await host.call(name)) for name in shown]
        assert [outer_name("sample", name) for name in reached] == shown
        assert {"trips.find", "trips_find", "x" * 100, "x" * 101} <= set(reached)
    assert [inner_name("app", outer_name("app", name), awkward) for name in awkward] == awkward


async def test_a_read_share_opens_its_apps_and_reaches_only_what_reads(place, site):
    await place.list(Sample=place.page(site))
    async with place.agent(access="read") as host:
        assert [tool["name"] for tool in (await value(host, "open_app", app="sample"))["tools"]] == ["sample__echo"]
        assert await names(host) == ["list_apps", "open_app", "list_tools", "call_tool", "sample__echo"]
        assert [tool["name"] for tool in (await value(host, "list_tools"))["tools"]] == ["sample__echo"]
        assert text_of(await host.call("call_tool", name="sample__echo", arguments={"text": "a"})) == "a"
        assert "read-only" in await refusal(host, "call_tool", name="sample__write")
        assert "read-only" in await refusal(host, "sample__write")
        assert "one of: sample" in await refusal(host, "open_app", app="payroll")
    assert await place.questions() == []


async def test_always_covers_the_tool_that_call_tool_reached_and_no_other(place, site, other_site):
    await place.start(Sample=place.page(site), Other=place.page(other_site))
    async with place.agent(access="ask") as host:
        calling = asyncio.create_task(value(host, "call_tool", name="sample__write", arguments={"n": 1}))
        asked = await place.answer("always")
        assert (asked.tool, asked.arguments, asked.app) == ("sample__write", {"n": 1}, "Sample")
        assert await calling == 1
        assert await value(host, "sample__write") == 2
        others = (("call_tool", {"name": "sample__run"}), ("other__write", {}), ("close_app", {"app": "sample"}))
        for tool, arguments in others:
            calling = asyncio.create_task(refusal(host, tool, **arguments))
            await place.answer("deny")
            assert "did not allow" in await calling
    assert await place.tabs() == ["sample", "other"]


async def test_another_page_of_an_app_opens_unasked_only_with_full_access(place, site):
    other = place.page(site, "/delete-everything")
    await place.list(Sample=place.page(site))
    async with place.agent(access="ask") as host:
        opening = asyncio.create_task(refusal(host, "open_app", app=other))
        assert (await place.answer("deny")).app == "Sample"
        assert "did not allow" in await opening
    assert "/delete-everything" not in site.asked
    async with place.agent() as host:
        await value(host, "open_app", app=other)
        assert await run(host, "location.href") == other


@pytest.mark.parametrize("ending", ["stop", "revoke", "close"])
async def test_a_running_call_ends_when_the_user_takes_it_away(place, site, ending):
    await place.start(Sample=place.page(site))
    async with place.agent() as host, place.agent() as watcher:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        await eventually(lambda: run(watcher, "window.waiting"))
        await getattr(place, ending)("sample" if ending == "close" else host)
        assert "may have run" in await waiting
        if ending != "close":
            await eventually(lambda: run(watcher, "!window.waiting"))


@pytest.mark.full
@pytest.mark.parametrize("era", ERAS)
async def test_a_hidden_tab_stays_alive_and_any_text_crosses_intact(place, site, other_site, era):
    awkward = "差旅 😀 \u2028 \\u0041 \"' </script> %s %c |\n\x00\x7f" * 9000
    await place.list(Sample=place.page(site), Other=place.page(other_site))
    async with place.agent(era) as host:
        await value(host, "open_app", app="sample")
        load = await run(host, "load")
        await value(host, "open_app", app="other")
        assert text_of(await host.call("sample__echo", text=awkward)) == awkward
        await value(host, "open_app", app="sample")
        assert await run(host, "load") == load


@pytest.mark.full
@pytest.mark.parametrize("era", ERAS)
async def test_each_failure_keeps_its_fate_and_the_next_page_takes_over(place, site, era):
    place.page(site, "/next")
    await place.start(Sample=place.page(site))
    async with place.agent(era) as host:
        failed(await host.call("sample__nothing"), "not_run")
        failed(await host.call("sample__run", code="nothing()"), "ran")
        large = await host.request("tools/call", name="sample__run", arguments={"code": "'x'.repeat(18 * 2**20)"})
        assert "limit of 16 MiB. The call ran." in json.dumps(large)
        leaving = await host.call("sample__run", code="new Promise(() => location.assign('/next?code=secret'))")
        assert f"navigated to {site.url}/next." in failed(leaving, "unknown")
        assert await run(host, "location.pathname") == "/next"
        load = await run(host, "load")
        failed(await host.call("sample__run", code="new Promise(() => location.reload())"), "unknown")
        assert await run(host, "load") != load


@pytest.mark.full
async def test_a_form_that_loads_another_page_is_sent_once_and_gets_the_servers_answer(place, relay):
    with serve_app(relay) as app:
        app.tag = app.tag.replace("data-connect", f'data-connect data-shell="{place.origin}"')
        forms = form('<input name="name">', 'method="post"') + form('<input name="q">', name="search")
        app.routes["GET /"] = lambda request: f"{forms}<p>{request.query or len(app.posts)}</p>"
        app.routes["POST /"] = lambda request: redirect("/")
        await place.start(Sample=app.url)
        async with place.agent() as host:
            assert accepted(await host.call("sample__save", name="x")) == "1"
            assert accepted(await host.call("call_tool", name="sample__save", arguments={"name": "x"})) == "2"
            assert accepted(await host.call("sample__search", q="a")) == "q=a"
        assert len(app.posts) == 2


ASKING_SERVER = """<script>Pagewire.connect({server: () => ({connect(transport) {
    const send = (message) => transport.send({jsonrpc: "2.0", ...message}, {relatedRequestId: window.call});
    transport.onmessage = ({id, method}) => {
        if (method === "notifications/cancelled") window.cancelled = true;
        else if (method === "tools/call") window.call = id, send({id: "q", method: "elicitation/create", params: {}});
        else if (method && id) send({id, result: {tools: [{name: "asks", inputSchema: {type: "object"}}]}});
    };
}})})</script>"""


@pytest.mark.full
async def test_a_revocation_frees_a_handler_that_waits_for_the_hosts_input(place, site):
    await place.start(Sample=place.page(site, body=ASKING_SERVER))
    async with (
        plain_host(await place.share("full"), capabilities={"elicitation": {}}) as host,
        place.agent() as watcher,
    ):
        assert (await host.call("sample__asks"))["resultType"] == "input_required"
        assert not await run(watcher, "window.cancelled")
        await place.revoke(host)
        await eventually(lambda: run(watcher, "window.cancelled"))
