"""The examples as they are, under their own Content Security Policy."""

import json
import re
import subprocess

import pytest
from playwright.async_api import expect

from tests.mcp.pages import SHARE
from tests.mcp.talker import talker
from tests.support.bundle import ROOT, bundle
from tests.support.host import ERAS


@pytest.fixture
async def example(either_context, site, relay):
    errors = []

    async def opened(entry):
        path = ROOT / "examples" / entry

        def on_this_relay(text):
            return text.replace("127.0.0.1:8765", relay.removeprefix("http://"))

        site.add("/bundle.js", on_this_relay(bundle(path, "--jsx=automatic")))
        page = await either_context.new_page()
        page.on("pageerror", errors.append)
        await page.goto(site.add("/", on_this_relay(path.with_name("index.html").read_text(encoding="utf-8"))))
        await page.wait_for_selector("h1")
        return page, await page.evaluate(SHARE)

    yield opened
    assert not errors


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_an_agent_works_both_routes_of_the_vue_app(example, era):
    page, url = await example("vue/main.js")
    async with talker(url, era) as host:
        assert await host.text("add_expense", what="Taxi", amount=30) == "Filed as number 1."
        arrived = json.loads(await host.text("navigate", path="/approvals"))
        assert (arrived["path"], [tool["name"] for tool in arrived["tools"]]) == ("/approvals", ["approve_expense"])
        assert await host.text("approve_expense", number=1) == "Approved Taxi."
        assert list(await host.tools()) == ["navigate", "approve_expense"]
    await expect(page.locator("li")).to_have_text("Taxi: 30, approved")


@pytest.mark.full
async def test_react_under_strict_mode_serves_each_tool_once_and_sees_what_the_agent_typed(example):
    page, url = await example("react/main.jsx")
    async with talker(url) as host:
        assert sorted(await host.tools()) == ["add_task", "list_tasks"]
        task = json.loads(await host.text("add_task", title="Pack", urgent=True))
        assert task == {"id": 1, "title": "Pack", "urgent": True}
        await expect(page.locator("li")).to_have_text("Pack (urgent)")
        assert json.loads(await host.text("list_tasks")) == [task]


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_a_host_and_the_plain_pages_own_client_share_its_notes(example, era):
    page, url = await example("plain/main.js")
    async with talker(url, era) as host:
        await host.listen("notes://all")
        await page.fill("input[name=text]", "From the page")
        await page.click("main button")
        await host.hears("notifications/resources/updated")
        assert await host.text("add_note", text="From a host") == "Added note 2."
        [notes] = (await host.result("resources/read", uri="notes://all"))["contents"]
        [prompt] = (await host.result("prompts/get", name="summarize"))["messages"]
    assert notes["text"] == "From the page\nFrom a host"
    assert notes["text"] in prompt["content"]["text"]
    await expect(page.locator("main li")).to_have_text(["From the page", "From a host"])


@pytest.mark.full
async def test_the_tool_in_the_manual_works_as_printed(either_context, site, relay):
    manual = (ROOT / "docs/pages.md").read_text(encoding="utf-8")
    snippets = [html for html in re.findall(r"```html\n(.*?)```", manual, re.S) if "/api/" in html]
    page = await either_context.new_page()
    await page.route("**/api/*", lambda route: route.fulfill(json={"got": route.request.post_data}))
    await page.goto(site.add("/", "".join(snippets).replace("https://RELAY", relay)))
    async with talker(await page.evaluate(SHARE)) as host:
        assert json.loads(await host.text("request_trip", city="Oslo")) == {"got": '{"city":"Oslo"}'}


@pytest.mark.parametrize("name", ["vue", "react", "plain"])
def test_the_readmes_command_builds_each_example(name, tmp_path):
    [command] = re.findall(r"npx (esbuild .*?)\n```", (ROOT / "examples/README.md").read_text("utf-8"), re.S)
    once = re.sub(r"--serve\S+", "", command).replace("--outdir=examples/$example", f"--outdir={tmp_path}")
    subprocess.run(f"example={name}; node_modules/.bin/{once}", shell=True, cwd=ROOT, check=True)
    assert (tmp_path / "bundle.js").stat().st_size
