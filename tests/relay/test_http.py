"""How the front treats hosts, careful and sloppy."""

import asyncio
import json

import pytest

from pagewire.wire import jsonrpc, tokens
from tests.apps.kinds import python_app
from tests.relay.puppet import BOTH, Puppet, failed, modern, said
from tests.support.host import ERAS, eventually, messages_in, plain_host, text_of

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


def call(request_id, tool="look", **arguments):
    return {
        "jsonrpc": "2.0",
        "id": request_id,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }


@pytest.fixture
async def session(http, url):
    headers = {"mcp-session-id": (await http.post(url, json=INITIALIZE)).headers["mcp-session-id"]}
    initialized = await http.post(url, json=jsonrpc.notification("notifications/initialized"), headers=headers)
    assert (initialized.status_code, initialized.content) == (202, b"")
    return headers


@pytest.mark.parametrize("era", ERAS)
async def test_a_warm_call_is_two_posts_one_invocation_and_no_store(own_relay, start, era):
    relay = await own_relay(timeouts={"probe": 20})
    app = await start(python_app(relay.url))
    host = await start(plain_host(await app.share(), era))
    await host.call("look")
    relay.operations.clear()

    for _ in range(10):
        assert text_of(await host.call("look")) == "seen"

    assert relay.operations == {"post": 20, "invocation": 10}


@pytest.mark.parametrize("ending", ["/mcp", "/mcp/", "//mcp", "/mcp%20", "/mcp?transport=http", "/sse"])
async def test_every_spelling_of_the_path_is_served_without_a_redirect(http, url, ending):
    assert said(await http.post(url.removesuffix("/mcp") + ending, **modern())) == "seen"


@pytest.mark.parametrize("scheme", ["Bearer ", "bearer  ", "Bearer Bearer ", ""])
async def test_the_token_can_come_as_a_header(http, usual, url, scheme):
    request = modern()
    request["headers"]["authorization"] = scheme + url.split("/")[-2]
    assert said(await http.post(f"{usual.url}/mcp", **request)) == "seen"


@pytest.mark.parametrize(
    ("accept", "answered"),
    [
        ("", "application/json"),
        ("*/*", "application/json"),
        ("text/html", "application/json"),
        ("Application/JSON;q=0.9,text/event-stream", "application/json"),
        ("text/event-stream", "text/event-stream"),
    ],
)
@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded"])
async def test_sloppy_accept_and_content_type_headers_are_served(http, url, session, accept, answered, kind):
    headers = session | {"accept": accept, "content-type": kind}
    response = await http.post(url, content=json.dumps(call(2)), headers=headers)
    assert (response.headers["content-type"], said(response)) == (answered, "seen")


