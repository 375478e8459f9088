"""Every other way in, each at a usual size and ten times that. There is no peer here: the growth is the check."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.client.sse import sse_client
from playwright.async_api import async_playwright

from benchmarks.calls import fill, latencies
from benchmarks.client import LEGACY, Connection, connections
from benchmarks.contenders import Contender, plain_tab, relay, shell_tabs, tab_on, tools_page
from benchmarks.processes import child, python, resident
from benchmarks.report import figure, heading, p50, row
from mobile_shell.launch import in_window
from mobile_shell.shell import Shell
from mobile_shell.surfaces.native import NativeSurface
from pagewire.pairing import redeem
from pagewire.wire.jsonrpc import MODERN_VERSION
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.shell.engines import ChromiumViews, qt_display
from tests.support.browser import launch
from tests.support.bundle import bundle
from tests.support.host import eventually
from tests.support.processes import printed
from tests.support.shell import bare
from tests.support.site import serve_site

SIZES = {100: 300, 100_000: 30, 1_000_000: 9}
"""Bytes, and how many calls to time."""
ERAS = {"legacy": LEGACY, "modern": MODERN_VERSION}


async def by_size(label: str, call: Callable[[int], Awaitable[float]]) -> None:
    medians = [p50([await call(size) for _ in range(2 * calls)][calls:]) for size, calls in SIZES.items()]
    row(label, *(figure(median, "ms") for median in medians), f"{medians[2] / medians[1]:.1f}")


async def results(label: str, url: str, prefix: str = "", era: str = LEGACY, unit: str = "0123456789") -> None:
    async with connections(url, era=era) as [host]:
        await by_size(label, lambda size: fill(host, size, prefix, unit))


async def measure(host: Connection, size: int) -> float:
    if await host.call("measure", text="a" * size) != str(size):
        raise AssertionError("an argument arrived changed")
    return host.elapsed


async def official(client: Client, size: int) -> float:
    began = time.perf_counter()
    result = await client.call_tool("fill", {"mark": "", "unit": "a", "times": size})
    elapsed = time.perf_counter() - began
    if result.model_dump()["content"][0]["text"] != "a" * size:
        raise AssertionError("a result came back changed")
    return elapsed


async def hosts_and_apps() -> None:
    async with plain_tab() as tab:
        assert tab.page
        for name, era in ERAS.items():
            await results(f"`document.modelContext`, {name}", tab.url, era=era)
        await results("Chinese and emoji", tab.url, unit="深圳😀")
        async with connections(tab.url) as [host]:
            await by_size("an argument of that size", partial(measure, host))
        clients = {name: Client(tab.url, mode=era if name == "modern" else name) for name, era in ERAS.items()}
        for name, client in (clients | {"SSE": Client(sse_client(f"{tab.url[:-3]}sse"), mode="legacy")}).items():
            async with client:
                await by_size(f"the official Python client, {name}", partial(official, client))

        await tab.page.evaluate(bundle(Path(__file__).with_name("sdk_tools.js")))
        for kind in await tab.page.evaluate("Object.keys(kinds)"):
            await tab.page.evaluate(f"Pagewire.connect(kinds[{kind!r}]).then(() => null)")
            for name, era in ERAS.items():
                await results(f"{kind}, {name}", tab.url, "sdk_", era)
        async with child(*python("benchmarks.program", tab.relay)) as program:
            url = await printed(program, "MCP")
            for name, era in ERAS.items():
                await results(f"Python app, {name}", url, era=era)
    async with faulty_relay(Faults(), fronts=1) as stack, tab_on(stack.url, stack.key) as tab:
        await results("the Lambdas' code, through botocore", tab.url)


async def surfaces() -> None:
    async def through(label: str, shell: Shell[Any], page: str) -> None:
        tab = shell.tabs.open(shell.tabs.add_app(page))
        await eventually(lambda: tab.status == "ready", 90)
        await results(label, (await shell.grants.share_workspace(access="full")).url, f"{tab.id}__")

    async with shell_tabs() as web:
        for name, era in ERAS.items():
            await results(f"shell in a browser, {name}", web.url, web.prefix, era)
    with serve_site() as site, tempfile.TemporaryDirectory() as folder:
        async with relay() as (address, _), async_playwright() as driver, await launch(driver) as browser:
            context = await browser.new_context()
            page = tools_page(site, f'<script src="{address}/pagewire.js"></script>')
            options: dict[str, Any] = {"relay": address, "keychain": None}
            async with qt_display(), in_window(bare, folder=Path(folder, "qt"), **options) as window:
                await through("shell in a Qt window", window, page)
            async with Shell(NativeSurface(ChromiumViews(context)), folder=Path(folder, "native"), **options) as phone:
                await through("the phone's console carrier, in Chromium", phone, page)


async def listing(contender: Contender, at_least: int) -> float:
    times = []
    async with connections(contender.url) as [host]:
        for _ in range(15):
            if len((await host.request("tools/list"))["tools"]) < at_least:
                raise AssertionError("tools are missing from the list")
            times.append(host.elapsed)
    return p50(times)


async def counts() -> None:
    def grows(label: str, values: list[float], unit: str) -> None:
        row(label, *(figure(value, unit) for value in values), f"{values[1] / values[0]:.1f}")

    heading("Counts", "measure", "usual", "ten times that", "growth")
    lists, calls, memory = [], [], []
    for tools in (1000, 10_000):
        async with plain_tab(f"?tools={tools}") as tab:
            lists.append(await listing(tab, tools))
            calls.append(p50(await latencies(tab, 100, 1000)))
    grows("a list of 1,000 tools", lists, "ms")
    grows("a call among 1,000 tools", calls, "ms")
    lists, calls = [], []
    for tabs in (2, 20):
        async with shell_tabs(tabs) as shell:
            lists.append(await listing(shell, 2 * tabs))
            calls.append(p50(await latencies(shell, 100, 1000)))
            memory.append(resident(shell.app_pid) / 1e6)
    grows("the list of a shell with 2 tabs", lists, "ms")
    grows("a call to one of 2 tabs", calls, "ms")
    grows("the shell's memory with 2 tabs", memory, "MB")


async def moments() -> None:
    async def timed(label: str, action: Callable[[], Awaitable[object]], times: int = 7) -> None:
        seconds = []
        for _ in range(times):
            began = time.perf_counter()
            await action()
            seconds.append(time.perf_counter() - began)
        row(label, figure(p50(seconds), "ms"))

    heading("Moments", "measure", "p50")
    async with plain_tab() as tab, connections(tab.url) as [host]:
        page = tab.page
        assert page

        async def pair() -> None:
            code = await page.evaluate("Pagewire.connect().then((session) => session.shares[0].code())")
            if await redeem(tab.relay, code, str) != tab.url:
                raise AssertionError("the code led elsewhere")

        async def reload() -> None:
            await page.load(await page.evaluate("location.href"))
            await fill(host, 100)

        await page.evaluate("Pagewire.connect().then((s) => { s.subscribe(() => s.questions[0]?.answer('once')) })")
        await timed("a code, from making it to the URL, confirmed by a script", pair)
        await timed("a reload, until a call has returned", reload)
        commands = {
            "relay --port 0": "Relay",
            "shell --browser --no-open --port 0": "Shell",
            "demo --no-browser": "MCP",
            "pair --help": "usage",
            "doctor --help": "usage",
        }
        for command, label in commands.items():
            seconds = []
            for _ in range(3):
                began = time.perf_counter()
                async with child(*python("pagewire_cli", *command.split())) as process:
                    await asyncio.wait_for(printed(process, label), 60)
                    seconds.append(time.perf_counter() - began)
            row(f"`pagewire {command.split()[0]}`, until it is ready", figure(p50(seconds), "ms"))


async def run() -> None:
    heading("p50 of a call, by the size of its result", "way", "100 B", "100 KB", "1 MB", "growth, 100 KB to 1 MB")
    await hosts_and_apps()
    await surfaces()
    await counts()
    await moments()
