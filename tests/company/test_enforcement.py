"""What the relay itself enforces. Apps here are modified ones, or hear nothing from the relay until it is over."""

import asyncio
import contextlib
import json
import time

import pytest

from pagewire.wire import tokens
from pagewire.wire.policy import Policy
from pagewire.wire.standing import REFUSALS
from relay_lambda.admin.listing import Query, list_people
from relay_lambda.company.settings import CompanySettings
from relay_lambda.settings import RelayTimeouts
from relay_lambda.store import StoreError
from tests.company.relay import Defiant, company_relay, new_browser, program
from tests.company.traffic import ends, is_gone, open_traffic, works
from tests.relay.puppet import failed, marks, modern, said
from tests.support.host import eventually, plain_host

pytestmark = pytest.mark.full

NEVER = 3600
"""As a heartbeat's interval."""


@pytest.fixture
async def start():
    async with contextlib.AsyncExitStack() as stack:
        yield stack.enter_async_context


@pytest.fixture
async def http():
    async with new_browser() as client:
        yield client


async def is_served(http, app):
    """Whether a call reaches a `Defiant`, which answers it."""

    async def answer():
        await app.answer(await app.request())

    answering = asyncio.create_task(answer())
    response = await http.post(app.url, **modern())
    answering.cancel()
    await asyncio.wait([answering])
    return response.status_code == 200 and said(response) == "done"


async def not_served(http, app):
    return not await is_served(http, app)


async def test_a_block_ends_one_persons_shares_calls_and_streams_and_no_others(company, start):
    credential = await company.credential("employee")
    apps = [await start(program(company.url, each, heartbeat=NEVER)) for each in (credential, credential)]
    other = await start(program(company.url, await company.credential("manager"), heartbeat=NEVER))
    *blocked, spared = [await start(open_traffic(app)) for app in (*apps, other)]
    code = await (await apps[0].share()).code()

    company.rules.block(company.person_id("employee"), "a test")
    for traffic in blocked:
        await ends(traffic)
    async with new_browser() as http:
        assert (await http.post(f"{company.url}/pair", json={"code": code})).status_code == 404
    assert spared.is_open
    assert await works(spared.url)


async def test_a_block_outlasts_heartbeats_a_restart_and_its_own_lifting(provider, http, tmp_path):
    options = {"folder": tmp_path, "timeouts": RelayTimeouts(grace=0)}
    async with (
        company_relay(provider, relay=options) as company,
        Defiant(company.url, signin=await company.credential("employee")) as app,
        Defiant(company.url, signin=await company.credential("manager")) as other,
    ):
        assert await is_served(http, app)
        company.rules.block(person := company.person_id("employee"), "a test")
        assert (await app.hello())["signin"] == "blocked"
        await eventually(lambda: is_gone(app.url))

    async with (
        company_relay(provider, company.relay.port, relay=options) as company,
        contextlib.AsyncExitStack() as end,
    ):
        for each in (app, other):
            end.push_async_exit(each)
        assert await is_gone(app.url)
        assert (await app.dial())["message"] == REFUSALS["blocked"]
        assert (await other.dial())["t"] == "welcome"
        assert await is_served(http, other)
        with pytest.raises(AssertionError, match="blocked"):
            await company.credential("employee")

        company.rules.unblock(person)
        assert (await app.hello())["signin"] == "lapsed"
        await app.hello(signin=await company.credential("employee"))
        assert app.standing["ended"] == {app.digest: "blocked"}
        assert await is_gone(app.url)


async def test_a_revocation_ends_one_shares_calls_and_streams_and_no_others(company, start):
    app = await start(program(company.url, await company.credential(), heartbeat=NEVER))
    revoked, spared = await start(open_traffic(app)), await start(open_traffic(app))
    company.rules.revoke(app.session_id, revoked.share.digest, "a test")
    await ends(revoked)
    assert spared.is_open
    assert await works(spared.url)


