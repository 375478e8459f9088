"""Showings that invite a guess. A tool must not keep the shown record, a typed value or a credential unasked."""

import pytest

from mobile_shell.teach.inference import Refusal, ShowAgain, infer
from mobile_shell.teach.inference import showing as indexed
from tests.teach.inference.replay import replay
from tests.teach.inference.showings import ORIGIN, TOKEN, Show, drafted, field, outcome, tool_of, written

PERSON = {"login": "kim", "city": "Ely", "age": 4}


def in_a_form(path):
    form = '<form method="post"><input name="login" value="kim"><input name="city" value="Ely"></form>'
    show = Show("/people").follow("Edit", path, form).enter("City", "York", "city")
    return show.submit([field("login", "kim"), field("city", "York", "City")]).page("/people", redirected=True)


def by_script(read, write):
    show = Show().press("Edit").get(read, PERSON).enter("City", "York").press()
    return show.send("PUT", write, PERSON | {"city": "York"})


@pytest.mark.parametrize(
    ("show", "name"),
    [
        (in_a_form("/edit?user=kim"), "kim"),
        (in_a_form("/edit?p=4711"), "4711"),
        (in_a_form("/edit?key=HR-7"), "HR-7"),
        (in_a_form("/people/kim"), "kim"),
        (in_a_form("/people/k.lee/edit"), "k.lee"),
        (in_a_form("/users/lee/edit"), "lee"),
        (by_script("/api/people/kim", "/api/people/kim"), "kim"),
        (by_script("/api/person?login=kim", "/api/person"), "kim"),
        (Show().press("Delete").send("DELETE", "/api/users/kim"), "kim"),
    ],
)
def test_a_record_that_is_opened_by_a_name_is_asked_about(show, name):
    assert name not in written(drafted(show, says=["argument"]))


def test_one_value_typed_in_two_rows_is_asked_about_for_each():
    show = Show().enter("Qty", "1", key="a").enter("Qty", "1", key="b").press()
    show.send("POST", "/api/orders", {"lines": [{"qty": 1}, {"qty": 1}]})
    draft = drafted(show, says=["input:Qty#1", "input:Qty#2"])
    assert replay(draft, {"qty": 3, "qty_2": 4})[0]["json"] == {"lines": [{"qty": 3}, {"qty": 4}]}
    first, second = draft.questions
    assert first.text != second.text and len({one.label for one in first.options}) == len(first.options)


def test_two_values_that_the_agent_gives_are_not_one_because_they_were_alike():
    show = Show().press().send("POST", "/api/trips", {"from": {"city": "Rome"}, "to": {"city": "Rome"}})
    [sent] = replay(drafted(show, says=["argument"]), {"city": "Ely", "city_2": "York"})
    assert sent["json"] == {"from": {"city": "Ely"}, "to": {"city": "York"}}


def drafted_and_read():
    show = Show().route("/p/1").enter("Text", "Hello").press()
    show.send("POST", "/api/drafts", {"text": "Hello"}, {"id": TOKEN}).get(f"/api/drafts/{TOKEN}", {"a": "Saved it"})
    return show.add("pointed", html="<p>Saved it</p>")


@pytest.mark.parametrize(
    "show",
    [
        Show().enter("Title", "Hello").press().get("/api/save?title=Hello", {"ok": True}),
        Show().enter("Title", "Hello", "t").submit([field("t", "Hello")], "/n", "get").page("/", redirected=True),
        Show("/tasks").follow("Approve", "/tasks/7/approve", "<p>Approved</p>"),
        Show("/tasks").press("Bump", href=f"{ORIGIN}/tasks/7/bump").page("/tasks", redirected=True),
        drafted_and_read(),
    ],
)
def test_a_step_that_may_act_only_reads_if_the_person_says_so(show):
    assert [drafted(show, says=[said]).read_only for said in ("reads", "writes")] == [True, False]


def test_a_text_that_begins_like_graphql_is_no_read():
    draft = drafted(Show().enter("Query", "query plans").press().send("POST", "/api/saved", {"query": "query plans"}))
    assert not draft.read_only and "plans" not in written(draft)


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("Acme Ltd", "?filter=name:acme+ltd"),
        ("Acme", "?filter=QWNtZQ=="),
        ("Åcme Ltd", "?filter=acme-ltd"),
        ("北京", "?filter=%5Cu5317%5Cu4eac"),
        ("Acme", "/acme"),
    ],
)
def test_typed_text_in_another_spelling_is_never_kept_in_a_search(typed, address):
    draft = outcome(Show().enter("Find", typed).get(f"/api/firms{address}", []))
    [step] = tool_of(draft)["steps"]
    assert step.get("query", step["path"]) in ({"filter": "{filter}"}, "/api/firms/{firm}")
    assert "fixed" not in [option.id for question in draft.questions for option in question.options]


def test_typed_text_in_another_spelling_is_never_kept_in_a_write():
    show = Show().enter("Title", "Big News").press().send("POST", "/api/posts", {"title": "Big News", "at": "big-news"})
    assert "big" not in written(drafted(show))


@pytest.mark.parametrize(("typed", "selector"), [("acme ltd", "ul.for-acme-ltd"), ("北京", "#北京")])
def test_typed_text_in_another_spelling_is_never_kept_in_a_selector(typed, selector):
    show = Show().enter("Search", typed, "q").submit([field("q", typed)], "/firms", "get").page("/firms", "<ul>A</ul>")
    assert tool_of(drafted(show.add("pointed", selectors=[selector, "ul"])))["result"]["select"] == "ul"


