"""Tasks done in forms that the server wrote."""

from mobile_shell.teach.inference import ShowAgain
from tests.teach.inference.showings import ORIGIN, TOKEN, Show, drafted, field, names_of, outcome, tool_of, written

RAILS = f"""<form action="/people/12" method="post" id="edit_person_12">
<input type="hidden" name="_method" value="patch">
<input type="hidden" name="authenticity_token" value="{TOKEN}"><input name="person[name]" value="Kim">
<input name="person[city]" value="Leeds"><input type="submit" name="commit" value="Update"></form>"""
COMMIT = {"name": "commit", "value": "Update", "label": "Update"}


def rails(show, name="Kim", city="Leeds", **more):
    hidden = [field("_method", "patch", type="hidden"), field("authenticity_token", TOKEN, type="hidden")]
    fields = [*hidden, field("person[name]", name, "Name"), field("person[city]", city, "City")]
    return show.submit(fields, "/people/12", button=COMMIT, **more)


def steps_of(draft):
    return [
        {key: value for key, value in step.items() if key not in ("name", "from")} for step in tool_of(draft)["steps"]
    ]


EDIT = [
    {"get": "/people/{people_id}/edit"},
    {"submit": 'form:has([name="person[name]"])', "fields": {"person[city]": "{city}"}, "button": "commit"},
]


def test_an_edit_names_only_the_field_that_changed_and_forgets_the_search_that_led_there():
    show = Show("/people").enter("Search", "Kimberly", "q").submit([field("q", "Kimberly")], method="get")
    show.page("/people?q=Kimberly").follow("Kim", "/people/12/edit?return_to=/people?q=Kimberly", RAILS)
    rails(show.enter("City", "北京", "person[city]"), city="北京").page("/people/12", redirected=True)
    assert steps_of(drafted(show)) == EDIT


def test_fields_of_a_refused_attempt_count_with_those_of_the_good_one():
    show = Show("/people/12/edit", RAILS).enter("Name", "1", "person[name]").enter("City", "", "person[city]")
    back = '<p class="error">City is empty</p>' + RAILS.replace("Kim", "1").replace("Leeds", "")
    rails(show, "1", "").page("/people/12", back)
    assert isinstance(outcome(show), ShowAgain)
    rails(show.enter("City", "1", "person[city]"), "1", "1").page("/people/12", redirected=True)
    assert steps_of(drafted(show))[1:] == [EDIT[1] | {"fields": {"person[name]": "{name}", "person[city]": "{city}"}}]


def test_a_form_that_a_script_fetched_and_sent_is_still_a_form():
    show = Show("/people").press("Edit").get("/people/12/edit", RAILS).enter("City", "York", "person[city]")
    rails(show, city="York", prevented=True).send("POST", "/people/12", form=show.events[-1]["entries"])
    assert steps_of(drafted(show)) == [{"send": "GET", "path": "/people/{people_id}/edit"}, EDIT[1]]


def test_a_script_that_serializes_a_form_keeps_its_other_fields_and_its_empty_boxes():
    page = '<form id="f"><input name="name" value="Kim"><input name="city"><input type="checkbox" name="vip"></form>'
    show = Show("/edit.php?id=12", page).enter("City", "York", "city").press()
    get, send = steps_of(drafted(show.send("POST", "/save.php", form={"id": 12, "name": "Kim", "city": "York"})))
    assert get["query"] == {"id": "{record_id}"}
    assert send["form"] == {"id": "{record_id}", "name": "{the_name}", "city": "{city}", "vip": "{the_vip}"}
    assert get["take"]["the_name"] == {"select": "form#f", "field": "name"}


def test_a_row_is_found_by_its_record_even_in_a_list_of_one():
    row = '<table><tr><td><form method="post"><input type="hidden" name="order_id" value="5"></form></td></tr></table>'
    draft = drafted(
        Show("/orders", row).submit([field("order_id", "5", type="hidden")]).page("/orders", redirected=True)
    )
    assert steps_of(draft)[1] == {"submit": 'form:has([name="order_id"][value="{order_id}"])'}


def test_each_page_of_a_wizard_is_a_step():
    def page(name):
        return f'<form method="post"><input name="{name}"></form>'

    show = Show("/apply", page("reason")).enter("Reason", "Trip", "reason").submit([field("reason", "Trip", "Reason")])
    show.page("/apply", page("days")).enter("Days", "3", "days").submit([field("days", "3", "Days")]).page("/done")
    get, first, second = tool_of(drafted(show))["steps"]
    assert (first["from"], second["from"], second["fields"]) == (get["name"], first["name"], {"days": "{days}"})
    assert first["expect"] == [{"select": 'body:not(:has([name="reason"])) form:has([name="days"])'}]


