"""Memory over 100,000 calls, half of each era, to a plain tab and through the shell."""

from benchmarks.calls import throughput
from benchmarks.client import LEGACY
from benchmarks.contenders import Contender, plain_tab, shell_tabs
from benchmarks.processes import resident
from benchmarks.report import figure, heading, row
from pagewire.wire.jsonrpc import MODERN_VERSION

STEP = 20_000
STEPS = 5


async def heap(contender: Contender) -> int:
    """Bytes of the page's JavaScript heap after a collection. The shell's frames are same-site, and share it."""
    assert contender.page
    await contender.page.send("HeapProfiler.collectGarbage")
    return int((await contender.page.send("Runtime.getHeapUsage"))["usedSize"])


async def run() -> None:
    heading("Memory after so many calls", "what", *(f"{STEP * (step + 1):,}" for step in range(STEPS)))
    for way, start in (("plain tab", plain_tab), ("shell", shell_tabs)):
        async with start() as contender:
            samples = []
            for _ in range(STEPS):
                for era in (LEGACY, MODERN_VERSION):
                    await throughput(contender, STEP // 2, era)
                sample = {"relay": resident(contender.pid), "page's heap": await heap(contender)}
                samples.append(sample | ({"shell's process": resident(contender.app_pid)} if contender.app_pid else {}))
        for name in samples[0]:
            row(f"{way}: {name}", *(figure(sample[name] / 1e6, "MB") for sample in samples))
