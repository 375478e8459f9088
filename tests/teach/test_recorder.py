"""What the page records, and what it never does."""

import json

import pytest

from mobile_shell.teach.inference.recording import MAX_TEXT, File
from tests.support.host import eventually

pytestmark = pytest.mark.full

FORM = """<form method=post action=/save enctype=multipart/form-data id=order>
<input type=hidden name=csrf value=t0ken>
<label>Title * <input name=title value=Old required></label>
<table><tr><th>Due</th><td><input name=due type=date></td></tr></table>
<label for=kind>Kind</label><select name=kind id=kind><option value=1>Small<option value=2>Large</select>
<fieldset><legend>Colours</legend>
<label><input type=checkbox name=colour value=r checked>Red</label>
<label><input type=checkbox name=colour value=g>Green</label></fieldset>
<label><input type=checkbox name=urgent>Urgent</label>
<textarea name=note placeholder=Note>untouched</textarea>
<input type=file name=scan aria-label=Scan>
<button name=go value=save>Save</button></form>"""
POST = "(path, body) => fetch(path, {method: 'POST', headers: {'X-Token': 'abc'}, body: JSON.stringify(body)})"
HOOKED = """() => [fetch, XMLHttpRequest.prototype.send, WebSocket.prototype.send, history.pushState,
    HTMLFormElement.prototype.submit, navigator.sendBeacon, HTMLInputElement.prototype.click]"""


def edits(lesson):
    """The last edit of each field, by label."""
    return {edit.field.label: edit.field for edit in lesson.events("edit")}


def everything(lesson):
    return json.dumps([event.model_dump() for event in lesson.recording.events], ensure_ascii=False)


