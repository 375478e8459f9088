"""A call sends its arguments and the form's own values: nothing from an earlier call, or from a person's draft."""

import asyncio

from tests.forms.forms import ECHO, accepted, echoed, failed, fields_of, form
from tests.forms.server import redirect

TASK = """<input name="title" required><input name="urgent" type="checkbox"><textarea name="note"></textarea>
<select name="list"><option>home<option>work</select><input name="file" type="file">
<input name="size" type="radio" value="s"><input name="size" type="radio" value="l">"""
PLAIN = [("note", ""), ("list", "home"), ("file", "")]
USER = """<input name="name" required><input name="email" required><input name="admin" type="checkbox">
<input type="hidden" name="id" value="1">"""
LOAD = (
    "<script>{const [f] = document.forms; f.name.value = 'Ann'; f.email.value = 'a@x'; f.admin.checked = true}</script>"
)


async def test_a_call_leaves_nothing_for_the_next(visit):
    _, host = await visit(form(TASK) + ECHO)
    assert ("urgent", "on") in echoed(await host.call("save", title="a", urgent=True, note="n", list="work", size="l"))
    assert echoed(await host.call("save", title="b")) == [("title", "b"), *PLAIN]


async def test_what_the_person_left_after_submitting_is_not_sent_again(visit):
    page, host = await visit(form(TASK) + ECHO)
    await page.fill("[name=title]", "mine")
    await page.check("[name=urgent]")
    await page.click("button")
    assert echoed(await host.call("save", title="b")) == [("title", "b"), *PLAIN]


async def test_a_draft_is_neither_listed_nor_sent_and_survives(visit):
    page, host = await visit(form(TASK) + ECHO + "<script>addEventListener('submit', (e) => e.target.reset())</script>")
    listed = await host.tools()
    await page.fill("[name=title]", "my own")
    await page.type("[name=note]", "private")
    await page.check("[name=urgent]")
    await page.check("[value=l]")
    await page.select_option("select", "work")
    await page.set_input_files("[name=file]", {"name": "mine.txt", "mimeType": "text/plain", "buffer": b"x"})
    assert await host.tools() == listed
    for title in ("first", "second"):
        assert echoed(await host.call("save", title=title)) == [("title", title), *PLAIN]
    await page.click("button")
    mine = {"title": "my own", "urgent": "on", "note": "private", "list": "work", "file": "mine.txt", "size": "l"}
    assert dict(await page.evaluate("sent[2]")) == mine


async def test_an_edit_form_shows_its_values_and_keeps_those_that_a_call_leaves_out(visit):
    page, host = await visit(form(USER) + LOAD + ECHO)
    await page.fill("[name=name]", "half typed")
    schema = (await host.tools())["save"]["inputSchema"]
    assert not schema.get("required")
    assert [field["default"] for field in schema["properties"].values()] == ["Ann", "a@x", True]
    assert dict(echoed(await host.call("save", email="b@x"))) == {
        "name": "Ann",
        "email": "b@x",
        "admin": "on",
        "id": "1",
    }
    assert dict(echoed(await host.call("save", admin=False))) == {"name": "Ann", "email": "b@x", "id": "1"}
    assert await page.input_value("[name=name]") == "half typed"


async def test_an_approval_covers_the_values_that_the_form_adds(visit):
    page, host = await visit(form(USER) + LOAD + ECHO, access="ask")

    async def approve(meanwhile):
        call = host.spawn(host.call("save", email="b@x"))
        await page.wait_for_function("session.questions.length")
        shown = await page.evaluate("session.questions[0].schema.properties.name.default")
        await meanwhile()
        await page.evaluate("session.questions[0].answer('once')")
        return shown, await call

    shown, result = await approve(lambda: page.fill("[name=name]", "draft"))
    assert shown == dict(echoed(result))["name"] == "Ann"
    for change in ("name.value = 'Bo'", "elements.id.value = 2"):
        _, result = await approve(lambda change=change: page.evaluate(f"document.forms[0].{change}"))
        assert "changed" in failed(result, "not_run")
    assert await page.evaluate("sent.length") == 1


async def test_a_page_with_a_draft_stays_and_its_form_gets_a_new_token(visit, app):
    def edit(_):
        token = f'<input type="hidden" name="csrf_token" value="{len(app.posts)}">'
        name, city, *_ = app.posts[-1].values() if app.posts else ("Ann", "Oslo")
        return form(f'<input name="name" value="{name}"><input name="city" value="{city}">{token}', 'method="post"')

    app.routes |= {"POST /": redirect("/list"), "GET /list": "All users"}
    page, host = await visit(lambda request: edit(request) + "<textarea></textarea>")
    await page.fill("textarea", "a letter")
    assert accepted(await host.call("save", city="Rome")) == "All users"
    assert accepted(await host.call("save", name="Bo")) == "All users"
    assert [list(post.values()) for post in app.posts] == [["Ann", "Rome", "0"], ["Bo", "Rome", "1"]]
    assert await page.input_value("textarea") == "a letter"
    assert (await fields_of(host))["name"]["default"] == "Bo"


async def test_always_outlasts_a_forms_values_and_not_its_fields(visit):
    page, host = await visit(form(USER) + ECHO + LOAD, "ask")

    async def asked(answer):
        call = asyncio.create_task(host.call("save", name="Bea"))
        await page.wait_for_function("session.questions[0]")
        await page.evaluate("(answer) => session.questions[0].answer(answer)", answer)
        await call

    await asked("always")
    await page.evaluate("{ const [f] = document.forms; f.email.value = 'b@x'; f.elements.id.value = 2 }")
    assert ("email", "b@x") in echoed(await host.call("save", name="Cy"))
    await page.evaluate("document.forms[0].insertAdjacentHTML('afterbegin', '<input name=salary>')")
    await asked("deny")
