"""Tasks whose page sends its own requests."""

import json
import sys

import pytest

from mobile_shell.teach.inference import RecordingError, Refusal, ShowAgain, infer, parse_recording
from tests.teach.inference.replay import replay
from tests.teach.inference.showings import START, TOKEN, Show, drafted, names_of, outcome, tool_of, written

TASK = {"id": 7, "title": "Old title", "done": False, "rank": 1, "notes": None, "tags": [{"id": 4, "name": "home"}]}
OTHER = {"id": 9, "title": "Another", "done": True, "rank": 5, "notes": "Keep", "tags": [], "extra": 1}
LABELS = [{"id": 1, "name": "bug"}, {"id": 2, "name": "idea"}]


def opened(record=TASK):
    return Show().press("Old title").route("/tasks/7").get("/api/tasks/7", record)


def body(draft, arguments, answers=None, page=None):
    [sent] = replay(draft, arguments, answers, page)
    return sent["json"]


def test_the_same_text_in_two_fields_goes_by_their_names():
    show = Show().enter("Title", "same").enter("Notes", "same").press()
    draft = drafted(show.send("POST", "/api/tasks", {"notes": "same", "title": "same"}))
    assert body(draft, {"title": "a", "notes": "b"}) == {"title": "a", "notes": "b"}


def twice(first, second):
    show = Show().enter("标题", first).enter("备注", second).press()
    return show.send("POST", "/api/tasks", {"a": second, "b": first})


@pytest.mark.parametrize(
    ("shows", "says"),
    [([], ["input:备注#1", "input:标题#1"]), ([twice("打印机", "卡纸了")], [])],
    ids=["by answers", "by another showing"],
)
def test_the_same_text_in_two_fields_with_no_telling_names_is_settled(shows, says):
    draft = drafted(*shows, twice("你好世界", "你好世界"), says=says)
    given = {one.name: one.label for one in draft.arguments}
    assert body(draft, given) == {"a": "备注", "b": "标题"}
    assert "你好" not in written(draft)


def test_a_typed_1_is_not_taken_for_the_other_ones():
    record = {"id": 1, "rank": 1, "hours": 4, "owner": 1}
    show = Show().route("/tasks/1").get("/api/tasks/1", record).enter("工时", "1", type="number").press()
    draft = drafted(show.send("PUT", "/api/tasks/1", record | {"hours": 1}))
    other = {"id": 2, "rank": 3, "hours": 4, "owner": 5}
    assert body(draft, dict(zip(names_of(draft), [2, 8], strict=True)), {"/api/tasks/2": other}) == other | {"hours": 8}


def test_a_typed_1_that_the_page_converted_is_asked_about():
    show = Show().enter("Hours", "1").press().send("POST", "/api/entries", {"minutes": 60, "kind": 1})
    assert body(drafted(show, says=["argument", "fixed"]), {"minutes": 5}) == {"minutes": 5, "kind": 1}


def test_a_typo_and_a_refused_attempt_leave_no_trace():
    show = Show().enter("Title", "Tpyo").press().send("POST", "/api/tasks", {"title": "Tpyo"}, {"errors": ["No"]})
    draft = drafted(show.enter("Title", "Typo").press().send("POST", "/api/tasks", {"title": "Typo"}))
    assert tool_of(draft)["steps"] == [{"send": "POST", "path": "/api/tasks", "json": {"title": "{title}"}}]


def test_a_typo_that_was_saved_and_corrected_is_one_step():
    show = opened()
    for title in "Tpyo", "Typo":
        show.enter("Title", title).press().send("PATCH", "/api/tasks/7", {"title": title})
    assert body(drafted(show), {"task_id": 9, "title": "x"}) == {"title": "x"}


def test_polling_analytics_previews_and_autocompletion_are_dropped():
    show = Show().wait(20).send("POST", "/api/sync", {"since": 5}).enter("Text", "Hel").get("/api/words?q=Hel", [])
    show.enter("Text", "Hello").send("POST", "/api/md", {"text": "Hello"}).press("Preview")
    show.send("POST", "/api/preview", {"text": "Hello"}).press().send("POST", "/api/notes", {"text": "Hello"})
    show.send("POST", "/e", {"text": "Hello"}, via="beacon").send("POST", "https://other.example/c", {"t": "Hello"})
    draft = drafted(show.send("POST", "/api/sync", {"since": 6}))
    assert [step["path"] for step in tool_of(draft)["steps"]] == ["/api/notes"]