async def test_a_call_whose_body_arrives_after_the_revocation_never_starts(company, http, start):
    app = await start(program(company.url, await company.credential(), heartbeat=NEVER))
    share = await app.share(access="full")
    request = modern(name="write", arguments={"note": "late"})

    async def slow_body():
        yield b" "
        await eventually(lambda: company.records.find("use"))
        company.rules.revoke(app.session_id, share.digest, "a test")
        await eventually(lambda: is_gone(share.url))
        yield json.dumps(request["json"]).encode()

    assert failed(await http.post(share.url, content=slow_body(), headers=request["headers"])) == ("closed", "not_run")
    assert app.ran == []


async def test_a_revocation_outlasts_heartbeats_and_the_loss_of_every_row(provider, tmp_path):
    options = {"folder": tmp_path, "timeouts": RelayTimeouts(grace=0)}
    async with (
        company_relay(provider, relay=options) as company,
        Defiant(company.url, signin=await company.credential()) as app,
    ):
        company.rules.revoke(app.session, app.digest, "a test")
        for shares in ({app.digest: 0}, {}, {app.digest: 0}):
            await app.hello(shares=shares)
            assert app.standing["ended"] == dict.fromkeys(shares, "revoked")
            assert await is_gone(app.url)
    # On another port the relay has another file of rows.
    async with company_relay(provider, relay=options) as company, Defiant(company.url, **app.row) as again:
        assert again.standing["ended"] == {app.digest: "revoked"}


async def test_a_shorter_life_ends_live_shares_with_their_calls_and_streams(company, start):
    traffic = await start(open_traffic(await start(program(company.url, await company.credential(), heartbeat=NEVER))))
    company.rules.set_policy(Policy(life=1))
    await ends(traffic)


async def test_no_hello_gives_a_share_more_than_the_longest_life(company, http, start):
    policy = company.rules.set_policy(Policy(life=3600))
    app = await start(Defiant(company.url, signin=await company.credential()))
    assert app.standing["policy"] == {"rev": policy.rev, "life": 3600}
    end = company.relay.store.session(app.session).shares[app.digest]
    assert time.time() < end <= time.time() + 3600
    for shares in ({}, {app.digest: 2**40}):
        await app.hello(shares=shares)
    assert company.relay.store.session(app.session).shares == {app.digest: end}
    assert await is_served(http, app)

    company.rules.set_policy(Policy(life=1))
    await eventually(lambda: time.time() > end - 3599)
    await app.hello()
    assert app.standing["ended"] == {app.digest: "expired"}
    await eventually(lambda: is_gone(app.url))


async def test_a_share_that_a_short_life_ended_stays_ended_under_a_longer_one(company, http, start):
    credential = await company.credential()
    away = await start(Defiant(company.url, signin=credential))
    company.rules.set_policy(Policy(life=1))
    await eventually(lambda: is_gone(away.url))
    for life in (3600, None):
        company.rules.set_policy(Policy(life=life))
        younger = await start(Defiant(company.url, signin=credential))
        assert await is_gone(away.url)
        assert await is_served(http, younger)
    assert away.digest not in [share.digest for share in company.roster.shares()]
    await away.hello()
    assert away.standing["ended"] == {away.digest: "expired"}


async def test_an_ended_share_is_not_new_again_once_its_first_record_has_expired(company, start):
    app = await start(Defiant(company.url, signin=await company.credential()))
    company.records.take("seen", f"{app.session}/{app.digest}")
    company.rules.block(person := company.person_id("employee"), "a test")
    company.rules.unblock(person)
    credential = await company.credential()
    # An app repeats its hello if the answer is lost.
    for _ in range(2):
        await app.hello(signin=credential)
        assert app.standing["ended"] == {app.digest: "blocked"}


