"""Many hosts on one app, all with the same request ids and progress tokens."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from tests.mcp.talker import WIRES, talker
from tests.support.host import text_of

pytestmark = pytest.mark.filterwarnings("ignore:The logging capability is deprecated")

HOSTS, CALLS_EACH, AT_ONCE = 8, 125, 4


@pytest.mark.parametrize("kind", ["1.x-factory", "2.x-serve", "python", "1.x-object"])
@pytest.mark.full
async def test_eight_hosts_make_a_thousand_overlapping_calls_and_each_hears_only_its_own(app_urls, kind):
    url = await app_urls(kind)
    results = {}

    async def work(host, numbers):
        for number in numbers:
            tag = f"{host.name}-{number}"
            call = {"name": "converse", "arguments": {"tag": tag}, "_meta": {"progressToken": number}}
            results[tag] = await host.result("tools/call", **call)

    async with AsyncExitStack() as stack:
        hosts = [await stack.enter_async_context(talker(url, WIRES[n % 3], name=f"host{n}")) for n in range(HOSTS)]
        for host in hosts:
            await host.set_level("error")
            host.ids = iter(range(100, 1000))
        await asyncio.gather(*(work(host, range(n, CALLS_EACH, AT_ONCE)) for host in hosts for n in range(AT_ONCE)))
        journal = json.loads(await hosts[0].text("journal"))

    assert len(results) == 1000
    assert sorted(journal) == sorted(f"began {tag}" for tag in results)
    for host in hosts:
        own = {f"{host.name}-{number}" for number in range(CALLS_EACH)}
        steps = [(step["message"], step["progressToken"]) for step in host.told("notifications/progress")]
        assert sorted(steps) == sorted((tag, int(tag.split("-")[1])) for tag in own)
        asked = [question["message"] for question in host.told("elicitation/create")]
        logged = [line["data"] for line in host.told("notifications/message")]
        succeeded = {tag for tag in own if text_of(results[tag]) == f"{tag} {host.name}"}
        if kind == "1.x-object":
            # Its SDK does not say whose question it is, so those that overlap another host's call must fail.
            assert set(asked) == succeeded and set(logged) <= own
            assert all("relatedRequestId" in text_of(results[tag]) for tag in own - succeeded)
        else:
            assert sorted(asked) == sorted(logged) == sorted(succeeded) == sorted(own)
