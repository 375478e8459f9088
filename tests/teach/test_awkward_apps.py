"""Tasks that are taught in a browser and then run, in a small app with the habits of real ones."""

import json
from urllib.parse import parse_qsl

import pytest
from websockets.asyncio.server import serve

from mobile_shell.teach.inference import Refusal
from tests.support.host import eventually
from tests.teach.conftest import Posts

pytestmark = pytest.mark.full

MENU = "<nav><a href=/>Home</a> <a href=/help>Manual</a> <a href=/out>Leave</a></nav>"
NOTES = [f"Paint wall {number}" for number in range(12)] + ["Buy milk", "Buy bread"]


class Awkward(Posts):
    def answer(self, text, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers | {"Content-Length": len(text)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.referrers[path] = self.headers.get("Referer")
        words = dict(parse_qsl(query)).get("q", "")
        if path == "/notes/404/edit":
            self.answer(f"{MENU}<h1>No such note</h1>", 404)
        elif path != "/search":
            super().do_GET()
        elif words.isdigit():
            self.answer("", 302, Location=f"/notes/{words}")
        else:
            found = [f"<li>{note}" for note in NOTES if words in note]
            pager = f"<p class=pagination><a href='/search?q={words}&page=2'>Next &raquo;</a>" * (len(found) > 10)
            self.answer(f"{MENU}<h1>Results</h1><ul id=found>{''.join(found[:10])}</ul>{pager}")

    def do_POST(self):
        if not self.path.startswith("/upload.js"):
            return super().do_POST()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["Content-Type"], body))
        key = f"{len(self.server.posts)}.9f3a71c2e4b85d06a1f7c3"
        return self.answer(f"row(1).querySelector('.key').value = '{key}';", **{"Content-Type": "text/javascript"})


@pytest.fixture
def app(app):
    app.RequestHandlerClass, app.referrers = Awkward, {}
    return app


async def run(lesson, **arguments):
    result = await lesson.shell.teacher.run(lesson.tab.app, lesson.session.adapter(), arguments)
    return result["content"][0]["text"]


async def test_a_search_tells_an_only_match_a_first_page_and_no_match_apart(lesson_in, app):
    app.add("/notes/7", f"{MENU}<h1>Paint wall 7</h1><p>In green.")
    lesson = await lesson_in("<form action=/search><label>Search <input name=q></label><button>Go</button></form>")
    async with lesson.showing() as page:
        await page.fill("[name=q]", "Buy")
        await page.click("text=Go")
        await page.wait_for_selector("#found")
    await lesson.point("#found")
    assert await run(lesson, search="milk") == "Buy milk"
    assert await run(lesson, search="tea") == "Nothing was found."
    assert await run(lesson, search="7") == "The app led to this page instead: /notes/7\n# Paint wall 7\nIn green."
    first, *rows = (await run(lesson, search="Paint")).splitlines()
    assert (first, len(rows)) == ("[This is only the first page. The app has more at /search?q=Paint&page=2]", 10)


UPLOAD = """<form method=post action=/files enctype=multipart/form-data><p id=rows></p>
<label>File <input type=file name="files[new][file]"></label><button>Add</button></form>
<script>
const row = () => rows;
document.querySelector("[type=file]").onchange = async ({ target }) => {
  const [file] = target.files;
  rows.innerHTML = `<input name="files[1][name]" value="${file.name}" readonly>
    <input name="files[1][about]" placeholder="Optional caption"><input type=hidden class=key name="files[1][token]">`;
  const sent = { method: "POST", body: file, headers: { "Content-Type": "application/octet-stream" } };
  const answer = await fetch(`/upload.js?file_id=1&name=${file.name}`, sent);
  target.value = "";
  eval(await answer.text());
};
</script>"""


async def test_a_file_that_a_script_uploads_is_sent_with_the_key_that_the_app_gives_it(lesson_in, app, tmp_path):
    (shown := tmp_path / "shown.txt").write_text("old")
    lesson = await lesson_in(UPLOAD)
    async with lesson.showing() as page:
        await page.set_input_files("[type=file]", shown)
        await page.wait_for_function("document.querySelector('.key')?.value")
        await page.fill("[placeholder]", "Spring prices")
        await page.click("text=Add")
    draft = lesson.session.draft
    assert (draft.name, draft.questions, [one.required for one in draft.arguments]) == (
        "create_file",
        (),
        [True, False],
    )
    assert "Saved successfully" in await run(lesson, file={"name": "asked.csv", "text": "a,b"}, caption="Autumn")
    upload, (_, form) = app.posts[2:]
    assert upload == ("/upload.js?file_id=1&name=asked.csv", "application/octet-stream", b"a,b")
    for name, value in {"name": "asked.csv", "about": "Autumn", "token": "3.9f3a71c2e4b85d06a1f7c3"}.items():
        assert f'"files[1][{name}]"\r\n\r\n{value}\r\n'.encode() in form


