"""A success needs a sign that the app accepted the form, in whatever language it answers."""

import json

from pagewire.wire.failures import FATE_KEY
from tests.forms.forms import form, once
from tests.forms.server import Reply, redirect
from tests.support.host import text_of

ADD = '<span class="status-ok">Online</span>' + form('<input name="name">', 'method="post"')
LOGIN = '<h1>Log in</h1><form><input name="user"><input type="password" name="password"></form>'


def page(body):
    return Reply(f"<!doctype html><body>{body}")


def data(value):
    return Reply(json.dumps(value, ensure_ascii=False), type="application/json")


async def outcomes(visit, app, cases):
    """The fate of a call for each answer. A path and a page stand for a redirect. Each result must have the words."""
    tab, host = await visit(ADD + "<textarea></textarea>")
    await tab.fill("textarea", "A draft keeps the tab here.")
    found = {}
    for words, reply in cases.items():
        if isinstance(reply, tuple):
            path, app.routes[f"GET {path}"] = reply
        app.routes["POST /"] = redirect(path) if isinstance(reply, tuple) else reply
        result = await host.call("save", name="milk")
        assert words in text_of(result), result
        found[words] = result["_meta"][FATE_KEY] if result.get("isError") else "accepted"
    return found


@once
async def test_a_refusal_with_no_mark_is_no_success_in_any_language(visit, app):
    cases = {
        "名称已存在": page("<p>名称已存在</p>"),
        "保存未成功": page("<p>保存未成功</p>"),
        "Имя занято": page("<p>Имя занято</p>"),
        "Nimi on varattu": Reply("Nimi on varattu", type="text/plain"),
        "nicht gespeichert": page("Der Eintrag wurde nicht gespeichert."),
        "was not added": page("The item was not added."),
        "Nothing was saved": page("Nothing was saved."),
        "ist vergeben": page(f"<p>Der Name <b>milk</b> ist vergeben.</p>{ADD}"),
        "on jo olemassa": page(f"<ul><li>milk on jo olemassa.</ul>{ADD}"),
        "Naam bezet": page(f'<p class="notice">Naam bezet</p>{ADD}'),
        "Nazwa zajęta": ("/back", page(f"<p>Nazwa zajęta</p>{ADD}")),
        "Jméno obsazeno": ("/main", page(f"<p>Jméno obsazeno</p><main>{ADD}</main>")),
        "Navnet er optaget": ("/list", page('<p class="flash">Navnet er optaget</p><ul><li>milk</ul>')),
        "Namnet är upptaget": ("/oops", page("<p>Namnet är upptaget.</p>")),
        "库存不足": data({"code": 500, "msg": "库存不足"}),
        "名前が重複": data({"code": 0, "msg": "名前が重複"}),
        "40013": data({"errcode": 40013}),
        "belegt": data({"name": ["belegt"]}),
        "occupé": data({"data": {"add": {"id": None, "userErrors": [{"message": "occupé"}]}}}),
        "false": data(False),
    }
    assert await outcomes(visit, app, cases) == dict.fromkeys(cases, "unknown")


@once
async def test_a_sign_of_success_counts_in_any_language(visit, app):
    cases = {
        "保存成功": page("<p>保存成功</p>"),
        "gespeichert": page("Der Eintrag wurde gespeichert."),
        "Готово": page(f'<p class="alert-success">Готово</p>{ADD}'),
        "milk | heute": page(f"<table><tr><td>milk<td>heute</table>{ADD}"),
        "Lisätty": ("/back", page(f'<p class="flash">Lisätty</p><ul><li>milk (uusi)</ul>{ADD}')),
        "Tehtävät": ("/list", page("<h1>Tehtävät</h1>")),
        "Account created": ("/login", page(f'<p class="alert-success">Account created.</p>{LOGIN}')),
        "Luotu": Reply("Luotu", 201, "text/plain"),
        "操作成功": data({"code": 1, "msg": "操作成功"}),
        "Klart": data({"ok": True, "message": "Klart"}),
        '"code": 0': data({"code": 0, "data": None}),
        '"id": 7': data({"id": 7, "state": "offen"}),
    }
    assert await outcomes(visit, app, cases) == dict.fromkeys(cases, "accepted")
