"""Page tools in Firefox and WebKit."""

import json

import pytest

from tests.forms.server import Reply, redirect
from tests.page_tools.tools import CALL, ENGINE, START
from tests.support.engines import firefox, webkit
from tests.support.host import text_of

pytestmark = pytest.mark.full

FORM = """<form method=post action=/save enctype=multipart/form-data><label for=n>Name</label><input id=n name=name>
  <select name=size><option>S<option>L</select><input type=checkbox name=vip><input type=file name=scan>
  <button name=do value=save>Save</button></form>"""


@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_the_screen_is_read_and_a_form_is_sent(engine, app, tmp_path):
    app.routes |= {
        "GET /": f"{FORM}<script src=/engine.js></script>",
        "GET /engine.js": Reply(ENGINE.read_bytes(), type="text/javascript"),
        "GET /old": redirect("/logout"),
        "POST /save": '<p class="alert success">Saved.</p>',
    }
    async with engine(tmp_path) as page:

        async def call(name, **arguments):
            return text_of(await page.evaluate(f"({CALL})({json.dumps([name, 'execute', arguments])})"))

        await page.goto(app.url)
        await page.evaluate(f"({START})({{}})")
        await page.evaluate("(n.value = 'Typed', n.form.size.value = 'L')")
        assert 'Name {name="Typed"} {size="L" of S|L} {vip=false} {scan:file} [Save]' in await call("read_page")
        assert "signs the user" in await call("read_page", url="/old")
        values = {"Name": "北京", "size": "L", "vip": True, "scan": {"name": "a.txt", "text": "Scanned"}}
        assert await call("submit_form", values=values) == "Saved."
    body = next(request.body for request in app.requests if request.method == "POST").decode()
    assert all(f"\r\n\r\n{value}\r\n" in body for value in ["北京", "L", "on", "Scanned", "save"])
