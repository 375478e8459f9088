"""Apps that mark none of their messages, and that act through links."""

import pytest

from tests.forms.server import redirect

pytestmark = pytest.mark.full

USER = """<form method=post><label>Email <input name=email value="{email}"></label>
  <label>City <input name=city value="{city}"></label><label><input type=checkbox name=notify> Notify</label>
  <button>Save</button></form>"""


@pytest.fixture
def user(app):
    """A record whose form saves the fields that are not `locked`, and leads to a page that `says` something once."""
    record = {"email": "a@example.com", "city": "Oslo", "locked": [], "says": "", "next": "/user"}
    flashes = []

    def save(request):
        record.update({name: value for name, value in request.pairs if name not in record["locked"]})
        flashes.append(record["says"])
        return redirect(record["next"])

    def flash():
        return f"<div>{flashes.pop()}</div>" if flashes else ""

    app.routes |= {"GET /user": lambda _: flash() + USER.format(**record), "POST /user": save}
    app.routes["GET /list"] = lambda _: flash() + "<h1>People</h1>"
    return record


async def test_a_form_that_is_saved_only_in_part_is_no_success(user, start):
    tools = await start()
    user |= {"locked": ["email"], "says": "City changed<p>Adres bezet"}
    said = await tools.fails("submit_form", "/user", values={"Email": "b@example.com", "City": "Rome"}, fate="unknown")
    assert "Adres bezet" in said and "the new City, but still the old Email" in said
    user["says"] = "City changed"
    assert "accepted" in await tools.submit("/user", values={"City": "Pisa", "Notify": True})


async def test_the_forms_page_shows_what_an_unclear_answer_meant(user, start):
    tools = await start()
    user |= {"says": "Gegevens bijgewerkt.", "next": "/list"}
    assert "now has the new values" in await tools.submit("/user", values={"City": "Rome"})
    user["says"] = "That city is not known."
    await tools.fails("submit_form", "/user", values={"City": "Atlantis"}, fate="unknown")
    user |= {"locked": ["email"], "says": "Adres bezet."}
    await tools.fails("submit_form", "/user", values={"Email": "b@example.com"}, fate="unknown")
    for user["says"] in ["Email address in use.", "ERROR: duplicate key<p>" + "A long page follows. " * 30]:
        assert "refused" in await tools.fails("submit_form", "/user", values={"Email": "b@example.com"}, fate="ran")


async def test_plain_words_on_a_form_that_came_back_are_a_refusal(app, start):
    form = "<form method=post><input name=name></form>"
    app.routes["GET /"] = form
    tools = await start()
    for words, fate in [
        ("Queue already exists", "ran"),
        ("Invalid name: it should be a word", "ran"),
        ("Invalid name<p>Owner changed", "unknown"),
        ("<a href=/7>Invalid totals</a>", "unknown"),
    ]:
        app.routes["POST /"] = f"<div>{words}</div>{form}"
        await tools.fails("submit_form", values={"name": "General"}, fate=fate)


async def test_a_count_of_rows_is_a_success_unless_it_is_nought(app, start):
    app.routes |= {"GET /": "<form method=post><input name=name></form>", "POST /": redirect("/rows")}
    tools = await start()
    for app.routes["GET /rows"] in ["1 row(s) inserted.", "10 row(s) affected.", "1 post moved to the Trash."]:
        assert "accepted" in await tools.submit(values={"name": "Tea"})
    app.routes["GET /rows"] = "0 row(s) affected."
    await tools.fails("submit_form", values={"name": "Tea"}, fate="unknown")


async def test_a_value_beside_a_ticked_null_box_is_not_sent_to_be_ignored(app, start):
    rows = "<tr><td><input type=checkbox name=note_null checked><td><input name=note><tr><td><td><input name=price>"
    app.routes |= {"GET /": f"<form method=post><table>{rows}</table></form>", "POST /": "<p class=success>Saved."}
    tools = await start()
    assert "Give note_null too" in await tools.fails("submit_form", values={"note": "A"})
    await tools.submit(values={"price": "3"})
    await tools.submit(values={"note": "A", "note_null": False})
    assert app.posts == [{"note_null": "on", "note": "", "price": "3"}, {"note": "A", "price": ""}]


async def test_a_search_that_is_posted_gives_its_results(app, start):
    app.routes |= {"GET /": "<form method=post><input name=q><button>Search</button></form>", "POST /": redirect("/r")}
    app.routes["GET /r"] = "".join(f"<p>Green tea of the year {year}" for year in range(1950, 2000))
    assert "year 1999" in await (await start()).submit(values={"q": "tea"})


