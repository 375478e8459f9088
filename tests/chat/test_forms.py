from datetime import datetime
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from mobile_shell.chat.answers import Mistakes, answer, summary
from mobile_shell.chat.forms import MAX_FIELDS, form_of, starting


def one(rules, raw):
    return answer(form_of({"properties": {"x": rules}, "required": ["x"]}), {"x": raw})["x"]


@pytest.mark.parametrize(
    ("rules", "typed", "value"),
    [
        ({"type": "integer"}, " １２ ", 12),
        ({"type": "integer"}, "12.0", 12),
        ({"type": "integer"}, "9007199254740993", 9007199254740993),
        ({"type": "number"}, "−1。5", -1.5),
        *(({"type": "number"}, typed, 12.5) for typed in ("12,5", "１２，５", "12,50")),
        *(
            ({"type": "number"}, typed, 1250.5)
            for typed in ("1 250,5", "1\u202f250,5", "1.250,50", "1,250.5", "1'250.5")
        ),
        *(
            ({"type": "integer"}, typed, 1250000)
            for typed in ("1,250,000", "1.250.000", "1\xa0250\xa0000", "12,50,000")
        ),
        ({"type": "number"}, "-0,125", -0.125),
        ({"type": "number"}, "1250,125", 1250.125),
        ({"type": "number"}, "3.142", 3.142),
        ({"type": "string"}, "007", "007"),
        ({"type": "string", "format": "date"}, "2027/1/5", "2027-01-05"),
        ({"type": "string", "format": "date"}, "2027年1月5日", "2027-01-05"),
        ({"type": "string", "format": "date-time"}, "2027-01-05 9：30Z", "2027-01-05T09:30:00+00:00"),
        ({"type": "string", "format": "time"}, "9:30+08:00", "09:30:00+08:00"),
        ({"type": "string", "format": "email"}, " employee@example.com ", "employee@example.com"),
        ({"enum": [1, 2]}, 1, 2),
        ({"type": "array", "items": {"anyOf": [{"const": "a", "title": "A"}, {"const": "b"}]}}, [1, 0], ["a", "b"]),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, "[1]", [1]),
    ],
)
def test_what_people_type_becomes_the_value_that_the_schema_wants(rules, typed, value):
    assert one(rules, typed) == value


def test_a_time_with_no_offset_is_this_devices():
    typed = one({"type": "string", "format": "date-time"}, "2027-01-05 09:30")
    assert datetime.fromisoformat(typed) == datetime(2027, 1, 5, 9, 30).astimezone()


@pytest.mark.parametrize(
    ("rules", "typed", "words"),
    [
        ({"type": "string"}, "  ", "Fill this in"),
        ({"enum": ["a"]}, None, "Choose one"),
        ({"type": "number"}, "1,250", "can mean 1250 or 1.25"),
        ({"type": "integer"}, "1.000", "can mean 1000 or 1"),
        ({"type": "integer"}, "12,5", "whole number"),
        *(
            ({"type": "number"}, typed, "Write a number")
            for typed in ("1,2,3", "12 5", "1, 2", "1 250,000.5", "10²", ",")
        ),
        ({"type": "number"}, "1e999", "Write a number"),
        ({"type": "integer"}, "1.5", "whole number"),
        ({"type": "integer", "minimum": 1}, "0", "At least 1"),
        ({"type": "number", "exclusiveMaximum": 5}, "5", "Less than 5"),
        ({"type": "string", "maxLength": 2}, "abc", "At most 2"),
        ({"type": "string", "format": "date"}, "03/04/2027", "like 2027-03-25"),
        ({"type": "string", "format": "date"}, "2027-02-30", "no such day"),
        ({"type": "string", "format": "date-time"}, "2027-02-30 09:00", "no such day"),
        ({"type": "string", "format": "time"}, "25:00", "no such time"),
        ({"type": "string", "format": "time"}, "9:30 pm", "like 14:30"),
        ({"type": "array", "items": {"enum": ["a"]}, "minItems": 1}, [], "at least 1"),
        ({}, "NaN", "not JSON"),
    ],
)
def test_a_mistake_is_named_at_its_field(rules, typed, words):
    with pytest.raises(Mistakes) as caught:
        one(rules, typed)
    assert words in caught.value.at[("x",)]


class Leg(BaseModel):
    city: str
    nights: int = 1


class Trip(BaseModel):
    legs: list[Leg]
    home: Leg | None = None
    cabin: Literal["economy", "business"] = "economy"
    note: str | None = None
    urgent: bool | None = None


