"""What every surface must do."""

import asyncio
import json
import socket
from pathlib import Path

import pytest

import pagewire
from tests.shell.rig import SCRIPT, agent, names, open_app, page, reaches, refusal, run, value
from tests.support.host import ERAS, eventually, text_of


@pytest.fixture(
    params=["web", "native", *(pytest.param(name, marks=pytest.mark.full) for name in ("webkit", "qt", "extension"))]
)
def shell(request):
    return request.getfixturevalue(request.param)


@pytest.mark.full
async def test_page_tools_come_and_go_with_no_reload_and_reach_the_next_page(shell, site):
    site.add("/pagewire-engine.js", (Path(pagewire.__file__).parent / "static/pagewire-engine.js").read_text("utf-8"))
    tab = await open_app(shell, page(site, shell, body="<h1>Leave policy</h1>"))
    async with agent(shell) as host:
        assert await run(host, "typeof window[Symbol.for('pagewire.chunk.engine')]") == "undefined"
        document = tab.document
        for on in (True, False, True):
            shell.set_page_tools(tab.app, on, [host.share])
            await eventually(lambda on=on: ("read_page" in tab.tools) == on, 60)
        assert tab.document is document and "Leave policy" in text_of(await host.call("sample__read_page"))
        tab.load(page(site, shell, "/next", body="<h1>Holidays</h1>", tools=False))
        assert "Holidays" in text_of(await host.call("sample__read_page"))
    assert any(path.startswith("/pagewire-engine.js") for path in site.asked) != tab.view.injects


async def test_an_agent_opens_an_app_and_any_text_crosses_intact(shell, site):
    shell.tabs.add_app(page(site, shell), "Sample")
    awkward = "差旅 😀 \u2028 \\u0041 \"' </script> %s %c |\n\x00\x7f" * 9000
    for era in ERAS:
        async with agent(shell, era) as host:
            opened = await value(host, "open_app", app="Sample")
            assert "sample__echo" in [tool["name"] for tool in opened["tools"]]
            assert text_of(await host.call("sample__echo", text=awkward)) == awkward
            texts = [str(n) * 1500 for n in range(8)]
            results = await asyncio.gather(*(host.call("sample__echo", text=text) for text in texts))
            assert [text_of(result) for result in results] == texts


async def test_a_hidden_tab_stays_alive(shell, site, other_site):
    first = await open_app(shell, page(site, shell))
    async with agent(shell) as host:
        load = await run(host, "load")
        await open_app(shell, page(other_site, shell), "Other")
        assert await run(host, "load") == load
        shell.tabs.select(first)
        assert await run(host, "load") == load


async def test_a_tabs_url_outlives_navigation_and_a_running_call_is_told_of_it(shell, site):
    page(site, shell, "/next")
    tab = await open_app(shell, page(site, shell))
    async with agent(shell, tab=tab) as host:
        assert await names(host) == ["echo", "write", "run", "wait"]
        told = await refusal(host, "run", code="new Promise(() => location.assign('/next?code=secret'))")
        # Without the Navigation API, a page does not know where it goes.
        assert ("or left." if getattr(shell.surface, "webkit", False) else f"navigated to {site.url}/next.") in told
        assert "may have run" in told
        assert await run(host, "location.pathname", None) == "/next"
        tab.back()
        assert await run(host, "location.pathname", None) == "/"
        load = await run(host, "load", None)
        tab.reload()
        assert await run(host, "load", None) != load


async def test_a_page_that_loads_the_script_itself_has_no_badge_and_cannot_share(shell, site):
    tab = await open_app(shell, page(site, shell, user="employee"))
    assert tab.user == "employee"
    async with agent(shell) as host:
        problem = await run(host, "Pagewire.connect().then(session => session.share()).catch(error => error.message)")
        assert "in the Pagewire shell" in problem
        assert (
            await run(host, "[...document.querySelectorAll('*')].some(e => e.localName.includes('pagewire'))") is False
        )


async def test_another_site_on_the_way_never_gets_the_bridge(shell, site, other_site):
    foreign = page(other_site, shell, script=True)
    shell.tabs.add_app(site.add("/", f"<script>location.replace({json.dumps(foreign)})</script>"), "Sample")
    async with agent(shell) as host:
        await refusal(host, "open_app", app="sample")
        assert shell.tabs[0].document is None
        assert not [name for name in await names(host) if "__" in name]


async def test_a_subframe_never_gets_the_bridge(shell, site):
    listed = getattr(shell.surface, "origin", "")
    site.add(
        "/inner",
        f"""<script>{SCRIPT}</script><script>
        document.modelContext.registerTool({{name: "inner", description: "", execute() {{}}}});
        Pagewire.connect({{shell: [{json.dumps(listed)}]}}).catch(() => {{}}).then(() => {{ parent.tried = true }});
        for (const above of [parent.parent, top]) above.postMessage("pagewire", "*", [new MessageChannel().port2]);
        </script>""",
    )
    await open_app(shell, page(site, shell, body='<iframe src="/inner"></iframe>'))
    async with agent(shell) as host:
        await eventually(lambda: run(host, "window.tried"))
        assert "sample__inner" not in await names(host)
        assert await run(host, "frames[0][Symbol.for('pagewire.shell')] === undefined")


async def test_open_app_says_why_a_page_has_no_tools(shell, site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        shell.tabs.add_app(f"http://127.0.0.1:{unused.getsockname()[1]}/", "Down")
        shell.tabs.add_app(page(site, shell, "/plain", tools=False), "Plain")
        shell.tabs.add_app(page(site, shell, "/form", tools=False, script=False, body="<input type=password>"), "Form")
        shell.tabs.add_app(page(site, shell, "/nobody", tools=False, user=""), "Nobody")
        expected = {"down": "error", "plain": "no_tools", "form": "login", "nobody": "login"}
        async with agent(shell) as host:
            await asyncio.gather(*(refusal(host, "open_app", app=app) for app in expected))
            for tab in shell.tabs:
                await reaches(tab, expected[tab.id])
            assert "has no tools" in await refusal(host, "open_app", app="plain")
            assert "needs a login" in await refusal(host, "open_app", app="form")
            assert "needs a login" in await refusal(host, "nobody__echo")


async def test_a_result_that_cannot_be_sent_fails_that_call_alone(shell, site):
    await open_app(shell, page(site, shell))
    async with agent(shell) as host:
        response = await host.request("tools/call", name="sample__run", arguments={"code": "'x'.repeat(18 * 2**20)"})
        assert "limit of 16 MiB" in json.dumps(response)
        assert await run(host, "1 + 1") == 2


async def test_resuming_leaves_a_live_page_alone(shell, site):
    await open_app(shell, page(site, shell))
    async with agent(shell) as host:
        load = await run(host, "load")
        await shell.resume()
        assert await run(host, "load") == load
