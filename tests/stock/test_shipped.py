"""The rest of each shipped adapter's tools: under a mount path, in Chinese, and from a page deep in the app."""

import base64
from contextlib import asynccontextmanager

import pytest

from tests.stock.django_admin import django_admin
from tests.stock.gitea import gitea
from tests.stock.piccolo import piccolo_admin
from tests.stock.roundup import roundup
from tests.stock.surfaces import in_plain_tab

pytestmark = pytest.mark.full

FILE = {"name": "notes.txt", "base64": base64.b64encode(b"Two boxes.").decode()}


@pytest.fixture
def mounted(browser, relay):
    @asynccontextmanager
    async def working(start, path):
        async with (
            start(prefix="/tools/office") as app,
            await browser.new_context(locale="zh-CN") as context,
            in_plain_tab(context, relay, app, "adapter", path) as agent,
        ):
            yield agent, app

    return working


async def asks_to_sign_in(agent, app, **calls):
    before = app.snapshot()
    with app.lapsed():
        for tool, arguments in calls.items():
            assert "sign in" in (await agent.refusal(tool, **arguments)).lower()
    assert app.changes(before) == {}


async def test_django_admin(mounted):
    orders, users = {"app": "shop", "model": "order"}, {"app": "auth", "model": "user"}
    async with mounted(django_admin, "/admin/shop/customer/2/change/") as (agent, app):
        assert {"name": "用户", **users} in await agent.json("list_models")
        staff = await agent.json("search_records", **users, filters={"is_staff__exact": 1})
        assert staff["columns"] == ["用户名", "电子邮件地址", "名字", "姓氏", "工作人员状态"]
        assert staff["records"][1:] == [{"id": "2", "cells": ["bob", "bob@example.com", "-", "-", "True"]}]
        last = await agent.call("search_records", **users, page=2)
        assert "user150" in last and "user003" not in last
        assert "no such filter" in await agent.refusal("search_records", **users, filters={"colour": "red"})
        assert (await agent.json("search_records", **users, query="nobody"))["records"] == []
        assert "不存在" in await agent.refusal("read_record", **orders, id="99")
        assert "Globex" in await agent.call("list_fields", **orders)

        # In Chinese, Django's own form has no seconds, so each save drops them.
        app.rows("update auth_user set date_joined = '2027-01-02 03:04:00'")
        before = app.snapshot()
        for name in ("user07", "nobody", "example.com", "Last9"):
            await agent.refusal("find_and_edit_record", **users, name=name, values={"first_name": "Wrong"})
        assert "已存在" in await agent.refusal(
            "create_record", **orders, values={"reference": "A-100", "customer": "1"}
        )
        assert app.changes(before) == {}
        await agent.call("find_and_edit_record", **users, name="user009", values={"first_name": "九"})
        await agent.call("edit_record", **orders, id="1", values={"total": 99.5, "line_set-1-quantity": 3})
        assert app.changes(before) == {
            ("auth_user", 9): {"first_name": "九"},
            ("shop_order", 1): {"total": 99.5},
            ("shop_line", 2): {"quantity": 3},
        }

        values = {"reference": "B/2", "customer": "Globex", "due": "2027-05-06", "paid": True, "invoice": FILE}
        assert (await agent.json("create_record", **orders, values=values))["id"] == "2"
        assert app.rows("select * from shop_order where id = 2") == [(2, "B/2", 2, "2027-05-06", 0, 1, "notes.txt")]
        assert (app.folder / "media/notes.txt").read_text() == "Two boxes."
        await asks_to_sign_in(agent, app, list_models={}, edit_record=orders | {"id": "1", "values": {"paid": False}})


