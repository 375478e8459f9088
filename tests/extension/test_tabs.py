"""The browser's tabs and the shell's follow each other, and the user's work in them is spared."""

import asyncio
import hashlib
import json

import pytest

from tests.extension.rig import listed, own_tab
from tests.shell.rig import agent, names, open_app, page, question, reaches, refusal, run, value
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.full

FIELD = "<input id=draft>"
STRICT = {
    "Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'",
    "X-Frame-Options": "DENY",
}
UNTOUCHED = "!window.Pagewire && !(Symbol.for('pagewire.shell') in window)"


async def test_the_users_tabs_of_an_app_join_and_no_other_site_is_touched(shell, chrome, site, other_site):
    url = page(site, shell)
    earlier, foreign = await chrome.visit(url), await chrome.visit(page(other_site, shell))
    assert await earlier.evaluate(UNTOUCHED)
    await earlier.evaluate("window.kept = true")
    await listed(shell, url)
    first = await reaches((await eventually(lambda: shell.tabs))[0], "ready")
    assert await earlier.evaluate("window.kept")
    later, second = await own_tab(shell, chrome, url)
    await foreign.reload()
    assert await foreign.evaluate(UNTOUCHED)
    assert list(shell.tabs) == [first, second]

    for front, tab in ((earlier, first), (foreign, None), (later, second)):
        await front.bring_to_front()
        await eventually(lambda tab=tab: shell.tabs.current is tab)
    async with agent(shell) as host:
        assert (await value(host, "open_app", app="sample"))["app"] == first.id
        assert await run(host, "load", second.id) == await later.evaluate("load")
    assert len(shell.tabs) == 2


async def test_closing_a_tab_on_either_side_closes_the_other(shell, chrome, site):
    await listed(shell, url := page(site, shell))
    shown, tab = await own_tab(shell, chrome, url)
    async with agent(shell) as host:
        waiting = asyncio.create_task(host.call("sample__wait"))
        await shown.wait_for_function("window.waiting")
        await shown.close()
        assert (await waiting)["_meta"]["pagewire/fate"] == "unknown"
    await eventually(lambda: tab.closed)
    shown, tab = await own_tab(shell, chrome, url)
    shell.tabs.close(tab)
    await eventually(shown.is_closed)
    assert not shell.tabs


async def test_an_agent_closes_only_a_tab_that_it_opened_and_nobody_touched(shell, chrome, site):
    await listed(shell, url := page(site, shell, body=FIELD))
    async with agent(shell) as host:
        await value(host, "open_app", app="sample")
        shown = await chrome.page_of(shell.tabs[0])
        await value(host, "close_app", app="sample")
        await eventually(shown.is_closed)

        await value(host, "open_app", app="sample")
        shown = await chrome.page_of(tab := shell.tabs[0])
        await shown.bring_to_front()
        await shown.click("#draft")
        await eventually(lambda: tab.view.held)
        _, own = await own_tab(shell, chrome, url)
        for kept in (tab, own):
            assert "only they can close it" in await refusal(host, "close_app", app=kept.id)
            assert kept.status == "ready"


async def test_a_page_with_typed_text_is_loaded_again_only_by_its_user(shell, chrome, site):
    await listed(shell, url := page(site, shell, body=FIELD))
    shown, tab = await own_tab(shell, chrome, url)
    await shown.type("#draft", "half a letter")
    load = await shown.evaluate("load")
    async with agent(shell, tab=tab) as host:
        await run(host, "1", None)
        tab.reload()
        assert await run(host, "load", None) != load
    assert await shown.input_value("#draft") == "half a letter"
    [spared] = await eventually(lambda: set(shell.tabs) - {tab})
    await reaches(spared, "ready")
    async with shown.expect_navigation():
        shell.surface.reload(spared)
    await reaches(spared, "ready")
    assert len(shell.tabs) == 2


async def test_an_agents_tab_does_not_take_the_keyboard_from_the_user(shell, chrome, site, other_site):
    await listed(shell, page(site, shell))
    await chrome.visit(writing := other_site.add("/", FIELD))
    async with agent(shell) as host:
        await value(host, "open_app", app="sample")
    [front] = await chrome.in_worker("chrome.tabs.query({active: true})")
    assert front["url"] == writing
    assert shell.tabs.current is None


async def test_a_tab_that_the_user_takes_elsewhere_leaves_but_one_sent_to_sign_in_stays(
    shell, chrome, site, other_site
):
    away = other_site.add("/", "Elsewhere")
    await listed(shell, url := page(site, shell, body=f'<a href="{away}">News</a>'))
    shown, tab = await own_tab(shell, chrome, url)
    await shown.click("a")
    await eventually(lambda: tab.closed)
    await shown.goto(url)
    tab = await reaches((await eventually(lambda: shell.tabs))[0], "ready")
    await shown.evaluate(f"setTimeout(() => location.assign({json.dumps(away)}))")
    await reaches(tab, "login")
    assert tab.url == url
    await shown.goto(url)
    await reaches(tab, "ready")
    await shown.goto(away)
    await eventually(lambda: tab.closed)
    assert not shown.is_closed()


