"""What "always" binds of an adapter's tool, with the real engine."""

import asyncio

import pytest

from mobile_shell.chat.host import Host
from mobile_shell.model.adapter import Adapter
from tests.chat.desk import Desk
from tests.chat.scripted_model import calls, says, scripted_model
from tests.forms.server import Reply, serve_app
from tests.shell.rig import agent, question, reaches
from tests.shell.test_config_adapters import notes
from tests.support.host import eventually

pytestmark = pytest.mark.full


@pytest.fixture
async def app(native, relay):
    with serve_app(relay) as app:
        app.tag, done = "", Reply("{}", type="application/json")
        app.routes |= {"GET /": "<h1>Notes</h1>", "POST /notes": done, "POST /public": done}
        tab = await reaches(native.tabs.open(native.tabs.add_app(app.url, "Notes")), "no_tools")

        async def post_to(path):
            before = tab.tools
            native.add_adapter(tab.app, "notes", Adapter.load(notes(path).encode()))
            await eventually(lambda: tab.tools and tab.tools != before, 60)

        app.post_to = post_to
        await post_to("notes")
        yield app


def posted(app):
    return [request.path for request in app.requests if request.method == "POST"]


async def test_a_share_s_always_is_void_once_the_steps_change(native, app):
    async with agent(native, access="ask") as host:

        async def add(answer=None):
            call = asyncio.create_task(host.call("notes__add_note", text="Hello"))
            if answer:
                (await question(native)).answer(answer)
            return await call

        await add("always"), await add()
        await app.post_to("public")
        assert (await add("deny"))["isError"] and posted(app) == ["/notes", "/notes"]


async def test_chat_s_always_is_void_once_the_steps_change(native, app):
    async with scripted_model() as model:
        desk = Desk(Host(native.store, native.workspace))
        desk.host.configure(model.endpoint)
        for text, decision in (("one", "always"), ("two", None), ("three", "deny")):
            model.will(calls(("notes__add_note", {"text": text})), says("Done"))
            if decision == "deny":
                await app.post_to("public")
            await desk.host.send("Go")
            if decision:
                await desk.confirm(decision)
            await desk.idle()
        await desk.host.close()
    assert posted(app) == ["/notes", "/notes"]
