import contextlib
import json
import time
from types import SimpleNamespace

import httpx2
import pytest

from relay_lambda.local import local_relay
from relay_lambda.settings import RelayTimeouts
from tests.apps.kinds import python_app
from tests.relay.puppet import Puppet


class Embedded:
    """A relay in this process, with its log."""

    def __init__(self, relay, lines):
        self.url, self.port, self.store, self.operations = relay.url, relay.port, relay.store, relay.operations
        self.lines = lines

    def events(self, name):
        return [event for event in map(json.loads, self.lines) if event["event"] == name]


@contextlib.asynccontextmanager
async def embedded(port=0, timeouts=None, **options):
    lines = []
    chosen = RelayTimeouts(**{"grace": 0} | (timeouts or {}))
    async with local_relay(port, timeouts=chosen, log=lines.extend, **options) as relay:
        yield Embedded(relay, lines)


@pytest.fixture(scope="session")
async def usual():
    async with embedded() as relay:
        yield relay


@pytest.fixture
async def start():
    """Starts something that lasts as long as the test."""
    async with contextlib.AsyncExitStack() as stack:
        yield stack.enter_async_context


@pytest.fixture
def own_relay(start):
    return lambda **options: start(embedded(**options))


@pytest.fixture(scope="session")
async def app(usual):
    async with python_app(usual.url) as running:
        yield running


@pytest.fixture(scope="session")
async def url(app):
    return await app.share(seconds=24 * 3600)


@pytest.fixture
async def puppet(usual, start):
    return await start(Puppet(usual.url))


@pytest.fixture(scope="session")
async def http():
    async with httpx2.AsyncClient(timeout=90, limits=httpx2.Limits(max_connections=None)) as client:
        yield client


@pytest.fixture
def clock(monkeypatch):
    """Stops the wall clock. A test moves it by setting `now`."""
    stopped = SimpleNamespace(now=1_800_000_000.0)
    monkeypatch.setattr(time, "time", lambda: stopped.now)
    return stopped
