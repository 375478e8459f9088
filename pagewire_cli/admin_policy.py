"""`pagewire admin policy`: its options, and the policy in words."""

import argparse
import json
import re
from pathlib import Path

from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import FIELDS, LEVELS, Policy
from pagewire_cli.admin_client import AdminClient, AdminFailed
from pagewire_cli.terminal import one_line, show, show_json

_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no option it shows the policy. A rule that is not named stays as it is."
    rules = parser.add_argument_group("rules", argument_default=argparse.SUPPRESS)
    rules.add_argument("--access", type=str.lower, choices=LEVELS, help="the highest level")
    rules.add_argument("--life", type=_life, help="the longest life of a share, such as 30m, 8h or 7d, or none")
    tools = "with commas between them, where * stands for any text, or none. They replace the present list"
    rules.add_argument("--deny", type=_tools, action="extend", metavar="TOOLS", help=f"tools that never run, {tools}")
    rules.add_argument("--ask", type=_tools, action="extend", metavar="TOOLS", help="tools that ask before each call")
    rules.add_argument("--page-tools", dest="pageTools", action=argparse.BooleanOptionalAction)
    rules.add_argument("--teaching", action=argparse.BooleanOptionalAction)
    rules.add_argument("--endpoints", type=_list, action="extend", metavar="URLS", help="chat's models, any or none")
    rules.add_argument("--by", metavar="NAME", help="who decided, as people's screens name them")
    parser.add_argument("--file", type=Path, help="replace the whole policy with this JSON, as --json prints it")


async def run(client: AdminClient, arguments: argparse.Namespace) -> None:
    changes = {key: value for key, value in vars(arguments).items() if key in FIELDS}
    if changes.get("endpoints") == ["any"]:
        changes["endpoints"] = None
    policy = await client.ask("policy")
    if saving := changes or arguments.file:
        base = _read(arguments.file) if arguments.file else policy
        policy = await client.ask("policy", base | changes | {"rev": policy["rev"]})
    if arguments.json:
        return show_json(policy)
    for title, value in _described(Policy.read(policy)).items():
        show(f"{title:<16}{one_line(value)}")
    if saving:
        show("Saved. It holds everywhere within 30 seconds.")
    return None


def _described(policy: Policy) -> dict[str, str]:
    return {
        "Highest access": policy.access,
        "Longest life": _duration(policy.life) if policy.life else "no limit",
        "Denied tools": ", ".join(policy.deny or ["none"]),
        "Always ask": ", ".join(policy.ask or ["none"]),
        "Page tools": "allowed" if policy.page_tools else "not allowed",
        "Teaching": "allowed" if policy.teaching else "not allowed",
        "Chat's models": "any" if policy.endpoints is None else ", ".join(policy.endpoints or ["none"]),
        "Decided by": policy.by or "not named",
    }


def _read(path: Path) -> Message:
    try:
        # As bytes, so that JSON finds the encoding that PowerShell chose.
        policy = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise AdminFailed(f"{path} is not JSON: {error}") from None
    if not isinstance(policy, dict):
        raise AdminFailed(f"{path} must hold a JSON object.")
    return policy


def _list(text: str) -> list[str]:
    return [] if text.strip().lower() == "none" else re.findall(r"[^\s,;，、；]+", text)


def _tools(text: str) -> list[str]:
    if re.search(r"[\^$|\\\[\]()?]|\.\+|[_-]\.\*", text):
        raise argparse.ArgumentTypeError("this looks like a regular expression, and only * is special, as in delete_*")
    return _list(text)


def _life(text: str) -> int | None:
    if (text := text.strip().lower()) == "none":
        return None
    if found := re.fullmatch(r"([0-9]{1,30}(?:\.[0-9]+)?) *([a-z]+)", text):
        for unit, seconds in _UNITS.items():
            if found[2] in (unit, unit[0], unit[:-1], unit[:3], f"{unit[:3]}s"):
                return round(float(found[1]) * seconds)
    raise argparse.ArgumentTypeError("write one number with its unit, such as 90m, 8h or 7d, or none")


def _duration(life: int) -> str:
    count, unit = next((life // seconds, unit) for unit, seconds in _UNITS.items() if not life % seconds)
    return f"{count} {unit if count > 1 else unit[:-1]}"
