"""A warm call on a relay with an issuer, against the same call on one without."""

import statistics
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from benchmarks.calls import latencies, throughput
from benchmarks.contenders import Contender
from benchmarks.processes import child, python
from benchmarks.report import compare, heading, p50
from tests.company.relay import relay_options, sign_in
from tests.support.oidc import CLIENT_SECRET, IdentityProvider, identity_provider
from tests.support.processes import printed

PAIRS, ROUNDS, CALLS = 3, 20, 200
"""Two processes of one program differ by a few per cent, so each pair of relays is started afresh."""


@asynccontextmanager
async def program_with(provider: IdentityProvider | None) -> AsyncIterator[Contender]:
    secret, options = f"PAGEWIRE_CLIENT_SECRET={CLIENT_SECRET}", relay_options(provider) if provider else []
    async with child("env", secret, *python("pagewire_cli", "relay", "--port", 0, *options)) as relay:
        address, credential = await printed(relay, "Relay"), ""
        if provider:
            await provider.allow_redirect(f"{address}/signin/callback")
            credential = (await sign_in(provider, address))["credential"]
        async with child(*python("benchmarks.signed_in", address, credential)) as app:
            yield Contender(await printed(app, "MCP"), address, relay.pid)


async def run() -> None:
    times: defaultdict[str, list[float]] = defaultdict(list)
    rates: defaultdict[str, list[float]] = defaultdict(list)
    async with identity_provider() as provider:
        for _ in range(PAIRS):
            async with AsyncExitStack() as stack:
                sides = {"on": provider, "off": None}
                apps = {side: await stack.enter_async_context(program_with(each)) for side, each in sides.items()}
                for app in apps.values():
                    await latencies(app, 100, CALLS)
                for number in range(ROUNDS):
                    for side in list(apps)[:: 1 if number % 2 else -1]:
                        times[side] += await latencies(apps[side], 100, CALLS)
                        rates[side].append(await throughput(apps[side], 2 * CALLS))
    heading("A warm call with identity on, against off", "measure", "on", "off", "ratio", "target", "holds")
    compare("100 B result, p50", p50(times["on"]), p50(times["off"]), "ms", at_most=1.05)
    on, off = (statistics.median(rates[side]) for side in ("on", "off"))
    compare("calls a second, 16 at once", on, off, "", at_least=0.95)
