"""The `pagewire` command. Each subcommand is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import importlib
import sys

COMMANDS = {
    "demo": "start a relay, four sample apps and the shell",
    "relay": "run a relay on this machine",
    "shell": "open web apps in the shell",
    "chat": "serve Chat to the browsers of visitors who scanned a share's QR code",
    "extension": "set up the browser extension, which makes your own tabs the shell's",
    "signin": "sign this machine's programs in to a company's relay",
    "signout": "end that sign-in",
    "pair": "trade a six-character code for an MCP URL",
    "tools": "list the tools of a share",
    "call": "call a tool of a share",
    "adapter": "check an adapter, and say what its tools would request",
    "admin": "see people and shares, revoke, block, and set the policy of a relay with sign-in",
    "doctor": "try a relay end to end and say what is wrong",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="pagewire", description="Let MCP hosts use the web apps that you have open.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that none waits for another's libraries.
        if sys.argv[1:2] == [name]:
            module = importlib.import_module(f"pagewire_cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args()
    try:
        sys.exit(arguments.run(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
