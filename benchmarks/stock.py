"""Finding a user in stock Django admin and changing their email, beside an agent that drives its screens."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from benchmarks.chromium import page_at
from benchmarks.client import Connection, connections
from benchmarks.contenders import offers, relay, screen_driver
from benchmarks.report import compare, compared
from benchmarks.trip import Cost, Step, cost_of, medians
from mobile_shell.model.adapter import Adapter
from tests.stock.app import PASSWORD, StockApp
from tests.stock.django_admin import django_admin

ROUNDS = 15
USERS = "/admin/auth/user/"

Way = Callable[[StockApp, int, str], list[Step]]


def by_page_tools(_: StockApp, user: int, email: str) -> list[Step]:
    return [
        ("read_page", {}),
        ("read_page", {"url": USERS, "search": f"user{user:03}"}),
        ("submit_form", {"url": f"{USERS}{user}/change/", "values": {"Email address": email}}),
    ]


def by_adapter(_: StockApp, user: int, email: str) -> list[Step]:
    record = {"app": "auth", "model": "user", "name": f"user{user:03}"}
    return [("find_and_edit_record", {**record, "values": {"email": email}})]


def on_screen(app: StockApp, user: int, email: str) -> list[Step]:
    """The shortest way: it knows the search's address and the form's selectors, and reads only the search's results."""
    return [
        ("browser_navigate", {"url": f"{app.url}{USERS}?q=user{user:03}"}),
        ("browser_snapshot", {}),
        ("browser_click", {"element": "The user", "target": "#result_list tbody th a"}),
        ("browser_type", {"element": "Email", "target": "#id_email", "text": email, "submit": True}),
    ]


@asynccontextmanager
async def our_tab(app: StockApp) -> AsyncIterator[Connection]:
    async with relay() as (address, _), page_at(app.login_url) as page:
        await page.evaluate(app.sign_in_script())
        async with asyncio.timeout(60):
            while not await page.evaluate(app.signed_in_script):
                await asyncio.sleep(0.1)
        options = json.dumps({"pageTools": True, "adapter": Adapter.shipped("django-admin").data})
        url = await page.evaluate(f"""new Promise((onload) => document.head.append(
            Object.assign(document.createElement("script"), {{src: "{address}/pagewire.js", onload}})
        )).then(() => Pagewire.connect({options})).then((s) => s.share({{access: "full"}})).then(({{url}}) => url)""")
        await offers(url, "find_and_edit_record")
        async with connections(url) as [host]:
            yield host


@asynccontextmanager
async def their_tab(app: StockApp, *flags: str) -> AsyncIterator[Connection]:
    async with screen_driver(*flags) as host:
        await host.call("browser_navigate", url=app.login_url)
        await host.call("browser_type", element="Name", target=app.login.name, text="ann")
        await host.call("browser_type", element="Password", target=app.login.password, text=PASSWORD, submit=True)
        await host.call("browser_wait_for", text="Site administration")
        yield host


async def change(app: StockApp, host: Connection, way: Way, user: int) -> Cost:
    email, before = f"moved{user}@example.com", app.snapshot()
    cost = await cost_of(host, way(app, user, email))
    # A click may return before the server has its form.
    await asyncio.sleep(0.3)
    if (changes := app.changes(before)) != {("auth_user", user): {"email": email}}:
        raise AssertionError(f"{way.__name__} changed {changes}")
    return cost


async def run() -> None:
    users = itertools.count(3)
    async with (
        django_admin() as app,
        our_tab(app) as ours,
        their_tab(app) as theirs,
        their_tab(app, "--timeout-settle", "0") as hurried,
    ):
        ways = [(ours, by_page_tools), (ours, by_adapter), (theirs, on_screen), (hurried, on_screen)]
        costs = [[await change(app, host, way, next(users)) for host, way in ways] for _ in range(ROUNDS + 1)]

    page_tools, adapter, default, unwaiting = medians(costs[1:])
    compared("Stock Django admin, against 4 calls of @playwright/mcp")
    for name, cost in {"page tools, 3 calls": page_tools, "adapter, 1 call": adapter}.items():
        compare(f"{name}: time", cost.milliseconds, default.milliseconds, "ms", at_most=0.5)
        compare(f"{name}: time, its fixed waiting off", cost.milliseconds, unwaiting.milliseconds, "ms", at_most=0.5)
        compare(f"{name}: results", cost.result_bytes, default.result_bytes, "B", at_most=0.5)
