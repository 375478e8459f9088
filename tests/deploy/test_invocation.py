"""A request on its way from the front to another function, through JSON as Lambda carries it."""

import asyncio
import json

import httpx2
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.requests import Request
from starlette.responses import Response

from relay_lambda.invocation import MAX_BODY, forwarded, serve
from relay_lambda.local.json_log import JsonLog
from relay_lambda.store import StoreError


async def echo(scope, receive, send):
    request = Request(scope, receive)
    response = Response(await request.body(), 418, {"url": str(request.url), "source": request.client.host})
    for value in request.query_params.getlist("cookie"):
        response.set_cookie(value, "1")
    await response(scope, receive, send)


def through_json(event):
    return json.loads(json.dumps(asyncio.run(serve(echo, json.loads(json.dumps(event))["http"]))))


async def post(invoke, url, body, log=None):
    transport = httpx2.ASGITransport(forwarded(invoke, log), client=("203.0.113.9", 0))
    async with httpx2.AsyncClient(transport=transport) as http:
        return await http.post(url, content=body)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.binary(), st.lists(st.text("abc", min_size=1), max_size=3, unique=True))
def test_bytes_repeated_headers_and_the_source_arrive_as_they_were(body, cookies):
    url = "https://relay.example.com/signin?a=%2F%26" + "".join(f"&cookie={name}" for name in cookies)
    answer = asyncio.run(post(through_json, url, body))
    assert (answer.status_code, answer.content) == (418, body)
    assert (answer.headers["url"], answer.headers["source"]) == (url, "203.0.113.9")
    assert [line.partition("=")[0] for line in answer.headers.get_list("set-cookie")] == cookies


async def test_a_large_body_invokes_nothing():
    invoked = []
    answer = await post(invoked.append, "https://relay.example.com/signin", bytes(MAX_BODY + 1))
    assert (answer.status_code, invoked) == (413, [])
    assert str(MAX_BODY) in answer.json()["error"]


async def test_a_function_that_fails_is_counted_and_its_cause_is_not_shown():
    def fail(event):
        raise StoreError("arn of the function")

    log = JsonLog(lambda lines: None)
    answer = await post(fail, "https://relay.example.com/admin", b"", log)
    assert (answer.status_code, log.metrics["StoreErrors"]) == (502, 1)
    assert "arn" not in answer.text