async def test_page_tools_start_under_a_strict_policy(shell, site):
    app = await listed(shell, site.add("/", "<!doctype html><title>Plain</title><h1>Quarterly figures</h1>", STRICT))
    shell.catalogue.tools.set_page_tools(app, True)
    async with agent(shell) as host:
        await value(host, "open_app", app="sample")
        assert "Quarterly figures" in text_of(await host.call("sample__read_page"))


async def test_the_largest_messages_pass_both_ways(shell, site):
    tab = await open_app(shell, page(site, shell))
    async with agent(shell) as host:
        size = 16 * 2**20 - 1000
        assert await run(host, f"'x'.repeat({size})") == "x" * size
        assert text_of(await host.call("sample__echo", text="y" * 4_000_000)) == "y" * 4_000_000
    # No host may send as much, but an adapter's settings go the same way.
    assert (await tab.document.ask("echo", {"text": "z" * 16 * 2**20}))["name"] == "echo"


async def test_a_page_speaks_only_for_its_own_tab(shell, site, other_site):
    first = await open_app(shell, page(site, shell))
    second = await open_app(shell, page(other_site, shell), "Other")
    forged = [f"{second.view.wire} " + json.dumps(["tools", [], True]), "0 " + json.dumps(["closed", second.key])]
    async with agent(shell) as host:
        await run(host, f"{json.dumps(forged)}.forEach(text => window[Symbol.for('pagewire.shell')]()(text))")
        assert await run(host, "window.chrome?.runtime === undefined")
        assert "other__echo" in await names(host)
    assert list(shell.tabs) == [first, second]


async def test_a_waiting_approval_shows_on_the_icon(shell, chrome, site):
    await open_app(shell, page(site, shell))

    async def badge_is(text):
        return await chrome.in_worker("chrome.action.getBadgeText({})") == text

    async with agent(shell, access="ask") as host:
        call = asyncio.create_task(value(host, "sample__write"))
        await eventually(lambda: badge_is("1"))
        (await question(shell)).answer("once")
        assert await call == 1
        await eventually(lambda: badge_is(""))


async def test_a_kept_chunk_runs_before_the_page_and_in_its_own_tab_alone(shell, chrome, site):
    early = "<script>window.early = Symbol.for('pagewire.chunk.engine') in window</script>"
    await listed(shell, url := page(site, shell, body=early))
    (marked, tab), (beside, _) = await own_tab(shell, chrome, url), await own_tab(shell, chrome, url)
    for chunk in ("engine", None):
        tab.view.keep(chunk)
        await tab.document.ask(None)
        for shown in (marked, beside):
            await shown.reload()
        assert [await shown.evaluate("early") for shown in (marked, beside)] == [bool(chunk), False]
        await reaches(tab, "ready")


async def test_the_shell_gets_digests_of_the_cookies_that_a_page_cannot_read(shell, chrome, site):
    await listed(shell, url := page(site, shell))
    shown, tab = await own_tab(shell, chrome, url)
    assert await tab.view.cookies(url) == {}
    for user in ("ann", "bob"):
        site.add("/login", "", {"Set-Cookie": f"session={user}; HttpOnly"})
        await shown.evaluate("document.cookie = 'theme=dark'; fetch('/login').then(reply => reply.text())")
        assert await tab.view.cookies(url) == {"session": hashlib.sha256(user.encode()).hexdigest()}
    await chrome.context.clear_cookies()


async def test_learning_the_cookies_names_does_not_repeat_the_pages_request(shell, chrome, site):
    """Many servers treat every method alike."""
    asked = []
    chrome.context.on("request", note := lambda request: asked.append(request.url))
    url = page(site, shell, "/shop/add", headers={"Set-Cookie": "cart=1; HttpOnly; Path=/shop/add"})
    await listed(shell, url)
    _, tab = await own_tab(shell, chrome, action := f"{url}?item=7")
    assert list(await tab.view.cookies(action)) == ["cart"]
    chrome.context.remove_listener("request", note)
    assert [each for each in asked if each.startswith(url)] == [action, f"{url}/.pagewire"]
    await chrome.context.clear_cookies()


async def test_an_agents_tab_becomes_the_users_when_it_goes_elsewhere_in_front(shell, chrome, site, other_site):
    await listed(shell, page(site, shell))
    async with agent(shell) as host:
        await value(host, "open_app", app="sample")
        shown = await chrome.page_of(tab := shell.tabs[0])
        await shown.bring_to_front()
        await eventually(lambda: shell.tabs.current is tab)
        assert not tab.view.held
        await shown.evaluate(f"setTimeout(() => location.assign({json.dumps(other_site.add('/', FIELD))}))")
        await reaches(tab, "login")
        assert tab.view.held


async def test_a_new_app_takes_the_tab_that_shows_it_or_opens_one(shell, chrome, site, other_site):
    shown = await chrome.visit(page(site, shell, "/inner"))
    first = await open_app(shell, page(site, shell))
    assert await chrome.page_of(first) is shown
    second = await open_app(shell, page(other_site, shell), "Other")
    assert list(shell.tabs) == [first, second]
    assert len(chrome.context.pages) == 3
