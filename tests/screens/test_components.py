"""What the screens rely on in Flet's components, and how they survive a component that fails."""

import asyncio
import re

import flet as ft
import pytest
from flet_webview import WebView

from mobile_shell.launch import in_browser
from mobile_shell.model import settling
from mobile_shell.surfaces.stage import Stage
from mobile_shell.ui import widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Sheet
from pagewire.questions import Approval
from tests.screens.desk import shown_desk
from tests.support.flet_ui import FletUI
from tests.support.host import eventually


@pytest.mark.full
async def test_a_web_view_keeps_its_page_when_its_parent_renders_or_a_view_before_it_goes(context, site, tmp_path):
    drawn, first, second = (site.add(f"/{name}", name) for name in ("drawn", "first", "second"))
    stage, views = Stage(), [WebView(url=url, key=url) for url in (first, second)]
    stage.hold(views, views[1])

    @ft.component
    def Parent():
        count, set_count = ft.use_state(0)
        return widgets.column(
            widgets.body(f"Rendered {count}") if count else None,
            widgets.button("Render", lambda: set_count(count + 1)),
            ft.Container(WebView(url=drawn), height=100),
        )

    def show(page, shell):
        page.render(lambda: [ft.Container(Parent()), stage])

    async with in_browser(show, port=0, folder=tmp_path, keychain=None) as shell:
        ui = await FletUI.open(context, shell.surface.url)
        frames = [await eventually(lambda url=url: ui.page.frame(url=url), 45) for url in (drawn, second)]
        for frame in frames:
            await frame.evaluate("window.mark = 'kept'")
        stage.hold(views[1:], views[1])
        await ui.click("Render")
        await ui.see("Rendered 1")
        await eventually(lambda: not ui.page.frame(url=first))
        assert [await frame.evaluate("window.mark") for frame in frames] == ["kept", "kept"]
        await ui.page.close()


async def test_a_click_that_is_on_its_way_during_a_render_reaches_its_handler(desk, monkeypatch):
    window, arrived, rendered = desk.windows[0], asyncio.Event(), asyncio.Event()
    dispatch = window.page.session.dispatch_event

    async def delay(control_id, name, data):
        if name == "click":
            arrived.set()
            await rendered.wait()
        await dispatch(control_id, name, data)

    monkeypatch.setattr(window.page.session, "dispatch_event", delay)
    await desk.ui.click("Share this tab")
    await arrived.wait()
    await desk.add_tool("extra")
    await desk.ui.see("5 tools")
    rendered.set()
    await desk.ui.see("This tab only")


@pytest.mark.full
async def test_a_form_keeps_its_text_and_choices_under_a_question(desk):
    ui, share = desk.ui, await desk.shell.grants.share_workspace()
    await ui.click("Share this tab")
    await ui.click("Read only")
    await ui.fill("Who is it for?", "Laptop")
    asking = asyncio.create_task(desk.shell.session.ask(question := Approval(share, "send", {})))
    await ui.see("Allow this?")
    question.answer("deny")
    await asking
    await ui.click("Create share")
    [made] = await eventually(lambda: desk.shell.session.shares[1:])
    assert (made.name, made.access) == ("Laptop", "read")


async def test_only_the_components_whose_state_changed_render(desk):
    window, renders = desk.windows[0], []

    @component
    def Watching(window, select, *, key):
        renders.append(key)
        return widgets.body(f"{key} {window.use_model(select)}")

    counts = {"Tools": lambda: len(desk.shell.tabs.current.tools), "Tabs": lambda: len(desk.shell.tabs)}

    def draw(dialog):
        return Sheet("Counts", widgets.column(*(Watching(window, count, key=key) for key, count in counts.items())))

    window.show_dialog(draw)
    await desk.ui.see("Tools 4")
    await desk.add_tool("extra")
    await desk.ui.see("Tools 5")
    assert renders == ["Tools", "Tabs", "Tools"]


async def test_a_component_that_raises_or_cannot_be_sent_leaves_the_window_working(running_desk, caplog):
    ui, window = running_desk.ui, running_desk.windows[0]
    state = {"text": "Sendable"}

    @component
    def Unsendable(window):
        return ft.Text(window.use_model(lambda: state["text"]))

    dialog = window.show_dialog(lambda dialog: Sheet("Faults", Unsendable(window)))
    await ui.see("Sendable")
    state["text"] = "\ud800"
    window.toast("First")
    await ui.frames()
    dialog.close()
    await ui.gone("Faults")

    dialog = window.show_dialog(lambda dialog: state["missing"])
    await ui.see("Pagewire could not show this.")
    dialog.close()
    await ui.gone("Pagewire could not show this.")
    assert "KeyError: 'missing'" in caplog.text


@pytest.mark.full
async def test_a_reloaded_window_draws_what_changed_meanwhile_and_takes_presses(relay, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(settling, "DOUBLE_TAP", 3)
    async with shown_desk(relay, browser, tmp_path) as desk:
        ui, [window] = desk.ui, desk.windows
        await ui.click("Get started")
        await ui.click(re.compile("^Business trips"))
        await ui.see("4 tools")
        question = Approval(await desk.shell.grants.share_workspace(), "send", {})
        asking = asyncio.create_task(desk.shell.session.ask(question))
        await ui.see("Allow this?")
        await ui.page.goto("about:blank")
        await eventually(lambda: not window.page.session.connection)
        desk.shell.tabs.open("calendar")
        await asyncio.sleep(settling.DOUBLE_TAP)
        await ui.page.goto(desk.shell.surface.url)
        await ui.turn_semantics_on()
        await ui.click("Deny")
        assert await asking == "deny"
        await ui.click("2 tools")
        await ui.see("What an agent can do in Calendar")
        assert desk.windows == [window]
