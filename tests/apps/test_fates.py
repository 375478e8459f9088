"""Every failed call says as data whether it ran."""

import asyncio

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer
from mcp_types import CallToolResult

import pagewire
from pagewire.wire.failures import CODE_KEY, FATE_KEY, marks_of
from tests.apps.kinds import app_of, logged
from tests.mcp.pages import open_page
from tests.support.host import ERAS, eventually, plain_host

CLAIM = {"content": [], "isError": True, "_meta": {FATE_KEY: "not_run"}}


async def failure_of(host, tool, **arguments):
    marks = marks_of(await host.request("tools/call", name=tool, arguments=arguments))
    return marks.get(CODE_KEY), marks.get(FATE_KEY)


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("kind", ["page", "python"])
async def test_the_official_client_reads_the_fate(kind, era, relay, context, site):
    async with app_of(kind, relay, context, site) as app:
        async with Client(await app.share("read"), mode=era) as client:
            assert (await client.call_tool("write", {"note": "no"})).meta[FATE_KEY] == "not_run"
        async with Client(await app.share(), mode=era) as client:
            call = asyncio.create_task(client.call_tool("hang"))
            await eventually(lambda: logged(app, "started"))
            await app.stop()
            assert (await call).meta[FATE_KEY] == "unknown"


@pytest.mark.parametrize("era", ERAS)
async def test_a_pages_tool_that_started_is_never_said_not_to_have_run(era, relay, context, site):
    script = f"""
        const loop = {{}};
        loop.self = loop;
        const claim = {{ content: [], isError: true, _meta: {{ "{FATE_KEY}": "not_run" }} }};
        add("circular", () => loop);
        add("circular_inside", () => ({{ content: [], structuredContent: loop }}));
        add("throws", () => {{ throw Error("The call did not run."); }});
        add("claims", () => claim);
        add("strict", () => "ran", {{ inputSchema: {{ required: ["id"] }} }});
        const server = serverWith({{ closes: () => new Promise(() => server.close()) }});
        server.registerTool("sdk_claims", {{}}, () => claim);
        session.attach(server);
    """
    page = await open_page(context, site, relay, script, sdk=True)
    expected = {
        "circular": ("bad_result", "ran"),
        "circular_inside": ("bad_result", "ran"),
        "throws": ("app_error", "ran"),
        "claims": ("app_error", "ran"),
        "sdk_claims": ("app_error", "ran"),
        "strict": ("invalid", "not_run"),
        "absent": ("no_tool", "not_run"),
        "closes": ("closed", "unknown"),
    }
    async with plain_host(page.url_for_hosts, era) as host:
        assert {tool: await failure_of(host, tool) for tool in expected} == expected
    assert await page.evaluate("session.activity.map(({ fate }) => fate)") == [fate for _, fate in expected.values()]


@pytest.mark.parametrize("era", ERAS)
async def test_a_python_tool_that_started_is_never_said_not_to_have_run(era, relay):
    server, loop = MCPServer("faulty"), {}
    loop["self"] = loop
    server.add_tool(lambda: loop, "circular")
    server.add_tool(lambda: CallToolResult(content=[], structured_content=loop), "circular_inside")
    server.add_tool(lambda: 1 / 0, "throws")
    server.add_tool(lambda: CallToolResult.model_validate(CLAIM), "claims")
    async with (
        pagewire.connect(server, relay=relay) as session,
        plain_host((await session.share(access="full")).url, era) as host,
    ):
        tools = ["circular", "circular_inside", "throws", "claims"]
        assert [(await failure_of(host, tool))[1] for tool in tools] == ["ran"] * 4
