from contextlib import AsyncExitStack

import pytest

from tests.adapters.pages import connect
from tests.forms.server import serve_app
from tests.mcp.talker import talker


@pytest.fixture
def app(relay):
    with serve_app(relay) as served:
        served.tag = f'<script src="{relay}/pagewire.js"></script>'
        served.routes["GET /"] = ""
        yield served


@pytest.fixture
async def use(context, app):
    """Opens the app with an adapter. Gives the page and a host."""
    async with AsyncExitStack() as hosts:

        async def opened(adapter, access="full"):
            page = await context.new_page()
            await page.goto(app.url)
            return page, await hosts.enter_async_context(talker(await connect(page, adapter, access)))

        yield opened
