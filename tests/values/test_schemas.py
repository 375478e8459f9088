"""Schemas as other languages write them become ones that clients and providers accept."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import Client

from pagewire.wire.failures import CODE_KEY
from tests.support.bundle import bundle
from tests.support.host import ERAS, eventually, plain_host, text_of
from tests.support.ts_client import KINDS, ts_client

TEXT = {"type": "string"}
HANGS = r"^([a-zA-Z0-9]+\s?)*$"
SENTENCE = "Please book the usual room for the quarterly planning meeting next week."


def field(rule, **more):
    return {"type": "object", "properties": {"x": rule}, **more}


def form(op, name):
    return {"type": "object", "properties": {"op": {"const": op}, name: TEXT}, "required": ["op", name]}


TREE = {"type": "object", "properties": {"name": TEXT, "parts": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}
# A schema, arguments that fit it, and arguments that do not.
MENDED = [
    (field({"type": "number", "maximum": 50, "exclusiveMaximum": False}), {"x": 50}, {"x": 51}),
    (field({"type": "number", "minimum": 0, "exclusiveMinimum": True}), {"x": 1}, {"x": 0}),
    (field({"type": "int", "maximum": "9", "required": True}), {"x": 9}, {}),
    (field({"type": "String", "nullable": True, "enum": ["a"]}, required=None), {"x": None}, {"x": "b"}),
    ({"type": "object", "properties": [], "additionalProperties": False}, {}, {"x": 1}),
    (field(True, required=["x", "x"]), {"x": 1}, {}),
    (field({"enum": ["", "a"]}), {"x": ""}, {"x": "b"}),
    (field({"type": "string", "anyOf": [], "enum": []}), {}, {"x": "a"}),
    (field({"type": "string", "anyOf": [{"const": "", "title": "None"}, {"const": "a"}]}), {"x": ""}, {"x": "b"}),
    (field({"type": "string", "anyOf": [{"maxLength": 1}, {"minLength": 3}]}), {"x": "abc"}, {"x": "ab"}),
    (field({"type": "array", "items": [TEXT], "additionalItems": False}), {"x": ["a"]}, {"x": ["a", "b"]}),
    (field({"allOf": [{"$ref": "#/definitions/a"}]}, definitions={"a": {"enum": [1]}}), {"x": 1}, {"x": 2}),
    (
        field({"$ref": "#/$defs/tree"}, **{"$defs": {"tree": TREE}}),
        {"x": {"parts": [{"parts": [{"name": "a"}]}]}},
        {"x": {"parts": [{"parts": [{"name": 1}]}]}},
    ),
    (field(TEXT | {"pattern": "(?i)^[a-z]{3}$"}), {"x": "ABC"}, {"x": "ABCD"}),
    (field(TEXT | {"pattern": r"^(?P<y>\d{4})-(?P=y)$"}), {"x": "2027-2027"}, {"x": "2027-2028"}),
    (field(TEXT | {"pattern": r"\A[\w-.]+\@\z"}), {"x": "a-b.c@"}, {"x": "a b@"}),
    (field(TEXT | {"pattern": r"^[[:alpha:]]++$"}), {"x": "abc"}, {"x": 1}),
    (field(TEXT | {"pattern": HANGS}), {"x": SENTENCE[:-1]}, {"x": SENTENCE}),
    ({"oneOf": [form("add", "title"), form("drop", "id")]}, {"op": "drop", "id": "7"}, {"op": "drop", "title": "a"}),
    ({"allOf": [field(TEXT), {"required": ["x"]}]}, {"x": "a"}, {}),
    (field(TEXT, anyOf=[{"required": ["x"]}, {"required": ["y"]}]), {"y": 1}, {}),
    ({"properties": {"post[title]": TEXT}, "required": ["post[title]"]}, {"post_title": "a"}, {"post_title": 1}),
]
BROKEN = {
    "strng": field({"type": "strng"}),
    "inputSchema.properties.x.minLength": field({"minLength": "some"}),
    "inputSchema.properties.x.enum": field({"enum": "a"}),
    "arguments are an object": {"type": "array"},
}
SCHEMAS = [*(schema for schema, *_ in MENDED), *BROKEN.values()]
ODD = {"title": 7, "annotations": {"readOnlyHint": "yes"}, "icons": "a.png"}

PAGE_TOOLS = f"""
    for (const [n, inputSchema] of {json.dumps(SCHEMAS)}.entries())
        await add("t" + n, (input) => input, {{...{json.dumps(ODD)}, inputSchema}});
"""
SDK_TOOLS = f"""
    const server = new Server({{name: "inline", version: "1"}}, {{capabilities: {{tools: {{}}}}}});
    const tools = {json.dumps(SCHEMAS)}.map((inputSchema, n) => ({{name: "t" + n, ...{json.dumps(ODD)}, inputSchema}}));
    server.setRequestHandler(types.ListToolsRequestSchema, () => ({{tools}}));
    server.setRequestHandler(types.CallToolRequestSchema, ({{params}}) => text(JSON.stringify(params.arguments)));
    session.attach(server);