def test_a_request_of_unknown_use_is_asked_about():
    show = Show().enter("Text", "Hello").press().send("POST", "/api/notes", {"text": "Hello"}).send("POST", "/api/z")
    assert [len(tool_of(drafted(show, says=[said]))["steps"]) for said in ("yes", "no")] == [2, 1]


def test_a_record_that_is_sent_whole_keeps_even_what_the_shown_one_lacked():
    draft = drafted(opened().enter("Title", "New").press().send("PUT", "/api/tasks/7", TASK | {"title": "New"}))
    assert (draft.name, names_of(draft)) == ("edit_task", ["task_id", "title"])
    assert body(draft, {"task_id": 9, "title": "x"}, {"/api/tasks/9": OTHER}) == OTHER | {"title": "x"}


def test_a_record_that_is_sent_in_another_shape_keeps_its_values():
    sent = {"title": "New", "notes": "", "tag_ids": [4], "owner_id": None}
    show = opened(TASK | {"owner": None}).enter("Title", "New").press().send("PUT", "/api/tasks/7", sent)
    other = OTHER | {"tags": LABELS, "owner": {"id": 3}}
    expected = {"title": "x", "notes": "Keep", "tag_ids": [1, 2], "owner_id": 3}
    assert body(drafted(show), {"task_id": 9, "title": "x"}, {"/api/tasks/9": other}) == expected


@pytest.mark.parametrize("path", ["/api/tasks/7", "/api/tasks/update"])
def test_a_blank_in_a_record_that_was_never_read_is_asked_about(path):
    show = Show().enter("Title", "New").press().send("POST", path, {"title": "New", "notes": ""})
    [question] = outcome(show).questions
    assert "“notes”" in question.text and [one.id for one in question.options] == ["argument", "left_out", "fixed"]


def test_a_records_own_method_and_next_address_are_kept():
    held = {"id": 7, "title": "Old title", "method": "cash", "next": "/a"}
    sent = {"title": "New", "method": "cash", "next": "/a"}
    draft = drafted(opened(held).enter("Title", "New").press().send("PUT", "/api/tasks/7", sent))
    other = {"title": "x", "method": "card", "next": "/b"}
    assert body(draft, {"task_id": 9, "title": "x"}, {"/api/tasks/9": other}) == other


@pytest.mark.parametrize(("id", "listed"), [("kqzpw4xyfab", []), ("kqzpwxyfab", [{"id": "kqzpwxyfab"}])])
def test_an_id_that_looks_like_a_word_is_asked_about(id, listed):
    show = Show().get("/api/tasks", listed).enter("Title", "New").press()
    assert id not in written(drafted(show.send("PATCH", f"/api/tasks/{id}", {"title": "New"}), says=["argument"]))


def test_a_short_word_inside_a_filter_is_an_argument_beside_a_socket_for_news():
    show = Show().enter("Find", "VPN").enter("In", "Office").add("socket")
    draft = drafted(show.get("/api/tasks?where=title~'VPN'&in=Office", []))
    assert tool_of(draft)["steps"][0]["query"] == {"where": "title~'{find}'", "in": "{in}"}


def test_a_record_from_a_list_is_found_by_its_id():
    show = Show().get("/api/tasks", [OTHER, TASK]).press("Edit").enter("Title", "New").press()
    draft = drafted(show.send("PUT", "/api/tasks/7", TASK | {"title": "New"}))
    assert body(draft, {"task_id": 9, "title": "x"}, {"/api/tasks": [TASK, OTHER]}) == OTHER | {"title": "x"}


def test_what_found_a_record_does_not_become_its_new_value():
    show = Show().enter("Title", "Old title").get("/api/tasks?title=Old+title", [TASK]).press("Old title")
    show.route("/tasks/7").get("/api/tasks/7", TASK).enter("Notes", "Soon").press()
    assert names_of(drafted(show.send("PUT", "/api/tasks/7", TASK | {"notes": "Soon"}))) == ["task_id", "notes"]


def test_a_new_record_takes_nothing_from_the_one_that_it_is_in():
    show = Show().route("/projects/7").get("/api/projects/7", {"id": 7, "title": "Home", "notes": ""})
    show.enter("Title", "New").press().send("POST", "/api/projects/7/tasks", {"title": "New", "notes": ""})
    assert body(drafted(show), {"project_id": 2, "title": "x"}) == {"title": "x", "notes": ""}


