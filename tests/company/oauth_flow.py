"""A host's sign-in to `/me/mcp` step by step, with no browser, and a shell with no screens that answers it."""

import asyncio
import html
import json
import re
import secrets
from contextlib import asynccontextmanager

import httpx2
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from tests.company.relay import LOOPBACK, new_browser, program
from tests.support.host import Host, eventually


@asynccontextmanager
async def shell_of(company, account="employee", **options):
    """A `Session` that takes grants, with the tools of `server_with_tools`."""
    options = {"kind": "shell", "key": getattr(company, "key", None)} | options
    async with program(company.url, await company.credential(account), **options) as session:
        session.pending_grants.on_change = lambda: None
        yield session


async def asked(shell):
    return (await eventually(lambda: shell.pending_grants.waiting, 60))[0]


async def allow(shell):
    """Gives the next host that asks a new share, and returns that."""
    pending = await asked(shell)
    share = await shell.share(name=pending.host.name, access="full")
    assert shell.pending_grants.allow(pending, share)
    return share


def attribute(page, before):
    return html.unescape(re.search(f'{before}="([^"]*)"', page.text)[1])


def query_of(url):
    return dict(httpx2.URL(url).params)


class OAuthHost:
    """A registered host and its user's browser. A parameter that is given as None is left out."""

    def __init__(self, company, browser):
        self.company, self.browser, self.url = company, browser, company.url
        self.resource, self.verifier, self.client = f"{company.url}/me/mcp", secrets.token_urlsafe(32), {}

    async def register(self, **metadata):
        usual = {"client_name": "Assistant", "redirect_uris": [LOOPBACK]}
        answer = await self.browser.post(f"{self.url}/me/oauth/register", json=usual | metadata)
        if answer.is_success:
            self.client = {name: value for name, value in answer.json().items() if name in _CREDENTIALS}
        return answer

    def authorization_url(self, **changes):
        usual = {"response_type": "code", "client_id": self.client["client_id"], "redirect_uri": LOOPBACK}
        usual |= {"code_challenge": create_s256_code_challenge(self.verifier), "code_challenge_method": "S256"}
        usual |= {"state": "mine", "resource": self.resource}
        return str(httpx2.URL(f"{self.url}/me/oauth/authorize", params=_given(usual | changes)))

    async def authorize(self, **changes):
        return await self.browser.get(self.authorization_url(**changes))

    async def consent(self, page, origin=None):
        fields, headers = {"ticket": attribute(page, "value")}, {"origin": origin or self.url}
        return await self.browser.post(attribute(page, "action"), data=fields, headers=headers)

    async def sign_in(self, account="employee", **changes):
        """The page that follows the provider's."""
        self.browser.cookies.clear()
        leaving = await self.consent(await self.authorize(**changes))
        return await self.company.provider.visit(self.browser, leaving.headers["location"], account)

    @asynccontextmanager
    async def confirming(self, ticket):
        """What the waiting page is told."""
        async with self.browser.stream("POST", f"{self.url}/me/confirm", content=ticket) as response:
            yield (json.loads(line) async for line in response.aiter_lines() if line.strip())

    async def outcome(self, ticket):
        async with self.confirming(ticket) as lines:
            return [line async for line in lines][-1]

    async def code(self, shell, account="employee", **changes):
        """A code, and the share behind it."""
        ticket = attribute(await self.sign_in(account, **changes), "data-ticket")
        outcome, share = await asyncio.gather(self.outcome(ticket), allow(shell))
        return query_of(outcome["url"])["code"], share

    async def post(self, endpoint, **fields):
        return await self.browser.post(f"{self.url}/me/oauth/{endpoint}", data=_given(self.client | fields))

    async def redeem(self, code, **changes):
        usual = {"code": code, "code_verifier": self.verifier, "redirect_uri": LOOPBACK, "resource": self.resource}
        return await self.post("token", grant_type="authorization_code", **usual | changes)

    async def refresh(self, tokens, **changes):
        usual = {"refresh_token": tokens["refresh_token"], "resource": self.resource}
        return await self.post("token", grant_type="refresh_token", **usual | changes)

    async def grant(self, shell, account="employee"):
        """The first tokens, and their share."""
        code, share = await self.code(shell, account)
        return (await self.redeem(code)).raise_for_status().json(), share

    def mcp(self, tokens, era="modern", url=None):
        host = Host(self.browser, url or self.resource, era, {})
        host.headers["Authorization"] = f"Bearer {tokens['access_token']}"
        return host

    async def status(self, tokens, url=None):
        return (await self.mcp(tokens, url=url).post("tools/list")).status_code

    async def is_refused(self, tokens):
        return await self.status(tokens) == 401


_CREDENTIALS = ("client_id", "client_secret")


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


@asynccontextmanager
async def oauth_host(company, **metadata):
    async with new_browser() as browser:
        host = OAuthHost(company, browser)
        (await host.register(**metadata)).raise_for_status()
        yield host
