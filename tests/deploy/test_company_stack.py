"""A stack that is given single sign-on, and then a domain, on ministack with the real provider."""

from functools import partial

import pytest
from botocore.exceptions import ClientError

from pagewire.https import HttpsTransport
from pagewire.timeouts import Timeouts
from tests.company.admin_support import api_client, has_ended, listed, sharing, status_of
from tests.company.oauth_flow import oauth_host, shell_of
from tests.company.relay import new_browser, program, sign_in
from tests.deploy.stack import deployed
from tests.support.host import eventually, plain_host, text_of
from tests.support.oidc import ADMIN_GROUP, CLIENT_ID, CLIENT_SECRET, identity_provider

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

DOMAIN = "relay.example.com"
CERTIFICATE = "arn:aws:acm:us-east-1:000000000000:certificate/11111111-2222-3333-4444-555555555555"


class StackCompany:
    def __init__(self, provider, stack, url):
        self.provider, self.url, self.key = provider, url, stack.secret("JoinKeySecret")

    async def credential(self, account="employee", **options):
        return (await sign_in(self.provider, self.url, account, **options))["credential"]


@pytest.fixture(scope="module")
async def provider():
    async with identity_provider() as started:
        yield started


@pytest.fixture(scope="module")
async def stack(tmp_path_factory, provider):
    """Its `before` is what it was without an issuer: its resources' ids and its outputs."""
    async with deployed(tmp_path_factory.mktemp("clone")) as running:
        running.before = running.ids, running.outputs
        await running.build_layer_for_this_machine()
        await running.deploy_again(f"SingleSignOn={provider.issuer},{CLIENT_ID},{ADMIN_GROUP}")
        secrets = running.cloud.client("secretsmanager")
        secrets.put_secret_value(SecretId=running.outputs["ClientSecret"], SecretString=CLIENT_SECRET)
        yield running


@pytest.fixture(scope="module")
async def company(stack, provider):
    async with stack.front() as url:
        await provider.allow_redirect(f"{url}/signin/callback")
        yield StackCompany(provider, stack, url)


@pytest.fixture
async def api(company):
    async with api_client(company.url, await company.credential("administrator", admin=True)) as client:
        yield client


async def test_the_issuer_replaces_no_resource_and_changes_no_address(stack):
    ids, outputs = stack.before
    assert ids.items() <= stack.ids.items()
    assert outputs.items() <= stack.outputs.items()
    assert stack.outputs["SignInRedirect"] == f"{outputs['RelayUrl']}signin/callback"


async def test_a_block_ends_one_persons_share_and_leaves_one_over_plain_https(stack, company, api):
    url, key = company.url, company.key
    https = HttpsTransport(url, "", Timeouts())
    async with (
        sharing(url, await company.credential(), key=key, heartbeat=5) as blocked,
        program(url, await company.credential("manager"), key=key, heartbeat=5, transport=https) as session,
    ):
        kept = (await session.share(access="full")).url
        assert await status_of(blocked) == 200, stack.logs()
        people = (await listed(api, only="sharing"))["people"]
        assert [(each["name"], each["shares"][0]["access"]) for each in people] == [
            ("Employee", "ask"),
            ("Manager", "full"),
        ]
        assert (await api.post("block", json={"person": "employee@example.com"})).is_success
        await eventually(partial(has_ended, blocked), 90)
        async with plain_host(kept) as host:
            assert (text_of(await host.call("look")), session.transport) == ("seen", "https-stream")


async def test_a_host_signs_in_calls_refreshes_and_is_revoked_by_an_administrator(company, api):
    async with shell_of(company, "manager", heartbeat=5) as shell, oauth_host(company) as host:
        tokens, share = await host.grant(shell, "manager")
        tokens = (await host.refresh(tokens)).raise_for_status().json()
        assert text_of(await host.mcp(tokens).call("look")) == "seen"
        assert (await api.post("revoke", json={"share": share.id})).is_success
        await eventually(partial(host.is_refused, tokens), 90)
        assert (await host.refresh(tokens)).json()["error"] == "invalid_grant"


async def test_a_person_outside_the_group_may_not_administer(company):
    with pytest.raises(AssertionError, match="in no group that may administer"):
        await company.credential("manager", admin=True)
    async with api_client(company.url, await company.credential("manager")) as api:
        assert (await api.post("people", json={})).status_code == 401


async def test_no_role_may_scan_and_only_the_sign_in_function_reads_the_clients_secret(stack):
    secret, session = {"SecretId": stack.outputs["ClientSecret"]}, {"id": {"S": "born"}}
    for function in "Front", "Socket", "SignIn", "Admin":
        forbidden = [("dynamodb", "scan", {"TableName": stack.ids["Records"]})]
        if function != "SignIn":
            forbidden.append(("secretsmanager", "get_secret_value", secret))
        if function == "Admin":
            forbidden.append(("secretsmanager", "get_secret_value", {"SecretId": stack.outputs["SigningSecret"]}))
            forbidden.append(("dynamodb", "get_item", {"TableName": stack.ids["Table"], "Key": session}))
        credentials = stack.credentials(function)
        for service, operation, arguments in forbidden:
            with pytest.raises(ClientError, match="AccessDenied"):
                getattr(stack.cloud.client(service, credentials), operation)(**arguments)


async def test_a_later_deploy_adds_a_domain_and_keeps_the_issuer(stack, provider):
    records = stack.ids["Records"]
    await stack.deploy_again(f"CustomDomain={DOMAIN},{CERTIFICATE}")
    assert (stack.ids["Records"], stack.variables("Socket")["PAGEWIRE_ISSUER"]) == (records, provider.issuer)
    assert stack.outputs["SignInRedirect"] == f"https://{DOMAIN}/signin/callback"
    assert f'src="https://{DOMAIN}/pagewire.js"' in stack.outputs["ScriptTag"]
    assert stack.outputs["DomainTarget"].endswith(".cloudfront.net")
    async with stack.front() as url, new_browser() as http:
        metadata = await http.get(f"{url}/.well-known/oauth-protected-resource/me/mcp")
        assert metadata.json()["resource"] == f"https://{DOMAIN}/me/mcp"
