"""`pagewire demo`: a relay, three sample apps and the shell."""

import argparse
import asyncio

from pagewire_cli.demo.errors import WalkthroughFailed


def configure(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--no-browser", action="store_true", help="print the shell's address, and open no browser")
    where.add_argument("--headless", action="store_true", help="run the walkthrough in a headless Chromium, then exit")
    parser.add_argument("--walkthrough", action="store_true", help="have a script book a trip across the three apps")


def run(arguments: argparse.Namespace) -> int:
    # Imported here, so that those who want only the sample apps do not load the shell.
    from pagewire_cli.demo.show import show, show_headless

    try:
        if arguments.headless:
            asyncio.run(show_headless())
        else:
            asyncio.run(show(open_browser=not arguments.no_browser, walkthrough=arguments.walkthrough))
    except WalkthroughFailed as failure:
        raise SystemExit(f"pagewire demo: {failure}") from None
    except asyncio.CancelledError:
        # A headless run that was cut short has shown nothing.
        return 143 if arguments.headless else 0
    return 0
