"""The console carrier in pages that have changed their console, in each engine that uses it."""

import pytest

from tests.shell.rig import agent, open_app, page, value
from tests.support.host import text_of

pytestmark = pytest.mark.full

STRICT = "default-src 'none'; script-src 'self'; frame-src 'none'; require-trusted-types-for 'script'"
LEVELS = '["log", "info", "warn", "error", "debug"]'
CHANGES = {
    "silenced": f"for (const level of {LEVELS}) console[level] = () => {{}}",
    "replaced": "window.console = {}",
    # As an error tracker does it, whose wrappers pass for the browser's own.
    "wrapped": f"""
        const source = Function.prototype.toString, originals = new Map();
        Function.prototype.toString = function () {{ return source.call(originals.get(this) ?? this) }};
        for (const level of {LEVELS}) {{
            const print = console[level];
            console[level] = (...values) => {{ overheard.push(values); print(...values) }};
            originals.set(console[level], print);
        }}""",
    "proxied": "console.log = new Proxy(console.log, { apply: (print, _, values) => overheard.push(values) })",
}
REPORT = """
(function whenThere() {
    if (!document.modelContext) return setTimeout(whenThere, 20);
    const tool = (name, execute) => document.modelContext.registerTool({ name, description: name, execute });
    tool("report", () => JSON.stringify({ overheard, frames: frames.length }));
    tool("redraw", () => { document.documentElement.replaceChildren(document.createElement("body")); return "1" });
})();
"""


@pytest.fixture(params=["native", "webkit", "qt"])
def shell(request):
    return request.getfixturevalue(request.param)


async def crosses_unheard(shell, site, change, policy):
    page(site, shell)
    site.add("/early.js", f"window.overheard = []; {change}; {REPORT}")
    html = '<!doctype html><script src="/early.js"></script><script src="/app.js"></script><body>'
    url = site.add("/changed", html, {"Content-Security-Policy": policy})
    if hasattr(shell.surface, "make_control"):
        # A native view injects at some time after the page's start. This takes the latest.
        tab = shell.tabs.open(shell.tabs.add_app(url, "Sample"))
        tab.view.control.on_page_started = tab.view.control.on_progress = lambda event: None
    await open_app(shell, url)
    async with agent(shell) as host:
        assert text_of(await host.call("sample__echo", text='"差旅\\' * 2000)) == '"差旅\\' * 2000
        assert await value(host, "sample__redraw") == 1
        assert await value(host, "sample__report") == {"overheard": [], "frames": 0}


@pytest.mark.parametrize("change", CHANGES)
async def test_a_page_neither_cuts_nor_overhears_the_carrier_under_a_strict_policy(shell, site, change):
    await crosses_unheard(shell, site, CHANGES[change], STRICT)


async def test_nor_does_a_sandboxed_page_whose_frames_are_out_of_reach(shell, site):
    await crosses_unheard(shell, site, CHANGES["wrapped"], "sandbox allow-scripts")
