"""The administration API of a running relay, with the real provider behind it."""

import asyncio
import json
import time
from functools import partial

import pytest

from pagewire.wire.tokens import digest, share_id
from relay_lambda.admin import app
from relay_lambda.admin.acts import ACTS
from relay_lambda.settings import RelayTimeouts
from relay_lambda.store import StoreError
from tests.company.admin_support import api_client, has_ended, listed, sharing, status_of
from tests.company.oauth_flow import oauth_host, shell_of
from tests.company.relay import company_relay, program
from tests.relay.puppet import marks
from tests.support.host import eventually, plain_host
from tests.support.oidc import ADMIN_GROUP

pytestmark = pytest.mark.full


@pytest.fixture
async def api(company):
    async with api_client(company.url, await company.credential("administrator", admin=True)) as client:
        yield client


async def statuses(client):
    """Of every request that the API has."""
    body = {"person": "administrator@example.com", "share": "12345678"}
    return {(await client.request(method, name, json=body)).status_code for method, name in ACTS}


async def acts(company, count):
    await eventually(lambda: len(company.events("admin")) >= count)
    return company.events("admin")


async def test_a_share_is_listed_with_its_use_and_revoked_alone(company, api):
    credential = await company.credential()
    async with sharing(company.url, credential) as url, sharing(company.url, credential) as other:
        token = url.split("/")[-2]

        async def found():
            [person] = (await listed(api, search=url))["people"]
            return next(share for share in person["shares"] if share["id"] == share_id(digest(token)))

        share = await found()
        assert (share["app"], share["access"], share["used"]) == ("program", "ask", None)
        assert share["expires"] == pytest.approx(time.time() + 3600, abs=120)
        assert await status_of(url) == 200

        async def used():
            return (await found())["used"]

        assert await eventually(used) == pytest.approx(time.time(), abs=120)
        shown = json.dumps(await listed(api))
        assert (await api.post("revoke", json={"share": url})).is_success
        await eventually(partial(has_ended, url))
        assert await status_of(other) == 200
        assert len((await listed(api, search="employee"))["people"][0]["shares"]) == 1
        assert (await api.post("revoke", json={"share": share["id"]})).json()["why"] == "unknown"

    done = next(line for line in company.events("admin") if line["act"] == "revoke")
    assert (done["email"], done["source"], done["outcome"]) == ("administrator@example.com", "127.0.0.1", "ok")
    assert (done["target_email"], done["share"]) == ("employee@example.com", share["id"])
    for secret in (token[22:], credential, api.headers["authorization"].split()[1]):
        assert secret not in shown + "".join(company.lines)


async def test_a_share_that_a_host_got_by_signing_in_names_that_host(company, api, monkeypatch):
    monkeypatch.setattr("relay_lambda.front.enforcement.USE_STEP", 0)
    async with shell_of(company, "employee") as shell, oauth_host(company) as host:
        tokens, _ = await host.grant(shell)

        async def named():
            assert await host.status(tokens) == 200
            return (await listed(api, search="employee"))["people"][0]["shares"][0]["host"]

        assert await eventually(named) == company.events("grant")[0]["host"]


async def test_a_block_ends_one_persons_shares_and_an_unblock_brings_none_back(company, api):
    employee, manager = await company.credential(), await company.credential("manager")
    async with sharing(company.url, employee) as url, sharing(company.url, manager) as other:
        assert await status_of(url) == 200
        assert (await api.post("block", json={"person": " Employee@Example.com "})).is_success
        await eventually(partial(has_ended, url))
        assert await status_of(other) == 200
        [blocked] = (await listed(api, only="blocked"))["people"]
        assert (blocked["name"], blocked["blocked"]["by"], blocked["shares"]) == ("Employee", "Administrator", [])
        assert (await api.post("unblock", json={"person": blocked["id"]})).is_success
        assert [person["name"] for person in (await listed(api, only="sharing"))["people"]] == ["Manager"]
        assert await has_ended(url)
    async with sharing(company.url, await company.credential()) as url:
        assert await status_of(url) == 200
    assert [line["act"] for line in await acts(company, 4)] == ["block", "people", "unblock", "people"]
    assert len(company.events("admin")[0]["shares"]) == 1


