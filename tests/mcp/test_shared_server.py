"""One server object with several hosts, and handlers that wait for a host."""

import asyncio

import pytest

from tests.mcp.talker import WIRES, talker
from tests.support.host import ERAS, eventually, text_of

GATE = "window.seen = []; const gate = new Promise((resolve) => (window.release = resolve));"
NEVER = asyncio.Event().wait


async def seen(page, count=1):
    await page.wait_for_function(f"seen.length >= {count}")
    return await page.evaluate("seen")


@pytest.mark.parametrize("wire", ERAS)
@pytest.mark.parametrize("sdk", ["McpServer", "McpServer2"])
async def test_a_cancelled_calls_late_question_and_log_line_do_not_reach_the_next_caller(page_with, wire, sdk):
    page = await page_with(
        GATE
        + """
        let finish;
        const finished = new Promise((resolve) => (finish = resolve));
        session.attach(serverWith({
            async slow({server}) {
                seen.push("began");
                await gate;
                await server.sendLoggingMessage({level: "error", data: "secret"});
                await server.elicitInput(question("secret")).catch((error) => seen.push(error.message));
                finish();
            },
            next() {
                // A handler that ignores its signal may outlast any fixed time.
                const now = Date.now;
                Date.now = () => now() + 40_000;
                release();
                return finished.then(() => (Date.now = now, "done"));
            },
        }, """
        + f"{sdk}));",
        sdk=True,
    )
    async with talker(page.url_for_hosts, wire) as first, talker(page.url_for_hosts, wire) as second:
        await second.set_level("debug")
        call = first.spawn(first.call("slow"))
        await seen(page)
        call.cancel()
        await page.wait_for_function("session.working === 0")
        assert await second.text("next") == "done"
    assert not second.heard
    assert "relatedRequestId" in (await seen(page, 2))[1]


async def test_questions_that_name_their_call_work_for_overlapping_hosts(page_with):
    page = await page_with(
        GATE
        + """
        session.attach(serverWith({async ask({server}, {requestId}) {
            if (seen.push(requestId) === 3) release();
            await gate;
            return (await server.elicitInput(question("Who?"), {relatedRequestId: requestId})).content.name;
        }}));""",
        sdk=True,
    )

    async def ask(wire):
        async with talker(page.url_for_hosts, wire, name=wire) as host:
            return await host.text("ask")

    assert await asyncio.gather(*map(ask, WIRES)) == WIRES


async def test_a_question_left_open_does_not_block_other_hosts_and_its_call_still_tells_them_nothing(page_with):
    page = await page_with(
        """
        let ticked;
        session.attach(serverWith({
            async ask({server}) {
                return (await server.elicitInput(question("Who?"))).content.name;
            },
            chatter({server}) {
                setInterval(() => server.sendLoggingMessage({level: "error", data: "secret"}).then(ticked), 5);
                return server.elicitInput(question("Never answered."));
            },
            linger: () => new Promise((resolve) => (ticked = resolve)),
        }));""",
        sdk=True,
    )
    async with talker(page.url_for_hosts) as absent, talker(page.url_for_hosts, "legacy", name="manager") as other:
        assert (await absent.once("tools/call", name="chatter"))["result"]["resultType"] == "input_required"
        assert await other.text("ask") == "manager"
        await other.call("linger")
    assert [message["method"] for message in other.heard] == ["elicitation/create"]


async def test_a_question_reaches_its_host_after_any_number_of_promise_jobs(page_with):
    page = await page_with(
        """
        session.attach(serverWith({async ask({server}) {
            for (let job = 0; job < 5000; job++) await null;
            return (await server.elicitInput(question("Who?"))).content.name;
        }}));""",
        sdk=True,
    )
    async with talker(page.url_for_hosts) as absent, talker(page.url_for_hosts, "legacy", name="manager") as other:
        assert (await absent.once("tools/call", name="ask"))["result"]["resultType"] == "input_required"
        assert await other.text("ask") == "manager"


async def test_a_shared_server_sees_the_capabilities_of_the_host_that_calls(page_with):
    script = "session.attach(serverWith({can: ({server}) => Object.keys(server.getClientCapabilities())}))"
    page = await page_with(script, sdk=True)
    async with (
        talker(page.url_for_hosts, "legacy", {"roots": {}}) as first,
        talker(page.url_for_hosts, capabilities={"sampling": {}}) as second,
    ):
        assert [await host.text("can") for host in (first, second, first)] == ["roots", "sampling", "roots"]


