"""Which page tools and adapters each document is told to serve."""

import json
from dataclasses import replace

import pytest

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.errors import ShellError
from tests.shell.world import LEAVE, PAY, TRIPS, running_world, settle

NOTES = Adapter.of({"format": 1, "name": "Notes", "tools": []})


@pytest.fixture
async def world(tmp_path):
    async with running_world(tmp_path) as world:
        yield world


async def test_the_engine_comes_only_to_an_app_that_uses_it_and_with_no_reload(world):
    tab, other = await world.open(TRIPS), await world.open(LEAVE)
    page = tab.view.page
    assert (page.engine, page.chunks) == ({}, set())
    world.shell.catalogue.tools.set_page_tools(TRIPS, True)
    await settle()
    assert tab.view.page is page and page.chunks == {"engine"}
    assert page.engine["pageTools"] and page.engine["home"] == TRIPS.url
    assert (other.view.page.engine, other.view.page.chunks) == ({}, set())
    world.shell.catalogue.tools.set_page_tools(TRIPS, False)
    await settle()
    assert page.engine == {}


async def test_the_switch_and_own_adapters_outlast_a_restart(world):
    await world.open(TRIPS)
    world.shell.catalogue.tools.set_page_tools(TRIPS, True)
    world.shell.catalogue.tools.put(TRIPS, "notes", NOTES)
    await world.restart(crash=True)
    page = world.shell.tabs[0].view.page
    assert page.engine["pageTools"] and page.engine["adapters"] == [NOTES.data] and page.chunks == {"engine"}


async def test_a_removed_app_leaves_nothing_to_one_that_gets_its_id(world):
    tools, app = world.shell.catalogue.tools, world.shell.tabs.add_app("https://wiki.test/", "Wiki")
    tools.set_page_tools(app, True)
    tools.put(app, "notes", NOTES)
    world.shell.catalogue.remove(app)
    assert tools.settings(world.shell.tabs.add_app("https://wiki.test/", "Wiki")) == {}


async def test_what_the_company_forbids_cannot_be_reached_through_another_app(world):
    tools = world.shell.catalogue.tools
    tools.set_page_tools(PAY, True)
    own = world.shell.tabs.add_app("https://portal.test/mine", "Mine")
    tools.set_page_tools(own, True)
    await world.set_up(replace(LEAVE, page_tools=True, exclude=("/leave/admin/",)), replace(PAY, page_tools=False))
    assert tools.settings(PAY) == tools.settings(own) == {}
    assert tools.settings(LEAVE)["exclude"] == ["/leave/admin/", "/pay/"]
    with pytest.raises(ShellError, match="does not allow"):
        tools.set_page_tools(PAY, True)


@pytest.mark.parametrize(
    ("message", "cause"), [(["problem", "it did not load"], "engine_failed"), (["tools", []], "old_script")]
)
async def test_a_page_that_cannot_run_the_engine_says_why(world, message, cause):
    world.shell.catalogue.tools.set_page_tools(TRIPS, True)
    tab = await world.open("https://trips.test/help")
    tab.heard(json.dumps(message))
    await settle()
    assert tab.diagnosis.cause == cause