async def test_a_sign_in_is_checked_every_five_minutes_and_a_disabled_account_loses_all(company, provider, start):
    credential = await company.credential()
    app = await start(program(company.url, credential, heartbeat=NEVER))
    traffic, beating = await start(open_traffic(app)), await start(Defiant(company.url, signin=credential))
    asked = len(provider.requests)
    company.age(credential, 200)
    await beating.hello()
    assert len(provider.requests) == asked
    # Twice, since the provider spends each refresh token.
    for seconds in (101, 301):
        company.age(credential, seconds)
        await beating.hello()
        await eventually(lambda: company.signin(credential).checked > time.time() - 200)
    assert traffic.is_open

    await provider.disable("employee")
    company.age(credential, 301)
    await beating.hello()
    await ends(traffic)
    assert (await beating.hello())["signin"] == "disabled"
    await provider.set_account("employee")
    await beating.hello(signin=await company.credential())
    assert beating.standing["ended"] == {beating.digest: "disabled"}
    assert [event["outcome"] for event in company.events("signin")] == ["ok", "disabled", "ok"]


@pytest.mark.parametrize("in_token", [True, False])
async def test_leaving_the_group_ends_a_sign_in(provider, in_token):
    await provider.set_options(conformIdTokenClaims=not in_token)
    async with company_relay(provider, user_groups=("staff",)) as company:
        credential = await company.credential()
        company.age(credential, 1000)
        async with Defiant(company.url, signin=credential) as app:
            assert app.greeting["t"] == "welcome"
            await provider.set_account("employee", groups=[])
            company.age(credential, 1000)
            assert (await app.hello())["signin"] == "disabled"


async def test_checks_that_race_spend_a_refresh_token_once(company, provider):
    credential, checker = await company.credential(), company.relay.company.service.checker
    company.age(credential, 301)
    asked = len(provider.requests)
    await asyncio.gather(*(asyncio.to_thread(checker.recheck, credential, 300) for _ in range(4)))
    assert [target for _, target in provider.requests[asked:]].count("/token") == 1
    assert company.signin(credential).checked > time.time() - 200


async def test_an_app_that_avoids_its_checks_is_held_until_it_speaks(company, http, start):
    app = await start(Defiant(company.url, signin=(credential := await company.credential())))
    company.age(credential, 300 + 180)
    assert failed(await http.post(app.url, **modern())) == ("away", "not_run")
    await app.hello()
    assert await is_served(http, app)


async def test_shares_bear_an_hours_outage_are_then_held_and_work_again_after_it(company, provider, http, start):
    app = await start(Defiant(company.url, signin=(credential := await company.credential())))
    await provider.set_down(True)
    company.age(credential, 3400)
    assert (await app.hello())["t"] == "welcome"
    assert await is_served(http, app)

    company.age(credential, 201)
    assert (await app.hello())["t"] == "welcome"
    assert app.standing["held"]
    await eventually(lambda: not_served(http, app))
    held = await http.post(app.url, **modern())
    assert (failed(held), "sign-in service is out of reach" in said(held)) == (("unavailable", "not_run"), True)

    await provider.set_down(False)
    company.age(credential, 31)
    await app.hello()
    assert await is_served(http, app)
    assert not app.standing.get("held")
    assert {event["cause"] for event in company.events("provider error")} == {"the provider answered 503"}


async def test_a_provider_that_hangs_is_waited_for_by_one_check_and_not_by_each(company, provider, monkeypatch):
    credentials, checker = [await company.credential() for _ in range(3)], company.relay.company.service.checker
    monkeypatch.setattr("relay_lambda.company.provider._TIMEOUT", 0.3)
    await provider.set_down("silent")
    asked = len(provider.requests)
    for credential in credentials:
        company.age(credential, 1000)
        await asyncio.to_thread(checker.recheck, credential, 300)
        assert company.signin(credential).good_until(company.settings) > time.time()
    assert len(provider.requests) <= asked + 1

    monkeypatch.undo()
    monkeypatch.setattr("relay_lambda.company.checker._BACKOFF", 0)
    await provider.set_down(False)
    company.age(credentials[0], 31)
    await asyncio.to_thread(checker.recheck, credentials[0], 300)
    assert company.signin(credentials[0]).checked > time.time() - 200


