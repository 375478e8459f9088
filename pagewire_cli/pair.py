"""`pagewire pair`: trade a six-character code for an MCP URL."""

import argparse
import asyncio
import re
import sys

from pagewire.pairing import PairingFailed, redeem
from relay_lambda.origins import ANY_PORT, LOOPBACK_HOST


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="+", metavar="CODE", help="as the app shows it; case and dashes do not matter")
    parser.add_argument("--relay", required=True, metavar="URL", help="the address that the app shows with the code")


def run(arguments: argparse.Namespace) -> int:
    """Only the URL goes to standard output, so that `$(pagewire pair …)` can be handed to a host."""
    try:
        print(asyncio.run(redeem(typed_relay(arguments.relay), " ".join(arguments.code), _show_check)))
    except PairingFailed as failure:
        print(f"pagewire pair: {_printable(str(failure))}", file=sys.stderr)
        return 1
    return 0


def typed_relay(typed: str) -> str:
    """People are shown the address of the pairing page or of `/me/mcp`, and type that, often without its scheme."""
    address = typed.strip().rstrip("/").removesuffix("/pair").removesuffix("/me/mcp")
    if "://" in address:
        return address
    return f"http://{address}" if re.fullmatch(LOOPBACK_HOST + ANY_PORT, address) else f"https://{address}"


def _show_check(check: str) -> None:
    print(f"Check number: {_printable(check)}", file=sys.stderr)
    print("Waiting for the app's user to confirm. They should see the same number.", file=sys.stderr)


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