def test_a_label_is_looked_up_with_the_search_that_found_it():
    show = Show().enter("Label", "id").get("/api/labels?q=id", LABELS[1:]).press("idea", role="option")
    draft = drafted(show.press().send("POST", "/api/tasks", {"label_id": 2}))
    assert tool_of(draft)["steps"][0]["query"] == {"q": "{label}"}
    assert body(draft, {"label": "bug"}, {"/api/labels": LABELS}) == {"label_id": 1}


def test_an_id_comes_from_the_step_that_made_it():
    show = Show().route("/projects/1").enter("Title", "New").press()
    show.send("POST", "/api/projects/1/tasks", {"title": "New"}, {"id": 1, "project_id": 1}).enter("Text", "Hello")
    draft = drafted(show.press().send("POST", "/api/projects/1/tasks/1/comments", {"text": "Hello"}))
    sent = replay(draft, {"project_id": 3, "title": "a", "text": "b"}, {"/api/projects/3/tasks": {"id": 55}})
    assert sent[0]["expect"] == [{"json": "/id"}]
    assert sent[1]["path"] == "/api/projects/3/tasks/55/comments"


def test_tokens_times_nonces_and_the_user_are_made_or_read_afresh():
    stored = json.dumps({"jwt": TOKEN, "user": {"id": 4821}})
    key = "0f8fad5b-d9cb-469f-a165-70867728950e"
    sent = {"text": "Hello", "author_id": 4821, "created_at": "2030-01-15T09:30:00.300Z", "requestId": key}
    headers = {"authorization": f"Bearer {TOKEN}", "idempotency-key": key, "traceparent": "00-1-2-01"}
    show = Show(local={"auth": stored}).enter("Text", "Hello").press().send("POST", "/notes", sent, headers=headers)
    [made] = replay(drafted(show), {"text": "x"}, page={"auth": {"jwt": "other", "user": {"id": 5}}})
    fresh = made["json"]["requestId"]
    assert fresh != key and made["headers"] == {"authorization": "Bearer other", "idempotency-key": fresh}
    assert made["json"] == {"text": "x", "author_id": 5, "created_at": "2031-06-07T08:09:10.000Z", "requestId": fresh}


@pytest.mark.parametrize(
    ("sent", "reading"),
    [
        ("25.03.2030", {"value": "{due}", "date": "DD.MM.YYYY"}),
        ("Mar 25, 2030", {"value": "{due}", "date": "MMM D, YYYY"}),
        (
            "2030-03-24T16:00:00.000Z",
            {"value": "{due}T00:00:00.000", "date": "YYYY-MM-DD[T]HH:mm:ss.SSS[Z]", "utc": True},
        ),
        (1900627200000, {"value": "{due}T00:00:00Z", "date": "x", "as": "number"}),
    ],
)
def test_a_date_is_written_as_the_page_wrote_it(sent, reading):
    show = Show(zone=480).enter("Due", "2030-03-25", type="date").press().send("POST", "/api/tasks", {"due": sent})
    assert list(tool_of(drafted(show))["values"].values()) == [reading]


def noted(text, **more):
    return Show().enter("Text", text).press().send("POST", "/api/notes", {"text": text} | more)


def test_what_nothing_explains_is_asked_about():
    show = noted("Hello", kind="memo")
    assert not outcome(show).ready
    assert body(drafted(show, says=["fixed"]), {"text": "x"}) == {"text": "x", "kind": "memo"}
    assert body(drafted(show, says=["argument"]), {"text": "x", "kind": "y"}) == {"text": "x", "kind": "y"}


def test_a_second_showing_settles_all_but_who_the_person_is():
    first, second = noted("Hello", kind="memo", size=3, user_id=4), noted("Again", kind="memo", size=5, user_id=4)
    assert names_of(drafted(first, second, says=["argument"])) == ["user_id", "text", "size"]


def test_graphql_has_its_values_in_variables():
    read = {"query": "query T($id: ID!) { task(id: $id) { id title rank } }", "variables": {"id": "7"}}
    text = "mutation U($input: In!) { update(input: $input) { id } }"
    show = Show().route("/tasks/7").send("POST", "/graphql", read, {"data": {"task": TASK | {"id": "7"}}})
    sent = {"operationName": "U", "query": text, "variables": {"input": {"id": "7", "title": "New", "rank": 1}}}
    draft = drafted(show.enter("Title", "New").press().send("POST", "/graphql", sent))
    found = body(draft, {"task_id": 9, "title": "x"}, {"/graphql": {"data": {"task": OTHER | {"id": "9"}}}})
    assert found == sent | {"variables": {"input": {"id": "9", "title": "x", "rank": 5}}}


