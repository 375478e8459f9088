"""Runs the sample apps and their portal, each on an origin of its own."""

import datetime
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from decimal import Decimal

from starlette.types import Receive, Scope, Send

from pagewire.web_server import listen, serving
from pagewire_cli.demo.backend import Away, Calendar, SampleApp, Trips
from pagewire_cli.demo.expenses.app import Expenses
from pagewire_cli.demo.expenses.claims import Details
from pagewire_cli.demo.portal import Portal
from pagewire_cli.demo.records import Event, Notice, Trip, User
from relay_lambda.server import configure


class SampleApps:
    def __init__(self, ports: list[int], relay: str, signed_in: User | None, key: str | None = None) -> None:
        self.relay, self._key = relay, key
        self.shell: str | None = None
        """The origin of a shell that may frame the apps."""
        trips, away, calendar, expenses, portal = (f"http://127.0.0.1:{port}" for port in ports)
        self.trips = Trips(trips, self._script, signed_in)
        self.away = Away(away, self._script, signed_in)
        self.calendar = Calendar(calendar, self._script, signed_in)
        self.expenses = Expenses(expenses, signed_in)
        self.portal = Portal(portal, self._connection, signed_in, self)
        served = [*(app.asgi for app in self), self.expenses.asgi, self.portal.asgi]
        self._by_port = dict(zip(ports, served, strict=True))

    def __iter__(self) -> Iterator[SampleApp]:
        """The three that have tools of their own."""
        return iter((self.trips, self.away, self.calendar))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._by_port[scope["server"][1]](scope, receive, send)

    def add_examples(self) -> None:
        def day(offset: int) -> datetime.date:
            return datetime.date.today() + datetime.timedelta(offset)

        visit = Trip(destination="Vienna", start=day(-20), end=day(-18), purpose="Customer workshop", flight="PW110")
        self.trips.add("employee", visit)["status"] = "approved"
        self.trips.add("employee", Trip(destination="Madrid", start=day(24), end=day(26), purpose="Trade fair"))
        self.away.add("manager", Notice(start=day(14), end=day(18), message="On leave. Approvals wait until I return."))
        self.calendar.add("manager", Event(title="All-hands meeting", start=day(12), end=day(12), calendar="company"))
        self.calendar.add("employee", Event(title="Trade fair, Madrid", start=day(24), end=day(26)))
        for claim in (
            Details(purpose="Hotel in Vienna", category="hotel", day=day(-18), amount=Decimal("248.00")),
            Details(purpose="Dinner with the customer", category="meals", day=day(-19), amount=Decimal("86.40")),
        ):
            self.expenses.add("employee", claim).paid = True
        taxi = Details(purpose="Taxi from the airport", category="travel", day=day(-18), amount=Decimal("34.50"))
        self.expenses.add("employee", taxi)

    def _connection(self) -> dict[str, str]:
        attributes = {"src": f"{self.relay}/pagewire.js", "data-connect": ""}
        return attributes | ({"data-key": self._key} if self._key else {})

    def _script(self) -> dict[str, str]:
        return self._connection() | {"data-shell": " ".join(filter(None, (self.shell, self.portal.url)))}


@asynccontextmanager
async def sample_apps(
    *, relay: str, signed_in: User | None = "employee", examples: bool = False, key: str | None = None
) -> AsyncIterator[SampleApps]:
    """Serve the apps. A browser's first visit is signed in as `signed_in`, as if by single sign-on."""
    sockets = [listen("127.0.0.1", 0) for _ in range(5)]
    apps = SampleApps([listener.getsockname()[1] for listener in sockets], relay, signed_in, key)
    if examples:
        apps.add_examples()
    async with serving(configure(apps, ws="none"), *sockets):
        yield apps
