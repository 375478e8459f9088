"""A small call over plain HTTPS, against the same call over a socket."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from benchmarks.calls import latencies
from benchmarks.contenders import Contender, relay, tab_on
from benchmarks.processes import child, python
from benchmarks.report import compare, heading, p50
from tests.network.proxies import STREAMING, WHOLE, nginx
from tests.support.processes import printed

ROUNDS, CALLS = 10, 200
WAYS = {"socket": (STREAMING, "allow"), "streamed": (STREAMING, "refuse"), "polled": (WHOLE, "refuse")}
"""Every app is behind nginx, so the proxy's own time is on both sides."""


@asynccontextmanager
async def program_on(address: str) -> AsyncIterator[Contender]:
    async with child(*python("benchmarks.program", address)) as process:
        yield Contender(await printed(process, "MCP"), address, 0)


async def run() -> None:
    heading("A small call over plain HTTPS, against a socket", "p50", "HTTPS", "socket", "ratio", "target", "holds")
    for kind, app_on in (("a page", tab_on), ("a Python app", program_on)):
        times: defaultdict[str, list[float]] = defaultdict(list)
        async with AsyncExitStack() as stack:
            direct, _ = await stack.enter_async_context(relay())
            apps = {}
            for way, (options, upgrades) in WAYS.items():
                proxy = await stack.enter_async_context(nginx(int(direct.rpartition(":")[2]), options, upgrades))
                app = await stack.enter_async_context(app_on(address := f"http://127.0.0.1:{proxy.port}"))
                apps[way] = replace(app, url=app.url.replace(address, direct))
            for number in range(ROUNDS + 1):
                # The first round warms all up, and each round reverses the order.
                if number == 1:
                    times.clear()
                for way in list(apps)[:: 1 if number % 2 else -1]:
                    times[way] += await latencies(apps[way], 100, CALLS)
        for way in ("streamed", "polled"):
            compare(f"{kind}, {way}", p50(times[way]), p50(times["socket"]), "ms", at_most=2)
