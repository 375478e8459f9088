"""The authorization server and `/me/mcp`, request by request, against the real provider."""

import asyncio
import base64
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pagewire.gate.grants import MAX_PENDING
from pagewire.wire.tokens import share_id
from relay_lambda.oauth import tokens as sealed
from relay_lambda.settings import RelayTimeouts
from tests.company.oauth_flow import allow, asked, attribute, oauth_host, query_of, shell_of
from tests.company.oauth_web import DOCUMENT_URL, PUBLIC, StandInWeb
from tests.company.relay import LOOPBACK, company_relay, new_browser
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.full

QUICK = RelayTimeouts(grace=0, probe=0.2)


@pytest.fixture(scope="module")
async def company(shared_provider):
    async with company_relay(shared_provider, relay={"timeouts": QUICK}) as started:
        yield started


@pytest.fixture
async def shell(company):
    async with shell_of(company) as session:
        yield session


@pytest.fixture
async def host(company):
    async with oauth_host(company) as registered:
        yield registered


@pytest.fixture(autouse=True)
def web(monkeypatch):
    """No client id, whatever it is, makes the relay look a name up."""
    return StandInWeb(monkeypatch)


def error_of(answer):
    return answer.status_code, answer.json().get("error")


async def open_session(mcp):
    client = {"name": "test", "version": "1"}
    hello = await mcp.post("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    mcp.headers["Mcp-Session-Id"] = hello.headers["mcp-session-id"]
    await mcp.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
    return {"Mcp-Session-Id": hello.headers["mcp-session-id"]}


async def test_a_challenge_leads_to_the_metadata_and_that_to_the_endpoints(host):
    get, refusal = host.browser.get, await host.browser.post(host.resource, json={})
    assert refusal.status_code == 401
    basic = await host.browser.post(host.resource, json={}, auth=("a", "b"))
    assert basic.headers["www-authenticate"] == refusal.headers["www-authenticate"]
    address = re.fullmatch('Bearer resource_metadata="(.*)"', refusal.headers["www-authenticate"])[1]
    assert address == f"{host.url}/.well-known/oauth-protected-resource/me/mcp"
    resource = (await get(address)).json()
    assert (resource["resource"], resource["authorization_servers"]) == (host.resource, [host.resource])
    server = (await get(f"{host.url}/.well-known/oauth-authorization-server/me/mcp")).json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (host.resource, ["S256"])
    assert server["client_id_metadata_document_supported"] is True
    assert server["authorization_response_iss_parameter_supported"] is True


async def test_behind_a_proxy_the_public_url_is_the_audience(provider):
    public = "https://relay.example/relay"
    options = {"public_url": public, "origins": ["https://app.example"], "keys": ["a join key"]}
    async with company_relay(provider, relay=options) as company, new_browser() as http:
        behind = f"http://127.0.0.1:{company.relay.port}"
        challenge = (await http.post(f"{behind}/me/mcp")).headers["www-authenticate"]
        assert f'"{public}/.well-known/oauth-protected-resource/me/mcp"' in challenge
        for path in ("/me/mcp", "/relay/me/mcp"):
            for kind, name in ("protected-resource", "resource"), ("authorization-server", "issuer"):
                assert (await http.get(f"{behind}/.well-known/oauth-{kind}{path}")).json()[name] == f"{public}/me/mcp"


async def test_nothing_leads_a_host_with_a_shares_url_to_a_sign_in(host, shell):
    share = await shell.share()
    for kind in ("oauth-protected-resource", "oauth-authorization-server", "openid-configuration"):
        for path in (f"/.well-known/{kind}{rest}" for rest in ("", "/mcp", f"/{share.token}/mcp")):
            assert (await host.browser.get(host.url + path)).status_code == 404
    assert await host.status({"access_token": "left over"}, share.url) == 200
    await share.revoke()
    for url in (share.url, f"{host.url}/mcp"):
        answer = await host.mcp({"access_token": share.token}, url=url).post("tools/list")
        assert (answer.status_code, answer.headers.get("www-authenticate")) == (404, None)


async def test_a_grant_is_asked_for_with_the_pages_number_and_is_audited(company, host, shell):
    async with host.confirming(attribute(await host.sign_in(), "data-ticket")) as lines:
        pending = await asked(shell)
        assert await anext(lines) == {"state": "asking", "check": pending.check}
        assert (pending.host.name, pending.host.redirect, pending.host.local) == ("Assistant", "127.0.0.1", True)
        share = await allow(shell)
        answer = query_of([line async for line in lines][-1]["url"])
    assert (answer["state"], answer["iss"]) == ("mine", host.resource)
    issued = await host.redeem(answer["code"])
    assert issued.headers["cache-control"] == "no-store"
    assert text_of(await host.mcp(issued.json()).call("look")) == "seen"

    named = "Assistant (127.0.0.1)"
    await eventually(lambda: any(share_id(share.digest) == line["share"] for line in company.events("call")))
    assert company.events("call")[-1]["host"] == named
    grant = company.events("grant")[-1]
    assert (grant["person"], grant["host"], grant["outcome"]) == (company.person_id("employee"), named, "ok")
    for secret in (answer["code"], issued.json()["access_token"], issued.json()["refresh_token"], share.token):
        assert secret not in "".join(company.lines)
    assert share.token not in issued.text


async def test_a_host_of_2025_03_26_needs_no_metadata_and_names_no_resource(host, shell):
    registration = await host.browser.post(f"{host.url}/register", json={"redirect_uris": [LOOPBACK]})
    host.client = {"client_id": registration.json()["client_id"]}
    page = await host.browser.get(host.authorization_url(resource=None).replace("/me/oauth", "", 1))
    assert page.status_code == 200
    code, _ = await host.code(shell, resource=None, redirect_uri=None, state=None)
    fields = host.client | {"grant_type": "authorization_code", "code": code, "code_verifier": host.verifier}
    assert await host.status((await host.browser.post(f"{host.url}/token", data=fields)).json()) == 200


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"resource": "https://other.example/me/mcp"}, "invalid_target"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
    ],
)
async def test_a_bad_authorization_request_goes_back_only_by_a_click(host, change, error):
    page = await host.authorize(**change)
    assert (page.status_code, "<form" in page.text) == (400, False)
    answer = query_of(attribute(page, 'class="main" href'))
    assert (answer["error"], answer["state"], answer["iss"]) == (error, "mine", host.resource)


