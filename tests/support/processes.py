"""Child processes: the `pagewire` command, and other programs."""

import asyncio
import os
import signal
import sys
from contextlib import asynccontextmanager, suppress


@asynccontextmanager
async def process_group(*command, **options):
    """A program that ends with all the processes that it started."""
    process = await asyncio.create_subprocess_exec(*map(str, command), start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 5)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 5)


@asynccontextmanager
async def command(*arguments, **options):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "pagewire_cli", *arguments, stdout=asyncio.subprocess.PIPE, **options
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


async def printed(process, label):
    """What follows `label: ` on the next line that starts with it."""
    async for line in process.stdout:
        if line.startswith(f"{label}: ".encode()):
            return line.decode().removeprefix(f"{label}: ").strip()
    raise AssertionError(f"the command ended without printing {label}")


@asynccontextmanager
async def relay_process(*arguments, port=0, **options):
    async with command("relay", "--port", str(port), *arguments, **options) as process:
        yield await printed(process, "Relay")