async def test_a_read_follows_no_command_that_takes_a_record(app, start):
    app.routes |= {
        "GET /": "<a href='/ticket?Action=Take;id=3'>Take</a><a href=/?tip=0>Dismiss</a>",
        "GET /quiz/3/take": "<h1>Quiz</h1>",
    }
    tools = await start()
    assert (await tools.read()).count("](action ") == 2
    for command in ["Take", "Steal", "unassign"]:
        assert "submit_form" in await tools.fails("read_page", f"/ticket?Action={command}&id=3")
    assert "/ticket" not in [request.path for request in app.requests]
    assert "Quiz" in await tools.read("/quiz/3/take")


async def test_a_link_with_a_method_is_a_button(app, start):
    app.head = "<meta name=csrf-token content=0123456789abcdef>"
    rows = "".join(f"<li>Note {n} <a href=/notes/{n} data-method=delete>Delete</a>" for n in (1, 2))
    others = {"/lock": "Lock", "/logout": "Sign out", "/admin/purge": "Purge", "//127.0.0.1:9/": "Away"}
    links = "".join(f"<p><a href={href} data-turbo-method=post>{label}</a>" for href, label in others.items())
    app.routes |= {"GET /": f"<ul>{rows}</ul>{links}"} | dict.fromkeys(["POST /notes/2", "POST /lock"], "Saved.")
    tools = await start(exclude=["/admin"])
    assert "Note 2 [Delete]\n[Lock]\nSign out\nPurge\nAway" in await tools.read("/")
    assert "no form" in await tools.fails("submit_form")
    assert '/notes/2 at "Note 2 Delete"' in await tools.fails("submit_form", button="Delete")
    for label in ["Sign out", "Purge", "Away"]:
        await tools.fails("submit_form", button=label)
    preview = await tools.preview(button="Delete", form="/notes/2")
    assert (preview["form"], preview["button"]) == ("Note 2 Delete (/notes/2)", "Delete")
    await tools.submit(button="Delete", form="/notes/2", seal=preview["seal"])
    await tools.submit(button="lock")
    posts = [(one.path, one.form, one.headers["X-CSRF-Token"]) for one in app.requests if one.method == "POST"]
    assert posts == [("/notes/2", {"_method": "delete"}, "0123456789abcdef"), ("/lock", {}, "0123456789abcdef")]


async def test_a_printed_key_is_masked_and_a_digest_is_not(app, start):
    key, digest = "32e4930db183e0f404b3b02a76acfe34", "9c3ffa8e32e4930db183e0f404b3b02a"
    app.routes["GET /key"] = f"<h2>API access key</h2>\n<div>\n<pre>{key}</pre></div>Commit <code>{digest}</code>"
    tools = await start()
    assert (await tools.read("/key", part="pre")).endswith("\n[hidden]")
    assert digest in await tools.read("/key")


async def test_a_caption_stays_with_its_value_and_a_heading_row_has_no_sorting_links(app, start):
    app.routes["GET /"] = """<div><div>Status:</div><div>New</div></div><div><div>Steps:</div><div><p>One<p>Two</div>
      </div><table><tr><th><a href="?OrderBy=id">Id</a><th>Name<tr><th><a href="?order=7">7</a><td>Tea
      <tfoot><tr><td><th><a href="?orderby=name">Name</a></table>"""
    assert "Status: New\nSteps:\nOne\nTwo\nId | Name\n[7](/?order=7) | Tea\n| Name" in await (await start()).read("/")


async def test_a_label_that_is_marked_as_an_error_is_not_quoted_as_one(app, start):
    form = "<form method=post><p><label for=s class={}>Subject *</label><input id=s name=s></form>"
    app.routes |= {"GET /": form.format("plain"), "POST /": form.format("error")}
    said = await (await start()).fails("submit_form", values={"s": " "}, fate="ran")
    assert said.endswith("\nSubject is marked as invalid.")


async def test_good_news_under_a_mark_of_error_is_no_refusal(app, start):
    form = "<form method=post><input name=name></form>"
    app.routes["GET /"] = form
    tools = await start()
    app.routes["POST /"] = f"<div class='notice notice-success settings-error'>Settings saved.</div>{form}"
    assert await tools.submit(values={"name": "Tea"}) == "Settings saved."
    for marks, words, fate in [
        ("alert alert-danger", "Post deleted.", "unknown"),
        ("alert alert-danger", "The post was changed by someone else.", "ran"),
        ("notice notice-success settings-error", "Settings not saved.", "ran"),
    ]:
        app.routes["POST /"] = f"<div class='{marks}'>{words}</div>{form}"
        await tools.fails("submit_form", values={"name": "Tea"}, fate=fate)