"""
SERVED = {f"t{n}" for n in range(len(MENDED))}


def assert_providers_accept(schema):
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & schema.keys()
    assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in schema.get("properties", ()))

    def check(node):
        assert "$ref" not in node and not {"type", "anyOf"} <= node.keys()
        assert "enum" not in node or ("type" in node and node["enum"] and "" not in node["enum"])
        return node

    json.loads(json.dumps(schema), object_hook=check)


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("sdk", [False, True], ids=["page", "sdk"])
async def test_what_has_one_meaning_is_mended_and_any_other_tool_is_dropped_alone(either_page_with, sdk, era):
    page = await either_page_with(SDK_TOOLS if sdk else PAGE_TOOLS, sdk=sdk)
    await eventually(lambda: all(any(fault in line for line in page.warnings) for fault in [*BROKEN, "[:alpha:]"]))
    async with Client(page.url_for_hosts, mode=era) as client:
        listed = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert listed.keys() == SERVED
        for n, (schema, good, bad) in enumerate(MENDED):
            assert_providers_accept(listed[f"t{n}"])
            assert Draft202012Validator(listed[f"t{n}"]).is_valid(good) or good == {"x": ""}, schema
            received = json.loads((await client.call_tool(f"t{n}", good)).content[0].text)
            assert received == ({"post[title]": "a"} if "post_title" in good else good)
            if not sdk:
                assert (await client.call_tool(f"t{n}", bad)).meta[CODE_KEY] == "invalid", schema
        assert "strng" in (await client.call_tool(f"t{len(MENDED)}")).content[0].text


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS)
async def test_the_typescript_clients_list_the_mended_tools(page_with, kind):
    page = await page_with(PAGE_TOOLS)
    async with ts_client(page.url_for_hosts, kind) as client:
        assert set(await client.tools()) == SERVED


async def test_a_union_keeps_its_forms_in_words_and_a_plain_schema_stays_as_it_is(page_with):
    plain = field(TEXT | {"pattern": r"^\d+$", "default": "1", "x-mcp-header": "X"}, additionalProperties=False)
    schemas = {"union": {"oneOf": [form("add", "title"), form("drop", "id")]}, "plain": plain}
    page = await page_with(
        "".join(f"await add('{n}', () => 1, {{inputSchema: {json.dumps(s)}}});" for n, s in schemas.items())
    )
    async with Client(page.url_for_hosts) as client:
        union, listed = (tool.input_schema for tool in (await client.list_tools()).tools)
    assert listed == plain
    assert union == {
        "type": "object",
        "properties": {"op": {"type": "string", "enum": ["add", "drop"]}, "title": TEXT, "id": TEXT},
        "required": ["op"],
        "description": 'One of these forms: {op: "add", title} or {op: "drop", id}.',
    }


@pytest.mark.full
async def test_references_that_multiply_are_cut_short(page_with):
    levels = {f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcd"}} for n in range(30)}
    schema = {"$ref": "#/$defs/d0", "$defs": levels | {"d30": TEXT}}
    page = await page_with(f"await add('wide', () => 'ran', {{inputSchema: {json.dumps(schema)}}})")
    async with plain_host(page.url_for_hosts) as host:
        assert len((await host.post("tools/list")).content) < 100_000
        assert text_of(await host.call("wide", a={"b": {}})) == "ran"


@pytest.mark.full
async def test_no_pattern_hangs_the_tab(either_page_with):
    patterns = {
        HANGS: SENTENCE * 100,
        r"^(a|aa)+$": "a" * 5000 + "!",
        r"(?=(a+)+b)": "a" * 200,
        r"^(a*)*\1b$": "a" * 100,
        r"\s+$": " " * 300_000 + "x",
    }
    script = f"""
        for (const [n, pattern] of {json.dumps(list(patterns))}.entries())
            await add("t" + n, () => "ran", {{inputSchema: {{properties: {{x: {{pattern}}}}}}}});
        const server = new McpServer({{name: "inline", version: "1"}});
        server.registerTool("sdk", {{inputSchema: {{n: z.number(), x: z.string().regex(/{HANGS}/)}}}},
            () => text("ran"));
        const slug = {{a: z.coerce.number(), x: z.string().regex(/^[a-z]+(-[a-z]+)*$/i)}};
        server.registerTool("slug", {{inputSchema: slug}}, () => text("ran"));
        session.attach(server);
    """
    page = await either_page_with(script, sdk=True)
    async with plain_host(page.url_for_hosts) as host:
        results = [await host.call(f"t{n}", x=text) for n, text in enumerate(patterns.values())]
        assert [result["_meta"][CODE_KEY] for result in results] == ["invalid"] * 3 + ["limit", "invalid"]
        assert "x must match" in text_of(await host.call("sdk", n="one", x=SENTENCE))
        # The schema tells of neither the conversion nor the flag.
        assert text_of(await host.call("slug", a="1", x="A-B")) == "ran"
        assert text_of(await host.call("t0", x="word " * 100_000)) == "ran"


async def test_the_bounded_matcher_agrees_with_the_browsers(context):
    page = await context.new_page()
    await page.add_script_tag(content=bundle(Path(__file__).with_name("patterns.js")))
    matched, disagreements = await page.evaluate("comparePatterns(3000)")
    assert disagreements == [] and 5000 < matched < 25_000
