"""The fixture as each kind of app, behind a relay."""

from contextlib import asynccontextmanager
from pathlib import Path

import pagewire
from tests.conformance.fixtures.program import Fixture
from tests.support.bundle import bundle
from tests.support.shell import tab_url
from tests.support.site import serve_site

PAGE_KINDS = ["2.x-serve", "2.x-factory", "2.x-object", "1.x-factory", "1.x-object"]


def add_fixture(site, relay, kind, attributes):
    """Puts the fixture's page on `site`, and returns its URL."""
    site.add("/fixture.js", bundle(Path(__file__).with_name("fixtures") / "page.js"))
    html = f'<script src="{relay}/pagewire.js" {attributes}></script><script src="/fixture.js"></script>'
    return site.add("/", f"<!doctype html><title>Fixture</title>{html}") + f"?kind={kind}"


@asynccontextmanager
async def fixture_app(kind, relay, browser, key=None):
    """The MCP URL of a `full` share. "shell-tab" is the page of "2.x-serve", shared as one tab of the shell."""
    if kind == "python":
        async with pagewire.connect(Fixture().server, relay=relay, key=key) as session:
            yield (await session.share(access="full")).url
        return
    with serve_site() as site:
        if kind == "shell-tab":

            def page_for(shell):
                return add_fixture(site, relay, "2.x-serve", f'data-shell="{shell}"')

            async with tab_url(relay, browser, page_for, key) as url:
                yield url
            return
        async with await browser.new_context() as context:
            page = await context.new_page()
            await page.goto(add_fixture(site, relay, kind, f'data-key="{key or ""}"'))
            yield await page.evaluate("async () => (await (await connected).share({access: 'full'})).url")
