"""The official clients sign in to `/me/mcp` through Chromium and the real provider."""

import asyncio
from functools import partial

import pytest
from mcp.client.oauth import AuthorizationFailedError

from pagewire.wire.jsonrpc import MODERN_VERSION
from tests.company.lambdas import lambda_company
from tests.company.oauth_flow import oauth_host, shell_of
from tests.company.oauth_hosts import Person, python_host, typescript_host
from tests.company.oauth_web import DOCUMENT_URL, StandInWeb
from tests.company.relay import new_browser
from tests.support.host import eventually
from tests.support.ts_client import ClientError
from tests.support.valve import valve

pytestmark = [pytest.mark.full, pytest.mark.timeout(300)]

PYTHON = {"python modern": MODERN_VERSION, "python legacy": "legacy"}


@pytest.fixture(scope="module")
async def lambdas(shared_provider):
    async with lambda_company(shared_provider, fronts=2) as started:
        yield started


@pytest.fixture
async def function_url(lambdas):
    """The Lambdas' address, behind a proxy that renames the challenge's header as a Function URL does."""

    def rename(head):
        return head.replace(b"\r\nwww-authenticate:", b"\r\nx-amzn-Remapped-www-authenticate:")

    async with valve(lambdas.url, edit=rename) as proxy, new_browser() as http:
        await lambdas.provider.allow_redirect(f"{proxy.url}/signin/callback")
        refusal = await http.post(f"{proxy.url}/me/mcp", json={})
        assert (refusal.status_code, refusal.headers.get("www-authenticate")) == (401, None)
        yield proxy.url


@pytest.fixture
def official_host(site):
    def start(kind, relay, person, document=None):
        if kind in PYTHON:
            return python_host(f"{relay}/me/mcp", PYTHON[kind], person, document)
        return typescript_host(f"{relay}/me/mcp", kind, person, document, site.add("/callback", ""))

    return start


async def live_through_a_grant(host, person, kind):
    assert await host.call() == "seen"
    token, session = await host.state()
    assert bool(session) == ("modern" not in kind)

    await host.spoil()
    assert await host.call() == "seen"
    next_token, next_session = await host.state()
    assert (next_token != token, next_session, len(person.shares)) == (True, session, 1)

    await person.shares[0].revoke()
    person.willing = False
    with pytest.raises((AuthorizationFailedError, ClientError), match="access_denied"):
        await host.call()

    person.willing = True
    assert await host.call() == "seen"
    assert ((await host.state())[1], len(person.shares)) == (session, 2)


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("python modern", DOCUMENT_URL),
        ("python legacy", None),
        ("modern", DOCUMENT_URL),
        ("legacy", None),
        ("1.x", DOCUMENT_URL),
    ],
)
async def test_a_host_signs_in_calls_refreshes_and_is_refused_after_a_revocation(
    company, context, official_host, monkeypatch, kind, document
):
    web = StandInWeb(monkeypatch)
    async with shell_of(company) as shell:
        person = Person(await context.new_page(), company.provider, shell)
        async with official_host(kind, company.url, person, document) as host:
            await live_through_a_grant(host, person, kind)
    assert (person.hosts[0].publisher, len(web.requests)) == (("host.example", 1) if document else (None, 0))


@pytest.mark.parametrize("kind", ["python legacy", "modern", "1.x"])
async def test_the_same_on_the_lambdas_where_the_challenge_is_renamed(
    lambdas, function_url, context, official_host, kind
):
    async with shell_of(lambdas) as shell:
        person = Person(await context.new_page(), lambdas.provider, shell)
        async with official_host(kind, function_url, person) as host:
            await live_through_a_grant(host, person, kind)


async def test_the_lambdas_rotate_refresh_tokens_and_a_replay_ends_the_share(lambdas):
    async with shell_of(lambdas) as shell, oauth_host(lambdas) as host:
        first, share = await host.grant(shell)
        second, _ = [
            answer.raise_for_status().json() for answer in await asyncio.gather(*map(host.refresh, [first] * 2))
        ]
        third = (await host.refresh(second)).raise_for_status().json()
        assert await host.status(third) == 200
        for tokens in (first, third):
            assert (await host.refresh(tokens)).json()["error"] == "invalid_grant"
        await eventually(partial(host.is_refused, third), 60)
        await eventually(lambda: share not in shell.shares, 60)
