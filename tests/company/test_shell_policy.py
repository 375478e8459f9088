"""Where a company's policy holds in the shell, and what it does to the workspace."""

import time
from dataclasses import replace

import pytest

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.apps import App
from mobile_shell.model.company import OPEN, UNKNOWN
from mobile_shell.model.config import Config
from mobile_shell.model.errors import ShellError
from pagewire.shares import PolicyError
from pagewire.wire.policy import Policy
from tests.company.shell_world import ANN, company_world, decide, sign_in
from tests.shell.world import COMPANY, HR, LEAVE, TRIPS, settle, value_of
from tests.support.host import eventually
from tests.support.keychain import Keychain

pytestmark = pytest.mark.full

ELSEWHERE = "https://other.test"


@pytest.fixture
async def world(tmp_path):
    async with company_world(tmp_path, keychain=Keychain()) as world:
        yield world


async def listed(world, share):
    return {tool["name"] for tool in (await world.call(share, "list_tools"))["tools"]}


async def test_the_sign_in_is_encrypted_and_outlasts_a_crash(world):
    assert not any(ANN.credential.encode() in path.read_bytes() for path in world.folder.iterdir())
    await world.restart(crash=True)
    assert world.shell.session.person == ANN.person and not world.shell.sign_in.needed


async def test_the_policy_holds_when_the_shell_starts_offline(world):
    world.shell.set_page_tools(TRIPS, True)
    await decide(world, access="ask", page_tools=False, endpoints=[])
    world.relay.online = False
    await world.restart(crash=True)
    assert world.shell.company.policy.endpoints == [] and not world.shell.catalogue.tools.page_tools(TRIPS)
    with pytest.raises(PolicyError, match="IT Security"):
        await world.grants.share_workspace(access="full")


@pytest.mark.parametrize("issuer", [False, True])
async def test_the_policy_holds_on_another_relay_which_never_sees_the_credential(world, issuer):
    await decide(world, access="ask", life=3600)
    if issuer:
        world.relay.policies[ELSEWHERE] = Policy(rev=9, teaching=False)
    await world.shell.set_relay(ELSEWHERE)
    await settle()
    assert (ELSEWHERE, None) in world.relay.shown and (ELSEWHERE, ANN.credential) not in world.relay.shown
    if issuer:
        await sign_in(world)
    for _ in range(2):
        for terms in ({"access": "full", "expires_in": 60}, {"expires_in": 3601}, {"expires_in": None}):
            with pytest.raises(PolicyError):
                await world.grants.share_workspace(**terms)
        await world.grants.share_workspace(expires_in=3600)
        assert world.shell.company.policy.teaching is not issuer
        await world.restart()


async def test_the_policy_holds_with_a_relay_for_one_run(world):
    await decide(world, access="read")
    world._options["relay"] = ELSEWHERE
    await world.restart()
    assert (world.shell.session.relay, world.shell.session.policy.access) == (ELSEWHERE, "read")


async def test_a_copy_of_the_setup_keeps_the_policy_and_another_companys_setup_does_not(world):
    await decide(world, access="ask")
    await world.shell.configure(replace(COMPANY, relay=ELSEWHERE, name="Mine"))
    assert world.shell.session.policy.access == "ask"
    await world.shell.configure(Config(ELSEWHERE, None, (HR,), "Other Ltd"))
    assert world.shell.company.policy == OPEN
    assert (await world.share(HR)).access == "full"


async def test_a_company_that_moves_keeps_its_policy_until_the_new_relay_gives_one(world):
    await decide(world, access="ask")
    world.relay.policies[ELSEWHERE], world.relay.online = Policy(rev=1), False
    await world.shell.configure(replace(COMPANY, relay=ELSEWHERE))
    assert world.shell.company.policy.access == "ask"
    world.relay.online = True
    await sign_in(world)
    await eventually(lambda: world.shell.company.policy.access == "full")
    assert (await world.share(TRIPS)).access == "full"


