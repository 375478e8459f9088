import asyncio
import gc
import os
from contextlib import asynccontextmanager, suppress
from functools import partial

import pytest
import uvloop
from playwright.async_api import async_playwright

from tests.mcp.pages import open_page
from tests.support.browser import launch
from tests.support.processes import relay_process
from tests.support.site import serve_site

pytest_plugins = ["tests.stock.fixtures"]

os.environ.pop("AWS_PROFILE", None)
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
)


def pytest_asyncio_loop_factories(config, item):
    """The loop on which the relay and the shell run. It cannot be given a resolver, nor start a program as a user."""
    if item.path.parent.name in ("network", "deploy"):
        return {"asyncio": asyncio.new_event_loop}
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps what the commands store out of the person's own data folder."""
    os.environ["PAGEWIRE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module", autouse=True)
def short_collections():
    """A collection of all that earlier tests loaded would outlast the scaled clocks of a relay in this process."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
async def relay(private_home):
    """The URL of a `pagewire relay` with default settings."""
    async with relay_process() as url:
        yield url


@pytest.fixture(scope="session")
async def playwright():
    async with async_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
async def browser(playwright):
    """The same engine without the windows, in which a new profile takes a third of the CPU."""
    async with await launch(playwright, program="chromium-headless-shell") as chromium:
        yield chromium


@pytest.fixture(scope="session")
async def native_browser(playwright):
    async with await launch(playwright, "--enable-features=WebMCP") as chromium:
        yield chromium


@asynccontextmanager
async def new_profile(browser):
    yield (profile := await browser.new_context())
    # Closing can hang while a page navigates. Such a context goes with the browser.
    with suppress(TimeoutError):
        await asyncio.wait_for(profile.close(), 15)


@pytest.fixture
async def context(browser):
    async with new_profile(browser) as profile:
        yield profile


@pytest.fixture(params=["supplied", pytest.param("native", marks=pytest.mark.full)])
def webmcp(request):
    """Runs a test once with Pagewire's `document.modelContext`, and once with the browser's own."""
    return request.param


@pytest.fixture
def either_browser(request, webmcp):
    return request.getfixturevalue("native_browser" if webmcp == "native" else "browser")


@pytest.fixture
async def either_context(either_browser):
    async with new_profile(either_browser) as profile:
        yield profile


@pytest.fixture
def page_with(context, site, relay):
    return partial(open_page, context, site, relay)


@pytest.fixture
def either_page_with(webmcp, either_context, site, relay):
    async def opened(*arguments, **options):
        page = await open_page(either_context, site, relay, *arguments, **options)
        assert webmcp == "supplied" or await page.evaluate("'ModelContext' in window")
        return page

    return opened


@pytest.fixture
def site():
    with serve_site() as pages:
        yield pages
