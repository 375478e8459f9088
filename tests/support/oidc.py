"""A company's identity provider: npm's `oidc-provider`, with no network, behind a proxy on loopback.

As it comes, it rotates refresh tokens, gives one only for `offline_access` with `prompt=consent`, and puts names and
groups in userinfo and not in the ID token.
"""

import shutil
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2

from tests.stock import sandbox
from tests.stock.proxy import reverse_proxy

CLIENT_ID = "pagewire"
CLIENT_SECRET = "a client secret for the tests"
ADMIN_GROUP = "pagewire-admins"


def claims_of(name, *groups):
    return {"name": name.title(), "email": f"{name}@example.com", "email_verified": True, "groups": ["staff", *groups]}


def _usual_accounts():
    staff = {name: claims_of(name) for name in ("employee", "manager")}
    return staff | {"administrator": claims_of("administrator", ADMIN_GROUP)}


class IdentityProvider:
    """It starts with the accounts `employee`, `manager` and `administrator`."""

    def __init__(self, proxy):
        self.issuer = proxy.origin
        self.requests = proxy.requests
        """The method and the target of each request so far."""
        self._redirects = []
        self._accounts = _usual_accounts()

    async def reset(self):
        """Back to the first accounts and settings. Redirects stay allowed."""
        self._accounts = _usual_accounts()
        await self._change(accounts=self._accounts, headers={}, options={}, down=False, forgery=None)

    async def allow_redirect(self, url):
        self._redirects = list(dict.fromkeys([*self._redirects, url]))
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "redirect_uris": self._redirects}
        client["grant_types"] = ["authorization_code", "refresh_token"]
        await self._change(client=client, accounts=self._accounts)

    async def set_account(self, account, /, **claims):
        """Makes or enables an account. Claims that are not given have their usual values."""
        self._accounts[account] = claims_of(account) | claims
        await self._change(accounts=self._accounts)

    async def disable(self, account):
        del self._accounts[account]
        await self._change(accounts=self._accounts)

    async def rotate_keys(self, *, keep_old=False):
        await self._change(rotate="keep" if keep_old else "drop")

    async def set_down(self, down):
        """While it is down, it answers 503, or with "silent" nothing."""
        await self._change(down=down)

    async def forge(self, **forgery):
        """Changes each ID token: its `claims`, its `header` or with `stranger` its key. `omit` leaves it out."""
        await self._change(forgery=forgery or None)

    async def set_headers(self, headers):
        """For every response, such as `Cross-Origin-Opener-Policy`."""
        await self._change(headers=headers)

    async def set_options(self, **options):
        """The provider's own configuration, such as `conformIdTokenClaims=False`. It replaces the last call's."""
        await self._change(options=options)

    async def _change(self, **settings):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
            response = await client.post(f"{self.issuer}/test", json=settings)
        assert response.is_success, response.text

    async def sign_in(self, page, account):
        """Fills the provider's form in a Playwright page that shows it, or is about to."""
        await page.get_by_label("Account").fill(account)
        await page.get_by_role("button", name="Sign in").click()

    async def visit(self, client, url, account, *, until=None):
        """Follows redirects as a browser would, with the cookies of an httpx2 client, and signs in if it is asked.

        Returns the last response. A redirect to an address that starts with `until` is not followed.
        """
        response = await client.get(url)
        for _ in range(20):
            if response.is_redirect and not (until and response.headers["location"].startswith(until)):
                response = await client.get(response.url.join(response.headers["location"]))
            elif response.is_success and str(response.url).startswith(f"{self.issuer}/interaction/"):
                response = await client.post(response.url, data={"account": account})
            else:
                return response
        raise AssertionError(f"too many redirects, the last to {response.url}")


@asynccontextmanager
async def identity_provider():
    # Not pytest's folder, as a Unix socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="oidc-") as temporary:
        folder = Path(temporary)
        with reverse_proxy(folder / sandbox.SOCKET) as proxy:
            script = Path(__file__).with_suffix(".mjs")
            async with sandbox.serving(folder, shutil.which("node"), script, sandbox.SOCKET, proxy.origin):
                provider = IdentityProvider(proxy)
                # A client must have at least one.
                await provider.allow_redirect("http://127.0.0.1/unused")
                yield provider
