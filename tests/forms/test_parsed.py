"""The modules that need no live form."""

from pathlib import Path

import pytest

from tests.forms.forms import form
from tests.support.bundle import bundle

pytestmark = pytest.mark.full


async def test_a_form_of_a_parsed_page_is_read_filled_sent_and_judged(context, app):
    fields = """<label>Name <input name="name" value="Ann"></label><input name="admin" type="checkbox">
      <select name="team"><option>a<option>b</select><input type="hidden" name="token" value="t">"""
    edit = form(fields, 'method="post" action="save"')
    app.routes |= {"GET /": "", "GET /users/edit": edit, "POST /users/save": f'<p class="error">Full.</p>{edit}'}
    page = await context.new_page()
    await page.goto(app.url)
    await page.add_script_tag(content=bundle(Path(__file__).with_name("parsed.js")))
    properties, verdict = await page.evaluate("submitParsed('/users/edit', {admin: true, team: 'b'})")
    assert (properties["name"]["description"], properties["name"]["default"]) == ("Name", "Ann")
    assert app.posts == [{"name": "Ann", "admin": "on", "team": "b", "token": "t"}]
    assert verdict == {"outcome": "refused", "text": "Full."}
