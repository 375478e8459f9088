"""The same tools in a page and in a Python program, behind the same few methods."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations
from pydantic import Field

import pagewire

TOOLS = """
window.log = [];
const tool = (name, execute, annotations) =>
  document.modelContext.registerTool({ name, description: name, execute, annotations });
tool("look", () => "seen", { readOnlyHint: true });
tool("write", ({ note }) => { log.push(note); return `wrote ${note}`; });
tool("size", ({ text }) => `${text.length} ${text.slice(-20)}`);
tool("repeat", ({ unit, times, tail }) => unit.repeat(times) + tail);
document.modelContext.registerTool({
  name: "route", description: "route", execute: ({ city }) => `to ${city}`,
  inputSchema: { type: "object", properties: { city: { type: "string", "x-mcp-header": "City" } } },
});
tool("hang", (_, { signal }) => new Promise(() => {
  log.push("started");
  signal.addEventListener("abort", () => log.push("cancelled"));
}));
"""


def page_with_tools(site, relay, path="/", attributes="", headers=None):
    site.add("/tools.js", TOOLS)
    tag = f'<script src="{relay}/pagewire.js" data-connect {attributes}></script>'
    return site.add(path, f'<!doctype html><title>Tools</title>{tag}<script src="/tools.js"></script>', headers)


class PageApp:
    def __init__(self, page):
        self.page = page

    @classmethod
    async def at(cls, context, url):
        page = await context.new_page()
        await page.goto(url)
        return cls(page)

    async def session(self, expression):
        return await self.page.evaluate(f"Pagewire.connect().then(async (session) => {expression})")

    async def share(self, access="full", seconds=600):
        return await self.session(f"(await session.share({{ access: '{access}', expiresIn: {seconds} }})).url")

    async def revoke(self):
        await self.session("session.shares[0].revoke()")

    async def stop(self):
        await self.session("session.stop()")

    async def pause(self, paused):
        await self.session(f"session.paused = {json.dumps(paused)}")

    async def log(self):
        return await self.page.evaluate("log")

    async def questions(self):
        return await self.session("session.questions.map((question) => [question.tool, question.arguments])")

    async def answer(self, answer):
        await self.session(f"session.questions[0].answer('{answer}')")

    async def activity(self):
        return await self.session("session.activity.map((entry) => [entry.name, entry.outcome])")


def server_with_tools(log):
    server = MCPServer("tools")

    def tool(**options):
        return server.tool(structured_output=False, **options)

    @tool(annotations=ToolAnnotations(read_only_hint=True))
    async def look() -> str:
        return "seen"

    @tool()
    async def write(note: str) -> str:
        log.append(note)
        return f"wrote {note}"

    @tool()
    async def size(text: str) -> str:
        return f"{len(text)} {text[-20:]}"

    @tool()
    async def repeat(unit: str, times: int, tail: str) -> str:
        return unit * times + tail

    @tool()
    async def route(city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})]) -> str:
        return f"to {city}"

    @tool()
    async def hang() -> str:
        log.append("started")
        try:
            return await asyncio.Future()
        finally:
            log.append("cancelled")

    return server


class PythonApp:
    def __init__(self, session, log):
        self.session, self._log = session, log

    async def share(self, access="full", seconds=600):
        return (await self.session.share(access=access, expires_in=seconds)).url

    async def revoke(self):
        await self.session.shares[0].revoke()

    async def stop(self):
        self.session.stop()

    async def pause(self, paused):
        self.session.paused = paused

    async def log(self):
        return self._log

    async def questions(self):
        return [[question.tool, question.arguments] for question in self.session.questions]

    async def answer(self, answer):
        self.session.questions[0].answer(answer)

    async def activity(self):
        return [[entry.name, entry.outcome] for entry in self.session.activity]


@asynccontextmanager
async def python_app(relay, **options):
    log = []
    options.setdefault("ask", lambda question: asyncio.Future())
    async with pagewire.connect(server_with_tools(log), relay=relay, **options) as session:
        yield PythonApp(session, log)


@asynccontextmanager
async def app_of(kind, relay, context, site):
    if kind == "page":
        yield await PageApp.at(context, page_with_tools(site, relay))
    else:
        async with python_app(relay) as app:
            yield app


async def logged(app, entry):
    return entry in await app.log()
