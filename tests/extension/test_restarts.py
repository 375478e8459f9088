"""Either side may stop at any time. Shares keep their URLs, and calls get their true fates."""

import asyncio

import pytest

from mobile_shell.surfaces.extension.identity import HOST_NAME
from pagewire_cli.extension.install import install, refresh
from tests.extension.conftest import TAB_TIMEOUTS
from tests.extension.rig import connected, extension_browser, listed, own_tab, shell_for, stop_worker
from tests.shell.rig import agent, names, open_app, page, reaches, run, value
from tests.support.host import eventually, plain_host

pytestmark = pytest.mark.full


def fate_of(result):
    return result["_meta"]["pagewire/fate"]


@pytest.fixture
def start_shell(relay, tmp_path):
    return lambda: shell_for(tmp_path, relay=relay, tab_timeouts=TAB_TIMEOUTS)


async def test_a_stopped_worker_comes_back_to_the_same_page(shell, chrome, site):
    await listed(shell, url := page(site, shell))
    shown, tab = await own_tab(shell, chrome, url)
    async with agent(shell, tab=tab) as host:
        assert await value(host, "write") == 1
        waiting = asyncio.create_task(host.call("wait"))
        await shown.wait_for_function("window.waiting")
        await stop_worker(shown)
        assert fate_of(await waiting) == "unknown"
        await shown.wait_for_function("!window.waiting")
        await reaches(tab, "ready")
        assert await value(host, "write") == 2
    assert list(shell.tabs) == [tab]


async def test_a_restarted_shell_finds_its_tabs_as_they_were(playwright, tmp_path, start_shell, site, other_site):
    async with extension_browser(playwright, tmp_path) as chrome:
        async with start_shell() as shell:
            await connected(shell)
            tab = await open_app(shell, page(site, shell))
            gone = await open_app(shell, page(other_site, shell), "Other")
            shown, closing = await chrome.page_of(tab), await chrome.page_of(gone)
            share = await shell.grants.share_tab(tab, access="full")
            await shell.grants.share_tab(gone, access="full")
            await shown.evaluate("window.writes = 41")
        await closing.close()
        await eventually(
            lambda: chrome.in_worker("chrome.scripting.getRegisteredContentScripts().then(s => !s.length)")
        )
        async with start_shell() as shell, plain_host(share.url) as host:
            await connected(shell)
            assert await value(host, "write") == 42
            assert [each.key for each in shell.tabs] == [tab.key]
            assert [each.url for each in shell.grants.shares] == [share.url]
        assert len(chrome.context.pages) == 2


async def test_shares_outlive_the_browser_and_only_their_tabs_come_back(
    playwright, tmp_path, start_shell, site, other_site
):
    async with start_shell() as shell:
        async with extension_browser(playwright, tmp_path):
            await connected(shell)
            tab = await open_app(shell, page(site, shell))
            await open_app(shell, page(other_site, shell), "Other")
            share = await shell.grants.share_tab(tab, access="full")
        await eventually(lambda: not shell.surface.connected)
        async with plain_host(share.url) as host:
            tab.reload()
            refused = await host.call("write")
            assert fate_of(refused) == "not_run"
            assert "browser is closed" in str(refused)
            async with extension_browser(playwright, tmp_path):
                await connected(shell)
                assert await value(host, "write") == 1
            async with extension_browser(playwright, tmp_path) as chrome:
                await reaches(tab, "asleep")
                assert len(chrome.context.pages) == 1
                assert await value(host, "write") == 1
                assert list(shell.tabs) == [tab]


async def test_a_second_profile_gets_nothing_until_its_user_ends_the_shares(playwright, tmp_path, start_shell, site):
    async with start_shell() as shell, extension_browser(playwright, tmp_path) as first:
        await connected(shell)
        tab = await open_app(shell, url := page(site, shell))
        kept = await first.page_of(tab)
        await shell.grants.share_workspace()
        async with extension_browser(playwright, tmp_path, profile="second") as second:
            panel = await second.panel()
            await panel.get_by_text("another browser profile").wait_for()
            shown = await second.visit(url)
            assert await shown.evaluate("!window.Pagewire")
            assert list(shell.tabs) == [tab]
            await panel.get_by_role("button", name="End the shares").click()
            await eventually(lambda: tab.closed and shell.tabs)
            assert not shell.grants.shares
            await reaches(shell.tabs[0], "ready")
            async with agent(shell) as host:
                assert await run(host, "load") == await shown.evaluate("load")
            assert not kept.is_closed()
            assert not await second.in_worker("chrome.extension.isAllowedIncognitoAccess()")


