"""Whatever a tool returns or throws, official clients get a true result."""

import base64
import json

import pytest
from mcp import Client

from pagewire.wire.failures import CODE_KEY, FATE_KEY
from tests.support.host import ERAS, eventually, plain_host, text_of
from tests.support.ts_client import KINDS, ts_client

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe"
ZIP = b"PK\x03\x04\x14\0\0\0\x80\xff"
PNG_BYTES = f"new Uint8Array({list(PNG)})"
WORDS = "出差申请"

TEXTS = {
    "'Done 🎉'.slice(0, 6)": "Done \ufffd",
    "({preview: '🎉'.slice(1)})": '{"preview":"\ufffd"}',
    "({id: 725653563933458433n, zero: -0})": '{"id":725653563933458433,"zero":-0.0}',
    "new Map([['a', 1], ['b', new Set([2])]])": '{"a":1,"b":[2]}',
    "({total: new (class { #n = 5; get amount() { return this.#n } })()})": '{"total":{"amount":5}}',
    "new (class { unit = 'g'; #n = 5; get amount() { return this.#n } })()": '{"unit":"g","amount":5}',
    "[/a/g, new (class { #n = 5; toString() { return this.#n + ' g' } })(), new (class {})()]": '["/a/g","5 g",{}]',
    "{ const row = {n: 1n}; return {a: row, b: row} }": '{"a":{"n":1},"b":{"n":1}}',
    "new Map([[1, 'a']])": '[[1,"a"]]',
    "({when: new Date(0), why: RangeError('late')})": (
        '{"when":"1970-01-01T00:00:00.000Z","why":{"name":"RangeError","message":"late"}}'
    ),
    'new Response(\'{"id": 725653563933458433, "n": 1e400}\')': '{"id": 725653563933458433, "n": 1e400}',
    "new Response(null, {status: 204})": "Done.",
    "new Blob(['a,中'], {type: 'text/csv'})": "a,中",
    "({content: [{type: 'text', text: 42}]})": "42",
    "({content: [{type: 'text', text: {a: 1}, annotations: {priority: 'high'}}], _meta: 7})": '{"a":1}',
    "({content: [{type: 'text', text: 'rows'}], structuredContent: [1], isError: 0})": "rows",
}
ERRORS = {
    "Error('no stock')": "no stock",
    "{ throw new Response('Not yours.', {status: 403}) }": "HTTP 403: Not yours.",
    "{ throw undefined }": "No reason was given",
    "{ throw {id: 2n ** 64n} }": '{"id":18446744073709551616}',
    "{ const loop = {}; loop.loop = loop; throw loop }": "unreadable",
    "({isError: true, content: 'refused'})": "refused",
    "({total: 1 / 0})": "total is Infinity",
    "({file: new Blob(['x'])})": "file is an object of the class Blob",
    "({total: new (class Money { #n = 5; add() {} })()})": "total is an object of the class Money",
    "{ const loop = {rows: Array(9999).fill('row')}; loop.self = loop; return loop }": "self is circular",
    "{ let part = [1]; for (let n = 0; n < 30; n++) part = [part, part]; return part }": "over the limit of 16 MiB",
    "{ let part = 1n; for (let n = 0; n < 99; n++) part = {a: part, b: part}; return part }": "limit of 16 MiB",
    "() => 1": "it is a function",
    "({content: [{type: 'image', data: '<svg>', mimeType: 'image/png'}]})": "content[0].data is not base64",
    "({content: [{type: 'resource', resource: {text: 'x'}}]})": "content[0] has no uri",
    "({content: [], structuredContent: JSON.parse('['.repeat(300) + ']'.repeat(300))})": "nested too deeply",
}
PICTURES = [
    "fetch('/logo')",
    PNG_BYTES,
    f"{PNG_BYTES}.buffer",
    f"new Blob([{PNG_BYTES}])",
    f"({{content: [{{type: 'image', data: {PNG_BYTES}}}]}})",
    f"({{content: [{{type: 'image', data: 'data:image/png;base64,{base64.b64encode(PNG).decode()}'}}]}})",
]


def tools_for(bodies):
    return "".join(f"await add('t{n}', () => {body});" for n, body in enumerate(bodies))


def serve(site, path, body, kind):
    site.files[path] = (body, {"Content-Type": kind})


@pytest.mark.parametrize("era", ERAS)
async def test_the_official_client_and_the_activity_log_agree_on_every_result(either_page_with, era):
    bodies = TEXTS | ERRORS
    page = await either_page_with(tools_for(bodies) + "await add('cut', () => 1, {description: '🎉'[0]});")
    async with Client(page.url_for_hosts, mode=era) as client:
        assert len((await client.list_tools()).tools) == len(bodies) + 1
        for n, (body, expected) in enumerate(bodies.items()):
            result = await client.call_tool(f"t{n}")
            if body in TEXTS:
                assert (result.content[0].text, result.is_error) == (expected, False)
            else:
                assert result.is_error and expected in result.content[0].text and result.meta[FATE_KEY] == "ran"
    outcomes = await page.evaluate("session.activity.map(({ outcome }) => outcome)")
    assert outcomes == ["ok" if body in TEXTS else "error" for body in bodies]


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS)
async def test_the_typescript_clients_accept_every_result(page_with, site, kind):
    serve(site, "/logo", PNG, "image/png")
    bodies = [*TEXTS, *ERRORS, *PICTURES, f"new Uint8Array({list(ZIP)})"]
    page = await page_with(tools_for(bodies))
    async with ts_client(page.url_for_hosts, kind) as client:
        for n, body in enumerate(bodies):
            assert (await client.call(f"t{n}")).get("isError", False) == (body in ERRORS)