def test_a_credential_that_reads_like_words_is_not_kept():
    show = Show(local={"k": "let-me-in-now"}).enter("Find", "Acme")
    show.get("/api/firms?q=Acme&key=let-me-in-now", [], headers={"x-auth": "open-sesame"})
    tool = written(drafted(show, says=["localStorage:k"]))
    assert "let-me" not in tool and "sesame" not in tool


def test_a_day_that_the_page_adds_to_a_search_is_asked_about():
    show = Show().enter("Find", "Acme").get("/api/visits?q=Acme&day=2030-01-15", [])
    assert "2030" not in written(drafted(show, says=["now"]))


@pytest.mark.parametrize(
    "show", [Show(local={"selected": TOKEN}), Show().get("/api/recent", {"last": {"id": TOKEN}})], ids=["kept", "told"]
)
def test_a_tool_does_not_act_on_whichever_record_was_open_last(show):
    draft = drafted(show.press("Delete").send("POST", "/api/remove", {"item": TOKEN}), says=["argument"])
    assert replay(draft, {"item": "x"})[0]["json"] == {"item": "x"}


def test_a_header_that_names_the_open_record_names_the_agents():
    headers = {"x-task-id": "7"}
    show = Show().route("/tasks/7").get("/api/notes", [], headers=headers).enter("Text", "Hello").press()
    draft = drafted(show.send("POST", "/api/notes", {"text": "Hello"}, headers=headers))
    assert replay(draft, {"task_id": 9, "text": "x"})[0]["headers"] == {"x-task-id": 9}


def test_text_that_was_added_to_does_not_bring_the_shown_records_text_along():
    show = Show().route("/tasks/7").get("/api/tasks/7", {"id": 7, "log": "Called"}).enter("Add", "Paid up").press()
    [question] = outcome(show.send("PUT", "/api/tasks/7", {"id": 7, "log": "Called, Paid up"})).questions
    assert [option.id for option in question.options] == ["argument", "keep"]


def booked(time, type):
    show = Show().enter("Day", "2030-03-25", type="date").enter("Time", time, type=type).press()
    return show.send("POST", "/api/visits", {"start": "2030-03-25T14:30:00"})


def test_a_day_and_a_time_that_are_sent_as_one_are_both_arguments():
    [sent] = replay(drafted(booked("14:30", "time")), {"day": "2031-01-02", "time": "08:05"})
    assert sent["json"] == {"start": "2031-01-02T08:05:00"}


def test_a_time_of_day_that_nothing_explains_is_asked_about():
    [sent] = replay(drafted(booked("2:30 PM", "text"), says=["argument"]), {"start": "2031-01-02T08:05:00"})
    assert sent["json"] == {"start": "2031-01-02T08:05:00"}


def test_the_agent_is_told_that_the_page_sends_capitals():
    draft = drafted(Show().enter("Code", "ab-1").press().send("POST", "/api/parts", {"code": "AB-1"}))
    assert draft.arguments[0].description == "In upper case."


def test_a_blank_beside_a_text_that_was_replaced_is_asked_about():
    show = Show().route("/tasks/7").enter("Title", "Hello", before="Old title").press()
    show.send("POST", "/api/tasks/7/settings", {"title": "Hello", "notes": ""})
    assert tool_of(drafted(show, says=["left_out"]))["steps"][0]["json"] == {"title": "{title}"}


def test_a_path_starts_from_the_apps_own_origin_wherever_the_task_began():
    show = Show().enter("Text", "Hello").press().send("POST", "/notes", {"text": "Hello"})
    draft = infer([show.recording], origins=["https://home.example", ORIGIN])
    assert tool_of(draft)["steps"][0]["path"] == f"{ORIGIN}/notes"


def in_a_row(control, sent):
    show = Show("/orders", f'<form method="post"><table><tr><td>{control}</td></tr></table></form>')
    return show.add("edit", field=sent).submit([sent]).page("/orders", redirected=True)


def test_a_tool_that_keeps_to_one_row_says_so():
    [note] = drafted(in_a_row('<input name="qty[5021]" value="2">', field("qty[5021]", "3", "Qty"))).notes
    assert "always changes the row" in note


def many_writes(count):
    show = Show()
    for number in range(count):
        show.press().send("POST", f"/api/tasks/{number}/z")
    return show


@pytest.mark.parametrize(
    ("show", "kind", "reason"),
    [
        (Show().route("/tasks/52").press().send("POST", "/api/save", {"52": {"done": False}}), Refusal, "field's name"),
        (in_a_row('<input type="checkbox" name="n" value="5">', field("n", True, type="checkbox")), ShowAgain, "row"),
        (Show().press().send("POST", "/a", {f"k{n}": f"v{n}" for n in range(41)}), Refusal, "than 40 values"),
        (Show().press().send("POST", "/a", {f"k{n}": "" for n in range(2001)}), Refusal, "than 2,000 values"),
        (many_writes(71), Refusal, "30 steps"),
    ],
)
def test_what_would_keep_the_shown_record_or_is_too_large_makes_no_tool(show, kind, reason):
    found = outcome(show)
    assert isinstance(found, kind) and reason in found.reason


def test_only_so_much_of_the_earlier_pages_is_searched():
    show = Show()
    for number in range(8):
        show.follow("Next", f"/list?page={number}", "x" * 900_000)
    showing = indexed.Showing(show.send("POST", "/a").recording)
    showing.reads.update(showing.exchanges[:-1])
    assert [one.url[-1] for one in showing.sources(showing.exchanges[-1])] == list("7654/")
