import asyncio

import pytest

from tests.conformance.apps import fixture_app


@pytest.fixture(scope="module")
async def app_urls(relay, browser):
    """Gives the URL of the fixture as one kind of app, which runs until the module ends."""
    urls = {}
    stop = asyncio.Event()

    # Each app has a task of its own, because the Python one must be entered and left in the same task.
    async def run(kind):
        async with fixture_app(kind, relay, browser) as url:
            urls[kind].set_result(url)
            await stop.wait()

    async def url_of(kind):
        if kind not in urls:
            urls[kind] = asyncio.get_running_loop().create_future()
            tasks.append(asyncio.create_task(run(kind)))
            await next(asyncio.as_completed([urls[kind], tasks[-1]]))
        return urls[kind].result()

    tasks = []
    yield url_of
    stop.set()
    await asyncio.gather(*tasks)
