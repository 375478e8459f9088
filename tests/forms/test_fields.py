"""A form's fields as arguments: each takes the value that it was given, or the call is refused."""

import json
import re

import pytest

from tests.forms.forms import ECHO, accepted, echoed, failed, fields_of, form
from tests.support.host import eventually


async def test_names_that_providers_refuse_get_others_and_the_form_sends_its_own(visit):
    names = ["post[title]", "post_title", "名前", "住所", "x" * 70, "__proto__", "action", "elements", "children"]
    inputs = "".join(f'<input name="{name}">' for name in names)
    tags = '<select name="post[tag_ids][]" multiple><option>1<option>2</select>'
    _, host = await visit(form(inputs + tags) + ECHO)
    *keys, last = await fields_of(host)
    assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in [*keys, last]) and keys[1] == "post_title"
    result = await host.call("save", **dict(zip(keys, names, strict=True)), **{last: ["2"]})
    assert echoed(result) == [*((name, name) for name in names), ("post[tag_ids][]", "2")]


async def test_a_repeated_name_takes_one_value_for_each_of_its_controls(visit):
    fields = '<input name="guest" value="a"><input name="guest" value="b">'
    fields += '<input type="radio" name="why" value="x"><input name="why">'
    page, host = await visit(form(fields) + ECHO)
    for wrong in ("Ann", ["Ann"], ["Ann", "Bo", "Cy"]):
        failed(await host.call("save", guest=wrong), "not_run")
    assert await page.evaluate("sent") == []
    other = list(await fields_of(host))[2]
    result = await host.call("save", guest=["Ann", "Bo"], **{other: "else"})
    assert echoed(result) == [("guest", "Ann"), ("guest", "Bo"), ("why", "else")]


async def test_fields_are_described_by_their_fieldset_label_and_shape(visit):
    _, host = await visit(
        form("""<fieldset toolparamdescription="How fast."><legend>Speed</legend>
          <label><input type="radio" name="speed" value="1"> Slow</label><input type="radio" name="speed" value="2">
        </fieldset>
        <label>Shirt size <select name="size"><option>S<option>M</select></label>
        <input name="at" type="datetime-local"><input name="note" aria-description="For the driver.">
        <input name="ref" type="hidden" toolparamdescription="A reference.">
        <input name="pin" type="password" value="7391">
        <select name="groups" multiple></select><select name="none"><option disabled>-</select>""")
    )
    fields = await fields_of(host)
    assert list(fields) == ["speed", "size", "at", "note", "ref", "pin"]
    assert fields["speed"]["description"].startswith("How fast.") and "Slow" in json.dumps(fields["speed"])
    assert (fields["size"]["description"], fields["note"]["description"]) == ("Shirt size", "For the driver.")
    assert fields["size"]["title"] == "Shirt size"
    assert "YYYY-MM-DDThh:mm" in fields["at"]["description"]
    assert "7391" not in json.dumps(fields) and "[]" not in json.dumps(fields)


CHANGING = """<input name="line"><input name="mail" type="email"><input name="short" maxlength="3">
<input name="long" minlength="3"><input name="range" type="range" min="1" step="2"><input name="color" type="color">
<input name="day" type="date"><input name="at" type="datetime-local"><input name="code" pattern="[a-z]+">
<textarea name="text"></textarea><textarea name="hard" wrap="hard" cols="5"></textarea>
<select name="one"><option>a<option disabled>b<optgroup disabled><option>c</optgroup></select>
<input name="many" type="checkbox" value="a"><input name="many" type="checkbox" value="b">
<input name="upper" oninput="value = value.toUpperCase()"><input name="stuck" type="checkbox" onclick="return false">
<input name="title" oninput="form.slug.value = value"><input name="slug">"""


