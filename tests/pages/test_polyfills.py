"""Other polyfills of `document.modelContext`, and agents in the page that call it."""

import json

import pytest

from tests.mcp.talker import talker
from tests.pages.libraries import ECHO, TOOLS, library

LATE = """<script>document.modelContext.registerTool({name: "late", description: "Late.", execute() {
    throw Error("No such trip.");
}})</script>"""


@pytest.mark.parametrize(
    "order",
    [
        "other tools blocking",
        *(
            pytest.param(order, marks=pytest.mark.full)
            for order in ("other blocking tools", "blocking other tools", "other printed tools", "printed other tools")
        ),
    ],
)
@pytest.mark.parametrize("name", ["mcp-b-polyfill", "mcp-b-global"])
async def test_tools_and_forms_work_beside_another_polyfill(visit, site, tags, name, order):
    parts = tags | {"other": library(site, name), "tools": TOOLS}
    page = await visit(
        "".join(parts[part] for part in order.split()) + LATE, ready="true" if "printed" in order else None
    )
    async with talker(page.url_for_hosts) as host:
        assert json.loads(await host.text("echo", list=ECHO["list"])) == ECHO
        assert await host.text("note", words="hi") == "saved hi!"
        assert "No such trip." in await host.text("late")
        assert (await host.tools()).keys() == {"echo", "note", "late"}


async def test_a_context_that_takes_only_json_text_runs_a_failing_tool_once(visit, tags):
    own = """<script>
        const tools = new Map();
        window.runs = [];
        Object.defineProperty(document, "modelContext", {value: {
            registerTool(tool) { tools.set(tool.name, tool); },
            getTools: async () => [...tools.values()].map(({name, description}) => ({name, description})),
            executeTool: async ({name}, text) => tools.get(name).execute(JSON.parse(text.trim())),
        }});
        document.modelContext.registerTool({name: "early", description: "Early.", execute({n}) {
            if (runs.push(n) === 1) throw Error("Refused.");
            return `got ${n}`;
        }});
    </script>"""
    page = await visit(own + tags["blocking"])
    async with talker(page.url_for_hosts) as host:
        assert "Refused." in await host.text("early", n=1)
        assert await host.text("early", n=2) == "got 2"
        assert list(await host.tools()) == ["early"]
    assert await page.evaluate("runs") == [1, 2]


async def test_a_tool_never_runs_with_json_text_for_its_arguments(visit, tags, webmcp):
    page = await visit(tags["blocking"])
    answers = await page.evaluate("""async () => {
        const context = document.modelContext;
        await context.registerTool({name: "greet", description: "Greet.", execute: ({who}) => `Hello, ${who}`});
        const [tool] = await context.getTools();
        const given = [{who: "Ada"}, '{"who": "Ada"}', '"Ada"', "Ada"];
        return Promise.all(given.map((input) => context.executeTool(tool, input).catch(() => "refused")));
    }""")
    assert answers == ["Hello, Ada", "refused" if webmcp == "native" else "Hello, Ada", "refused", "refused"]
