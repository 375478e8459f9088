"""Micro-frontends, and other ways to run the script with no real `window` or no tag."""

import json

import pytest

from tests.mcp.talker import talker
from tests.pages.libraries import ECHO, TOOLS, library
from tests.pages.test_frames import lists
from tests.support.host import eventually

LIFECYCLE = "<script>window.sub = {bootstrap: async () => {}, mount: async () => {}, unmount: async () => {}}</script>"
START = {
    "qiankun": "window.app = qiankun.loadMicroApp({name: 'sub', entry: '/sub.html', container: '#slot'})",
    "wujie": "wujie.startApp({name: 'sub', url: location.origin + '/sub.html', el: '#slot'})",
}


def micro_frontend(site, framework, main, sub):
    site.add("/sub.html", f"<!doctype html><html><head></head><body>{sub}{TOOLS}{LIFECYCLE}</body></html>")
    # wujie loads the main page in a frame and stops it, so that must not start the app again.
    start = f"<script>if (top === window) {START[framework]}</script>"
    return f'{main}{library(site, framework)}<div id="slot"></div>{start}'


async def serves_the_sub_app(url):
    async with talker(url) as host:
        await lists(host, "echo", "note")
        assert json.loads(await host.text("echo", list=ECHO["list"]))["list"] == ECHO["list"]
        assert await host.text("note", words="hi") == "saved hi!"


@pytest.mark.parametrize("tag", ["printed", pytest.param("blocking", marks=pytest.mark.full)])
@pytest.mark.parametrize("framework", START)
async def test_the_main_apps_tag_serves_a_sub_app(visit, site, tags, framework, tag):
    page = await visit(micro_frontend(site, framework, tags[tag], ""))
    await serves_the_sub_app(page.url_for_hosts)


@pytest.mark.full
@pytest.mark.parametrize("framework", START)
async def test_a_sub_apps_own_tag_connects(visit, site, tags, framework):
    report = (
        "<script>Pagewire.connect().then((s) => s.share({access: 'full'})).then((s) => console.warn(s.url))</script>"
    )
    page = await visit(micro_frontend(site, framework, "", tags["printed"] + report), share=False)
    await serves_the_sub_app(await eventually(lambda: next((line for line in page.logged if "/mcp" in line), "")))


@pytest.mark.full
async def test_a_share_made_in_a_qiankun_sub_app_outlives_it_and_a_reload(visit, site, tags):
    page = await visit(micro_frontend(site, "qiankun", "", tags["blocking"]))
    await serves_the_sub_app(page.url_for_hosts)
    # qiankun now removes the listeners that were added through its window, such as the one that saves the session.
    await page.evaluate("app.unmount()")
    site.add("/", tags["blocking"] + TOOLS)
    await page.reload()
    await serves_the_sub_app(page.url_for_hosts)


@pytest.mark.full
async def test_evaluated_text_finds_its_relay_and_says_that_its_tag_is_lost(visit, relay):
    page = await visit(
        f"""<body><script>fetch("{relay}/pagewire.js").then((reply) => reply.text()).then((code) => {{
            Function("window", code)(new Proxy({{}}, {{get: (_, key) => window[key]}}));
            document.modelContext.registerTool({{name: "ping", description: "Ping.", execute: () => "pong"}});
        }})</script>""",
        share=False,
    )
    await eventually(lambda: any("could not read its tag" in line for line in page.logged))
    async with talker(
        await page.evaluate("Pagewire.connect().then((s) => s.share({access: 'full'})).then((s) => s.url)")
    ) as host:
        assert await host.text("ping") == "pong"


@pytest.mark.full
async def test_a_module_reads_its_tag(visit, relay):
    page = await visit(f'<script type="module" src="{relay}/pagewire.js" data-connect></script>', share=False)
    await page.get_by_role("button", name="Pagewire").wait_for()
