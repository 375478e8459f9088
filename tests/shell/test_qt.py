"""The shell's own window, under Xvfb, with real clicks."""

import asyncio

import flet as ft
import pytest

from mobile_shell.launch import in_window
from tests.shell.conftest import TAB_TIMEOUTS
from tests.shell.engines import qt_display, xdotool
from tests.shell.identity import single_sign_on
from tests.shell.rig import agent, open_app, page, refusal, value
from tests.support.host import eventually
from tests.support.shell import bare

REPORT_CLICKS = "<script>onclick = (event) => { document.title = [event.x, event.y] }</script>"


async def click_until(condition, x=300, y=300):
    """The window takes clicks only once it has drawn."""

    async def clicked():
        if not condition():
            await xdotool("mousemove", x, y, "click", 1)
            await asyncio.sleep(0.3)
        return condition()

    await eventually(clicked, 90)


async def test_an_agent_works_an_app_in_the_window(qt, site):
    await open_app(qt, page(site, qt))
    async with agent(qt) as host:
        assert await value(host, "sample__write") == 1


@pytest.mark.full
async def test_logins_by_redirect_and_by_pop_up_work_and_last_across_a_restart(relay, tmp_path, site):
    options = {"relay": relay, "folder": tmp_path, "keychain": None, "tab_timeouts": TAB_TIMEOUTS}
    with single_sign_on() as redirecting, single_sign_on(pop_up=True) as popping:
        popping.cookie = f"second_{popping.cookie}"
        async with qt_display():
            async with in_window(bare, **options) as shell:
                shell.tabs.add_app(redirecting.app, "Redirect")
                shell.tabs.add_app(popping.app, "Popup")
                async with agent(shell) as host:
                    assert "login" in await refusal(host, "open_app", app="redirect")
                    await click_until(lambda: shell.tabs.current.status == "ready")
                    assert await value(host, "redirect__write") == 1

                    await refusal(host, "open_app", app="popup")
                    await click_until(lambda: popping.prompts, x=1000)
                    title = await eventually(lambda: xdotool("search", "--onlyvisible", "--name", popping.provider))
                    await xdotool("windowmove", title[0], 0, 0, "windowraise", title[0])
                    await click_until(lambda: shell.tabs.current.tools)
                    assert await value(host, "popup__write") == 1
            prompts = redirecting.prompts, popping.prompts

            stages, clicks = [], []

            def framed(flet_page, shell):
                stages.append(shell.surface.stage())
                flet_page.padding = ft.Padding(left=200, top=100, right=0, bottom=0)
                under = ft.Container(stages[0], expand=True, bgcolor="red", on_click=clicks.append)
                flet_page.add(under)

            async with in_window(framed, **options) as shell, agent(shell) as host:
                assert [await value(host, f"{app}__write") for app in ("redirect", "popup")] == [1, 1]
                assert (redirecting.prompts, popping.prompts) == prompts

                # A page lies exactly over the stage, and gives way to the screens when that is covered.
                tab = await open_app(shell, page(site, shell, body=REPORT_CLICKS))
                await click_until(lambda: tab.title == "100,200")
                clicks.clear()
                stages[0].cover(True)
                await click_until(lambda: clicks)
    assert not redirecting.bridged
    assert not popping.bridged
