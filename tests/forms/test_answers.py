"""Forms that the browser would send: the result is what the server said, and each call is one request."""

import asyncio
import json
from urllib.parse import parse_qsl

import pytest

from tests.forms.forms import accepted, failed, form, once
from tests.forms.server import Reply, redirect
from tests.support.host import eventually

NAME = '<p><label>Name <input name="name" value="{}"></label>{}</p>'
# Marks of errors that are there all along, and mean nothing.
DECOR = """<style>.field-error {display: none}</style><span class="text-danger">*</span>
<p class="field-error">Fill this in.</p><h2 class="danger">Danger zone</h2>"""


def add(value="", error="", attributes="", **options):
    return DECOR + form(NAME.format(value, error), f'method="post" {attributes}', **options)


def as_json(value, status=200):
    return Reply(json.dumps(value), status, "application/json")


async def test_a_refusal_is_an_error_in_the_servers_words(visit, app):
    login = '<h1>Log in</h1><form><input name="user"><input type="password" name="password"></form>'
    app.routes |= {"GET /login": login, "GET /flash": '<div class="alert alert-danger">No room.</div>' + add()}
    page, host = await visit(add())
    for reply, words in [
        (add("x", '<span class="errorlist">It exists.</span>'), "Name: It exists."),
        (add("x", '<span class="errorlist">It exists.</span>'), "Name: It exists."),
        (add("x").replace('name="name"', 'name="name" aria-invalid="true"'), "name is marked as invalid"),
        (Reply(app.page(add("x", '<b class="formError">Too short.</b>')), 422), "Too short."),
        (Reply("<h1>Forbidden</h1><p>CSRF check failed.", 403), "HTTP 403\nForbidden\nCSRF check failed."),
        (Reply('<p class="error">名称已存在</p>'.encode("gbk"), type="text/html; charset=gbk"), "名称已存在"),
        (redirect("/flash"), "No room."),
        (redirect("/login"), "sign in"),
        (as_json({"ok": False, "why": "Closed."}), "Closed."),
    ]:
        app.routes["POST /"] = reply
        assert words in failed(await host.call("save", name="x"), "ran")
    assert (len(app.posts), page.url, await page.input_value("input")) == (9, app.url + "/", "")


async def test_an_answer_that_does_not_say_is_no_success(visit, app):
    _, host = await visit(add())
    app.routes["GET /warned"] = '<p role="alert">Zu spät.</p>'
    elsewhere = redirect(app.url.replace("127.0.0.1", "localhost"))
    for reply, words in [
        (add("x", "Dieser Name ist vergeben."), "Dieser Name ist vergeben."),
        ("Sorry, that name is taken.", "that name is taken"),
        (Reply("Bad gateway", 502, "text/plain"), "HTTP 502"),
        (redirect("/warned"), "Zu spät."),
        (Reply("Error: duplicate key", type="text/plain"), "duplicate key"),
        (elsewhere, "another site"),
        (lambda _: None, "No answer came"),
    ]:
        app.routes["POST /"] = reply
        assert words in failed(await host.call("save", name="x"), "unknown")
    assert len(app.posts) == 7


async def test_a_success_is_told_in_the_servers_words(visit, app):
    log = '<table><tr><td>7<td><span class="error">failed</span></table><b class="text-danger">Overdue</b>'
    app.routes["GET /bare"] = Reply(f"<!doctype html><nav>Menu</nav>{log}")
    page, host = await visit(add())
    for reply, words in [
        ('<div role="alert" class="alert alert-success">Done: 7.</div>' + add("x"), "Done: 7."),
        (add() + "<li>x</li>", "x"),
        (Reply("<h1>Order 7</h1>", 201), "Order 7"),
        (redirect("/bare"), "7 | failed\nOverdue"),
        (Reply('{"id": 9007199254740993}', 201, "application/json"), '{"id": 9007199254740993}'),
        (Reply(status=204), "The server accepted the form."),
    ]:
        app.routes["POST /"] = reply
        assert accepted(await host.call("save", name="x")) == words
    # The share would not have outlived a page with no Pagewire.
    assert page.url == app.url + "/"


@pytest.mark.parametrize("action", ["/", "/find"])
async def test_a_search_gives_its_rows_and_is_asked_once(visit, app, action):
    search = form('<input name="q">', f'action="{action}"')
    rows = "<table><tr><th>Name<th>City<tr><td><a href=/1>{}</a><td><p>Oslo</table>"
    app.routes["GET /"] = app.routes["GET /find"] = lambda request: (
        search + (request.query and rows.format(request.form["q"]))
    )
    _, host = await visit()
    for name in ("Ann", "Bo & Cy"):
        assert accepted(await host.call("save", q=name)) == f"Name | City\n{name} </1> | Oslo"
    assert [request.form["q"] for request in app.requests if request.query] == ["Ann", "Bo & Cy"]


@pytest.mark.parametrize("count", [3, pytest.param(60, marks=pytest.mark.full)])
async def test_each_of_many_calls_is_one_post_and_the_page_follows(visit, app, count):
    app.routes["POST /"] = redirect("/")
    page, host = await visit(lambda _: add() + "".join(f"<li>{post['name']}</li>" for post in app.posts))
    names = [f"task {number}" for number in range(count)]
    for name in names:
        assert accepted(await host.call("save", name=name)) == name
    assert [post["name"] for post in app.posts] == names
    await page.wait_for_selector(f"text={names[-1]}")


@once
async def test_calls_at_once_take_turns_and_only_the_successes_are_posted(visit, app):
    app.routes["POST /"] = redirect("/")
    _, host = await visit(add())
    results = await asyncio.gather(*(host.call("save", name=str(number)) for number in range(20)))
    successes = [str(number) for number, result in enumerate(results) if not result.get("isError")]
    assert sorted(post["name"] for post in app.posts) == sorted(successes) and len(successes) > 1
    assert all(failed(result, "not_run") for result in results if result.get("isError"))


