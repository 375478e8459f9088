"""Checking a request takes time in proportion to it."""

import json
import time

import pytest
from mcp.server.mcpserver import MCPServer

import pagewire
from pagewire import validation
from pagewire.validation import check_arguments
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import dumps
from relay_lambda.front import messages
from tests.support.host import plain_host, text_of

LONG_ID = 725653563933458433


def filters(union="anyOf"):
    """As pydantic writes `And | Or | Not | Eq`, with the field that tells them apart last."""
    any_filter = {union: [{"$ref": f"#/$defs/{op}"} for op in ("and", "or", "not", "eq")]}
    fields = {op: {"args": {"type": "array", "items": any_filter}} for op in ("and", "or", "not")}
    fields["eq"] = {"v": {"type": "number"}}
    forms = {op: {"type": "object", "properties": own | {"op": {"const": op}}} for op, own in fields.items()}
    return {"type": "object", "properties": {"f": any_filter}, "$defs": forms}


def nested(value, depth=40):
    part = {"v": value, "op": "eq"}
    for _ in range(depth):
        part = {"args": [part], "op": "not"}
    return {"f": part}


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
async def test_python_checks_a_deep_filter_to_its_end(union):
    await check_arguments(filters(union), nested(1))
    with pytest.raises(Failure, match=r"f(\.args\[0\]){40}\.(v|op)"):
        await check_arguments(filters(union), nested("one"))


async def test_a_page_checks_a_deep_filter_to_its_end(page_with):
    page = await page_with(f"await add('find', () => 'found', {{inputSchema: {json.dumps(filters())}}})")
    async with plain_host(page.url_for_hosts) as host:
        assert text_of(await host.call("find", **nested(1))) == "found"
        assert text_of(await host.call("find", **nested("one"))).startswith("Invalid arguments: f.args[0]")


async def test_a_check_that_runs_out_of_time_lets_no_number_be_rounded(monkeypatch):
    monkeypatch.setattr(validation, "MAX_SECONDS", -1)
    await check_arguments(filters(), nested("one"), rounds=True)
    with pytest.raises(Failure, match="too large to be checked"):
        await check_arguments(filters(), nested(LONG_ID), rounds=True)


async def test_a_call_is_checked_once(relay, monkeypatch):
    checks, server = [], MCPServer("once")
    monkeypatch.setattr(validation, "_problem", lambda *arguments: checks.append(arguments))
    server.add_tool(lambda number: "ran", "keep")

    async def allow(question):
        return "once"

    async with (
        pagewire.connect(server, relay=relay, ask=allow) as session,
        plain_host((await session.share(access="ask")).url) as host,
    ):
        await host.call("keep", number=LONG_ID)
    assert len(checks) == 1


@pytest.mark.parametrize(("form", "times"), [('{"params":{"a":[%s1]}}', 4), ('[{"params":{"a":[%s1]}}]', 10)])
def test_the_relay_reads_decimals_about_as_fast_as_plain_json(form, times):
    body = (form % ("1.50," * 50_000)).encode()

    def seconds(read):
        began = time.thread_time()
        read(body)
        return time.thread_time() - began

    plain = json.JSONDecoder(parse_float=lambda text: float(text))
    least = min(seconds(lambda body: plain.decode(body.decode())) for _ in range(3))
    assert min(seconds(messages.parse) for _ in range(3)) < times * least


@pytest.mark.parametrize("body", [b'[{"a":0.10000000000000001}]', b'{"params":null,"result":[1e-400]}'])
def test_what_the_relay_writes_out_again_keeps_its_numbers(body):
    assert dumps(messages.parse(body)) == body
