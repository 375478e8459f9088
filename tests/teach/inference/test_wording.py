"""What a tool says of itself, by which an agent decides to call it."""

import pytest

from mobile_shell.teach.outline import outline
from tests.teach.inference.showings import Show, drafted, field, tool_of


def sent(path, fields, button="Save", heading=""):
    """A form in which each field, given as its label, old text and new text, is typed in."""
    inputs = "".join(f'<input name="f{place}" value="{old}">' for place, (_, old, _) in enumerate(fields))
    show = Show(path, f'<h1>{heading}</h1><form method="post">{inputs}<input type="submit" name="commit"></form>')
    for place, (label, old, new) in enumerate(fields):
        show.enter(label, new, f"f{place}", before=old)
    final = [field(f"f{place}", new, label, before=old) for place, (label, old, new) in enumerate(fields)]
    return show.submit(final, button={"name": "commit", "label": button})


def done(show):
    return show.page("/done", redirected=True)


def required(draft):
    return {one.name: one.required for one in draft.arguments}


@pytest.mark.parametrize(
    ("path", "old", "heading", "verb"),
    [
        ("/index.php?action=edit", "", "", "edit"),
        ("/motto", "Old stuff.", "", "edit"),
        ("/motto", "", "", "save"),
        ("/motto", "", "New motto", "create"),
        ("/mottos/new", "Template", "", "create"),
    ],
)
def test_a_tool_says_that_it_creates_only_if_the_app_does(path, old, heading, verb):
    draft = drafted(done(sent(path, [("Text", old, "Boxes are here.")], heading=heading)))
    assert draft.name.startswith(verb)
    assert ("new" in draft.description) == (verb == "create")


def test_the_one_text_that_an_edit_replaces_is_required_and_its_summary_is_not():
    show = sent("/index.php?title=Archive&action=edit", [("Text", "Old", "Boxes"), ("Summary", "", "say where")])
    assert required(drafted(done(show), says=["argument"])) == {"title": True, "text": True, "summary": False}


def test_a_button_names_the_action_and_no_question_is_asked_about_its_address():
    show = sent("/w/Tool:MovePage/Cold%20drinks", [("New title", "Cold drinks", "Juice")], "Move page")
    draft = drafted(done(show), says=["argument"])
    assert (draft.name, required(draft)) == ("move_page", {"page": True, "new_title": True})
    assert outline(draft.adapter)[1].startswith("Fills in “New title”, and sends the form.")


@pytest.mark.parametrize(("under", "heading"), [("issues/new", ""), ("wiki", "Website")])
def test_the_project_that_a_task_was_in_is_asked_about_and_named_if_it_stays(under, heading):
    show = done(sent(f"/projects/website/{under}", [("Subject", "", "Dark theme")], heading=heading))
    assert tool_of(drafted(show, says=["argument"]))["steps"][0]["get"] == f"/projects/{{project}}/{under}"
    assert drafted(show, says=["fixed"]).description.endswith("It always works in “website”.")


@pytest.mark.parametrize("answer", [{"error": "stale"}, {"saved": True}])
def test_a_draft_that_a_script_sends_as_the_form_leaves_is_no_part_of_the_task(answer):
    show = sent("/motto", [("Text", "Old stuff.", "Boxes are here.")])
    draft = drafted(done(show.send("POST", "/api.php", form={"text": "Boxes are here."}, answer=answer)))
    assert [next(iter(step)) for step in tool_of(draft)["steps"]] == ["get", "submit"]


@pytest.mark.parametrize(("beside", "pointer"), [({"total": 12}, ""), ({"took": 3}, "/rows")])
def test_a_list_of_data_keeps_what_says_that_it_has_more(beside, pointer):
    show = Show("/").enter("Search", "paint", "q")
    show.get("/api/notes?q=paint", {"rows": [{"title": "Paint wall"}, {"title": "Paint door"}]} | beside)
    draft = drafted(show.add("pointed", html="<ul><li>Paint wall<li>Paint door</ul>"))
    assert tool_of(draft)["result"] == {"json": pointer}
    assert draft.description == "Searches for notes, by the given words."