async def test_a_value_that_its_field_would_change_is_refused_and_the_form_is_left_as_it_was(visit):
    page, host = await visit(form(CHANGING, "novalidate") + ECHO)
    before = echoed(await host.call("save"))
    for name, value in [
        ("line", "two\nlines"),
        ("mail", " a@b.example "),
        ("short", "four"),
        ("short", "👍👍"),
        ("long", "ab"),
        ("range", 4),
        ("color", "red"),
        ("day", "2027-02-30"),
        ("at", "2027-01-01T10:00Z"),
        ("code", "abc1"),
        ("text", "a\rb"),
        ("hard", "several words to wrap"),
        ("one", "b"),
        ("one", "c"),
        ("many", ["a", "a"]),
        ("upper", "quiet"),
        ("stuck", True),
    ]:
        assert name in failed(await host.call("save", **{name: value}), "not_run"), name
    assert 'changed slug to "Hi"' in failed(await host.call("save", title="Hi"), "not_run")
    assert await page.evaluate("sent.length") == 1
    assert echoed(await host.call("save")) == before
    given = {"title": "Hi", "slug": "hello", "text": "a\nb 👍", "line": " padded ", "code": ""}
    assert dict(echoed(await host.call("save", **given))).items() >= given.items()


async def test_a_control_that_submits_on_change_sends_nothing_while_the_form_is_filled(visit, app):
    app.routes["POST /"] = '<p class="success">Sorted.</p>'
    choice = '<select name="{}" onchange="form.{}()"><option>a<option>b</select>'
    fields = choice.format("x", "submit") + choice.format("y", "requestSubmit") + '<input name="z">'
    _, host = await visit(form(fields, 'method="post"'))
    accepted(await host.call("save", x="b", y="b", z="last"))
    assert app.posts == [{"x": "b", "y": "b", "z": "last"}]


async def test_a_form_that_replaces_its_copy_takes_the_tool_over(visit):
    page, host = await visit(form('<input name="q"><input name="copy" value="old">') + ECHO)
    await page.evaluate(
        "const [old] = document.forms; old.after(old.cloneNode(true)); document.forms[1].copy.value = 'new'"
    )
    assert echoed(await host.call("save", q="a")) == [("q", "a"), ("copy", "old")]
    await page.evaluate("document.forms[0].remove()")
    assert echoed(await host.call("save", q="b")) == [("q", "b"), ("copy", "new")]
    assert page.errors == []


async def test_the_page_hears_when_a_call_fills_its_form_and_when_that_is_cancelled(visit):
    listen = """<script>heard = []; for (const type of ["toolactivated", "toolcancel"])
      document.modelContext.addEventListener(type, (event) => heard.push(`${type} ${event.toolName}`))</script>"""
    page, host = await visit(form('<input name="city">', auto=False) + listen)
    call = host.spawn(host.call("save", city="Oslo"))
    await page.wait_for_function("heard.length")
    assert await page.input_value("input") == "Oslo"
    failed(await host.call("save", city="Rome"), "not_run")
    call.cancel()
    await page.wait_for_function("heard.length > 1 && !document.forms[0].city.value")
    assert await page.evaluate("heard") == ["toolactivated save", "toolcancel save"]


@pytest.mark.full
async def test_forms_in_shadow_roots_and_frames_are_found_and_sent(visit, app):
    def inner(name):
        return form('<input name="q">', 'method="post" action="/save"', name)

    app.routes |= {"GET /frame": inner("framed"), "POST /save": lambda request: f"Saved {request.form['q']}."}
    page, host = await visit(f"""<iframe src="/frame"></iframe><iframe srcdoc='{inner("written")}'></iframe>
      <div><template shadowrootmode="open">{inner("declared")}</template></div><p id="host"></p>
      <script>host.attachShadow({{mode: "closed"}}).innerHTML = '{inner("closed")}'</script>""")
    names = {"framed", "written", "declared", "closed"}
    assert (await host.tools()).keys() == names
    for name in names:
        assert accepted(await host.call(name, q=name)) == f"Saved {name}."
    assert len(app.posts) == 4
    await page.evaluate("document.body.replaceChildren()")

    async def none_left():
        return not await host.tools()

    await eventually(none_left)
