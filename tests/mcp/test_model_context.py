"""Tools on `document.modelContext`: the browser's own, the page's polyfill, or Pagewire's."""

import json

import pytest

from tests.mcp.talker import WIRES, talker
from tests.support.host import ERAS, eventually, text_of

RESULTS = {
    "'plain'": "plain",
    "({a: [1, '中']})": '{"a":[1,"中"]}',
    "[1, 2]": "[1,2]",
    "0": "0",
    "null": "null",
    "undefined": "Done.",
    "({content: [{id: 1}], total: 1})": '{"content":[{"id":1}],"total":1}',
    "({content: [], total: 0})": '{"content":[],"total":0}',
    "({content: [{type: 'text', text: 'as it is'}]})": "as it is",
    "Response.json({id: 7})": '{"id":7}',
}
FAILURES = {
    "{ throw Error('No such trip.') }": "No such trip.",
    "Promise.reject('Just words.')": "Just words.",
    "Promise.reject({status: 403})": '{"status":403}',
    "new Response('Managers only.', {status: 403})": "HTTP 403: Managers only.",
    "({mean: 0 / 0})": "The result is not JSON: mean is NaN",
}


@pytest.mark.parametrize("wire", WIRES)
async def test_whatever_a_tool_returns_or_throws_becomes_a_tool_result(either_page_with, wire):
    bodies = RESULTS | FAILURES
    page = await either_page_with("".join(f"await add('t{n}', () => {body});" for n, body in enumerate(bodies)))
    async with talker(page.url_for_hosts, wire) as host:
        for n, (body, expected) in enumerate(bodies.items()):
            result = await host.call(f"t{n}")
            assert text_of(result).startswith(expected)
            assert result.get("isError", False) == (body in FAILURES)


async def test_a_tools_definition_and_structured_result_reach_the_host(either_page_with):
    output = {"type": "object", "properties": {"id": {"type": "number"}}}
    more = {"title": "Book", "outputSchema": output, "annotations": {"consequentialHint": True, "idempotentHint": True}}
    page = await either_page_with(f"await add('book', () => ({{id: 7}}), {json.dumps(more)})")
    async with talker(page.url_for_hosts) as host:
        assert (await host.tools())["book"] == more | {
            "name": "book",
            "description": "book",
            "inputSchema": {"type": "object"},
            "annotations": more["annotations"] | {"destructiveHint": True},
        }
        assert (await host.call("book"))["structuredContent"] == {"id": 7}


# A field's schema, a value that fits, one that does not, and what the host is told.
RULES = [
    ({"type": "integer"}, 2.0, 2.5, "x must be of type integer"),
    ({"type": ["string", "null"]}, None, 1, "x must be of type string or null, not number"),
    ({"enum": ["a", {"b": 1, "c": 2}]}, {"c": 2, "b": 1}, "b", "x must be one of"),
    ({"const": None}, None, 0, "x must be one of [null]"),
    ({"minLength": 2, "maxLength": 2}, "🛫🛬", "🛫", "x must have at least 2 characters"),
    ({"pattern": r"^\d+\-\d+$"}, "1-2", "1+2", "x must match"),
    ({"format": "date"}, "2027-03-01", "next week", "x must have the format date"),
    ({"minimum": 0, "exclusiveMaximum": 5}, 0, 5, "x must be less than 5"),
    ({"multipleOf": 0.01}, 19.99, 19.995, "x must be a multiple of 0.01"),
    ({"items": {"required": ["city"]}}, [{"city": 1}], [{"city": 1}, {}], "x[1].city must be given"),
    ({"prefixItems": [{"type": "string"}], "items": False}, ["a"], ["a", 1], "x[1] is not allowed"),
    ({"uniqueItems": True}, [1, "1"], [[1], [1]], "x must not repeat"),
    ({"contains": {"const": 1}}, [0, 1], [0], "x must contain"),
    ({"required": ["toString"]}, {"toString": 1}, {}, "x.toString must be given"),
    ({"patternProperties": {"^a": {}}, "additionalProperties": False}, {"ab": 1}, {"constructor": 1}, "x.constructor"),
    ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}, "x.b must be given"),
    ({"anyOf": [{"type": "string"}, {"minimum": 3}]}, 3, 2, "or x must be at least 3"),
    ({"oneOf": [{"minimum": 1}, {"maximum": 3}]}, 4, 2, "x must fit only one"),
    ({"not": {"const": 1}}, 2, 1, "x must not fit"),
    ({"if": {"minimum": 5}, "then": {"maximum": 6}, "else": {"const": 0}}, 0, 7, "x must be at most 6"),
    ({"type": "array", "items": {"$ref": "#/properties/x"}}, [[[]]], [[1]], "x[0][0] must be of type array"),
    ({"$defs": {"n": {"$anchor": "n", "type": "number"}}, "$ref": "#n"}, 1, "1", "x must be of type number"),
]


