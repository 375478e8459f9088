"""A fixed script in the place of an agent: it books one trip across the sample apps, through the official client."""

import datetime
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Any

from mcp import Client

from pagewire.network import http_client
from pagewire_cli.demo.apps import SampleApps
from pagewire_cli.demo.backend import Record, SampleApp
from pagewire_cli.demo.errors import WalkthroughFailed
from pagewire_cli.demo.expenses.app import Expenses
from pagewire_cli.host import mcp_host
from pagewire_cli.outcomes import cause_of, text_of


async def walk_through(url: str, apps: SampleApps) -> None:
    """Raises `WalkthroughFailed` unless each back end ends up holding what was asked for."""
    today = datetime.date.today()
    tuesday = today + datetime.timedelta(8 - today.weekday())
    days = {"start": str(tuesday), "end": str(tuesday + datetime.timedelta(2))}
    trip = {"destination": "Shenzhen", **days, "purpose": "Supplier audit"}
    notice = {**days, "message": "At a supplier audit in Shenzhen. Back on Friday."}
    event = {"title": "Supplier audit, Shenzhen", **days}

    print("\nWalkthrough: a script, not a model, using the official MCP Python client.", flush=True)
    async with _host(url) as host:
        await _call(host, "open_app", {"app": "trips"})
        offer = json.loads(await _call(host, "trips__find_flights", {"destination": "Shenzhen", "date": days["start"]}))
        trip["flight"] = min(offer["flights"], key=lambda flight: flight["price"])["flight"]
        print("The employee may not book business class, so the agent may not either:")
        await _call(host, "trips__request_trip", trip | {"cabin": "business"}, refused=True)
        await _call(host, "trips__request_trip", trip)
        await _call(host, "open_app", {"app": "away"})
        await _call(host, "away__set_notice", notice)
        await _call(host, "open_app", {"app": "calendar"})
        await _call(host, "calendar__add_event", event)

    print("\nWhat the back ends hold, read without Pagewire:")
    missing = []
    for app, wanted in zip(apps, (trip, notice, event), strict=True):
        records = await _read_back_end(app)
        print(f"  {app.title}", *(f"    {json.dumps(record)}" for record in records), sep="\n")
        if not any(wanted.items() <= record.items() for record in records):
            missing.append(app.title)
    if missing:
        raise WalkthroughFailed(f"the new record is missing from {' and '.join(missing)}")
    print("\nThe trip is in all three apps.", flush=True)


async def claim_taxi(url: str, expenses: Expenses) -> None:
    """Raises `WalkthroughFailed` unless the app ends up holding the claim."""
    print(f"\n{expenses.title} has no Pagewire in it. Page tools read its pages and send its forms:", flush=True)
    claim = {"purpose": "Taxi to the airport", "category": "Travel"}
    async with _host(url) as host:
        await _call(host, "open_app", {"app": "expenses"})
        await _call(host, "expenses__read_page", {"url": "/claims/new"})
        for amount, refused in (("3800", True), ("38", False)):
            form = {"url": "/claims/new", "values": claim | {"amount": amount}}
            await _call(host, "expenses__submit_form", form, refused=refused)
    if not any(
        (each.details.purpose, each.details.amount) == (claim["purpose"], Decimal(38)) for each in expenses.claims
    ):
        raise WalkthroughFailed(f"the new claim is missing from {expenses.title}")
    print(f"\nThe claim is in {expenses.title}.", flush=True)


@asynccontextmanager
async def _host(url: str) -> AsyncIterator[Client]:
    try:
        async with mcp_host(url) as host:
            yield host
    except ExceptionGroup as group:
        raise WalkthroughFailed(cause_of(group)) from group


async def _call(host: Client, tool: str, arguments: dict[str, Any], *, refused: bool = False) -> str:
    result = await host.call_tool(tool, arguments)
    text = text_of(result)
    line = " ".join(text.split())
    print(f"  {tool} {json.dumps(arguments)}\n    -> {line if len(line) < 110 else line[:107] + '...'}", flush=True)
    if result.is_error != refused:
        raise WalkthroughFailed(f"{tool} should have been refused" if refused else f"{tool} failed: {text}")
    return text


async def _read_back_end(app: SampleApp) -> list[Record]:
    async with http_client(base_url=app.url) as http:
        await http.post("/login", json={"user": "employee"})
        return list((await http.get("/api/records")).raise_for_status().json())
