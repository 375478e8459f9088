"""Each preset against a stand-in for its provider, with tools whose schemas no provider would take as they are."""

import asyncio
import json
from contextlib import AsyncExitStack

import mcp_types as types
import pytest
from mcp.server.lowlevel import Server

from mobile_shell.chat.endpoints import PRESETS
from mobile_shell.chat.entries import Attachment, Notice, Picture, Reply, ToolCall
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.chat.model_check import check
from mobile_shell.chat.providers.dialects import dialect_of
from pagewire.network import http_client
from tests.chat.desk import READS, open_desk
from tests.chat.scripted_model import END, Refusal, calls, refuses, says, scripted_model
from tests.chat.stand_ins import DETAILS, OLLAMA_MARK, RULES, SIGNATURES, StandIn, Turn
from tests.support.host import eventually

SEARCH = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "$defs": {"Node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}},
    "properties": {
        "$top": {"type": "integer", "enum": [10, 50], "exclusiveMinimum": 0},
        "state": {"enum": ["", "open"]},
        "text": {"type": "string", "pattern": "\\S", "maxLength": 5000},
        "since": {"type": "string", "anyOf": [{"format": "date"}, {"format": "date-time"}]},
        "tree": {"$ref": "#/$defs/Node", "description": "A chain."},
        "tags": {"type": "array"},
        "range": {"type": "array", "items": [{"type": "number"}, {"type": "string"}]},
        "filter": {"type": "object", "additionalProperties": True},
        "owner": {"type": ["string", "null"]},
    },
}
BOOK = {
    "type": "object",
    "oneOf": [
        {"properties": {"trip[城市]": {"type": "string"}}, "required": ["trip[城市]"]},
        {"properties": {"code": {"type": "integer"}}, "required": ["code"]},
    ],
}
PICTURE = Attachment(kind="resource", name="Map", text="", pictures=[Picture(mime="image/png", data="AAAA")])


class Travel:
    """A server that is not ours."""

    def __init__(self):
        self.log = []
        self.server = Server("Travel", on_list_tools=self._list, on_call_tool=self._call)

    async def _list(self, context, params):
        return types.ListToolsResult(
            tools=[
                types.Tool(name="search", input_schema=SEARCH, annotations=READS),
                types.Tool(name="book", input_schema=BOOK),
                types.Tool(name="sync", input_schema={"type": "object"}),
                types.Tool(name="2fa.reset", input_schema={"type": "object"}),
            ]
        )

    async def _call(self, context, params):
        self.log.append((params.name, params.arguments))
        if params.name == "sync":
            await asyncio.Event().wait()
        # More than Ollama's default context holds.
        return types.CallToolResult(
            content=[types.TextContent(text="A row. " * 2500 * (params.name == "search") or "Booked")]
        )


def named(schema, start):
    [name] = [name for name in schema["properties"] if name.startswith(start)]
    return name


SEARCHES = ("search", lambda schema: {named(schema, "top"): 10, "state": "", named(schema, "tags"): '[1, "a"]'})
BOOKS = ("book", lambda schema: {named(schema, "trip"): "深圳"})
SYNCS = ("sync", lambda schema: {})
SEARCHED, BOOKED = ("search", {"$top": 10, "state": "", "tags": [1, "a"]}), ("book", {"trip[城市]": "深圳"})


@pytest.fixture
async def serve(monkeypatch):
    """Starts a stand-in, and moves its preset there unless it plays a company's gateway."""
    async with AsyncExitStack() as stack:

        async def start(name, *, gateway=False):
            stand_in = await stack.enter_async_context(scripted_model(StandIn(name)))
            if not gateway:
                monkeypatch.setitem(PRESETS, stand_in.preset, stand_in.url)
            return stand_in

        yield start


async def stop_during_a_write(desk, travel, stand_in):
    """One call is running and one waits for the user, so neither is answered."""
    stand_in.will(Turn("Syncing.", [SYNCS, BOOKS]))
    await desk.host.send("Sync, and book another")
    await desk.confirm()
    await eventually(lambda: travel.log[-1:] == [("sync", {})])
    await desk.host.stopped()


def failures(desk):
    return [(notice.text, notice.detail) for notice in desk.all(Notice) if not notice.calm]


def test_each_preset_has_a_stand_in():
    assert {name.partition(",")[0] for name in RULES} == set(PRESETS)