async def test_never_signing_in_is_no_way_round_the_policy(tmp_path):
    async with company_world(tmp_path, signed_in=False) as world:
        assert world.shell.sign_in.needed == "none"
        await world.shell.set_relay(ELSEWHERE)
        await world.restart()
        assert world.shell.company.policy == UNKNOWN
        with pytest.raises(ShellError, match="Sign in with your company account first"):
            world.shell.set_page_tools(TRIPS, True)
        await world.shell.set_relay(COMPANY.relay, COMPANY.key)
        await sign_in(world)
        world.shell.set_page_tools(TRIPS, True)


async def test_a_relay_that_gives_up_its_issuer_lifts_the_policy(world):
    await decide(world, access="read")
    del world.relay.policies[COMPANY.relay]
    world.shell.session.wake()
    await eventually(lambda: world.shell.company.policy == OPEN)
    assert not world.shell.sign_in.needed and not world.shell.company.sign_in


async def test_a_tighter_policy_lowers_and_shortens_a_live_share(world):
    await world.open(TRIPS)
    share = await world.share(TRIPS)
    assert "trips__save_note" in await listed(world, share)
    await decide(world, access="read", life=3600)
    assert share.expires == pytest.approx(time.time() + 3600, abs=60)
    assert await listed(world, share) == {"trips__whoami"}
    assert not await world.call(share, "trips__save_note")
    await world.grants.extend(share, None)
    assert share.expires == share.latest


async def test_a_denied_tool_is_hidden_and_refused_by_whichever_name(world):
    tab = await world.open(TRIPS)
    await world.open(TRIPS, new=True)
    await world.open(LEAVE)
    world.shell.catalogue.add(mine := App("mine", "Mine", "https://trips.test/again/", own=True))
    await world.open(mine)
    share, single = await world.share(TRIPS, LEAVE, mine), await world.grants.share_tab(tab, access="full")
    names = {"trips__save_note", "trips-2__save_note", "mine__save_note"}
    assert names <= await listed(world, share)
    await decide(world, deny=["trips__save_*"])
    assert not names & await listed(world, share)
    for name in names:
        assert "IT Security does not allow" in str((await world.start(share, name)).result())
        assert not await world.call(share, "call_tool", name=name)
    assert not await world.call(single, "save_note")
    assert not world.browser.requests
    assert await world.call(share, "leave__save_note")


async def test_a_tool_that_always_asks_does_so_each_time_even_in_a_full_share(world):
    await world.open(TRIPS)
    await world.open(TRIPS, new=True)
    share = await world.share(TRIPS)
    await decide(world, ask=["trips__whoami"])
    for name in ("trips__whoami", "trips__whoami", "trips-2__whoami"):
        response = await world.start(share, name)
        assert not world.questions[0].can_always
        assert await world.answer(response, "always")
    assert value_of((await world.start(share, "trips__save_note")).result())


async def test_page_tools_and_own_adapters_leave_open_tabs_and_come_back_with_a_laxer_policy(world):
    shell, gitea = world.shell, Adapter.shipped("gitea")
    shell.set_page_tools(TRIPS, True)
    shell.add_adapter(TRIPS, "taught-issue", gitea)
    tab = await world.open(TRIPS)
    before = tab.view.page.engine
    assert before["pageTools"] and before["adapters"]
    await decide(world, page_tools=False, teaching=False)
    assert not tab.view.page.engine and "read_page" not in tab.tools
    for refused in (
        lambda: shell.set_page_tools(LEAVE, True),
        lambda: shell.add_adapter(LEAVE, "added", gitea),
        lambda: shell.teacher.start(tab),
    ):
        with pytest.raises(ShellError, match="IT Security does not allow"):
            refused()
    await decide(world)
    assert tab.view.page.engine == before


async def test_a_share_that_an_administrator_revoked_is_remembered_until_it_is_dismissed(world):
    share, other = await world.share(TRIPS), await world.share(LEAVE)
    world.relay.ended[share.digest] = "revoked"
    world.shell.session.wake()
    await settle()
    await world.restart(crash=True)
    [ended] = world.shell.company.ended
    assert (ended.id, ended.why, [one.id for one in world.grants.shares]) == (share.id, "revoked", [other.id])
    world.shell.company.dismiss(ended)
    await world.restart(crash=True)
    assert not world.shell.company.ended