async def test_bytes_arrive_as_a_picture_a_sound_or_a_resource(either_page_with, site):
    serve(site, "/logo", PNG, "image/png")
    files = {"application/zip": ZIP, "application/zip; charset=utf-8": ZIP, "text/plain": b"\xb3\xf6\x81"}
    for n, (kind, body) in enumerate(files.items()):
        serve(site, f"/file{n}", body, kind)
    others = [f"fetch('/file{n}?secret')" for n in range(len(files))]
    sound = f"new Blob([new Uint8Array({list(ZIP)})], {{type: 'audio/ogg'}})"
    page = await either_page_with(tools_for([*PICTURES, *others, sound]))
    async with Client(page.url_for_hosts) as client:
        blocks = [(await client.call_tool(f"t{n}")).content[0] for n in range(len(PICTURES) + len(files) + 1)]
    for block in blocks[: len(PICTURES)]:
        assert (block.type, block.mime_type, base64.b64decode(block.data)) == ("image", "image/png", PNG)
    for block, (kind, body) in zip(blocks[len(PICTURES) : -1], files.items(), strict=True):
        assert (block.resource.mime_type, base64.b64decode(block.resource.blob)) == (kind.partition(";")[0], body)
        assert "secret" not in block.resource.uri
    assert (blocks[-1].type, base64.b64decode(blocks[-1].data)) == ("audio", ZIP)


async def test_text_is_read_in_its_own_character_set(either_page_with, site):
    bodies = [
        (WORDS, "gbk", "text/plain; charset=GBK"),
        (f'<meta charset="gb2312">{WORDS}', "gbk", "text/html"),
        (f'<?xml version="1.0" encoding="Shift_JIS"?><a>{WORDS[:2]}</a>', "shift_jis", "application/xml"),
        (WORDS, "utf-16", "text/csv"),
        ("Zoë", "latin-1", 'application/json; charset="iso-8859-1"'),
        (f'{{"html": "<meta charset=gbk>{WORDS}"}}', "utf-8", "application/json"),
        (WORDS, "utf-8", "text/plain; charset=none"),
    ]
    for n, (text, charset, kind) in enumerate(bodies):
        serve(site, f"/{n}", text.encode(charset), kind)
    page = await either_page_with("await add('get', ({n}) => fetch('/' + n))")
    async with plain_host(page.url_for_hosts) as host:
        assert [text_of(await host.call("get", n=n)) for n in range(len(bodies))] == [text for text, *_ in bodies]


async def test_cut_text_is_not_read_in_the_pages_character_set(either_page_with, site):
    cut = "你好世界你好".encode()[:-2]
    bodies = [(cut, "; charset=utf-8"), (cut, ""), (WORDS.encode("gbk"), ""), (WORDS.encode("gbk"), "; charset=utf-8")]
    for n, (body, charset) in enumerate(bodies):
        serve(site, f"/{n}", body, f"text/plain{charset}")
    page = await either_page_with("""Object.defineProperty(document, "characterSet", {value: "GBK"});
        await add('get', ({n}) => fetch('/' + n))""")
    async with plain_host(page.url_for_hosts) as host:
        texts = [(await host.call("get", n=n))["content"][0].get("text") for n in range(len(bodies))]
    assert texts == ["你好世界你\ufffd", "你好世界你\ufffd", WORDS, None]


async def test_a_fetch_that_ended_at_a_sign_in_page_says_to_sign_in(either_page_with, site):
    password = '<form><input name="user"><input type="password" name="word"></form>'
    pages = {
        "/welcome": password,
        "/accounts/login/": "<div id=app></div>",
        "/profile": f'<a href="/logout">Log out</a>{password}',
        "/in-place": f"<title>Sign in</title>{password}",
        "/users/new": '<input type="password"><input type="password">',
    }
    for path, html in pages.items():
        site.add(path, html)

    class Redirecting(site.RequestHandlerClass):
        def do_POST(self):
            self.send_response(303)
            self.send_header("Location", list(pages)[int(self.path[1:])])
            self.end_headers()

    site.RequestHandlerClass = Redirecting
    page = await either_page_with(f"""await add("send", ({{path, method}}) =>
        fetch(method === "GET" ? path : "/" + {json.dumps(list(pages))}.indexOf(path), {{method}}))""")
    async with plain_host(page.url_for_hosts) as host:
        for path, method in [("/welcome", "POST"), ("/accounts/login/", "POST"), ("/in-place", "GET")]:
            result = await host.call("send", path=path, method=method)
            assert result["isError"] and "Ask the user to sign in" in text_of(result)
        for path, method in [("/profile", "POST"), ("/users/new", "POST"), ("/welcome", "GET")]:
            assert await host.call("send", path=path, method=method) == {
                "resultType": "complete",
                "content": [{"type": "text", "text": pages[path]}],
            }


