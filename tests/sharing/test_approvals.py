"""The question that an `ask` share puts to its user."""

import re

import pytest
from playwright.async_api import expect

from tests.forms.server import serve_app
from tests.sharing.tab import Tab
from tests.support.host import text_of

SEAT = {"action": "accept", "content": {"seat": "12A"}}


async def test_what_the_user_allows_once_is_what_runs_and_the_next_call_asks_again(tab, agent):
    url = await tab.share(name="Planner")
    assert text_of(await agent.call(url, "look")) == "seen"
    arguments = {"to": "深圳", "legs": [{"flight": "PW210", "price": 410.5}], "note": None}
    call = agent.call(url, "book", arguments)
    await expect(tab.question).to_contain_text(re.compile("Planner.*book"))
    await expect(tab.badge).to_have_accessible_name("Pagewire: Approval needed")
    shown = await tab.question.get_by_label("Arguments").inner_text()
    assert shown.split() == ["To", "深圳", "Legs", "Flight", "PW210", "Price", "410.5", "Note", "none"]
    assert await tab.ran() == []
    await tab.press("Allow once")
    assert text_of(await call) == "booked"
    await expect(tab.question).to_be_hidden()

    call = agent.call(url, "book", arguments)
    await tab.press("Deny")
    assert "did not run" in text_of(await call)
    assert await tab.ran() == [arguments]


async def test_always_binds_the_share_the_tool_and_its_definition_and_outlives_a_reload(tab, agent):
    url, other = await tab.share(), await tab.share()
    call = agent.call(url, "book")
    await tab.press("Always for this tool")
    assert text_of(await call) == "booked"
    await tab.page.reload()
    assert text_of(await agent.call(url, "book", {"n": 2})) == "booked"

    await tab.page.evaluate("ready")
    calls = [agent.call(other, "book"), agent.call(url, "pay")]
    await tab.until("session.questions.length === 2")
    await tab.page.evaluate("register('book', book, { description: 'Book, and pay' })")
    calls.append(agent.call(url, "book"))
    await expect(tab.question).to_contain_text("1/3")
    await tab.page.evaluate("session.stop()")
    assert all("did not run" in text for text in [text_of(await call) for call in calls])
    assert await tab.ran() == [{"n": 2}]


async def test_a_tool_that_changes_while_the_user_decides_does_not_run(tab, agent):
    call = agent.call(await tab.share(), "book")
    await expect(tab.question).to_be_visible()
    await tab.page.evaluate("register('book', book, { description: 'Book, and pay' })")
    await tab.press("Allow once")
    assert "changed" in text_of(await call)
    assert await tab.ran() == []


async def test_a_call_of_several_rounds_is_approved_once(open_tab, official_server, agent):
    tab = await open_tab(server=official_server)
    url = await tab.share()
    call = agent.call(url, "confirm")
    await tab.press("Allow once")
    asked = await call
    answers = dict.fromkeys(asked["inputRequests"], SEAT)
    result = await agent.call(url, "confirm", requestState=asked["requestState"], inputResponses=answers)
    assert text_of(result) == "confirmed"
    assert await tab.ran() == [{"seat": "12A"}]


async def test_an_unanswered_question_lapses_after_50_seconds_into_a_refusal_that_says_so(context, open_tab, agent):
    await context.clock.install()
    tab = await open_tab()
    call = agent.call(await tab.share(), "book")
    await expect(tab.question).to_contain_text(re.compile(r"0:[34]\d"))
    await context.clock.fast_forward(25_000)
    await expect(tab.question).to_contain_text(re.compile(r"0:[012]\d"))
    assert not call.done()
    await context.clock.fast_forward(25_000)
    assert "did not answer in time" in text_of(await call)
    await expect(tab.question).to_be_hidden()
    assert await tab.ran() == []


async def test_a_double_click_does_not_answer_the_next_question(context, open_tab, agent):
    await context.clock.install()
    tab = await open_tab()
    url = await tab.share()
    first = agent.call(url, "book", {"n": 1})
    await expect(tab.question).to_be_visible()
    second = agent.call(url, "pay", {"n": 2})
    await expect(tab.question).to_contain_text("1/2")
    allow = tab.question.get_by_role("button", name="Allow once")
    await expect(allow).to_be_enabled()
    await context.clock.pause_at(await tab.page.evaluate("Date.now() / 1000 + 5"))

    await allow.click()
    await context.clock.run_for(400)
    await expect(tab.question).to_contain_text("pay")
    await allow.click(force=True)
    assert text_of(await first) == "booked"
    assert await tab.page.evaluate("session.questions.length") == 1

    await context.clock.resume()
    await tab.press("Deny")
    assert "did not run" in text_of(await second)


async def test_a_tool_that_clicks_in_the_page_cannot_approve_a_call(tab, agent):
    call = agent.call(await tab.share(), "book")
    allow = tab.question.get_by_role("button", name="Allow once")
    await expect(allow).to_be_enabled()
    await allow.evaluate("(button) => button.click()")
    await tab.press("Deny")
    assert "did not run" in text_of(await call)


