"""Pages that tests write inline, each with a `full` share."""

from pathlib import Path

from tests.support.bundle import bundle

SHARE = "async () => (await (window.session = await Pagewire.connect()).share({access: 'full'})).url"
HELPERS = """
window.add = (name, execute, more, options) =>
    document.modelContext.registerTool({name, description: name, execute, ...more}, options);
"""


async def open_page(context, site, relay, script="", html="", before="", sdk=False):
    """The page, with `url_for_hosts`, and the `errors` and `warnings` that its developer would see."""
    if sdk:
        site.add("/sdk.js", bundle(Path(__file__).with_name("sdk.js")))
        before += '<script src="/sdk.js"></script>'
    page = await context.new_page()
    page.errors, page.warnings = [], []
    page.on("pageerror", lambda error: page.errors.append(error.message))
    page.on("console", lambda line: line.type == "warning" and page.warnings.append(line.text))
    tag = f'<script src="{relay}/pagewire.js" data-badge="false"></script>'
    await page.goto(site.add("/", f"<!doctype html>{before}{tag}<script>{HELPERS}</script>{html}"))
    page.url_for_hosts = await page.evaluate(SHARE)
    await page.evaluate(f"async () => {{ {script} }}")
    return page
