"""`pagewire tools`: list a share's tools."""

import argparse

from pagewire.wire.exact import stringify
from pagewire.wire.jsonrpc import Message, member
from pagewire_cli.share import RequestFailed, Share, share_url, with_share
from pagewire_cli.terminal import one_line, show, show_json

MAX_PAGES = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", type=share_url, help="the share's MCP address")
    parser.add_argument("--json", action="store_true", help="print the definitions as JSON")


def run(arguments: argparse.Namespace) -> int:
    async def work(share: Share) -> int:
        tools = await _list(share)
        if arguments.json:
            show_json(tools)
        else:
            show("\n\n".join(map(_described, tools)) or "This share has no tools.")
        return 0

    return with_share("tools", arguments.url, work)


async def _list(share: Share) -> list[Message]:
    tools: list[Message] = []
    params: Message = {}
    for _ in range(MAX_PAGES):
        page = await share.request("tools/list", params)
        tools += [tool for tool in page.get("tools") or [] if isinstance(tool, dict)]
        if not page.get("nextCursor"):
            return tools
        params = {"cursor": page["nextCursor"]}
    raise RequestFailed(f"The list of tools has more than {MAX_PAGES} pages.")


def _described(tool: Message) -> str:
    schema = member(tool, "inputSchema")
    fields, required = member(schema, "properties"), schema.get("required") or []
    access = "only reads" if member(tool, "annotations").get("readOnlyHint") is True else "may write"
    lines = [one_line(tool.get("description") or "")]
    lines += [_argument(name, member(fields, name), name in required) for name in fields]
    return "\n  ".join([f"{one_line(tool.get('name'))} ({access})", *filter(None, lines)])


def _argument(name: str, schema: Message, is_required: bool) -> str:
    notes = [_kind(schema)]
    if "default" in schema:
        notes.append(f"default {stringify(schema['default'])}")
    elif not is_required:
        notes.append("optional")
    about = schema.get("description")
    return one_line(f"- {name} ({', '.join(notes)}){f': {about}' if about else ''}")


def _kind(schema: Message) -> str:
    if schema.get("type") == "array" and (items := member(schema, "items")):
        return f"list of {_kind(items)}"
    kinds = schema.get("enum") or schema.get("format") or schema.get("type") or "any"
    return " | ".join(map(str, kinds)) if isinstance(kinds, list) else str(kinds)
