"""Rewording a taught tool, and saying in plain words what it does."""

import pytest

from mobile_shell.teach.editing import TOOL, Edits, edited, tool_of
from mobile_shell.teach.outline import outline
from pagewire.adapters import VERSION


def adapter_with(*steps, arguments=("title", "body"), **more):
    declared = {name: {"type": "string"} for name in arguments}
    tool = {"description": "Adds a note.", "arguments": declared, "steps": list(steps), **more}
    return {"version": VERSION, "name": "Notes", "tools": {"add_note": tool}}


NOTE = adapter_with(
    {"send": "POST", "path": "/notes/{title}", "json": {"title": "{{title} {title}", "body": "{body}"}, "when": "body"}
)


def test_arguments_that_swap_names_still_go_to_their_own_places():
    _, tool = tool_of(edited(NOTE, Edits({"title": "body", "body": "title"})))
    assert tool["steps"] == [
        {
            "send": "POST",
            "path": "/notes/{body}",
            "json": {"title": "{{title} {body}", "body": "{title}"},
            "when": "title",
        }
    ]


@pytest.mark.parametrize(
    ("typed", "name", "title"),
    [("jot", "jot", None), (" Keep a  note ", "keep_a_note", "Keep a note"), ("新建 note", "add_note", "新建 note")],
)
def test_any_words_are_a_name(typed, name, title):
    found, tool = tool_of(edited(NOTE, Edits({TOOL: typed})))
    assert (found, tool.get("title")) == (name, title)


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        (Edits({TOOL: " "}), "cannot be empty"),
        (Edits({TOOL: "x" * 61}), "60 characters"),
        (Edits({"title": "Body"}), 'both called "body"'),
        (Edits(descriptions={TOOL: ""}), "Describe the tool"),
    ],
)
def test_a_mistake_is_named(edits, reason):
    with pytest.raises(ValueError, match=reason):
        edited(NOTE, edits)


def test_an_argument_cannot_take_the_name_of_a_value_that_a_step_finds():
    taking = {"get": "/", "take": {"token": {"select": "#token"}}}
    adapter = adapter_with(taking, {"send": "POST", "path": "/a", "json": ["{token}", "{title}", "{body}"]})
    assert edited(adapter, Edits()) == adapter
    with pytest.raises(ValueError, match='use the name "token"'):
        edited(adapter, Edits({"title": "token"}))


def test_what_was_typed_follows_its_argument_to_a_new_name():
    edits = Edits({TOOL: "Jot", "name": "City", "gone": "Street"}, {"name": "Where"})
    edits.move({"name": "name_2"})
    assert edits == Edits({TOOL: "Jot", "name_2": "City"}, {"name_2": "Where"})


def test_the_outline_names_what_is_given_and_what_is_always_sent():
    sentences = outline(
        adapter_with(
            {"get": "/", "query": {"q": "{title}", "page": "1"}},
            {"submit": "form", "fields": {"text": "{body}", "public": True}, "button": "Keep"},
            {"send": "DELETE", "path": "/drafts/{title}"},
        )
    )
    assert sentences == [
        "Looks up “Title” at the start page.",
        "Fills in “Body”, and presses “Keep”. Other fields stay as they are. It always sends “public” as “true”.",
        "Deletes /drafts/“Title”.",
    ]
    assert sentences[0].chinese == "在首页查询“Title”。"
