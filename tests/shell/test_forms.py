"""A classic form in a page that the shell shows."""

import pytest

from tests.forms.forms import accepted, failed, form
from tests.forms.server import redirect, serve_app
from tests.shell.rig import agent, open_app

pytestmark = pytest.mark.full

FORMS = form('<input name="name">', 'method="post"') + form('<input name="q">', name="search")


@pytest.mark.parametrize("surface", ["web", "native"])
async def test_each_call_is_one_request_and_gets_the_servers_answer(surface, web, native, relay):
    shell = web if surface == "web" else native
    with serve_app(relay) as app:
        app.tag = app.tag.replace("data-connect", f'data-connect data-shell="{web.surface.origin}"')
        app.routes["GET /"] = lambda request: f"{FORMS}<p>{request.query or len(app.posts)}</p>"
        app.routes["POST /"] = lambda request: redirect("/") if request.form["name"] else '<p class="error">Empty.</p>'
        await open_app(shell, app.url)
        async with agent(shell) as host:
            assert "Empty." in failed(await host.call("sample__save"), "ran")
            for count in range(2, 12):
                assert accepted(await host.call("sample__save", name="x")) == str(count)
            assert accepted(await host.call("sample__search", q="a")) == "q=a"
        assert len(app.posts) == 11
        rows = [(entry.name, entry.outcome) for entry in shell.session.activity][-12:]
        assert rows == [("sample__save", "error"), *[("sample__save", "ok")] * 10, ("sample__search", "ok")]
