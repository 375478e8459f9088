"""Forms as admin apps draw them: widgets, one form for each row, and a person who uses them too."""

import json

import pytest

from tests.forms.forms import ECHO, accepted, echoed, failed, fields_of, form, once
from tests.forms.server import Reply

ASKS = "return confirm('Sure?')"


@once
@pytest.mark.parametrize(
    "body",
    [
        form(f'<button onclick="{ASKS}">Delete</button>', 'method="post"'),
        form("", f'method="post" onsubmit="{ASKS}"'),
    ],
    ids=["click", "submit"],
)
async def test_a_call_that_the_user_cancels_in_the_pages_own_dialog_did_not_run(visit, app, body):
    app.routes["POST /"] = Reply(status=204)
    page, host = await visit(body)
    page.once("dialog", lambda dialog: dialog.dismiss())
    assert "cancelled" in failed(await host.call("save"), "not_run")
    page.once("dialog", lambda dialog: dialog.accept())
    accepted(await host.call("save"))
    assert len(app.posts) == 1


WIDGETS = form("""<input name="email" value="a@x"><input name="born" value="1990-02-03"><b id="open">Tier</b>
<select name="tier" hidden><option>free<option>pro</select>""")
POPUPS = """<p id="pro" onclick="f.tier.value = 'pro'">pro</p>
<p id="away" onmousedown="f.born.value = '0001-01-01'">x</p>
<p id="edit" onclick="f.email.value = 'b@x'; f.born.value = '2000-01-01'; f.tier.value = 'free'">Edit</p>
<script>const [f] = document.forms</script>"""


@once
async def test_what_a_silent_widget_writes_for_the_person_is_a_draft_and_a_loaded_record_is_not(visit):
    page, host = await visit(WIDGETS + POPUPS + ECHO)
    await page.click("#open")
    await page.click("#pro")
    assert (await fields_of(host))["tier"]["default"] == "free"
    await page.type("[name=born]", "17")
    await page.click("#away")
    assert dict(echoed(await host.call("save", email="c@x"))) == {"email": "c@x", "born": "1990-02-03", "tier": "free"}
    assert await page.evaluate("[f.tier.value, f.born.value]") == ["pro", "0001-01-01"]
    await page.click("#edit")
    assert dict(echoed(await host.call("save"))) == {"email": "b@x", "born": "2000-01-01", "tier": "free"}


@once
async def test_what_comes_back_from_the_persons_refused_form_is_still_their_draft(visit, app):
    def add(name="", notes="", error=""):
        return form(
            f'<input name="name" value="{name}">{error}<textarea name="notes">{notes}</textarea>', "method=post"
        )

    taken = '<p class="error">It exists.</p>'
    app.routes["POST /"] = lambda r: add(**r.form, error=taken) if r.form["name"] == "old" else Reply(status=204)
    page, host = await visit(add())
    await page.fill("input", "old")
    await page.fill("textarea", "private")
    await page.click("button")
    await page.wait_for_selector(".error")
    assert "It exists." in failed(await host.call("save", name="old"), "ran")
    accepted(await host.call("save", name="new"))
    assert [post["notes"] for post in app.posts] == ["private", "", ""]
    assert await page.input_value("textarea") == "private"


def rows(*names):
    cell = '<input type="hidden" name="id" value="{}"><input type="hidden" name="csrf_token" value="hush">'
    link = '<a href="/edit;jsessionid=hush?id={0}" title="Edit"></a><a href="/drop?id={0}&token=hush"></a>'
    return "<table>{}</table>".format(
        "".join(
            f"<tr><td><div>{name}</div><td><td>{link.format(at)}{form(cell.format(at), 'method=post')}"
            for at, name in enumerate(names)
        )
    )


@once
async def test_a_call_says_which_of_the_rows_forms_it_means(visit, app):
    app.routes["POST /"] = Reply(status=204)
    _, host = await visit(rows("Acme", "Beta"))
    assert (await fields_of(host))["which_row"]["enum"] == ["Acme", "Beta"]
    failed(await host.call("save"), "not_run")
    accepted(await host.call("save", which_row="Beta"))
    assert [post["id"] for post in app.posts] == ["1"]


@once
async def test_a_search_is_read_only_and_its_rows_have_their_cells_and_links(visit, app):
    app.routes["GET /find"] = rows("Acme", "Beta")
    search = form('<input name="q">', 'role="search" action="/find"', "search")
    _, host = await visit(search + form("") + form("", 'role="search" method="post"', "post"), access="read")
    assert list(await host.tools()) == ["search"]
    found = accepted(await host.call("search", q="a"))
    assert found == "Acme | | Edit </edit?id=0>\nBeta | | Edit </edit?id=1>"


@once
async def test_null_clears_a_number(visit):
    _, host = await visit(form('<label>Credit * <input name="credit" type="number" value="5"></label>') + ECHO)
    assert json.dumps(await fields_of(host)).count("Credit") == 1
    assert echoed(await host.call("save", credit=None)) == [("credit", "")]
