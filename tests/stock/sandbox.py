"""Runs a stock app's programs in a folder of their own, with an empty environment and no network."""

import asyncio
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from filelock import AsyncFileLock

from scripts.environment import STOCK
from tests.support.processes import process_group

PROGRAMS = Path(__file__).parent / "programs"
SOCKET = "app.sock"
NOBODY = 65534
# Also when the tests are killed.
ENDS_WITH_US = ["setpriv", "--pdeathsig=KILL"] if sys.platform == "linux" else []


@cache
def namespaces():
    """In these a program is `nobody` and has no network. A container often does not allow them."""
    command = ["unshare", "--user", "--net"]
    allowed = shutil.which("unshare") and subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if allowed else []


def not_root(folder):
    """What to put before a program that refuses to be root. It can still read its own files below root's home."""
    if namespaces() or os.geteuid():
        return []
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return [*ENDS_WITH_US, *user, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]


@asynccontextmanager
async def started(folder, *command):
    with (folder / "output.log").open("ab") as log:
        options = {"cwd": folder, "env": {"HOME": str(folder), "PATH": os.defpath}, "stdout": log, "stderr": log}
        async with process_group(
            *namespaces(), *ENDS_WITH_US, *command, stdin=subprocess.DEVNULL, **options
        ) as process:
            yield process


def output(folder):
    return (folder / "output.log").read_text(errors="replace")[-4000:]


async def run(folder, *command):
    async with started(folder, *command) as process:
        assert await process.wait() == 0, output(folder)


@asynccontextmanager
async def serving(folder, *command):
    """Runs a server until the end of the block, which begins when it listens on `SOCKET`."""
    async with started(folder, *command) as process:
        while not listening(folder / SOCKET):
            assert process.returncode is None, output(folder)
            await asyncio.sleep(0.05)
        yield
    (folder / SOCKET).unlink(missing_ok=True)


def listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@asynccontextmanager
async def copy_of(name, prepare, *sources):
    """A temporary copy of the folder that `prepare` fills, which it does once for each version of `sources`."""
    digest = hashlib.sha256(
        b"".join(each.read_bytes() if isinstance(each, Path) else each.encode() for each in sources)
    )
    prepared = STOCK / f"{name}-data-{digest.hexdigest()[:12]}"
    STOCK.mkdir(parents=True, exist_ok=True)
    # Not pytest's folder, as a Unix socket's path must be short.
    with tempfile.TemporaryDirectory(prefix=f"{name}-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        async with AsyncFileLock(f"{prepared}.lock"):
            if prepared.exists():
                shutil.copytree(prepared, folder, symlinks=True, dirs_exist_ok=True)
            else:
                await prepare(folder)
                shutil.copytree(folder, f"{prepared}.part", symlinks=True, dirs_exist_ok=True)
                os.rename(f"{prepared}.part", prepared)
        yield folder
