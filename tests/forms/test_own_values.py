"""Which values are a form's own, which of them a host sees, and that an approval covers all that are sent."""

import json

import pytest

from tests.forms.forms import ECHO, accepted, echoed, failed, fields_of, form, once
from tests.forms.server import Reply, redirect

EARLY = form("""<input name="title"><input name="city" value="Oslo"><input name="loaded">
<textarea name="note"></textarea>
<input name="urgent" type="checkbox"><select name="list"><option>home<option>work</select>
<input name="size" type="radio" value="s" checked><input name="size" type="radio" value="l">""")
FILL = "<script>document.forms[0].loaded.value = 'by script'</script>"


@once
@pytest.mark.parametrize("restored", [False, True])
async def test_what_was_entered_before_pagewire_loaded_is_a_draft(either_context, app, relay, share, restored):
    app.routes["GET /"] = Reply(f"<!doctype html>{EARLY}{FILL}{ECHO}")
    app.routes["GET /away"] = Reply("Away")
    page = await either_context.new_page()
    await page.goto(app.url)
    await page.check("[name=urgent]")
    await page.check("[value=l]")
    await page.press("select", "ArrowDown")
    await page.fill("[name=city]", "private city")
    await page.type("[name=note]", "private note")
    if restored:
        await page.add_script_tag(url=f"{relay}/pagewire.js")
        await page.goto(f"{app.url}/away")
        await page.go_back()
    await page.add_script_tag(url=f"{relay}/pagewire.js")
    host = await share(page)
    assert "private" not in json.dumps(await host.tools())
    own = {"title": "a", "city": "Oslo", "loaded": "by script", "note": "", "list": "home", "size": "s"}
    assert dict(echoed(await host.call("save", title="a"))) == own
    await page.click("button")
    mine = {"title": "", "city": "private city", "note": "private note", "urgent": "on", "list": "work", "size": "l"}
    assert dict(await page.evaluate("sent[1]")) == own | mine


@once
@pytest.mark.parametrize("script", ["", ECHO], ids=["browser", "script"])
async def test_a_prefilled_form_for_new_records_keeps_nothing_of_a_call(visit, app, script):
    app.routes["POST /"] = Reply(status=204)
    fields = '<input name="title" value="Untitled"><input name="urgent" type="checkbox">'
    page, host = await visit(form(fields, 'method="post"') + script)
    accepted(await host.call("save", title="a", urgent=True))
    accepted(await host.call("save"))
    assert dict(await page.evaluate("sent[1]") if script else app.posts[1]) == {"title": "Untitled"}


@once
async def test_a_record_that_begins_with_a_blank_keeps_what_was_saved(visit, app):
    def edit(_):
        city = app.posts[-1]["city"] if app.posts else "Oslo"
        return form(f'<input name="prefix"><input name="city" value="{city}"><input name="zip">', 'method="post"')

    app.routes["POST /"] = Reply(status=204)
    _, host = await visit(edit)
    accepted(await host.call("save", city="Rome"))
    accepted(await host.call("save", zip="1"))
    assert app.posts[1] == {"prefix": "", "city": "Rome", "zip": "1"}


@once
async def test_a_conflict_does_not_give_old_values_the_new_version(visit, app):
    def edit(version):
        fields = f'<input name="name" value="Ann"><input type="hidden" name="lock_version" value="{version}">'
        return form(fields, 'method="post"')

    app.routes["POST /"] = Reply("Someone else changed it.", 409)
    _, host = await visit(edit(1))
    app.routes["GET /"] = edit(2)
    for _ in range(2):
        failed(await host.call("save", name="Bo"), "ran")
    app.routes["POST /"] = Reply(status=204)
    for _ in range(2):
        accepted(await host.call("save", name="Bo"))
    assert [post["lock_version"] for post in app.posts] == ["1", "1", "1", "2"]


SECRETS = """<input name="name" value="Ann"><input name="pin" type="password"><input name="api_key" value="hush1">
<input name="card" autocomplete="billing cc-number" value="hush2"><input name="shown" type="password" value="hush3">
<input name="max_tokens" value="5"><input type="hidden" name="code" value="1234">"""


@once
async def test_secrets_are_not_listed_and_a_calls_password_does_not_stay(visit):
    page, host = await visit(form(SECRETS) + ECHO + "<script>document.forms[0].name.value = 'Bo'</script>")
    await page.evaluate("document.forms[0].shown.type = 'text'")
    tools = await host.tools()
    assert "hush" not in json.dumps(tools) and (await fields_of(host))["max_tokens"]["default"] == "5"
    accepted(await host.call("save", name="Cy", pin="7391"))
    assert await page.input_value("[name=pin]") == ""
    # A digest that is the same in every tab would give a short hidden value away to whoever tries them all.
    _, other = await visit()
    assert (await other.tools())["save"]["_meta"] != tools["save"]["_meta"]


@once
async def test_an_approval_shows_long_values_and_binds_those_that_are_no_argument(visit):
    text, number = "word " * 3000, "12345678901234567890"
    fields = f"""<input name="a"><textarea name="text">{text}</textarea><input name="n" type="number" value="{number}">
      <input name="sum" readonly value="5"><input name="pin" type="password" value="1">
      <button name="do" value="keep">"""
    page, host = await visit(form(fields + "</button>", "method=post") + ECHO, access="ask")

    async def approve(change):
        call = host.spawn(host.call("save", a="x"))
        await page.wait_for_function("session.questions.length")
        shown = await page.evaluate("session.questions[0].schema.properties")
        await page.evaluate(f"document.forms[0].{change}; session.questions[0].answer('once')")
        return shown, await call

    shown, result = await approve("a")
    sent = dict(echoed(result))
    assert [shown[name].get("default") for name in ("text", "n")] == [sent["text"], sent["n"]] == [text, number]
    for change in (
        "sum.value = 500",
        "pin.value = 2",
        "do.value = 'delete'",
        "text.value += '!'",
        "a; history.pushState(0, '', '?id=2')",
    ):
        assert "changed" in failed((await approve(change))[1], "not_run")


@once
async def test_a_draft_in_a_rich_text_editor_is_not_sent(visit, app):
    app.routes["POST /"] = redirect("/")
    fields = '<input name="title"><textarea name="text" hidden></textarea><div id="editor" contenteditable></div>'
    page, host = await visit(form(fields, 'method="post" onsubmit="this.text.value = editor.textContent"'))
    await page.type("#editor", "private")
    assert "private" not in failed(await host.call("save", title="a"), "not_run")
    assert app.posts == [] and await page.text_content("#editor") == "private"