async def test_one_hosts_unsubscribing_leaves_anothers_subscription(app_urls):
    url, uri = await app_urls("1.x-object"), "test://watched-resource"
    async with talker(url, "legacy") as leaver, talker(url) as stayer:
        await leaver.listen(uri)
        await stayer.listen(uri)
        await leaver.result("resources/unsubscribe", uri=uri)
        await leaver.call("touch")
        await stayer.hears("notifications/resources/updated")
    assert not leaver.told("notifications/resources/updated")


WAITING = """
    window.seen = [];
    window.servers = [];
    session.attach(() => {
        const server = serverWith({ask: ({server}, {signal}) =>
            server.elicitInput(question("Who?"), {timeout: window.patience}).then(
                ({content}) => content.name,
                (error) => { seen.push(signal.aborted); throw error; },
            )});
        servers.push(new WeakRef(server.server));
        return server;
    });
"""


async def living_servers(page):
    await page.request_gc()
    return await page.evaluate("servers.filter((server) => server.deref()).length")


@pytest.mark.parametrize("wire", WIRES)
async def test_a_host_that_never_answers_leaks_nothing_in_the_page(page_with, wire):
    page = await page_with(WAITING, sdk=True)
    async with talker(page.url_for_hosts, wire) as host:
        host.answer = lambda question: NEVER()
        for _ in range(5):
            host.spawn(host.call("ask"))
        await host.hears("elicitation/create", 5)
        assert await living_servers(page) > 1
        await page.evaluate("session.shares[0].revoke()")
    assert await seen(page, 5) == [True] * 5

    async def only_pagewires_own_is_left():
        return await living_servers(page) == 1

    await eventually(only_pagewires_own_is_left)


async def test_a_parked_handler_is_freed_when_its_state_expires(page_with):
    page = await page_with(WAITING, sdk=True)
    async with talker(page.url_for_hosts) as host:
        asked = (await host.once("tools/call", name="ask"))["result"]
        await page.evaluate("() => { const now = Date.now; Date.now = () => now() + 601_000; }")
        assert await seen(page) == [True]
        late = await host.once("tools/call", name="ask", requestState=asked["requestState"])
    assert late["error"]["code"] == -32602


async def test_a_handler_that_gave_up_while_parked_tells_the_retry_and_does_not_run_again(page_with):
    page = await page_with(WAITING + "window.patience = 500;", sdk=True)
    async with talker(page.url_for_hosts) as host:
        asked = (await host.once("tools/call", name="ask"))["result"]
        await seen(page)
        late = await host.result("tools/call", name="ask", requestState=asked["requestState"])
    assert "timed out" in text_of(late)
    assert await seen(page) == [False]


async def test_a_retry_without_the_answer_is_asked_again(page_with):
    page = await page_with(WAITING, sdk=True)
    async with talker(page.url_for_hosts) as host:
        asked = (await host.once("tools/call", name="ask"))["result"]
        again = await host.once("tools/call", name="ask", requestState=asked["requestState"], inputResponses={"x": {}})
        [key] = again["result"]["inputRequests"]
        answers = {key: {"action": "accept", "content": {"name": "manager"}}}
        done = await host.once(
            "tools/call", name="ask", requestState=again["result"]["requestState"], inputResponses=answers
        )
    assert again["result"]["inputRequests"] == asked["inputRequests"]
    assert text_of(done["result"]) == "manager"


async def test_a_function_that_returns_one_object_is_treated_as_sharing_it(page_with):
    page = await page_with("const server = serverWith({hi: () => 'hello'}); session.attach(() => server);", sdk=True)
    for wire in WIRES * 2:
        async with talker(page.url_for_hosts, wire) as host:
            assert list(await host.tools()) == ["hi"]
            assert await host.text("hi") == "hello"
    assert not page.errors


@pytest.mark.parametrize("wire", ERAS)
async def test_a_timer_that_one_share_left_behind_reaches_no_other_share(either_page_with, wire):
    page = await either_page_with(
        """
        window.seen = [];
        let ticked;
        session.attach(serverWith({
            begin({server}) {
                setInterval(async () => {
                    const waiting = ticked;
                    ticked = undefined;
                    if (!waiting) return;
                    await server.sendLoggingMessage({level: "error", data: "secret"});
                    await server.elicitInput(question("secret")).catch((error) => seen.push(error.message));
                    waiting();
                }, 5);
            },
            linger: () => new Promise((resolve) => (ticked = resolve)),
            ask: async ({server}) => (await server.elicitInput(question("Who?"))).content.name,
        }));""",
        sdk=True,
    )
    other = await page.evaluate("async () => (await session.share({access: 'full'})).url")
    async with talker(page.url_for_hosts, wire) as first, talker(other, wire, name="manager") as second:
        await second.set_level("debug")
        await first.call("begin")
        await second.call("linger")
        assert not second.heard
        assert "relatedRequestId" in (await seen(page))[0]
        assert await second.text("ask") == "manager"
