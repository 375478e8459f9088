"""Pages with the printed tag, and their navigation tool, in the shell."""

import pytest

from relay_lambda.front.pages import script_tag
from tests.pages.test_navigation import screen
from tests.shell.rig import agent, names, open_app, value
from tests.support.valve import valve

pytestmark = pytest.mark.full


async def test_the_shell_serves_a_page_whose_own_relay_hangs(native, site, relay):
    async with valve(relay) as hanging:
        hanging.shut()
        await open_app(native, site.add("/", script_tag(f"{hanging.url}/pagewire.js") + screen("", "home")))
        async with agent(native) as host:
            assert {"sample__home", "sample__navigate"} <= set(await names(host))


async def test_a_read_only_share_is_told_of_no_tool_that_writes(native, site, relay):
    router = "history.pushState(null, '', path); ['add_trip', 'list_trips'].forEach(add)"
    await open_app(native, site.add("/", script_tag(f"{relay}/pagewire.js") + screen(router)))
    async with agent(native, access="read") as host:
        answer = await value(host, "sample__navigate", path="/trips")
    assert [tool["name"] for tool in answer["tools"]] == ["list_trips"]


async def test_loading_a_page_is_a_success_with_that_pages_tools(native, site, relay):
    tag = script_tag(f"{relay}/pagewire.js")
    site.add("/trips", tag + screen("", "add_trip"))
    await open_app(native, site.add("/", tag + screen("location.assign(path)", "home")))
    async with agent(native) as host:
        answer = await value(host, "sample__navigate", path="/trips")
    assert (answer["path"], [tool["name"] for tool in answer["tools"]]) == ("/trips", ["add_trip"])