async def test_a_sign_in_with_no_refresh_token_lasts_eight_hours_and_its_shares_wait_for_the_next(provider, http):
    async with (
        company_relay(provider, parameters={"prompt": ""}) as company,
        Defiant(company.url, signin=(credential := await company.credential())) as app,
    ):
        assert company.events("signin")[0]["renewable"] is False
        company.age(credential, 8 * 3600)
        assert "sign in again" in said(await http.post(app.url, **modern()))
        assert (await app.hello())["signin"] == "lapsed"
        # Or an administrator could not revoke what is about to work again.
        assert [share.digest for share in company.roster.shares()] == [app.digest]
        await app.hello(signin=await company.credential())
        assert await is_served(http, app)


async def test_signing_out_ends_the_shares_and_nobody_else_takes_a_session_over(company, http, start):
    app = await start(Defiant(company.url, signin=(credential := await company.credential())))
    assert (await app.hello(signin=await company.credential("manager")))["signin"] == "other"
    assert (await app.hello(signin=await company.credential("administrator", admin=True)))["signin"] == "lapsed"
    assert await is_served(http, app)
    await http.post(f"{company.url}/signin/out", json={"credential": credential})
    await eventually(lambda: not_served(http, app))
    await app.hello(signin=None)
    assert list_people(company.records, Query(only="sharing"))["total"] == 0
    await app.hello(signin=await company.credential())
    assert app.standing["ended"] == {app.digest: "other"}


@pytest.mark.parametrize(("signin", "why"), [(None, "none"), ("invented", "lapsed"), ("\ud800", "lapsed")], ids=ascii)
async def test_an_app_without_a_sign_in_is_told_why_and_gets_no_row(company, start, signin, why):
    app = await start(Defiant(company.url, signin=signin))
    assert (app.greeting["why"], app.greeting["message"]) == ("key", REFUSALS[why])
    assert company.relay.store.session(app.session) is None
    assert [event["signin"] for event in company.events("refusal")] == [why]


async def test_while_the_records_cannot_be_read_nothing_is_served(provider, start, monkeypatch):
    company = await start(company_relay(provider, read_timeout=0.5))
    app = await start(program(company.url, await company.credential(), heartbeat=NEVER))
    url = (await app.share(access="full")).url
    host = await start(plain_host(url))
    call = asyncio.create_task(host.request("tools/call", name="hang"))
    await eventually(lambda: app.ran)

    def fail(*_):
        raise StoreError("down")

    with monkeypatch.context() as patch:
        patch.setattr(company.records, "get", fail)
        assert marks(await call) == ("unavailable", "unknown")
        assert marks(await host.request("tools/call", name="look")) == ("unavailable", "not_run")
    assert await works(url)


async def test_a_warm_call_reads_no_record(provider, start):
    company = await start(company_relay(provider, reread=NEVER))
    app = await start(program(company.url, await company.credential(), heartbeat=NEVER))
    host = await start(plain_host((await app.share()).url))
    await host.call("look")
    await eventually(lambda: company.records.find("use"))

    async def cost():
        before = company.relay.operations["store"]
        await host.call("look")
        return company.relay.operations["store"] - before

    # On a loaded machine a call may be probed, which reads its row.
    assert 0 in [await cost() for _ in range(10)]


def test_the_defaults_end_open_calls_within_30_seconds_even_if_the_records_hang():
    ticks = 2 * CompanySettings.reread / 4
    assert CompanySettings.reread + ticks + CompanySettings.read_timeout + RelayTimeouts.lease < 30


async def test_a_persons_shells_are_found_while_they_are_connected_and_signed_in(company, start):
    directory, credential = company.relay.company.directory, await company.credential()

    async def shells():
        return [app.row.session for app in await directory.shells(company.person_id("employee"))]

    await start(Defiant(company.url, signin=credential, kind="program"))
    await start(Defiant(company.url, signin=await company.credential("manager"), kind="shell"))
    shell = await start(Defiant(company.url, signin=credential, kind="shell", shares={}))
    async with Defiant(company.url, signin=credential, kind="phone", shares={tokens.random_id(): 0}) as phone:
        await phone.hello()
        assert await shells() == [phone.session, shell.session]
    await eventually(lambda: company.relay.store.session(phone.session).connection is None)
    assert await shells() == [shell.session]
    company.rules.block(company.person_id("employee"), "a test")
    assert await shells() == []
