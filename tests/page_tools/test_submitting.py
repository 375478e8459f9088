"""What `submit_form` sends, and what it makes of the answer."""

import base64
import json
import re
from urllib.parse import parse_qsl

import pytest

from tests.forms.server import Reply, redirect

pytestmark = pytest.mark.full

SAVED = '<p class="alert success">Saved.</p>'
EDIT = """<title>Ann</title><h1>Edit Ann</h1><form method=post action=/save><input type=hidden name=csrf value={}>
  <input type=hidden name=id value={}><label>Full name: <input name=name value="{}"></label>
  <table><tr><th>Team<td><select name="user[team]"><option value=1>Sales<option value=2>Support</select></table>
  <label><input type=checkbox name=admin checked> Admin</label><input type=password name=pw aria-label=Password>
  <textarea name=notes>Old</textarea><button name=do value=save>Save</button><button name=do value=drop>Drop</button>
  </form><form method=post action=/logout><button>Log out</button></form>"""


def as_json(value, status=200):
    return Reply(json.dumps(value), status, "application/json")


async def test_named_fields_change_on_top_of_a_fresh_copy(app, start):
    app.routes |= {"GET /": EDIT.format("stale", 7, "Ann"), "POST /save": SAVED}
    tools = await start()
    await tools.page.fill("textarea", "A draft")
    app.routes["GET /"] = EDIT.format("fresh", 7, "Anna")
    assert await tools.submit("/", values={"team": "support", "Admin": False}, button="save") == "Saved."
    await tools.submit(values={"user_team": 2, "Full name": "", "notes": "a\r\nb"}, button="Drop")
    kept = {"csrf": "fresh", "id": "7", "user[team]": "2", "pw": ""}
    assert app.posts == [
        kept | {"name": "Anna", "notes": "Old", "do": "save"},
        kept | {"name": "", "admin": "on", "notes": "a\r\nb", "do": "drop"},
    ]
    assert await tools.page.input_value("textarea") == "A draft"


async def test_what_does_not_fit_is_named_and_nothing_is_sent(app, start):
    app.routes["GET /"] = EDIT.format("t", 7, "Ann")
    tools = await start()
    for arguments, words in [
        ({"values": {"name": "A"}}, '"Save", "Drop"'),
        ({"values": {"name": "A"}, "button": "Send"}, 'no button "Send"'),
        ({"values": {"id": "8"}, "button": "Save"}, "It has name, user[team], admin, pw, notes."),
        ({"values": {"Team": "Legal"}, "button": "Save"}, '"Sales", "Support"'),
        ({"values": {"admin": "perhaps"}, "button": "Save"}, "true or false"),
        ({"values": {"name": ["a", "b"]}, "button": "Save"}, "no list"),
        ({"values": {"name": "a\nb"}, "button": "Save"}, "would become"),
        ({"values": {"name": "A", "Full name": "B"}}, "twice"),
        ({"form": "other"}, "It has save (Save, Drop)"),
        ({"button": "Log out"}, "only they may"),
    ]:
        assert words in await tools.fails("submit_form", "/", **arguments)
    assert not app.posts


async def test_a_rows_form_keeps_its_name_when_the_rows_move(app, start):
    row = (
        "<li>Item {0}<form method=post action=/take><input type=hidden name=item value={0}><button>Take</button></form>"
    )
    app.routes |= {"GET /list": "".join(map(row.format, [1, 2, 3])), "POST /take": SAVED}
    tools = await start()
    name = (await tools.read("/list")).split("Item 2\n<form ")[1].partition(">")[0]
    app.routes["GET /list"] = "".join(map(row.format, [0, 1, 2, 3]))
    assert f'{name} (Take) at "Item 2"' in await tools.fails("submit_form", "/list", button="Take")
    assert (await tools.preview("/list", form=name))["form"] == "Item 2"
    await tools.submit("/list", form=name)
    assert app.posts == [{"item": "2"}]