@pytest.mark.parametrize(
    ("name", "gateway"),
    [
        *((name, False) for name in RULES),
        *(pytest.param(name, True, marks=pytest.mark.full) for name in RULES),
    ],
)
async def test_a_task_of_three_turns_with_a_stop(tmp_path, serve, name, gateway):
    stand_in, travel = await serve(name, gateway=gateway), Travel()
    async with open_desk(tmp_path, travel, stand_in.endpoint) as desk:
        stand_in.will(Turn("", [SEARCHES, BOOKS]), Turn("Booked."))
        desk.host.attached = [PICTURE]
        await desk.host.send("Book a trip")
        await desk.confirm()
        await desk.idle()
        await stop_during_a_write(desk, travel, stand_in)
        stand_in.will(Turn("", [SEARCHES]), Turn("It may have synced."))
        await desk.say("What happened?")
        assert failures(desk) == []
        assert [reply.text for reply in desk.all(Reply)] == ["", "Booked.", "Syncing.", "", "It may have synced."]
        assert [call.state for call in desk.all(ToolCall)] == ["done", "done", "unknown", "skipped", "done"]
        assert ["cannot see pictures" in notice.text for notice in desk.all(Notice)].count(True) == (name == "DeepSeek")
    assert sorted(travel.log, key=str) == [BOOKED, SEARCHED, SEARCHED, ("sync", {})]
    assert "may have run" in json.dumps(stand_in.requests[-1])
    assert len(stand_in.refused) == len(set(stand_in.refused))
    if not gateway and stand_in.preset not in ("OpenAI", "DeepSeek"):
        assert stand_in.refused == []


@pytest.mark.full
async def test_one_chat_passes_through_every_provider(tmp_path, serve):
    async with open_desk(tmp_path, Travel()) as desk:
        for code, name in enumerate([*RULES, "OpenAI", "Mistral", "Anthropic"]):
            stand_in = await serve(name)
            desk.host.configure(stand_in.endpoint, confirm_writes=False)
            stand_in.will(Turn("", [("book", lambda schema, code=code: {"code": code})]), Turn(name))
            await desk.say()
            assert (failures(desk), desk.last.text) == ([], name)
            assert stand_in.preset == "OpenAI" or stand_in.refused == []


@pytest.mark.full
@pytest.mark.parametrize("name", PRESETS)
async def test_the_models_are_listed_and_the_check_passes(tmp_path, serve, name):
    stand_in, travel = await serve(name), Travel()
    assert await Model(stand_in.endpoint).names() == ["scripted-model"]
    stand_in.will(Turn("", [BOOKS]), Turn("OK"))
    async with open_desk(tmp_path, travel) as desk:
        assert await check(stand_in.endpoint, desk.host.library, len) == []
    assert (stand_in.steps, travel.log) == ([], [])


async def test_an_apps_sampling_options_are_given_as_the_model_takes_them(serve):
    stand_in = await serve("OpenAI", gateway=True)
    stand_in.will(Turn("Hello."))
    await Model(stand_in.endpoint).answer([{"role": "user", "content": "Hi"}], max_tokens=20, stop=["\n"])
    assert stand_in.requests[-1].keys() & {"stop", "max_tokens", "max_completion_tokens"} == {"max_completion_tokens"}


async def test_ollama_is_known_by_its_port_and_may_lack_its_own_interface(model, monkeypatch):
    assert dialect_of(type(model.endpoint)("http://laptop.test:11434/v1", "m")).api == "ollama"
    monkeypatch.setitem(PRESETS, "Ollama", model.url)
    model.will(refuses(404, "Not Found"), says("Hello."))
    assert (await Model(model.endpoint).answer([{"role": "user", "content": "Hi"}])).text == "Hello."
    assert model.paths == ["/api/chat", "/v1/chat/completions"]


@pytest.mark.parametrize(
    "native",
    [
        Refusal(404, "Not Found"),
        Refusal(403, {"error": "This model route is not allowed"}),
        Refusal(502, "Bad Gateway"),
        Refusal(200, {"status": "up"}),
        Refusal(200, "<html>A gateway's own page</html>"),
        Refusal(500, {"error": "model requires more system memory"}),
    ],
)
async def test_ollama_at_any_address_is_asked_once_in_its_own_way_and_else_as_before(model, native):
    model.will([OLLAMA_MARK, *says("Cut.")], native, *[[OLLAMA_MARK, *says("Hello.")]] * 2)
    for _ in range(2):
        assert (await Model(model.endpoint).answer([{"role": "user", "content": "Hi"}])).text == "Hello."
    assert model.paths == ["/v1/chat/completions", "/api/chat", *["/v1/chat/completions"] * 2]


async def test_ollamas_answer_is_whole_only_with_its_last_line(model, monkeypatch):
    monkeypatch.setitem(PRESETS, "Ollama", model.url)
    half, asked = b'{"message": {"content": "Hel"}}\n', [{"role": "user", "content": "Hi"}]
    model.will([half, b'{"message": {"content": "lo."}, "done": true}', END], [half, END])
    assert (await Model(model.endpoint).answer(asked)).text == "Hello."
    with pytest.raises(ModelFailed, match="broke off"):
        await Model(model.endpoint).answer(asked)
    for status in (500, 200):
        model.will(Refusal(status, {"error": "model runner has unexpectedly stopped"}))
        with pytest.raises(ModelFailed, match="problem of its own"):
            await Model(model.endpoint).answer(asked)
    assert set(model.paths) == {"/api/chat"}


