"""Tools in frames of the page's own origin, and forms there and in shadow roots."""

import html

import pytest

from tests.mcp.talker import talker
from tests.support.host import eventually, text_of


def tool(name, body):
    definition = f"{{name: '{name}', description: 'A tool.', execute: async () => {body}}}"
    return f"<script>document.modelContext.registerTool({definition})</script>"


def form(name):
    answer = "event.preventDefault(); event.respondWith('saved ' + this.words.value)"
    return (
        f'<form toolname="{name}" tooldescription="A form." toolautosubmit onsubmit="{answer}">'
        '<input name="words"><button>Save</button></form>'
    )


async def lists(host, *names):
    async def listed():
        return (await host.tools()).keys() == set(names)

    await eventually(listed, 10)


@pytest.mark.parametrize("tag", ["blocking", "printed"])
async def test_frames_of_the_same_origin_serve_their_tools_as_the_pages_own(visit, site, tags, tag):
    site.add("/deep", tool("deep", "Response.json({id: 7})"))
    # The loader sees only the frames of its own page.
    loader = tags[tag].replace("data-connect", "") if tag == "printed" else ""
    site.add("/inner", loader + tool("inner", "{ throw Error('No such trip.') }") + '<iframe src="/deep"></iframe>')
    foreign = site.add("/foreign", tags["blocking"] + tool("foreign", "1")).replace("127.0.0.1", "localhost")
    written = html.escape(tool("written", "'in'") + tool("outer", "'second'"))
    frames = f'<iframe srcdoc="{written}"></iframe><iframe src="/inner"></iframe><iframe src="{foreign}"></iframe>'
    page = await visit(tags[tag] + tool("outer", "'first'") + frames)
    async with talker(page.url_for_hosts) as host:
        await lists(host, "outer", "written", "inner", "deep")
        assert [await host.text(name) for name in ("outer", "written", "deep")] == ["first", "in", '{"id":7}']
        assert "No such trip." in await host.text("inner")


@pytest.mark.full
async def test_a_frames_tools_go_with_it_and_a_running_call_is_told(visit, site, tags):
    site.add("/first", tool("slow", "new Promise(() => (parent.began = true))"))
    site.add("/second", tags["printed"].replace("data-connect", "") + tool("next", "'next'"))
    page = await visit(tags["blocking"] + '<iframe src="/first"></iframe>')
    async with talker(page.url_for_hosts) as host:
        await host.listen()
        call = host.spawn(host.call("slow"))
        await page.wait_for_function("window.began")
        await page.evaluate("frames[0].location = '/second'")
        assert "frame" in text_of(await call) and (await call)["_meta"]["pagewire/fate"] == "unknown"
        await host.hears("notifications/tools/list_changed")
        await lists(host, "next")
        assert await host.text("next") == "next"
        await page.evaluate("document.querySelector('iframe').remove()")
        await lists(host)


async def test_forms_in_shadow_roots_and_frames_are_tools(visit, site, tags):
    site.add("/framed", form("framed"))
    declared = f'<div><template shadowrootmode="open">{form("declared")}</template></div>'
    page = await visit(f'{tags["blocking"]}{declared}<iframe src="/framed"></iframe><p id="host"></p>')
    await page.evaluate("(form) => { host.attachShadow({mode: 'closed'}).innerHTML = form; }", form("closed"))
    async with talker(page.url_for_hosts) as host:
        await lists(host, "declared", "framed", "closed")
        for name in ("declared", "framed", "closed"):
            assert await host.text(name, words=name) == f"saved {name}"
        await page.evaluate("host.remove()")
        await lists(host, "declared", "framed")


@pytest.mark.full
@pytest.mark.parametrize("webmcp", ["native"])
@pytest.mark.parametrize("tag", ["blocking", "printed"])
async def test_the_browsers_context_is_not_read_in_an_empty_frame(visit, site, tags, tag):
    """That read makes Chromium 156 kill the tab in about one load of ten."""
    site.add("/inner", tool("inner", "1"))
    frame = """<body><script>
        const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), {src: "/inner"}));
        Object.defineProperty(frame.contentDocument, "modelContext", {get: () => void (window.read = true)});
    </script>"""
    page = await visit(tags[tag] + frame)
    async with talker(page.url_for_hosts) as host:
        await lists(host, "inner")
    assert not await page.evaluate("window.read")


async def test_a_change_looks_at_other_roots_only_if_it_took_one_away(visit, tags):
    page = await visit(f'{tags["blocking"]}<p id="clock"></p><main id="list"></main>')
    await page.evaluate(
        """(form) => {
            const inside = (parent) => parent.appendChild(document.createElement("div")).attachShadow({mode: "closed"});
            inside(inside(list.appendChild(document.createElement("section")))).innerHTML = form;
            window.looks = 0;
            Object.defineProperty(inside(document.body), "isConnected", {get: () => ++looks});
        }""",
        form("nested"),
    )
    async with talker(page.url_for_hosts) as host:
        await lists(host, "nested")
        await page.evaluate("looks = 0")
        for _ in range(3):
            await page.evaluate("clock.innerHTML = '<b><i>12:00</i></b>'")
        assert await page.evaluate("looks") == 0
        await page.evaluate("list.replaceChildren()")
        await lists(host)


@pytest.mark.full
async def test_a_frame_whose_context_never_answers_costs_no_tools(visit, site, tags):
    silent = "const never = () => new Promise(() => {}); const context = { registerTool: never, getTools: never };"
    page = await visit(f'{tags["blocking"]}<iframe src="{site.add("/frame", f"<script>{silent}</script>")}"></iframe>')
    await page.frames[1].evaluate("void Object.defineProperty(document, 'modelContext', { value: context })")
    await page.evaluate("document.modelContext.registerTool({ name: 'outer', description: 'Outer.', execute() {} })")
    async with talker(page.url_for_hosts) as host:
        await eventually(lambda: host.tools(), 10)
        await page.frames[1].evaluate("context.registerTool({ name: 'inner', description: 'Inner.', execute() {} })")
        await lists(host, "outer", "inner")
