"""The core cases in Firefox and WebKit."""

import base64
import json

import pytest

from relay_lambda.front.pages import script_tag
from tests.mcp.talker import talker
from tests.pages.libraries import ECHO, TOOLS, library
from tests.pages.test_frames import form, lists, tool
from tests.pages.test_navigation import go, screen
from tests.support import engines
from tests.support.host import ERAS, eventually, text_of
from tests.support.valve import valve

pytestmark = pytest.mark.full

SHARE = "(await (await Pagewire.connect()).share({access: '%s'})).url"
ALLOW = """[...document.querySelector("pagewire-badge").shadowRoot.querySelectorAll("button")]
    .find((button) => button.textContent === "Allow once" && !button.disabled && button.ariaDisabled !== "true")"""
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


@pytest.fixture(scope="module", params=["firefox", "webkit"])
async def engine(request, tmp_path_factory):
    async with getattr(engines, request.param)(tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


@pytest.fixture
def shared(engine, site):
    async def opened(html, access="full"):
        await engine.goto(site.add("/", f"<!doctype html>{html}"))
        return await engine.evaluate(SHARE % access)

    return opened


@pytest.mark.parametrize("era", ERAS)
async def test_a_tool_and_a_large_result_outlive_a_reload(engine, shared, site, tags, era):
    async with talker(await shared(tags["printed"] + TOOLS + tool("large", "'é😀'.repeat(400_000)")), era) as host:
        assert json.loads(await host.text("echo", list=ECHO["list"])) == ECHO
        await engine.goto(f"{site.url}/?again")
        assert await host.text("large") == "é😀" * 400_000


async def test_long_numbers_cross_exactly_or_are_refused(shared, tags):
    async with talker(await shared(tags["printed"] + TOOLS + tool("long", "({id: 9007199254740993n})"))) as host:
        assert await host.text("long") == '{"id":9007199254740993}'
        refused = await host.call("echo", list=[{"id": 9007199254740993}])
    assert refused["_meta"]["pagewire/fate"] == "not_run" and "9007199254740993" in text_of(refused)


async def test_binary_results_and_other_character_sets_arrive_unchanged(shared, site, tags):
    site.files["/a.png"] = (PNG, {"Content-Type": "image/png"})
    site.files["/a.txt"] = ("出差".encode("gbk"), {"Content-Type": "text/plain; charset=gbk"})
    blob = "new Blob([new Uint8Array([80, 75, 3, 4, 255])], {type: 'application/zip'})"
    tools = tool("picture", "fetch('/a.png')") + tool("words", "fetch('/a.txt')") + tool("archive", blob)
    async with talker(await shared(tags["printed"] + tools)) as host:
        assert base64.b64decode((await host.call("picture"))["content"][0]["data"]) == PNG
        assert base64.b64decode((await host.call("archive"))["content"][-1]["resource"]["blob"]) == b"PK\3\4\xff"
        assert await host.text("words") == "出差"


@pytest.mark.parametrize("modal", [False, True])
async def test_a_form_runs_once_its_user_allows_it_in_the_badge(engine, shared, tags, modal):
    dialog = "<dialog id=own>Busy</dialog><script>own.showModal()</script>" if modal else ""
    async with talker(await shared(tags["printed"] + TOOLS + dialog, "ask")) as host:
        call = host.spawn(host.text("note", words="hi", kind="?"))
        await eventually(lambda: engine.evaluate(f"!!{ALLOW}"))
        assert not call.done()
        await engine.click(ALLOW)
        assert await call == "saved hi?"


@pytest.mark.parametrize("order", ["before", "after"])
@pytest.mark.parametrize("names", ["prototype to-json", "mootools core-js zone requirejs", "globals"])
async def test_old_libraries_change_nothing(engine, site, tags, names, order):
    scripts = ["".join(library(site, name) for name in names.split()), tags["blocking"]]
    # WebDriver's own scripts need the built-ins too, so the page reports its URL to the site.
    report = f"<script>(async () => fetch('/report?' + {SHARE % 'full'}))()</script>"
    html = "".join(scripts if order == "before" else reversed(scripts))
    await engine.goto(site.add("/", f"<!doctype html>{html}{TOOLS}{report}"))
    [url] = await eventually(lambda: [path.partition("?")[2] for path in site.asked if path.startswith("/report")])
    async with talker(url) as host:
        assert json.loads(await host.text("echo", list=ECHO["list"])) == ECHO
        assert await host.text("note", words="hi") == "saved hi!"


@pytest.mark.parametrize("tag", ["printed", "blocking"])
async def test_frames_and_shadow_roots_serve_tools(shared, site, tags, tag):
    site.add("/inner", tool("inner", "'in'"))
    shadow = f'<div><template shadowrootmode="open">{form("hidden")}</template></div>'
    async with talker(await shared(f'{tags[tag]}<iframe src="/inner"></iframe>{shadow}')) as host:
        await lists(host, "inner", "hidden")
        assert [await host.text("inner"), await host.text("hidden", words="hi")] == ["in", "saved hi"]


async def test_the_next_page_answers_a_navigation(shared, site, tags):
    site.add("/trips", tags["printed"] + screen("location.assign(path)", "add_trip"))
    async with talker(await shared(tags["printed"] + screen("location.assign(path)", "home"))) as host:
        assert await go(host, "/trips") == ("/trips", ["add_trip"])
        assert await go(host, "/") == ("/", ["home"])


async def test_a_page_loads_while_the_relay_hangs(engine, site, relay):
    async with valve(relay) as hanging:
        hanging.shut()
        tag = script_tag(f"{hanging.url}/pagewire.js", f'data-relay="{relay}"')
        await engine.goto(site.add("/", f"<!doctype html>{tag}<h1>Trips</h1>{tool('early', '1')}"))
        await eventually(hanging.asked.is_set)
        await eventually(lambda: engine.evaluate("performance.getEntriesByName('first-contentful-paint').length"))
        assert await engine.evaluate("document.readyState") == "complete"
        hanging.open()
        url = await engine.evaluate(SHARE % "full")
    async with talker(url) as host:
        assert await host.text("early") == "1"
