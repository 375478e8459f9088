"""A call that the next page answers: who may redeem its ticket, and what the relay takes for one."""

import json

import pytest

from pagewire.wire import jsonrpc
from pagewire.wire.tickets import ticket_of
from relay_lambda.front.next_page import follow
from relay_lambda.front.transfer import Ending
from tests.mcp.pages import SHARE
from tests.mcp.talker import talker
from tests.pages.test_navigation import screen
from tests.support.host import text_of

TICKET = {"pagewire/next": "a" * 22}
NOBODY = "No call waits for this page."


@pytest.mark.parametrize(
    ("result", "followed"),
    [
        ({"_meta": TICKET, "content": [{"type": "text", "text": "row " * 5000}]}, True),
        ({"_meta": {"pagewire/next": "a" * 5000}, "content": []}, False),
        ({"content": [], "structuredContent": TICKET}, False),
        ({"content": [], "structuredContent": {"result": {"_meta": TICKET}}}, False),
        ({"content": [{"type": "text", "text": json.dumps({"_meta": TICKET})}]}, False),
    ],
)
def test_only_a_results_own_meta_holds_a_ticket(result, followed):
    assert ticket_of(jsonrpc.result(1, result)) == ("a" * 22 if followed else None)


@pytest.mark.parametrize("fate", ["unknown", "ran"])
async def test_a_next_page_that_cannot_tell_replaces_only_an_unknown_fate(fate):
    first = Ending("ok", jsonrpc.dumps(jsonrpc.result(1, {"_meta": TICKET})), fate=fate, ticket="a" * 22)
    unsure = Ending("error", b'{"result":{}}', fate="unknown")
    answers = [unsure, Ending("error", b'{"result":{}}', fate="not_run")]

    async def send(body):
        return answers.pop(0)

    ending = await follow({"method": "tools/call", "params": {"name": "save"}}, first, send)
    assert ending is (unsure if fate == "unknown" else first)


@pytest.fixture
async def carried(visit, site, tags):
    """The next page, and a function that redeems its ticket. The relay does not do that on the oldest transport."""
    site.add("/trips", tags["blocking"] + screen("", "add_trip"))
    page = await visit(tags["blocking"] + screen("location.assign(path)", "home"))
    async with talker(page.url_for_hosts, "sse") as host:
        ticket = (await host.call("navigate", path="/trips"))["_meta"]["pagewire/next"]
    await page.wait_for_url("**/trips")

    async def redeem(url=page.url_for_hosts):
        async with talker(url, "legacy") as host:
            return text_of(await host.call("navigate (next page)", ticket=ticket))

    return page, redeem


async def test_a_ticket_is_good_once_and_for_its_own_share(carried):
    page, redeem = carried
    assert NOBODY in await redeem(await page.evaluate(SHARE))
    assert "add_trip" in await redeem()
    assert NOBODY in await redeem()
    assert await page.evaluate("sessionStorage['pagewire:carried']") is None


@pytest.mark.full
async def test_a_page_that_the_user_went_back_to_does_not_answer(carried):
    page, redeem = carried
    await page.go_back()
    assert NOBODY in await redeem()


@pytest.mark.full
async def test_a_ticket_that_nobody_redeems_leaves_the_tab(carried):
    page, redeem = carried
    await page.add_init_script("{ const {now} = Date; Date.now = () => now() + 121_000; }")
    await page.reload()
    assert NOBODY in await redeem()
    await page.wait_for_function("!sessionStorage['pagewire:carried']", timeout=5000)
