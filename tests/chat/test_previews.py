"""Chat's question about a form, and what it then sends."""

import pytest

from mobile_shell.chat.host import Host
from mobile_shell.words import local
from pagewire.backend import SEAL_KEY
from tests.chat.desk import Desk
from tests.chat.scripted_model import calls, says
from tests.shell.world import TRIPS, running_world


@pytest.fixture
async def world(tmp_path, model):
    async with running_world(tmp_path) as world:
        world.shell.set_page_tools(TRIPS, True)
        await world.open(TRIPS)
        world.desk = Desk(Host(world.shell.store, world.shell.workspace))
        world.desk.host.configure(model.endpoint)
        yield world
        await world.desk.host.close()


def seals(world):
    sent = [request["params"] for request in world.browser.requests if request["method"] == "tools/call"]
    return [params["_meta"].get(SEAL_KEY) for params in sent]


async def test_each_form_is_asked_about_and_sent_under_the_seal_of_its_preview(world, model):
    desk = world.desk
    model.will(*(calls(("trips__submit_form", {"url": url})) for url in ("/7", "/8")), says("Done"))
    await desk.host.send("Go")
    for _ in range(2):
        call = await desk.reaches("confirming")
        assert (local(call.title), call.preview.button, call.can_always) == ("Send a form", "Save", False)
        await desk.confirm("always")
    await desk.idle()
    assert seals(world) == ["one", "one"] and not desk.host.library.workspace.choices.always


async def test_a_form_that_changed_while_the_user_decided_is_not_sent(world, model):
    model.will(calls(("trips__submit_form", {"url": "/7"})), says("Done"))
    await world.desk.host.send("Go")
    await world.desk.reaches("confirming")
    world.browser.preview |= {"button": "Delete", "seal": "two"}
    call = await world.desk.confirm()
    await world.desk.idle()
    assert (call.state, call.fate, seals(world)) == ("skipped", "not_run", [])