@pytest.mark.parametrize(
    "change",
    [
        {"redirect_uri": "https://other.example/back"},
        {"redirect_uri": f"{LOOPBACK}/more"},
        {"redirect_uri": "http://127.0.0.1:9@other.example/back"},
        {"client_id": "unknown"},
    ],
)
async def test_an_unregistered_redirect_or_client_leads_nowhere(host, change):
    page = await host.authorize(**change)
    assert page.status_code == 400
    assert not re.search("<a |<form", page.text)


async def test_a_document_names_its_redirects_and_is_never_fetched_from_a_private_address(host, web):
    host.client = {"client_id": DOCUMENT_URL}
    web.answers = [["10.0.0.7"]]
    page = await host.authorize(redirect_uri="https://host.example/callback")
    assert (page.status_code, "has no public address" in page.text, web.requests) == (400, True, [])
    web.answers = [[PUBLIC]]
    for redirect, status in ("https://host.example/callback", 200), ("https://other.example/callback", 400):
        assert (await host.authorize(redirect_uri=redirect)).status_code == status


async def test_a_relay_that_fetches_no_documents_says_so(provider, web):
    async with company_relay(provider, client_documents=False) as company, oauth_host(company) as host:
        metadata = await host.browser.get(f"{host.url}/.well-known/oauth-authorization-server/me/mcp")
        assert metadata.json()["client_id_metadata_document_supported"] is False
        assert ((await host.authorize(client_id=DOCUMENT_URL)).status_code, web.resolved) == (400, [])


