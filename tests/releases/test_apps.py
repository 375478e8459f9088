"""Pinned scripts and installed programs keep working, and a tab keeps its session through an upgrade."""

import asyncio
import sys

import pytest
from mcp import Client

from pagewire.pairing import redeem
from tests.apps.kinds import TOOLS, PageApp, app_of, page_with_tools
from tests.support.bundle import ROOT
from tests.support.host import ERAS, eventually, plain_host, text_of
from tests.support.processes import printed, relay_process

PROGRAM = """
import asyncio, runpy, sys
import pagewire

async def allow(question):
    return "once"

async def main():
    server = runpy.run_path(sys.argv[2])["server_with_tools"]([])
    async with pagewire.connect(server, relay=sys.argv[1], ask=allow) as session:
        share = await session.share()
        print("From:", pagewire.__file__, "\\nMCP:", share.url, "\\nCode:", await share.code(), flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture
async def old_page(release, context, site, relay):
    site.add("/pinned.js", (release / "pagewire/static/pagewire.js").read_text(encoding="utf-8"))
    site.add("/tools.js", TOOLS)
    tag = f'<script src="/pinned.js" data-relay="{relay}" data-user="employee" data-connect></script>'
    return await PageApp.at(context, site.add("/old", f'<!doctype html>{tag}<script src="/tools.js"></script>'))


async def check_calls(url):
    """Small and chunked requests and results, from the official client in both eras."""
    for era in ERAS:
        async with Client(url, mode=era) as client:
            assert "write" in {tool.name for tool in (await client.list_tools()).tools}
            for name, arguments, expected in [
                ("write", {"note": "深圳"}, "wrote 深圳"),
                ("size", {"text": "a" * 1_000_000}, f"1000000 {'a' * 20}"),
                ("repeat", {"unit": "深", "times": 320_000, "tail": "!"}, "深" * 320_000 + "!"),
            ]:
                assert (await client.call_tool(name, arguments)).content[0].text == expected


async def test_a_released_page_script_works_with_todays_relay(old_page):
    url = await old_page.share()
    await check_calls(url)
    async with plain_host(url, "legacy") as host, host.stream() as stream:
        await old_page.page.reload()
        assert (await anext(stream))["method"] == "notifications/tools/list_changed"
        await old_page.revoke()
        assert (await host.post("tools/list")).status_code == 404


async def test_a_released_library_works_with_todays_relay(release, relay):
    arguments = ["-c", PROGRAM, relay, ROOT / "tests/apps/kinds.py"]
    program = await asyncio.create_subprocess_exec(sys.executable, *arguments, cwd=release, stdout=-1)
    try:
        assert (await printed(program, "From")).startswith(str(release))
        url = await printed(program, "MCP")
        assert await redeem(relay, await printed(program, "Code"), print) == url
        await check_calls(url)
    finally:
        program.terminate()
        await program.communicate()


@pytest.mark.full
@pytest.mark.parametrize("kind", ["page", "python"])
async def test_todays_apps_work_with_a_released_relay(release, kind, context, site):
    async with relay_process(cwd=release) as relay, app_of(kind, relay, context, site) as app:
        if kind == "page":
            site.add("/today.js", (ROOT / "pagewire/static/pagewire.js").read_text(encoding="utf-8"))
            tag = f'<script src="/today.js" data-relay="{relay}" data-connect></script>'
            await app.page.goto(site.add("/today", f'<!doctype html>{tag}<script src="/tools.js"></script>'))
        await check_calls(await app.share())


async def test_a_tab_that_a_released_script_saved_opens_whole(old_page, site, relay):
    app, url = old_page, await old_page.share("ask")
    describe = (
        "[session.sessionId, session.shares.map(({ url, name, access, expires }) => [url, name, access, expires])]"
    )
    async with plain_host(url, "legacy") as host, plain_host(url, "legacy") as ended:
        await ended.http.delete(url, headers=ended.headers)
        await host.request("resources/subscribe", uri="notes://all")
        call = asyncio.create_task(host.call("write", note="before"))
        await eventually(app.questions)
        await app.answer("always")
        await call
        await app.pause(True)
        before = await app.session(describe)

        await app.page.goto(page_with_tools(site, relay, attributes='data-user="employee"'))
        assert await app.session(describe) == before
        assert await app.activity() == [["write", "ok"]]
        assert (await host.call("look"))["_meta"]["pagewire/code"] == "paused"
        await app.pause(False)
        assert text_of(await host.call("write", note="unasked")) == "wrote unasked"
        assert (await ended.post("tools/list")).status_code == 404
        async with host.stream() as stream:
            await app.session(
                "session.notify({ method: 'notifications/resources/updated', params: { uri: 'notes://all' } })"
            )
            assert await anext(message async for message in stream if "updated" in message["method"])
