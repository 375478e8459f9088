"""A Python app, a page and the shell pass `doctor`'s steps behind real proxies that let no WebSocket through."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from playwright.async_api import async_playwright

from pagewire_cli import doctor
from tests.https.networks import KEY, network
from tests.support.browser import launch
from tests.support.host import eventually
from tests.support.shell import web_shell

pytestmark = [pytest.mark.full, pytest.mark.timeout(300)]

TRANSPORTS = {
    "squid": "https-stream",
    "tinyproxy": "https-stream",
    "refusing": "https-stream",
    "swallowing": "https-stream",
    "buffering": "https-polling",
    "holding": "https-polling",
}
# The tools of `doctor`'s own server.
TOOLS = """
const tool = (name, execute) => document.modelContext.registerTool({ name, description: name, execute });
tool("echo", ({ text, times = 1 }) => text.repeat(times));
tool("measure", ({ text }) => `${text.length}`);
"""


@pytest.fixture(scope="module", params=TRANSPORTS)
async def blocked(request):
    async with network(request.param) as made:
        made.transport = TRANSPORTS[request.param]
        yield made


@pytest.fixture(autouse=True)
def on_that_network(plain_network, blocked, monkeypatch, tmp_path):
    for name, value in blocked.variables.items():
        monkeypatch.setenv(name, value)
    if blocked.authority:
        (file := tmp_path / "company.pem").write_text(blocked.authority)
        monkeypatch.setenv("PAGEWIRE_CA_FILE", str(file))


@pytest.fixture(scope="module")
async def chromium():
    """Its own, since this folder's tests run on another loop than the shared one."""
    async with async_playwright() as driver, await launch(driver, program="chromium-headless-shell") as browser:
        yield browser


async def pass_the_steps(relay, share):
    """Those that a share goes through. Progress is the one step that needs `doctor`'s own server."""
    async with AsyncExitStack() as stack:
        checks = doctor.Checks(relay, KEY, None, 120, stack)
        checks._share = share
        own = ("connect an app and share it", "stream progress")
        steps = [step for step in checks.steps() if step.applies() and step.name not in own]
        assert {step.name: await doctor._attempt(step, 120, relay) for step in steps} == {s.name: None for s in steps}


async def test_doctor_passes_and_names_the_transport(blocked, capsys):
    status = await doctor.examine(blocked.url, KEY, None, 40)
    report = capsys.readouterr().out
    assert status == 0, report
    assert doctor.TRANSPORTS[blocked.transport] in report
    assert ("note  stream progress" in report) == (blocked.transport == "https-polling")


async def test_a_page_passes_and_its_badge_names_the_transport(blocked, chromium, site):
    async def agree():
        await page.wait_for_function("session.questions.length")
        await page.evaluate("session.questions[0].answer('once')")

    async with await chromium.new_context(**blocked.browser) as context:
        page = await context.new_page()
        tag = f'<script src="{blocked.url}/pagewire.js" data-connect data-key="{KEY}"></script>'
        await page.goto(site.add("/", f"<!doctype html>{tag}<script>{TOOLS}</script>"))
        url = await page.evaluate("""async () => {
          window.session = await Pagewire.connect();
          return (window.share = await session.share({ access: "full" })).url;
        }""")
        assert await page.evaluate("session.transport") == blocked.transport
        await page.locator("button.badge").click()
        await page.get_by_text("· HTTPS").wait_for()
        code, revoke = (lambda: page.evaluate("share.code()")), (lambda: page.evaluate("share.revoke()"))
        await asyncio.gather(agree(), pass_the_steps(blocked.url, SimpleNamespace(url=url, code=code, revoke=revoke)))


async def test_the_shell_passes(blocked, chromium, site):
    async def agree():
        (await eventually(lambda: shell.session.questions, 200))[0].answer("once")

    async with (
        await chromium.new_context(**blocked.browser) as context,
        web_shell(context, relay=blocked.url, key=KEY) as shell,
    ):
        tag = f'<script src="{blocked.url}/pagewire.js" data-connect data-shell="{shell.surface.origin}"></script>'
        tab = shell.tabs.open(site.add("/", f"<!doctype html>{tag}<script>{TOOLS}</script>"))
        await eventually(lambda: tab.status == "ready", 90)
        share = await shell.grants.share_tab(tab, access="full")
        assert shell.session.transport == blocked.transport
        await asyncio.gather(agree(), pass_the_steps(blocked.url, share))
