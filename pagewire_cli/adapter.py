"""`pagewire adapter check`: find an adapter's mistakes, or say what it would request."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from mobile_shell.visible import legible
from pagewire.adapters import MAX_BYTES, Adapter, AdapterError, describe, describe_access, doubts, load
from pagewire_cli.terminal import one_line, show


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    check = actions.add_parser("check", help="list its mistakes, or say in words what each tool would request")
    check.add_argument("file", metavar="FILE", type=Path)


def run(arguments: argparse.Namespace) -> int:
    try:
        with arguments.file.open("rb") as file:
            adapter = load(file.read(MAX_BYTES + 1))
    except OSError as error:
        show(f"pagewire adapter: {arguments.file}: {error.strerror}", sys.stderr)
        return 2
    except AdapterError as error:
        for mistake in error.mistakes:
            show(_plain(f"{arguments.file}: {mistake.text}"), sys.stderr)
        return 1
    warnings = doubts(adapter)
    show("\n".join(_lines(adapter, len(warnings))))
    for warning in warnings:
        show(_plain(f"{arguments.file}: warning: {warning.text}"), sys.stderr)
    return 0


def _plain(text: str) -> str:
    """A reviewer must see all that the adapter holds, and no line that it forged."""
    return one_line(legible(text))


def _lines(adapter: Adapter, warnings: int) -> Iterator[str]:
    tools = describe(adapter)
    writing = sum(not tool.only_reads for tool in tools)
    verdict = f"can be used, but see the warnings below ({warnings})" if warnings else "has no mistakes"
    yield f"{_plain(adapter['name'])} {verdict}. Tools: {len(tools)}, of which {writing} can change data."
    yield from map(_plain, describe_access(adapter))
    for tool in tools:
        yield f"\n{tool.name} ({'only reads' if tool.only_reads else 'can change data'})"
        yield f"  Says: {_plain(tool.description)}"
        if tool.arguments:
            yield f"  Takes: {', '.join(tool.arguments)}"
        yield from (f"  {number}. {_plain(step)}" for number, step in enumerate(tool.steps, 1))
