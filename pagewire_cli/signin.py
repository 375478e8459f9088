"""`pagewire signin`: sign this machine's programs in to a relay that has an issuer."""

import argparse
import asyncio
import sys
from collections.abc import Coroutine
from typing import Any

import pagewire
from pagewire.network import Problem
from pagewire.wire.standing import Person
from pagewire_cli.network_advice import ADVICE
from pagewire_cli.pair import typed_relay
from pagewire_cli.terminal import one_line, show


def configure(parser: argparse.ArgumentParser) -> None:
    add_relay(parser)
    parser.add_argument("--paste", action="store_true", default=None, help="use a browser on another machine")


def run(arguments: argparse.Namespace) -> int:
    return report("signin", pagewire.sign_in(arguments.url, paste=arguments.paste, ca_file=arguments.ca_file), "in as")


def add_relay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", type=typed_relay, help="the relay's address")
    parser.add_argument(
        "--ca-file", metavar="FILE", help="certificate authorities to trust beside the system's (or $PAGEWIRE_CA_FILE)"
    )


def report(command: str, work: Coroutine[Any, Any, Person | None], done: str) -> int:
    try:
        person = asyncio.run(work)
    except (pagewire.SignInFailed, ValueError) as failure:
        show(f"pagewire {command}: {one_line(failure)}", sys.stderr)
        if isinstance(problem := failure.args[0], Problem) and problem.cause in ADVICE:
            show(ADVICE[problem.cause], sys.stderr)
        return 1
    show(f"Signed {done} {one_line(person)}." if person else "Nobody was signed in.")
    return 0
