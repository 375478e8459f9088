"""`pagewire call`: call one tool of a share."""

import argparse
import json
import sys

from pagewire.wire.exact import parse, stringify
from pagewire.wire.jsonrpc import Message, member
from pagewire_cli.share import EXIT_CODES, Share, fate_in, share_url, with_share
from pagewire_cli.terminal import one_line, show, show_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", type=share_url, help="the share's MCP address")
    parser.add_argument("tool", metavar="TOOL")
    parser.add_argument(
        "input", metavar="JSON", nargs="?", default="{}", type=_input, help="the arguments, or - for standard input"
    )
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    parser.epilog = "Exit codes: 0 done, 1 the app refused, 2 bad usage, 3 the call did not run, 4 it may have run."


def run(arguments: argparse.Namespace) -> int:
    async def work(share: Share) -> int:
        result = await share.request("tools/call", {"name": arguments.tool, "arguments": arguments.input})
        failed = result.get("isError") is True
        if arguments.json:
            show_json(result)
        else:
            show(_text(result), sys.stderr if failed else sys.stdout)
        return EXIT_CODES[fate_in({"result": result})] if failed else 0

    return with_share("call", arguments.url, work)


def _input(text: str) -> Message:
    try:
        if text == "-":
            data = sys.stdin.buffer.read()
            text = data.decode(json.detect_encoding(data))
        # A byte that is no character would reach the app as something else.
        text.encode()
        value = parse(text)
    except UnicodeError:
        raise argparse.ArgumentTypeError("it is not Unicode text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        advice = "If your shell removes quotes, give - and pipe it in"
        raise argparse.ArgumentTypeError(f"it is not JSON: {one_line(error)[:200]}. {advice}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('it must be an object, such as {"name": "Ann"}')
    return value


def _text(result: Message) -> str:
    blocks = [_block(block) for block in result.get("content") or [] if isinstance(block, dict)]
    return "\n".join(blocks) if blocks or "structuredContent" not in result else stringify(result["structuredContent"])


def _block(block: Message) -> str:
    part = member(block, "resource") or block
    if isinstance(text := part.get("text"), str):
        return text
    if block.get("type") == "resource_link":
        return one_line(block.get("uri"))
    return one_line(f"[{part.get('mimeType') or block.get('type')}: --json prints its bytes as base64]")