@pytest.mark.parametrize("early", [True, False], ids=["at the document's start", "as on a phone"])
async def test_a_form_is_recorded_with_labels_earlier_values_and_the_next_page(lesson_in, app, early):
    lesson = await lesson_in(FORM, early=early)
    async with lesson.showing() as page:
        await page.fill("[name=title]", "新订单 typo")
        await page.fill("[name=title]", "新订单")
        await page.fill("[name=due]", "2027-03-02")
        await page.select_option("#kind", label="Large")
        await page.check("[value=g]")
        await page.click("text=Urgent")
        await page.set_input_files("[name=scan]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"secret"})
        await page.click("text=Save", no_wait_after=True)

    scan = File(name="a.txt", type="text/plain", size=6)
    assert {label: (field.type, field.before, field.value) for label, field in edits(lesson).items()} == {
        "Title": ("text", "Old", "新订单"),
        "Due": ("date", "", "2027-03-02"),
        "Kind": ("select-one", ["1"], ["2"]),
        "Colours": ("checkbox", ["r"], ["r", "g"]),
        "Urgent": ("checkbox", False, True),
        "Scan": ("file", [], [scan]),
    }
    assert [choice.label for choice in edits(lesson)["Colours"].choices] == ["Red", "Green"]
    [submit] = lesson.events("submit")
    assert (submit.action, submit.method, submit.button.label) == (f"{app.url}/save", "post", "Save")
    assert {("csrf", "t0ken"), ("note", "untouched"), ("scan", scan), ("go", "save")} <= set(submit.entries)
    assert [(page.title, page.how, page.redirected) for page in lesson.events("page")] == [
        ("Sample", "start", False),
        ("Thanks", "navigate", True),
    ]
    assert "t0ken" in lesson.events("page")[0].html
    assert "secret" not in everything(lesson)
    assert len(app.posts) == 1


async def test_every_way_of_sending_is_recorded_with_its_answer(lesson_in, app):
    app.add("/start.json", '{"token": "early"}')
    lesson = await lesson_in(
        """<script>
        const bound = fetch.bind(window);
        bound("/start.json");
        document.cookie = "csrf=c%20d"; localStorage.auth = "tok"; sessionStorage.tab = "7";
        async function send() {
          await bound(new Request("/api/a", {method: "POST", headers: {"Content-Type": "text/plain"}, body: "one"}));
          const xhr = new XMLHttpRequest();
          xhr.open("POST", "/api/b"); xhr.setRequestHeader("X-Token", "abc"); xhr.responseType = "json";
          await new Promise((done) => { xhr.onload = done; xhr.send(new URLSearchParams({q: "二"})); });
          const data = new FormData(); data.append("f", new File(["x"], "x.bin"));
          await bound("/api/c", {method: "post", body: data});
          await bound("/api/d", {method: "POST", body: new Uint8Array(3)});
          navigator.sendBeacon("/api/e", "seen");
          const socket = new WebSocket(`ws://${location.host}/live`); socket.close(); socket.send("hello");
          history.pushState(null, "", "/#/sent");
          document.forms[0].submit();
        }
        </script><form action=/thanks><input name=submitted value=1></form><button onclick=send()>Go</button>"""
    )
    async with lesson.showing() as page:
        await page.click("text=Go")
        await page.wait_for_url("**/thanks*")

    sent = {request.url.removeprefix(app.url): request for request in lesson.events("request")}
    assert sent["/start.json"].response.text == '{"token": "early"}'
    assert [(one.via, one.body, one.opaque) for path, one in sent.items() if "api" in path] == [
        ("fetch", "one", False),
        ("xhr", "q=%E4%BA%8C", False),
        ("fetch", [("f", File(name="x.bin", size=1))], False),
        ("fetch", None, True),
        ("beacon", "seen", False),
    ]
    assert (sent["/api/b"].headers, json.loads(sent["/api/b"].response.text)) == ({"x-token": "abc"}, {"id": 43})
    stores = lesson.events("stores")[-1]
    assert (stores.cookies["csrf"], stores.local, stores.session) == ("c%20d", {"auth": "tok"}, {"tab": "7"})
    assert [socket.text for socket in lesson.events("socket")] == ["hello"]
    assert [route.url for route in lesson.events("route")] == [f"{app.url}/#/sent"]
    assert [submit.entries for submit in lesson.events("submit")] == [[("submitted", "1")]]


async def test_what_a_page_does_as_it_leaves_is_not_lost(lesson_in, app):
    app.add("/hop", "<!doctype html><title>Hop</title><script>location.replace('/thanks')</script>")
    lesson = await lesson_in(f"<button onclick=\"({POST})('/api/last', 1); location = '/hop'\">Go</button>")
    async with lesson.showing() as page:
        await page.click("text=Go")
        await page.wait_for_url("**/thanks")

    assert [request.body for request in lesson.events("request")] == ["1"]
    assert [page.title for page in lesson.events("page")] == ["Sample", "Hop", "Thanks"]


async def test_pickers_editors_frames_and_shadow_roots_are_heard_and_a_loaded_record_is_no_edit(lesson_in):
    lesson = await lesson_in(
        f"""<div><label>Owner</label><input type=hidden id=owner value=0>
        <ul role=listbox aria-label=People><li role=option data-value=7
          onpointerdown="owner.value = 7; this.remove()">Ann</ul></div>
        <p><button onclick="for (const id of 'abc') window[id].value = 'loaded'">Open</button>
        <input id=a><input id=b><input id=c>
        <div contenteditable aria-label=Body></div>
        <iframe srcdoc="<label>Inner <input></label>"></iframe>
        <p><x-box><template shadowrootmode=open><label>Shadowed <input></label></template></x-box>
        <form onsubmit="event.preventDefault(); this.reset(); setTimeout(() => ({POST})('/api/x', 1), 20)">
        <input name=task aria-label=Task></form>"""
    )
    async with lesson.showing() as page:
        await page.click("text=Ann")
        await page.click("text=Open")
        await page.get_by_label("Body").press_sequentially("Hi")
        await page.frame_locator("iframe").get_by_label("Inner").fill("in a frame")
        await page.get_by_label("Shadowed").fill("in a root")
        await page.get_by_label("Task").fill("Buy milk")
        await page.keyboard.press("Enter")

    assert {edit.field.label: (edit.field.value, edit.indirect) for edit in lesson.events("edit")} == {
        "Owner": ("7", True),
        "Body": ("Hi", False),
        "Inner": ("in a frame", False),
        "Shadowed": ("in a root", False),
        "Task": ("Buy milk", False),
    }
    choice = lesson.events("click")[0]
    assert (choice.text, choice.label, choice.data) == ("Ann", "People", {"data-value": "7"})
    [submit] = lesson.events("submit")
    assert (submit.prevented, submit.entries) == (True, [("task", "Buy milk")])


async def test_typing_what_a_field_already_holds_is_an_edit(lesson_in):
    lesson = await lesson_in("<label>Quantity <input value=1></label><label>Price <input value=2></label>")
    async with lesson.showing() as page:
        await page.get_by_label("Quantity").select_text()
        await page.keyboard.type("1")
        await page.keyboard.press("Tab")

    assert {label: (field.before, field.value) for label, field in edits(lesson).items()} == {"Quantity": ("1", "1")}


async def test_the_answer_is_not_found_by_the_class_of_a_transition(lesson_in):
    lesson = await lesson_in(
        "<table></table><div class='fade-enter-to hits'><table><tr><td>One</table></div><form><input name=q></form>"
    )
    async with lesson.showing() as page:
        await page.fill("[name=q]", "milk")
        await page.keyboard.press("Enter")
    await lesson.point("td")

    assert lesson.events("pointed")[0].selectors[0] == "div.hits table"


async def test_the_answer_is_not_found_by_a_label_that_names_what_is_on_screen(lesson_in):
    lesson = await lesson_in("<table aria-label='Orders of Acme'><tr><td>One</table><form><input name=q></form>")
    async with lesson.showing() as page:
        await page.fill("[name=q]", "milk")
        await page.keyboard.press("Enter")
    draft = await lesson.point("td")

    assert "table" in json.dumps(draft.adapter) and "Acme" not in json.dumps(draft.adapter)


@pytest.mark.parametrize("row", ["<input type=hidden name=f{}>", "<input hidden name=f{}>"])
async def test_the_search_for_labels_grows_in_step_with_a_form(lesson_in, row):
    rows = "".join(map(row.format, range(500)))
    lesson = await lesson_in(f"<form method=post onsubmit='return false'><div>{rows}</div></form>")
    count = """() => {
        let calls = 0;
        const { matches } = Element.prototype;
        Element.prototype.matches = function (selector) { calls++; return matches.call(this, selector) };
        document.forms[0].requestSubmit();
        return calls }"""
    await lesson.start()
    assert await lesson.page.evaluate(count) < 500 * 50


async def test_text_that_was_typed_before_teach_is_kept_and_recorded(lesson_in):
    lesson = await lesson_in(FORM)
    await lesson.page.fill("[name=title]", "Typed early")
    async with lesson.showing() as page:
        assert await page.input_value("[name=title]") == "Typed early"

    assert [(field.before, field.value) for field in edits(lesson).values()] == [("Old", "Typed early")]


@pytest.mark.parametrize("action", ["/api/page", "/api/page#result", "/api/page?n=1#result"])
async def test_teach_on_the_answer_to_a_post_does_not_send_it_again(lesson_in, app, action):
    lesson = await lesson_in(f"<form method=post action='{action}'><button>Send</button></form>")
    app.add("/api/page", "<title>Got</title>")
    await lesson.page.click("text=Send")
    await eventually(lambda: lesson.tab.document and lesson.tab.document.url.endswith(action), 60)
    async with lesson.showing():
        pass

    assert len(app.posts) == 1
    assert [(page.title, page.url) for page in lesson.events("page")] == [("Got", app.url + action)]


@pytest.mark.parametrize(
    "sending",
    ["method=post action=/session", f"onsubmit=\"event.preventDefault(); ({POST})('/api/session', btoa(btoa(p.value)))"
     ".then(() => { this.remove(); localStorage.kept = JSON.stringify({again: this.p.value}) })\""],
    ids=["by a form", "by a script"],
)  # fmt: skip
async def test_signing_in_is_never_recorded(lesson_in, app, sending):
    task = f"<button onclick=\"({POST})('/api/task', 1)\">Work</button>"
    app.add("/thanks", f"<!doctype html><title>Home</title>{task}")
    lesson = await lesson_in(
        f"<form {sending}><input name=u><input type=password name=p><button>In</button></form>{task}"
    )
    printed = lesson.shell.surface.make_control.printed
    async with lesson.showing() as page:
        await page.fill("[name=u]", "annabel")
        await page.locator("[name=p]").press_sequentially("hunter 2&")
        await page.click("text=In")
        await page.wait_for_selector("form", state="detached")
        await page.click("text=Work")

    assert [request.url for request in lesson.events("request")] == [f"{app.url}/api/task"]
    assert lesson.recording.events[0].kind == "page"
    assert not lesson.events("edit") + lesson.events("submit")
    assert "Signing in is never recorded" in lesson.session.notes[0]
    assert not [line for line in printed if "hunter" in line or "annabel" in line or "YUhW" in line]


async def test_a_password_that_a_task_sets_leaves_the_page_only_as_a_stand_in(lesson_in):
    lesson = await lesson_in(
        f"""<form method=post action=/save oninput="p1.setAttribute('value', p1.value)">
        <input name=user aria-label=User>
        <input type=password name=p1 aria-label=First><input type=password name=p2 aria-label=Again>
        <button type=button onclick="({POST})('/api/plain?try=' + encodeURIComponent(p1.value), [p1.value]);
          ({POST})('/api/hashed', [...p1.value].reverse().join(''))">Check</button><button>Add</button></form>"""
    )
    printed = lesson.shell.surface.make_control.printed
    async with lesson.showing() as page:
        await page.fill("[name=user]", "carol")
        for name in ("p1", "p2"):
            await page.fill(f"[name={name}]", 'swordfish "é"')
        await page.click("text=Check")
        await page.click("text=Add")

    stand_in = edits(lesson)["First"].value
    assert lesson.events("submit")[0].entries == [("user", "carol"), ("p1", stand_in), ("p2", stand_in)]
    assert [(one.body, one.opaque) for one in lesson.events("request")] == [(f'["{stand_in}"]', False), (None, True)]
    assert not [line for line in printed if "swordfish" in line or "hsifdrows" in line]


async def test_the_page_behaves_the_same_and_the_recorder_goes_away_at_done(lesson_in, app):
    strict = {"Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'"}
    app.add("/big.json", json.dumps("x" * (MAX_TEXT + 10)))
    app.add("/watch.js", "faults = []; for (const type of ['error', 'unhandledrejection', 'securitypolicyviolation'])"
            " addEventListener(type, () => faults.push(type))")  # fmt: skip
    lesson = await lesson_in(f"<script src=/watch.js></script>{FORM}", strict)
    await lesson.page.fill("[name=title]", "A draft, so that the page stays")
    before = await lesson.page.evaluate_handle(HOOKED)
    same = f"before => ({HOOKED})().map((one, at) => one === before[at])"
    async with lesson.showing() as page:
        assert not any(await page.evaluate(same, before))
        assert await page.evaluate("fetch('/big.json').then((r) => r.json()).then((t) => t.length)") == MAX_TEXT + 10
        await page.evaluate("void fetch('/gone', {signal: AbortSignal.abort()})")

    assert lesson.events("request")[0].response.cut
    await page.wait_for_function("() => !(Symbol.for('pagewire.recorder') in window)")
    assert all(await page.evaluate(same, before))
    assert await page.evaluate("faults") == ["unhandledrejection"]
    await page.click("text=Save")
    await page.wait_for_url("**/thanks")
    assert not await page.evaluate("Symbol.for('pagewire.recorder') in window")