@pytest.mark.parametrize(
    "uri", ["javascript:/alert(1)", "web+app:/back", "http://other.example/back", "https://a.example/#b", 5]
)
async def test_an_unsafe_redirect_cannot_be_registered(host, uri):
    assert error_of(await host.register(redirect_uris=[uri])) == (400, "invalid_redirect_uri")


@pytest.mark.parametrize(
    ("uri", "shown"), [("webcal://me@far.example/back", "webcal://far.example"), ("app:/b", "app:")]
)
async def test_an_apps_own_scheme_is_shown_with_its_host(host, uri, shown):
    await host.register(redirect_uris=[uri])
    assert f"(<bdi>{shown}</bdi>)" in (await host.authorize(redirect_uri=uri)).text


async def test_a_code_needs_its_verifier_redirect_audience_and_client(company, host, shell):
    code, _ = await host.code(shell)
    async with oauth_host(company) as other:
        for change, error in [
            ({"code_verifier": other.verifier}, "invalid_grant"),
            ({"code_verifier": None}, "invalid_request"),
            ({"redirect_uri": "http://127.0.0.1:10/back"}, "invalid_grant"),
            ({"redirect_uri": None}, "invalid_grant"),
            ({"resource": "https://other.example/me/mcp"}, "invalid_target"),
            (other.client, "invalid_grant"),
        ]:
            assert error_of(await host.redeem(code, **change)) == (400, error), change
        tokens = (await host.redeem(code)).raise_for_status().json()
        assert error_of(await other.refresh(tokens)) == (400, "invalid_grant")
        assert error_of(await other.post("revoke", token=tokens["refresh_token"])) == (400, "invalid_grant")
    assert error_of(await host.refresh(tokens, resource="https://other.example/me/mcp")) == (400, "invalid_target")
    assert (await host.refresh(tokens)).is_success


async def test_a_client_with_a_secret_must_show_it(company, shell):
    async with oauth_host(company, token_endpoint_auth_method="client_secret_post") as host:
        code, _ = await host.code(shell)
        for secret in (None, "wrong"):
            assert error_of(await host.redeem(code, client_secret=secret)) == (401, "invalid_client")
        assert (await host.redeem(code)).is_success


async def test_a_token_works_only_as_its_kind_and_for_its_audience(host, shell):
    code, share = await host.code(shell)
    tokens = (await host.redeem(code)).json()
    assert await host.status(tokens) == 200
    # With no public URL, the same relay under another name is another resource.
    assert await host.status(tokens, host.resource.replace("127.0.0.1", "localhost")) == 401
    assert await host.status(tokens, f"{host.url}/mcp") == 404
    for other in (code, tokens["refresh_token"], share.token):
        assert await host.is_refused({"access_token": other})
    assert error_of(await host.redeem(tokens["access_token"])) == (400, "invalid_grant")
    assert error_of(await host.refresh({"refresh_token": tokens["access_token"]})) == (400, "invalid_grant")


async def test_codes_and_access_tokens_expire(host, shell, monkeypatch):
    tokens, _ = await host.grant(shell)
    code, _ = await host.code(shell)
    assert await host.status(tokens) == 200

    def later(seconds):
        for module in (sealed, sys.modules["relay_lambda.front.me"]):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: time.time() + seconds))

    later(122)
    assert error_of(await host.redeem(code)) == (400, "invalid_grant")
    assert await host.status(tokens) == 200
    later(3602)
    assert await host.is_refused(tokens)
    assert await host.status((await host.refresh(tokens)).json()) == 200


async def test_a_replayed_code_ends_the_share(company, host, shell):
    code, share = await host.code(shell)
    tokens = (await host.redeem(code)).json()
    assert await host.status(tokens) == 200
    assert error_of(await host.redeem(code)) == (400, "invalid_grant")
    assert error_of(await host.refresh(tokens)) == (400, "invalid_grant")
    await eventually(partial(host.is_refused, tokens))
    await eventually(lambda: share not in shell.shares)
    await eventually(lambda: company.events("grant")[-1]["outcome"] == "replayed")