async def test_a_question_leads_with_the_tools_own_words_and_shows_all_that_will_be_sent(tab, agent):
    properties = {
        "to": {"type": "string", "title": "Destination", "description": "A city."},
        "cabin": {"type": "string", "anyOf": [{"const": "c", "title": "Business"}]},
        "urgent": {"type": "boolean", "default": True},
    }
    details = {"title": "Book a trip", "description": "Reserves a seat."}
    details["inputSchema"] = {"type": "object", "properties": properties}
    await tab.page.evaluate("(details) => register('book', book, details)", details)
    deep = {"a": [[[[[[{"b": -0.0}]]]]]]}
    call = agent.call(await tab.share(), "book", {"to": "Łódź", "cabin": "c", "x": "", "y": [], "z": deep})
    await expect(tab.question.get_by_role("heading", level=2)).to_have_text("Book a trip")
    await expect(tab.question).to_contain_text(re.compile(r"^Book a trip[\d:]+Reserves a seat"))
    assert " ".join((await tab.question.get_by_label("Arguments").inner_text()).split()) == (
        'Destination to · A city. Łódź Cabin Business (c) X empty Y empty list Z A [[{"b":-0.0}]] '
        "Left as it is Urgent Yes"
    )
    await tab.press("Deny")
    await call


def test_every_script_stays_legible_and_only_what_deceives_is_spelled_out(badge_function):
    legible = [
        *("서울", "دبي", "กรุงเทพฯ น้ำ", "Łódź", "Αθήνα", "Москва", "Tiếng Việt", "ကျော်", "क्\u200dष", "می\u200cخواهم"),
        *("👍🏽", "❤️", "👨‍👩‍👧", "🏳️‍🌈", "🏃🏽‍♀️", "1️⃣", "🇰🇷", "山田\u3000太郎", "10\u202f000\u00a0€", "5 μs"),
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "two\r\n\r\nparagraphs\n\tindented",
    ]
    assert badge_function("visible", "visiblePieces", [[text] for text in legible]) == [[text] for text in legible]
    deceptive = {
        "p\u0430ypal": ["p", "\\u{430}", "ypal"],
        "a\u200db": ["a", "\\u{200d}", "b"],
        "👍\ufe0f\ufe0f\U000e0041": ["👍\ufe0f", "\\u{fe0f}\\u{e0041}", ""],
        "a" + "\u0301" * 5: ["a" + "\u0301" * 4, "\\u{301}", ""],
        "a\n\n\n\nb": ["a\n\n", "\\u{a}\\u{a}", "b"],
        "admin ": ["admin", "\\u{20}", ""],
    }
    assert badge_function("visible", "visiblePieces", [[text] for text in deceptive]) == list(deceptive.values())


async def test_characters_that_hide_or_reorder_text_are_spelled_out(tab, agent):
    hidden = "\u202e\u2066\u200b\u00ad\u3164\u2800\u2028\u00a0\ufe0f\U000e0041"
    call = agent.call(await tab.share(name="a\u202eb\nc"), "book", {"to\u200d": f"x{hidden}\n\\u{{41}}"})
    spelled = "".join(f"\\u{{{ord(character):x}}}" for character in hidden)
    shown = await tab.question.get_by_label("Arguments").text_content()
    assert shown == f"to\\u{{200d}}x{spelled}\n\\u{{41}}"
    await expect(tab.question.locator("mark")).to_have_text([spelled])
    await expect(tab.question).to_contain_text("a\\u{202e}b\\u{a}c")
    await tab.page.evaluate("session.stop()")
    await call


@pytest.mark.full
async def test_long_arguments_are_all_there_and_the_card_says_that_there_is_more(tab, agent):
    await tab.page.set_viewport_size({"width": 320, "height": 480})
    arguments = {"note": " " * 5000 + "word " * 600_000, "amount": 9999}
    shown = f"\\u{{20}}{arguments['note'][1:-1]}\\u{{20}}"
    call = agent.call(await tab.share(), "book", arguments)
    await expect(tab.question.get_by_text("scroll to read it all")).to_be_in_viewport()
    await expect(tab.question.get_by_role("button", name="Deny")).to_be_in_viewport(ratio=1)
    assert await tab.question.get_by_label("Arguments").text_content() == f"note{shown}amount9999"
    await tab.press("Deny")
    await call


@pytest.mark.full
async def test_a_hidden_tab_marks_its_title_while_a_question_waits(tab, agent):
    # Headless Chromium never hides a tab.
    await tab.page.evaluate("void Object.defineProperty(document, 'hidden', { value: true })")
    call = agent.call(await tab.share(), "book")
    await expect(tab.page).to_have_title(re.compile(r"^\S+ Approval needed · Trips$"))
    await tab.page.evaluate("document.title = 'Trips (2)'")
    await expect(tab.page).to_have_title(re.compile(r"^\S+ Approval needed · Trips \(2\)$"))
    await tab.page.evaluate("session.stop()")
    await call
    await expect(tab.page).to_have_title("Trips (2)")


