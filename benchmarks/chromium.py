"""A page in a Chromium that nothing watches.

Playwright has the browser copy every WebSocket frame to it, which can double the CPU that a small call takes.
"""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.processes import child, free_port, listening
from tests.support.browser import LOOPBACK_ONLY

PROGRAM = shutil.which("chromium") or "chromium"
FLAGS = [
    *LOOPBACK_ONLY,
    *("--headless", "--window-size=1280,720", "--enable-unsafe-swiftshader", "--user-data-dir=profile"),
    *("--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Page:
    def __init__(self, devtools: ClientConnection) -> None:
        self._devtools = devtools

    async def send(self, method: str, **params: object) -> Any:
        """No DevTools domain is enabled, so the next message is the answer."""
        await self._devtools.send(json.dumps({"id": 1, "method": method, "params": params}))
        return json.loads(await self._devtools.recv()).get("result", {})

    async def evaluate(self, expression: str) -> Any:
        answer = await self.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(answer["exceptionDetails"])
        return answer.get("result", {}).get("value")

    async def load(self, url: str) -> None:
        await self.evaluate("window.outdated = true")
        await self.send("Page.navigate", url=url)
        async with asyncio.timeout(60):
            while not await self.evaluate("!window.outdated && document.readyState === 'complete'"):
                await asyncio.sleep(0.002)


@asynccontextmanager
async def page_at(url: str) -> AsyncIterator[Page]:
    port = free_port()
    async with child(PROGRAM, *FLAGS, f"--remote-debugging-port={port}", "about:blank"), httpx2.AsyncClient() as http:
        await listening(port)
        target = (await http.put(f"http://127.0.0.1:{port}/json/new", timeout=60)).json()
        async with connect(target["webSocketDebuggerUrl"], ping_interval=None) as devtools:
            page = Page(devtools)
            await page.load(url)
            yield page
