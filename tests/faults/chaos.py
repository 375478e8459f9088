"""Counted writes to a page and a Python app, while everything between them and their hosts goes wrong.

The seed fixes the odds' dice and the order of the upsets. Scheduling is the machine's, so no two runs are the same.
"""

import argparse
import asyncio
import contextlib
import json
import logging
import random
import sys
import time
from collections import Counter
from typing import get_args
from urllib.parse import urlsplit

import httpx2
from mcp.server.mcpserver import Context, MCPServer
from playwright.async_api import async_playwright

import pagewire
from pagewire.timeouts import Timeouts
from pagewire.transport import TransportName
from pagewire.wire.failures import FATE_KEY, marks_of
from relay_lambda.front.pages import STATIC
from tests.faults.cloud import DEAD_PEER, Faults
from tests.faults.ledger import Ledger, Write
from tests.faults.machine import OneMachine
from tests.faults.slow_link import SlowLink
from tests.faults.stack import Stack, faulty_relay
from tests.https.networks import without_sockets
from tests.support.browser import launch
from tests.support.host import ERAS, eventually, messages_in, plain_host, text_of
from tests.support.site import serve_site

STORM = Faults(
    delay=0.3,
    stray=0.003,
    duplicate=0.05,
    drop=0.02,
    throttle=0.02,
    unsure=0.01,
    lost_disconnect=0.3,
    late_disconnect=0.5,
    dead_peer=0.5,
    hidden_disconnect=0.7,
    idle=3,
    lifetime=20,
)
# An emptied table heals when an app next says hello, which here is at most one `lifetime` away.
TIMEOUTS = "keep_alive=2,grace=60"
RELAYS = {"lambdas": Stack, "one-machine": OneMachine}
HOSTS_PER_APP = 8
HUNG = 120
OUTAGE = 36
"""Longer than a front waits."""

PAGE = """
document.modelContext.registerTool({
  name: "write",
  description: "Counts a write, where a reload cannot lose it.",
  async execute({ note, filler, wait }) {
    sessionStorage.setItem(`ran ${note}`, Number(sessionStorage.getItem(`ran ${note}`)) + 1);
    sessionStorage.setItem(`started ${note}`, Date.now() / 1000);
    if (wait) await new Promise((done) => setTimeout(done, wait * 1000));
    return note + filler;
  },
});
"""


def python_server(ledger):
    server = MCPServer("chaos")

    @server.tool(structured_output=False)
    async def write(note: str, filler: str, wait: float, context: Context) -> str:
        ledger.ran[note] += 1
        ledger.started[note] = time.time()
        await context.report_progress(1, message=note)
        await asyncio.sleep(wait)
        return note + filler

    return server