async def test_a_page_from_the_back_button_and_a_crashed_one_join_again(playwright, tmp_path, start_shell, site):
    options = {"ignore_default_args": ["--disable-back-forward-cache"]}
    async with start_shell() as shell, extension_browser(playwright, tmp_path, **options) as chrome:
        await connected(shell)
        page(site, shell, "/next")
        tab = await open_app(shell, page(site, shell))
        async with agent(shell) as host:
            load = await run(host, "load")
            for code, path in (("location.assign('/next')", "/next"), ("history.back()", "/")):
                await run(host, f"void setTimeout(() => {code}, 50)")
                await eventually(lambda path=path: tab.url == site.url + path and tab.status == "ready")
            assert await run(host, "load") == load

            shown = await chrome.visit(site.url + "/next")
            other = await reaches((await eventually(lambda: shell.tabs[1:]))[0], "ready")
            crashing = asyncio.create_task((await chrome.context.new_cdp_session(shown)).send("Page.crash"))
            await reaches(other, "asleep")
            crashing.cancel()
            await value(host, "open_app", app=other.id)


async def test_a_discarded_tab_lists_its_tools_and_a_call_loads_it(playwright, tmp_path, start_shell, site):
    async with start_shell() as shell, extension_browser(playwright, tmp_path) as chrome:
        await connected(shell)
        tab = await open_app(shell, page(site, shell))
        async with agent(shell) as host:
            load = await run(host, "load")
            await chrome.in_worker("id => void chrome.tabs.discard(id)", tab.view.state.id)
            await reaches(tab, "asleep")
            assert "sample__write" in await names(host)
            assert tab.status == "asleep"
            assert await run(host, "load") != load
        assert list(shell.tabs) == [tab]
        assert len(await chrome.in_worker("chrome.tabs.query({})")) == 2


async def test_the_newest_shell_has_the_browser_until_it_ends(playwright, tmp_path, start_shell, site):
    async with start_shell() as shell, extension_browser(playwright, tmp_path) as chrome:
        await connected(shell)
        await listed(shell, url := page(site, shell))
        _, tab = await own_tab(shell, chrome, url)
        async with agent(shell, tab=tab) as host:
            assert await value(host, "write") == 1
            async with shell_for(tmp_path, folder=tmp_path / "demo") as newer:
                await connected(newer)
                assert not shell.surface.connected
            await connected(shell)
            assert await value(host, "write") == 2


async def test_a_worker_of_an_older_release_is_replaced(playwright, tmp_path, start_shell, site):
    """The folder is up to date already, as after `pagewire extension`, or once another browser has started."""
    async with start_shell() as shell, extension_browser(playwright, tmp_path) as chrome:
        await connected(shell)
        settings = await chrome.visit("chrome://extensions")
        await settings.evaluate("chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: true})")
        await listed(shell, url := page(site, shell))
        _, tab = await own_tab(shell, chrome, url)
        async with agent(shell, tab=tab) as host:
            assert await value(host, "write") == 1
            worker = tmp_path / "allowed" / "worker.js"
            current = worker.read_bytes()
            worker.write_bytes(current + b'globalThis.BUILD="older";')
            (tmp_path / "profile" / "NativeMessagingHosts" / f"{HOST_NAME}.json").unlink()
            async with chrome.context.expect_event("serviceworker"):
                await chrome.in_worker("void setTimeout(() => chrome.runtime.reload())")
            await eventually(lambda: chrome.in_worker("globalThis.BUILD === 'older'"))

            worker.write_bytes(current)
            async with chrome.context.expect_event("serviceworker", timeout=90_000):
                install(tmp_path / "home", tmp_path / "profile")
                await chrome.in_worker("chrome.alarms.create({when: Date.now()})")
            await connected(shell)
            assert await chrome.in_worker("BUILD") == refresh(tmp_path / "home")
            assert await value(host, "write") == 2


async def test_of_an_apps_lost_tabs_the_one_with_its_name_stays(playwright, tmp_path, start_shell, site):
    async with start_shell() as shell:
        async with extension_browser(playwright, tmp_path) as chrome:
            await connected(shell)
            await listed(shell, url := page(site, shell))
            for _ in range(2):
                await own_tab(shell, chrome, url)
            share = await shell.grants.share_workspace(access="full")
        await eventually(lambda: not shell.surface.connected)
        async with extension_browser(playwright, tmp_path), plain_host(share.url) as host:
            await connected(shell)
            assert [tab.id for tab in shell.tabs] == ["sample"]
            assert await value(host, "sample__write") == 1
