"""A Python app for chat to work, and chat's host as a person uses it."""

import asyncio
import io
from contextlib import asynccontextmanager
from typing import Annotated, Literal

import mcp_types as types
import PIL.Image
from mcp.server.mcpserver import Context, Elicit, Image, MCPServer, Resolve, Sample
from pydantic import BaseModel

from mobile_shell.chat.entries import QuestionEntry, ToolCall
from mobile_shell.chat.host import Host
from mobile_shell.model.storage import FileStore
from pagewire.sdk import SdkBackend
from tests.support.host import eventually

READS = types.ToolAnnotations(read_only_hint=True)


class Seat(BaseModel):
    seat: Literal["aisle", "window"]


def ask_seat() -> Elicit[Seat]:
    return Elicit("Which seat?", Seat)


def ask_model() -> Sample:
    message = types.SamplingMessage(role="user", content=types.TextContent(text="Name this trip"))
    return Sample([message], max_tokens=20, system_prompt="Be brief")


class Calendar:
    def __init__(self, name="Calendar"):
        self.server = server = MCPServer(name)
        self.events = []
        self.log = []

        @server.tool(annotations=READS)
        def list_events() -> list[dict]:
            """List the events in the calendar."""
            return self.events

        @server.tool()
        def add_event(title: str, start: str = "", end: str = "") -> str:
            """Add an event to the calendar."""
            self.events.append({"title": title, "start": start, "end": end})
            return f"Added {title}"

        @server.tool()
        async def sync(context: Context) -> str:
            """Runs until it is cancelled."""
            self.log.append("started")
            await context.report_progress(1, 4, "Uploading")
            try:
                await asyncio.Event().wait()
            finally:
                self.log.append("cancelled")

        @server.tool(annotations=READS)
        def pick_seat(answer: Annotated[Seat, Resolve(ask_seat)]) -> str:
            return answer.seat

        @server.tool(annotations=READS)
        def name_trip(answer: Annotated[types.CreateMessageResult, Resolve(ask_model)]) -> str:
            return answer.content.text

        @server.tool(annotations=READS)
        def chart() -> Image:
            PIL.Image.linear_gradient("L").resize((300, 120)).save(out := io.BytesIO(), "png")
            return Image(data=out.getvalue(), format="png")

        @server.resource("calendar://policy", title="Travel policy")
        def policy() -> str:
            return "Economy only."

        @server.resource("calendar://days/{day}")
        def day(day: str) -> str:
            return f"Free on {day}"

        @server.prompt(title="Plan a week")
        def plan(city: str) -> str:
            return f"Plan a week in {city}."


class Desk:
    def __init__(self, host):
        self.host = host

    def all(self, kind):
        return [entry for entry in self.host.conversation.entries if isinstance(entry, kind)]

    @property
    def last(self):
        return self.host.conversation.entries[-1]

    async def idle(self):
        await eventually(lambda: not self.host.busy)

    async def say(self, text="Go"):
        await self.host.send(text)
        await self.idle()

    async def reaches(self, state):
        """The first call or question that comes to this state."""
        return await eventually(lambda: next((e for e in self.all(ToolCall | QuestionEntry) if e.state == state), None))

    async def confirm(self, decision="once"):
        self.host.conversation.decide(call := await self.reaches("confirming"), decision)
        await eventually(lambda: call.state != "confirming")
        return call

    async def decline_repeats(self):
        """Until the turn ends. Returns the earlier calls that the questions named."""
        named = []
        while await eventually(lambda: not self.host.busy or self.host.conversation.needs_user) and self.host.busy:
            named.append((call := self.host.conversation.first_waiting).repeats)
            assert call.repeats, "It was asked about as if it were new"
            self.host.conversation.decide(call, "deny")
            await eventually(lambda call=call: call.state != "confirming")
        return named

    async def answer(self, answer):
        self.host.conversation.decide(question := await self.reaches("open"), answer)
        await eventually(lambda: question.state != "open")
        return question


@asynccontextmanager
async def open_desk(folder, app, endpoint=None, store=None, activity=None):
    """Chat with `app` in the place of the shell's workspace."""
    async with SdkBackend.of(app.server) as backend:
        host = Host(store or FileStore(folder, report=print), lambda confirm: backend, activity=activity)
        if endpoint:
            host.configure(endpoint)
        try:
            yield Desk(host)
        finally:
            await host.close()
