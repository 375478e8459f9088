"""Pages and Python apps over plain HTTPS, behind nginx."""

import asyncio
import itertools
import time
from contextlib import ExitStack, asynccontextmanager

import pytest

from relay_lambda.local import local_relay
from relay_lambda.settings import RelayTimeouts
from tests.apps.kinds import PageApp, logged, page_with_tools, python_app
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.https.apps import app_on, connection_of, read
from tests.https.networks import KEY, WAYS_DOWN, Network, network, without_sockets
from tests.network.proxies import STREAMING, nginx
from tests.support.host import eventually, plain_host, text_of
from tests.support.site import serve_site

either_app = pytest.mark.parametrize("kind", ["page", "python"])


async def uses(app, transport):
    return await read(app, "transport") == transport


async def holds_nothing(network, url):
    return await connection_of(network, url) is None


@either_app
async def test_a_link_is_held_only_while_a_share_is_live(kind, blocked, context, site):
    async with app_on(kind, blocked, context, site) as app:
        for note in ("first", "second"):
            url = blocked.direct(await app.share())
            assert await read(app, "transport") == blocked.transport
            async with plain_host(url) as host:
                assert text_of(await host.call("write", note=f"{note}\x1e出")) == f"wrote {note}\x1e出"
                await app.revoke()
                assert (await host.post("tools/list")).status_code == 404
            await eventually(lambda url=url: holds_nothing(blocked, url))
            assert await read(app, "state") == "connected"
    lines = "".join(blocked.log)
    assert "wrote" not in lines
    assert KEY not in lines
    assert '"source":"front"' not in lines
    assert "OPTIONS" not in blocked.proxy.log()


async def test_a_python_apps_calls_fill_no_log(blocked, caplog):
    async with python_app(blocked.url, key=KEY) as app, plain_host(blocked.direct(await app.share())) as host:
        with caplog.at_level("INFO", logger="httpx2"):
            await host.call("write", note="a")
        requests = [line for line in caplog.messages if line.startswith("HTTP Request")]
    assert requests and not [line for line in requests if "/link" in line]


async def test_an_app_that_expects_a_request_is_held_with_no_share(blocked):
    async with python_app(blocked.url, key=KEY) as app:
        row = lambda: blocked.relay.store.session(app.session.session_id)  # noqa: E731
        await eventually(lambda: not row().connection)
        app.session.expect(600)
        await app.session.connected()
        held = row().connection
        app.session.wake()
        await app.session.connected()
        assert held
        assert row().connection == held
        app.session.expect(0)
        await eventually(lambda: not row().connection)


async def test_a_page_says_as_it_unloads_that_its_call_was_cut_off_and_its_url_lives_on(blocked, context, site):
    async with app_on("page", blocked, context, site) as app, plain_host(blocked.direct(await app.share())) as host:
        hanging = asyncio.create_task(host.call("hang"))
        await eventually(lambda: logged(app, "started"))
        await app.page.reload()
        assert text_of(await hanging).startswith("The page was closed, reloaded or left.")
        assert text_of(await host.call("write", note="again")) == "wrote again"
        await app.page.goto("about:blank")
        await eventually(lambda: holds_nothing(blocked, host.url), 20)


@pytest.mark.full
async def test_a_page_whose_policy_allows_no_socket_needs_only_the_relays_address(context, site):
    async with network("refusing") as open_network:
        open_network.proxy.treat_upgrades("allow")
        policy = {"Content-Security-Policy": f"default-src 'self' {open_network.url}", "Referrer-Policy": "no-referrer"}
        async with app_on("page", open_network, context, site, headers=policy) as app:
            async with plain_host(await app.share()) as host:
                assert text_of(await host.call("look")) == "seen"
            assert await read(app, "transport") == "https-stream"


@pytest.mark.full
async def test_a_page_whose_socket_works_loads_no_chunk(context, site, relay):
    app = await PageApp.at(context, page_with_tools(site, relay))
    await app.share()
    await eventually(lambda: uses(app, "websocket"))
    loaded = await app.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert f"{relay}/pagewire.js" in loaded
    assert not [name for name in loaded if "pagewire-https" in name]


async def write_twice(url):
    async with plain_host(url) as host:
        return [text_of(await host.call("write", note=note)) for note in "ab"]