def test_a_date_whose_day_could_be_its_month_is_asked_about():
    show = Show("/new", '<form method="post"><input name="due"></form>').enter("Due", "03/04/2030", "due")
    show.submit([field("due", "03/04/2030", "Due")]).page("/done")
    draft = drafted(show, says=["MM/DD/YYYY"])
    assert tool_of(draft)["values"] == {"the_due": {"value": "{due}", "date": "MM/DD/YYYY"}}
    assert draft.arguments[0].shown == "2030-03-04"


def test_what_a_script_made_of_typed_text_is_never_kept():
    show = Show("/new", '<form method="post"><input name="title"><input name="slug"></form>')
    show.enter("Title", "Big News", "title").enter("Slug", "big-news", "slug", indirect=True)
    show.submit([field("title", "Big News", "Title"), field("slug", "big-news", "Slug")]).page("/done")
    assert "fixed" not in [option.id for option in outcome(show).questions[0].options]
    assert names_of(drafted(show, says=["argument"])) == ["title", "slug"]


def test_a_numbered_row_must_be_empty_again():
    show = Show("/orders/4", '<form method="post"><input name="lines-2-item"></form>').enter(
        "Item", "Ink", "lines-2-item"
    )
    [guard] = steps_of(drafted(show.submit([field("lines-2-item", "Ink", "Item")]).page("/done")))[0]["expect"]
    assert guard["absent"] and "lines-2-item" in guard["select"]


def test_a_name_in_an_address_is_asked_about_and_a_second_showing_tells():
    def shown(project):
        show = Show().follow(project, f"/p/{project}/settings", '<form method="post"><input name="topic"></form>')
        return show.enter("Topic", "Maps", "topic").submit([field("topic", "Maps", "Topic")]).page("/done")

    assert "/p/atlas/settings" in written(drafted(shown("atlas"), says=["fixed"]))
    assert "atlas" not in written(drafted(shown("globe"), shown("atlas")))


def test_a_token_in_a_script_is_read_from_its_page():
    show = Show("/notes", f'<script>var app = {{"nonce":"{TOKEN}","v":1}}</script>').enter("Text", "Hello").press()
    get, _ = steps_of(drafted(show.send("POST", "/ajax.php", form={"action": "add", "_nonce": TOKEN, "text": "Hello"})))
    assert get["take"] == {"the_nonce": {"select": "script", "after": 'nonce":"', "before": '"', "secret": True}}


def test_a_result_is_not_found_by_what_was_searched_for():
    show = Show("/").enter("Search", "acme", "q").submit([field("q", "acme")], f"{ORIGIN}/firms", "get")
    show.page("/firms?q=acme", "<ul><li>Acme</li></ul>")
    draft = drafted(show.add("pointed", html="<ul><li>Acme</li></ul>", selectors=['[aria-label="acme"]', "#r7", "ul"]))
    assert draft.read_only and tool_of(draft)["result"]["select"] == "ul" and "acme" not in written(draft)


def dialog(button):
    """One empty form serves every row. A script fills it from the row whose button was pressed."""
    form = """<form method="post" action="/tags/save"><input type="hidden" name="id"><input name="name">
    <input name="note"><input type="checkbox" name="pinned"></form>"""
    show = Show("/tags", f"<ul><li><button {button}>Edit</button></li></ul>{form}").press("Edit")
    fields = [field("id", "3", type="hidden"), field("name", "Work", "Name"), field("note", "", "Note")]
    fields.append(field("pinned", False, "Pinned", "checkbox"))
    return show.enter("Name", "Work", "name", before="Job").submit(fields, "/tags/save").page("/tags", redirected=True)


def test_a_form_that_a_script_fills_from_a_row_is_filled_from_the_row_of_the_record():
    draft = drafted(dialog('data-id="3" data-name="Job" data-note="" data-pinned="false"'))
    get, submit = steps_of(draft)
    assert submit["form"] == {"id": "{tag_id}", "name": "{name}", "note": "{the_note}", "pinned": "{the_pinned}"}
    assert all(one.required for one in draft.arguments)
    assert get["take"]["the_pinned"]["map"].items() >= {"true": "on"}.items()
    where = [{"attribute": "data-id", "equals": "{tag_id}"}]
    assert get["take"]["the_note"] == {"rows": "[data-id][data-note]", "where": where, "attribute": "data-note"}


def test_a_field_that_a_script_fills_from_nowhere_known_is_asked_about_even_if_it_was_empty():
    draft = drafted(dialog('onclick="edit(3)"'), says=["fixed", "argument"])
    assert {one.name: one.required for one in draft.arguments} == {"tag_id": True, "name": True, "note": True}