async def test_a_call_through_a_workspaces_call_tool_gets_its_own_names_back(model):
    def wrapped(request):
        arguments = BOOKS[1](request["tools"][0]["function"]["parameters"])
        return calls(("call_tool", {"name": "book", "arguments": arguments}))

    model.will(wrapped)
    draft = await Model(model.endpoint).answer(
        [{"role": "user", "content": "Go"}], [{"name": "book", "parameters": BOOK}]
    )
    assert json.loads(draft.calls[0].arguments) == {"name": "book", "arguments": BOOKED[1]}


def request_with(*, schema=None, top=None, call=None, said=None, then=(), name="a", **more):
    """A request in which the model has called a tool, with something changed."""
    parameters = top or {"type": "object", "properties": {"x": schema or {"type": "string"}}}
    made = {"id": "123456789", "type": "function", "function": {"name": "a", "arguments": "{}"}} | (call or {})
    messages = [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": "Going.", "tool_calls": [made]} | (said or {}),
        {"role": "tool", "tool_call_id": made["id"], "content": "Done"},
        *then,
    ]
    return {"messages": messages, "tools": [{"function": {"name": name, "parameters": parameters}}], **more}


def signed(text):
    return {"extra_content": {"google": {"thought_signature": text}}}


TAKEN = {
    "OpenAI": {"reasoning_effort": "none"},
    "Google Gemini": {"call": signed(SIGNATURES[0])},
    "DeepSeek": {"said": {"reasoning_content": "Hm."}},
    "Kimi": {"said": {"reasoning_content": "Hm."}},
    "Ollama": {"call": {"function": {"name": "a", "arguments": {}}}},
}
MISTAKES = [
    {"reasoning_effort": "low"},
    {"max_tokens": 5},
    {"stop": ["."]},
    {"stream_options": {}},
    {"name": "2 fa"},
    {"top": BOOK},
    {"top": {"type": "object"}},
    *({"schema": schema} for schema in SEARCH["properties"].values()),
    {"schema": {"type": "object", "properties": {"a[b]": {"type": "string"}}}},
    {"schema": {"type": "string", "maxLength": 2000}},
    {"schema": {"type": "integer", "enum": [1]}},
    {"call": {"id": "functions.a:0"}},
    {"call": {"id": "x" * 41}},
    {"call": {"id": "toolu_1"}},
    {"call": signed("by another model")},
    {"said": {"content": None}},
    {"said": {"content": " "}},
    {"said": {"reasoning_details": [DETAILS[0] | {"text": "Let"}]}},
    {"then": [{"role": "user", "content": "Stop"}]},
    {"then": [{"role": "assistant", "content": "Done."}]},
    {"then": [{"role": "user", "content": [{"image_url": {}}]}]},
]


@pytest.mark.parametrize("name", RULES)
async def test_each_stand_in_refuses_by_each_of_its_rules(serve, name):
    stand_in, taken = await serve(name), TAKEN.get(name, {})
    url = stand_in.url.removesuffix("/v1") + ("/api/chat" if name == "Ollama" else "/v1/chat/completions")
    requests = [request_with(**taken | mistake) for mistake in MISTAKES]
    async with http_client() as http:
        for words, broken in RULES[name].items():
            others = [rule for rule in RULES[name].values() if rule is not broken]
            request = min(filter(broken, requests), key=lambda each: sum(bool(rule(each)) for rule in others))
            response = await http.post(url, json=request)
            assert response.is_client_error
            assert json.dumps(words)[1:-1] in response.text
        stand_in.will(Turn("OK"))
        plain = request_with(**taken)
        if "always reasons" in name:
            del plain["tools"]
        assert (await http.post(url, json=plain)).is_success


async def test_the_stand_ins_also_refuse_a_bare_list_and_an_unanswered_call_and_cut_in_silence(serve):
    anthropic, openai, ollama = [await serve(name) for name in ("Anthropic", "OpenAI", "Ollama")]
    async with http_client() as http:
        assert (await http.get(f"{anthropic.url}/models")).status_code == 401
        (request := request_with())["messages"].pop()
        assert "no result" in (await http.post(f"{anthropic.url}/chat/completions", json=request)).text
        request = {"input": [{"type": "function_call", "call_id": "1"}]}
        assert "No tool output" in (await http.post(f"{openai.url}/responses", json=request)).text
        request = {"messages": [{"role": "user", "content": "word " * 5000}], "options": {"num_ctx": 16_384}}
        assert '"prompt_tokens": 4096' in (await http.post(f"{ollama.url}/chat/completions", json=request)).text