async def test_a_body_as_an_editor_saves_it_is_served(http, url, session):
    body = json.dumps(call(2, "write", note="出差"), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert said(await http.post(url, content=body.encode("utf-8-sig"), headers=session)) == "wrote 出差"


async def test_an_offer_of_http_2_is_passed_over_and_the_body_is_kept(http, url, session):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    for _ in range(2):
        assert said(await http.post(url, json=call(2, "write", note="h2c"), headers=session | offer)) == "wrote h2c"


async def test_null_params_mean_none(http, url, session):
    response = await http.post(url, json={"jsonrpc": "2.0", "id": 2, "method": "ping", "params": None}, headers=session)
    assert response.json() == jsonrpc.result(2, {})


async def test_strangers_and_oauth_probes_get_a_plain_404_that_is_not_logged(http, usual, url):
    token = url.split("/")[-2]
    logged = len(usual.lines)
    for path in [
        "/",
        "/mcp",
        "/sessions",
        "/register",
        f"/{tokens.new_token(tokens.random_id())}/mcp",
        f"/{tokens.new_token(token[:22])}/mcp",
        f"/{token[:-1]}/mcp",
        "/.well-known/oauth-authorization-server",
        f"/.well-known/oauth-protected-resource/{token}/mcp",
        f"/{token}/mcp/.well-known/openid-configuration",
    ]:
        for response in (await http.get(usual.url + path), await http.post(usual.url + path, **modern())):
            assert (response.status_code, response.text[:9]) == (404, "Not found"), path
            assert "www-authenticate" not in response.headers
    assert len(usual.lines) == logged


async def test_a_revoked_token_gets_404_on_the_very_next_request(http, app):
    share = await app.session.share(access="full")
    assert said(await http.post(share.url, **modern())) == "seen"
    app.session.end(share)
    ended = await http.post(share.url, **modern())
    assert (ended.status_code, "make a new share" in ended.text) == (404, True)


@pytest.mark.parametrize("method", ["GET", "HEAD", "PUT", "DELETE"])
async def test_without_a_session_only_post_is_allowed(http, url, method):
    response = await http.request(method, url, headers={"accept": "text/html"})
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


async def test_a_new_get_replaces_the_old_and_silence_is_kept_alive(own_relay, start, http):
    relay = await own_relay(timeouts={"keep_alive": 0.05})
    host = await start(plain_host(await (await start(python_app(relay.url))).share(), "legacy"))
    first = (await start(http.stream("GET", host.url, headers=host.headers))).aiter_bytes()
    assert [await anext(first) for _ in range(3)][-1].startswith(b":")

    second = await start(http.stream("GET", host.url, headers=host.headers))

    assert (second.status_code, second.headers["content-type"]) == (200, "text/event-stream")
    assert all([piece.startswith(b":") async for piece in first])
    assert (await anext(second.aiter_bytes())).startswith(b":")


@pytest.mark.parametrize(
    ("accept", "meta", "filler"),
    [(BOTH, {"progressToken": 1}, b":\n\n"), (BOTH, {}, b"\n"), ("application/json", {"progressToken": 1}, b"\n")],
)
async def test_a_slow_call_is_kept_alive_as_json_unless_events_may_come(own_relay, start, http, accept, meta, filler):
    app = await start(Puppet((await own_relay(timeouts={"keep_alive": 0.05})).url))
    pieces = (await start(http.stream("POST", app.url, **modern(accept=accept, _meta=meta)))).aiter_bytes()
    assert (await anext(pieces)).startswith(filler)

    await app.answer(await app.request(), "at last")

    assert b'"at last"' in b"".join([piece async for piece in pieces])


@pytest.mark.parametrize("accept", [BOTH, "application/json"])
async def test_a_batch_gets_an_answer_for_each_request(http, url, session, accept):
    batch = [call("a"), jsonrpc.notification("notifications/roots/list_changed"), call("b", "write", note="b")]
    found = messages_in(await http.post(url, json=batch, headers=session | {"accept": accept}))
    answers = found if accept == BOTH else found[0]
    assert {answer["id"]: text_of(answer["result"]) for answer in answers} == {"a": "seen", "b": "wrote b"}
    assert (await http.post(url, json=batch[1:2], headers=session | {"accept": accept})).status_code == 202


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        (b"", -32700, "not JSON"),
        (b'{"jsonrpc": "2.0", "id": 1', -32700, "column"),
        (b'{"a": NaN}', -32700, "NaN"),
        (b'{"a": 1e999}', -32700, "too large"),
        (b'{"a": ' + b"9" * 5000 + b"}", -32700, "digits"),
        (b"\x1f\x8b\x08", -32700, "UTF-8"),
        (b"3", -32600, "not an object"),
        (b"[]", -32600, "batch"),
        (b"[" + b"1," * 100 + b"1]", -32600, "100"),
        (json.dumps([INITIALIZE]).encode(), -32600, "initialize"),
        (b'{"id": 1, "method": "ping"}', -32600, "jsonrpc"),
        (b'{"jsonrpc": "2.0", "id": 1}', -32600, "method"),
        (b'{"jsonrpc": "2.0", "id": 1, "method": 4}', -32600, "method"),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600, "id"),
        (b'{"jsonrpc": "2.0", "id": [], "result": {}}', -32600, "id"),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": []}', -32600, "params"),
        (b"[" * 101 + b"]" * 101, -32600, "100 levels"),
        (b"[" * 1_000_000, -32600, "100 levels"),
    ],
    ids=lambda value: value[:30] if isinstance(value, bytes) else None,
)
async def test_a_malformed_body_is_told_its_fault_and_disturbs_nothing(http, url, session, body, code, cause):
    response = await http.post(url, content=body, headers=session)
    assert (response.status_code, response.json()["error"]["code"]) == (400, code)
    assert (cause in said(response), failed(response)) == (True, ("invalid", "not_run"))
    assert said(await http.post(url, json=call(2), headers=session)) == "seen"


async def test_a_legacy_request_without_a_session_is_told_to_initialize(http, url):
    response = await http.post(url, json=call(2))
    assert (response.status_code, response.json()["id"]) == (400, 2)
    assert "initialize" in said(response)


async def test_a_session_id_is_useless_altered_or_with_another_share(http, app, url, session):
    altered = {"mcp-session-id": session["mcp-session-id"].replace(".", "A.", 1)[1:]}
    assert (await http.post(url, json=call(2), headers=altered)).status_code == 404
    assert (await http.post(await app.share(), json=call(2), headers=session)).status_code == 404


async def test_a_deleted_session_is_gone(http, url, session):
    assert (await http.delete(url, headers=session)).status_code == 200
    assert (await http.post(url, json=call(2), headers=session)).status_code == 404
    assert (await http.get(url, headers=session)).status_code == 404


