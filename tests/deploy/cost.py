"""What a relay costs on AWS: operations counted on the Lambda code with a page in Chromium, times list prices."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager

from playwright.async_api import async_playwright

from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.support.browser import launch
from tests.support.host import plain_host, text_of
from tests.support.site import serve_site

SIZES = (100, 10_000, 1_000_000)
DAYS, MINUTES = 22, 8 * 60
SOCKET, SHARED, HOST = "a page connects, shares and leaves", "a minute with a share", "a legacy host connects and lists"
SMALL, LARGE, STREAM = "a small call", "a call with a 100 KB result", "a minute of an open stream"
# One person's working day: four spells of agent work, each of two minutes, after which the stream idles for ten.
DAY = {SOCKET: 5, SHARED: MINUTES, HOST: 4, SMALL: 40, LARGE: 4, STREAM: 4 * 12}

# Assumed, since only AWS can tell: the billed seconds of each function, and Lambda's own log lines.
SOCKET_SECONDS, FRONT_SECONDS, GIGABYTES, PLATFORM_LOG_BYTES = 0.03, 0.3, 0.5, 300
# Dollars, in us-east-1 on arm64.
MESSAGE, CONNECTED_MINUTE, REQUEST, GIGABYTE_SECOND = 1e-6, 0.25e-6, 0.2e-6, 0.0000133334
READ, WRITE, SECRET, LOG_BYTE = 0.125e-6, 0.625e-6, 5e-6, 0.5e-9
FIXED = 2 * 0.40 + 7 * 0.10 + 9 * 0.30 + 3.00  # secrets, alarms, metrics, dashboard

COLUMNS = {
    "request": "front requests",
    "invocation": "socket invocations",
    "post": "posts",
    "read": "reads",
    "write": "writes",
    "secret": "secret reads",
    "log": "log bytes",
}
PAGE = """<script src="%s/pagewire.js" data-connect data-key="%s"></script><script>
  document.modelContext.registerTool({ name: "text", description: "Text.", execute: ({ size }) => "x".repeat(size) });
</script>"""


class Meter:
    def __init__(self, relay):
        self.relay, self.counts = relay, {activity: Counter() for activity in DAY}
        answer = relay.cloud.table.answer

        def count_and_answer(headers, body):
            relay.cloud.operations["read" if headers["x-amz-target"].endswith("GetItem") else "write"] += 1
            return answer(headers, body)

        relay.cloud.table.answer = count_and_answer

    def _total(self):
        return self.relay.cloud.operations + Counter(log=sum(map(len, self.relay.log)))

    @asynccontextmanager
    async def counting(self, activity, *, times=1, requests=0):
        before = self._total()
        yield
        # For the last acknowledgements and log lines.
        await asyncio.sleep(1)
        spent = self._total() - before + Counter(request=requests)
        self.counts[activity].update({name: count / times for name, count in spent.items()})


async def count_operations():
    async with AsyncExitStack() as stack:
        relay = await stack.enter_async_context(faulty_relay(Faults(), fronts=1, sockets=1))
        browser = await stack.enter_async_context(await launch(await stack.enter_async_context(async_playwright())))
        address = stack.enter_context(serve_site()).add("/", PAGE % (relay.url, relay.key))
        meter, page = Meter(relay), await browser.new_page()
        async with meter.counting(SOCKET, requests=2):
            await page.goto(address)
            url = await page.evaluate("async () => (await (await Pagewire.connect()).share({ access: 'full' })).url")
        async with meter.counting(HOST, requests=3):
            host = await stack.enter_async_context(plain_host(url, "legacy"))
            await host.request("tools/list")
        for activity, size, times in ((SMALL, 100, 100), (LARGE, 100_000, 10)):
            async with meter.counting(activity, times=times, requests=times):
                for _ in range(times):
                    assert len(text_of(await host.call("text", size=size))) == size
        async with meter.counting(SHARED, times=2):
            await asyncio.sleep(119)
        async with host.stream():
            # A new stream is probed more often.
            await asyncio.sleep(40)
            async with meter.counting(STREAM, times=2):
                await asyncio.sleep(119)
        meter.counts[STREAM] -= meter.counts[SHARED]
        async with meter.counting(SOCKET):
            await page.close()
        return meter.counts


def daily(counts, day):
    total = Counter()
    for activity, times in day.items():
        total.update({name: count * times for name, count in counts[activity].items()})
    total["front seconds"] = total["request"] * FRONT_SECONDS + day[STREAM] * 60
    return total


def monthly(used, users):
    invocations = used["request"] + used["invocation"]
    seconds = used["front seconds"] + used["invocation"] * SOCKET_SECONDS
    parts = {
        "Lambda": invocations * REQUEST + seconds * GIGABYTES * GIGABYTE_SECOND,
        "API Gateway": (used["invocation"] + used["post"]) * MESSAGE + MINUTES * CONNECTED_MINUTE,
        "DynamoDB": used["read"] * READ + used["write"] * WRITE,
        "logs and secret reads": (used["log"] + invocations * PLATFORM_LOG_BYTES) * LOG_BYTE + used["secret"] * SECRET,
    }
    parts = {name: dollars * DAYS * users for name, dollars in parts.items()} | {"fixed": FIXED}
    return parts | {"**total**": sum(parts.values())}


def load(used, users):
    """The average while everyone is at work."""
    rate = users / (MINUTES * 60)
    return {
        "Lambda concurrency (1,000)": (used["front seconds"] + used["invocation"] * SOCKET_SECONDS) * rate,
        "API Gateway requests a second (10,000)": (used["invocation"] + used["post"]) * rate,
        "new connections a second (500)": DAY[SOCKET] * rate,
        "DynamoDB writes a second (40,000)": used["write"] * rate,
    }


def print_table(head, rows):
    for cells in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(cells) + " |")
    print()


def report(counts):
    rows = [[name, *(f"{round(counts[name][key], 1):g}" for key in COLUMNS), str(DAY[name])] for name in DAY]
    print_table(["activity", *COLUMNS.values(), "times a day"], rows)
    used, sizes = daily(counts, DAY), [f"{users:,} users" for users in SIZES]
    bills = [monthly(used, users) for users in SIZES]
    for bill, users in zip(bills, SIZES, strict=True):
        bill["total if hosts open no stream"] = monthly(daily(counts, DAY | {STREAM: 0}), users)["**total**"]
    dollars = [[name, *(f"${bill[name]:,.{2 if bill[name] < 100 else 0}f}" for bill in bills)] for name in bills[0]]
    print_table(["a month", *sizes], dollars)
    loads = [load(used, users) for users in SIZES]
    rows = [[name, *(f"{each[name]:,.{2 if each[name] < 10 else 0}f}" for each in loads)] for name in loads[0]]
    print_table(["quota (default)", *sizes], rows)


if __name__ == "__main__":
    report(asyncio.run(count_operations()))
