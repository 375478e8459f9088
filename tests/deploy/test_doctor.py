"""`pagewire doctor` against a local relay, sound and spoiled."""

import asyncio
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from starlette.requests import Request
from starlette.responses import Response

from pagewire.web_server import listen, serving
from pagewire_cli.doctor import examine
from relay_lambda.local import local_relay
from relay_lambda.server import configure
from tests.deploy.stack import doctor, free_port


def failed_steps(report):
    return re.findall(r"^FAIL  (.+?) +\d+ ms$", report, re.MULTILINE)


@asynccontextmanager
async def buffering_proxy(relay):
    """A reverse proxy that, like many by default, holds each response until it is whole and limits bodies to 1 MB."""

    async def forward(scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        if len(body) > 1_000_000:
            await Response("Too large", 413)(scope, receive, send)
            return
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        answer = await http.request(request.method, request.url.path, content=body, headers=headers)
        kept = {name: value for name, value in answer.headers.items() if name in ("content-type", "mcp-session-id")}
        await Response(answer.content, answer.status_code, kept)(scope, receive, send)

    async with httpx2.AsyncClient(base_url=relay, timeout=60) as http:
        with listen("127.0.0.1", 0) as listener:
            async with serving(configure(forward, ws="none"), listener):
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"


async def test_a_sound_relay_passes_every_step_and_each_is_timed(relay):
    status, report = await doctor(f"{relay}/", "--origin", "http://127.0.0.1:5173")
    assert status == 0, report
    steps = re.findall(r"^ok    (.+?) +\d+ ms$", report, re.MULTILINE)
    for topic in ("2026-07-28", "initialize", "7 MiB result", "progress", "202", "code", "origin"):
        assert any(topic in step for step in steps), topic
    assert report.endswith("The relay works.\n")


async def test_an_address_with_no_scheme_is_refused_in_words():
    status, report = await doctor("relay.test", stderr=asyncio.subprocess.STDOUT)
    assert status == 1
    assert "must start with https://" in report


@pytest.mark.parametrize("what", ["nothing", "a web site"])
async def test_what_is_no_relay_fails_the_first_step_alone(what, site, capsys):
    site.add("/health", "<h1>Fine</h1>")
    assert await examine(site.url if what == "a web site" else f"http://127.0.0.1:{free_port()}", None, None, 30) == 1
    report = capsys.readouterr().out
    assert failed_steps(report) == ["reach the relay"]
    assert "Likely cause: A wrong address" in report


async def test_a_wrong_key_and_a_foreign_origin_are_named(capsys):
    async with local_relay(keys=["right"], log=lambda lines: None) as keyed:
        assert await examine(keyed.url, "wrong", "https://elsewhere.test", 30) == 1
    report = capsys.readouterr().out
    assert failed_steps(report) == ["admit the origin", "connect an app and share it"]
    assert "The join key is wrong" in report


@pytest.mark.full
async def test_a_proxy_that_buffers_and_limits_bodies_is_found_out(relay, capsys):
    async with buffering_proxy(relay) as proxy:
        assert await examine(proxy, None, None, 20) == 1
    report = capsys.readouterr().out
    assert failed_steps(report)[:2] == ["stream progress", "send a 2 MiB request"]
    assert "buffers responses" in report
    assert "ok    revoke the share" in report
