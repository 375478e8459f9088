"""Each way of reaching a page's tools, started as its users start it."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.chromium import PROGRAM, Page, page_at
from benchmarks.client import Connection, connections
from benchmarks.processes import MODULES, child, free_port, listening, python
from tests.support.browser import LOOPBACK_ONLY
from tests.support.processes import printed
from tests.support.site import Site, serve_site


@dataclass
class Contender:
    url: str
    relay: str
    """Where its apps connect."""
    pid: int
    """Its relay's process."""
    page: Page | None = None
    prefix: str = ""
    app_pid: int = 0
    """The shell's process, or the Python app's."""


def tools_page(site: Site, before: str, after: str = "") -> str:
    site.add("/tools.js", Path(__file__).with_name("tools.js").read_text())
    return str(site.add("/", f'<!doctype html><title>Tools</title>{before}<script src="/tools.js"></script>{after}'))


async def offers(url: str, tool: str) -> None:
    async with asyncio.timeout(120), connections(url) as [host]:
        while tool not in [each["name"] for each in (await host.request("tools/list"))["tools"]]:
            await asyncio.sleep(0.2)


@asynccontextmanager
async def relay() -> AsyncIterator[tuple[str, int]]:
    async with child(*python("pagewire_cli", "relay", "--port", 0)) as process:
        yield await printed(process, "Relay"), process.pid


@asynccontextmanager
async def tab_on(address: str, key: str = "", query: str = "") -> AsyncIterator[Contender]:
    with serve_site() as site:
        tag = f'<script src="{address}/pagewire.js" data-connect data-key="{key}"></script>'
        async with page_at(tools_page(site, tag) + query) as page:
            share = "Pagewire.connect().then((session) => session.share({ access: 'full' })).then(({ url }) => url)"
            yield Contender(await page.evaluate(share), address, 0, page)


@asynccontextmanager
async def plain_tab(query: str = "") -> AsyncIterator[Contender]:
    async with relay() as (address, pid), tab_on(address, query=query) as tab:
        tab.pid = pid
        yield tab


@asynccontextmanager
async def workspace(address: str, origin: str, pages: dict[str, str]) -> AsyncIterator[Contender]:
    """The shell in web mode, with its screens, at `origin`. `pages` maps app ids to addresses."""
    apps = [f"{name}={url}" for name, url in pages.items()]
    shell = python("benchmarks.shell", address, origin.rpartition(":")[2], *apps)
    async with child(*shell) as process, page_at(await printed(process, "Shell")) as page:
        yield Contender(await printed(process, "MCP"), address, 0, page, app_pid=process.pid)


@asynccontextmanager
async def shell_tabs(tabs: int = 1) -> AsyncIterator[Contender]:
    origin = f"http://127.0.0.1:{free_port()}"
    with serve_site() as site:
        async with relay() as (address, pid):
            url = tools_page(site, f'<script src="{address}/pagewire.js" data-connect data-shell="{origin}"></script>')
            async with workspace(address, origin, {f"app{n}": f"{url}?{n}" for n in range(tabs)}) as shell:
                shell.pid, shell.prefix = pid, "app0__"
                yield shell


@asynccontextmanager
async def peer() -> AsyncIterator[Contender]:
    """`mcp-proxy` over `@mcp-b/webmcp-local-relay`, both held to ports of our own on 127.0.0.1."""
    http, socket = free_port(), free_port()
    package = MODULES / "@mcp-b/webmcp-local-relay/dist"
    inner = ("node", package / "cli.js", "--host", "127.0.0.1", "--port", socket)
    proxy = ("node", MODULES / ".bin/mcp-proxy", "--host", "127.0.0.1", "--port", http, "--", *inner)
    with serve_site() as site:
        site.add("/global.js", (MODULES / "@mcp-b/global/dist/index.iife.js").read_text())
        for path in (package / "browser").iterdir():
            # The widget would otherwise try sixteen ports that are not ours.
            text = path.read_text().replace("<=9348", "<=0")
            if "9348" in text:
                raise AssertionError(f"the peer's {path.name} still scans ports")
            site.add(f"/{path.name}", text)
        embed = f'<script src="/embed.js" data-relay-port="{socket}"></script>'
        async with child(*proxy) as process:
            await listening(http)
            await listening(socket)
            async with page_at(tools_page(site, '<script src="/global.js"></script><body>', embed)) as page:
                await offers(f"http://127.0.0.1:{http}/mcp", "fill")
                yield Contender(f"http://127.0.0.1:{http}/mcp", f"ws://127.0.0.1:{socket}", process.pid, page)


@asynccontextmanager
async def screen_driver(*flags: str) -> AsyncIterator[Connection]:
    """`@playwright/mcp`, with a browser of its own."""
    port = free_port()
    launch = {"executablePath": PROGRAM, "args": LOOPBACK_ONLY, "chromiumSandbox": False}
    with TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
        address = ("--host", "127.0.0.1", "--port", port, "--allowed-hosts", f"127.0.0.1:{port}")
        # Without --no-webmcp it would offer the pages' own tools, which is not driving the screen.
        options = ("--config", config, "--headless", "--isolated", "--no-webmcp", *address, *flags)
        # The timing client answers no pings.
        async with child(
            "env", "PLAYWRIGHT_MCP_PING_TIMEOUT_MS=0", "node", MODULES / "@playwright/mcp/cli.js", *options
        ):
            await listening(port)
            async with connections(f"http://127.0.0.1:{port}/mcp") as [host]:
                yield host
