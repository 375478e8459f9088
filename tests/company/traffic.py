"""A share with everything open on it that a host can hold open."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from tests.company.relay import new_browser
from tests.relay.puppet import marks, modern, said
from tests.support.host import ERAS, eventually, plain_host


@dataclass
class Traffic:
    app: object
    share: object
    url: str
    calls: list[asyncio.Task]
    streams: list[asyncio.Task]

    @property
    def is_open(self):
        return not any(task.done() for task in (*self.calls, *self.streams))


async def _drain(messages):
    async for _ in messages:
        pass


@asynccontextmanager
async def open_traffic(app, share=None, front=None):
    """A running call and a stream in each era, and a 2024-11-05 stream, on a `program`. `front` replaces the relay."""
    share = share or await app.share(access="full")
    url, started = share.url.replace(app.relay, front or app.relay), app.ran.count("started")
    traffic = Traffic(app, share, url, [], [])
    async with AsyncExitStack() as stack:
        for era in ERAS:
            host = await stack.enter_async_context(plain_host(url, era))
            traffic.streams.append(asyncio.create_task(_drain(await stack.enter_async_context(host.stream()))))
            traffic.calls.append(asyncio.create_task(host.request("tools/call", name="hang")))
        oldest = await stack.enter_async_context(host.http.stream("GET", f"{url.removesuffix('mcp')}sse"))
        traffic.streams.append(asyncio.create_task(_drain(oldest.raise_for_status().aiter_lines())))
        try:
            await eventually(lambda: app.ran.count("started") == started + len(ERAS))
            yield traffic
        finally:
            for task in (tasks := [*traffic.calls, *traffic.streams]):
                task.cancel()
            await asyncio.wait(tasks)


async def ends(traffic):
    """Within the 30 s that are promised, hosts are told, the tools are cancelled and the URL is gone."""
    async with asyncio.timeout(30):
        for call in traffic.calls:
            assert marks(await call) == ("closed", "unknown")
        await asyncio.gather(*traffic.streams)
        await eventually(lambda: traffic.app.ran.count("cancelled") >= len(traffic.calls))
        assert await is_gone(traffic.url)


async def is_gone(url):
    async with new_browser() as http:
        return (await http.delete(url)).status_code == 404


async def works(url):
    async with new_browser() as http:
        return said(await http.post(url, **modern())) == "seen"
