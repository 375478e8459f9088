"""Page tools behind a share, on stock apps. tests/stock has each app on each surface."""

import asyncio
import re

import pytest

from tests.forms.forms import accepted, failed
from tests.mcp.talker import talker
from tests.page_tools.tools import Tools

pytestmark = pytest.mark.full

SHARE = "async (access) => (await (window.session ??= await Pagewire.connect({pageTools: true})).share({access})).url"


async def test_an_email_is_changed_in_three_small_calls_with_one_approval(django_app, context, relay):
    page = await context.new_page()
    await django_app.sign_in(page)
    await page.add_script_tag(url=f"{relay}/pagewire.js")
    before = django_app.snapshot()
    async with talker(await page.evaluate(SHARE, "read")) as host:
        assert list(await host.tools()) == ["read_page"]
        home = accepted(await host.call("read_page"))
        found = accepted(await host.call("read_page", url=re.search(r"\[Users\]\((.*?)\)", home)[1], search="user131"))
    change = {"url": re.search(r"\[user131\]\((.*?)\)", found)[1], "values": {"Email address": "new131@example.com"}}
    async with talker(await page.evaluate(SHARE, "ask")) as host:
        assert "no field" in failed(
            await host.call("submit_form", **change | {"values": {"x": 1}, "button": "Save"}), "not_run"
        )
        call = asyncio.create_task(host.call("submit_form", **change))
        await page.wait_for_function("session.questions.length")
        preview, can_always = await page.evaluate("[session.questions[0].preview, session.questions[0].canAlways]")
        assert not can_always and not django_app.changes(before)
        assert preview["changes"] == [
            {"label": "Email address", "before": "user131@example.com", "after": "new131@example.com"}
        ]
        await page.evaluate("session.questions[0].answer('once')")
        saved = accepted(await call)
    assert django_app.changes(before) == {("auth_user", 131): {"email": "new131@example.com"}}
    assert len((home + found + saved).encode()) <= 3800


async def test_an_issue_gets_the_labels_of_a_scripted_picker_and_is_renamed_and_closed(gitea_app, context):
    page = await context.new_page()
    await gitea_app.sign_in(page)
    tools = await Tools(page).start()
    values = {"title": "Picked", "label_ids": ["bug", "question"], "milestone_id": "Spring"}
    created = await tools.submit("/ann/handbook/issues/new", values=values)
    issue = re.search(r"\((/ann/handbook/issues/\d+)\)", created)[1]
    assert "issue-title-editor [Save]" in await tools.read(issue)
    await tools.submit(issue, values={"title": "Picked labels"}, button="Save")
    await tools.submit(issue, button="Close Issue")
    labels = "select count(*) from issue_label where issue_id = issue.id"
    assert gitea_app.rows(f"select is_closed, milestone_id, ({labels}) from issue where name = 'Picked labels'") == [
        (1, 1, 2)
    ]