def test_text_that_an_editor_keeps_as_json_goes_in_as_a_value():
    show = Show("/new", '<form method="post"><input type="hidden" name="body" value="null"></form>')
    sent = field("body", '{"blocks": [{"text": "Hello there", "depth": 0}]}', type="hidden")
    draft = drafted(show.enter("Body", "Hello there", type="editor").submit([sent]).page("/done"))
    assert steps_of(draft)[1]["extra"] == {"body": {"blocks": [{"text": "{body}", "depth": 0}]}}
    assert draft.arguments[0].required


def test_a_form_that_only_leads_to_the_next_page_is_no_step():
    show = Show("/notes/new").enter("Text", "Hello").press().send("POST", "/notes", {"text": "Hello"})
    show.submit([field("to", "/notes/4", type="hidden")], "/go").page("/notes/4", redirected=True)
    assert [step["path"] for step in steps_of(drafted(show))] == ["/notes"]


def test_the_way_back_is_left_out_whatever_it_is_called():
    show = Show("/people?q=Kimberly").follow("Kim", "/people/12/edit?url=%2Fpeople%3Fq%3DKimberly", RAILS)
    rails(show.enter("City", "York", "person[city]"), city="York").page("/people/12", redirected=True)
    assert steps_of(drafted(show)) == EDIT


def test_a_link_that_a_script_sends_as_a_form_gets_a_fresh_token():
    show = Show("/people", f'<meta name="csrf-token" content="{TOKEN}">').press("Delete", href=f"{ORIGIN}/people/12")
    fields = [field("_method", "delete", type="hidden"), field("authenticity_token", TOKEN, type="hidden")]
    draft = drafted(show.submit(fields, "/people/12").page("/people", redirected=True))
    sent = {"_method": "delete", "authenticity_token": "{the_authenticity_token}"}
    assert steps_of(draft) == [{"send": "POST", "path": "/people/{people_id}", "form": sent}]
    assert tool_of(draft)["values"] == {"the_authenticity_token": {"meta": "csrf-token"}}


def test_a_links_token_is_read_from_the_link_of_the_record():
    link = f"/index.php?_nonce={TOKEN}&action=close&task_id=5"
    show = Show("/index.php", f'<a href="{link}">Close</a>').press("Close", href=ORIGIN + link)
    page, act = steps_of(drafted(show.page("/index.php", redirected=True)))
    assert act["writes"] and act["query"] == {"action": "close", "task_id": "{task_id}", "_nonce": "{the_nonce}"}
    assert [one["equals"] for one in page["take"]["the_nonce"]["where"]] == ["close", "{task_id}"]


def test_a_search_at_an_address_with_no_words_is_named_by_its_heading():
    show = Show("/").enter("Search", "taxi", "q").submit([field("q", "taxi")], method="get")
    assert drafted(show.page("/?q=taxi", "<h1>My claims</h1>")).name == "search_claims"


def test_a_form_that_a_script_fills_from_an_answer_is_filled_from_that_answer():
    show = Show("/people/12", '<form method="post"><input name="name"><input name="city"></form>')
    show.get("/api/people/12", {"id": 12, "name": "Kim", "city": ""}).enter("Name", "Sam", "name", before="Kim")
    get, send = steps_of(drafted(show.submit([field("name", "Sam", "Name"), field("city", "")]).page("/people")))
    assert get["take"] == {"the_city": {"json": "/city"}} and send["form"] == {"name": "{name}", "city": "{the_city}"}


def test_a_records_number_its_id_and_a_picked_id_are_told_apart_though_all_are_1():
    page = '<div id="people" data-url="/tasks/owner?task_ids=1"><a data-value="1">Kim</a></div>'
    show = Show("/tasks/1", page).press("Kim").send("POST", "/tasks/owner?task_ids=1", form={"id": 1})
    get, send = steps_of(drafted(show, says=["pick:id:Kim"]))
    assert (get["get"], send["query"], send["form"]) == (
        "/tasks/{task_id}",
        {"task_ids": "{the_task_ids}"},
        {"id": "{the_id}"},
    )
    assert get["take"]["the_task_ids"]["parameter"] == "task_ids"
    assert get["take"]["the_id"]["where"] == [{"equals": "{owner}"}]


def test_a_served_form_that_a_script_sends_to_its_record_keeps_its_own_values():
    page = '<form id="f" data-url="/people/12"><input name="name" value="Kim"><input name="city" value="Ely"></form>'
    show = Show("/me", page).enter("City", "York", "city", before="Ely").press()
    get, _ = steps_of(drafted(show.send("POST", "/people/12", form={"name": "Kim", "city": "York"})))
    assert get["take"] == {"the_name": {"select": "form#f", "field": "name"}}
