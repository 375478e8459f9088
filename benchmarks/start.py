"""How long `pagewire relay` takes from its launch until `/health` answers."""

import asyncio
import time
from urllib.request import ProxyHandler, build_opener

from benchmarks.processes import child, python
from benchmarks.report import figure, heading, p50, row
from tests.support.processes import printed

STARTS = 11


async def start(*command: object) -> float:
    """Seconds for one start, with an empty home."""
    direct = build_opener(ProxyHandler({}))
    began = time.perf_counter()
    async with child(*command, "relay", "--port", 0) as process:
        url = await asyncio.wait_for(printed(process, "Relay"), 60)
        direct.open(f"{url}/health", timeout=60).close()
        return time.perf_counter() - began


async def run() -> None:
    heading("Starting the relay", "measure", "p50")
    seconds = [await start(*python("pagewire_cli")) for _ in range(STARTS)]
    row("`pagewire relay`, until `/health` answers", figure(p50(seconds), "ms"))