async def test_the_policy_is_set_once_over_a_revision_and_the_log_has_both_versions(company, api):
    assert (await api.get("policy")).json() == {"rev": 0}
    wanted = {"access": "ask", "life": 28800, "deny": ["delete_*"]}
    saved = (await api.post("policy", json=wanted | {"rev": 0})).json()
    assert saved == (await api.get("policy")).json() == company.rules.policy().write() == wanted | {"rev": saved["rev"]}
    assert (await api.post("policy", json={"rev": 0})).json()["why"] == "changed"
    assert company.rules.policy().access == "ask"
    done, lost = (line for line in await acts(company, 4) if line["act"] == "set_policy")
    assert (done["previous"], done["policy"], lost["outcome"]) == ({"rev": 0}, saved, "refused")


async def test_on_one_machine_an_act_holds_for_the_very_next_call(provider):
    async with (
        company_relay(provider, reread=3600) as company,
        api_client(company.url, await company.credential("administrator", admin=True)) as api,
        program(company.url, await company.credential(), heartbeat=3600) as session,
        plain_host(url := (await session.share(access="full")).url) as host,
    ):
        await host.call("look")
        assert (await api.post("policy", json={"deny": ["look"]})).is_success
        assert marks(await host.request("tools/call", name="look")) == ("denied", "not_run")
        assert (await api.post("revoke", json={"share": url})).is_success
        assert await has_ended(url)


async def test_on_one_machine_a_tighter_policy_takes_back_an_open_question_at_once(provider):
    async with (
        company_relay(provider, reread=3600, relay={"timeouts": RelayTimeouts(grace=0, probe=60, away=600)}) as company,
        api_client(company.url, await company.credential("administrator", admin=True)) as api,
        program(company.url, await company.credential(), heartbeat=3600) as session,
        plain_host((await session.share(access="ask")).url) as host,
    ):
        call = asyncio.create_task(host.request("tools/call", name="write", arguments={"note": "a"}))
        await eventually(lambda: session.questions)
        assert (await api.post("policy", json={"deny": ["write"]})).is_success
        await eventually(lambda: not session.questions)
        assert (marks(await call), session.ran) == (("denied", "not_run"), [])


async def test_only_a_member_of_the_group_who_asked_to_administer_is_served(company, provider):
    with pytest.raises(AssertionError, match="in no group that may administer"):
        await company.credential("employee", admin=True)
    await provider.set_account("employee", groups=[ADMIN_GROUP])
    former = await company.credential("employee", admin=True)
    await provider.set_account("employee")
    company.age(former, app.GROUPS_AGE)
    for credential, status in [
        ("", 401),
        ("guess", 401),
        (await company.credential("administrator"), 401),
        (former, 403),
    ]:
        async with api_client(company.url, credential or "none") as client:
            if not credential:
                del client.headers["authorization"]
            assert await statuses(client) == {status}
    assert not company.rules.blocks()
    lines = await acts(company, 4 * len(ACTS))
    assert {line["outcome"] for line in lines} == {"refused"}
    assert (lines[-1]["email"], lines[-1]["why"]) == ("employee@example.com", "group")


async def test_someone_who_has_since_left_the_group_is_refused(company, provider, api, monkeypatch):
    monkeypatch.setattr(app, "GROUPS_AGE", 0)
    assert (await api.get("me")).is_success
    await provider.set_account("administrator", groups=["staff"])
    assert await statuses(api) == {403}


