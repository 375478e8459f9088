"""The headless browser of `pagewire demo --headless`."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

PLACES = [
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
]
HOW_TO_GET = (
    "--headless needs Chromium or Chrome, and found neither. Install one (Debian: `sudo apt install chromium`; "
    "macOS: `brew install --cask google-chrome`; Windows: `winget install Google.Chrome`), or set CHROME_PATH to its "
    "program. Without --headless, any browser will do."
)
FLAGS = [
    "--headless",
    "--window-size=1280,800",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-dev-shm-usage",
    # The demo needs nothing beyond this machine, so the browser is given no way there.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


def find_chromium() -> str | None:
    chosen = os.environ.get("CHROME_PATH")
    return next(filter(None, map(shutil.which, [chosen] if chosen else map(os.path.expandvars, PLACES))), None)


class Chromium:
    def __init__(self, process: asyncio.subprocess.Process, log: Path) -> None:
        self._process, self._log = process, log

    async def ended(self) -> str:
        """Wait until the browser ends by itself, and say why it did."""
        status = await self._process.wait()
        return f"The browser ended with status {status}.\n{self._log.read_text('utf-8', 'replace')[-1000:]}".strip()


@asynccontextmanager
async def headless(program: str, url: str) -> AsyncIterator[Chromium]:
    # Chromium does not start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(prefix="pagewire-browser-", ignore_cleanup_errors=True) as profile:
        log = Path(profile, "output.log")
        with log.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                program, *FLAGS, *as_root, f"--user-data-dir={profile}", url, stdout=output, stderr=output
            )
        try:
            yield Chromium(process, log)
        finally:
            if process.returncode is None:
                process.terminate()
                await process.wait()