@pytest.mark.full
async def test_more_tabs_than_a_browser_has_connections_all_serve(blocked, context, site):
    apps = [
        await PageApp.at(context, page_with_tools(site, blocked.url, attributes=f'data-key="{KEY}"')) for _ in range(9)
    ]
    urls = [blocked.direct(await app.share()) for app in apps]
    assert await asyncio.gather(*map(write_twice, urls)) == [["wrote a", "wrote b"]] * 9
    assert [await read(app, "transport") for app in apps] == [blocked.transport] * 4 + ["https-polling"] * 5


@pytest.mark.full
async def test_tabs_that_cannot_hear_each_other_leave_a_connection_free(blocked, context):
    """Ports of one address are origins of one site, as a company's subdomains are."""
    with ExitStack() as sites:
        pages = [
            page_with_tools(sites.enter_context(serve_site()), blocked.url, attributes=f'data-key="{KEY}"')
            for _ in range(7)
        ]
        urls = [blocked.direct(await (await PageApp.at(context, page)).share()) for page in pages]
        assert await asyncio.gather(*map(write_twice, urls)) == [["wrote a", "wrote b"]] * 7


@pytest.mark.full
@either_app
@pytest.mark.parametrize("proxy", ["swallowing", "holding"])
async def test_the_first_share_works_within_five_seconds_where_an_upgrade_is_never_answered(kind, proxy, context, site):
    async with network(proxy) as blocked:
        began = time.monotonic()
        async with app_on(kind, blocked, context, site) as app:
            began = time.monotonic() if kind == "page" else began
            url = await app.share()
            assert time.monotonic() - began < 5
            async with plain_host(blocked.direct(url)) as host:
                assert text_of(await host.call("look")) == "seen"


async def write_until(app, host, condition):
    """Counted writes from four hosts' worth of callers. Each must succeed and run once, and the link stay connected."""
    numbers, done, notes = itertools.count(), asyncio.Event(), []

    async def write():
        while not done.is_set():
            notes.append(note := f"note {next(numbers)}")
            assert text_of(await host.call("write", note=note)) == f"wrote {note}"
            assert await read(app, "state") == "connected"
            await asyncio.sleep(0.005)

    async with asyncio.TaskGroup() as group:
        for _ in range(4):
            group.create_task(write())
        await eventually(condition, 90)
        count = len(notes)
        await eventually(lambda: len(notes) > count + 8)
        done.set()
    assert sorted(note for note in await app.log() if note.startswith("note")) == sorted(notes)


@pytest.mark.full
@either_app
@pytest.mark.parametrize("proxy", ["refusing", "holding"])
async def test_it_gives_way_to_a_socket_without_losing_a_call(kind, proxy, context, site):
    async with (
        network(proxy) as blocked,
        app_on(kind, blocked, context, site) as app,
        plain_host(blocked.direct(await app.share("ask"))) as asker,
    ):
        waiting = asyncio.create_task(asker.call("write", note="asked"))
        await eventually(app.questions)
        async with plain_host(blocked.direct(await app.share())) as host:
            assert await read(app, "transport") != "websocket"
            blocked.proxy.treat_upgrades("allow")
            await write_until(app, host, lambda: uses(app, "websocket"))
        await app.answer("once")
        assert text_of(await waiting) == "wrote asked"


@pytest.mark.full
@either_app
@pytest.mark.parametrize("proxy", ["refusing", "buffering"])
async def test_a_hold_is_renewed_at_its_limit_without_losing_a_call(kind, proxy, context, site):
    connections = set()

    async def renewed_twice():
        connections.add(await connection_of(blocked, host.url))
        return len(connections - {None}) >= 3

    async with (
        network(proxy, timeouts=RelayTimeouts(grace=0, stream=3)) as blocked,
        app_on(kind, blocked, context, site) as app,
        plain_host(blocked.direct(await app.share())) as host,
    ):
        await write_until(app, host, renewed_twice)


@pytest.mark.full
async def test_a_page_with_stopped_timers_keeps_its_hold(context, site):
    """A hidden tab's timers may run a minute late, so nothing that keeps a hold may depend on one."""
    async with (
        network("refusing", timeouts=RelayTimeouts(grace=0, keep_alive=0.6, away=1.5)) as blocked,
        app_on("page", blocked, context, site) as app,
    ):
        url = blocked.direct(await app.share())
        held = await connection_of(blocked, url)
        await app.page.evaluate("for (let id = setTimeout(() => {}); id; id--) clearTimeout(id); setTimeout = () => 0")
        await asyncio.sleep(7)
        assert await connection_of(blocked, url) == held
        async with plain_host(url) as host:
            assert text_of(await host.call("write", note="late")) == "wrote late"


