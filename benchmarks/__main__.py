"""`scripts/bench [PART…]`. Run it on a machine that is doing nothing else."""

import argparse
import importlib
import os
import platform
import signal
import subprocess

import uvloop

from benchmarks.chromium import PROGRAM
from benchmarks.processes import MODULES

PARTS = [
    "calls",
    "https",
    "identity",
    "admin",
    "slow",
    "trip",
    "portal",
    "stock",
    "reading",
    "idle",
    "web_chat",
    "start",
    "weight",
    "wide",
    "soak",
]


async def measure(parts: list[str]) -> None:
    browser = subprocess.check_output([PROGRAM, "--version"], text=True, stderr=subprocess.DEVNULL).split()[1]
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Chromium {browser}")
    for part in parts:
        await importlib.import_module(f"benchmarks.{part}").run()


parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure Pagewire beside its peers.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
chosen = parser.parse_args().parts or PARTS
if unknown := set(chosen) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()!r}")
install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--silent", "--prefer-offline"]
subprocess.run(install, cwd=MODULES.parent, check=True)
# As Ctrl+C does, so that the contenders end too.
signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
uvloop.run(measure(chosen))
