"""A tab with the badge, as its user works it, and the agent on the other end."""

import asyncio

from playwright.async_api import expect

from pagewire.wire.jsonrpc import MODERN_VERSION
from tests.support.host import Host, eventually

expect.set_options(timeout=20_000)


class Tab:
    def __init__(self, page):
        self.page = page
        self.badge = page.locator("pagewire-badge .badge")
        self.panel = page.get_by_role("dialog", name="Pagewire")
        self.question = page.get_by_role("alertdialog")

    async def press(self, name):
        await self.page.locator("pagewire-badge").get_by_role("button", name=name, exact=True).click()

    async def open_panel(self):
        if not await self.panel.is_visible():
            await self.badge.click()

    async def share(self, access="ask", **options):
        """Share through the page's API, and return the MCP URL."""
        return await self.page.evaluate("async (o) => (await session.share(o)).url", {"access": access, **options})

    async def share_by_hand(self, name="Assistant", access=None, expiry=None):
        await self.open_panel()
        await self.panel.get_by_label("Name").fill(name)
        for label, choice in {"Access": access, "Expires in": expiry}.items():
            if choice:
                await self.panel.get_by_label(label).select_option(label=choice)
        await self.press("Share")
        return await self.panel.get_by_label("Set-up").input_value()

    async def code(self):
        await self.open_panel()
        await self.press("Code")
        return await self.panel.locator(".code").inner_text()

    async def ran(self):
        return await self.page.evaluate("ran")

    async def until(self, expression):
        # Playwright's own polling needs eval, which the page's CSP forbids.
        await eventually(lambda: self.page.evaluate(expression))


class Agent:
    """A modern host that holds any number of URLs, and whose calls run in the background."""

    def __init__(self, http):
        self.http = http

    def at(self, url):
        return Host(self.http, url, MODERN_VERSION, {"elicitation": {"form": {}}})

    async def status(self, url):
        return (await self.at(url).post("tools/list")).status_code

    def call(self, url, name, arguments=None, **params):
        """Start a call. The task gives its result, or its JSON-RPC error."""

        async def run():
            message = await self.at(url).request("tools/call", name=name, arguments=arguments or {}, **params)
            return message.get("result") or message["error"]

        return asyncio.create_task(run())
