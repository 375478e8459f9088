"""The fixture as each kind of app, behind a relay."""

from contextlib import asynccontextmanager
from pathlib import Path

import pagewire
from tests.conformance.fixtures.program import Fixture
from tests.support.bundle import bundle
from tests.support.site import serve_site

PAGE_KINDS = ["2.x-serve", "2.x-factory", "2.x-object", "1.x-factory", "1.x-object"]


def add_fixture(site, relay, kind):
    """Puts the fixture's page on `site`, and returns its URL."""
    site.add("/fixture.js", bundle(Path(__file__).with_name("fixtures") / "page.js"))
    html = f'<script src="{relay}/pagewire.js"></script><script src="/fixture.js"></script>'
    return site.add("/", f"<!doctype html><title>Fixture</title>{html}") + f"?kind={kind}"


@asynccontextmanager
async def fixture_app(kind, relay, browser):
    """The MCP URL of a `full` share."""
    if kind == "python":
        async with pagewire.connect(Fixture().server, relay=relay) as session:
            yield (await session.share(access="full")).url
        return
    with serve_site() as site:
        async with await browser.new_context() as context:
            page = await context.new_page()
            await page.goto(add_fixture(site, relay, kind))
            yield await page.evaluate("async () => (await (await connected).share({access: 'full'})).url")