async def test_json_that_is_no_object_comes_with_a_structured_result(either_page_with):
    """Gemini CLI parses the text into `structuredContent` unless there is one, and then wants an object."""
    values = {"[1, 2]": [1, 2], "7": 7, "true": True, "[2n ** 64n]": f"[{2**64}]"}
    page = await either_page_with(tools_for([*values, "'[not JSON'", "({a: 1})"]))
    async with plain_host(page.url_for_hosts) as host:
        structured = [(await host.call(f"t{n}")).get("structuredContent") for n in range(len(values) + 2)]
    assert structured == [*({"result": value} for value in values.values()), None, None]


async def test_a_tool_that_throws_leaves_its_stack_in_the_console(either_page_with):
    page = await either_page_with("await add('book', function reserveSeat() { throw Error('Sold out.') })")
    lines = []
    page.on("console", lambda line: line.type == "error" and "book" in line.text and lines.append(line))
    async with plain_host(page.url_for_hosts) as host:
        assert text_of(await host.call("book")) == "Sold out."
    [line] = await eventually(lambda: lines)
    assert "reserveSeat" in await line.args[-1].evaluate("(error) => error.stack")


IDS = {"type": "object", "properties": {"id": {"type": "number"}}}
STRICT = {"properties": {"at": {"type": "string", "format": "date-time", "pattern": "(?i)^x"}}, "required": ["at"]}
# An output schema, what the tool returns, and the text and the structured result that the host gets.
OUTPUTS = [
    ({"type": "string"}, "'open'", "open", {"result": "open"}),
    ({"type": "string"}, "'42'", "42", {"result": "42"}),
    ({"type": "array", "items": {"$ref": "#/$defs/r"}, "$defs": {"r": {}}}, "['n']", '["n"]', {"result": ["n"]}),
    (IDS, "({content: [{type: 'text', text: '{\"id\": 1}'}]})", '{"id": 1}', {"id": 1}),
    (IDS, "[1]", "[1]", {"result": [1]}),
    (IDS, "undefined", "Done.", {"result": "Done."}),
    (STRICT, "({at: '2027-03-01 09:00'})", '{"at":"2027-03-01 09:00"}', {"at": "2027-03-01 09:00"}),
    ({"properties": {"a": {"type": "string", "nullable": True}}}, "({a: null})", '{"a":null}', {"a": None}),
    ({"type": "objct"}, "'served'", "served", None),
]


def tools_with_outputs():
    schemas = [*OUTPUTS, (STRICT, "({at: 5})")]
    return "".join(
        f"await add('t{n}', () => {body}, {{outputSchema: {json.dumps(schema)}}});"
        for n, (schema, body, *_) in enumerate(schemas)
    )


@pytest.mark.parametrize("era", ERAS)
async def test_an_output_schema_never_costs_the_python_client_its_answer(either_page_with, era):
    page = await either_page_with(tools_with_outputs())
    async with Client(page.url_for_hosts, mode=era) as client:
        for n, (*_, text, structured) in enumerate(OUTPUTS):
            result = await client.call_tool(f"t{n}")
            assert (result.is_error, result.content[0].text, result.structured_content) == (False, text, structured)
        misfit = await client.call_tool(f"t{len(OUTPUTS)}")
    assert (misfit.meta[CODE_KEY], misfit.meta[FATE_KEY]) == ("bad_result", "ran")
    assert 'at must be of type string, not number. The call ran. It returned: {"at":5}' in misfit.content[0].text


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS)
async def test_an_output_schema_never_costs_a_typescript_client_its_answer(page_with, kind):
    page = await page_with(tools_with_outputs())
    async with ts_client(page.url_for_hosts, kind) as client:
        assert len(await client.tools()) == len(OUTPUTS) + 1
        assert [text_of(await client.call(f"t{n}")) for n in range(len(OUTPUTS))] == [row[2] for row in OUTPUTS]
        assert (await client.call(f"t{len(OUTPUTS)}"))["isError"]


@pytest.mark.full
async def test_an_sdk_servers_result_is_as_exact(page_with):
    script = """
        const server = new McpServer({name: "inline", version: "1"});
        server.registerTool("big", {}, () => ({...text("🎉"[0]), structuredContent: {id: 2n ** 64n}}));
        server.registerTool("rows", {}, () => text("[1]"));
        session.attach(server);
    """
    page = await page_with(script, sdk=True)
    async with Client(page.url_for_hosts) as client:
        big = await client.call_tool("big")
        assert (big.content[0].text, big.structured_content) == ("\ufffd", {"id": 2**64})
        assert (await client.call_tool("rows")).structured_content == {"result": [1]}