@asynccontextmanager
async def limiting_bodies(rule):
    async with (
        local_relay(keys=[KEY], log=lambda lines: None) as relay,
        nginx(relay.port, f"{STREAMING} {rule}") as proxy,
    ):
        yield Network(f"http://127.0.0.1:{proxy.port}", proxy, relay)


@pytest.mark.full
@either_app
async def test_a_large_result_gets_through_a_proxy_that_takes_only_small_requests(kind, context, site):
    async with limiting_bodies("client_max_body_size 64k;") as blocked, app_on(kind, blocked, context, site) as app:
        url = blocked.direct(await app.share())
        held = await connection_of(blocked, url)
        async with plain_host(url) as host:
            assert text_of(await host.call("repeat", unit="x", times=1_000_000, tail="")) == "x" * 1_000_000
        assert " 413" in blocked.proxy.log()
        assert await connection_of(blocked, url) == held


@pytest.mark.full
@either_app
@pytest.mark.parametrize("status", [413, 406, 444], ids=["too large", "another status", "hangs up"])
async def test_a_frame_that_a_proxy_will_never_take_holds_up_no_other_call(kind, status, context, site):
    rule = f'if ($content_length ~ ".....") {{ return {status}; }}'
    async with limiting_bodies(rule) as blocked, app_on(kind, blocked, context, site) as app:
        url = blocked.direct(await app.share())
        held = await connection_of(blocked, url)
        async with plain_host(url) as host:
            large = asyncio.create_task(host.call("repeat", unit="x", times=20_000, tail=""))
            await eventually(lambda: f" {status}" in blocked.proxy.log())
            assert text_of(await host.call("write", note="small")) == "wrote small"
            assert await connection_of(blocked, url) == held
            large.cancel()


async def test_a_pages_posts_do_not_stay_under_way(blocked, context, site):
    async with (
        app_on("page", blocked, context, site) as app,
        plain_host(blocked.direct(await app.share())) as host,
        app.page.expect_request_finished(lambda request: '{"t":"res"' in (request.post_data or "")),
    ):
        await host.call("look")


@pytest.mark.full
@pytest.mark.parametrize("transport", WAYS_DOWN)
async def test_on_lambda_a_hold_is_renewed_at_its_limit_without_losing_a_call(transport):
    holders = set()

    def renewed_twice():
        holders.update(stack.cloud.sockets)
        return len(holders) >= len(stack.fronts) + 3

    async with (
        faulty_relay(Faults(hidden_disconnect=1), timeouts="grace=0,stream=4") as stack,
        without_sockets(stack.url, transport) as address,
        python_app(address, key=stack.key) as app,
        plain_host((await app.share()).replace(address, stack.url)) as host,
    ):
        await write_until(app, host, renewed_twice)
        assert await read(app, "transport") == transport


@pytest.mark.full
async def test_a_page_that_lacks_the_chunk_names_it(blocked, context, site):
    await context.route("**/pagewire-https.js*", lambda route: route.fulfill(status=404))
    page = await context.new_page()
    async with page.expect_console_message(lambda line: "needs pagewire-https.js" in line.text):
        await page.goto(page_with_tools(site, blocked.url, attributes=f'data-key="{KEY}"'))
        await page.evaluate("void Pagewire.connect().then((session) => session.share()).catch(() => {})")


@pytest.mark.full
async def test_a_tab_whose_small_post_has_to_wait_stops_keeping_a_connection_open(blocked, context, site):
    """As when tabs of other origins took the browser's last connection after this one had found room."""
    freed = asyncio.Event()

    async def crowd(route):
        body = route.request.post_data
        if '"now":true' in body:
            freed.set()
        elif '{"t":"res"' in body:
            await freed.wait()
        await route.continue_()

    async with app_on("page", blocked, context, site) as app, plain_host(blocked.direct(await app.share())) as host:
        await app.page.route("**/link", crowd)
        async with asyncio.timeout(18):
            assert text_of(await host.call("write", note="once")) == "wrote once"
        assert freed.is_set()