async def test_a_form_that_the_person_submits_loads_its_page_and_that_answers(visit, app):
    app.routes["POST /"] = lambda request: add("x", f'<i class="error">No {request.form["name"]}.</i>', auto=False)
    page, host = await visit(add(auto=False))
    call = host.spawn(host.call("save", name="x"))
    await page.wait_for_function("document.activeElement.localName === 'button'")
    await page.click("button")
    assert "No x." in failed(await call, "ran")
    assert await page.is_visible("text=No x.") and len(app.posts) == 1


@once
@pytest.mark.parametrize(
    "handler",
    [
        "event.stopPropagation()",
        "event.stopImmediatePropagation()",
        "event.preventDefault(); setTimeout(() => this.submit(), 100)",
        "this.querySelector('button').disabled = true",
        "if (window.busy) return false; busy = true",
        "if (dataset.sent) return false; dataset.sent = 1",
    ],
)
async def test_a_handler_that_lets_the_browser_send_does_not_hide_the_answer(visit, app, handler):
    app.routes["POST /"] = add("x", '<i class="error">It exists.</i>')
    _, host = await visit(add(attributes=f'onsubmit="{handler}"'))
    for _ in range(2):
        assert "It exists." in failed(await host.call("save", name="x"), "ran")
    assert len(app.posts) == 2


@once
async def test_a_form_that_stays_locked_after_a_refusal_is_loaded_anew(visit, app):
    app.routes["POST /"] = add("x", '<i class="error">It exists.</i>')
    lock = "<script>let sent = 0; onsubmit = () => !sent++ || !!alert('Please wait.')</script>"
    _, host = await visit(add() + lock)
    failed(await host.call("save", name="x"), "ran")
    assert "Please wait." in failed(await host.call("save", name="y"), "not_run")
    failed(await host.call("save", name="z"), "ran")
    assert app.posts == [{"name": "x"}, {"name": "z"}]


@once
async def test_a_value_that_a_handler_changes_at_the_last_moment_is_not_sent(visit, app):
    _, host = await visit(add(attributes="onsubmit=\"this.elements.name.value += '!'\""))
    assert '"x!"' in failed(await host.call("save", name="x"), "not_run")
    assert app.posts == []


@once
@pytest.mark.parametrize("encoding", ["application/x-www-form-urlencoded", "multipart/form-data", "text/plain"])
async def test_the_request_is_the_one_that_the_browser_would_make(visit, app, encoding):
    app.routes["POST /other"] = Reply(status=204)
    button = '<button name="do" value="it" formaction="/other?a=1"></button>'
    fields = f'<textarea name="a b"></textarea><input type="file" name="f">{button}'
    page, host = await visit(form(fields, f'method="post" enctype="{encoding}"'))
    text = "one\ntwo & 三=+%"
    accepted(await host.call("save", a_b=text))
    await page.fill("textarea", text)
    await page.click("[name=do]", no_wait_after=True)
    await eventually(lambda: [request.path for request in app.requests].count("/other") == 2)

    def shape(request):
        kind, _, boundary = request.type.partition("; boundary=")
        return request.query, kind, request.body.replace(boundary.encode(), b"")

    ours, browsers = (shape(request) for request in app.requests if request.path == "/other")
    assert ours == browsers


@once
async def test_a_page_in_an_old_character_set_sends_in_that_or_refuses(visit, app):
    app.routes["POST /"] = Reply(status=204)
    _, host = await visit(Reply(app.page(add()).encode("gbk"), type="text/html; charset=gbk"))
    text = "北京 &#1; 乗+"
    accepted(await host.call("save", name=text))
    assert "GBK" in failed(await host.call("save", name="👍"), "not_run")
    assert [parse_qsl(r.body.decode(), encoding="gbk") for r in app.requests if r.body] == [[("name", text)]]


@once
@pytest.mark.parametrize("policy", ["connect-src {relay} {socket}", "require-trusted-types-for 'script'"])
async def test_a_strict_policy_does_not_stop_a_form(visit, app, relay, policy):
    headers = {"Content-Security-Policy": policy.format(relay=relay, socket=relay.replace("http", "ws"))}
    app.routes["POST /"] = add("x", '<i class="error">It exists.</i>')
    _, host = await visit(Reply(app.page(add()), headers=headers))
    assert "It exists." in failed(await host.call("save", name="x"), "ran")
    assert len(app.posts) == 1


@once
async def test_a_next_step_that_has_no_address_becomes_a_tool(visit, app):
    step = form('<input type="hidden" name="order" value="7">', 'method="post"', "confirm")
    app.routes["POST /order"] = lambda request: "Order received." if "order" in request.form else f"Sure?{step}"
    _, host = await visit(add(attributes='action="/order"'))
    assert accepted(await host.call("save", name="x")) == "Sure?"
    assert accepted(await host.call("confirm")) == "Order received."
    assert app.posts == [{"name": "x"}, {"order": "7"}]


@once
async def test_a_form_for_another_site_is_sent_by_the_browser_and_the_page_that_follows_answers(visit, app):
    app.routes |= {"POST /pay": redirect(f"{app.url}/back"), "GET /back": "<p>Zahlung abgelehnt</p>"}
    _, host = await visit(add(attributes=f'action="{app.url.replace("127.0.0.1", "localhost")}/pay"'))
    assert "Zahlung abgelehnt" in failed(await host.call("save", name="x"), "unknown")
    assert app.posts == [{"name": "x"}]
