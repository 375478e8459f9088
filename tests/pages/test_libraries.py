"""Pages whose libraries change the language's built-ins, before Pagewire loads or after."""

import asyncio
import json

import pytest

from tests.mcp.talker import talker
from tests.pages.libraries import ECHO, OLD, TOOLS, library
from tests.support.host import eventually

# Playwright's own scripts need the built-ins too, so the page reports through its console.
REPORT = """<script>(async () => {
    const session = await Pagewire.connect();
    console.info("url", (session.shares[0] ?? await session.share({access: "ask"})).url, session.shares.length);
    session.subscribe(() => session.questions[0]?.answer("once"));
})()</script>"""
QUICK = {("prototype", "before"), ("methods", "after"), ("globals", "before")}


@pytest.mark.parametrize(
    ("name", "order"),
    [
        pytest.param(name, order, marks=[] if (name, order) in QUICK else pytest.mark.full)
        for name in OLD
        for order in ("before", "after")
    ],
)
async def test_tools_forms_approvals_and_reloads_work_beside_a_library(either_context, site, tags, name, order):
    scripts = [library(site, name), tags["blocking"]]
    page, urls, errors = await either_context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda line: line.text.startswith("url ") and urls.append(line.text.split()[1]))
    page.on("console", lambda line: "Pagewire" in line.text and errors.append(line.text))
    html = "".join(scripts if order == "before" else reversed(scripts))
    await page.goto(site.add("/", f"<!doctype html>{html}{TOOLS}{REPORT}"))
    await eventually(lambda: urls or errors)
    assert not errors
    async with talker(urls[0], "legacy") as host, asyncio.timeout(30):
        tools = await host.tools()
        assert (tools.keys(), tools["echo"]["inputSchema"]["required"]) == ({"echo", "note"}, ["list"])
        assert json.loads(await host.text("echo", list=ECHO["list"])) == ECHO
        assert "list[0] must be" in await host.text("echo", list=[1])
        await page.reload()
        assert await host.text("note", words="hi", kind="?") == "saved hi?"
    assert (urls, errors) == ([urls[0]] * 2, [])


@pytest.mark.full
async def test_the_page_keeps_its_libraries_as_they_were(visit, site, tags):
    before = "<script>var mine = [Array.from, Array.prototype.entries, Array.prototype.toJSON, Object.values]</script>"
    page = await visit(library(site, "prototype") + library(site, "to-json") + before + tags["blocking"])
    now = "[Array.from, Array.prototype.entries, Array.prototype.toJSON, Object.values]"
    assert await page.evaluate(f"{now}.every((now, at) => now === mine[at]) && frames.length === 0")


@pytest.mark.full
async def test_requirejs_can_load_the_script(visit, site, relay):
    tool = "{name: 'ping', description: 'Ping.', execute: () => 'pong'}"
    load = f"<script>require(['{relay}/pagewire.js'], () => document.modelContext.registerTool({tool}))</script>"
    page = await visit(library(site, "requirejs") + load)
    async with talker(page.url_for_hosts) as host:
        assert await host.text("ping") == "pong"


@pytest.mark.full
async def test_a_to_json_on_every_object_is_ignored(page_with):
    """Not with Chromium's own WebMCP, which lists no tool with a schema on such a page."""
    page = await page_with(html=TOOLS, before="<script>Object.prototype.toJSON = () => 'wrong'</script>")
    async with talker(page.url_for_hosts) as host:
        assert json.loads(await host.text("echo", list=ECHO["list"])) == ECHO
