"""Which page tools and adapters each document is told to serve."""

import json
from dataclasses import replace

import pytest

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.errors import ShellError
from pagewire.backend import SEAL_KEY
from pagewire.wire.failures import Failure
from tests.shell.world import LEAVE, PAY, TRIPS, running_world, settle

NOTES = Adapter.of(
    {"version": 1, "name": "Notes", "tools": {"notes": {"description": "List", "steps": [{"get": "notes"}]}}}
)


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


async def test_only_the_set_ups_adapters_may_go_where_it_excludes(world):
    tools, theirs = (
        world.shell.catalogue.tools,
        Adapter.of(NOTES.data | {"tools": {"all": NOTES.data["tools"]["notes"]}}),
    )
    await world.set_up(replace(LEAVE, adapters=(theirs,)))
    assert tools.settings(LEAVE)["confined"] == []
    tools.put(LEAVE, "notes", NOTES)
    assert tools.settings(LEAVE, NOTES)["confined"] == [1, 2]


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
    world.shell.add_adapter(TRIPS, "notes", NOTES)
    tab = await world.open("https://trips.test/help")
    tab.heard(json.dumps(message))
    await settle()
    assert tab.diagnosis.cause == cause


async def test_an_own_adapter_must_be_sound_and_take_no_other_s_name(world):
    world.shell.add_adapter(TRIPS, "notes", NOTES)
    world.shell.add_adapter(TRIPS, "notes", NOTES)
    with pytest.raises(ShellError, match='already has a tool called "notes"'):
        world.shell.add_adapter(TRIPS, "more", NOTES)
    with pytest.raises(ShellError, match=r"tools\.a\.steps must be given"):
        world.shell.add_adapter(TRIPS, "more", Adapter.of(NOTES.data | {"tools": {"a": {"description": ""}}}))
    assert world.shell.catalogue.tools.own_adapters(TRIPS) == {"notes": NOTES}


async def said(world, share, tool, **arguments):
    return (await world.start(share, tool, **arguments)).result()["result"]["content"][0]["text"]


async def test_an_agent_is_told_to_ask_for_the_switch_which_lists_a_site_that_is_only_open(world):
    tab = await world.open("https://wiki.test/help")
    share = await world.share()
    world.grants.allow_tab(share, tab)
    assert 'Ask the user to turn on "Page tools"' in await said(world, share, "open_app", app="wiki-help")
    world.shell.set_page_tools(tab.app, True, [share])
    await settle()
    assert tab.status == "ready" and world.shell.catalogue.listed(tab.app)
    assert await world.call(share, "wiki-help__read_page")


@pytest.mark.parametrize("access", ["read", "ask", "full"])
async def test_an_earlier_share_gets_page_tools_only_on_the_user_s_word(world, access):
    tab = await world.open(TRIPS)
    chosen, other = await world.share(TRIPS, access=access), await world.share(TRIPS, access=access)
    single = await world.grants.share_tab(tab, access=access)
    world.shell.set_page_tools(TRIPS, True, [chosen])
    later = await world.share(TRIPS, access=access)
    for _ in range(2):
        await settle()
        assert await world.call(chosen, "trips__read_page") and await world.call(later, "trips__read_page")
        assert "not given this share" in await said(world, other, "trips__read_page")
        assert "not given this share" in await said(world, other, "call_tool", name="trips__read_page")
        assert "not given this share" in await said(world, other, "open_app", app="trips")
        assert "not given this share" in await said(world, single, "read_page")
        assert not await world.call(other, "trips__submit_form") and not world.questions
        assert await world.acts_as(other, "trips") == "ann"
        await world.restart(crash=True)


async def test_a_set_up_that_nobody_confirmed_widens_no_share_but_an_app_added_later_comes_whole(world):
    share = await world.share(TRIPS)
    await world.set_up(replace(TRIPS, page_tools=True), replace(LEAVE, page_tools=True))
    await world.open(TRIPS), await world.open(LEAVE)
    for app in (TRIPS, LEAVE):
        world.grants.allow(share, app)
    assert not await world.call(share, "trips__read_page")
    assert await world.call(share, "leave__read_page")


async def test_call_tool_passes_on_the_seal_of_what_the_user_approved(world):
    world.shell.set_page_tools(TRIPS, True)
    await world.open(TRIPS)
    response = await world.start(await world.share(TRIPS, access="ask"), "call_tool", name="trips__submit_form")
    [question] = world.questions
    assert (question.preview.button, question.can_always) == ("Save", False)
    assert await world.answer(response, "once")
    assert world.browser.requests[-1]["params"]["_meta"][SEAL_KEY] == "one"


async def test_a_limit_holds_from_every_address_of_the_site(world):
    tools, www = world.shell.catalogue.tools, "https://www.trips.test"
    mirror = world.shell.tabs.add_app(f"{www}/", "Mirror")
    root = world.shell.tabs.add_app("https://portal.test/", "Root")
    await world.set_up(replace(TRIPS, origins=(www,), page_tools=False), replace(LEAVE, exclude=("/admin/",)))
    assert tools.forbidden(mirror)
    assert tools.excluded(root) == ["/admin/", "/leave/admin/"]


async def test_page_tools_inside_a_forbidden_app_stay_in_their_folder(world):
    portal = replace(PAY, url="https://portal.test/", page_tools=False)
    await world.set_up(portal, replace(LEAVE, page_tools=True), replace(TRIPS, page_tools=True))
    assert [world.shell.catalogue.tools.settings(app)["within"] for app in (LEAVE, TRIPS)] == ["/leave/", ""]


async def test_a_tool_s_bare_name_gets_its_whole_one(world):
    world.shell.set_page_tools(TRIPS, True)
    await world.open(TRIPS)
    response = await world.start(await world.share(TRIPS), "read_page")
    assert "Did you mean trips__read_page?" in json.dumps(response.result())


async def test_a_call_that_the_page_could_not_inspect_is_not_put_to_the_user(world):
    tab = await world.open(TRIPS)

    async def failing(*_):
        return "The app could not look the tool up."

    tab.document.ask = failing
    with pytest.raises(Failure, match="could not look"):
        await tab.document.check("submit_form", {})


async def test_page_tools_keep_their_names_when_the_app_s_first_tab_closes(world):
    world.shell.set_page_tools(TRIPS, True)
    first, share = await world.open(TRIPS), await world.share(TRIPS)
    world.shell.tabs.open(TRIPS, new=True)
    await settle()
    world.shell.tabs.close(first)
    assert await world.call(share, "trips__read_page")
    assert [await world.acts_as(share, name) for name in ("trips", "trips-2")] == ["refused", "ann"]


async def test_an_agent_cannot_close_the_tab_in_which_the_user_teaches(world):
    tab, share = await world.open(TRIPS), await world.share(TRIPS)
    tab.on_recorded = lambda *_: None
    assert "only they can close it" in await said(world, share, "close_app", app="trips") and not tab.closed