async def test_refresh_tokens_rotate_and_a_replay_ends_the_share(host, shell):
    first, share = await host.grant(shell)
    at_once = [answer.raise_for_status().json() for answer in await asyncio.gather(*map(host.refresh, [first] * 4))]
    third = (await host.refresh(at_once[-1])).raise_for_status().json()
    assert len({tokens["refresh_token"] for tokens in (first, at_once[-1], third)}) == 3
    assert await host.status(third) == 200

    assert error_of(await host.refresh(first)) == (400, "invalid_grant")
    assert error_of(await host.refresh(third)) == (400, "invalid_grant")
    await eventually(partial(host.is_refused, third))
    await eventually(lambda: share not in shell.shares)
    assert "was used twice" in shell.ended[-1].reason


async def test_the_last_refresh_token_is_a_replay_once_its_few_seconds_are_over(provider):
    async with company_relay(provider, reuse=0) as company, shell_of(company) as shell, oauth_host(company) as host:
        first, _ = await host.grant(shell)
        second = (await host.refresh(first)).raise_for_status().json()
        for tokens in (first, second):
            assert error_of(await host.refresh(tokens)) == (400, "invalid_grant")


async def test_a_host_gives_its_grant_up(host, shell):
    tokens, share = await host.grant(shell)
    assert error_of(await host.post("revoke", token=tokens["access_token"]))[1] == "unsupported_token_type"
    for token in ("unknown", tokens["refresh_token"], tokens["refresh_token"]):
        assert (await host.post("revoke", token=token)).status_code == 200
    await eventually(partial(host.is_refused, tokens))
    await eventually(lambda: share not in shell.shares)
    assert shell.ended[-1].reason == "Its host signed out."


async def test_a_session_outlives_a_refresh_and_a_new_sign_in_and_is_no_one_elses(company, host, shell):
    async def status(tokens, session):
        mcp = host.mcp(tokens, "legacy")
        mcp.headers |= session
        return (await mcp.post("tools/list")).status_code

    tokens, share = await host.grant(shell)
    session = await open_session(host.mcp(tokens, "legacy"))
    assert await status((await host.refresh(tokens)).json(), session) == 200
    await share.revoke()
    assert await status(tokens, session) == 401
    tokens, _ = await host.grant(shell)
    assert await status(tokens, session) == 200
    async with shell_of(company, "manager") as managers:
        assert await status((await host.grant(managers, "manager"))[0], session) == 404

    # An ended session is no reason to sign in again.
    ending = await host.browser.delete(host.resource, headers=host.mcp(tokens).headers | session)
    assert (ending.status_code, await status(tokens, session)) == (200, 404)


async def test_only_the_persons_own_shells_are_asked(company, host):
    async with shell_of(company, "manager") as managers, shell_of(company, kind="program") as script:
        async with host.confirming(attribute(await host.sign_in(), "data-ticket")) as lines:
            assert [await anext(lines), await anext(lines)] == [{"state": "away"}] * 2
            async with shell_of(company) as first, shell_of(company) as second:
                await asked(first)
                second.pending_grants.deny(await asked(second))
                assert [line async for line in lines][-1] == {"state": "denied"}
                await eventually(lambda: not first.pending_grants.waiting)
        assert not managers.pending_grants.waiting + script.pending_grants.waiting


async def test_a_shell_cannot_answer_with_another_persons_share(company, host, shell):
    async with shell_of(company, "manager") as managers:
        waiting = asyncio.create_task(host.outcome(attribute(await host.sign_in(), "data-ticket")))
        shell.pending_grants.allow(await asked(shell), await managers.share())
        assert await waiting == {"state": "broken"}


