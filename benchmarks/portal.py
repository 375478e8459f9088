"""A portal through the official Python client, with few apps and tools and with many."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from mcp import Client

from benchmarks.chromium import page_at
from benchmarks.contenders import relay, tools_page
from benchmarks.report import figure, heading, p50, row
from tests.support.site import serve_site

SIZES = [(2, 2, 10), (500, 20, 10), (500, 20, 100)]
"""Apps listed, apps open, and tools in each."""


@asynccontextmanager
async def portal(listed: int, tools: int) -> AsyncIterator[dict[str, str]]:
    """The URL of a share with full access, and of one that asks a script."""
    with serve_site() as own, serve_site() as site:
        async with relay() as (address, _):
            tag = f'<script src="{address}/pagewire.js" data-connect data-shell="{own.url}" data-user="ann"></script>'
            url = tools_page(site, tag)
            apps = [{"name": f"app{n}", "url": f"{url}?tools={tools}&app={n}"} for n in range(listed)]
            async with page_at(own.add("/", f"<!doctype html>{tag}<main></main>")) as page:
                options = json.dumps({"apps": apps, "container": "main"})
                await page.evaluate(f"Pagewire.portal({options}).then(({{ session }}) => {{ window.s = session }})")
                await page.evaluate("void s.subscribe(() => s.questions[0]?.answer('once'))")
                share = "s.share({ access: '%s' }).then(({ url }) => url)"
                yield {access: await page.evaluate(share % access) for access in ("full", "ask")}


async def seconds(action: Callable[[], Awaitable[object]]) -> float:
    began = time.perf_counter()
    await action()
    return time.perf_counter() - began


async def call(client: Client, tool: str, **arguments: Any) -> None:
    if (result := await client.call_tool(tool, arguments)).is_error:
        raise AssertionError(result.content)


async def list_tools(client: Client, at_least: int) -> None:
    if len((await client.list_tools()).tools) < at_least:
        raise AssertionError("tools are missing from the list")


async def measure(listed: int, opened: int, tools: int) -> dict[str, float]:
    times: dict[str, list[float]] = {}
    async with portal(listed, tools) as urls:
        async with Client(urls["full"]) as client:
            times["`open_app`"] = [
                await seconds(partial(call, client, "open_app", app=f"app{n}")) for n in range(opened)
            ]
        for era, mode in {"legacy": "legacy", "modern": "auto"}.items():
            async with Client(urls["full"], mode=mode) as full, Client(urls["ask"], mode=mode) as ask:
                actions = {
                    "`tools/list`": partial(list_tools, full, opened * tools),
                    "a call": partial(call, full, "app0__fill", mark="", unit="a", times=100),
                    "a call that a script approves": partial(call, ask, "app0__fill", mark="", unit="a", times=100),
                    "`list_apps`": partial(call, full, "list_apps"),
                }
                for name, action in actions.items():
                    times[f"{name}, {era}"] = [await seconds(action) for _ in range(15)]
    return {name: p50(values) for name, values in times.items()}


async def run() -> None:
    columns = [f"{opened} of {listed} apps open, {opened * tools:,} tools" for listed, opened, tools in SIZES]
    figures = [await measure(*size) for size in SIZES]
    heading("p50 through a portal", "measure", *columns)
    for name in figures[0]:
        row(name, *(figure(each[name], "ms") for each in figures))
