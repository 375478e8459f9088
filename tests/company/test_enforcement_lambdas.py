"""Enforcement by the Lambdas' code on two warm fronts, with the times that a deployed relay has."""

import asyncio
import contextlib
import subprocess
import sys

import pytest

from pagewire.wire.policy import Policy
from pagewire.wire.standing import REFUSALS
from tests.company.lambdas import lambda_company
from tests.company.relay import Defiant, program
from tests.company.test_turning_on import IDENTITY
from tests.company.traffic import ends, is_gone, open_traffic, works
from tests.support.host import eventually

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
async def lambdas(shared_provider):
    async with lambda_company(shared_provider, fronts=2, sockets=1, RECHECK=5) as started:
        yield started


@pytest.fixture
async def start(provider):
    async with contextlib.AsyncExitStack() as stack:
        yield stack.enter_async_context


@pytest.fixture
def sharing(lambdas, provider, start):
    """One share of an account, with traffic on each front. Its app hears nothing, as it sends no heartbeat."""

    async def share(account):
        await provider.set_account(account)
        app = await start(program(lambdas.url, await lambdas.credential(account), key=lambdas.key, heartbeat=3600))
        made = await app.share(access="full")
        return [await start(open_traffic(app, made, front)) for front in fronts(lambdas)]

    return share


def fronts(lambdas):
    return [f"http://127.0.0.1:{port}" for port in lambdas.stack.fronts.values()]


def defiant(lambdas, **row):
    return Defiant(lambdas.url, socket=lambdas.stack.environment["PAGEWIRE_SOCKET_URL"], key=lambdas.key, **row)


async def test_a_block_a_revocation_and_a_disabled_account_reach_every_front_and_outlast_a_restart(
    lambdas, provider, sharing, start
):
    blocked, revoked, disabled, spared = [await sharing(name) for name in ("blocked", "revoked", "leaver", "spared")]
    leavers = await start(defiant(lambdas, signin=disabled[0].app.row()["signin"]))

    async def is_disabled():
        return (await leavers.hello()).get("signin") == "disabled"

    await provider.disable("leaver")
    await eventually(is_disabled)
    lambdas.rules.block(lambdas.person_id("blocked"), "a test")
    lambdas.rules.revoke(revoked[0].app.session_id, revoked[0].share.digest, "a test")
    await asyncio.gather(*map(ends, [*blocked, *revoked, *disabled]))
    for traffic in spared:
        assert traffic.is_open
        assert await works(traffic.url)
    cut_off = [event for event in lambdas.events("call") if event.get("tool") == "hang"]
    assert {(event["person_name"], event["access"], event["fate"]) for event in cut_off} == {
        (name, "full", "unknown") for name in ("Blocked", "Revoked", "Leaver")
    }

    rows = [traffic[0].app.row() for traffic in (blocked, revoked)]
    await lambdas.restart(2, 1)
    refused, ended = [defiant(lambdas, **{name: row[name] for name in ("resume", "signin", "shares")}) for row in rows]
    # Past the revisions of the apps whose place they take.
    refused.rev = ended.rev = 2**50
    assert (await start(refused)).greeting["message"] == REFUSALS["blocked"]
    assert (await start(ended)).standing["ended"] == {revoked[0].share.digest: "revoked"}
    for front in fronts(lambdas):
        for traffic in (blocked, revoked, disabled):
            assert await is_gone(traffic[0].share.url.replace(lambdas.url, front))
        assert await works(spared[0].share.url.replace(lambdas.url, front))


async def test_a_shorter_life_ends_a_share_on_every_front_even_one_that_was_frozen(lambdas, sharing):
    busy, other = await sharing("employee")
    try:
        with lambdas.stack.frozen(list(lambdas.stack.fronts)[1]):
            lambdas.rules.set_policy(Policy(life=1))
            await ends(busy)
        await ends(other)
    finally:
        lambdas.rules.set_policy(Policy())


async def test_an_app_without_a_sign_in_is_told_why(lambdas, start):
    assert (await start(defiant(lambdas))).greeting["message"] == REFUSALS["none"]


@pytest.mark.parametrize("has_issuer", [True, False])
async def test_only_with_an_issuer_do_the_lambdas_load_any_of_this(lambdas, has_issuer):
    listing = "import sys, relay_lambda.front_lambda, relay_lambda.socket_lambda; print(*sys.modules)"
    environment = lambdas.stack.environment | ({} if has_issuer else {"PAGEWIRE_ISSUER": ""})
    loaded = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", listing], env=environment)
    assert any(map(IDENTITY.match, loaded.decode().split())) == has_issuer
