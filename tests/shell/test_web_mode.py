"""The shell in a browser: who may drive it, and what frames can and cannot do."""

import httpx2
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from mobile_shell.launch import in_browser
from mobile_shell.model.errors import ShellError
from mobile_shell.surfaces.probe import refuses_frames
from tests.shell.rig import agent, open_app, page, reaches, refusal, run, value
from tests.support.host import eventually
from tests.support.shell import bare, web_shell


async def test_the_ui_needs_the_launch_token_and_its_own_host_and_origin(web, site):
    origin, url = web.surface.origin, web.surface.url
    async with httpx2.AsyncClient() as http:
        reply = await http.get(url)
        assert reply.status_code == 200
        assert "frame-ancestors 'self'" in reply.headers["content-security-policy"]
        assert not {"cross-origin-embedder-policy", "access-control-allow-origin", "set-cookie"} & set(reply.headers)
        for address in (f"{origin}/", f"{origin}/stage.html", f"{origin}/差旅/", f"{url[:-1]}x/", f"{url[:-2]}/"):
            assert (await http.get(address)).status_code == 403
        for headers in ({"Host": "rebound.test"}, {"Origin": site.url}, {"Origin": "null"}):
            assert (await http.get(url, headers=headers)).status_code == 403
    for path in ("ws", "stage"):
        for base, claimed in ((url, site.url), (url, None), (f"{origin}/", origin)):
            with pytest.raises(InvalidStatus):
                await connect(base.replace("http", "ws") + path, origin=claimed)
    async with connect(url.replace("http", "ws") + "ws", origin=origin):
        pass


async def test_a_site_that_frames_a_page_and_poses_as_the_shell_gets_no_answer(web, site, other_site, profile):
    poser = """<iframe src="%s"></iframe><script>
        window.heard = [];
        onmessage = (event) => heard.push(event.data);
        setInterval(() => {
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = onmessage;
          frames[0].postMessage("pagewire", "*", [port2]);
          for (const to of [port1, { postMessage: (text) => frames[0].postMessage(text, "*") }])
            for (const text of ["", '["hello"]']) to.postMessage(text);
        }, 10)</script>"""
    async with await profile.new_page() as tab:
        await tab.goto(other_site.add("/", poser % page(site, web)))
        connect = "origins => Pagewire.connect({shell: origins}).catch(() => {})"
        await tab.frames[1].evaluate(connect, [web.surface.origin])
        assert await tab.evaluate("new Promise(done => setTimeout(() => done(heard), 200))") == []
        # The same page does speak to a parent that it lists.
        await tab.frames[1].evaluate(f"origins => void ({connect})(origins)", [other_site.url])
        await tab.wait_for_function("heard.includes('pagewire')")


async def test_a_page_reaches_neither_the_shell_nor_another_tab(web, site, other_site):
    await open_app(web, page(site, web))
    await open_app(web, page(other_site, web), "Other")
    async with agent(web) as host:
        load = await run(host, "load", "other")
        assert await run(host, "document.referrer") == f"{web.surface.origin}/"
        for code in ("top.location.href", "parent.frames[1].load", "top.location = '/'", "parent[1].location = '/'"):
            await refusal(host, "sample__run", code=code)
        await run(host, """parent[1].postMessage('["hello"]', "*")""")
        assert await run(host, "load", "other") == load


async def test_open_app_says_when_a_page_refuses_to_be_framed_or_does_not_list_the_shell(web, site):
    web.tabs.add_app(page(site, web, "/bank", headers={"X-Frame-Options": "DENY"}), "Bank")
    web.tabs.add_app(
        site.add("/shy", '<script src="/pagewire.js" data-connect></script><script src="/app.js"></script>'), "Shy"
    )
    web.tabs.open("shy")
    async with agent(web) as host:
        assert "refuses to be shown in a frame" in await refusal(host, "open_app", app="bank")
        assert f'data-shell="{web.surface.origin}"' in await refusal(host, "open_app", app="shy")


@pytest.mark.parametrize(
    ("headers", "refused"),
    [
        ({}, False),
        ({"X-Frame-Options": "sameorigin"}, True),
        ({"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}, True),
        ({"Content-Security-Policy": "frame-ancestors 'self' http://127.0.0.1:*", "X-Frame-Options": "DENY"}, False),
        ({"Content-Security-Policy": "frame-ancestors *, frame-ancestors https://portal.test"}, True),
    ],
)
def test_frame_rules_are_read_as_a_browser_reads_them(headers, refused):
    assert refuses_frames(httpx2.Headers(headers), "http://127.0.0.1:8642") is refused


@pytest.mark.full
async def test_pages_load_under_a_cover_follow_the_newest_window_and_say_when_there_is_none(context, relay, site):
    def covered(flet_page, shell):
        stage = shell.surface.stage()
        stage.cover(True)
        flet_page.add(stage)

    async with web_shell(context, covered, relay=relay) as shell:
        tab = await open_app(shell, page(site, shell))
        async with agent(shell) as host:
            load, first = await run(host, "load"), shell.surface.socket
            second = await context.new_page()
            await second.goto(shell.surface.url)
            await eventually(lambda: shell.surface.socket is not first, 90)
            assert await run(host, "load") != load
            assert [frame.url for window in context.pages for frame in window.frames].count(tab.url) == 1
            await second.close()
            await eventually(lambda: shell.surface.socket is first)
            assert await value(host, "sample__write") == 1
            tab.timeouts = type(tab.timeouts)(load=0.1)
            await context.pages[0].close()
            await reaches(tab, "error")
            assert "window is closed" in await refusal(host, "sample__write")


async def test_a_second_shell_on_the_same_port_or_folder_is_refused(web, tmp_path):
    port = int(web.surface.origin.rpartition(":")[2])
    for options in ({"port": port, "folder": tmp_path}, {"port": 0, "folder": web.store.folder}):
        with pytest.raises(ShellError, match="already running"):
            async with in_browser(bare, keychain=None, **options):
                pass
