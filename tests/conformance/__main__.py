"""Scores our fixtures, in Chromium and in Python behind a local relay, with the official MCP conformance suite."""

import argparse
import asyncio
import sys
import warnings

from playwright.async_api import async_playwright

from tests.conformance.apps import PAGE_KINDS, fixture_app
from tests.conformance.suite import REVISIONS, score
from tests.support.browser import launch
from tests.support.processes import relay_process

USUAL = ["2.x-serve", "python", "1.x-object"]


async def main(kinds, revisions):
    passed = True
    async with (
        relay_process(stderr=asyncio.subprocess.DEVNULL) as relay,
        async_playwright() as playwright,
        await launch(playwright) as browser,
    ):
        for kind in kinds:
            async with fixture_app(kind, relay, browser) as url:
                for revision in revisions:
                    result = await score(kind, url, revision)
                    passed &= result.as_expected
                    print(result, flush=True)
                    for scenario, why in result.failures.items():
                        print(f"  {scenario}: {why}", file=sys.stderr)
    return passed


parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
parser.add_argument("--kind", action="append", choices=[*PAGE_KINDS, "python"], help=f"default: {', '.join(USUAL)}")
parser.add_argument("--revision", action="append", choices=REVISIONS, help="default: both")
options = parser.parse_args()
warnings.filterwarnings("ignore", "The logging capability is deprecated")
sys.exit(not asyncio.run(main(options.kind or USUAL, options.revision or REVISIONS)))
