import asyncio
import gc
import os
from contextlib import suppress

import pytest
from playwright.async_api import async_playwright

from tests.support.browser import launch
from tests.support.processes import relay_process
from tests.support.site import serve_site

os.environ.pop("AWS_PROFILE", None)
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
)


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
    async with await launch(playwright) as chromium:
        yield chromium


@pytest.fixture
async def context(browser):
    yield (profile := await browser.new_context())
    # Closing can hang while a page navigates. Such a context goes with the browser.
    with suppress(TimeoutError):
        await asyncio.wait_for(profile.close(), 15)


@pytest.fixture
def site():
    with serve_site() as pages:
        yield pages