async def test_a_request_is_of_no_use_in_another_browser_or_before_the_sign_in(company, host, shell):
    consent = await host.authorize()
    assert await host.outcome(attribute(consent, "value")) == {"state": "expired"}
    assert (await host.consent(consent, origin="http://127.0.0.1:9")).status_code == 403
    waiting = await host.sign_in()
    async with oauth_host(company) as other:
        await other.authorize()
        assert (await other.consent(consent)).status_code == 403
        assert (await other.browser.get(waiting.url)).status_code == 403
        assert await other.outcome(attribute(waiting, "data-ticket")) == {"state": "expired"}
    assert not shell.pending_grants.waiting


async def test_a_browser_that_leaves_takes_its_question_along(host, shell):
    async with host.confirming(attribute(await host.sign_in(), "data-ticket")):
        await asked(shell)
    await eventually(lambda: not shell.pending_grants.waiting)


async def test_a_reloaded_page_takes_over_its_question_though_the_relay_saw_nobody_leave(host, shell):
    ticket = attribute(await host.sign_in(), "data-ticket")
    abandoned = asyncio.create_task(host.outcome(ticket))
    older = await asked(shell)
    reloaded = asyncio.create_task(host.outcome(ticket))
    assert await abandoned == {"state": "broken"}
    [newer] = shell.pending_grants.waiting
    assert newer is not older and newer.check == older.check
    await allow(shell)
    assert (await reloaded)["state"] == "allowed"


async def test_a_host_that_finds_the_shell_full_waits_its_turn(company, shell):
    async def wait(name):
        async with oauth_host(company, client_name=name) as host:
            return (await host.outcome(attribute(await host.sign_in(), "data-ticket")))["state"]

    grants, earlier = shell.pending_grants, [asyncio.create_task(wait(f"Host {n}")) for n in range(MAX_PENDING)]
    await eventually(lambda: len(grants.waiting) == MAX_PENDING, 60)
    async with (
        oauth_host(company, client_name="Last") as host,
        host.confirming(attribute(await host.sign_in(), "data-ticket")) as lines,
    ):
        assert [(await anext(lines))["state"] for _ in range(3)] == ["asking"] * 3
        for pending in list(grants.waiting):
            grants.deny(pending)
        assert (await allow(shell)).name == "Last"
        assert [line async for line in lines][-1]["state"] == "allowed"
    assert await asyncio.gather(*earlier) == ["denied"] * MAX_PENDING


async def test_a_wait_ends_and_says_whether_a_shell_was_there(provider):
    timeouts = RelayTimeouts(grace=0, probe=0.2, grant=1)
    async with company_relay(provider, relay={"timeouts": timeouts}) as company, oauth_host(company) as host:
        ticket = attribute(await host.sign_in(), "data-ticket")
        assert await host.outcome(ticket) == {"state": "absent"}
        async with shell_of(company) as shell:
            assert await host.outcome(ticket) == {"state": "late"}
            await eventually(lambda: not shell.pending_grants.waiting)


async def test_a_blocked_person_loses_every_grant_and_gets_no_more(company, provider, host, shell):
    await provider.set_account("leaver")
    async with shell_of(company, "leaver") as leavers:
        (tokens, _), (code, _) = await host.grant(leavers, "leaver"), await host.code(leavers, "leaver")
        kept, _ = await host.grant(shell)
        assert await host.status(tokens) == 200
        company.rules.block(company.person_id("leaver"), "administrator")
        assert error_of(await host.redeem(code)) == error_of(await host.refresh(tokens)) == (400, "invalid_grant")
        await eventually(partial(host.is_refused, tokens))
    page = await host.sign_in("leaver")
    assert (page.status_code, "blocked" in page.text, "data-ticket" in page.text) == (403, True, False)
    assert await host.status(kept) == 200


