"""Starts a relay with an issuer, and signs people in to it without a browser."""

import base64
import hashlib
import json
import secrets
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx2

from pagewire import Session
from pagewire.sdk import SdkBackend
from pagewire.timeouts import Timeouts
from relay_lambda.company.roster import Roster
from relay_lambda.company.rules import Rules
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.signins import KIND, read_signin, signin_key
from relay_lambda.local.relay import local_relay
from tests.apps.kinds import server_with_tools
from tests.relay.puppet import Puppet
from tests.support.oidc import ADMIN_GROUP, CLIENT_ID, CLIENT_SECRET

LOOPBACK = "http://127.0.0.1:9/back"
"""A redirect that is never followed."""


def company_settings(provider, **changes):
    """Fronts read the records again after 0.2 s. All else is as it comes."""
    usual = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "admin_groups": (ADMIN_GROUP,), "reread": 0.2}
    return CompanySettings(**{"issuer": provider.issuer} | usual | changes)


def relay_options(provider):
    """For `relay_process`, with `PAGEWIRE_CLIENT_SECRET` in its environment."""
    return ["--issuer", provider.issuer, "--client-id", CLIENT_ID, "--admin-group", ADMIN_GROUP]


def new_browser():
    return httpx2.AsyncClient(trust_env=False, timeout=30)


def start_url(relay, verifier, **query):
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    return f"{relay}/signin?{urlencode({'challenge': challenge, 'state': 'mine', 'redirect': LOOPBACK} | query)}"


async def come_back(provider, relay, account, verifier, **query):
    """The query with which the relay sends the browser back to the app."""
    async with new_browser() as browser:
        response = await provider.visit(browser, start_url(relay, verifier, **query), account, until=LOOPBACK)
    assert response.is_redirect, response.text
    return dict(httpx2.URL(response.headers["location"]).params)


async def sign_in(provider, relay, account="employee", *, admin=False, origin=None):
    """The answer of `/signin/token`: `credential` and `person`. With `origin`, the credential is that page's."""
    verifier = secrets.token_urlsafe(32)
    back = await come_back(provider, relay, account, verifier, **({"admin": "1"} if admin else {}))
    assert "code" in back, back
    async with new_browser() as app:
        fields, headers = {"code": back["code"], "verifier": verifier}, {"origin": origin} if origin else {}
        return (await app.post(f"{relay}/signin/token", json=fields, headers=headers)).raise_for_status().json()


@asynccontextmanager
async def program(relay, credential, *, heartbeat=0.2, **options):
    """A connected `Session` with the tools of `server_with_tools`, which write to its `ran`."""
    ran, timeouts = [], Timeouts(heartbeat=heartbeat)
    async with (
        SdkBackend.of(server_with_tools(ran)) as backend,
        Session(lambda share: backend, relay=relay, signin=credential, timeouts=timeouts, **options) as session,
    ):
        session.ran = ran
        await session.connected()
        yield session


class Defiant(Puppet):
    """A modified app, which goes on listing its shares whatever the relay says. `standing` is what it was told last."""

    async def expect(self, *kinds):
        header, payload = await super().expect(*kinds)
        if header["t"] == "welcome":
            self.standing = json.loads(payload)
        return header, payload


class CompanyRelay:
    def __init__(self, provider, relay, lines):
        self.provider, self.relay, self.lines = provider, relay, lines
        self.url, self.records, self.settings = relay.url, relay.company.records, relay.company.settings
        self.rules, self.roster = Rules(self.records), Roster(self.records)

    async def sign_in(self, account="employee", **options):
        return await sign_in(self.provider, self.url, account, **options)

    async def credential(self, account="employee", **options):
        return (await self.sign_in(account, **options))["credential"]

    def person_id(self, account):
        """Of someone who has signed in."""
        return next(m.person.id for m in self.roster.members() if m.person.email == f"{account}@example.com")

    def signin(self, credential):
        return read_signin(self.records, signin_key(self.settings, credential))

    def age(self, credential, seconds):
        """As if so much time had passed for this sign-in."""
        key = signin_key(self.settings, credential)
        stored = self.records.get(KIND, key)
        earlier = {name: stored[name] - seconds for name in ("created", "checked", "tried", "expires") if stored[name]}
        assert self.records.put(KIND, key, stored | earlier, expected=stored)

    def events(self, event):
        """From the audit log."""
        return [line for line in map(json.loads, self.lines) if line["event"] == event]


@asynccontextmanager
async def company_relay(provider, port=0, *, relay=None, **changes):
    """`changes` are to the `CompanySettings`, and `relay` holds options of `local_relay`."""
    lines, settings = [], company_settings(provider, **changes)
    async with local_relay(port, company=settings, log=lines.extend, **(relay or {})) as started:
        await provider.allow_redirect(f"{started.url}/signin/callback")
        yield CompanyRelay(provider, started, lines)
