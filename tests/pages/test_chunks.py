"""The engine's chunk: it loads only when asked for, and only as it was built."""

import pytest

from relay_lambda.front.pages import STATIC, script_tag

pytestmark = pytest.mark.full

NAMES = "Pagewire.connect().then((session) => session.tools()).then((tools) => tools.map(({name}) => name))"
FETCHED = "performance.getEntriesByType('resource').filter(({name}) => name.includes('engine')).length"


async def test_only_a_page_that_asks_fetches_the_engine(visit, relay):
    page = await visit(script_tag(f"{relay}/pagewire.js"), share=False)
    assert (await page.evaluate(NAMES), await page.evaluate(FETCHED)) == ([], 0)
    await page.evaluate("Pagewire.connect({pageTools: true})")
    assert (await page.evaluate(NAMES), await page.evaluate(FETCHED)) == (["read_page", "submit_form"], 1)
    await page.evaluate("Pagewire.connect({pageTools: false})")
    assert await page.evaluate(NAMES) == []


async def test_the_engine_loads_under_a_nonce_and_trusted_types(context, site, relay):
    tag = script_tag(f"{relay}/pagewire.js", "data-connect data-page-tools").replace("<script", '<script nonce="n0"')
    policy = "script-src 'nonce-n0'; require-trusted-types-for 'script'; trusted-types pagewire"
    page = await context.new_page()
    await page.goto(site.add("/", f"<!doctype html>{tag}", {"Content-Security-Policy": policy}))
    assert await page.evaluate(NAMES) == ["read_page", "submit_form"]


@pytest.mark.parametrize(("added", "served"), [("", True), (";window.changed = true", False)])
async def test_a_sites_own_copy_is_checked_against_the_script(visit, site, relay, added, served):
    site.add("/lib/pagewire.js", (STATIC / "pagewire.js").read_text("utf-8"))
    site.add("/lib/pagewire-engine.js", (STATIC / "pagewire-engine.js").read_text("utf-8") + added)
    page = await visit(script_tag(f"{site.url}/lib/pagewire.js", f'data-relay="{relay}"'), share=False)
    outcome = await page.evaluate("Pagewire.connect({pageTools: true}).then(() => 'served', String)")
    assert ("served" if served else "pagewire-engine.js") in outcome
    assert ("read_page" in await page.evaluate(NAMES), await page.evaluate("window.changed")) == (served, None)
