from contextlib import AsyncExitStack

import pytest

from tests.forms.server import serve_app
from tests.mcp.talker import talker

SHARE = "async (access) => (await (window.session = await Pagewire.connect()).share({access})).url"


@pytest.fixture
def app(relay):
    with serve_app(relay) as served:
        yield served


@pytest.fixture
async def share():
    """Shares a page, and gives a host that is connected to it."""
    hosts = []

    async def shared(page, access="full"):
        await page.wait_for_function("window.Pagewire")
        hosts.append(stack := AsyncExitStack())
        return await stack.enter_async_context(talker(await page.evaluate(SHARE, access)))

    yield shared
    for stack in hosts:
        await stack.aclose()


@pytest.fixture
def visit(either_context, app, share):
    """Opens the app, with `body` as its first page. Gives the page and a host."""

    async def opened(body=None, access="full"):
        if body is not None:
            app.routes["GET /"] = body
        page = await either_context.new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(error.message))
        await page.goto(app.url)
        return page, await share(page, access)

    return opened
