"""A value arrives exactly or is refused, and an approval shows what runs."""

import asyncio
import json
import random
from decimal import Decimal

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer
from mcp_types import TextContent

import pagewire
from mobile_shell.chat.calls import parse_arguments
from mobile_shell.chat.results import digest
from pagewire.wire.failures import CODE_KEY, FATE_KEY
from tests.support.host import ERAS, messages_in, plain_host, text_of

KINDS = ["page", "shell", "python"]
LONG_ID = 725653563933458433
NUMBERS = [
    *("0", "-0", "-0.0", "0.1", "1.50", "1E2", "1e22", "1e23", "5e-324", "1.7976931348623157e308", "0e999"),
    *(str(2**53 - 1), str(2**53), str(-(2**53) - 1), str(LONG_ID), f"{LONG_ID}.0", "9" * 400, "9" * 5000),
    *("1e400", "-1e400", "1e-400", "2e-324", "0.10000000000000001", "3.141592653589793238", "0.30000000000000004"),
]
CHARACTERS = ['"', "\\", "\0", "\n", "\u2028", "\u202e", "\ufeff", "\uffff", "e\u0301", "🎉", "\ud83c", str(LONG_ID)]


def generated(chance, depth=2):
    """JSON text, with repeated keys and numbers in every spelling."""

    def digits(most):
        return "".join(chance.choices("0123456789", k=chance.randint(1, most)))

    def string():
        parts = [chance.choice([*CHARACTERS, *(chr(chance.randrange(0x110000)) for _ in range(30))]) for _ in range(3)]
        text = json.dumps("".join(parts), ensure_ascii=chance.random() < 0.5)
        return text.encode(errors="backslashreplace").decode()

    def members(make):
        return ", ".join(make() for _ in range(chance.randint(0, 3)))

    def inner():
        return generated(chance, depth - 1)

    kinds = [
        lambda: chance.choice(NUMBERS),
        lambda: f"{chance.choice(['', '-'])}{int(digits(20))}",
        lambda: f"{int(digits(9))}.{digits(12)}{chance.choice(['', f'e{chance.randint(-330, 330)}'])}",
        lambda: repr(chance.uniform(-1, 1) * 10.0 ** chance.randint(-30, 30)),
        string,
        lambda: chance.choice(["true", "false", "null"]),
    ]
    keys = ['"a"', '"a"', '"\\u0061"', '"__proto__"', '"constructor"', '"toJSON"', string()]
    nests = [lambda: f"[{members(inner)}]", lambda: f"{{{members(lambda: f'{chance.choice(keys)}: {inner()}')}}}"]
    return chance.choice(kinds + nests * depth)()


def exactly(text):
    """The value of JSON text, with each number as a decimal and its sign."""

    def number(written):
        return Decimal(written), written.startswith("-")

    return json.loads(text, parse_int=number, parse_float=number)


async def post(host, tool, arguments, meta=None, batch=False):
    """The HTTP response to a call whose arguments are this very text."""
    message = host.body("tools/call", {"name": tool, "arguments": "ARGUMENTS", "_meta": meta or {}})
    body = json.dumps([message] if batch else message).replace('"ARGUMENTS"', arguments)
    return await host.http.post(host.url, content=body, headers=host.headers_for(message))


async def approved(app, sending):
    """The answer to a call whose question is allowed, and what that showed. None if nobody was asked."""
    call, shown = asyncio.ensure_future(sending), None
    while not call.done():
        shown = shown or await app.allow()
        await asyncio.wait([call], timeout=0.005)
    return messages_in(call.result())[-1], shown


@pytest.mark.parametrize("count", [40, pytest.param(400, marks=pytest.mark.full)])
@pytest.mark.parametrize("kind", KINDS)
async def test_generated_json_arrives_exactly_or_is_refused_unasked(open_kind, either_context, kind, count):
    chance, arrived = random.Random(count), []
    texts = [*NUMBERS, *(generated(chance) for _ in range(count))]
    async with open_kind(kind, either_context) as app:
        url = await app.share("ask")
        async with plain_host(url) as modern, plain_host(url, "legacy") as legacy:
            for text in texts:
                # The relay writes the messages of a batch out again.
                host, batch = chance.choice([(modern, False), (legacy, False), (legacy, True)])
                answer, shown = await approved(
                    app, post(host, f"{app.prefix}keep", f'{{"value": {text}}}', batch=batch)
                )
                runs = await app.runs()
                if "error" in answer or answer["result"].get("isError"):
                    marks = answer["error"]["data"] if "error" in answer else answer["result"]["_meta"]
                    assert (marks[CODE_KEY], marks[FATE_KEY], shown, runs) == ("invalid", "not_run", None, []), text
                    continue
                arrived.append(text)
                sent = {"value": exactly(text)}
                assert [exactly(shown), exactly(text_of(answer["result"]))] == [sent, sent], text
                assert [exactly(run) for run in runs] == [sent["value"]], text
    assert {*NUMBERS[:12], NUMBERS[-1]} <= set(arrived) and len(arrived) > len(texts) * 0.4
    assert (str(LONG_ID) in arrived) == (kind == "python")


