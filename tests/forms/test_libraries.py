"""Forms that the page's script sends without `respondWith`, with the real libraries."""

import json
from pathlib import Path

import pytest

from tests.forms.forms import accepted, failed, form, once
from tests.forms.server import Reply, redirect
from tests.support.bundle import ROOT, bundle

FIELDS = '<input name="name"><input name="note">'
TAKEN = '<p class="error">That name is taken.</p>'


def load(app, script):
    text = script if "\n" in script else (ROOT / "node_modules" / script).read_text()
    app.routes["GET /library.js"] = Reply(text, type="text/javascript; charset=utf-8")
    app.head = '<script src="/library.js"></script>'


def turbo(app, page):
    load(app, "@hotwired/turbo/dist/turbo.es2017-umd.js")
    app.routes["GET /"] = lambda _: f'<p class="notice">{len(app.posts)} saved.</p>{page}'
    return page, redirect("/"), Reply(app.page(TAKEN + page), 422)


def htmx(app, page):
    load(app, "htmx.org/dist/htmx.js")
    page = page.replace('method="post" action="/save"', 'hx-post="/save" hx-swap="outerHTML"')
    app.routes["GET /"] = page
    saved = page.replace("<button>", '<p class="notice">{} saved.</p><button>')
    return page, lambda: Reply(saved.format(len(app.posts))), Reply(page.replace("<button>", TAKEN + "<button>"))


def jquery(app, page):
    load(app, "jquery/dist/jquery.js")
    app.routes["GET /"] = f"""{page}<script>$("form").on("submit", function () {{
      $.post("/beacon", {{event: "submit"}});
      setTimeout(() => $.post("/save", $(this).serialize()), 100);
      return false;
    }})</script>"""
    saved = lambda: Reply(f"{len(app.posts) // 2} saved.", type="text/plain")  # noqa: E731
    return page, saved, Reply('{"error": "That name is taken."}', type="application/json")


@pytest.mark.parametrize("library", [htmx, *(pytest.param(one, marks=pytest.mark.full) for one in (turbo, jquery))])
async def test_the_answer_to_a_librarys_request_is_the_result_and_the_draft_survives(visit, app, library):
    _, saved, refused = library(app, form(FIELDS, 'method="post" action="/save"'))
    app.routes["POST /save"] = lambda request: (
        refused if request.form["name"] == "old" else saved() if callable(saved) else saved
    )
    page, host = await visit()
    await page.fill("[name=note]", "my draft")
    assert accepted(await host.call("save", name="new")) == "1 saved."
    for _ in range(2):
        assert "That name is taken." in failed(await host.call("save", name="old"), "ran")
    assert accepted(await host.call("save", name="newer")) == "4 saved."
    sent = [post for post in app.posts if "name" in post]
    assert sent == [{"name": name, "note": ""} for name in ("new", "old", "old", "newer")]
    await page.wait_for_function("document.forms[0].note.value === 'my draft'")
    assert page.errors == []


@pytest.mark.parametrize("framework", ["react", pytest.param("vue", marks=pytest.mark.full)])
async def test_a_framework_sends_the_calls_values_and_gets_the_draft_back(visit, app, framework):
    load(app, bundle(Path(__file__).with_name("frameworks.js")))
    app.routes["POST /api"] = lambda request: Reply(
        request.body, 409 if b"old" in request.body else 200, "application/json"
    )
    page, host = await visit(f'<div id="app"></div><script>mount.{framework}(app)</script>')
    await page.wait_for_selector("form")
    full = {"name": "a", "urgent": True, "list": "work", "size": "l"}
    plain = {"name": "b", "urgent": False, "list": "home", "size": ""}
    assert "disabled" in failed(await host.call("save", urgent=True), "not_run")
    assert json.loads(accepted(await host.call("save", **full))) == full
    assert json.loads(accepted(await host.call("save", name="b"))) == plain
    await page.fill("[name=name]", "mine")
    await page.check("[name=urgent]")
    assert json.loads(accepted(await host.call("save", name="b"))) == plain
    assert "HTTP 409" in failed(await host.call("save", name="old"), "ran")
    async with page.expect_request("**/api") as request:
        await page.click("button")
    assert (await request.value).post_data_json == {"name": "mine", "urgent": True, "list": "home", "size": ""}


@once
async def test_a_script_that_sends_nothing_to_be_seen_is_no_success_whatever_it_shows(visit):
    page, host = await visit(form(FIELDS, 'onsubmit="show(this); return false"') + "<div></div>")

    async def call(html):
        await page.evaluate("(html) => { show = () => { document.querySelector('div').innerHTML = html } }", html)
        return await host.call("save", name="milk")

    assert "may have been sent" in failed(await call(""), "unknown")
    assert "milk" in failed(await call("<li>milk</li>"), "unknown")
    assert "That name is taken." in failed(await call(TAKEN), "ran")


@once
async def test_a_script_that_submits_after_the_call_has_ended_sends_nothing(visit, app):
    app.routes["POST /"] = Reply(status=204)
    page, host = await visit(form(FIELDS, 'method="post" onsubmit="return !!window.checked"'))
    failed(await host.call("save", name="late"), "unknown")
    await page.evaluate("checked = true; document.forms[0].submit(); document.forms[0].requestSubmit()")
    await page.type("[name=name]", "mine")
    async with page.expect_response(app.url + "/"):
        await page.keyboard.press("Enter")
    assert app.posts == [{"name": "mine", "note": ""}]