async def test_a_host_with_a_large_icon_gets_a_session_id_that_fits_a_header(http, url):
    client = {"name": "test", "version": "1", "icons": [{"src": "data:image/png;base64," + "A" * 50_000}]}
    response = await http.post(url, json=INITIALIZE | {"params": INITIALIZE["params"] | {"clientInfo": client}})
    assert len(response.headers["mcp-session-id"]) < 300


@pytest.mark.parametrize(("code", "status"), [(-32020, 400), (-32021, 400), (-32601, 404), (-32602, 200), (7, 200)])
async def test_the_status_follows_the_apps_first_message(http, puppet, code, status):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    error = jsonrpc.dumps(jsonrpc.error(1, code, "no"))
    await puppet.say(await puppet.request(), "res", error, i=0, end="error", code=code)
    assert ((await sent).status_code, (await sent).content) == (status, error)


async def test_an_app_cannot_write_events_of_its_own(http, puppet):
    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    request = await puppet.request()
    await puppet.say(request, "res", b"{}\n\nevent: endpoint\rdata: /elsewhere", i=0)
    await puppet.answer(request, i=1)
    assert {line for line in (await sent).text.splitlines() if line.startswith("event")} == {"event: message"}


@pytest.mark.parametrize("era", ERAS)
async def test_only_a_modern_disconnect_cancels(own_relay, start, era):
    relay = await own_relay(timeouts={"probe": 0.2})
    app = await start(python_app(relay.url))
    host = await start(plain_host(await app.share(), era))
    sent = asyncio.create_task(host.call("hang"))
    log = await app.log()
    await eventually(lambda: log)

    sent.cancel()

    if host.modern:
        await eventually(lambda: "cancelled" in log)
        await eventually(lambda: relay.events("call")[-1:] and relay.events("call")[-1]["outcome"] == "cancelled")
    else:
        posts = relay.operations["post"]
        await eventually(lambda: relay.operations["post"] >= posts + 2)
        assert log == ["started"]


async def test_a_host_stops_its_own_calls_by_name(http, usual, start):
    app = await start(python_app(usual.url))
    url, log, request = await app.share(), await app.log(), modern(name="hang")
    request["headers"]["pagewire-host"] = "mine"
    sent = asyncio.create_task(http.post(url, **request))
    await eventually(lambda: log)

    assert (await http.delete(url, headers={"pagewire-host": "another"})).status_code == 200
    assert log == ["started"]
    assert (await http.delete(url, headers={"pagewire-host": "mine"})).status_code == 200
    assert "stopped" in said(await sent)


async def test_allowed_origins_get_cors_and_others_403(http, url):
    asking = {"origin": "http://localhost:6274", "access-control-request-headers": "mcp-method, mcp-param-city"}
    preflight = await http.options(url, headers=asking)
    assert preflight.headers["access-control-allow-headers"] == "mcp-method, mcp-param-city"
    response = await http.post(url, json=INITIALIZE, headers=asking)
    assert response.headers["access-control-allow-origin"] == "http://localhost:6274"
    assert response.headers["access-control-expose-headers"] == "mcp-session-id"

    for origin in ("https://site.example", "null", "http://localhost.site.example"):
        refused = await http.post(url, json=INITIALIZE, headers={"origin": origin})
        assert (refused.status_code, refused.headers.get("access-control-allow-origin")) == (403, None)


async def test_by_default_only_loopback_hosts_are_answered(http, usual):
    assert (await http.get(f"{usual.url}/health", headers={"host": "localhost:1"})).status_code == 200
    assert (await http.get(f"{usual.url}/health", headers={"host": "site.example"})).status_code == 403


async def test_the_old_transport_answers_on_its_stream_and_keeps_a_bearer_token_out_of_urls(http, usual, url, start):
    bearer = {"authorization": f"Bearer {url.split('/')[-2]}"}
    stream = await start(http.stream("GET", f"{usual.url}/sse", headers=bearer))
    data = (line.removeprefix("data: ") async for line in stream.aiter_lines() if line.startswith("data: "))
    endpoint = await anext(data)
    assert endpoint.startswith("/messages?sessionId=")

    assert (await http.post(usual.url + endpoint, json=INITIALIZE, headers=bearer)).status_code == 202
    assert json.loads(await anext(data))["result"]["serverInfo"]["name"] == "tools"
    too_large = call(2, "size", text="x" * 2**22)
    assert (await http.post(usual.url + endpoint, json=too_large, headers=bearer)).status_code == 202
    assert "4 MiB" in text_of(json.loads(await anext(data))["result"])
