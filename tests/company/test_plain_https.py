"""A company's relay behind a proxy that lets no WebSocket through."""

import pytest

from pagewire.wire.tokens import digest, session_of
from relay_lambda.settings import RelayTimeouts
from tests.company.oauth_flow import allow, attribute, oauth_host, query_of, shell_of
from tests.company.relay import company_relay
from tests.company.test_badge import sign_in
from tests.deploy.stack import free_port
from tests.https.networks import KEY, WAYS_DOWN
from tests.network.proxies import nginx
from tests.sharing import conftest as sharing
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.full
agent, open_tab = sharing.agent, sharing.open_tab


@pytest.fixture(params=WAYS_DOWN)
def transport(request):
    return request.param


@pytest.fixture
async def company(provider, transport):
    port = free_port()
    async with nginx(port, WAYS_DOWN[transport]) as proxy:
        options = {"public_url": f"http://127.0.0.1:{proxy.port}", "origins": ["loopback"], "keys": [KEY]}
        options["timeouts"] = RelayTimeouts(grace=0, brief=0.2)
        async with company_relay(provider, port, relay=options) as started:
            started.key = KEY
            yield started


@pytest.fixture
def relay(company):
    return company.url


def is_held(company, session):
    return bool(company.relay.store.session(session).connection)


async def test_a_page_signs_in_and_shares_and_a_revocation_ends_its_hold(open_tab, company, provider, agent, transport):
    tab = await open_tab(attributes=f'data-key="{KEY}"')
    await sign_in(tab, provider)
    url = await tab.share("full")
    token = url.split("/")[-2]
    assert (await agent.status(url), await tab.page.evaluate("session.transport")) == (200, transport)
    assert [(line["person"], line["source"]) for line in company.events("share")] == [
        (company.person_id("employee"), "127.0.0.1")
    ]
    company.rules.revoke(session_of(token), digest(token), "IT Security")
    await tab.page.evaluate("dispatchEvent(new Event('online'))")
    await tab.until("session.shares.length === 0")
    await eventually(lambda: not is_held(company, session_of(token)))
    assert await agent.status(url) == 404


@pytest.mark.parametrize("transport", ["https-stream"])
async def test_a_host_that_signs_in_reaches_a_shell_with_no_share_once_its_user_turns_to_it(company):
    async with shell_of(company, heartbeat=60) as shell, oauth_host(company) as host:
        await eventually(lambda: not is_held(company, shell.session_id))
        async with host.confirming(attribute(await host.sign_in(), "data-ticket")) as lines:
            assert (await anext(lines))["state"] == "away"
            shell.expect()
            await allow(shell)
            answer = query_of([line async for line in lines][-1]["url"])
        assert text_of(await host.mcp((await host.redeem(answer["code"])).json()).call("look")) == "seen"
