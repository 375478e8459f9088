"""The workspace's own tools, its names, and what a share lets it reach."""

import asyncio
import json
import re

import pytest

from mobile_shell.workspace.names import inner_name, outer_name
from tests.shell.rig import agent, names, open_app, page, question, reaches, refusal, run, value
from tests.support.host import ERAS, eventually, text_of

OWN = ["list_apps", "open_app", "close_app", "list_tools", "call_tool"]


@pytest.mark.parametrize("era", ERAS)
async def test_a_host_that_ignores_list_changes_gets_by_with_the_first_list(web, site, era):
    web.tabs.add_app(page(site, web), "Sample")
    async with agent(web, era) as host:
        assert await names(host) == OWN
        listed = {"app": "sample", "name": "Sample", "url": f"{site.url}/", "tabs": []}
        assert await value(host, "list_apps") == {"apps": [listed]}
        assert "open_app" in await refusal(host, "call_tool", name="sample__write")
        await value(host, "open_app", app=" SAMPLE ")
        assert "sample__write" in [tool["name"] for tool in (await value(host, "list_tools"))["tools"]]
        assert await value(host, "call_tool", name="sample__write") == 1
        assert "JSON object" in await refusal(host, "call_tool", name="sample__write", arguments="{}")
        assert "app's tool" in await refusal(host, "call_tool", name="call_tool")
        assert '"app" must be' in await refusal(host, "open_app", app=3)
        await value(host, "close_app", app="sample")
        assert not web.tabs
        assert await names(host) == OWN


@pytest.mark.parametrize("era", ERAS)
async def test_hosts_hear_when_an_apps_tools_arrive(web, site, era):
    web.tabs.add_app(page(site, web), "Sample")
    async with agent(web, era) as host, host.stream() as messages:
        web.tabs.open("sample")
        assert (await anext(messages))["method"] == "notifications/tools/list_changed"
        assert "sample__echo" in await names(host)


async def test_names_stay_when_tabs_of_the_same_app_come_and_go(web, site):
    first = await open_app(web, page(site, web))
    async with agent(web) as host:
        before, load = await names(host), await run(host, "load")
        second = await reaches(web.tabs.open("sample", new=True), "ready")
        assert await names(host) == before + [name.replace("sample", "sample-2") for name in before[len(OWN) :]]
        assert await run(host, "load") == load != await run(host, "load", second.id)
        web.tabs.close(first)
        assert "sample-2__echo" in await names(host)
        assert "sample-2__" in await refusal(host, "sample__echo")


async def test_awkward_tool_names_become_plain_ones_that_still_work(web, site):
    awkward = ["trips.find", "trips_find", "trips find", "查询", "报销", "x" * 100, "x" * 101]
    await open_app(web, page(site, web))
    async with agent(web) as host:
        tools = json.dumps(awkward)
        register = "document.modelContext.registerTool({name, description: 'awkward', execute: () => name})"
        await run(host, f"Promise.allSettled({tools}.map(async name => {register}))")
        listed = (await host.request("tools/list"))["result"]["tools"]
        shown = [tool["name"] for tool in listed if tool["description"] == "awkward"]
        assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in shown)
        reached = [text_of(await host.call(name)) for name in shown]
        assert len(set(reached)) == len(reached)
        assert {"trips.find", "trips_find", "x" * 100, "x" * 101} <= set(reached)
    assert [inner_name("app", outer_name("app", name), awkward) for name in awkward] == awkward


async def test_a_read_share_opens_its_apps_and_reaches_only_what_reads(web, site):
    web.tabs.add_app(page(site, web), "Sample")
    async with agent(web, access="read") as host:
        assert [tool["name"] for tool in (await value(host, "open_app", app="sample"))["tools"]] == ["sample__echo"]
        assert await names(host) == ["list_apps", "open_app", "list_tools", "call_tool", "sample__echo"]
        assert [tool["name"] for tool in (await value(host, "list_tools"))["tools"]] == ["sample__echo"]
        assert text_of(await host.call("call_tool", name="sample__echo", arguments={"text": "a"})) == "a"
        assert "read-only" in await refusal(host, "call_tool", name="sample__write")
        assert "read-only" in await refusal(host, "sample__write")
    assert web.session.questions == []


async def test_always_covers_the_tool_that_call_tool_reached_and_no_other(web, site):
    await open_app(web, page(site, web))
    async with agent(web, access="ask") as host:
        calling = asyncio.create_task(value(host, "call_tool", name="sample__write", arguments={"n": 1}))
        asked = await question(web)
        assert (asked.tool, asked.arguments, asked.origin) == ("sample__write", {"n": 1}, site.url)
        asked.answer("always")
        assert await calling == 1
        assert await value(host, "sample__write") == 2
        for tool, arguments in (("call_tool", {"name": "sample__run"}), ("close_app", {"app": "sample"})):
            calling = asyncio.create_task(refusal(host, tool, **arguments))
            (await question(web)).answer("deny")
            assert "did not allow" in await calling
    assert len(web.tabs) == 1