NOTE = """<form method=post action=/notes>
<p><label for=kind>Kind<b> *</b></label><select id=kind name=kind><option>Task<option>Idea</select>
<p><label for=about>About</label><input id=about name=about>
<p><label for=title>Title<b> *</b></label><input id=title name=title>
<div><label>Shelf:</label><div><select name=room><option>Hall</select><span><input name=fShelfNo></span></div></div>
<button>Add</button></form>"""


async def test_a_field_is_required_if_its_label_has_a_star_and_the_app_does_not_fill_it(lesson_in):
    lesson = await lesson_in(NOTE)
    async with lesson.showing() as page:
        await page.select_option("#kind", "Idea")
        for name, text in {"about": "Colours", "title": "Paint", "fShelfNo": "Upper"}.items():
            await page.fill(f"[name={name}]", text)
        await page.click("text=Add")
    required = {one.name: one.required for one in lesson.session.draft.arguments}
    assert required == {"kind": False, "about": False, "title": True, "shelf": False}


async def test_a_page_that_lacks_the_record_or_its_form_is_given_in_the_apps_words(lesson_in, app):
    app.add("/notes/5/edit", "<form method=post><input name=title value=Paint><button>Keep</button></form>")
    app.add("/notes/6/edit", f"{MENU}<h1>This note is locked</h1>")
    lesson = await lesson_in("<a href=/notes/5/edit>Edit</a>")
    async with lesson.showing() as page:
        await page.click("text=Edit")
        await page.fill("[name=title]", "Sweep")
        await page.click("text=Keep")
    for number, words in {404: "No such note", 6: "This note is locked"}.items():
        said = await run(lesson, note_id=number, title="Dust")
        assert words in said and "Manual" not in said
    assert app.referrers["/notes/6/edit"] is None


async def test_a_label_that_is_marked_as_an_error_is_not_quoted_as_a_message(lesson_in, app):
    lesson = await lesson_in(NOTE)
    async with lesson.showing() as page:
        await page.fill("#title", "Paint")
        await page.click("text=Add")
    back = "<!doctype html>" + NOTE.replace("for=title", "for=title class=error")
    await lesson.page.route("**/notes", lambda route: route.fulfill(body=back, content_type="text/html"))
    assert await run(lesson, title="?") == "The app refused it.\nTitle is marked as invalid."


def scripted(code):
    return f"<label>Note <input id=note></label><button id=keep>Keep</button><script>{code}</script>"


async def keep_note(lesson, has_arrived):
    async with lesson.showing() as page:
        await page.fill("#note", "Buy milk")
        await page.click("#keep")
        await eventually(has_arrived, 60)
    assert isinstance(lesson.session.outcome, Refusal), lesson.session.outcome
    return lesson.session.outcome.reason


SIGNED = """keep.onclick = async () => {
  const body = JSON.stringify({ note: note.value });
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`salt ${body}`));
  fetch("/api/notes", { method: "POST", body, headers: { "X-Signature": btoa(new Uint8Array(hash)) } });
};"""


async def test_a_request_that_the_page_signs_is_refused_with_the_reason(lesson_in, app):
    reason = await keep_note(await lesson_in(scripted(SIGNED)), lambda: app.posts)
    assert "signs its requests (“x-signature”)" in reason


async def test_a_task_that_goes_over_a_websocket_is_refused_with_the_reason(lesson_in):
    heard = []

    async def listen(socket):
        heard.extend([await socket.recv()])

    async with serve(listen, "127.0.0.1", 0) as server:
        address = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        code = f"""keep.onclick = () => {{
          const socket = new WebSocket("{address}");
          socket.onopen = () => socket.send(JSON.stringify({{ note: note.value }}));
        }};"""
        assert "over a WebSocket" in await keep_note(await lesson_in(scripted(code)), lambda: heard)
    assert list(map(json.loads, heard)) == [{"note": "Buy milk"}]
