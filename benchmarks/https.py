"""A small call over plain HTTPS, against the same call over a socket."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace

from benchmarks.calls import fill
from benchmarks.client import connections
from benchmarks.contenders import Contender, relay, tab_on
from benchmarks.processes import child, python
from benchmarks.report import compare, heading, p50
from tests.faults.slow_link import SlowLink
from tests.network.proxies import STREAMING, WHOLE, nginx
from tests.support.processes import printed

ROUNDS = 10
LOADS = {"back to back": (0, 0, 200), "5 ms apart": (0.005, 0, 100), "back to back, 5 ms each way": (0, 0.005, 30)}
"""Seconds between calls, seconds from the app to the proxy, and calls in each round."""
WAYS = {"socket": (STREAMING, "allow"), "streamed": (STREAMING, "refuse"), "polled": (WHOLE, "refuse")}
"""Every app is behind nginx, so the proxy's own time is on both sides."""

Start = Callable[[str], AbstractAsyncContextManager[Contender]]


@asynccontextmanager
async def program_on(address: str) -> AsyncIterator[Contender]:
    async with child(*python("benchmarks.program", address)) as process:
        yield Contender(await printed(process, "MCP"), address, 0)


async def _times(app: Contender, pause: float, calls: int) -> list[float]:
    times = []
    async with connections(app.url) as [host]:
        for _ in range(calls):
            times.append(await fill(host, 100))
            await asyncio.sleep(pause)
    return times


async def _measure(title: str, app_on: Start, pause: float, delay: float, calls: int) -> None:
    times: defaultdict[str, list[float]] = defaultdict(list)
    async with AsyncExitStack() as stack:
        direct, _ = await stack.enter_async_context(relay())
        apps = {}
        for way, (options, upgrades) in WAYS.items():
            port = (await stack.enter_async_context(nginx(int(direct.rpartition(":")[2]), options, upgrades))).port
            if delay:
                link = await stack.enter_async_context(SlowLink(port))
                link.delay, port = delay, link.port
            app = await stack.enter_async_context(app_on(address := f"http://127.0.0.1:{port}"))
            apps[way] = replace(app, url=app.url.replace(address, direct))
        for number in range(ROUNDS + 1):
            # The first round warms all up, and each round reverses the order.
            if number == 1:
                times.clear()
            for way in list(apps)[:: 1 if number % 2 else -1]:
                times[way] += await _times(apps[way], pause, calls)
    for way in ("streamed", "polled"):
        compare(f"{title}, {way}", p50(times[way]), p50(times["socket"]), "ms", at_most=2)


async def run() -> None:
    heading("A small call over plain HTTPS, against a socket", "p50", "HTTPS", "socket", "ratio", "target", "holds")
    for load, terms in LOADS.items():
        await _measure(f"{load}: a page", tab_on, *terms)
        await _measure(f"{load}: a Python app", program_on, *terms)
