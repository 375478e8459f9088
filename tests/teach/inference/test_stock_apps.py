"""ann teaches each task once in a stock app. After the shell restarts, bob calls the tool with other values."""

import json
from contextlib import asynccontextmanager

import pytest

from mobile_shell.teach.inference import Draft
from pagewire.adapters import doubts
from pagewire_cli.host import mcp_host
from tests.shell.rig import reaches
from tests.stock.agent import Agent
from tests.stock.app import PASSWORD
from tests.stock.django_admin import django_admin
from tests.stock.gitea import gitea
from tests.stock.piccolo import piccolo_admin
from tests.stock.roundup import roundup
from tests.teach.inference.person import Person
from tests.teach.inference.tasks import TASKS
from tests.teach.rig import Lesson, teaching_shell

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

APPS = {"django": django_admin, "gitea": gitea, "roundup": roundup, "piccolo": piccolo_admin}


@asynccontextmanager
async def signed_in(browser, app, person):
    async with await browser.new_context() as context:
        await context.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        page = await context.new_page()
        await app.sign_in(page, person)
        await page.close()
        yield context


async def teach(shell, app, task):
    """The saved tool's name, and its adapter as text."""
    lesson = await Lesson.at(shell, app.url + task.start, app.name)
    try:
        async with lesson.showing() as page:
            await task.show(Person(page, task.private))
        sent = [pair for event in lesson.events("submit") for pair in event.entries]
        sent += [pair for event in lesson.events("request") for pair in event.headers.items()]
        task.private += [value for name, value in sent if "csrf" in name.lower()]
        session = lesson.session
        if task.point:
            await lesson.point(task.point)
        assert isinstance(session.outcome, Draft), session.outcome
        answers = dict(task.answers)
        while question := next((one for one in session.draft.questions if not one.chosen), None):
            said = next((answers.pop(words) for words in list(answers) if words in question.text), None)
            assert said, question
            await session.answer(question.id, next(one.id for one in question.options if said in one.label))
        assert not answers
        assert session.draft.read_only == (task.writes is None)
        adapter = json.dumps(session.adapter(), ensure_ascii=False)
        return session.save(), adapter
    finally:
        lesson.close()


@pytest.fixture(scope="module")
async def taught(request, browser, relay, tmp_path_factory):
    """An app, bob's share and its tools' prefix, ann's credentials, and what came of teaching each task."""
    folder, tools = tmp_path_factory.mktemp("taught"), {}
    async with APPS[request.param]() as app:
        async with signed_in(browser, app, "ann") as context, teaching_shell(context, folder, relay=relay) as shell:
            for task in (one for one in TASKS if one.app == app.name):
                try:
                    tools[task.name] = await teach(shell, app, task)
                except Exception as error:
                    tools[task.name] = error
            secrets = [cookie["value"] for cookie in await context.cookies() if len(cookie["value"]) > 8]
        async with signed_in(browser, app, "bob") as context, teaching_shell(context, folder, relay=relay) as shell:
            [listed] = shell.catalogue.apps
            await reaches(shell.tabs.open(listed), "ready")
            share = await shell.grants.share_workspace(access="full")
            yield app, share.url, f"{listed.id}__", [*secrets, PASSWORD, "ann@"], tools


def assert_written(changes, before, expected):
    for table, *rowid, columns in expected:
        if rowid:
            assert changes.pop((table, *rowid), {}) == columns
        else:
            [key] = [key for key in changes if key[0] == table and key not in before]
            row = changes.pop(key)
            assert {name: row[name] for name in columns} == columns
    assert changes == {}


@pytest.mark.parametrize(
    ("taught", "task"), [pytest.param(one.app, one, id=one.name) for one in TASKS], indirect=["taught"], scope="module"
)
async def test_a_task_that_was_shown_once_works_with_other_values_as_another_user(taught, task):
    app, url, prefix, secrets, tools = taught
    if isinstance(tools[task.name], Exception):
        raise tools[task.name]
    name, adapter = tools[task.name]
    print(adapter)
    assert doubts(json.loads(adapter)) == []
    assert [text for text in (*secrets, *task.private) if len(text) > 1 and text in adapter] == []
    assert json.loads(adapter)["tools"][name]["arguments"].keys() == task.call.keys()
    if task.prepare:
        app.rows(task.prepare)
    before = app.snapshot()
    async with mcp_host(url) as client:
        result = await Agent(client, prefix).call(name, **task.call)
    assert_written(app.changes(before), before, task.writes or [])
    if task.finds:
        assert task.finds[0] in result and task.finds[1] not in result
