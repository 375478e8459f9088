import asyncio
from functools import partial

import pytest

from tests.conformance.apps import fixture_app
from tests.mcp.pages import open_page
from tests.support.browser import launch


@pytest.fixture
def page_with(context, site, relay):
    return partial(open_page, context, site, relay)


@pytest.fixture(scope="session")
async def native_browser(playwright):
    async with await launch(playwright, "--enable-features=WebMCP") as chromium:
        yield chromium


@pytest.fixture(params=["supplied", pytest.param("native", marks=pytest.mark.full)])
async def either_context(request, browser, native_browser):
    """Once with Pagewire's `document.modelContext`, and once with the browser's own."""
    async with await (native_browser if request.param == "native" else browser).new_context() as profile:
        yield profile


@pytest.fixture
def either_page_with(request, either_context, site, relay):
    async def opened(*arguments, **options):
        page = await open_page(either_context, site, relay, *arguments, **options)
        assert await page.evaluate("'ModelContext' in window") == ("native" in request.node.callspec.id)
        return page

    return opened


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
