"""A phone keeps few pages alive, and an agent still reaches every tab."""

import asyncio
from contextlib import ExitStack, suppress

import pytest

from mobile_shell.model import sleep
from mobile_shell.model.requests import OpenRequests
from tests.shell.conftest import native_shell
from tests.shell.rig import agent, names, open_app, page, reaches, refusal, run, value
from tests.support.host import ERAS, eventually, plain_host
from tests.support.site import serve_site

APPS = "abcd"


@pytest.fixture
def sites(monkeypatch):
    monkeypatch.setattr(sleep, "PAUSE", 0.05)
    with ExitStack() as stack:
        yield {name: stack.enter_context(serve_site()) for name in APPS}


@pytest.fixture
def phone(context, tmp_path, relay):
    return lambda: native_shell(context, tmp_path, relay=relay, live_tabs=2)


def awake(shell):
    return "".join(tab.id for tab in shell.tabs if tab.status != "asleep")


async def settles_at(shell, expected):
    def state():
        return awake(shell), len(shell.surface.make_control.pages)

    with suppress(TimeoutError):
        await eventually(lambda: state() == (expected, len(expected)))
    assert state() == (expected, len(expected))


def loads(sites):
    return [site.asked.count("/") for site in sites.values()]


async def open_all(shell, sites, apps=APPS):
    return [await open_app(shell, page(sites[name], shell, user="employee"), name) for name in apps]


@pytest.mark.full
async def test_the_least_recently_used_sleep_and_are_listed_unwoken_and_called(phone, sites):
    async with phone() as shell:
        first, *_ = await open_all(shell, sites)
        await settles_at(shell, "cd")
        for era, app, expected in zip(ERAS, "ab", ("ad", "bd"), strict=True):
            async with agent(shell, era) as host:
                before = loads(sites)
                assert {f"{name}__echo" for name in APPS} <= set(await names(host))
                assert len((await value(host, "list_tools"))["tools"]) == 16
                await shell.resume()
                assert loads(sites) == before
                assert await value(host, f"{app}__write") == 1
                await settles_at(shell, expected)
        shell.tabs.select(first)
        await reaches(first, "ready")
        await settles_at(shell, "ad")


@pytest.mark.full
async def test_a_tab_at_work_on_screen_or_shared_alone_stays_awake_past_the_limit(phone, sites):
    async with phone() as shell:
        _, alone = await open_all(shell, sites, "ab")
        async with agent(shell) as host, agent(shell, tab=alone):
            calling = asyncio.create_task(run(host, "new Promise(done => { window.finish = done })", "a"))
            await eventually(lambda: run(host, "!!window.finish", "a"))
            await open_all(shell, sites, "cd")
            await settles_at(shell, "abd")
            await run(host, "finish(7)", "a")
            assert await calling == 7
            await settles_at(shell, "bd")


@pytest.mark.full
async def test_a_tab_keeps_what_the_user_typed_and_sleeps_once_that_is_sent(phone, sites):
    async with phone() as shell:
        form = '<form onsubmit="return false"><input name="reason"></form>'
        first = await open_app(shell, page(sites["a"], shell, body=form), "a")
        field = shell.surface.make_control.page_of(first).locator("input")
        await field.press_sequentially("Visit")
        await open_all(shell, sites, "bc")
        await settles_at(shell, "ac")
        assert await field.input_value() == "Visit"
        await field.press("Enter")
        await open_all(shell, sites, "d")
        await settles_at(shell, "cd")


@pytest.mark.full
async def test_a_restart_loads_one_tab_and_the_rest_only_once_to_list_them_and_checks_their_login(phone, sites):
    async with phone() as shell:
        await open_all(shell, sites)
        await settles_at(shell, "cd")
        async with agent(shell) as host:
            for name in APPS:
                await run(host, "1", name)
        url = host.share.url
    page(sites["a"], shell, user="manager")
    for site in sites.values():
        site.asked.clear()
    async with phone() as shell, plain_host(url) as host:
        await reaches(shell.tabs.current, "ready")
        await shell.session.connected()
        assert loads(sites) == [0, 0, 0, 1]
        assert "login" in await refusal(host, "a__write")
        assert await shell.surface.make_control.page_of(shell.tabs[0]).evaluate("writes") == 0
        for _ in range(2):
            assert [name for name in await names(host) if "echo" in name] == ["b__echo", "c__echo", "d__echo"]
        assert loads(sites) == [1, 1, 1, 1]
        await settles_at(shell, "ad")


@pytest.mark.full
async def test_a_login_that_changed_during_sleep_is_caught_before_the_call(phone, sites):
    async with phone() as shell:
        [first] = await open_all(shell, sites, "a")
        async with agent(shell) as host:
            await open_all(shell, sites, "bc")
            await settles_at(shell, "bc")
            page(sites["a"], shell, user="manager")
            assert "login" in await refusal(host, "a__write")
            assert await shell.surface.make_control.page_of(first).evaluate("writes") == 0
            assert "a__write" not in await names(host)


def test_a_page_is_at_work_until_it_answers_also_while_it_waits_for_the_hosts_input():
    requests = OpenRequests()

    def after(step, channel, **message):
        step(channel, message)
        return bool(requests)

    assert not after(requests.sent, 1, id=0, method="subscriptions/listen")
    assert after(requests.sent, 1, id=1, method="tools/call")
    assert after(requests.received, 2, id=1, result={})
    assert after(requests.received, 1, id=1, method="elicitation/create")
    assert after(requests.received, 1, id=1, result={"resultType": "input_required", "requestState": "s"})
    assert after(requests.sent, 2, id=1, method="tools/call", params={"requestState": "s"})
    assert not after(requests.sent, 2, method="notifications/cancelled", params={"requestId": 1})
    assert after(requests.sent, 3, id=1, method="tools/call")
    requests.closed(3)
    assert not requests
