"""The three-app trip through the shell, beside an agent that drives the same apps' screens."""

import json
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.chromium import PROGRAM
from benchmarks.client import Connection, connections
from benchmarks.contenders import relay, workspace
from benchmarks.processes import MODULES, child, free_port, listening
from benchmarks.report import compare, compared, figure, row
from pagewire.wire.jsonrpc import dumps
from pagewire_cli.demo.apps import SampleApps, sample_apps
from tests.support.browser import LOOPBACK_ONLY

ROUNDS = 5
DAYS = {"start": "2030-03-05", "end": "2030-03-07"}
FORMS = [
    ("trips__request_trip", {"destination": "Shenzhen", **DAYS, "purpose": "Supplier audit"}),
    ("away__set_notice", {**DAYS, "message": "At a supplier audit in Shenzhen."}),
    ("calendar__add_event", {"title": "Supplier audit", **DAYS}),
]

Step = tuple[str, dict[str, Any]]


class Cost(NamedTuple):
    milliseconds: float
    result_bytes: float


def on_screen() -> list[Step]:
    """Three calls an app, by selectors known beforehand. A real agent would also have to read each page."""
    steps: list[Step] = []
    for index, (_, values) in enumerate(FORMS):
        fields = [{"name": n, "type": "textbox", "target": f"form [name={n}]", "value": v} for n, v in values.items()]
        steps += [
            ("browser_tabs", {"action": "select", "index": index}),
            ("browser_fill_form", {"fields": fields}),
            ("browser_click", {"element": "Submit", "target": "form button.primary"}),
        ]
    return steps


async def book(host: Connection, steps: list[Step], apps: SampleApps) -> Cost:
    for app in apps:
        app.records.clear()
    seconds = size = 0.0
    for tool, arguments in steps:
        size += len(dumps(await host.request("tools/call", name=tool, arguments=arguments)))
        seconds += host.elapsed
    for app, (_, values) in zip(apps, FORMS, strict=True):
        if [values.items() <= record.items() for record in app.records] != [True]:
            raise AssertionError(f"{app.name} holds {app.records}")
    return Cost(seconds * 1000, size)


@asynccontextmanager
async def screen_driver(apps: SampleApps, *flags: str) -> AsyncIterator[Connection]:
    port = free_port()
    launch = {"executablePath": PROGRAM, "args": LOOPBACK_ONLY, "chromiumSandbox": False}
    with TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
        address = ("--host", "127.0.0.1", "--port", port, "--allowed-hosts", f"127.0.0.1:{port}")
        # Without --no-webmcp it would offer the pages' own tools, which is not driving the screen.
        options = ("--config", config, "--headless", "--isolated", "--no-webmcp", *address, *flags)
        # The timing client answers no pings.
        async with child(
            "env", "PLAYWRIGHT_MCP_PING_TIMEOUT_MS=0", "node", MODULES / "@playwright/mcp/cli.js", *options
        ):
            await listening(port)
            async with connections(f"http://127.0.0.1:{port}/mcp") as [host]:
                first, *others = apps
                await host.call("browser_navigate", url=first.url)
                for app in others:
                    await host.call("browser_tabs", action="new", url=app.url)
                yield host


async def run() -> None:
    origin = f"http://127.0.0.1:{free_port()}"
    async with relay() as (address, _), sample_apps(relay=address) as apps:
        apps.shell = origin
        async with (
            workspace(address, origin, {app.name: f"{app.url}/" for app in apps}) as shell,
            screen_driver(apps) as theirs,
            screen_driver(apps, "--timeout-settle", "0") as hurried,
        ):
            costs: list[list[Cost]] = []
            for _ in range(ROUNDS + 1):
                async with connections(shell.url) as [ours]:
                    definitions = [len(dumps((await host.request("tools/list"))["tools"])) for host in (ours, theirs)]
                    costs.append([await book(ours, FORMS, apps)])
                costs[-1] += [await book(host, on_screen(), apps) for host in (theirs, hurried)]

    mine, default, unwaiting = (
        Cost(*map(statistics.median, zip(*rounds, strict=True))) for rounds in zip(*costs[1:], strict=True)
    )
    compared(f"The three-app trip: {len(FORMS)} calls, against {len(on_screen())} of @playwright/mcp")
    compare("time", mine.milliseconds, default.milliseconds, "ms", at_most=1 / 50)
    compare("results", mine.result_bytes, default.result_bytes, "B", at_most=1 / 10)
    compare("tool definitions", definitions[0], definitions[1], "B", at_most=1 / 4)
    ratio = f"{mine.milliseconds / unwaiting.milliseconds:.3g}"
    row("time, with its fixed waiting off", *(figure(c.milliseconds, "ms") for c in (mine, unwaiting)), ratio, "", "")