async def test_an_answer_is_a_success_a_refusal_or_neither(app, start):
    form = "<form method=post><input name=title><button>Save</button></form>"
    app.routes |= {"GET /new": form, "GET /failed": f'<p class="flash error">No room.</p>{form}', "GET /done": SAVED}
    tools = await start()
    for answer, fate, words in [
        (f'<p class="error">Too short.</p>{form}', "ran", "Too short."),
        (f'<p class="alert warning">A title is required.</p>{form}', "ran", "is required"),
        (f'<p class="alert warning">Saved, but the address is invalid.</p>{form}', "unknown", "cannot tell"),
        (form, "unknown", "same form came back"),
        (f'<p class="message warning">Save again, and a blank page will be created.{form}', "unknown", "cannot tell"),
        (redirect("/deleted"), "unknown", "HTTP 404"),
        (Reply("Broken", 500), "unknown", "HTTP 500"),
        (lambda _: None, "unknown", "did not answer"),
        (as_json({"errorMessage": "Empty."}, 400), "ran", "Empty."),
        (as_json({"redirect": "/failed"}), "ran", "No room."),
        (as_json({"redirect": "/logout"}), "unknown", "could not be read"),
    ]:
        app.routes["POST /new"] = answer
        assert words in await tools.fails("submit_form", "/new", values={"title": "x"}, fate=fate)
    for answer in [redirect("/done"), as_json({"redirect": "/done"})]:
        app.routes["POST /new"] = answer
        assert await tools.submit("/new", values={"title": "x"}) == "Saved.\nIt led to /done"


async def test_a_form_that_a_script_would_send_has_its_token_and_its_pickers(app, start):
    picker = '<div class="{}"><input type=hidden name={} value="{}"><div class=menu>{}</div></div>'
    items = "<a class=item data-value=1>Bug</a><a class=item data-value=2>Idea</a>"
    app.head = '<meta name="csrf-token" content="from-the-meta-tag">'
    app.routes |= {
        "GET /new": f"""<form hx-post=/api>{picker.format("dropdown multiple", "labels", "", items)}
          {picker.format("dropdown", "kind", "unlisted", items)}
          <button><svg></svg></button><button>Save</button></form>""",
        "POST /api": as_json({"ok": True}),
        "GET /scripted": "<form><input name=title><button>Save</button></form>",
    }
    tools = await start()
    reading = await tools.read("/new")
    assert "{labels=[] of Bug|Idea}" in reading and "unlisted" not in reading
    await tools.submit("/new", values={"labels": ["Idea", "Bug"]})
    assert app.posts == [{"labels": "1,2", "kind": "unlisted"}]
    assert app.requests[-1].headers["X-CSRF-Token"] == "from-the-meta-tag"
    assert "own script" in await tools.fails("submit_form", "/scripted", values={"title": "x"})
    for form in ["<form hx-put=/api><input name=title>", "<form><textarea name=title></textarea>"]:
        app.routes["GET /scripted"] = f"{form}<button>Done</button></form>"
        assert "own script" in await tools.fails("submit_form", "/scripted", values={"title": "x"})


async def test_files_are_sent_up_to_a_limit(app, start):
    field = "<label>Scan <input type=file name=scan></label>"
    app.routes |= {
        "GET /": f"<form method=post enctype=multipart/form-data>{field}</form>",
        "GET /plain": f"<form method=post>{field}</form>",
        "POST /": SAVED,
    }
    tools = await start()
    file = {"name": "a.bin", "base64": base64.b64encode(bytes(range(256))).decode()}
    await tools.submit("/", values={"Scan": file})
    assert b'filename="a.bin"' in app.requests[-1].body and bytes(range(256)) in app.requests[-1].body
    await tools.submit("/", values={"Scan": {"name": "Bills.CSV", "text": "a,b"}})
    assert b"Content-Type: text/csv" in app.requests[-1].body
    for url, given, words in [
        ("/plain", file, "cannot carry a file"),
        ("/", {"name": "a", "base64": "!"}, "not valid base64"),
        ("/", {"name": "a", "text": "x" * 3_000_000}, "2 MiB"),
        ("/", "/home/ann/a.pdf", "takes a file"),
    ]:
        assert words in await tools.fails("submit_form", url, values={"scan": given})


@pytest.mark.parametrize("charset, old, new", [("gbk", "张三", "李四 & 王"), ("windows-1252", "Zoë", "5 €")])
async def test_a_page_in_a_legacy_charset_is_read_and_sent_in_it(app, start, charset, old, new):
    fields = f'<input name=kept value="{old}"><input name=given>'
    forms = f"<form id=a method=post>{fields}</form><form id=b method=post enctype=multipart/form-data>{fields}</form>"
    page = f"<meta charset={charset}>{forms}<form id=c>{fields}</form>"
    app.routes |= {"GET /old": Reply(page.encode(charset), type="text/html"), "POST /old": SAVED}
    tools = await start()
    assert old in await tools.read("/old", form="c", values={"given": new})
    await tools.submit("/old", form="a", values={"given": new})
    for sent in [app.requests[-3].query, app.requests[-1].body.decode()]:
        assert parse_qsl(sent, encoding=charset) == [("kept", old), ("given", new)]
    await tools.submit("/old", form="b", values={"given": new})
    assert f'name="given"\r\n\r\n{new}\r\n--'.encode(charset) in app.requests[-1].body
    assert "lacks" in await tools.fails("submit_form", "/old", form="a", values={"given": "🙂"})


