"""Large results and requests on a slow link that stalls, and a small call beside them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from benchmarks.calls import fill
from benchmarks.client import Connection, connections
from benchmarks.contenders import relay, tab_on
from benchmarks.processes import child, python
from benchmarks.report import figure, heading, row
from tests.faults.slow_link import SlowLink
from tests.support.processes import printed

STALL, BETWEEN_STALLS = 2, 8


async def measure(host: Connection, size: int) -> None:
    if await host.call("measure", text="x" * size) != str(size):
        raise AssertionError("a request arrived changed")


Call = Callable[[Connection, int], Awaitable[object]]
LOADS: dict[str, tuple[Call, int, int]] = {
    "a 5 MB result": (fill, 1, 5_000_000),
    "ten 300 kB results": (fill, 10, 300_000),
    "a 3 MB request": (measure, 1, 3_000_000),
}
"""The call, how many at once, and the bytes of each."""


async def carry(name: str, url: str, link: SlowLink, call: Call, count: int, size: int) -> None:
    stalls: list[float] = []
    small: list[float] = []

    async def stall() -> None:
        while True:
            await asyncio.sleep(BETWEEN_STALLS)
            stalls.append(time.monotonic())
            link.stall(STALL)
            await asyncio.sleep(STALL)

    def stalled(since: float) -> float:
        now = time.monotonic()
        return sum(max(0, min(now, start + STALL) - max(since, start)) for start in stalls)

    async def call_beside(host: Connection) -> None:
        while True:
            await asyncio.sleep(0.3)
            began = time.monotonic()
            small.append(await fill(host, 100) - stalled(began))

    async with connections(url, count + 1) as [beside, *hosts], asyncio.TaskGroup() as group:
        before, began = link.up.carried + link.down.carried, time.monotonic()
        meanwhile = [group.create_task(stall()), group.create_task(call_beside(beside))]
        await asyncio.gather(*(call(host, size) for host in hosts))
        took, own = time.monotonic() - began, count * size / link.rate + 2 * link.delay + stalled(began)
        for task in meanwhile:
            task.cancel()
    overhead = (link.up.carried + link.down.carried - before) / (count * size)
    holds = overhead <= 1.1 and took <= 1.2 * own and max(small) < 1.5
    times = figure(took, "s"), f"{took / own:.3f}", figure(max(small), "s")
    row(name, f"{overhead:.3f}", *times, "yes" if holds else "no")


async def run() -> None:
    title = f"150 ms each way, 200 kB/s, and a stall of {STALL} s after every {BETWEEN_STALLS}"
    heading(title, "load", "bytes, ≤ 1.1×", "time", "of the link's own, ≤ 1.2×", "slowest small call, < 1.5 s", "holds")
    async with relay() as (address, _), SlowLink(urlsplit(address).port or 80) as link:
        link.make_slow()
        async with tab_on(link.url) as tab:
            for name, load in LOADS.items():
                await carry(f"page, {name}", tab.url.replace(link.url, address), link, *load)
        async with child(*python("benchmarks.program", link.url)) as program:
            url = (await printed(program, "MCP")).replace(link.url, address)
            for name, load in LOADS.items():
                await carry(f"Python, {name}", url, link, *load)
