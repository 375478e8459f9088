"""Tools' schemas as models get them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mobile_shell.chat.providers.schemas import PortableSchema
from tests.chat.stand_ins import RULES, below

TEXT = {"type": "string"}


def portable(schema, **options):
    return PortableSchema({"type": "object", "properties": {"x": schema}}, **options)


@pytest.mark.parametrize(
    ("schema", "wanted"),
    [
        ({"enum": ["a", "b"]}, {"type": "string", "enum": ["a", "b"]}),
        ({"enum": ["", "b"]}, {"type": "string", "description": 'One of ["","b"].'}),
        ({"const": 2}, {"type": "integer", "description": "One of [2]."}),
        (
            {"oneOf": [{"const": "1", "title": "Ann"}, {"const": "2", "title": "Bo"}], "title": "Owner"},
            {"type": "string", "enum": ["1", "2"], "description": 'Owner "1": Ann; "2": Bo'},
        ),
        (
            {"type": "string", "format": "date", "default": "2027-01-01", "x-widget": 1},
            {"type": "string", "description": '(default: "2027-01-01", format: "date")'},
        ),
        ({"anyOf": [TEXT, {"type": "null"}], "default": None}, TEXT),
        ({"type": "number", "maximum": float("inf")}, {"type": "number", "description": "(maximum: Infinity)"}),
        ({"type": ["string", "null"]}, {"anyOf": [TEXT, {"type": "null"}]}),
        (
            {"allOf": [{"properties": {"a": TEXT}, "required": ["a"]}, {"properties": {"b": TEXT}, "required": ["b"]}]},
            {"type": "object", "properties": {"a": TEXT, "b": TEXT}, "required": ["a", "b"]},
        ),
    ],
)
def test_what_a_schema_says_survives(schema, wanted):
    assert portable(schema).parameters["properties"] == {"x": wanted}


def test_a_union_at_the_top_becomes_one_object():
    forms = [{"properties": {"do": {"const": do}, do: TEXT}, "required": ["do", do]} for do in ("add", "drop")]
    parameters = PortableSchema({"$defs": {"A": forms[0]}, "anyOf": [{"$ref": "#/$defs/A"}, forms[1]]}).parameters
    assert parameters["properties"] == {"do": TEXT | {"enum": ["add", "drop"]}, "add": TEXT, "drop": TEXT}
    assert (parameters["required"], parameters["description"]) == (
        ["do"],
        'Give the fields ["do","add"] or ["do","drop"].',
    )


def test_renamed_and_encoded_values_come_back_exactly():
    schema = portable({"type": "array", "items": {"properties": {"名": TEXT, "姓": TEXT, "any": {}}}})
    first, last, anything = schema.parameters["properties"]["x"]["items"]["properties"]
    written = json.dumps({"x": [{first: "1", last: "null", anything: "[0.12345678901234567890123]"}]})
    assert schema.restore(written) == '{"x":[{"名":"1","姓":"null","any":[0.12345678901234567890123]}]}'
    assert schema.restore(written[:-1]) == written[:-1]


def test_a_form_does_not_narrow_what_the_others_allow():
    kind = TEXT | {"enum": ["flight", "train"]}
    forms = [{"properties": {"kind": {"const": "flight"}}, "required": ["airport"]}, {"required": ["station"]}]
    assert PortableSchema({"properties": {"kind": kind}, "anyOf": forms}).parameters["properties"]["kind"] == kind


def test_a_name_comes_back_from_inside_a_value_that_is_written_as_json():
    schema = PortableSchema({"properties": {"名": TEXT, "child": {"$ref": "#"}}})
    name, child = schema.parameters["properties"]
    assert schema.restore(json.dumps({child: json.dumps({name: "a"})})) == '{"child":{"名":"a"}}'


def test_references_that_multiply_stay_small():
    levels = {str(n): {"properties": {f"p{k}": {"$ref": f"#/$defs/{n + 1}"} for k in range(9)}} for n in range(30)}
    assert len(json.dumps(PortableSchema({"$defs": levels, "$ref": "#/$defs/0"}).parameters)) < 500_000
    long = {"enum": [f"value {n}" for n in range(5000)]}
    wide = {"$defs": {"a": long}, "properties": {f"p{n}": {"$ref": "#/$defs/a"} for n in range(500)}}
    assert len(json.dumps(PortableSchema(wide).parameters)) < 500_000


VALUES = st.sampled_from(
    [None, True, False, 0, 1.5, "", "a", "a[b]", "string", "object", "array", "null", "#", "#/$defs/a"]
)
KEYS = ["type", "enum", "const", "properties", "required", "items", "prefixItems", "anyOf", "oneOf", "allOf", "$ref"]
NAMES = st.sampled_from([*KEYS, "$defs", "a", "名", "default", "title", "additionalProperties", "pattern"])
NONSENSE = st.recursive(VALUES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4))


@pytest.mark.full
@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(NAMES, NONSENSE, max_size=4), st.booleans())
def test_any_schema_becomes_one_that_every_provider_takes(schema, basic):
    for each in (PortableSchema(schema, basic=basic), portable(schema, basic=basic)):
        Draft202012Validator.check_schema(each.parameters)
        request = {"messages": [], "tools": [{"name": "a", "parameters": each.parameters}]}
        names = [
            "Anthropic",
            "Kimi",
            "LM Studio",
            *(["Google Gemini"] if basic and each.parameters["properties"] else []),
        ]
        assert not [words for name in names for words, broken in RULES[name].items() if broken(request)]
        assert not (basic and any(part.get("type") == "null" for part in below(each.parameters)))
