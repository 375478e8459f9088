"""The shell's screens in Chromium, on a relay with the real provider."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from mobile_shell.model.company import UNKNOWN
from mobile_shell.words import speak
from pagewire.wire.policy import Policy
from tests.screens.desk import open_desk
from tests.support.flet_ui import PHONE
from tests.support.host import eventually

HOURS_8 = 8 * 3600


@asynccontextmanager
async def company_desk(company, context, folder, size=PHONE):
    async with open_desk(company.url, folder) as desk:
        await desk.show(context, size)
        try:
            yield desk
        finally:
            await desk.ui.page.close()
            speak("en")


async def sign_in(desk, company, account="employee", button="Sign in"):
    """The provider asks again, whoever used this browser before."""
    context = desk.ui.page.context
    await context.clear_cookies()
    async with context.expect_page(timeout=60_000) as opening:
        await desk.ui.click(button)
    page = await opening.value
    await company.provider.sign_in(page, account)
    await page.get_by_role("heading", name="Pagewire").wait_for()
    await page.close()
    await eventually(lambda: desk.shell.session.state == "connected" and desk.shell.company.policy != UNKNOWN, 60)


async def decide(shell, company, **rules):
    """The administrator sets the policy, and the shell's next heartbeat brings it."""
    policy = company.rules.set_policy(Policy(by="IT Security", **rules))
    await heartbeats_until(shell, lambda: shell.company.policy == policy)


async def heartbeats_until(shell, condition):
    async with asyncio.timeout(60):
        while not condition():
            shell.session.wake()
            await asyncio.sleep(0.3)


class SigningHost:
    """The official Python client at the company's one address, and the browser in which its user signs in."""

    def __init__(self, company, browser, name):
        self.opened = asyncio.Queue()
        """The addresses at which it has asked its user to sign in."""
        self._company, self._browser = company, browser
        self._auth = BrowserAuth(name, open_url=self.opened.put)

    async def call(self, tool, **arguments):
        async with (
            httpx2.AsyncClient(auth=self._auth, trust_env=False, timeout=120) as http,
            Client(streamable_http_client(f"{self._company.url}/me/mcp", http_client=http)) as client,
        ):
            return await client.call_tool(tool, arguments)

    async def sign_in(self):
        """Returns the page that waits for the shell, and the number on it."""
        await self._browser.clear_cookies()
        page = await self._browser.new_page()
        await page.goto(await asyncio.wait_for(self.opened.get(), 60))
        await page.get_by_role("button", name="Continue").click()
        await self._company.provider.sign_in(page, "employee")
        return page, await page.locator(".code:not(:empty)").inner_text()
