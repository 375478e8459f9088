"""What only the shell's workspace does. `tests/workspace` has what a portal promises too."""

import asyncio

from tests.shell.rig import agent, names, open_app, page, question, reaches, refusal, run, value
from tests.support.host import eventually, text_of

OWN = ["list_apps", "open_app", "close_app", "list_tools", "call_tool"]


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


async def test_a_running_call_ends_when_the_user_takes_its_app_out_of_the_share(web, site):
    tab = await open_app(web, page(site, web))
    async with agent(web) as host, agent(web) as watcher:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        await eventually(lambda: run(watcher, "window.waiting"))
        web.grants.disallow(host.share, tab.app)
        assert "may have run" in await waiting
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
