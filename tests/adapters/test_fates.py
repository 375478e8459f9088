"""What a call says about its writes, and what stops it before the first."""

import pytest

from tests.adapters.pages import EDIT, OPTIONAL, SAVED, TEXT, adapter, call, data, tool, writes
from tests.forms.server import Reply, redirect

pytestmark = pytest.mark.full

POST = {"send": "POST", "path": "tasks", "json": {"title": "New task"}}


async def test_a_failure_has_the_fate_of_the_whole_call_and_says_what_was_done(app, use):
    two = tool(
        {"send": "POST", "path": "first", "json": {}, "take": {"id": {"json": "/id"}}},
        {"send": "POST", "path": "second/{id}/{part}", "json": {}},
        result={"json": "/none"},
        part=TEXT,
    )
    _, host = await use(adapter({"errors": [{"json": "/problem"}], "signedOut": [{"json": "/guest"}]}, two=two))
    good = data({"id": 5})
    for first, second, expected, said in [
        (data({"detail": "No."}, 422), good, "ran", "refused"),
        (data({"problem": "Too late"}), good, "ran", "Too late"),
        (data({"errors": [{"message": "Bad"}]}), good, "ran", "Bad"),
        (data({}, 502), good, "unknown", "502"),
        (data({}, 401), good, "not_run", "sign in"),
        (data({"guest": True}), good, "unknown", "sign in"),
        (data({"ok": True}), good, "ran", "accepted step 1 (POST first)"),
        (good, data({}, 403), "ran", "accepted step 1 (POST first)"),
        (good, data({}, 401), "ran", "accepted step 1 (POST first)"),
        (good, data({}, 500), "unknown", "accepted step 1 (POST first)"),
        (good, good, None, "The result could not be read"),
    ]:
        app.routes |= {"POST /first": first, "POST /second/5/x": second}
        text, fate = await call(host, "two", part="x")
        assert (fate, said in text) == (expected, True), text
    app.requests.clear()
    text, fate = await call(host, "two", part="..")
    assert (fate, text[:6], writes(app)) == ("not_run", "Step 2", [])


async def test_an_answer_that_is_not_the_writes_own_is_no_success(app, use):
    _, host = await use(adapter(add=tool(POST)))
    app.routes["GET /tasks/"] = data({"count": 1, "results": [{"id": 1, "title": "Old task"}]})
    app.routes["GET /tasks/2"] = data({"id": 2, "title": "New task"})
    for answer, expected in [
        # The browser repeats a moved POST as a GET.
        (Reply(status=301, headers={"Location": "/tasks/"}), "unknown"),
        (redirect("/tasks/2"), None),
        # A single-page app serves itself at any address that its API does not have.
        (Reply('<!doctype html><title>App</title><div id="app"></div><script src="/app.js"></script>'), "unknown"),
        (Reply(), None),
    ]:
        app.routes["POST /tasks"] = answer
        text, fate = await call(host, "add")
        assert fate == expected, text


async def test_a_record_that_meets_expect_is_not_called_a_refusal(app, use):
    _, host = await use(adapter(add=tool(POST | {"expect": [{"json": "/id"}]})))
    for answer, expected in [({"id": 2, "status": "failed"}, "unknown"), ({"status": "failed"}, "ran")]:
        app.routes["POST /tasks"] = data(answer)
        assert (await call(host, "add"))[1] == expected


async def test_an_address_that_is_gone_is_named_with_its_step(app, use):
    _, host = await use(adapter(add=tool({"get": ""}, POST), read=tool({"get": ""}, {"get": "tasks"})))
    for name, step, expected in [("add", "2 (POST tasks)", "ran"), ("read", "2 (get tasks)", "not_run")]:
        text, fate = await call(host, name)
        assert (fate, f"Step {step}" in text, "404" in text) == (expected, True, True), text


async def test_a_step_that_does_not_fit_says_what_the_app_has(app, use):
    app.routes |= {"GET /edit": EDIT, "GET /data": data({"tokens": {"csrftoken": 1}})}
    tools = {
        "form": tool({"get": "edit"}, {"submit": "#other"}),
        "key": tool({"get": "data", "take": {"t": {"json": "/tokens/csrf"}}}),
        "page": tool({"get": "edit"}, result={"items": ""}),
        "gone": tool({"get": "index.php", "query": {"title": "A", "token": "abc"}}),
    }
    _, host = await use(adapter(**tools))
    for name, said in zip(tools, ['form[id="edit"]', '"csrftoken"', "not JSON", "at /index.php?title=A."], strict=True):
        assert said in (await call(host, name))[0]


async def test_a_condition_that_fails_on_a_writes_answer_does_not_hide_the_write(app, use):
    app.routes["POST /tasks"] = data({"id": 2, "role": "new"})
    _, host = await use(adapter({"signedOut": [{"json": "/role", "map": {"guest": True}}]}, add=tool(POST)))
    assert (await call(host, "add"))[1] == "unknown"


async def test_a_form_that_comes_back_with_a_warning_is_no_success(app, use):
    warning = (
        '<p><strong>Warning:</strong> The name is blank. If you click "Save" again, it will be created without one.'
    )
    app.routes |= {"GET /edit": EDIT, "POST /save": warning + EDIT}
    _, host = await use(adapter(save=tool({"get": "edit"}, {"submit": "#edit", "fields": {"name": ""}})))
    text, fate = await call(host, "save")
    assert fate is not None and "The name is blank" in text


async def test_what_is_known_to_stop_a_later_step_stops_the_first_write(app, use):
    app.routes |= {"GET /edit": EDIT, "POST /save": SAVED, "POST /tasks": data({"id": 2})}
    form = {"submit": "#edit", "from": "page"}
    later = {
        "form": form | {"submit": "#gone"},
        "field": form | {"fields": {"town": "{a}"}},
        "choice": form | {"fields": {"team": "{a}"}},
        "record": POST | {"json": {"...": ["{record}", "{more}"], "id": "{id}"}},
        "file": {"send": "POST", "path": "tasks/{id}", "file": "{b}"},
        "map": POST | {"take": {"code": {"value": "{a}", "map": {"low": 1}}}},
        "skipped": POST | {"path": "tasks/{city}"},
        "fine": form | {"fields": {"name": "{a}", "team": "{id}"}},
    }
    first = [
        {"get": "edit", "name": "page", "take": {"record": {"fields": {"city": {"field": "city"}}}}},
        {"get": "edit", "when": "b", "take": {"city": {"field": "city"}}},
        POST | {"take": {"id": {"json": "/id"}}},
    ]
    arguments = {"a": TEXT, "b": OPTIONAL, "more": {"type": "object"}}
    _, host = await use(adapter(**{name: tool(*first, step, **arguments) for name, step in later.items()}))
    for name in list(later)[:-1]:
        text, fate = await call(host, name, a="Green", more={"other": 1})
        assert (name, fate, text[:6], writes(app)) == (name, "not_run", "Step 4", [])
    assert (await call(host, "fine", a="Green", more={}))[1] is None
    assert writes(app)[1].form["team"] == "2"
