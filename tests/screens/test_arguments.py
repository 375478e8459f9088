import unicodedata

import pytest

from mobile_shell.ui.argument_lines import PART, lines, parts, summary
from mobile_shell.visible import legible, pieces
from mobile_shell.words import speak
from pagewire.wire.exact import parse

ORDINARY = [
    "Supplier audit",
    "深圳\u3000出差",
    "<b>&amp;</b>",
    "two\nlines",
    "서울 دبي กรุงเทพฯ ที่นี่ Łódź Αθήνα Москва",
    "می\u200cخواهم",
    "👍🏽 ❤\ufe0f 👩\u200d👩\u200d👧 1\ufe0f\u20e3 \U0001fae8",
    "1\u202f000\u00a0€",
]


@pytest.fixture(autouse=True)
def english():
    speak("en")


def shown(*arguments):
    return [(line.depth, line.label, line.value) for line in lines(*arguments)]


@pytest.mark.parametrize("text", ORDINARY)
def test_writing_in_any_script_is_shown_as_it_is(text):
    assert legible(text) == text
    assert list(pieces(text)) == [(text, False)]


@pytest.mark.parametrize("odd", "\u202e\u200b\u200d\u3164\U000e0041\ud800\x00\r\u00a0\ufe0fа")
def test_a_character_that_could_deceive_is_spelled_out(odd):
    assert legible(f"a{odd}b") == f"a\\u{{{ord(odd):x}}}b"
    assert list(pieces(f"a{odd}{odd}b")) == [("a", False), (odd * 2, True), ("b", False)]


def test_korean_that_comes_letter_by_letter_is_shown_in_syllables():
    assert legible(unicodedata.normalize("NFD", "서울.pdf")) == "서울.pdf"


def test_blanks_that_nobody_could_see_or_that_push_the_rest_away_are_marked():
    assert list(pieces(" a ")) == [(" ", True), ("a", False), (" ", True)]
    assert list(pieces("a" + "\n" * 9 + "b")) == [("a\n\n", False), ("\n" * 7, True), ("b", False)]
    padded = "a" + (" " * 30 + "\r\n") * 9 + "b"
    assert [run for run, marked in pieces(padded) if marked] == ["\n"] * 9
    assert list(pieces("one two three", 4, 8)) == [("two ", False)]


def test_fields_are_labelled_by_their_titles_or_else_by_their_names():
    schema = {
        "properties": {"dst": {"title": "Destination"}, "out": {"$ref": "#/$defs/City"}},
        "$defs": {"City": {"title": "City"}},
    }
    found = lines({"dst": "Oslo", "start_date": "today", "out": "Rome"}, schema)
    assert [(line.label, line.hint) for line in found] == [("Destination", "dst"), ("Start date", ""), ("Out", "")]


def test_two_fields_with_one_label_also_show_their_names():
    assert [line.hint for line in lines({"user_id": 1, "userId": 2})] == ["user_id", "userId"]


def test_nested_values_are_lines_and_numbers_are_exact():
    values = parse('{"legs": [{"id": 12345678901234567890123, "price": 0.10000000000000000001}], "tags": []}')
    assert shown(values) == [
        (0, "Legs", ""),
        (1, "1.", ""),
        (2, "ID", "12345678901234567890123"),
        (2, "Price", "0.10000000000000000001"),
        (0, "Tags", "empty list"),
    ]


def test_text_is_told_from_what_only_spells_the_same():
    assert [(line.kind, line.value) for line in lines({"a": "Yes", "b": True})] == [("text", "Yes"), ("literal", "Yes")]


@pytest.mark.parametrize(
    "field", [{"oneOf": [{"const": "7", "title": "Sales"}]}, {"enum": ["7", "8"], "description": '"7": Sales; "8": HR'}]
)
def test_a_choice_shows_its_words_beside_its_value(field):
    (line,) = lines({"team": "7"}, {"properties": {"team": field}})
    assert (line.choice, line.value, line.hint) == ("Sales", "7", "")


def test_defaults_and_a_forms_hidden_values_are_shown():
    assert shown({}, {"properties": {"owner": {"default": "Ada"}}}, {"account": "42"}) == [
        (0, "Left as it is", ""),
        (0, "Owner", "Ada"),
        (0, "The form also sends", ""),
        (0, "Account", "42"),
    ]


@pytest.mark.parametrize(
    "values",
    [
        {"body": "word " * 5000 + "END"},
        {"rows": [*range(5000), "END"]},
        {**{f"field{n}": n for n in range(3000)}, "last": "END"},
        {"k" * 9000 + "END": 1},
        {"a": {"b": {"c": {"d": {"e": {"f": {"g": {"h": "END"}}}}}}}},
    ],
)
def test_nothing_is_left_out_of_large_arguments(values):
    texts = ["".join(line.value[line.start : line.end] for line in part) for part in parts(lines(values))]
    assert "END" in "".join(texts)
    assert max(map(len, texts)) <= PART


def test_a_long_value_begins_in_the_first_part_and_a_shorter_one_is_never_split():
    found = parts(lines({"to": "Ada", "body": "x" * (PART + 500), "note": "y" * PART}))
    assert [[(line.label, line.start, line.end) for line in part] for part in found] == [
        [("To", 0, 3), ("Body", 0, PART - 3)],
        [("Body", PART - 3, PART + 500)],
        [("Note", 0, PART)],
    ]


def test_a_schema_of_any_shape_is_harmless():
    schema = {"properties": {"a": {"title": 5, "$ref": [], "anyOf": [1], "enum": 3, "items": 0}, "b": None}}
    assert summary({"a": ["x"], "b": False}, schema) == "x · B: No"