async def test_a_blocked_or_disabled_administrator_is_refused(company, provider, api, monkeypatch):
    company.rules.block(company.person_id("administrator"), "Another")
    assert await statuses(api) == {403}
    company.rules.unblock(company.person_id("administrator"))
    async with api_client(company.url, await company.credential("administrator", admin=True)) as again:
        monkeypatch.setattr(app, "GROUPS_AGE", 0)
        await provider.disable("administrator")
        assert await statuses(again) == {401}


async def test_nobody_administers_on_the_providers_old_word(company, provider, api, monkeypatch):
    await provider.set_down(True)
    later = time.time() + 2 * app.GROUPS_AGE
    monkeypatch.setattr(time, "time", lambda: later)
    assert await statuses(api) == {503}


@pytest.mark.parametrize("lacking", ["a refresh token", "groups in a refresh"])
async def test_a_sign_in_whose_groups_cannot_be_asked_for_again_lasts_fifteen_minutes(provider, lacking):
    await provider.set_account("administrator", groups=None)
    await provider.forge(claims={"groups": [ADMIN_GROUP]})
    # Without the prompt, the provider gives no refresh token.
    async with company_relay(provider, parameters={"prompt": ""} if lacking == "a refresh token" else {}) as company:
        credential = await company.credential("administrator", admin=True)
        await provider.forge(omit=True)
        async with api_client(company.url, credential) as client:
            for minutes, status in ((7, 200), (7, 200), (2, 401)):
                company.age(credential, minutes * 60)
                assert (await client.get("me")).status_code == status


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
async def test_another_sites_request_is_refused_even_with_the_credential(api, site):
    api.headers["sec-fetch-site"] = site
    assert await statuses(api) == {403}


async def test_a_bad_request_changes_nothing_and_names_its_fault(company, api):
    for name, body, status, words in [
        ("block", {"person": "administrator@example.com"}, 409, "yourself"),
        ("block", {"person": "nobody@example.com"}, 404, "Nobody"),
        ("block", {}, 400, '"person"'),
        ("block", {"person": "\ud800"}, 400, '"person"'),
        ("block", {"person": 7}, 400, "a string"),
        ("unblock", {"person": "administrator@example.com"}, 409, "not blocked"),
        ("revoke", {}, 404, "No live share"),
        ("people", {"limit": 201}, 400, "200"),
        ("people", {"offset": -1}, 400, "whole number"),
        ("people", {"only": "everyone"}, 400, "sharing, blocked"),
        ("people", {"search": "x" * 501}, 400, "500"),
        ("policy", {"acess": "ask"}, 400, "acess"),
        ("policy", {"life": 8}, 400, "60"),
        ("policy", [], 400, "JSON object"),
        ("policy", {"by": "x" * app.MAX_BODY}, 413, str(app.MAX_BODY)),
        ("tokens", {}, 404, "no such"),
    ]:
        answer = await api.post(name, content=json.dumps(body))
        assert answer.status_code == status
        assert words in answer.json()["error"]
    assert (await api.post("policy", content="[" * 60_000)).status_code == 400
    assert (company.rules.policy().rev, company.rules.blocks()) == (0, {})


async def test_someone_whose_email_is_not_verified_is_blocked_by_id(company, provider, api):
    await provider.set_account("employee", email_verified=None)
    person = (await company.sign_in())["person"]
    assert "--trust-email" in (await api.post("block", json={"person": "employee@example.com"})).json()["error"]
    assert (await api.post("block", json={"person": person["id"]})).is_success


async def test_a_write_that_fails_is_told_and_logged_as_such(company, api, monkeypatch):
    def fail(*arguments, **options):
        raise StoreError("the disk is full")

    monkeypatch.setattr(company.records, "put", fail)
    assert (await api.post("policy", json={"access": "read"})).status_code == 503
    assert [line["outcome"] for line in await acts(company, 1)] == ["failed"]


async def test_a_relay_with_no_issuer_has_no_administration(relay):
    async with api_client(relay, "any") as client:
        assert await statuses(client) == {404}
        assert (await client.get(f"{relay}/admin")).status_code == 404