class Chaos:
    def __init__(self, stack, link, page, writes, seed):
        self.link = link
        self.stack, self.page, self.writes, self.random = stack, page, writes, random.Random(seed)
        self.ledger = Ledger()

    async def keep_writing(self, host, app):
        while len(self.ledger.writes) < self.writes:
            write = Write(f"{app}-{len(self.ledger.writes)}", app, time.time())
            self.ledger.writes.append(write)
            await self._write(host, write)
            write.ended = time.time()

    async def _write(self, host, write):
        dice = self.random.random
        filler = "é出x" * (20_000 if dice() < 0.02 else 1)
        abandons = dice() < 0.01
        arguments = {"note": write.note, "filler": filler, "wait": 0.5 if abandons or dice() < 0.02 else 0}
        # Every host counts its ids from 1 and uses the same progress token.
        request = host.body("tools/call", {"name": "write", "arguments": arguments, "_meta": {"progressToken": 1}})
        try:
            async with asyncio.timeout(0.2 if abandons else HUNG):
                response = await host.send(request)
        except (TimeoutError, httpx2.TimeoutException):
            write.told = "abandoned" if abandons else "hung"
            return
        except httpx2.TransportError as trouble:
            write.told, write.detail = "cut off", repr(trouble)
            return
        write.told, write.detail = "unclear", f"{response.status_code} {response.text[:300]}"
        *earlier, answer = messages_in(response) or [{}]
        notes = {message["params"]["message"] for message in earlier if message["method"] == "notifications/progress"}
        write.misdelivered = bool(notes - {write.note}) or answer.get("id", request["id"]) != request["id"]
        if "result" not in answer:
            return
        text = text_of(answer["result"])
        if answer["result"].get("isError"):
            write.told = marks_of(answer).get(FATE_KEY, "unclear")
        else:
            write.told = "succeeded"
            write.misdelivered |= text != write.note + filler

    async def keep_upsetting(self):
        often, sometimes = max(2, self.writes // 250), max(1, self.writes // 1000)
        plan = ["reload", "freeze"] * often + ["kill", "slow", "stall"] * sometimes + ["restart", "empty"]
        plan += ["outage"] * max(1, self.writes // 5000)
        self.random.shuffle(plan)
        for step, name in enumerate(plan, 1):
            await eventually(
                lambda step=step: len(self.ledger.writes) >= self.writes * step / (len(plan) + 1), 2 * HUNG
            )
            began = time.time()
            await getattr(self, name)()
            self.ledger.upsets.append((name, began, time.time()))
            print(f"{len(self.ledger.writes):6} writes: {name}, {time.time() - began:.1f} s", file=sys.stderr)

    async def reload(self):
        await self.page.reload()
        # Until the relay has the new load, a front may still post to the old one.
        await eventually(
            lambda: self.page.evaluate("Pagewire.connect().then(({ state }) => state === 'connected')"), 90
        )
        # And a post that the old socket accepts after its death cannot be told from one that ran.
        await asyncio.sleep(DEAD_PEER)

    async def freeze(self):
        with self.stack.frozen(self.random.choice(list(self.stack.fronts))):
            await asyncio.sleep(self.random.uniform(0.2, 1.5 * STORM.idle))

    @contextlib.contextmanager
    def _slowed(self):
        self.link.make_slow()
        try:
            yield
        finally:
            self.link.make_fast()

    async def slow(self):
        with self._slowed():
            await asyncio.sleep(self.random.uniform(3, 6))

    async def stall(self):
        """Longer than a lease, so that the requests in the queue arrive too late to start unasked."""
        with self._slowed():
            self.link.stall(seconds := self.random.uniform(2, 5))
            await asyncio.sleep(seconds + 1)

    async def outage(self):
        """Nothing reaches the Python app, and the page stands still with requests in its queue."""
        debugger = await self.page.context.new_cdp_session(self.page)
        await debugger.send("Debugger.enable")
        await debugger.send("Debugger.pause")
        await asyncio.sleep(0.5)
        self.link.stall(OUTAGE)
        await asyncio.sleep(OUTAGE)
        await debugger.detach()
        # Until the apps are back, the fronts know them to be long gone.
        writes, mark = self.ledger.writes, len(self.ledger.writes)
        await eventually(
            lambda: (
                len(writes) >= self.writes or len({each.app for each in writes[mark:] if each.told == "succeeded"}) == 2
            ),
            90,
        )

    async def kill(self):
        await self.stack.replace_front()

    async def restart(self):
        await self.stack.stop()
        await self.stack.start(fronts=3, sockets=2)

    async def empty(self):
        began = time.time()
        await self.stack.lose_store()
        self.ledger.upsets.append(("kill", began, time.time()))


async def run(browser, writes, seed, transport="websocket", kind="lambdas"):
    """Returns the ledger, and how often each of the transport's faults struck."""
    async with contextlib.AsyncExitStack() as open_things:
        enter = open_things.enter_async_context
        stack = await enter(faulty_relay(STORM, seed=seed, fronts=3, timeouts=TIMEOUTS, kind=RELAYS[kind]))
        site = open_things.enter_context(serve_site())
        if transport == "websocket":
            link = await enter(SlowLink(stack.socket_port))
            health = {"socket": f"ws://127.0.0.1:{link.port}/live"}
        else:
            link = await enter(SlowLink(urlsplit(await enter(without_sockets(stack.url, transport))).port))
            health = {"socket": f"ws://127.0.0.1:{link.port}/socket", "link": f"{link.url}/link", "originAllowed": True}
        # The apps find their way through the site, so that the link carries none of the fronts' sockets.
        relay = site.add("/health", json.dumps(health)).removesuffix("/health")
        # From the site, so that the page can reload while the relay is down.
        for name in ("pagewire.js", "pagewire-https.js"):
            site.add(f"/{name}", (STATIC / name).read_text())
        tag = f'<script src="/pagewire.js" data-connect data-relay="{relay}" data-key="{stack.key}"></script>'
        page = await (await enter(await browser.new_context())).new_page()
        await page.goto(site.add("/", f"<!doctype html>{tag}<script>{PAGE}</script>"))
        chaos = Chaos(stack, link, page, writes, seed)
        timeouts = Timeouts(heartbeat=15, relay=60)
        program = await enter(pagewire.connect(python_server(chaos.ledger), relay, stack.key, timeouts=timeouts))
        urls = {
            "page": await page.evaluate(
                "Pagewire.connect().then(async (s) => (await s.share({ access: 'full' })).url)"
            ),
            "python": (await program.share(access="full")).url,
        }
        used = {program.transport, await page.evaluate("Pagewire.connect().then(({ transport }) => transport)")}
        assert transport in used, f"the apps use {used}"
        hosts = [(app, ERAS[number % 2]) for app in urls for number in range(HOSTS_PER_APP)]
        ready = await asyncio.gather(
            *(enter(plain_host(urls[app].replace(relay, stack.url), era)) for app, era in hosts)
        )
        async with asyncio.TaskGroup() as group:
            group.create_task(chaos.keep_upsetting())
            for host, (app, _) in zip(ready, hosts, strict=True):
                group.create_task(chaos.keep_writing(host, app))

        # A frame that is still astray could yet run a write.
        await asyncio.sleep(100 * STORM.longest_delay)
        for name, value in await page.evaluate("Object.entries(sessionStorage)"):
            kind, _, note = name.partition(" ")
            if kind in ("ran", "started"):
                getattr(chaos.ledger, kind)[note] = float(value)
        assert not [line for line in stack.log if "Traceback" in line], "".join(stack.log[-200:])
        return chaos.ledger, +stack.cloud.done


async def main():
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--writes", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--transport", choices=get_args(TransportName), default="websocket")
    parser.add_argument("--relay", choices=RELAYS, default="lambdas")
    arguments = parser.parse_args()
    logging.disable(logging.INFO)
    began = time.time()
    async with async_playwright() as playwright, await launch(playwright) as browser:
        ledger, struck = await run(browser, arguments.writes, arguments.seed, arguments.transport, arguments.relay)

    def totals(counts):
        return ", ".join(f"{name} {times:,}" for name, times in counts.most_common())

    print(f"{len(ledger.writes):,} writes in {time.time() - began:.0f} s, seed {arguments.seed}, {arguments.transport}")
    print("Transport faults:", totals(struck) or "none")
    print("Upsets:", totals(Counter(name for name, *_ in ledger.upsets)))
    for app in ("page", "python"):
        print(f"Told by the {app} app:", totals(Counter(write.told for write in ledger.writes if write.app == app)))
    breaches = ledger.breaches()
    for name, culprits in breaches.items():
        print(f"{name}: {len(culprits)}", *(f"\n  {write}" for write in culprits[:5]))
    return any(breaches.values())


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
