"""A shell in web mode, with its window open in Chromium."""

import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from mobile_shell.launch import in_browser
from mobile_shell.model.readiness import TabTimeouts
from tests.support.host import eventually

# A loaded machine must not look like a broken page.
LONG_TIMEOUTS = TabTimeouts(load=60, answer=30)


def bare(page, shell):
    """No screens: only the pages."""
    page.padding = 0
    page.add(shell.surface.stage())


@asynccontextmanager
async def web_shell(context, show=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        defaults = {"port": 0, "folder": Path(folder), "keychain": None, "tab_timeouts": LONG_TIMEOUTS}
        async with in_browser(show or bare, **defaults | options) as shell, await context.new_page() as window:
            await window.goto(shell.surface.url)
            await eventually(lambda: shell.surface.socket, 90)
            yield shell


@asynccontextmanager
async def tab_url(relay, browser, page_for, key=None):
    """The MCP URL of a `full` share of one tab, which shows the address `page_for(the shell's origin)`."""
    async with await browser.new_context() as context, web_shell(context, relay=relay, key=key) as shell:
        tab = shell.tabs.open(page_for(shell.surface.origin))
        await eventually(lambda: tab.status == "ready", 90)
        yield (await shell.grants.share_tab(tab, access="full")).url