async def test_a_host_stays_signed_in_while_the_shell_is_closed_and_the_relay_restarts(provider, tmp_path):
    options = {"folder": tmp_path, "signing": "the relay's signing secret", "timeouts": QUICK}
    async with new_browser() as browser:
        async with company_relay(provider, relay=options) as company, oauth_host(company) as host:
            async with shell_of(company) as shell:
                tokens, _ = await host.grant(shell)
                saved = shell.snapshot()
            tokens = (await host.refresh(tokens)).raise_for_status().json()
        host.browser = browser
        async with company_relay(provider, company.relay.port, relay=options) as company:
            renewed = (await host.refresh(tokens)).raise_for_status().json()
            async with shell_of(company, saved=saved):
                assert text_of(await host.mcp(tokens).call("look")) == "seen"
                assert await host.status(renewed) == 200


async def test_nothing_that_is_stored_works_as_a_credential(provider, tmp_path):
    async with (
        company_relay(provider, relay={"folder": tmp_path}) as company,
        shell_of(company) as shell,
        oauth_host(company, token_endpoint_auth_method="client_secret_post") as host,
    ):
        code, share = await host.code(shell)
        tokens = (await host.refresh((await host.redeem(code)).json())).json()
        stored = ""
        for file in tmp_path.rglob("*.db"):
            with closing(sqlite3.connect(file)) as database:
                stored += "\n".join(database.iterdump())
        assert "generation" in stored and share.digest in stored
        refresh_token = tokens["refresh_token"].split(".")[-2]
        for secret in (code, tokens["access_token"], refresh_token, share.token[-22:], host.client["client_secret"]):
            assert secret not in stored

        for value in set(re.findall(r"[\w.-]{20,}", stored)):
            assert await host.is_refused({"access_token": value})
            assert await host.status({"access_token": value}, f"{host.url}/mcp") == 404
            for answer in (await host.redeem(value), await host.refresh({"refresh_token": value})):
                assert error_of(answer) == (400, "invalid_grant")
        assert await host.status(tokens) == 200


_NAMES = ["grant_type", "client_id", "client_secret", "code", "code_verifier", "refresh_token", "token", "ticket"]
_NAMES += ["redirect_uri", "resource", "state", "response_type", "code_challenge", "client_name", "redirect_uris"]
_TEXTS = st.text() | st.sampled_from(
    ["refresh_token", "authorization_code", "a.b.c.d.e", f"{'a' * 22}.a.b.c.d.e", "pw1.é", "pw1.e30", "http://[", '"\\']
)


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(fields=st.dictionaries(st.sampled_from(_NAMES), _TEXTS), basic=st.none() | st.binary())
async def test_no_input_is_an_internal_error(host, fields, basic):
    headers = {"origin": host.url} | ({"authorization": b"Basic " + base64.b64encode(basic)} if basic else {})
    form = host.client | {"grant_type": "refresh_token"} | fields
    for endpoint in ("token", "revoke", "signin"):
        answer = await host.browser.post(f"{host.url}/me/oauth/{endpoint}", data=form, headers=headers)
        assert answer.status_code < 500
    assert (await host.authorize(**fields)).status_code < 500
    registration = json.dumps({"redirect_uris": [LOOPBACK]} | fields)
    assert (await host.browser.post(f"{host.url}/me/oauth/register", content=registration)).status_code < 500


async def test_a_large_request_is_refused(host):
    assert (await host.register(client_name="n" * 20_000)).status_code == 413
    assert (await host.browser.post(f"{host.url}/me/confirm", content="t" * 7000)).status_code == 413


def test_a_relay_with_no_issuer_neither_serves_nor_loads_any_of_it():
    script = """if True:
        import asyncio, sys, httpx2
        from relay_lambda.local.relay import local_relay

        async def main():
            async with local_relay() as relay, httpx2.AsyncClient(base_url=relay.url, trust_env=False) as http:
                answers = [await http.post(path) for path in ("/me/mcp", "/me/confirm", "/token")]
                answers.append(await http.get("/.well-known/oauth-protected-resource/me/mcp"))
            print({answer.status_code for answer in answers})
            print([name for name in sys.modules if name.startswith(("relay_lambda.oauth", "authlib", "joserfc"))])

        asyncio.run(main())
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "{404}\n[]\n"
