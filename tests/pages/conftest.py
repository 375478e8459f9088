import asyncio

import pytest

from relay_lambda.front.pages import script_tag
from tests.mcp.pages import SHARE


@pytest.fixture
def tags(relay):
    """The tag that `pagewire relay` prints, and the blocking one of 0.1.0."""
    source = f"{relay}/pagewire.js"
    return {"printed": script_tag(source), "blocking": f'<script src="{source}" data-connect></script>'}


@pytest.fixture
async def visit(either_context, site):
    """Opens a page with this HTML. It gets `url_for_hosts`, and the `errors` and `logged` that a developer sees."""
    pages = []

    async def opened(html, share=True, headers=None, ready=None):
        """With `ready`, the script arrives only once the page has loaded and that expression is true."""
        pages.append(page := await either_context.new_page())
        arrival = asyncio.Event()

        async def hold(route):
            await arrival.wait()
            await route.continue_()

        if ready:
            await page.route("**/pagewire.js", hold)
        page.errors, page.logged = [], []
        page.on("pageerror", lambda error: page.errors.append(error.stack or error.message))
        page.on("console", lambda line: line.type in ("warning", "error") and page.logged.append(line.text))
        await page.goto(site.add("/", f"<!doctype html>{html}", headers))
        if ready:
            await page.wait_for_function(ready)
            arrival.set()
        if share:
            await page.wait_for_function("!!window.Pagewire")
            page.url_for_hosts = await page.evaluate(SHARE)
        return page

    yield opened
    assert not [error for page in pages for error in page.errors]
