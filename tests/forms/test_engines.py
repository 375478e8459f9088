"""The ways of a form in Firefox and WebKit."""

import pytest

from tests.forms.conftest import SHARE
from tests.forms.forms import accepted, failed, form
from tests.forms.server import redirect
from tests.mcp.talker import talker
from tests.support.engines import firefox, webkit

pytestmark = pytest.mark.full

FORMS = (
    form('<input name="name"><input name="urgent" type="checkbox">', 'method="post"')
    + form('<input name="q">', name="search")
    + form(
        '<input name="name"><input name="urgent" type="checkbox" id="mine">',
        """onsubmit="fetch('/', {method: 'POST', body: new URLSearchParams(new FormData(this))}); return false" """,
        "script",
    )
)


@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_forms_are_sent_once_and_answered(engine, app, tmp_path):
    def show(request):
        return FORMS + (f"<p>Found {request.form['q']}.</p>" if request.query else f"<p>{len(app.posts)} saved.</p>")

    refusal = '<p class="error">It exists.</p>' + FORMS
    app.routes |= {"GET /": show, "POST /": lambda request: refusal if request.form["name"] == "old" else redirect("/")}
    async with engine(tmp_path) as page:
        await page.goto(app.url)
        async with talker(await page.evaluate(f"({SHARE})('full')")) as host:
            assert "It exists." in failed(await host.call("save", name="old", urgent=True), "ran")
            assert accepted(await host.call("save", name="a")) == "2 saved."
            assert accepted(await host.call("save", name="b")) == "3 saved."
            assert accepted(await host.call("search", q="北京")) == "Found 北京."
            await page.click("mine")
            assert accepted(await host.call("script", name="c")) == "4 saved."
            assert await page.evaluate("mine.checked")
    assert app.posts == [{"name": "old", "urgent": "on"}, {"name": "a"}, {"name": "b"}, {"name": "c"}]
