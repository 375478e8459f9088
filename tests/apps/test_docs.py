"""The snippets in the docs run as printed, but for the relay's port."""

import asyncio
import re
import sys
from pathlib import Path

import pytest
from mcp import Client

from tests.support.browser import launch
from tests.support.processes import printed
from tests.support.ts_client import ts_client

ROOT = Path(__file__).parents[2]


def snippet(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


async def run(code, argument):
    return await asyncio.create_subprocess_exec(sys.executable, "-c", code, argument, stdout=asyncio.subprocess.PIPE)


@pytest.mark.parametrize("native", [False, pytest.param(True, marks=pytest.mark.full)])
async def test_the_readme_page_is_shared_from_its_badge_and_called_by_official_clients(playwright, site, relay, native):
    async with await launch(playwright, *["--enable-features=WebMCP"] * native) as browser:
        page = await browser.new_page()
        await page.goto(site.add("/", snippet("README.md", "html").replace("http://127.0.0.1:8765", relay)))
        assert await page.evaluate("'ModelContext' in window") == native
        await page.get_by_role("button", name="Pagewire").click()
        await page.get_by_role("button", name="Share", exact=True).click()
        url = await page.get_by_label("Set-up").input_value()

        assert (await (await run(snippet("README.md", "python"), url)).communicate())[0] == b"Hello, world!\n"
        for kind in ("modern", "1.x"):
            async with ts_client(url, kind) as host:
                assert (await host.call("greet", name=kind))["content"][0]["text"] == f"Hello, {kind}!"


async def test_the_python_program_serves_its_tool(relay):
    program = await run(snippet("docs/python.md", "python"), relay)
    try:
        async with Client(await printed(program, "MCP")) as client:
            assert (await client.call_tool("add_note", {"text": "a"})).content[0].text == "Notes kept: 1"
    finally:
        program.terminate()
        await program.wait()


def test_every_link_in_the_docs_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