def test_a_pydantic_schema_gives_nested_fields_and_leaves_out_what_was_not_touched():
    form = form_of(Trip.model_json_schema(), for_tool=True)
    assert [field.kind for field in form.fields] == ["list", "group", "choice", "text", "choice"]
    raw = starting(form)
    raw["legs"].append(starting(form.fields[0].fields[0]) | {"city": "Shenzhen"})
    assert answer(form, raw) == {"legs": [{"city": "Shenzhen", "nights": 1}], "cabin": "economy"}


@pytest.mark.parametrize(
    ("rules", "entered", "sent", "shown"),
    [
        ({"type": "boolean"}, False, {"x": False}, "No"),
        ({"type": "boolean", "default": True}, False, {"x": False}, "No"),
        ({"properties": {"y": {"type": "boolean"}}}, {"y": False}, {"x": {"y": False}}, "Y: No"),
        ({"enum": ["a", "b"], "default": "b"}, 1, {"x": "b"}, "b"),
        ({"enum": ["a", "b"]}, None, {}, "Left empty"),
        ({"enum": [1, True], "enumNames": ["One", "All"]}, 1, {"x": True}, "All"),
        ({"type": "array", "items": {"enum": ["a"]}, "default": ["a"]}, [], {"x": []}, "Left empty"),
        ({"type": "string", "default": "Dear all"}, "", {"x": ""}, "Left empty"),
        ({"type": "string", "default": ""}, "", {}, "Left empty"),
        ({"type": "integer"}, "0", {"x": 0}, "0"),
        ({"type": "string", "format": "password"}, "secret", {"x": "secret"}, "••••••"),
    ],
)
def test_an_optional_field_is_sent_and_summed_up_as_the_form_showed_it(rules, entered, sent, shown):
    form = form_of({"properties": {"x": rules}})
    assert answer(form, {"x": entered}) == sent
    assert summary(form, sent) == [("X", shown)]


def test_an_emptied_number_never_falls_back_to_its_default_unseen():
    with pytest.raises(Mistakes):
        answer(form_of({"properties": {"nights": {"type": "integer", "default": 3}}}), {"nights": ""})


def test_two_fields_of_one_type_have_their_own_names():
    class City(Enum):
        SEOUL = "Seoul"
        DUBAI = "Dubai"

    class Route(BaseModel):
        origin: City
        final_stop: City | None = None

    assert [field.label for field in form_of(Route.model_json_schema()).fields] == ["Origin", "Final stop"]


def test_an_answer_is_summed_up_in_the_forms_own_words():
    form = form_of({"properties": {"seatClass": {"enum": ["y", "c"], "enumNames": ["Economy", "Business"]}}})
    assert summary(form, {"seatClass": "c"}) == [("Seat class", "Business")]


def test_a_tool_with_no_arguments_has_no_fields_and_one_with_any_takes_json():
    form = form_of({"type": "object"})
    assert answer(form, starting(form)) == {}
    assert answer(form_of({"type": "object", "additionalProperties": True}), '{"a": 1}') == {"a": 1}


def test_a_schema_that_refers_to_itself_gives_a_bounded_form():
    def count(field):
        return 1 + sum(map(count, field.fields))

    assert count(form_of({"properties": {f"p{n}": {"$ref": "#"} for n in range(30)}})) < 2 * MAX_FIELDS


WORDS = "type properties items enum enumNames oneOf anyOf const $ref # required default format title minimum minItems"
KINDS = "string array object integer boolean null date time date-time"
words = st.sampled_from(f"{WORDS} {KINDS}".split())
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(words, junk, max_size=4))
def test_any_schema_gives_a_form_that_answers_or_names_its_mistakes(rules):
    for schema in (rules, {"properties": {"x": rules}, "required": ["x"]}):
        form = form_of(schema)
        try:
            assert isinstance(answer(form, starting(form)), dict)
        except Mistakes as mistakes:
            assert all(mistakes.at.values())


@pytest.mark.parametrize("value", [None, "", 0, False])
def test_a_choice_that_stands_for_nothing_is_shown_by_its_name(value):
    options = [{"const": "a", "title": "Aisle"}, {"const": value, "title": "Any seat"}]
    form = form_of({"properties": {"seat": {"oneOf": options, "default": "a"}}})
    assert summary(form, answer(form, {"seat": 1})) == [("Seat", "Any seat")]


def test_an_optional_field_that_is_left_out_is_not_shown_as_a_choice():
    form = form_of({"properties": {"seat": {"oneOf": [{"const": None, "title": "Any seat"}, {"const": "a"}]}}})
    assert summary(form, answer(form, starting(form))) == [("Seat", "Left empty")]
