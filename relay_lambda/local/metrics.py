"""Prometheus metrics of a relay on one machine, on a port of their own, which the relay's proxy never reaches.

No label holds a name that an app or a host chose, so the number of series is fixed and none of them names a person.
"""

import contextlib
import re
import time
from collections.abc import AsyncIterator, Callable
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, make_asgi_app
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pagewire.web_server import BoundedHttp, listen, serving
from pagewire.wire.failures import FATES
from relay_lambda.audit import Log, Metric
from relay_lambda.local.ingress import Ingress
from relay_lambda.server import configure
from relay_lambda.settings import BadSetting

_MEANINGS = {
    "Calls": "JSON-RPC requests that were passed to apps.",
    "CallsFailed": "Requests that the relay answered with a failure of its own.",
    "Shares": "Shares that were made.",
    "Pairings": "Codes that were redeemed.",
    "WrongGuesses": "Wrong six-character codes.",
    "Refusals": "Apps and pages that were turned away.",
    "BadFrames": "Frames that could not be read.",
    "Throttles": "Frames that a socket had no room for.",
    "StoreErrors": "Reads and writes of the store that failed.",
    "SignIns": "Sign-ins that the provider vouched for.",
    "ProviderErrors": "Sign-ins and checks for which the provider gave no usable answer.",
}
_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600)
_FORWARDED = {b"forwarded", b"x-forwarded-for", b"x-real-ip", b"via"}


def read_address(text: str) -> tuple[str, int]:
    """`9100`, `:9100`, `10.0.0.5:9100` or `[::1]:9100`. Raises `BadSetting`."""
    found = re.fullmatch(r"(?:(?:\[([0-9a-fA-F:]+)\]|([\w.-]*)):)?([0-9]{1,5})", text.strip())
    if not found or int(found[3]) > 65535:
        raise BadSetting(f"the address for metrics must look like 9100 or 10.0.0.5:9100, not {text!r}")
    return found[1] or found[2] or "127.0.0.1", int(found[3])


class Metrics:
    """A `Log` that counts what it passes on to `log`."""

    def __init__(self, log: Log, address: str) -> None:
        self._log, self._address = log, read_address(address)
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._counters = {
            metric: Counter(_series(metric), _MEANINGS[metric], registry=registry) for metric in get_args(Metric)
        }
        self._events = Counter("pagewire_events", "Lines of the audit log.", ["event"], registry=registry)
        fates = Counter("pagewire_call_fates", "Calls, by whether they ran.", ["fate"], registry=registry)
        self._fates: dict[object, Counter] = {fate: fates.labels(fate) for fate in FATES}
        self._seconds = Histogram(
            "pagewire_request_seconds", "From a host's POST to its answer's end.", buckets=_SECONDS, registry=registry
        )
        self._open = Gauge("pagewire_open_requests", "HTTP requests and streams under way.", registry=registry)
        self._apps = Gauge("pagewire_connected_apps", "Open sockets of apps.", registry=registry)

    def write(self, event: str, fields: dict[str, object]) -> None:
        self._log.write(event, fields)
        self._events.labels(event).inc()
        if fate := self._fates.get(fields.get("fate")):
            fate.inc()

    def count(self, metric: Metric) -> None:
        self._log.count(metric)
        self._counters[metric].inc()

    def timed(self, front: ASGIApp) -> ASGIApp:
        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            began = time.monotonic()
            self._open.inc()
            try:
                await front(scope, receive, send)
            finally:
                self._open.dec()
                if scope["method"] == "POST" and scope["path"].endswith("/mcp"):
                    self._seconds.observe(time.monotonic() - began)

        return measured

    @contextlib.asynccontextmanager
    async def served(self, connected_apps: Callable[[], int]) -> AsyncIterator[str]:
        """Yields the URL to scrape. Raises `BadSetting` if the port is taken."""
        self._apps.set_function(connected_apps)
        host, port = self._address
        exposition = make_asgi_app(self._registry)

        async def private(scope: Scope, receive: Receive, send: Send) -> None:
            app: ASGIApp = exposition
            # A proxy that was pointed at this port by mistake would publish it.
            if _FORWARDED & dict(scope["headers"]).keys():
                app = PlainTextResponse("Metrics are not served through a proxy. Scrape this port directly.\n", 403)
            elif scope["path"] != "/metrics":
                app = PlainTextResponse("Not found. The metrics are at /metrics.\n", 404)
            await app(scope, receive, send)

        guarded = Ingress(host, None, ()).wrap(private)
        try:
            listener = listen(host, port)
        except OSError as error:
            raise BadSetting(f"metrics cannot be served at {host}:{port}: {error.strerror}") from None
        with listener:
            async with serving(configure(guarded, http=BoundedHttp, ws="none", timeout_graceful_shutdown=1), listener):
                yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/metrics"


def _series(metric: str) -> str:
    return "pagewire" + re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", metric)
