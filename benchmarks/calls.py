"""`tools/call` beside the best bridge: latency at three sizes, throughput, and the way through the shell."""

import asyncio
import itertools
import statistics
import time
from collections import defaultdict

from benchmarks.client import LEGACY, Connection, connections
from benchmarks.contenders import Contender, peer, plain_tab, shell_tabs
from benchmarks.report import compare, compared, p50, p99

ROUNDS = 5
SIZES = {"100 B": (100, 1000), "100 KB": (100_000, 200), "990 KB": (990_000, 60)}
"""Bytes of each result, and calls in each round."""

_marks = itertools.count()


async def fill(host: Connection, size: int, prefix: str = "", unit: str = "0123456789") -> float:
    """Seconds for one call, whose result differs from every other and is checked."""
    mark, times = f"{next(_marks):010}", (size - 10) // len(unit.encode())
    if await host.call(f"{prefix}fill", mark=mark, unit=unit, times=times) != mark + unit * times:
        raise AssertionError("a result came back changed")
    return host.elapsed


async def latencies(contender: Contender, size: int, calls: int, era: str = LEGACY) -> list[float]:
    async with connections(contender.url, era=era) as [host]:
        return [await fill(host, size, contender.prefix) for _ in range(calls)]


async def throughput(contender: Contender, calls: int = 4000, era: str = LEGACY) -> float:
    async def work(host: Connection) -> None:
        for _ in range(calls // 16):
            await fill(host, 100, contender.prefix)

    async with connections(contender.url, 16, era) as hosts:
        began = time.perf_counter()
        await asyncio.gather(*map(work, hosts))
        return calls / (time.perf_counter() - began)


async def run() -> None:
    times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    async with plain_tab() as ours, peer() as theirs, shell_tabs() as shell:
        for number in range(ROUNDS + 1):
            # The first round warms both up, and each round reverses the order.
            if number == 1:
                times.clear()
            both = [("ours", ours), ("theirs", theirs)][:: 1 if number % 2 else -1]
            for label, (size, calls) in SIZES.items():
                for name, contender in both:
                    times[name, label] += await latencies(contender, size, calls)
            for name, contender in both:
                times[name, "rate"].append(await throughput(contender))
            times["ours", "shell"] += await latencies(shell, *SIZES["100 B"])
            # The shell's screen goes on drawing for a moment.
            await asyncio.sleep(3)

    compared("Calls, against mcp-proxy over @mcp-b/webmcp-local-relay")
    for label in SIZES:
        compare(f"p50, {label}", p50(times["ours", label]), p50(times["theirs", label]), "ms", at_most=0.5)
    for label in SIZES:
        compare(f"p99, {label}", p99(times["ours", label]), p99(times["theirs", label]), "ms", at_most=1)
    rates = [statistics.median(times[name, "rate"]) for name in ("ours", "theirs")]
    compare("calls a second, 16 at once", rates[0], rates[1], "", at_least=2)
    compare(
        "p50, 100 B, through the shell", p50(times["ours", "shell"]), p50(times["theirs", "100 B"]), "ms", at_most=1
    )
