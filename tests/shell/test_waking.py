"""Which tabs stay awake, and what a call finds when its tab has slept."""

import asyncio
from contextlib import nullcontext

import pytest

from mobile_shell.model import sleep
from tests.shell import world as played
from tests.shell.world import LEAVE, PAY, TRIPS, running_world, settle, value_of
from tests.support.host import eventually


@pytest.fixture
async def world(tmp_path, monkeypatch):
    monkeypatch.setattr(sleep, "PAUSE", 0.01)
    async with running_world(tmp_path, live_tabs=1) as running:
        yield running


async def sleeps(tab):
    await eventually(lambda: tab.status == "asleep", 5)


async def one_round(world):
    """Waits until a tab sleeps that was used later than all that are open."""
    later, _ = [await world.open("https://other.test/", new=True) for _ in range(2)]
    await sleeps(later)


async def listed(world, share):
    return {tool["name"].partition("__")[0] for tool in (await world.call(share, "list_tools"))["tools"]}


@pytest.mark.parametrize("says", [{"draft": True}, True], ids=["has one", "its script is too old to say"])
async def test_a_tab_that_may_hold_a_draft_stays_awake_until_it_has_none(world, says):
    tab = await world.open(TRIPS)
    tab.view.page.sign_of_life = says
    await one_round(world)
    assert tab.status == "ready"
    tab.view.page.sign_of_life = {"draft": False}
    await sleeps(tab)


async def test_a_page_without_the_bridge_stays_awake_only_if_the_user_saw_it_and_it_loaded(world):
    seen, failed = [await world.open(f"{TRIPS.url}{path}") for path in ("plain", "404")]
    await one_round(world)
    assert (seen.status, failed.status) == ("no_tools", "asleep")
    seen.sleep()
    seen.wake()
    await sleeps(seen)


async def test_a_tab_stays_awake_while_the_user_decides_on_a_call_to_it(world):
    tab = await world.open(TRIPS)
    response = await world.start(await world.share(TRIPS, access="ask"), "trips__save_note")
    await one_round(world)
    assert tab.status == "ready"
    assert await world.answer(response, "once")
    await sleeps(tab)


async def test_a_tool_that_wakes_as_a_write_is_not_run_as_the_read_that_was_listed(world, monkeypatch):
    tab = await world.open(TRIPS)
    reader, asker = [await world.share(TRIPS, access=access) for access in ("read", "ask")]
    await one_round(world)
    monkeypatch.setattr(played, "TOOLS", [{"name": "whoami"}])
    assert await world.call(reader, "trips__whoami") is None
    await sleeps(tab)
    assert await world.answer(await world.start(asker, "trips__whoami"), "deny") is None


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_a_write_that_was_stopped_while_its_tab_woke_never_starts(world, monkeypatch, era):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    await one_round(world)
    world.shell.tabs.sleeper.stop()
    with monkeypatch.context() as slow:
        slow.setattr(tab.view, "load", nullcontext)
        response = await world.start(share, "trips__save_note", era)
    assert (tab.status, response.done()) == ("loading", False)
    world.shell.session.stop()
    await settle()
    assert value_of(response.result()) is None
    tab.view.load(tab.url)
    await asyncio.wait_for(tab.loaded(), 5)
    await settle()
    assert not tab.document.requests.last


async def test_an_app_that_is_shared_again_lists_the_tools_of_its_sleeping_tabs_too(world):
    await world.open(LEAVE)
    share = await world.share(LEAVE)
    await one_round(world)
    await world.sign_in(PAY.origin, "bob", tab=await world.open(PAY))
    world.grants.allow(share, LEAVE, {LEAVE.origin: "bob"})
    await settle()
    assert await listed(world, share) == {"leave"}


async def test_a_tab_that_fell_asleep_with_an_error_is_listed_again_after_a_resume(world, monkeypatch):
    share = await world.share(TRIPS)
    with monkeypatch.context() as offline:
        load = played.Frame.load
        offline.setattr(played.Frame, "load", lambda frame, url: load(frame, f"{url}404"))
        tab = await world.open(TRIPS)
    await one_round(world)
    assert (tab.status, await listed(world, share)) == ("asleep", set())
    await world.shell.tabs.check()
    assert await listed(world, share) == {"trips"}
