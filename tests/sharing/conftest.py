import json
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.sharing.tab import Agent, Tab
from tests.support.bundle import ROOT, bundle
from tests.support.processes import relay_process

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
async def relay():
    """A relay of these tests' own, since wrong codes count against an address. It admits plain-http pages too."""
    async with relay_process("--origin", "http://*.test:*") as url:
        yield url


@pytest.fixture(scope="session")
def official_server():
    return bundle(HERE / "server.js", "--minify")


@pytest.fixture
async def open_tab(context, site, relay):
    """Opens the sample page under a strict CSP with Trusted Types. No script in it may fail."""
    errors = []

    async def open_tab(*, body="", attributes="", css="", server="", context=context, relay=relay, origin=site.url):
        own = "'self'" if "data-page-tools" in attributes else ""
        policy = (
            f"default-src 'none'; script-src 'self' {relay}; style-src 'self'; "
            f"connect-src {own} {relay} ws://127.0.0.1:*; "
            "require-trusted-types-for 'script'; trusted-types 'none'"
        )
        path = f"/page{len(site.files)}"
        site.add("/app.js", (HERE / "app.js").read_text())
        site.add(f"{path}.js", server)
        site.add(f"{path}.css", css)
        html = f"""<!doctype html><html lang="en"><title>Trips</title>
            <meta name="viewport" content="width=device-width"><link rel="stylesheet" href="{path}.css">
            <script src="{relay}/pagewire.js" {attributes}></script><script src="/app.js"></script>
            <script src="{path}.js"></script><body>{body}</body></html>"""
        site.add(path, html, {"Content-Security-Policy": policy})
        page = await context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        await page.goto(origin + path)
        await page.evaluate("ready.then(() => {})")
        return Tab(page)

    yield open_tab
    assert not errors


@pytest.fixture
async def tab(open_tab):
    return await open_tab()


@pytest.fixture(scope="session")
async def agent():
    async with httpx2.AsyncClient(
        timeout=60, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0)
    ) as http:
        yield Agent(http)


@pytest.fixture(scope="session")
def badge_function():
    """Calls a function of one of the badge's modules in Node, once for each list of arguments."""

    def call(module, name, cases):
        program = f"""
            import {{ readFileSync }} from "node:fs";
            import {{ {name} }} from "./page_script/src/badge/{module}.ts";
            console.log(JSON.stringify(JSON.parse(readFileSync(0)).map((each) => {name}(...each))));"""
        command = ["node", "--input-type=module", "-e", program]
        return json.loads(subprocess.check_output(command, input=json.dumps(cases).encode(), cwd=ROOT))

    return call
