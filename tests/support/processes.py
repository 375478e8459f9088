"""The `pagewire` command as a child process."""

import asyncio
import sys
from contextlib import asynccontextmanager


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
