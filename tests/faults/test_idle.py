"""On Lambda an open stream is billed and a host's leaving is not seen, so an idle host must stop costing money.

The suite watches an idle day's first hour, by the end of which every client has gone quiet for good.
`PAGEWIRE_IDLE_HOURS=24 pytest -s tests/faults/test_idle.py` watches all of it, in five minutes.
"""

import asyncio
import os
import time
from collections import defaultdict

import pytest
from mcp import Client

from pagewire.timeouts import Timeouts
from relay_lambda.front.app import Front
from relay_lambda.settings import LAMBDA_TIMEOUTS
from tests.apps.kinds import python_app
from tests.relay.conftest import embedded
from tests.support.host import eventually, plain_host, text_of
from tests.support.ts_client import ts_client

MINUTE = 0.2
HOURS = float(os.environ.get("PAGEWIRE_IDLE_HOURS", 1))
TIMEOUTS = {name: getattr(LAMBDA_TIMEOUTS, name) * MINUTE / 60 for name in ("idle", "stream", "keep_alive")}


@pytest.fixture
def requests(monkeypatch):
    """The method, start and end of each request that reaches the front, by token."""
    seen, serve = defaultdict(list), Front.__call__

    async def timed(front, scope, receive, send):
        request = [scope["method"], time.monotonic(), None]
        seen[scope["path"].split("/")[1]].append(request)
        try:
            await serve(front, scope, receive, send)
        finally:
            request[2] = time.monotonic()

    monkeypatch.setattr(Front, "__call__", timed)
    return seen


async def python_host(url, era, idling):
    async with Client(url, mode="legacy" if era == "legacy" else "auto") as client:
        await client.call_tool("look", {})
        if era == "legacy":
            await idling()
        else:
            async with client.listen(tools_list_changed=True):
                await idling()
        assert (await client.call_tool("look", {})).content[0].text == "seen"


async def typescript_host(url, era, idling):
    async with ts_client(url, era) as client:
        await client.call("look")
        if era == "modern":
            await client.do("listen", {"toolsListChanged": True})
        await idling()
        assert text_of(await client.call("look")) == "seen"


@pytest.mark.full
@pytest.mark.timeout(180 + HOURS * 60 * MINUTE)
async def test_an_idle_official_client_holds_a_front_for_30_minutes_and_50_requests_at_most(requests):
    async def watch(host, era):
        share = await app.session.share(access="full", expires_in=None)

        async def idling():
            began = time.monotonic()
            await asyncio.sleep(HOURS * 60 * MINUTE)
            now, mine = time.monotonic(), requests[share.token]
            held = sum(max((end or now) - max(start, began), 0) for _, start, end in mine) / MINUTE
            print(f"{host.__name__} {era}: {held:.1f} minutes, {len(mine)} requests")
            assert 1 < held <= 30
            assert len(mine) <= 50
            assert all(end and end < now - 15 * MINUTE for *_, end in mine)

        await host(share.url, era, idling)

    async with embedded(timeouts=TIMEOUTS) as relay, python_app(relay.url, timeouts=Timeouts(tick=0.05)) as app:
        await asyncio.gather(
            *(watch(python_host, era) for era in ("legacy", "modern")),
            *(watch(typescript_host, era) for era in ("legacy", "1.x", "modern")),
        )


async def test_a_stream_ends_when_its_share_is_idle_and_is_not_opened_again():
    async with (
        embedded(timeouts={"idle": 0.05}) as relay,
        python_app(relay.url, timeouts=Timeouts(tick=0.02)) as app,
        plain_host(await app.share(), "legacy") as host,
    ):
        # The first GET may find the share idle already. If not, it returns when its stream ends.
        await host.http.get(host.url, headers=host.headers)
        assert (await host.http.get(host.url, headers=host.headers)).status_code == 405


async def test_the_old_transport_does_not_idle_but_ends_at_the_limit_on_streams(requests):
    timeouts = {"idle": 0.05, "stream": 1}
    async with (
        embedded(timeouts=timeouts) as relay,
        python_app(relay.url, timeouts=Timeouts(tick=0.02)) as app,
        plain_host(url := await app.share()) as host,
    ):
        assert (await host.http.get(url.removesuffix("mcp") + "sse")).text.startswith("event: endpoint")
        [(_, start, end)] = await eventually(
            lambda: [request for request in requests[url.split("/")[-2]] if request[2]]
        )
        assert end - start >= 0.99
