"""Child processes of a benchmark, and what they weigh."""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.support.processes import process_group

ROOT = Path(__file__).parent.parent
MODULES = ROOT / "benchmarks/peers/node_modules"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@asynccontextmanager
async def child(*command: object) -> AsyncIterator[asyncio.subprocess.Process]:
    """A process with a home of its own and its log in a file. It ends with all that it started."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, Path(home, "log").open("wb") as log:
        pipe, environment = asyncio.subprocess.PIPE, {"HOME": home, "PAGEWIRE_HOME": home, "PYTHONPATH": str(ROOT)}
        options = {"stdin": pipe, "stdout": pipe, "stderr": log, "cwd": home, "env": os.environ | environment}
        async with process_group(*command, **options) as process:
            yield process


def python(module: str, *arguments: object) -> tuple[object, ...]:
    return (sys.executable, "-m", module, *arguments)


async def listening(port: int) -> None:
    async with asyncio.timeout(60):
        while True:
            with suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                return
            await asyncio.sleep(0.1)


def resident(pid: int) -> int:
    """Bytes of memory that a process and its children hold."""
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident, children))