async def test_a_confirmation_is_a_second_call(app, start):
    question = "Pay 5?<form method=post action=/pay><input type=hidden name=sum value=5><button>Yes</button></form>"
    app.routes |= {"GET /new": "<form method=post><input name=sum></form>", "POST /new": question, "POST /pay": SAVED}
    tools = await start()
    asked = await tools.submit("/new", values={"sum": 5})
    assert "not finished" in asked and "Pay 5?" in asked and len(app.posts) == 1
    address = asked.splitlines()[0].split()[-1]
    assert await tools.submit(address) == "Saved."
    assert "no longer kept" in await tools.fails("submit_form", address)
    assert [request.path for request in app.requests if request.method == "POST"] == ["/new", "/pay"]


async def test_a_list_that_acts_on_its_query_has_none_of_its_forms_sent_unasked(app, start):
    row = "Item 4<form method=post><input type=hidden name=remove value=4><button>Remove</button></form>"
    app.routes |= {"GET /items": row, "POST /items": SAVED}
    tools = await start()
    shown = await tools.fails("submit_form", "/items?action=delete&id=3", fate="unknown")
    assert "Item 4" in shown and not app.posts
    assert await tools.submit(re.search(r"confirmation, submit (\S+)", shown)[1]) == "Saved."
    assert app.posts == [{"remove": "4"}]


async def test_an_action_is_opened_only_by_the_call_itself(app, start):
    app.routes |= {
        "GET /1/delete": "Sure?<form method=post><button>Yes</button></form>",
        "POST /1/delete": SAVED,
        "GET /2/delete": redirect("/list"),
        "GET /list": f"{SAVED}<form method=post><button>Empty the list</button></form>",
    }
    tools = await start()
    preview = await tools.preview("/1/delete")
    assert preview["url"].endswith("/1/delete") and "/1/delete" not in [request.path for request in app.requests]
    assert await tools.submit("/1/delete", seal=preview["seal"]) == "Saved."
    assert await tools.submit("/2/delete") == "Saved."
    assert "values were not sent" in await tools.fails("submit_form", "/2/delete", values={"why": "x"}, fate="unknown")
    assert "cannot tell" in await (await start("/list")).fails("submit_form", "/2/delete", fate="unknown")
    assert len(app.posts) == 1


async def test_a_form_that_cannot_be_fetched_again_is_taken_from_the_screen(app, start):
    app.routes |= {
        "GET /": "<form method=post><input name=first><button>Next</button></form>",
        "POST /": """<table><form method=post action=/end><tr><td><input type=hidden name=step value=2>
          <input name=city><input name=street><button>Next</button></tr></form></table>""",
        "POST /end": SAVED,
    }
    tools = await start()
    async with tools.page.expect_navigation():
        await tools.page.click("button")
    await tools.start()
    await tools.page.fill("[name=city]", "Oslo")
    changes = (await tools.preview(values={"street": "Main"}))["changes"]
    assert [(change["label"], change["after"]) for change in changes] == [("city", "Oslo"), ("street", "Main")]
    await tools.submit("/", values={"street": "Main"})
    assert app.posts[-1] == {"step": "2", "city": "Oslo", "street": "Main"}
    assert await tools.page.input_value("[name=street]") == ""


@pytest.mark.parametrize("policies", ["", "; trusted-types 'none'"])
async def test_a_strict_policy_is_no_obstacle(app, start, policies):
    policy = {"Content-Security-Policy": f"default-src 'self'; require-trusted-types-for 'script'{policies}"}
    page = app.page(EDIT.format("t", 7, "Ann") + '<img src=/pixel onerror="x()"><script src=/script></script>')
    app.routes |= {"GET /": Reply(app.page('<p onclick="x()">Home'), headers=policy), "GET /edit": Reply(page)}
    app.routes["POST /save"] = SAVED
    tools = await start()
    assert "Home" in await tools.read() and '{name="Ann"}' in await tools.read("/edit")
    assert await tools.submit("/edit", values={"name": "Bo"}, button="Save") == "Saved."
    assert app.posts[0]["csrf"] == "t" and not {"/pixel", "/script"} & {request.path for request in app.requests}


