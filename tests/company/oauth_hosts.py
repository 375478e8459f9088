"""The official clients as hosts of `/me/mcp`, behind one interface, and the person at their browser."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth, ServerSettings
from mcp.client.streamable_http import streamable_http_client
from playwright.async_api import expect

from tests.company.oauth_flow import allow, asked
from tests.support.host import text_of
from tests.support.processes import process_group
from tests.support.ts_client import ClientError, TypeScriptClient


class Person:
    """Goes through each sign-in that a host opens, and allows it in their shell while `willing`."""

    def __init__(self, page, provider, shell):
        self.page, self.provider, self.shell = page, provider, shell
        self.willing, self.hosts, self.shares = True, [], []

    async def open(self, url):
        """Returns the address at which the browser comes back to the host."""
        page = self.page
        await page.context.clear_cookies()
        await page.goto(url)
        if self.willing:
            await page.get_by_role("button", name="Continue").click()
            await self.provider.sign_in(page, "employee")
            pending = await asked(self.shell)
            await expect(page.locator(".code")).to_have_text(pending.check, timeout=30_000)
            self.hosts.append(pending.host)
        async with page.expect_request(re.compile(r"^http://127[^?]*/callback\?.*iss=")) as coming_back:
            if self.willing:
                self.shares.append(await allow(self.shell))
            else:
                await page.get_by_role("link", name="Cancel").click()
        return (await coming_back.value).url


class PythonHost:
    def __init__(self, client, auth, sessions):
        self._client, self._auth, self._sessions = client, auth, sessions

    async def call(self):
        return (await self._client.call_tool("look", {})).content[0].text

    async def state(self):
        """Its refresh token, and the id of its MCP session."""
        return (await self._auth.get_tokens()).refresh_token, self._sessions[-1]

    async def spoil(self):
        """As when the access token has expired unseen."""
        tokens = await self._auth.get_tokens()
        await self._auth.set_tokens(tokens.model_copy(update={"access_token": f"{tokens.access_token}x"}))


@asynccontextmanager
async def python_host(url, mode, person, document):
    opened, sessions = [], []

    async def open_url(address):
        opened.append(asyncio.create_task(person.open(address)))

    async def note(request):
        sessions.append(request.headers.get("mcp-session-id"))

    listed = ServerSettings(redirect_uri="http://127.0.0.1:0/callback", allow_fixed_redirect_uri=True)
    settings = {url: listed} if document else None
    auth = BrowserAuth("Python host", server_settings=settings, client_metadata_url=document, open_url=open_url)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(lambda: asyncio.gather(*opened))
        options = {"trust_env": False, "timeout": 90, "event_hooks": {"request": [note]}}
        http = await stack.enter_async_context(httpx2.AsyncClient(auth=auth, **options))
        client = await stack.enter_async_context(Client(streamable_http_client(url, http_client=http), mode=mode))
        yield PythonHost(client, auth.for_server(url), sessions)


class TypeScriptHost:
    """It does what the SDK leaves to a host: when it is told to, it opens the browser, and then tries again."""

    def __init__(self, client, person):
        self._client, self._person = client, person

    async def signed_in(self, *command):
        try:
            return await self._client.do(*command)
        except ClientError:
            if not (address := await self._client.do("authorization")):
                raise
        await self._client.do("finish", await self._person.open(address))
        return await self._client.do(*command)

    async def call(self):
        return text_of(await self.signed_in("callTool", {"name": "look", "arguments": {}}))

    async def state(self):
        kept = await self._client.do("kept")
        return kept["tokens"]["refresh_token"], kept.get("session")

    async def spoil(self):
        await self._client.do("spoil")


@asynccontextmanager
async def typescript_host(url, kind, person, document, redirect):
    script, pipe = Path(__file__).with_name("oauth_client.mjs"), asyncio.subprocess.PIPE
    arguments = url, kind, redirect, *filter(None, [document])
    async with process_group("node", script, *arguments, stdin=pipe, stdout=pipe) as process:
        host = TypeScriptHost(TypeScriptClient(process), person)
        await host.signed_in("connect")
        yield host
