"""What a link over plain HTTPS costs on AWS, counted and priced as `tests/deploy/cost.py` does a socket."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

from playwright.async_api import async_playwright

from tests.deploy import cost
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.https.networks import WAYS_DOWN
from tests.network.proxies import nginx
from tests.support.browser import launch
from tests.support.site import serve_site

WARM_UP, MINUTES = 70, 4
"""A page tries a socket more often at first. Without a share, it says hello every four minutes."""
LINKS = {
    "nothing shared": ("https-stream", 0),
    "shared, streamed": ("https-stream", 1),
    "shared, polled": ("https-polling", 2),
}
"""The transport, and how many invocations stay open: the holder's, and a poll's."""


async def count_a_minute(browser, transport, shared):
    async with AsyncExitStack() as stack:
        relay = await stack.enter_async_context(faulty_relay(Faults(hidden_disconnect=1), fronts=1, sockets=1))
        proxy = await stack.enter_async_context(nginx(urlsplit(relay.url).port, WAYS_DOWN[transport]))
        meter, page = cost.Meter(relay), await (await browser.new_context()).new_page()
        tag = cost.PAGE % (f"http://127.0.0.1:{proxy.port}", relay.key)
        await page.goto(stack.enter_context(serve_site()).add("/", tag))
        await page.evaluate("async () => { window.session = await Pagewire.connect() }")
        if shared:
            await page.evaluate("async () => { await session.share() }")
        await asyncio.sleep(WARM_UP)
        before = len(proxy.log())
        async with meter.counting(cost.SHARED, times=MINUTES):
            await asyncio.sleep(60 * MINUTES - 1)
        requests = [line for line in proxy.log()[before:].splitlines() if "/socket" not in line]
        assert await page.evaluate("session.transport") == transport
        return meter.counts[cost.SHARED] + Counter(request=len(requests) / MINUTES)


def a_month(minute, held):
    """In dollars. `monthly` prices one user's working days, each with a connection to the gateway."""
    day = Counter({name: count * cost.MINUTES for name, count in minute.items()})
    day["front seconds"] = day["request"] * cost.FRONT_SECONDS + held * 60 * cost.MINUTES
    bill = cost.monthly(day, 1)
    return bill["**total**"] - bill["fixed"]


async def main():
    async with async_playwright() as driver, await launch(driver) as browser:
        minutes = await asyncio.gather(*(count_a_minute(browser, *link) for link in LINKS.values()))
    rows = []
    for (name, (_, held)), minute in zip(LINKS.items(), minutes, strict=True):
        counts = [f"{round(minute[key], 1):g}" for key in ("request", "invocation", "post", "read")]
        month = a_month(minute, held)
        rows.append([name, str(held), *counts, f"${month / (cost.DAYS * cost.MINUTES / 60):.4f}", f"${month:.2f}"])
    head = ["a page", "fronts held", "front requests", "socket invocations", "posts", "reads", "an hour", "a month"]
    cost.print_table(head, rows)


if __name__ == "__main__":
    asyncio.run(main())
