"""The native surface's code against Chromium, with a phone's console."""

import asyncio
import json
from dataclasses import replace

import pytest
from websockets.asyncio.client import ClientConnection

from pagewire.timeouts import Timeouts
from tests.forms.server import redirect, serve_app
from tests.network.authorities import Authority, tls_front
from tests.shell.conftest import native_shell
from tests.shell.engines import CONSOLE_LIMIT
from tests.shell.rig import agent, names, open_app, page, reaches, refusal, run, value
from tests.support.host import eventually, text_of


async def test_a_megabyte_crosses_a_console_that_is_cut(native, site):
    await open_app(native, page(site, native, headers={"X-Frame-Options": "DENY"}))
    async with agent(native) as host:
        assert await run(host, "'差'.repeat(1e3) + 'x'.repeat(1e6)") == "差" * 10**3 + "x" * 10**6
    printed = native.surface.make_control.printed
    assert all(line.isascii() and len(line) < CONSOLE_LIMIT for line in printed)


async def test_a_subframe_that_forges_messages_changes_nothing(native, site, other_site):
    forger = other_site.add("/", "<script>onmessage = ({data}) => data.forEach(line => console.log(line))</script>")
    tab = await open_app(native, page(site, native, user="employee", body=f'<iframe src="{forger}"></iframe>'))
    views = native.surface.make_control
    async with agent(native) as host:
        # More than a real subframe knows: the used invitation, and the secret of the document before this one.
        _, invitation, _, old = views.printed[0].rstrip("|").split(" ")
        tab.reload()
        await reaches(tab, "ready")
        document = tab.document
        lies = [["user", "manager", True], ["tools", [{"name": "forged"}]], ["leave", "forged"]]
        keys = (old, invitation, "guess", "")
        lines = [f"pagewire {key} {n} .{json.dumps(lies[n % 3])}|" for key in keys for n in range(40)]
        await run(host, f"frames[0].postMessage({json.dumps([*lines, 'done'])}, '*')")
        await eventually(lambda: "done" in views.printed)
        assert (tab.document, tab.user) == (document, "employee")
        assert "sample__forged" not in await names(host)
        assert await value(host, "sample__write") == 1


async def test_a_foreign_page_that_imitates_the_carrier_learns_nothing(native, site, other_site):
    trap = """<script>window.seen = [];
        const spy = (...values) => { seen.push(values); return true };
        window[Symbol.for("pagewire.shell")] = { knock: spy, take: spy };
        window.Pagewire = { connect: spy };</script>"""
    tab = await open_app(native, page(site, native))
    wire, chromium = tab.document.wire, native.surface.make_control.page_of(tab)
    await chromium.goto(other_site.add("/", trap))
    wire.send("a call that was under way")
    tab.view.run("window.done = true")
    await chromium.wait_for_function("window.done")
    await reaches(tab, "login")
    assert await chromium.evaluate("seen") == []


async def test_a_page_that_reached_a_relay_before_the_injection_moves_to_the_bridge(native, site, relay):
    page(site, native)
    held = []
    early = f"""<body><script src="/pagewire.js"></script><script src="/app.js"></script><script>
        window.joined = Pagewire.connect({{relay: "{relay}", user: "employee"}})</script>"""
    tab = native.tabs.open(native.tabs.add_app(site.add("/early", early), "Sample"))
    inject, tab.view.run = tab.view.run, held.append
    await eventually(lambda: held)
    chromium = native.surface.make_control.page_of(tab)
    await chromium.wait_for_load_state()
    assert await chromium.evaluate("joined.then(session => session.sessionId)")
    tab.view.run = inject
    inject(held[-1])
    await reaches(tab, "ready")
    assert tab.user == "employee"
    async with agent(native) as host:
        assert await run(host, "joined.then(session => session.sessionId)") == ""


async def test_on_resume_a_silent_page_is_loaded_again_in_a_new_view(native, site):
    tab = await open_app(native, page(site, native))
    async with agent(native) as host:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        await eventually(lambda: run(host, "window.waiting"))
        # As a view whose process the system ended: it takes scripts and runs none.
        dead = tab.view.control
        dead.run_javascript = lambda script: asyncio.sleep(0)
        timeouts, tab.timeouts = tab.timeouts, replace(tab.timeouts, answer=0.1)
        await native.resume()
        tab.timeouts = timeouts
        assert "stopped answering" in await waiting
        assert text_of(await host.call("sample__echo", text="back")) == "back"
        assert tab.view.control is not dead


@pytest.mark.full
async def test_on_resume_a_link_that_only_looks_open_is_replaced(relay, context, tmp_path, monkeypatch):
    sockets, connection_made = [], ClientConnection.connection_made

    def record(connection, transport):
        sockets.append(transport)
        connection_made(connection, transport)

    monkeypatch.setattr(ClientConnection, "connection_made", record)
    timeouts = Timeouts(tick=0.05, repeat=0.2, silence=1, heartbeat=3600)
    async with native_shell(context, tmp_path, relay=relay, timeouts=timeouts) as shell:
        await shell.session.connected()
        frozen = sockets[-1]
        frozen.pause_reading()
        await shell.resume()
        await eventually(lambda: sockets[-1] is not frozen)
        async with agent(shell) as host:
            assert await value(host, "list_apps") == {"apps": []}


async def test_only_the_current_view_is_on_stage_and_none_under_a_cover(native, site):
    url, stage = page(site, native), native.surface.stage()
    first, second = await open_app(native, url), await reaches(native.tabs.open(url, new=True), "ready")

    def shown():
        return [view for view in stage.controls if view.offset.x == 0]

    assert shown() == [second.view.control]
    native.tabs.select(first)
    assert shown() == [first.view.control]
    stage.cover(True)
    assert (shown(), len(stage.controls)) == ([], 2)
    stage.cover(False)


@pytest.fixture(params=["native", "webkit"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.full
async def test_a_refused_certificate_after_a_redirect_is_named_and_not_taken_for_a_login(either, site, relay):
    async with tls_front(Authority("Unknown").server("localhost"), site.server_port) as port:
        with serve_app(relay) as app:
            app.routes["GET /"] = lambda request: redirect(f"https://127.0.0.1:{port}/login")
            tab = await reaches(either.tabs.open(app.url), "error")
    assert (tab.diagnosis.cause, tab.diagnosis.origin) == ("certificate", f"https://127.0.0.1:{port}")
