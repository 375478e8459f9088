"""The review, trying a tool, and what a person does with it later, at a phone's size."""

import json
import re
from dataclasses import replace
from itertools import count

import pytest

from pagewire.adapters import check
from tests.shell.rig import agent, names
from tests.support.flet_ui import assert_nothing_failed_to_draw
from tests.support.host import eventually, text_of
from tests.teach.rig import loaded
from tests.teach.window import on_phone

pytestmark = pytest.mark.full

NOTE = """<form method=post action=/save><label>Text <input name=text></label><button>Keep</button></form>"""
_numbers = count(1)


def sending(body):
    """A page whose script posts `body`, in which `text` is what was typed."""
    return f"""<label>Text <input id=box></label>
        <button onclick='const text = box.value; fetch("/api/notes", {{method: "POST",
        headers: {{"Content-Type": "application/json"}}, body: JSON.stringify({body})}})'>Keep</button>"""


@pytest.fixture(scope="module")
async def phone(browser):
    async with on_phone(browser) as phone:
        yield phone


@pytest.fixture
async def open_page(phone, app, caplog):
    """Shows a page with this body as the only tab, of an app of its own."""
    shell = phone.demo.shell

    async def opened(body):
        listed = shell.tabs.add_app(
            app.add("/", f"<!doctype html><title>Notes</title>{body}"), f"Notes{next(_numbers)}"
        )
        for tab in [*shell.tabs]:
            shell.tabs.close(tab)
        tab = await loaded(shell.tabs.open(listed))
        await phone.ui.see(listed.name)
        return replace(phone, tab=tab, page=shell.surface.make_control.page_of(tab))

    yield opened
    shell.teacher.close()
    for _ in range(3):
        await phone.ui.page.keyboard.press("Escape")
        await phone.ui.frames()
    assert_nothing_failed_to_draw(caplog)


async def keep(teaching, text):
    await teaching.page.get_by_label("Text").fill(text)
    await teaching.page.get_by_role("button", name="Keep").click()


async def show(teaching, text="Buy milk"):
    await teaching.teach()
    await keep(teaching, text)
    await teaching.done()


async def test_a_tool_is_tried_renamed_saved_edited_exported_and_deleted(open_page, app):
    teaching = await open_page(NOTE)
    ui, shell, prefix = teaching.ui, teaching.demo.shell, teaching.tab.app.id
    await show(teaching)
    await ui.see("Fills in “Text”")
    await ui.click("Show exactly what it sends")
    await ui.see("{text}")
    await ui.fill("Name", "Keep a note")
    await ui.click(re.compile("^Text"))
    await ui.fill("Name", "Wording")

    await ui.click("Try it")
    await ui.see("really changes data")
    # It starts empty, so this press does not keep the shown note again.
    await ui.click("Run it for real")
    await ui.fill("Wording", "试 1")
    await ui.click("Run it for real")
    await ui.see("It worked")
    assert [body for _, body in app.posts] == [b"text=Buy+milk", b"text=%E8%AF%95+1"]
    await ui.click("Back to the tool")
    await ui.click("Save")
    await ui.button("1 tool").wait_for()

    await ui.click("1 tool")
    await ui.click(re.compile("tools|adapters"))
    await ui.click(re.compile("^Keep a note"))
    await ui.fill("What it is for", " ")
    await ui.click("Save")
    await ui.see("Describe the tool")
    await ui.fill("What it is for", "Keeps a note.")
    await ui.fill("Name", "jot")
    await ui.click("Save")
    async with agent(shell, apps=[teaching.tab.app]) as host:
        await eventually(lambda: list(teaching.tab.tools) == ["jot"])
        assert "Saved successfully" in text_of(await host.call(f"{prefix}__jot", wording="By an agent"))
        assert app.posts[2:] == [("/save", b"text=By+an+agent")]

        await ui.click(re.compile("^Jot"))
        async with ui.page.expect_download() as download:
            await ui.click("Export")
        exported = (await (await download.value).path()).read_text("utf-8")
        assert not check(adapter := json.loads(exported)) and "milk" not in exported
        assert adapter["tools"]["jot"]["description"] == "Keeps a note."
        await ui.click("Delete")
        await ui.see("Agents lose it at once")
        await ui.click("Delete")
        await eventually(lambda: not teaching.tab.tools)
        assert f"{prefix}__jot" not in await names(host)


async def test_a_value_from_nowhere_is_asked_about_before_the_tool_can_be_saved(open_page, app):
    teaching = await open_page(sending("{text, shelf: 4000 + 17}"))
    ui = teaching.ui
    await show(teaching)
    await ui.see("“4017”")
    await ui.click("Save")
    await ui.see("Answer the questions first.")
    await ui.click("It is always the same")
    await ui.see("It always sends “shelf” as “4017”")
    await ui.click("The agent gives it")
    await ui.gone("It always sends")
    await ui.click("Save")
    [name] = await eventually(lambda: teaching.tab.tools)
    async with agent(teaching.demo.shell, apps=[teaching.tab.app]) as host:
        await host.call(f"{teaching.tab.app.id}__{name}", text="Other", shelf=5)
    assert json.loads(app.posts[-1][1]) == {"text": "Other", "shelf": 5}


async def test_a_second_showing_settles_a_question_and_keeps_what_was_typed_in_the_review(open_page):
    teaching = await open_page(sending("{text, shelf: 4000 + 17}"))
    ui = teaching.ui
    await show(teaching)
    await ui.fill("Name", "Shelve")
    await ui.click("Show another")
    await ui.see("with other values")
    await keep(teaching, "Call the bank")
    await teaching.done()
    await ui.see("It always sends “shelf” as “4017”")
    await ui.gone("Questions for you")
    await ui.click("Save")
    assert list(await eventually(lambda: teaching.tab.tools)) == ["shelve"]


