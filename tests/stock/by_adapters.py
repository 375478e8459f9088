"""In each app, by its shipped adapter: search, read, get a validation error, edit one field, and create."""

import re

from tests.stock.agent import unique

SHIPPED = {"django": "django-admin", "gitea": "gitea", "roundup": "roundup", "piccolo": "piccolo-admin"}


async def django(agent, app):
    models = {each.pop("name"): each for each in await agent.json("list_models")}
    [found] = (await agent.json("search_records", **models["Users"], query="user078"))["records"]
    user = models["Users"] | {"id": found["id"]}
    assert "First78" in await agent.call("read_record", **user)

    before, email = app.snapshot(), unique("new").replace(" ", ".") + "@example.com"
    assert "Enter a valid email address." in await agent.refusal("edit_record", **user, values={"email": "nobody"})
    assert app.changes(before) == {}
    assert "was changed successfully" in await agent.call("edit_record", **user, values={"email": email})
    assert app.changes(before) == {("auth_user", 78): {"email": email}}

    before, name = app.snapshot(), unique("北京 & Sons")
    number = int(
        (await agent.json("create_record", **models["Customers"], values={"name": name, "tier": "Gold"}))["id"]
    )
    row = {"id": number, "name": name, "email": "", "tier": "g", "active": 1, "notes": ""}
    assert app.changes(before) == {("shop_customer", number): row}


async def gitea(agent, app):
    [found] = await agent.json("search_issues", query="VPN")
    repository = {"owner": found["owner"], "repo": found["repo"]}
    issue = await agent.json("read_issue", **repository, number=found["number"])
    assert (issue["body"], issue["labels"]) == ("The tunnel closes for a minute.", ["bug"])

    before, title = app.snapshot(), unique("VPN 断了 & stays down")
    assert "cannot be empty" in await agent.refusal("create_issue", **repository, title=" ")
    assert app.changes(before) == {}
    await agent.call("edit_issue", **repository, number=found["number"], title=title)
    changes = app.changes(before)
    assert changes.pop(("issue", 2)) == {"name": title}
    assert [(table, row["new_title"]) for (table, _), row in changes.items()] == [("comment", title)]

    before, title = app.snapshot(), unique("打印机 & toner")
    made = await agent.json("create_issue", **repository, title=title, body="It is empty.")
    [((table, _), row)] = app.changes(before).items()
    assert (table, row["index"], row["name"], row["content"]) == ("issue", made["number"], title, "It is empty.")


async def roundup(agent, app):
    [number] = map(int, re.findall(r"issue(\d+)", await agent.call("search_issues", query="VPN")))
    assert "The tunnel closes for a minute." in await agent.call("read_issue", id=number)

    before, title = app.snapshot(), unique("VPN 断了 & stays down")
    assert "nobody" in await agent.refusal("edit_issue", id=number, nosy="nobody")
    assert app.changes(before) == {}
    assert "edited ok" in await agent.call("edit_issue", id=number, title=title)
    assert app.changes(before) == {("_issue", 2): {"_title": title}}

    before, title = app.snapshot(), unique("打印机 & toner")
    made = await agent.json("create_issue", title=title, priority="feature")
    [row] = [row for (table, _), row in app.changes(before).items() if table == "_issue"]
    assert (row["id"], row["_title"], row["_priority"], row["_creator"]) == (made["id"], title, 4, 3)


async def piccolo(agent, app):
    assert "contact" in await agent.json("list_tables")
    [found] = (await agent.json("search_rows", table="contact", filters={"name": "Contact 07"}))["rows"]
    contact = {"table": "contact", "id": str(found["id"])}
    assert (await agent.json("read_row", **contact))["company_readable"] == "Globex"

    before, notes = app.snapshot(), unique('Said "你好"')
    assert "not a valid email address" in await agent.refusal("edit_row", **contact, values={"email": "nobody"})
    assert app.changes(before) == {}
    await agent.call("edit_row", **contact, values={"notes": notes})
    assert app.changes(before) == {("contact", 7): {"notes": notes}}

    before, name = app.snapshot(), unique("北京 & Sons")
    number = (await agent.json("create_row", table="company", values={"name": name}))["id"]
    assert app.changes(before) == {("company", number): {"id": number, "name": name, "city": ""}}


TASKS = {"django": django, "gitea": gitea, "roundup": roundup, "piccolo": piccolo}
