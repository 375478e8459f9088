"""The script tag: it never delays a page, and old ones keep working."""

import asyncio
import base64
import hashlib
import re
import subprocess

import httpx2
import pytest

from relay_lambda.front.pages import RELEASED, STATIC, script_tag
from tests.mcp.pages import SHARE
from tests.mcp.talker import talker
from tests.releases.conftest import release  # noqa: F401
from tests.support.bundle import ROOT
from tests.support.processes import command, printed
from tests.support.valve import valve

LOADER = (STATIC / "loader.js").read_text("utf-8").strip()
EARLY = """<h1>Trips</h1><script type="module">
    const context = document.modelContext, gone = new AbortController();
    const add = (name, execute, options) => context.registerTool({name, description: name, execute}, options);
    window.connecting = Pagewire.connect({user: "employee"});
    context.addEventListener("toolchange", () => (window.changed = true));
    await add("fails", () => { throw Error("No such trip."); });
    await add("gone", () => 1, gone);
    gone.abort();
    await context.registerTool(Pagewire.navigationTool({routes: ["/"], navigate() {}}));
    window.add = add;
</script>"""


async def test_a_page_loads_while_the_relay_hangs_and_is_served_once_it_answers(visit, relay):
    async with valve(relay) as hanging:
        hanging.shut()
        page = await visit(script_tag(f"{hanging.url}/pagewire.js", f'data-relay="{relay}"') + EARLY, share=False)
        await page.wait_for_function("window.add && performance.getEntriesByName('first-contentful-paint').length")
        await asyncio.wait_for(hanging.asked.wait(), 10)
        hanging.open()
        url = await page.evaluate("connecting.then((session) => session.share({access: 'full'})).then((s) => s.url)")
    await page.evaluate("add('late', () => 'late')")
    async with talker(url) as host:
        assert (await host.tools()).keys() == {"fails", "navigate", "late"}
        assert "No such trip." in await host.text("fails")
        assert '"path":"/"' in await host.text("navigate", path="/")
    assert await page.evaluate("changed")


async def test_connect_rejects_if_the_script_cannot_be_had(visit, site):
    page = await visit(script_tag(f"{site.url}/pagewire.js"), share=False)
    assert "did not load" in await page.evaluate("Pagewire.connect().catch(String)")


async def test_the_blocking_tag_loads_from_the_cache_while_the_relay_hangs(visit, relay):
    # The copy is an hour old at once, so that it is the stale one that must be used.
    async with valve(relay, headers=b"Age: 3600\r\n") as hanging:
        tag = f'<script src="{hanging.url}/pagewire.js"></script>'
        await (await visit(tag, share=False)).close()
        hanging.shut()
        page = await visit(tag, share=False)
        assert await page.evaluate("!!Pagewire.connect")
        await asyncio.wait_for(hanging.asked.wait(), 10)


async def test_the_tag_works_pinned_and_under_the_manuals_policy(visit, relay):
    async with httpx2.AsyncClient() as http:
        health = (await http.get(f"{relay}/health")).json()
    [digest] = re.findall(r"'sha256-[^']+'", (ROOT / "docs/pages.md").read_text("utf-8"))
    assert base64.b64encode(hashlib.sha256(LOADER.encode()).digest()).decode() in digest
    policy = f"default-src 'none'; script-src {relay} {digest}; connect-src {relay} {health['socket']}"
    tag = script_tag(health["script"]["url"], f'integrity="{health["script"]["integrity"]}" crossorigin data-connect')
    page = await visit(tag, share=False, headers={"Content-Security-Policy": policy})
    assert (await page.evaluate(SHARE)).endswith("/mcp")
    assert not [line for line in page.logged if "favicon" not in line]


@pytest.mark.parametrize("sources", ["'nonce-abc'", "'nonce-abc' 'strict-dynamic'"])
async def test_the_tag_works_with_a_nonce_under_trusted_types(visit, tags, sources):
    policy = f"script-src {sources}; require-trusted-types-for 'script'; trusted-types 'none'"
    page = await visit(
        tags["printed"].replace("<script", '<script nonce="abc"'), False, {"Content-Security-Policy": policy}
    )
    assert (await asyncio.wait_for(page.evaluate(SHARE), 10)).endswith("/mcp")
    assert not [line for line in page.logged if "404" not in line]


async def test_a_tool_that_is_refused_early_is_named_and_takes_no_others_place(visit, tags):
    early = """<script>
        document.modelContext.registerTool({name: "save", execute: () => "refused"});
        document.modelContext.registerTool({name: "save", description: "Save.", execute: () => "saved"});
        document.modelContext.registerTool({name: "two words", description: "No.", execute() {}});
    </script>"""
    page = await visit(tags["printed"] + early, ready="true")
    async with talker(page.url_for_hosts) as host:
        assert await host.text("save") == "saved"
    complaints = [line for line in page.logged if line.startswith("Pagewire:")]
    assert len(complaints) == 2 and "description" in complaints[0] and "name" in complaints[1]


@pytest.mark.parametrize("path", ["README.md", "docs/pages.md", "infra/template.yaml", "examples/plain/index.html"])
def test_the_manual_and_the_stack_give_todays_loader(path):
    assert f"<script>{LOADER}</script>" in (ROOT / path).read_text("utf-8")


@pytest.mark.full
async def test_the_relay_prints_the_tag():
    async with command("relay", "--port", "0") as process:
        url = await printed(process, "Relay")
        assert await printed(process, "Script") == script_tag(f"{url}/pagewire.js")


async def test_a_released_script_stays_at_its_address(visit, relay, release):  # noqa: F811
    digest = hashlib.sha384((release / "pagewire/static/pagewire.js").read_bytes()).digest()
    pin = f'integrity="sha384-{base64.b64encode(digest).decode()}" crossorigin="anonymous"'
    page = await visit(f'<script src="{relay}/pagewire.{digest[:8].hex()}.js" {pin} data-connect></script>')
    await page.evaluate("document.modelContext.registerTool({name: 'ping', description: 'd', execute: () => 'pong'})")
    async with talker(page.url_for_hosts) as host:
        assert await host.text("ping") == "pong"


def test_a_checkout_on_windows_keeps_a_released_scripts_hash():
    for path in RELEASED.iterdir():
        checkout = ["git", "-c", "core.autocrlf=true", "cat-file", "--filters", f"HEAD:./{path.name}"]
        assert hashlib.sha384(subprocess.check_output(checkout, cwd=RELEASED)).hexdigest()[:16] in path.name
