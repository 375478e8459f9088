"""`pagewire signout`: end the sign-in that `pagewire signin` made."""

import argparse

import pagewire
from pagewire_cli.signin import add_relay, report


def configure(parser: argparse.ArgumentParser) -> None:
    add_relay(parser)


def run(arguments: argparse.Namespace) -> int:
    return report("signout", pagewire.sign_out(arguments.url, ca_file=arguments.ca_file), "out")
