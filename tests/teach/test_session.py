"""What agents can do while a tool is taught, and how a showing ends when the person does not end it."""

import asyncio
import logging
from dataclasses import replace

import pytest

from mobile_shell.model.errors import ShellError
from mobile_shell.model.naming import tool_title
from mobile_shell.teach import session as teaching
from mobile_shell.teach.editing import TOOL, Edits, edited, tool_of
from mobile_shell.teach.trial import TRIAL
from tests.shell.rig import APP, agent, open_app, page, question, refusal, value
from tests.support.host import eventually
from tests.support.shell import web_shell

pytestmark = pytest.mark.full

NOTE = """<form method=post action=/save><input type=hidden name=csrf value=t0ken>
<input name=text><button>Keep</button></form>"""


async def keep_note(lesson):
    async with lesson.showing() as shown:
        await shown.fill("[name=text]", "Buy milk")
        await shown.click("text=Keep")


async def test_an_agent_cannot_run_the_pages_own_tools_into_a_recording(lesson_in, app):
    app.add("/app.js", APP)
    lesson = await lesson_in("<script src=/app.js></script>")
    await eventually(lambda: "write" in lesson.tab.tools, 60)
    async with agent(lesson.shell, tab=lesson.tab) as host:
        async with lesson.showing():
            await eventually(lambda: "write" in lesson.tab.tools, 60)
            assert "is teaching a tool" in await refusal(host, "write")
        assert await value(host, "write") == 1


async def test_an_agent_cannot_close_the_tab_that_is_being_recorded(lesson_in):
    lesson = await lesson_in(NOTE)
    async with agent(lesson.shell) as host, lesson.showing():
        assert "only they can close it" in await refusal(host, "close_app", app=lesson.tab.id)
    assert not lesson.tab.closed


async def test_an_agent_cannot_call_a_tool_that_is_on_trial(lesson_in, app):
    lesson = await lesson_in(NOTE)
    await keep_note(lesson)
    held = asyncio.Event()
    await lesson.page.route("**/save", lambda route: held.set())
    async with agent(lesson.shell, tab=lesson.tab) as host:
        trial = asyncio.create_task(lesson.shell.teacher.run(lesson.tab.app, lesson.session.adapter(), {"text": "a"}))
        await asyncio.wait_for(held.wait(), 60)
        assert "has not saved it" in await refusal(host, TRIAL, text="b")
        await lesson.page.goto(f"{app.url}/thanks")
        assert (await trial)["_meta"]["pagewire/fate"] == "unknown"
    assert not lesson.tab.refused


@pytest.mark.parametrize(("path", "fate", "posts"), [("/save", "not_run", 1), ("/thanks", "unknown", 2)])
async def test_a_taught_tool_keeps_out_of_what_the_company_excludes(lesson_in, app, path, fate, posts):
    lesson = await lesson_in(NOTE)
    await keep_note(lesson)
    adapter, tools = lesson.session.adapter(), lesson.shell.catalogue.tools
    name = lesson.session.save()
    tools.restrict([replace(lesson.tab.app, exclude=(path,))])
    try:
        tried = await lesson.shell.teacher.run(lesson.tab.app, adapter, {"text": "a"})
        assert (tried["_meta"]["pagewire/fate"], len(app.posts)) == (fate, posts)
        async with agent(lesson.shell, tab=lesson.tab) as host:
            assert "keeps this tool out" in await refusal(host, name, text="b")
    finally:
        tools.restrict([])


async def test_nothing_of_a_recording_is_logged_or_outlives_the_save(lesson_in, caplog):
    caplog.set_level(logging.DEBUG)
    lesson = await lesson_in(NOTE)
    await keep_note(lesson)
    lesson.session.save()
    assert not (lesson.session.recordings or lesson.session.outcome or lesson.tab.on_recorded)
    assert "t0ken" not in caplog.text and "milk" not in caplog.text


async def test_a_forgotten_recording_stops(lesson_in, monkeypatch):
    lesson = await lesson_in(NOTE)
    monkeypatch.setattr(teaching, "MAX_MINUTES", 0)
    session = lesson.shell.teacher.start(lesson.tab)
    await session.record()
    await eventually(lambda: session.outcome)
    assert "Recording stops after" in session.outcome.reason and not lesson.tab.on_recorded
    await lesson.page.wait_for_function("() => !(Symbol.for('pagewire.recorder') in window)")


async def test_closing_the_tab_ends_a_showing(lesson_in):
    lesson = await lesson_in(NOTE)
    await lesson.start()
    lesson.shell.tabs.close(lesson.tab)
    await eventually(lambda: not lesson.shell.teacher.session)
    assert not lesson.tab.on_recorded


async def test_a_shell_that_shows_frames_says_where_teaching_works(context, relay, site):
    async with web_shell(context, relay=relay) as shell:
        tab = await open_app(shell, page(site, shell))
        with pytest.raises(ShellError, match="desktop window, its phone app or its browser extension"):
            shell.teacher.start(tab)


async def test_going_to_another_site_counts_as_signing_in(lesson_in, site, app):
    elsewhere = site.add("/", f"<input name=user><a href={app.url}/>Back</a>")
    lesson = await lesson_in(f"{NOTE}<a href={elsewhere}>Away</a>")
    async with lesson.showing() as shown:
        await shown.fill("[name=text]", "Before")
        await shown.click("text=Away")
        await shown.fill("[name=user]", "annabel")
        await eventually(lambda: lesson.session.signed_in)
        await shown.click("text=Back")
        await shown.fill("[name=text]", "After")
        await shown.click("text=Keep")
    assert [edit.field.value for edit in lesson.events("edit")] == ["After"]
    assert "Signing in is never recorded" in lesson.session.notes[0]


async def test_a_task_that_is_taught_twice_gets_a_name_and_a_title_of_its_own(lesson_in, app):
    lesson = await lesson_in(NOTE)
    for _ in range(2):
        await keep_note(lesson)
        lesson.session.save()
        await lesson.page.goto(app.url)
        await eventually(lambda: lesson.tab.document and lesson.tab.document.url == f"{app.url}/", 60)
    first, second = (tool_of(adapter) for adapter in lesson.shell.teacher.tools.of(lesson.tab.app).values())
    assert (second[0], tool_title(*second)) == (f"{first[0]}_2", f"{tool_title(*first)} 2")


async def test_rewording_a_tool_ends_an_approval_for_always(lesson_in):
    lesson = await lesson_in(NOTE)
    await keep_note(lesson)
    shell, adapter, name = lesson.shell, lesson.session.adapter(), lesson.session.save()
    await eventually(lambda: name in lesson.tab.tools, 60)
    async with agent(shell, access="ask", tab=lesson.tab) as host:
        for description in ("Keeps a note.", "Keeps any note."):
            shell.teacher.tools.save(lesson.tab.app, edited(adapter, Edits(descriptions={TOOL: description})), name)
            await eventually(lambda now=description: lesson.tab.tools.get(name, {}).get("description") == now, 60)
            call = asyncio.create_task(host.call(name, text="a"))
            (await question(shell)).answer("always")
            assert not (await call).get("isError")
            assert not (await host.call(name, text="b")).get("isError")