async def test_an_app_that_the_share_does_not_name_is_out_of_sight_until_the_user_agrees(web, site, other_site):
    named = web.tabs.add_app(page(site, web), "Sample")
    other = await open_app(web, page(other_site, web), "Other")
    async with agent(web, apps=[named]) as host:
        assert [app["app"] for app in (await value(host, "list_apps"))["apps"]] == ["sample"]
        assert await names(host) == OWN
        await refusal(host, "other__write")
        await refusal(host, "close_app", app="other")
        for answer, outcome in (("deny", refusal), ("once", value)):
            opening = asyncio.create_task(outcome(host, "open_app", app="other"))
            asked = await question(web)
            assert (asked.tool, asked.arguments["url"]) == ("open_app", other.url)
            asked.answer(answer)
            await opening
        assert await value(host, "other__write") == 1
        web.tabs.close(other)
        await reaches(web.tabs.open("other"), "ready")
        await refusal(host, "other__write")


async def test_any_other_address_is_asked_about_at_every_level_and_other_schemes_are_refused(web, site, other_site):
    web.tabs.add_app(page(site, web), "Sample")
    for access in ("read", "ask", "full"):
        async with agent(web, access=access) as host:
            own_path = [] if access == "full" else [page(site, web, "/delete-everything")]
            for address in (page(other_site, web), *own_path):
                opening = asyncio.create_task(refusal(host, "open_app", app=address))
                (await question(web)).answer("deny")
                assert "did not allow" in await opening
    async with agent(web) as host:
        for address in ("file:///etc/hostname", "javascript:alert(1)", "data:text/html,a", "about:blank"):
            assert "Only http and https" in await refusal(host, "open_app", app=address)
        assert "one of: sample" in await refusal(host, "open_app", app="payroll")
        assert not web.tabs
        opening = asyncio.create_task(value(host, "open_app", app=other_site.url))
        (await question(web)).answer("always")
        added = (await opening)["app"]
        await value(host, "close_app", app=added)
        assert (await value(host, "open_app", app=other_site.url))["app"] == added


@pytest.mark.parametrize("ending", ["stop", "revoke", "disallow", "close"])
async def test_a_running_call_ends_when_the_user_takes_it_away(web, site, ending):
    tab = await open_app(web, page(site, web))
    async with agent(web) as host, agent(web) as watcher:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        await eventually(lambda: run(watcher, "window.waiting"))
        {
            "stop": lambda: web.session.stop(host.share),
            "revoke": lambda: web.session.end(host.share),
            "disallow": lambda: web.grants.disallow(host.share, tab.app),
            "close": lambda: web.tabs.close(tab),
        }[ending]()
        assert "may have run" in await waiting
        if ending != "close":
            await eventually(lambda: run(watcher, "!window.waiting"))


async def test_a_tabs_share_ends_with_the_tab_and_does_not_follow_it_to_another_site(web, site, other_site):
    tab = await open_app(web, page(site, web))
    async with agent(web, tab=tab) as host:
        assert web.tabs.navigate(tab, page(other_site, web)) is not tab
        await refusal(host, "run", code=f"new Promise(() => location.assign('{other_site.url}/'))")
        assert "did not run" in await refusal(host, "write")
        web.tabs.close(tab)
        assert (await host.post("tools/list")).status_code == 404


async def test_the_shells_own_chat_reaches_the_workspace_with_no_share(web, site, other_site):
    asked, answers = [], asyncio.Queue()

    async def confirm(app):
        asked.append(app.url)
        return False

    class Peer:
        def deliver(self, message, related=None):
            if "id" in message:
                answers.put_nowait(message["result"])

    async def request(method, **params):
        channel.send({"jsonrpc": "2.0", "id": method + str(params), "method": method, "params": params})
        return await answers.get()

    web.tabs.add_app(page(site, web), "Sample")
    channel = web.workspace(confirm).open(Peer())
    await request("initialize", protocolVersion="2025-11-25", capabilities={})
    await request("tools/call", name="open_app", arguments={"app": "sample"})
    assert text_of(await request("tools/call", name="sample__write")) == "1"
    assert (await request("tools/call", name="open_app", arguments={"app": other_site.url}))["isError"]
    assert asked == [f"{other_site.url}/"]
    channel.close()
