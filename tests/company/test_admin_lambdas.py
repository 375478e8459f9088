"""Administration on the Lambdas' own code, where each function has only what its role allows."""

from functools import partial

import httpx2
import pytest

from pagewire.wire.tokens import digest, share_id
from tests.company.admin_support import api_client, has_ended, listed, sharing, status_of
from tests.company.lambdas import lambda_company
from tests.deploy.roles import allows
from tests.support.host import eventually

pytestmark = [pytest.mark.full, pytest.mark.timeout(300)]

PROOF = "what-cloudfront-sends"


@pytest.fixture(scope="module")
async def lambdas(shared_provider):
    async with lambda_company(shared_provider, RECHECK=1) as started:
        yield started


async def test_an_administrator_lists_revokes_blocks_and_sets_the_policy(lambdas):
    url, key = lambdas.url, lambdas.key
    employee, manager = await lambdas.credential(), await lambdas.credential("manager")
    async with (
        api_client(url, await lambdas.credential("administrator", admin=True)) as api,
        sharing(url, employee, key=key) as blocked,
        sharing(url, manager, key=key) as revoked,
        sharing(url, manager, key=key) as kept,
    ):
        assert [await status_of(share) for share in (blocked, revoked, kept)] == [200] * 3

        async def used():
            [person] = (await listed(api, search=blocked))["people"]
            return person["shares"][0]["used"] and person

        person = await eventually(used)
        assert person["shares"][0]["id"] == share_id(digest(blocked.split("/")[-2]))
        assert (await api.post("policy", json={"access": "ask", "life": 28800})).is_success
        assert (await api.post("revoke", json={"share": revoked})).is_success
        assert (await api.post("block", json={"person": person["email"]})).is_success
        for share in blocked, revoked:
            await eventually(partial(has_ended, share), 60)
        assert await status_of(kept) == 200
        assert (await api.post("unblock", json={"person": person["id"]})).is_success

    await eventually(lambda: any(line["act"] == "unblock" for line in lambdas.events("admin")))
    acts = [line["act"] for line in lambdas.events("admin") if line["act"] != "people"]
    assert acts == ["set_policy", "revoke", "block", "unblock"]
    for secret in employee, manager, *(share.split("/")[-2][22:] for share in (blocked, revoked, kept)):
        assert secret not in "".join(lambdas.stack.log)
    assert not lambdas.denied


async def test_a_heartbeat_has_the_sign_in_function_end_a_disabled_account(lambdas, provider):
    await provider.set_account("leaver")
    async with sharing(lambdas.url, await lambdas.credential("leaver"), key=lambdas.key) as url:
        assert await status_of(url) == 200
        await provider.disable("leaver")
        await eventually(partial(has_ended, url), 60)


async def test_a_person_outside_the_group_is_refused(lambdas):
    async with api_client(lambdas.url, await lambdas.credential("manager")) as api:
        assert (await api.post("people", json={})).status_code == 401


async def test_a_host_with_a_shares_url_finds_no_metadata_and_invokes_nothing(lambdas):
    before = lambdas.stack.cloud.operations["SignIn"]
    async with httpx2.AsyncClient(base_url=f"{lambdas.url}/.well-known/", trust_env=False, timeout=60) as http:
        assert (await http.get("oauth-protected-resource")).status_code == 404
        assert lambdas.stack.cloud.operations["SignIn"] == before
        assert (await http.get("oauth-protected-resource/me/mcp")).json()["resource"] == f"{lambdas.url}/me/mcp"


async def test_behind_the_domain_the_audit_log_has_the_viewers_address(shared_provider):
    domain = {"PUBLIC_URL": "https://relay.example.com", "CDN_SECRET": "cdn", "secrets": {"cdn": PROOF}}
    viewer = {"x-pagewire-cdn": PROOF, "cloudfront-viewer-address": "203.0.113.9:46532"}
    async with lambda_company(shared_provider, sockets=0, **domain) as company, api_client(company.url, "none") as api:
        assert (await api.get("me", headers=viewer)).status_code == 401
        [refusal] = await eventually(partial(company.events, "admin"))
        assert refusal["source"] == "203.0.113.9"
        assert (await api.get(f"{company.url}/admin")).headers["location"] == "https://relay.example.com/admin"


@pytest.mark.parametrize(
    ("kind", "writers"),
    [
        ("block", {"Admin"}),
        ("policy", {"Admin"}),
        ("revocation", {"Admin", "SignIn"}),
        ("signin", {"SignIn"}),
        ("oauth", {"SignIn"}),
        ("seen", {"Socket"}),
    ],
)
def test_only_its_own_function_may_write_a_record_on_which_access_rests(kind, writers):
    actions = [f"dynamodb:{action}" for action in ("PutItem", "UpdateItem", "DeleteItem")]
    functions = "Front", "Socket", "SignIn", "Admin"
    assert {name for name in functions for action in actions if allows(name, action, "Records", kind)} == writers