@pytest.mark.parametrize("kind", ["page", "shell"])
@pytest.mark.full
async def test_generated_json_from_a_back_end_reaches_the_host_exactly(open_kind, either_context, kind):
    chance = random.Random(1)
    async with open_kind(kind, either_context) as app, plain_host(await app.share("read")) as host:
        for text in [*NUMBERS, *(generated(chance) for _ in range(40))]:
            body = f'{{"value": {text}}}'
            result = exactly((await post(host, f"{app.prefix}fetch", json.dumps({"body": body}))).text)["result"]
            assert text_of(result) == body
            whole = json.dumps(json.loads(body, parse_int=str), ensure_ascii=False)
            if not any("\ud800" <= character <= "\udfff" for character in whole):
                assert result["structuredContent"] == exactly(body)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.full
async def test_a_long_id_never_runs_as_its_neighbour(open_kind, either_context, kind):
    async with open_kind(kind, either_context) as app, Client(await app.share("full")) as client:
        result = await client.call_tool(f"{app.prefix}keep", {"price": LONG_ID})
        assert result.is_error and f"price is {LONG_ID}, a number too large to be exact" in result.content[0].text
        assert await app.runs() == []


@pytest.mark.parametrize("kind", KINDS)
async def test_arguments_that_break_the_schema_are_refused_unasked(open_kind, either_context, kind):
    sentence = "Please book the usual room for the quarterly planning meeting next week."
    async with open_kind(kind, either_context) as app, plain_host(await app.share("ask")) as host:
        for name, arguments in [("price", {"price": "cheap"}), ("words", {"words": sentence}), ("arguments", [1])]:
            answer, shown = await approved(app, post(host, f"{app.prefix}keep", json.dumps(arguments)))
            assert shown is None and text_of(answer["result"]).startswith(f"Invalid arguments: {name}")
            assert answer["result"]["_meta"] == {CODE_KEY: "invalid", FATE_KEY: "not_run"}
        assert await app.runs() == []


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_a_long_progress_token_comes_back_as_it_was(page_with, era):
    script = """session.attach(serverWith({work: (_, {sendNotification, _meta: {progressToken}}) =>
        sendNotification({method: "notifications/progress", params: {progressToken, progress: 1}})}))"""
    page = await page_with(script, sdk=True)
    async with plain_host(page.url_for_hosts, era) as host:
        progress, _ = messages_in(await post(host, "work", "{}", {"progressToken": LONG_ID}))
    assert progress["params"]["progressToken"] == LONG_ID


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_a_long_number_in_a_hosts_answer_never_reaches_the_handler(page_with, era):
    script = """window.answers = [];
        const requestedSchema = {type: "object", properties: {id: {type: "number"}}};
        session.attach(() => serverWith({pick: async ({server}) =>
            answers.push(await server.elicitInput({message: "Which?", requestedSchema}))}))"""
    page = await page_with(script, sdk=True)

    async def answer(context, params):
        return {"action": "accept", "content": {"id": LONG_ID}}

    async with Client(page.url_for_hosts, mode=era, elicitation_callback=answer) as client:
        result = await client.call_tool("pick")
    assert result.is_error and "too large to be exact" in result.content[0].text
    assert await page.evaluate("answers") == []


@pytest.mark.parametrize("era", ERAS)
async def test_a_python_tools_odd_results_are_true(relay, era):
    server = MCPServer("odd")
    server.add_tool(lambda: "Done \ud83c", "half", structured_output=False)
    server.add_tool(lambda: f"[{LONG_ID}]", "rows", structured_output=False)
    server.add_tool(lambda: [1, 2], "blocks", structured_output=False)

    @server.tool()
    def mean() -> dict[str, float]:
        return {"mean": float("nan")}

    async with (
        pagewire.connect(server, relay=relay) as session,
        Client((await session.share(access="full")).url, mode=era) as client,
    ):
        assert (await client.call_tool("half")).content[0].text == "Done \ufffd"
        assert (await client.call_tool("rows")).structured_content == {"result": f"[{LONG_ID}]"}
        assert (await client.call_tool("blocks")).structured_content == {"result": ["1", "2"]}
        assert (await client.call_tool("mean")).meta == {CODE_KEY: "bad_result", FATE_KEY: "ran"}


async def test_only_a_nan_that_became_null_fails_a_python_tool(relay):
    nan, log = float("nan"), '{"loss": NaN, "best": null}'
    kept = [(str, log), (list[str | None], ["NaN", None, log]), (dict[str, str | None], {"a": "NaN", "b": None})]
    lost = [(float, nan), (list[float], [1, -nan]), (list[dict[str, list[float]] | None], [None, {}, {"a": [1, nan]}])]
    server = MCPServer("odd")

    def returning(kind, value):
        def tool() -> kind:
            return value

        return tool

    for n, row in enumerate(kept + lost):
        server.add_tool(returning(*row), f"t{n}")
    async with (
        pagewire.connect(server, relay=relay) as session,
        Client((await session.share(access="full")).url) as client,
    ):
        results = [await client.call_tool(f"t{n}") for n in range(len(kept + lost))]
    assert [result.is_error for result in results] == [False] * len(kept) + [True] * len(lost)
    assert results[0].content[0].text == log


def test_chat_neither_sends_nor_draws_a_changed_number():
    assert parse_arguments(f'{{"id": {LONG_ID}}}') == {"id": LONG_ID}
    with pytest.raises(ValueError, match="too long to be exact"):
        parse_arguments('{"rate": 0.12345678901234567890}')
    block = TextContent(type="text", text='{"rate": 0.12345678901234567890}')
    _, [facts] = digest([block], {"rate": 0.12345678901234568})
    assert facts.pairs == [("rate", "0.12345678901234567890")]
