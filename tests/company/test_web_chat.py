"""`pagewire chat` on a company's relay. Visitors do not sign in: they act under the share of someone who did."""

import asyncio

import pytest

from mobile_shell.chat.visitors.limits import Limits
from mobile_shell.web_chat.server import serving_chat
from pagewire.web_server import listen
from pagewire.wire.policy import Policy
from tests.chat.desk import Desk
from tests.chat.scripted_model import says, scripted_model
from tests.company.relay import program
from tests.support.host import eventually
from tests.web_chat.rig import token_of

pytestmark = pytest.mark.full


@pytest.fixture
async def model():
    async with scripted_model() as server:
        yield server


@pytest.fixture
async def visit(company, model):
    with listen("127.0.0.1", 0) as listener:
        async with (
            serving_chat(listener, company.url, model.endpoint, Limits(recheck=0.05)) as visits,
            program(company.url, await company.credential()) as session,
        ):
            yield await visits.enter(token_of(await session.share(access="full")), "en")


async def set_policy(company, visit, **rules):
    """Returns once the front has read it."""
    company.rules.set_policy(Policy(**rules))

    async def told():
        return (await visit.host.relay.describe(visit.host.tokens[0])).policy.endpoints == rules["endpoints"]

    await eventually(told)


async def test_a_model_that_the_policy_does_not_list_is_sent_nothing_and_costs_nothing(company, visit, model, caplog):
    desk = Desk(visit.host)
    for endpoints in ([], ["https://llm.example.com/v1"]):
        await set_policy(company, visit, endpoints=endpoints)
        await desk.say()
        assert "Your company does not allow the model" in desk.last.text
    assert (model.paths, visit.host.messages_left) == ([], 30)
    assert "policy does not list this chat's model" in caplog.text

    await set_policy(company, visit, endpoints=[model.url], deny=["write"])
    model.will(says("Allowed"))
    await desk.say()
    assert desk.last.text == "Allowed"
    offered = {name.rpartition("__")[2] for name in model.tools()}
    assert "look" in offered and "write" not in offered


async def test_a_tighter_policy_cuts_off_an_answer_that_is_streaming(company, visit, model):
    desk, held = Desk(visit.host), asyncio.Event()
    model.will([*says("Begun")[:-1], held, *says(" and finished")])
    await visit.host.send("Go")
    await eventually(lambda: desk.last.text == "Begun")
    await set_policy(company, visit, endpoints=[])
    await eventually(lambda: not visit.host.policy().endpoints)
    held.set()
    await desk.idle()
    assert "finished" not in str(visit.host.conversation.entries) and "could not answer" in desk.last.text


async def test_blocking_the_shares_owner_ends_the_visit(company, visit):
    visit.arrive()
    company.rules.block(company.person_id("employee"), "administrator")
    assert await eventually(lambda: visit.over) == "ended"
