"""A page's own dialogs in the shell's window, when nobody is there to answer them."""

import pytest

from tests.shell.engines import xdotool
from tests.shell.rig import agent, open_app, page, reset, value
from tests.support.host import eventually

pytestmark = pytest.mark.full


def windows():
    return xdotool("search", "--onlyvisible", "--name", r"127\.0\.0\.1")


async def test_an_alert_is_shown_and_stops_no_call(qt, site):
    await open_app(qt, page(site, qt, body="<script>alert('One'); alert('Two')</script>"))
    await eventually(windows)
    async with agent(qt) as host:
        assert await value(host, "sample__write") == 1
    assert len(await windows()) == 1


@pytest.mark.parametrize("question", ["confirm", "prompt"])
async def test_closing_a_tab_that_asks_something_leaves_the_window_working(qt, site, question):
    async def is_asking(wanted):
        return bool(await windows()) == wanted

    await eventually(lambda: is_asking(False))
    tab = await open_app(qt, page(site, qt))
    tab.view.run(f"{question}('Sure?')")
    await eventually(lambda: is_asking(True))
    reset(qt)
    await eventually(lambda: is_asking(False))
    await open_app(qt, page(site, qt))
    async with agent(qt) as host:
        assert await value(host, "sample__write") == 1