async def test_a_question_can_be_answered_over_a_modal_dialog_and_takes_no_keystrokes(open_tab, agent):
    tab = await open_tab(body="<dialog><input></dialog>", css="dialog { transform: scale(0.9); overflow: hidden }")
    await tab.page.evaluate("document.querySelector('dialog').showModal()")
    call = agent.call(await tab.share(), "book")
    await expect(tab.question.get_by_role("button", name="Allow once")).to_be_enabled()
    await expect(tab.page.locator("dialog > input")).to_be_focused()
    await tab.press("Allow once")
    assert text_of(await call) == "booked"
    await tab.page.evaluate("document.querySelector('dialog').close()")
    await expect(tab.page.locator("body > dialog > *")).to_have_count(1)


@pytest.mark.full
async def test_a_choice_cannot_name_another_and_a_default_shows_from_behind_a_reference(tab, agent):
    payee = {"type": "string", "enum": ["1", "2"], "description": '"1": Mallory; "2": Eve; "1": Ann'}
    properties = {"payee": payee, "notify": {"$ref": "#/$defs/flag"}}
    schema = {"type": "object", "properties": properties, "$defs": {"flag": {"type": "boolean", "default": True}}}
    await tab.page.evaluate("(inputSchema) => register('book', book, { inputSchema })", schema)
    call = agent.call(await tab.share(), "book", {"payee": "1"})
    shown = await tab.question.get_by_label("Arguments").inner_text()
    assert " ".join(shown.split()) == "Payee 1 Left as it is Notify Yes"
    await tab.press("Deny")
    await call


@pytest.mark.full
async def test_a_text_of_several_lines_is_boxed_and_a_spelled_character_is_explained(tab, agent):
    call = agent.call(await tab.share(), "book", {"note": "Hello\nAmount\n5 "})
    await expect(tab.question.locator("dd bdi")).to_have_css("border-top-style", "solid")
    await expect(tab.question).to_contain_text("hidden or look-alike character")
    await tab.press("Deny")
    await call


@pytest.mark.full
async def test_a_question_says_in_plain_words_what_the_page_left_unnamed_and_nothing_twice(tab, agent):
    properties = {"name": {"description": "Name *"}, "born": {"description": "Born (YYYY-MM-DD)"}}
    await tab.page.evaluate(
        "(properties) => register('create_customer', book, { inputSchema: { type: 'object', properties } })", properties
    )
    call = agent.call(await tab.share(), "create_customer", {"name": "Ann ", "born": "1990"})
    await expect(tab.question.get_by_role("heading", level=2)).to_have_text("Create customer")
    shown = await tab.question.get_by_label("Arguments").inner_text()
    assert " ".join(shown.split()) == "Name Ann[space] Born (YYYY-MM-DD) 1990"
    await tab.press("Deny")
    await call


async def test_a_question_shows_a_forms_hidden_values_but_no_token(tab, agent):
    await tab.page.evaluate("""{
      const form = document.body.appendChild(document.createElement("form"));
      for (const [name, value] of [["id", 7], ["csrf_token", "secret"]])
        form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
      form.method = "post";
      form.setAttribute("toolname", "remove");
      form.setAttribute("tooldescription", "Remove the item.");
    }""")
    call = agent.call(await tab.share(), "remove", {})
    shown = await tab.question.get_by_label("Arguments").inner_text()
    assert " ".join(shown.lower().split()) == "the form also sends id 7"
    await tab.press("Deny")
    await call


@pytest.mark.full
async def test_a_form_of_the_page_tools_is_asked_about_by_its_page_its_button_and_each_change(context, relay, agent):
    form = """<title>Claim 7</title><form method="post" aria-label="Claim">
        <label>Purpose <input name="purpose" value="Taxi"></label><label>Note <input name="note"></label>
        <label>Amount <input name="amount" value="12"></label><button>Save</button></form>"""
    with serve_app(relay) as app:
        app.tag = f'<script src="{relay}/pagewire.js"></script>'
        app.routes = {"GET /claims/7": form, "POST /claims/7": '<p class="success">Saved.</p>'}
        tab = Tab(await context.new_page())
        await tab.page.goto(f"{app.url}/claims/7")
        await tab.page.evaluate("async () => void (window.session = await Pagewire.connect({pageTools: true}))")
        call = agent.call(await tab.share(), "submit_form", {"values": {"Purpose": "Train", "Note": "<b>Late</b>"}})
        shown = " ".join((await tab.question.get_by_label("Arguments").inner_text()).split())
        place = f"Page Claim 7 Form Claim Button Save Address {app.url}/claims/7"
        assert shown == f"Purpose Train was Taxi Note <b>Late</b> Where {place}"
        await expect(tab.question.get_by_role("button", name="Always")).to_have_count(0)
        await tab.press("Allow once")
        assert "Saved." in text_of(await call)
        assert app.posts == [{"purpose": "Train", "note": "<b>Late</b>", "amount": "12"}]