async def test_arguments_that_break_the_schema_are_named_and_never_reach_the_function(either_page_with):
    schemas = [{"type": "object", "properties": {"x": rule[0]}, "required": ["x"]} for rule in RULES]
    page = await either_page_with(f"""
        window.runs = 0;
        for (const [n, inputSchema] of {json.dumps(schemas)}.entries())
            await add("t" + n, () => ++runs && "ran", {{inputSchema}});
    """)
    async with talker(page.url_for_hosts) as host:
        for n, (_, good, bad, complaint) in enumerate(RULES):
            assert await host.text(f"t{n}", x=good) == "ran"
            refused = await host.call(f"t{n}", x=bad)
            assert refused.get("isError") and complaint in text_of(refused)
        assert await host.text("t0") == "Invalid arguments: x must be given. The call did not run."
    assert await page.evaluate("runs") == len(RULES)


@pytest.mark.parametrize("wire", ERAS)
async def test_a_signal_fires_when_its_call_is_cancelled_and_not_when_it_ends(either_page_with, wire):
    page = await either_page_with("""
        window.signals = [];
        await add("wait", ({long}, {signal}) => signals.push(signal) && long && new Promise(() => {}));
    """)
    async with talker(page.url_for_hosts, wire) as host:
        await host.call("wait")
        call = host.spawn(host.call("wait", long=True))
        await page.wait_for_function("signals.length === 2")
        call.cancel()
        await page.wait_for_function("signals[1].aborted")
    assert not await page.evaluate("signals[0].aborted")


@pytest.mark.parametrize("wire", ERAS)
async def test_a_tool_that_has_gone_is_announced_and_its_call_says_what_is_there_now(either_page_with, wire):
    page = await either_page_with("window.route = new AbortController(); await add('old', () => 1, {}, route);")
    async with talker(page.url_for_hosts, wire) as host:
        await host.listen()
        assert list(await host.tools()) == ["old"]
        await page.evaluate("route.abort(); history.pushState(null, '', '/next?secret'); add('new', () => 2)")
        await host.hears("notifications/tools/list_changed")
        assert await host.text("old") == (
            'The page withdrew the tool "old", which it had at /. It is now at /next, with these tools: new. '
            "The call did not run."
        )


async def test_registering_again_after_an_abort_serves_the_new_function(either_page_with):
    page = await either_page_with("""
        const first = new AbortController();
        add("hot", () => "before", {}, first).catch(() => {});
        first.abort();
        await add("hot", () => "after");
        window.refusal = await add("hot", () => "twin").catch((error) => error.name);
    """)
    async with talker(page.url_for_hosts) as host:
        assert await host.text("hot") == "after"
    assert await page.evaluate("refusal") == "InvalidStateError"


async def test_the_developer_is_warned_once_of_a_name_that_hosts_reject(page_with):
    page = await page_with("await add('trips.book', () => 1); await add('fine', () => 1);")
    await eventually(lambda: page.warnings)
    await page.evaluate("add('x'.repeat(65), () => 1)")
    await eventually(lambda: len(page.warnings) > 1)
    assert [warning.split('"')[1] for warning in page.warnings] == ["trips.book", "x" * 65]


async def test_a_polyfill_that_the_page_brought_is_kept_with_its_earlier_tools(page_with):
    polyfill = """<script>
        const tools = new Map();
        window.own = document.modelContext = Object.assign(new EventTarget(), {
            registerTool(tool) { tools.set(tool.name, tool); },
            getTools: async () => [...tools.values()].map(({name, description}) =>
                ({name, description, inputSchema: '{"type": "object", "required": ["n"]}'})),
            executeTool: async ({name}, input) => JSON.stringify(await tools.get(name).execute(input)),
        });
        own.registerTool({name: "early", description: "early", execute: ({n}) => ({n})});
    </script>"""
    page = await page_with("add('late', () => 'late')", before=polyfill)
    async with talker(page.url_for_hosts) as host:
        assert [await host.text("early", n=1), await host.text("late")] == ['{"n":1}', "late"]
        assert "n must be given" in await host.text("early")
    assert await page.evaluate("document.modelContext === own")


async def test_a_native_tool_from_before_pagewire_loaded_is_served(either_page_with):
    early = "<script>document.modelContext?.registerTool({name: 'early', description: 'd', execute: (x) => x})</script>"
    page = await either_page_with("window.ModelContext || await add('early', (x) => x)", before=early)
    async with talker(page.url_for_hosts) as host:
        assert await host.text("early", n=1) == '{"n":1}'


async def test_a_frame_from_another_origin_serves_its_tools_and_forms(either_page_with, site):
    page = await either_page_with(html='<form toolname="note" tooldescription="A note."><input name="words"></form>')
    await page.goto(site.add("/outer", f'<iframe src="{site.url.replace("127.0.0.1", "localhost")}"></iframe>'))
    url = await page.frames[1].evaluate("""async () => {
        await add("hi", () => "hello");
        return (await (await Pagewire.connect()).share({access: "full"})).url;
    }""")
    async with talker(url) as host:
        assert (await host.tools()).keys() == {"hi", "note"}
        assert await host.text("hi") == "hello"


async def test_a_thousand_tools_are_one_announcement_and_one_list(page_with):
    page = await page_with()
    async with talker(page.url_for_hosts) as host:
        await host.listen()
        await page.evaluate("for (let n = 0; n < 1000; n++) add('t' + n, () => n)")
        assert len(await host.tools()) == 1000
        assert await host.text("t999") == "999"
        assert len(await host.hears("notifications/tools/list_changed")) == 1