def test_a_search_returns_the_list_that_was_pointed_at():
    found = {"total": 1, "hits": {"rows": [{"name": "Acme Ltd"}]}}
    show = Show().enter("Find", "Ac").get("/api/firms?q=Ac%25&limit=20", found).enter("Find", "Acme")
    show.get("/api/firms?q=Acme%25&limit=20", found).wait(30).get("/api/news", {"items": ["x" * 500]})
    assert outcome(show).wants_pointing
    draft = drafted(show.add("pointed", html="<table><tr><td>Acme Ltd</td></tr></table>"))
    assert draft.read_only and tool_of(draft)["result"] == {"json": "/hits/rows"}
    assert tool_of(draft)["steps"] == [{"send": "GET", "path": "/api/firms", "query": {"q": "{find}%", "limit": "20"}}]


@pytest.mark.parametrize(("button", "path"), [("Go", "/api/search"), ("查询", "/api/firms/page")])
def test_a_search_by_post_only_reads_if_the_person_says_so(button, path):
    show = Show().enter("Firm", "Acme").press(button).send("POST", path, {"q": "Acme"}, [{"name": "Acme"}])
    assert [drafted(show, says=[said]).read_only for said in ("reads", "writes")] == [True, False]


def test_a_link_that_acts_is_a_write():
    show = Show().press("Archive", href="https://app.example/tasks/7/archive").page("/tasks", redirected=True)
    draft = drafted(show)
    assert tool_of(draft)["steps"] == [{"get": "/tasks/{task_id}/archive", "writes": True}] and not draft.read_only


def typed():
    return Show().enter("Text", "Hello").press()


@pytest.mark.parametrize(
    ("show", "kind", "reason"),
    [
        (noted("Hello", sig="9f86d081884c7d659a2feaa0c55ad015"), Refusal, "signs"),
        (typed().send("POST", "/a", {"text": "Hello"}, headers={"x-signature": "9f86d081884c7d65"}), Refusal, "signs"),
        (noted("Hello", token=TOKEN), Refusal, "token"),
        (typed().add("socket", text='["say","Hello"]'), Refusal, "WebSocket"),
        (typed().send("POST", "/a", opaque=True), Refusal, "bytes"),
        (typed().send("POST", "https://other.example/a", {"text": "Hello"}), Refusal, "other.example"),
        (typed().send("POST", "/graphql", {"query": 'mutation { add(text: "Hello") }'}), Refusal, "query"),
        (typed(), Refusal, "sent nothing"),
        (opened().press().send("PUT", "/api/tasks/7", TASK | {"tags": LABELS}), Refusal, "whole list"),
        (typed().send("POST", "/a", {"text": "Hello"}, status=422), ShowAgain, "refused"),
        (typed().send("PUT", "/api/tasks/7", {"text": "Hello", "notes": "", "rank": 2}), ShowAgain, "reload"),
        (Show(), ShowAgain, "Nothing"),
    ],
)
def test_what_cannot_be_replayed_is_told_with_its_reason(show, kind, reason):
    found = outcome(show)
    assert isinstance(found, kind) and reason in found.reason and found.reason.chinese != found.reason


def test_a_password_that_the_task_sets_is_one_argument_with_no_example():
    secret = "pagewirepassword1x"
    show = Show().enter("Password", secret, type="password").enter("Again", secret, type="password").press()
    draft = drafted(show.send("POST", "/api/users", {"password": secret, "again": secret}))
    assert body(draft, {"password": "x"}) == {"password": "x", "again": "x"} and draft.arguments[0].shown is None


def test_a_faulty_recording_is_named_by_its_place_and_not_quoted():
    with pytest.raises(RecordingError, match=r"request\.headers") as raised:
        parse_recording([{"kind": "request", "at": START, "url": "/", "headers": TOKEN}])
    assert TOKEN not in str(raised.value)


def test_work_grows_in_step_with_the_recording():
    def calls(count):
        show = opened()
        for number in range(count):
            show.enter("Title", f"New {number}").get(f"/api/words?q={number}", [{"id": number, "name": f"W{number}"}])
            show.press("More").send("POST", "/api/ping", {"n": number})
        recording = show.send("PUT", "/api/tasks/7", TASK | {"title": f"New {count - 1}"}).recording
        counted = iter(range(sys.maxsize))
        sys.setprofile(lambda *_: next(counted))
        try:
            assert infer([recording]).ready
        finally:
            sys.setprofile(None)
        return next(counted)

    assert calls(400) < 4.4 * calls(100)