async def test_gitea(mounted):
    handbook = {"owner": "ann", "repo": "handbook"}
    async with mounted(gitea, "/ann/handbook/src/branch/main/README.md") as (agent, app):
        assert await agent.json("search_repositories", query="hand") == ["ann/handbook"]
        app.rows("update user set full_name = 'Bob Ray' where name = 'bob'")
        before = app.snapshot()
        assert "question" in await agent.refusal("create_issue", **handbook, title="Toner", labels=["urgent"])
        await agent.refusal("edit_issue", **handbook, number=1, title="Half done", milestone="Autumn")
        await agent.refusal("read_issue", **handbook, number=99)
        assert app.changes(before) == {}

        more = {"labels": ["bug", "question"], "milestone": "Spring", "assignees": ["ann", "bob"]}
        assert (await agent.json("create_issue", **handbook, title="Toner", body="Old", **more))["number"] == 4
        assert app.rows("select label_id from issue_label where issue_id = 4 order by 1") == [(1,), (2,)]
        assert app.rows("select assignee_id from issue_assignees where issue_id = 4 order by 1") == [(1,), (2,)]
        assert [each["number"] for each in await agent.json("search_issues", assigned_to_me=True)] == [4]

        app.rows("insert into attachment (uuid, repo_id, issue_id, comment_id, name) values ('aaaa', 1, 4, 0, 'a.txt')")
        await agent.call("edit_issue", **handbook, number=4, body="新\n\n- text", remove_label="bug", state="closed")
        await agent.call("add_comment", **handbook, number=4, text="Ordered **two**.")
        columns = "name, content, is_closed, milestone_id"
        assert app.rows(f"select {columns} from issue where id = 4") == [("Toner", "新\n\n- text", 1, 1)]
        assert app.rows("select name from attachment") == [("a.txt",)]
        issue = await agent.json("read_issue", **handbook, number=4)
        assert (issue["labels"], issue["assignees"]) == (["question"], ["ann", "bob"])
        assert [(each["author"], each["text"]) for each in issue["comments"]] == [("ann", "Ordered two.")]
        assert [each["number"] for each in await agent.json("list_issues", **handbook, state="closed")] == [4]

        app.rows("update issue set milestone_id = 0 where id = 4")
        changed = await agent.json(
            "edit_issue", **handbook, number=4, state="open", add_label="bug", milestone="Spring"
        )
        assert (changed["state"], changed["labels"], changed["milestone"]) == ("open", ["bug", "question"], "Spring")
        # Gitea only toggles an assignee, so saying it twice must not undo it.
        for change, left in [("unassign", [(1,)])] * 2 + [("assign", [(1,), (2,)])] * 2:
            await agent.call("edit_issue", **handbook, number=4, **{change: "bob"})
            assert app.rows("select assignee_id from issue_assignees where issue_id = 4 order by 1") == left

        # Gitea draws a scoped label in two halves, and neither is its name.
        app.rows("insert into label (repo_id, name, exclusive, color) values (1, 'Kind/bug', 1, '#ee0701')")
        assert "Kind/bug" in await agent.refusal("edit_issue", **handbook, number=4, add_label="Kind")
        await agent.call("edit_issue", **handbook, number=4, add_label="Kind/bug", remove_label="bug")
        await agent.call("create_issue", **handbook, title="Paper", labels=["Kind/bug", "bug"])
        labels = app.rows("select issue_id, label_id from issue_label where issue_id > 3 order by 1, 2")
        assert labels == [(4, 2), (4, 3), (5, 1), (5, 3)]
        await asks_to_sign_in(agent, app, search_issues={}, add_comment=handbook | {"number": 4, "text": "No"})


async def test_roundup(mounted):
    async with mounted(roundup, "/user3") as (agent, app):
        hardware = await agent.call("search_issues", keyword="hardware", assigned_to="bob")
        assert "Printer" in hardware and "VPN" not in hardware
        assert "Printer" in await agent.call("search_issues", status="未读", priority="bug")
        assert "Printer" not in await agent.call("search_issues", status="已解决")
        assert "未读" in await agent.refusal("search_issues", status="no such status")
        assert "优先级" in await agent.refusal("create_issue", title="Toner")
        await agent.refusal("read_issue", id=99)

        more = {"assigned_to": "bob", "keywords": "hardware,network", "note": "用完了", "file": FILE}
        assert (await agent.json("create_issue", title="Toner", priority="紧急", **more))["id"] == 4
        await agent.call("edit_issue", id=4, status="进行中", note="Ordered.")
        assert app.rows("select _title, _priority, _status, _assignedto from _issue where id = 4") == [
            ("Toner", 2, 5, 4)
        ]
        assert app.rows("select linkid from issue_keyword where nodeid = 4 order by 1") == [(1,), (2,)]
        issue = await agent.json("read_issue", id=4)
        assert (
            all(text in issue["messages"] for text in ("Ordered.", "用完了", "ann")) and "notes.txt" in issue["files"]
        )
        await asks_to_sign_in(agent, app, search_issues={}, edit_issue={"id": 4, "title": "No"})


async def test_piccolo_admin(mounted):
    async with mounted(piccolo_admin, "/#/contact/3/") as (agent, app):
        assert "Customer" in await agent.call("describe_table", table="contact")
        found = await agent.json("search_rows", table="contact", filters={"company": 1}, order="-visits")
        assert (found["found"], [row["visits"] for row in found["rows"]]) == (6, [18, 15, 12, 9, 6, 3])
        assert "colour" in await agent.refusal("search_rows", table="contact", filters={"colour": "red"})
        assert "UNIQUE" in await agent.refusal("create_row", table="company", values={"name": "Acme"})

        values = {"name": "李雷", "email": "lei@example.com", "company": 2, "follow_up": "2027-05-06"}
        made = await agent.json("create_row", table="contact", values=values)
        assert (made["id"], made["stage"], made["company_readable"]) == (21, "l", "Globex")
        before = app.snapshot()
        await agent.call("edit_row", table="contact", id="21", values={"follow_up": None, "newsletter": True})
        assert app.changes(before) == {("contact", 21): {"follow_up": None, "newsletter": 1}}
        for filters, ids in [
            ({"follow_up__operator": "is_null"}, [21]),
            ({"visits": 19, "visits__operator": "gt"}, [20]),
            ({"visits": 0}, [21]),
        ]:
            found = await agent.json("search_rows", table="contact", filters=filters)
            assert [row["id"] for row in found["rows"]] == ids
        edit = {"table": "contact", "id": "21", "values": {"visits": 1}}
        await asks_to_sign_in(agent, app, list_tables={}, edit_row=edit)


async def test_signing_in_as_another_person_suspends_the_share(context, relay, any_app):
    app = any_app
    tool = {"django": "list_models", "piccolo": "list_tables"}.get(app.name, "search_issues")
    async with in_plain_tab(context, relay, app, "adapter") as agent:
        await agent.call(tool)
        await context.clear_cookies()
        await app.sign_in(await context.new_page(), "bob")
        assert "suspended" in await agent.refusal(tool)
