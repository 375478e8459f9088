"""The Lambda entry points, in processes of their own, against a cloud that fails only when a test says so."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import urljoin

import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client
from websockets.exceptions import InvalidStatus

from pagewire.pairing import redeem
from pagewire.wire.jsonrpc import dumps
from tests.apps.kinds import python_app
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.relay.puppet import Puppet, failed, modern, said
from tests.support.host import eventually, plain_host, text_of

ADAPTER = {"x-amzn-request-context": json.dumps({"http": {"sourceIp": "192.0.2.7"}})}


@pytest.fixture(scope="module")
async def lambdas():
    async with faulty_relay(Faults(), fronts=1, sockets=1, timeouts="probe=0.5,grace=0") as stack:
        yield stack


@pytest.fixture
def stack(lambdas):
    lambdas.cloud.faults = Faults()
    return lambdas


@pytest.fixture
async def app(stack):
    async with python_app(stack.url, key=stack.cloud.secrets["join"]) as running:
        yield running


@pytest.fixture
async def puppet(stack):
    key = stack.cloud.secrets["join"]
    async with Puppet(stack.url, socket=stack.environment["PAGEWIRE_SOCKET_URL"], key=key) as running:
        yield running


@pytest.fixture
async def http():
    async with httpx2.AsyncClient(timeout=90) as client:
        yield client


async def test_a_warm_quick_call_is_two_posts_and_one_invocation(stack, app):
    async with plain_host(await app.share()) as host:

        async def cost():
            stack.cloud.operations.clear()
            await host.call("look")
            return dict(stack.cloud.operations)

        await cost()
        # On a loaded machine a call may not be quick, and is then probed.
        assert {"post": 2, "invocation": 1} in [await cost() for _ in range(10)]


@pytest.mark.full
async def test_a_front_that_thaws_with_a_dead_socket_opens_another(stack, app):
    async with plain_host(await app.share()) as host:
        await host.call("look")
        rows = json.dumps(stack.cloud.table.rows())
        [socket] = [socket for socket in stack.cloud.sockets.values() if socket.id not in rows]
        # As across a real freeze, no close reaches the front.
        socket._transport.pause_reading()
        del stack.cloud.sockets[socket.id]
        assert text_of(await host.call("write", note="once")) == "wrote once"
    assert await app.log() == ["once"]


async def test_a_post_that_may_have_arrived_is_not_retried_and_never_reported_as_not_run(stack, puppet, http):
    stack.cloud.faults = Faults(unsure=1)
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await puppet.request()
    assert (await puppet.expect("req", "ack"))[0]["t"] == "ack"
    await puppet.socket.close()
    await puppet.dial(load="second")
    assert failed(await sent) == ("lost", "unknown")


async def test_a_throttled_post_is_repeated_and_counted(stack, puppet, http):
    await http.get(puppet.url)
    stack.cloud.faults = Faults(throttle=1)
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await eventually(lambda: any('"Throttles":[1' in line for line in stack.log))
    stack.cloud.faults = Faults()
    await puppet.answer(await puppet.request())
    assert said(await sent) == "done"


async def test_rotating_both_secrets_ends_no_share(stack, app):
    old, url = stack.cloud.secrets["join"], await app.share()
    async with plain_host(url, "legacy") as host:
        stack.cloud.secrets |= {"join": "the-next-join-key", "signing": "the-next-signing-secret"}
        socket = stack.environment["PAGEWIRE_SOCKET_URL"]
        await asyncio.sleep(0.5)
        async with Puppet(stack.url, socket=socket, key="the-next-join-key") as new:
            assert new.greeting["t"] == "welcome"
            # This makes the socket Lambda take up the new signing secret while the front still has the old.
            await new.code()
        async with Puppet(stack.url, socket=socket, key=old) as outdated:
            assert outdated.greeting["why"] == "key"

        assert text_of(await host.call("look")) == "seen"
    async with plain_host(await app.share()) as host:
        assert text_of(await host.call("look")) == "seen"


async def test_an_emptied_table_ends_no_call_and_heals(stack, app):
    async with plain_host(await app.share()) as host:
        await host.call("look")
        stack.cloud.table.empty()
        assert text_of(await host.call("look")) == "seen"
    app.session.wake()
    await eventually(lambda: app.session.session_id in json.dumps(stack.cloud.table.rows()))


async def test_a_table_that_is_out_of_reach_fails_only_cold_calls_and_in_words(stack, app, puppet, http, monkeypatch):
    async with plain_host(await app.share()) as host:
        await host.call("look")
        refusal = (400, {}, dumps({"__type": "AccessDeniedException"}))
        monkeypatch.setattr(stack.cloud.table, "answer", lambda headers, body: refusal)
        assert text_of(await host.call("look")) == "seen"
        assert failed(await http.post(puppet.url, **modern())) == ("unavailable", "not_run")
        monkeypatch.undo()


async def test_the_adapter_gives_the_source_and_never_an_empty_body(stack, app, http):
    url, request = await app.share(), modern()
    await http.post(url, json=request["json"], headers=request["headers"] | ADAPTER)
    await eventually(lambda: any('"source":"192.0.2.7"' in line for line in stack.log))
    notification = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
    accepted = await http.post(url, json=notification, headers=request["headers"] | ADAPTER)
    assert (accepted.status_code, accepted.content) == (202, b"\n")
    script = urljoin(url, "/pagewire.js")
    first = await http.get(script, headers=ADAPTER)
    again = await http.get(script, headers=ADAPTER | {"If-None-Match": first.headers["ETag"]})
    assert (again.status_code, again.content) == (200, first.content)


async def test_a_metric_is_written_before_the_front_can_be_frozen(stack, app, http):
    url, before = await app.share(), len(stack.log)
    assert (await http.post(url, json={}, headers={"Origin": "https://elsewhere.test"})).status_code == 403
    await eventually(lambda: any('"Refusals"' in line for line in stack.log[before:]), 5)


async def test_the_origin_is_checked_at_connect_and_kept_for_the_audit(stack):
    options = {"socket": stack.environment["PAGEWIRE_SOCKET_URL"], "key": stack.cloud.secrets["join"]}
    with pytest.raises(InvalidStatus, match="403"):
        await Puppet(stack.url, origin="https://site.example", **options).dial()
    async with Puppet(stack.url, origin="http://localhost:1", user="employee", **options) as app:
        line = await eventually(lambda: next((line for line in stack.log if app.session in line), None))
    assert {"event": "share", "origin": "http://localhost:1", "user": "employee"}.items() <= json.loads(line).items()


async def test_logs_and_rows_hold_no_token_key_code_or_payload(stack):
    async def agree(question):
        return "once"

    async with python_app(stack.url, key=stack.cloud.secrets["join"], ask=agree) as app:
        share = await app.session.share(access="full")
        used = await share.code()
        assert await redeem(stack.url, used, print) == share.url
        unused = await share.code()
        async with Client(sse_client(share.url.removesuffix("mcp") + "sse"), mode="legacy") as client:
            assert "confidential" in (await client.call_tool("write", {"note": "confidential"})).content[0].text
        rows, resume = json.dumps(stack.cloud.table.rows()), app.session.snapshot()["resume"]
    await eventually(lambda: any("revocation" in line and share.id in line for line in stack.log))

    assert "code#" in rows
    events = {event["event"] for event in map(json.loads, stack.log) if event.get("share") == share.id}
    assert events == {"share", "pairing", "call", "revocation"}
    for secret in (share.token[22:], resume, used, unused, "confidential", *stack.cloud.secrets.values()):
        assert secret not in rows + "".join(stack.log)


@pytest.mark.parametrize(
    ("module", "unwanted"), [("front_lambda", set()), ("socket_lambda", {"starlette", "websockets"})]
)
async def test_a_lambda_loads_nothing_heavy(stack, module, unwanted):
    program = [sys.executable, "-c", f"import sys, relay_lambda.{module}; print(*sys.modules)"]
    loaded = (await asyncio.to_thread(subprocess.check_output, program, env=stack.environment, text=True)).split()
    assert "botocore" in loaded
    assert not set(loaded) & {"mcp", "moto", "flet", "pydantic", "httpx2", *unwanted}


async def test_the_relays_own_origin_may_pair_and_nothing_else(stack, app, http):
    own = {"host": "relay.example", "origin": "http://relay.example"}
    assert (await http.post(f"{stack.url}/pair", json={"code": "short"}, headers=own)).status_code == 404
    assert (await http.post(await app.share(), json={}, headers=own)).status_code == 403