async def test_only_discard_loses_a_tool_that_is_not_saved(open_page):
    teaching = await open_page(NOTE)
    ui, shell = teaching.ui, teaching.demo.shell
    await show(teaching)
    await ui.click("Start again")
    await ui.see("Do the task once")
    await ui.click("Cancel")
    await ui.click("Start again")
    await ui.see("Do the task once")
    await teaching.done()
    await ui.see("The tool is as it was. Nothing was sent")
    await ui.click("Close")
    await ui.see("Your tool is not saved yet")
    shell.tabs.close(teaching.tab)
    await ui.click("Review")
    await ui.see("Fills in “Text”")
    session = shell.teacher.session
    await ui.click("Discard")
    await ui.see("Discard this tool?")
    await ui.click("Discard")
    await ui.gone("Your new tool")
    await ui.gone("not saved yet")
    assert not (shell.teacher.session or session.recordings or shell.teacher.tools.of(teaching.tab.app))


async def test_a_task_that_cannot_be_replayed_is_refused_with_the_reason(open_page):
    teaching = await open_page(
        """<label>Text <input id=box></label><button onclick="const socket = new WebSocket(`ws://${location.host}/`);
        socket.close(); socket.send(box.value)">Keep</button>"""
    )
    await teaching.teach()
    await keep(teaching, "Buy milk")
    await teaching.ui.click("Done")
    await teaching.ui.see("This task cannot become a tool")
    await teaching.ui.see("over a WebSocket")
    await teaching.ui.click("Stop teaching")
    await teaching.ui.gone("No tool was made")
    assert not teaching.demo.shell.teacher.session


async def test_a_sign_in_is_left_out_and_a_password_that_the_task_sets_is_never_shown(open_page, app):
    teaching = await open_page(
        "<form method=post action=/session><input name=u><input type=password name=p><button>In</button></form>"
    )
    app.add(
        "/thanks",
        """<!doctype html><form method=post action=/users><label>User <input name=user></label>
        <label>Password <input type=password name=p1></label><label>Again <input type=password name=p2></label>
        <button>Add</button></form>""",
    )
    ui, page = teaching.ui, teaching.page
    await teaching.teach()
    await page.fill("[name=u]", "annabel")
    await page.fill("[name=p]", "hunter two")
    await page.click("text=In")
    await ui.see("Signing in is left out")
    for name, text in (("user", "carol"), ("p1", "swordfish"), ("p2", "swordfish")):
        await page.fill(f"[name={name}]", text)
    app.add("/thanks", "<!doctype html><p role=status>The user was added.")
    await page.click("text=Add")
    await teaching.done()
    await ui.see("Signing in is never recorded")
    shown = await ui.page.locator("flt-semantics-host").aria_snapshot()
    assert "carol" in shown and not re.search("annabel|hunter|swordfish|pagewirepassword|/session", shown)


async def test_pointing_takes_more_or_less_and_presses_nothing_in_the_app(open_page, app):
    app.add(
        "/find",
        """<!doctype html><title>Found</title><p>Welcome back</p><main><h2>Two notes</h2>
        <ul><li><a href=/remove>First</a><li>Second</ul></main>""",
    )
    teaching = await open_page("<form action=/find><label>Text <input name=q></label><button>Keep</button></form>")
    ui = teaching.ui
    await ui.click("Teach a task")
    await ui.see("Do the task once")
    await keep(teaching, "milk")
    await teaching.done()
    await ui.see("It only looks things up.")
    session = teaching.demo.shell.teacher.session
    await ui.click("Point at the answer")
    await ui.see("Press the part that")
    await teaching.page.click("text=First", force=True)
    for press, start in (("Take more", "Two notes"), ("Take more", "Welcome back"), ("Take less", "Two notes")):
        await ui.click(press)
        await eventually(lambda start=start: session.pointed.text.startswith(start))
    await ui.click("Use this")
    await ui.click("Try it")
    await ui.click("Run it")
    await ui.see("Two notes")
    assert not await ui.text("Welcome back").count()
    assert [path for path in app.asked if "find" in path or "remove" in path] == ["/find?q=milk"] * 2
    assert not await teaching.page.locator("pagewire-outline").count()


async def test_a_task_with_a_file_is_begun_from_the_apps_tools_and_tried_with_another(open_page, app):
    teaching = await open_page(
        """<form method=post action=/save enctype=multipart/form-data><label>Text <input name=text required></label>
        <label>Scan <input type=file name=scan></label><button>Keep</button></form>"""
    )
    ui = teaching.ui
    await ui.click("No tools")
    await ui.see("Taught by you")
    await ui.click("Teach a task")
    await ui.see("Do the task once")
    await teaching.page.set_input_files("[name=scan]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"one"})
    await keep(teaching, "Buy milk")
    await teaching.done()
    await ui.click(re.compile("^Text"))
    await ui.page.get_by_role("switch", name="The agent must give it").click()
    await ui.see("Text · optional")
    await ui.click("Try it")
    async with ui.page.expect_file_chooser() as chooser:
        await ui.click("Choose a file")
    await (await chooser.value).set_files({"name": "收据.bin", "mimeType": "", "buffer": b"\x00\xfftwo"})
    await ui.see("收据.bin")
    await ui.fill("Text", "Receipt")
    await ui.click("Run it for real")
    await ui.see("It worked")
    [_, (_, sent)] = app.posts
    assert 'filename="收据.bin"'.encode() in sent and b"\r\n\x00\xfftwo\r\n" in sent