async def test_two_edits_at_once_keep_each_others_change(app, start):
    record = {"a": "0", "b": "0"}
    form = "<form method=post><input name=a value={a}><input name=b value={b}></form>"
    app.routes |= {"GET /1": lambda _: form.format(**record), "POST /1": lambda sent: record.update(sent.form) or SAVED}
    tools = await start()
    edit = "(name) => tools[1].execute({url: '/1', values: {[name]: 1}}, new AbortController())"
    await tools.page.evaluate(f"Promise.all(['a', 'b'].map({edit}))")
    assert record == {"a": "1", "b": "1"} and app.requests[-1].headers["Referer"] == f"{app.url}/1"


async def test_a_masked_secret_is_not_written_back(app, start):
    app.routes["GET /wiki"] = "<form method=post><textarea name=text>Use token=0123456789abcdef01</textarea></form>"
    tools = await start()
    assert "Use token=[hidden]" in await tools.read("/wiki")
    assert "would replace" in await tools.fails("submit_form", "/wiki", values={"text": "Now use token=[hidden]"})


async def test_a_label_that_two_fields_share_means_the_one_that_takes_the_value(app, start):
    row = "<tr><th>City<td><select name=how><option>Text<option>SQL</select><td><input name=what>"
    app.routes |= {"GET /": f"<form method=post><table>{row}</table></form>", "POST /": SAVED}
    tools = await start()
    assert "how, what" in await tools.fails("submit_form", values={"City": "SQL"})
    await tools.submit(values={"City": "Pisa"})
    assert app.posts == [{"how": "Text", "what": "Pisa"}]


async def test_a_page_that_shows_what_was_sent_is_a_success_whatever_that_says(app, start):
    form = "<form method=post><input name=title><textarea name=body></textarea></form>"
    values = {"title": "Login fails", "body": "It does **not** work.\n\nSorry!"}
    shown = "<h1>Login fails #4</h1><p>It does <b>not</b> work.<p>Sorry!<p>No due date set."
    app.routes |= {"GET /new": form, "POST /new": redirect("/4"), "GET /4": shown}
    tools = await start()
    assert "accepted" in await tools.submit("/new", values=values)
    app.routes["GET /4"] += "<p>That title is already taken."
    assert "already taken" in await tools.fails("submit_form", "/new", values=values, fate="unknown")
    app.routes["POST /new"] = lambda _: app.routes.update({"GET /new": shown + form}) or redirect("/new")
    assert "accepted" in await tools.submit("/new", values={"body": values["body"]})


async def test_an_edited_text_is_known_through_its_markup(app, start):
    form = """<form method=post><textarea name=text>Tea is in the old hall.</textarea><button name=s>Save page</button>
      <button name=p>Show preview</button><button name=d>Show changes</button></form>"""
    app.routes |= {"GET /edit": form, "POST /edit": redirect("/tea"), "GET /tea": "<p>Tea is in the old hall."}
    tools = await start()
    values = {"text": "Tea is not in the [[Rooms|new hall]].\n== Leaves ==\n* green"}
    assert "cannot tell" in await tools.fails("submit_form", "/edit", values=values, fate="unknown")
    app.routes["GET /tea"] = "<p>Tea is not in the <a>new hall</a>.<h2>Leaves [edit]</h2><li>green"
    assert "accepted" in await tools.submit("/edit", values=values)
    assert list(app.posts[-1]) == ["text", "s"]


async def test_a_label_that_is_another_choices_value_is_no_guess(app, start):
    months = "".join(f"<option value={number}>{number + 1}" for number in range(3))
    app.routes |= {"GET /": f"<form method=post><select name=month>{months}</select></form>", "POST /": SAVED}
    tools = await start()
    assert "of 1 (value 0)|2 (value 1)|3}" in await tools.read("/")
    assert '"2 (value 1)", "3 (value 2)"' in await tools.fails("submit_form", values={"month": "2"})
    for name in ["2 (value 1)", "3"]:
        await tools.submit(values={"month": name})
    assert app.posts == [{"month": "1"}, {"month": "2"}]
