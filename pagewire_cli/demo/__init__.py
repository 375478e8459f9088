"""`pagewire demo`: a relay, four sample apps and the shell."""

import argparse
import asyncio

from pagewire_cli import chat_model
from pagewire_cli.demo.errors import WalkthroughFailed
from pagewire_cli.demo.phone import ChatOptions, own_address


def configure(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--window", action="store_true", help="use the shell's own window, which needs the extra `desktop`"
    )
    where.add_argument("--extension", action="store_true", help="use your own tabs, after `pagewire extension`")
    where.add_argument("--browser", action="store_true", help="use one browser tab, even if a window is possible")
    where.add_argument("--no-browser", action="store_true", help="print the shell's address, and open no browser")
    where.add_argument("--headless", action="store_true", help="run the walkthrough in a headless Chromium, then exit")
    parser.add_argument("--walkthrough", action="store_true", help="have a script book a trip across three of the apps")
    phones = "serve the relay and Chat at this address of the computer, for a phone on the same network"
    parser.add_argument("--host", type=own_address, metavar="ADDRESS", help=phones)
    chat_model.configure(parser, required=False)


def run(arguments: argparse.Namespace) -> int:
    # Imported here, so that those who want only the sample apps do not load the shell.
    from mobile_shell import launch
    from pagewire_cli.demo.show import Launch, show, show_headless

    try:
        endpoint = chat_model.endpoint(arguments)
    except ValueError as mistake:
        raise SystemExit(f"pagewire demo: {mistake}") from None
    chat = ChatOptions(arguments.host or "127.0.0.1", endpoint) if arguments.host or endpoint else None
    if chat and arguments.headless:
        raise SystemExit("pagewire demo: --headless ends by itself, so it has no chat. Leave out --host and --model.")

    in_tab = arguments.browser or arguments.no_browser
    where: Launch = launch.in_browser
    if arguments.extension:
        where = launch.in_extension
    elif launch.has_window() and not in_tab:
        where = launch.in_window
    elif arguments.window:
        raise SystemExit("pagewire demo: a window needs a display, and Pagewire installed with the extra `desktop`.")

    try:
        if arguments.headless:
            asyncio.run(show_headless())
        else:
            asyncio.run(
                show(where, open_browser=not arguments.no_browser, walkthrough=arguments.walkthrough, chat=chat)
            )
    except WalkthroughFailed as failure:
        raise SystemExit(f"pagewire demo: {failure}") from None
    except asyncio.CancelledError:
        # A headless run that was cut short has shown nothing.
        return 143 if arguments.headless else 0
    return 0
