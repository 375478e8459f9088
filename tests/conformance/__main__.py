"""Scores our fixtures, in Chromium and in Python behind a local relay, with the official MCP conformance suite."""

import argparse
import asyncio
import sys
import warnings
from contextlib import AsyncExitStack
from typing import get_args

from playwright.async_api import async_playwright

from pagewire.transport import TransportName
from tests.conformance.apps import PAGE_KINDS, fixture_app
from tests.conformance.suite import REVISIONS, score
from tests.faults.stack import faulty_relay
from tests.https.networks import without_sockets
from tests.support.browser import launch
from tests.support.processes import relay_process

USUAL = ["2.x-serve", "python", "1.x-object", "shell-tab"]


async def main(kinds, revisions, faults, transport):
    passed = True
    async with AsyncExitStack() as stack:
        if faults:
            stack_of_lambdas = await stack.enter_async_context(faulty_relay())
            relay, key = stack_of_lambdas.url, stack_of_lambdas.key
        else:
            relay, key = await stack.enter_async_context(relay_process(stderr=asyncio.subprocess.DEVNULL)), None
        direct = relay
        if transport != "websocket":
            relay = await stack.enter_async_context(without_sockets(direct, transport))
        browser = await stack.enter_async_context(await launch(await stack.enter_async_context(async_playwright())))
        for kind in kinds:
            async with fixture_app(kind, relay, browser, key) as url:
                for revision in revisions:
                    result = await score(kind, url.replace(relay, direct), revision)
                    passed &= result.as_expected
                    print(result, flush=True)
                    for scenario, why in result.failures.items():
                        print(f"  {scenario}: {why}", file=sys.stderr)
    return passed


parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
kinds = [*PAGE_KINDS, "python", "shell-tab"]
parser.add_argument("--kind", action="append", choices=kinds, help=f"default: {', '.join(USUAL)}")
parser.add_argument("--revision", action="append", choices=REVISIONS, help="default: both")
parser.add_argument("--faults", action="store_true", help="on the boto3 path, with messages reordered and repeated")
parser.add_argument(
    "--transport", choices=get_args(TransportName), default="websocket", help="for the others, apps are behind nginx"
)
options = parser.parse_args()
warnings.filterwarnings("ignore", "The logging capability is deprecated")
sys.exit(not asyncio.run(main(options.kind or USUAL, options.revision or REVISIONS, options.faults, options.transport)))
