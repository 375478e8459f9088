"""The page's credentials go to the app, and nowhere else."""

import re

import pytest

from tests.adapters.pages import TEXT, adapter, call, data, tool, writes
from tests.forms.server import Reply
from tests.page_tools.tools import ENGINE

pytestmark = pytest.mark.full

TOKEN = "k7Qx/9+Zr=opaque"
SEND = "(token) => fetch('/', {headers: {Authorization: `Bearer ${token}`}}).then(() => {})"


async def test_the_pages_credentials_are_sent_and_never_come_back(app, use):
    values = {
        "a": {"cookie": "c"},
        "b": {"meta": "m"},
        "c": {"localStorage": "state", "json": "/me/t"},
        "d": {"sentHeader": "X-Fetch"},
        "e": {"sentHeader": "x-xhr"},
        "project": {"sessionStorage": "p", "secret": False},
    }
    step = {"send": "GET", "path": "echo", "query": {name: f"{{{name}}}" for name in values}}
    tools = {"echo": tool(step), "told": tool(step, result={"value": "{a}"})}
    app.head = '<meta name="m" content="from the meta tag">'
    app.routes["GET /echo"] = lambda request: data(request.form | {"raw": request.query, "pad": "x"})
    page, host = await use(adapter({"values": values}, **tools))
    await page.evaluate(
        """(token) => {
          document.cookie = "c=" + encodeURIComponent(token);
          localStorage.state = JSON.stringify({me: {t: "stored words"}});
          sessionStorage.p = "project one";
        }""",
        TOKEN,
    )
    text, fate = await call(host, "echo")
    assert fate == "not_run" and "open anything in the app" in text
    await page.evaluate("""async () => {
      await fetch(new Request("/", {headers: {"X-Fetch": "Basic sent by fetch"}}));
      const xhr = new XMLHttpRequest();
      xhr.open("GET", "/");
      xhr.setRequestHeader("X-XHR", "sent by xhr");
      xhr.send();
    }""")
    secrets = [TOKEN, "from the meta tag", "stored words", "Basic sent by fetch", "sent by xhr"]
    text, _ = await call(host, "echo")
    assert list(app.requests[-1].form.values()) == [*secrets, "project one"]
    assert "project one" in text and not re.search("opaque|meta|words|sent", text), text
    assert await call(host, "told") == ("[hidden]", None)
    for padding in range(570, 600, 8):
        app.routes["GET /echo"] = Reply(f"{'x' * padding} {TOKEN}", 500, "text/plain")
        assert "k7Q" not in (await call(host, "echo"))[0]


async def test_only_an_adapter_that_needs_headers_watches_requests(use):
    page, _ = await use(adapter(one=tool({"get": ""})))
    assert await page.evaluate("`${fetch}${XMLHttpRequest.prototype.setRequestHeader}`.split('[native').length") == 3


async def test_no_type_of_answer_and_no_failed_reading_shows_a_credential(app, use):
    store = {"localStorage": "state", "items": "", "where": [{"json": "/on"}], "json": "/t"}
    readings = {"number": {"sentHeader": "Authorization", "as": "number"}, "several": store}
    tools = {name: tool({"get": "", "query": {"t": "{t}"}}, values={"t": one}) for name, one in readings.items()}
    echo = tool({"get": "echo", "query": {"t": "{t}"}}, values={"t": {"sentHeader": "Authorization"}})
    page, host = await use(adapter(echo=echo, **tools))
    await page.evaluate(SEND, TOKEN)
    await page.evaluate("localStorage.state = JSON.stringify([{on: 1, t: 'opaque one'}, {on: 1, t: 'opaque two'}])")
    for name in readings:
        text, fate = await call(host, name)
        assert fate == "not_run" and "opaque" not in text
    for kind in ["yaml", "x-www-form-urlencoded", "octet-stream"]:
        app.routes["GET /echo"] = Reply(f"was: {TOKEN}", type=f"application/{kind}")
        assert await call(host, "echo") == ("was: [hidden]", None)


async def test_a_sent_header_is_forgotten_when_its_login_ends(app, use):
    me = tool({"get": "", "headers": {"Authorization": "{t}"}}, values={"t": {"sentHeader": "Authorization"}})
    page, host = await use(adapter(me=me))
    for start, end in [
        (f"localStorage.login = JSON.stringify({{t: '{TOKEN}'}})", "delete localStorage.login"),
        ("0", "fetch('/api/logout', {method: 'POST', headers: {Authorization: 'Bearer last'}}).then(() => {})"),
    ]:
        await page.evaluate(start)
        await page.evaluate(SEND, TOKEN)
        assert (await call(host, "me"))[1] is None
        await page.evaluate(end)
        app.requests.clear()
        assert (await call(host, "me"))[1] == "not_run" and not app.requests


async def test_watching_leaves_headers_that_can_be_read_only_once(app, use):
    page, _ = await use(adapter({"values": {"t": {"sentHeader": "X-A"}}}, one=tool({"get": ""})))
    await page.evaluate("fetch('/', {headers: new Map([['X-A', 'kept']]).entries()}).then(() => {})")
    assert app.requests[-1].headers["X-A"] == "kept"


async def test_a_token_that_tells_who_is_signed_in_is_not_their_name(app, context):
    page = await context.new_page()
    await page.goto(app.url)
    await page.evaluate(ENGINE.read_text(encoding="utf-8"))
    find = """async ([adapter, state]) => {
      localStorage.auth = JSON.stringify(state);
      let account;
      const host = {signal: AbortSignal.abort(), declared: () => false, watch() {}, expected() {}};
      Object.assign(host, {cookies: async () => ({}), setUser: (given) => (account = given)});
      await globalThis[Symbol.for("pagewire.chunk.engine")]({adapters: [adapter]}, host);
      return account;
    }"""

    async def account(pointer, token):
        rule = adapter({"user": {"read": {"localStorage": "auth", "json": pointer}}})
        return await page.evaluate(find, [rule, {"name": "ann", "token": token}])

    assert (await account("/name", TOKEN))["name"] == "ann"
    one, other = await account("/token", TOKEN), await account("/token", f"{TOKEN}2")
    assert "opaque" not in str(one) and one["key"] != other["key"]


async def test_a_mask_is_not_written_over_what_it_hides(app, use):
    app.routes |= {"GET /note": data({"text": "Use api_key=0123456789abcdef0123"}), "POST /note": data({"ok": True})}
    save = tool({"send": "POST", "path": "note", "json": {"text": "{text}"}}, text=TEXT)
    _, host = await use(adapter(read=tool({"get": "note"}, result={"json": "/text"}), save=save))
    assert (await call(host, "save", text="p[hidden] { display: none }"))[1] is None
    text, fate = await call(host, "save", text=f"{await host.text('read')}, please.")
    assert (fate, "[hidden]" in text, len(writes(app))) == ("not_run", True, 1)
