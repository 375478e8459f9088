"""A share lasts as long as its user said, whatever the app's clock says."""

import asyncio
import time

import pytest
from mcp.server.mcpserver import MCPServer

from pagewire.clock import SystemClock
from pagewire.sdk import SdkBackend
from pagewire.session import Session
from pagewire.wire.tokens import digest
from relay_lambda.local.relay import local_relay
from tests.apps.kinds import PageApp, page_with_tools
from tests.relay.puppet import Puppet
from tests.support.host import eventually

HOUR = 3600
WRONG_DATE = "const now = Date.now; Date.now = () => now() + (+localStorage.wrong || 0) * 1000"


class WrongClock(SystemClock):
    wrong = 0

    def now(self):
        return super().now() + self.wrong


class Page:
    def __init__(self, app):
        self.app = app

    async def set_clock(self, wrong):
        await self.app.page.evaluate(f"localStorage.wrong = {wrong}")

    async def share(self, seconds):
        return await self.app.share(seconds=seconds)

    async def seconds_left(self):
        return await self.app.session("(session.shares[0].expires - Date.now()) / 1000")


class Program:
    def __init__(self, session):
        self.session = session

    async def set_clock(self, wrong):
        self.session.clock.wrong = wrong

    async def share(self, seconds):
        return (await self.session.share(expires_in=seconds)).url

    async def seconds_left(self):
        return self.session.shares[0].expires - self.session.clock.now()


@pytest.fixture
async def own_relay():
    async with local_relay(log=lambda _: None) as relay:
        yield relay


@pytest.fixture(params=["page", "python"])
async def app(request, own_relay, either_context, site):
    if request.param == "page":
        await either_context.add_init_script(WRONG_DATE)
        yield Page(await PageApp.at(either_context, page_with_tools(site, own_relay.url)))
    else:
        async with (
            SdkBackend.of(MCPServer("empty")) as backend,
            Session(lambda _: backend, relay=own_relay.url, clock=WrongClock()) as session,
        ):
            yield Program(session)


def seconds_on_relay(relay, url):
    token = url.split("/")[-2]
    return relay.store.session(token[:22]).shares[digest(token)] - time.time()


@pytest.mark.parametrize("wrong", [-2 * HOUR, 2 * HOUR])
async def test_a_share_keeps_its_hour_on_a_wrong_clock_and_when_that_is_set(app, own_relay, agent, wrong):
    await app.set_clock(wrong)
    url = await app.share(HOUR)
    for setting in (wrong, 0, -wrong):
        await app.set_clock(setting)
        assert await agent.status(url) == 200
        assert await app.seconds_left() == pytest.approx(HOUR, abs=60)
        assert seconds_on_relay(own_relay, url) == pytest.approx(HOUR, abs=60)


@pytest.mark.full
async def test_setting_the_clock_back_does_not_lengthen_a_share(app, agent):
    url = await app.share(3)
    await app.set_clock(-2 * HOUR)
    await asyncio.sleep(4)
    assert await agent.status(url) == 404


async def test_a_share_that_ran_out_while_the_device_slept_ends_when_the_relay_tells_the_time(
    app, own_relay, agent, monkeypatch
):
    url = await app.share(HOUR)
    token = url.split("/")[-2]
    if isinstance(app, Page):
        await app.set_clock(2 * HOUR)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 2 * HOUR)
    assert await agent.status(url) == 404
    await eventually(lambda: not own_relay.store.session(token[:22]).shares)


async def test_the_relay_makes_up_for_the_slow_clock_of_an_app_that_cannot(own_relay):
    puppet, its_time = Puppet(own_relay.url), time.time() - 2 * HOUR
    puppet.rev, puppet.row["shares"] = int(its_time * 1000), {puppet.digest: int(its_time + HOUR)}
    async with puppet:
        assert seconds_on_relay(own_relay, puppet.url) == pytest.approx(HOUR, abs=60)
