"""The three-app trip through the shell, beside an agent that drives the same apps' screens."""

import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from benchmarks.client import Connection, connections
from benchmarks.contenders import relay, screen_driver, workspace
from benchmarks.processes import free_port
from benchmarks.report import compare, compared, figure, row
from pagewire.wire.jsonrpc import dumps
from pagewire_cli.demo.apps import SampleApps, sample_apps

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


async def cost_of(host: Connection, steps: list[Step]) -> Cost:
    seconds = size = 0.0
    for tool, arguments in steps:
        size += len(dumps(await host.request("tools/call", name=tool, arguments=arguments)))
        seconds += host.elapsed
    return Cost(seconds * 1000, size)


def medians(rounds: list[list[Cost]]) -> list[Cost]:
    """Each contender's, from rounds that have one cost for each."""
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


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
    cost = await cost_of(host, steps)
    for app, (_, values) in zip(apps, FORMS, strict=True):
        if [values.items() <= record.items() for record in app.records] != [True]:
            raise AssertionError(f"{app.name} holds {app.records}")
    return cost


@asynccontextmanager
async def on_each(apps: SampleApps, *flags: str) -> AsyncIterator[Connection]:
    async with screen_driver(*flags) as host:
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
            on_each(apps) as theirs,
            on_each(apps, "--timeout-settle", "0") as hurried,
        ):
            costs: list[list[Cost]] = []
            for _ in range(ROUNDS + 1):
                async with connections(shell.url) as [ours]:
                    definitions = [len(dumps((await host.request("tools/list"))["tools"])) for host in (ours, theirs)]
                    costs.append([await book(ours, FORMS, apps)])
                costs[-1] += [await book(host, on_screen(), apps) for host in (theirs, hurried)]

    mine, default, unwaiting = medians(costs[1:])
    compared(f"The three-app trip: {len(FORMS)} calls, against {len(on_screen())} of @playwright/mcp")
    compare("time", mine.milliseconds, default.milliseconds, "ms", at_most=1 / 50)
    compare("results", mine.result_bytes, default.result_bytes, "B", at_most=1 / 10)
    compare("tool definitions", definitions[0], definitions[1], "B", at_most=1 / 4)
    ratio = f"{mine.milliseconds / unwaiting.milliseconds:.3g}"
    row("time, with its fixed waiting off", *(figure(c.milliseconds, "ms") for c in (mine, unwaiting)), ratio, "", "")
