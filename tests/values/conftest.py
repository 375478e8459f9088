"""One tool, `keep`, in a page, in a tab of the shell and in a Python program."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import Annotated, Any

import pytest
from mcp.server.mcpserver import MCPServer
from pydantic import Field

import pagewire
from tests.mcp.pages import HELPERS, open_page
from tests.shell.conftest import native_shell
from tests.shell.rig import open_app, page
from tests.support.host import eventually

WORDS = r"^([a-zA-Z0-9]+\s?)*$"
SCHEMA = {"type": "object", "properties": {"words": {"type": "string", "pattern": WORDS}, "price": {"type": "number"}}}

# The page's own account of a value, which owes nothing to the code under test.
TOOLS = f"""
    window.runs = [];
    window.written = (value) => {{
        if (Array.isArray(value)) return `[${{value.map(written)}}]`;
        if (typeof value === "number") return Object.is(value, -0) ? "-0" : `${{value}}`;
        if (typeof value !== "object" || !value) return JSON.stringify(value);
        return `{{${{Object.keys(value).map((key) => `${{JSON.stringify(key)}}:${{written(value[key])}}`)}}}}`;
    }};
    add("keep", ({{value}}) => runs.push(written(value ?? null)) && {{value}}, {{inputSchema: {json.dumps(SCHEMA)}}});
    add("fetch", ({{body}}) => new Response(body),
        {{outputSchema: {{type: "object"}}, annotations: {{readOnlyHint: true}}}});
"""


class PageApp:
    def __init__(self, page):
        self.page, self.prefix = page, ""

    async def share(self, access):
        return await self.page.evaluate(f"session.share({{access: '{access}'}}).then((share) => share.url)")

    async def runs(self):
        """The JSON of each value that `keep` got since the last look."""
        return await self.page.evaluate("runs.splice(0)")

    async def allow(self):
        """Answers the open question, if there is one, and returns the JSON of the arguments that it showed."""
        return await self.page.evaluate("""() => {
            const [question] = session.questions;
            question?.answer("once");
            return question && written(question.arguments);
        }""")


class PythonApp:
    def __init__(self, session, runs):
        self.session, self._runs, self.prefix = session, runs, ""

    async def share(self, access):
        return (await self.session.share(access=access)).url

    async def runs(self):
        runs, self._runs[:] = list(self._runs), []
        return runs

    async def allow(self):
        for question in self.session.questions[:1]:
            question.answer("once")
            return json.dumps(question.arguments)
        return None


class ShellApp(PythonApp):
    def __init__(self, shell):
        self.shell, self.session, self.prefix = shell, shell.session, "sample__"
        [self.page] = shell.surface.make_control.pages.values()

    async def share(self, access):
        return (await self.shell.grants.share_workspace(None, access=access)).url

    runs = PageApp.runs


@asynccontextmanager
async def python_app(relay):
    server, runs = MCPServer("keeper"), []

    @server.tool(structured_output=False)
    async def keep(value: Any = None, words: Annotated[str, Field(pattern=WORDS)] = "", price: float = 0) -> str:
        runs.append(json.dumps(value))
        return json.dumps({"value": value})

    async with pagewire.connect(server, relay=relay, ask=lambda question: asyncio.Future()) as session:
        yield PythonApp(session, runs)


@pytest.fixture
def open_kind(relay, site, tmp_path):
    @asynccontextmanager
    async def opened(kind, context):
        if kind == "page":
            yield PageApp(await open_page(context, site, relay, TOOLS))
        elif kind == "python":
            async with python_app(relay) as app:
                yield app
        else:
            async with native_shell(context, tmp_path, relay=relay) as shell:
                body = f"<script>{HELPERS}{TOOLS}</script>"
                tab = await open_app(shell, page(site, shell, body=body, tools=False, script=True))
                await eventually(lambda: len(tab.tools) == 2)
                yield ShellApp(shell)

    return opened
