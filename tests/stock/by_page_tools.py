"""In each app, by page tools alone: search, read, get a validation error, edit one field, and create."""

from tests.stock.agent import unique


async def django(agent, app):
    await agent.read()
    found = await agent.read("Users", search="user077")
    assert "Last77" in found and "user078" not in found
    assert '"First77"' in await agent.read("user077")

    before, email = app.snapshot(), unique("new").replace(" ", ".") + "@example.com"
    assert "Enter a valid email address." in await agent.submit("user077", {"email": "nobody"}, refused=True)
    assert app.changes(before) == {}
    assert "was changed successfully" in await agent.submit("user077", {"email": email})
    assert app.changes(before) == {("auth_user", 77): {"email": email}}

    await agent.read("Customers")
    await agent.read("Add customer")
    before, name = app.snapshot(), unique("北京 & Sons")
    assert "was added successfully" in await agent.submit("Add customer", {"name": name, "tier": "Gold"})
    [((table, number), row)] = app.changes(before).items()
    assert table == "shop_customer"
    assert row == {"id": number, "name": name, "email": "", "tier": "g", "active": 1, "notes": ""}


async def gitea(agent, app):
    await agent.read()
    await agent.read(part="navigation")
    found = await agent.read("Issues", search="Printer")
    assert "VPN" not in found
    assert "It jams on every third page." in await agent.read("Printer jams on the second floor")

    await agent.read("New Issue")
    before, title = app.snapshot(), unique("打印机 & toner")
    assert "cannot be empty" in await agent.submit("New Issue", {"title": " "}, refused=True)
    assert app.changes(before) == {}
    await agent.submit("New Issue", {"title": title, "content": "It is empty."})
    [((table, _), row)] = app.changes(before).items()
    assert (table, row["name"], row["content"], row["poster_id"]) == ("issue", title, "It is empty.", 1)

    await agent.read("Issues", search=title.split()[-1])
    assert "issue-title-editor" in await agent.read(title)
    await agent.read(title, part="issue-title-editor")
    before, better = app.snapshot(), unique("Toner is out")
    await agent.submit(title, {"title": better}, form="issue-title-editor")
    changes = app.changes(before)
    assert changes.pop(("issue", row["id"])) == {"name": better}
    assert [(table, row["new_title"]) for (table, _), row in changes.items()] == [("comment", better)]

    await agent.read("Settings")
    before, description = app.snapshot(), unique("How we work")
    assert "updated" in await agent.submit("Settings", {"description": description})
    assert app.changes(before) == {("repository", 1): {"description": description}}


async def roundup(agent, app):
    await agent.read()
    found = await agent.read(search="flickers")
    assert "VPN" not in found
    assert "Only in the morning." in await agent.read("Monitor flickers")

    before = app.snapshot()
    assert "nobody" in await agent.submit("Monitor flickers", {"nosy": "nobody"}, refused=True)
    assert app.changes(before) == {}
    label, number = ("wish", 5) if before["_issue", 3]["_priority"] != 5 else ("urgent", 2)
    assert "edited ok" in await agent.submit("Monitor flickers", {"priority": label})
    assert app.changes(before) == {("_issue", 3): {"_priority": number}}

    await agent.read(part="navigation")
    await agent.read("Create New")
    before, title = app.snapshot(), unique("打印机 & toner")
    assert "created" in await agent.submit("Create New", {"title": title, "priority": "feature"})
    [row] = [row for (table, _), row in app.changes(before).items() if table == "_issue"]
    assert (row["_title"], row["_priority"], row["_creator"]) == (title, 4, 3)


TASKS = {"django": django, "gitea": gitea, "roundup": roundup}
