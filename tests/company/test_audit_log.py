"""What an issuer adds to the audit log."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from mcp import Client
from mcp_types import Implementation

from pagewire.wire.policy import Policy
from pagewire.wire.tokens import share_id
from tests.company.relay import Defiant, new_browser, program
from tests.relay.puppet import modern
from tests.support.host import ERAS, eventually


def picked(events, *names):
    return [tuple(event[name] for name in names) for event in events]


@pytest.mark.parametrize("era", ERAS)
async def test_a_call_names_its_person_level_host_approval_and_fate(company, era):
    answers = iter(["once", "deny", "always"])

    async def ask(question):
        return next(answers)

    async with program(company.url, await company.credential(), ask=ask) as app:
        share = await app.share(access="ask")
        async with Client(share.url, mode=era, client_info=Implementation(name="Desk agent", version="1")) as client:
            await client.call_tool("look", {})
            for _ in range(4):
                await client.call_tool("write", {"note": "a private note"})

    calls = [event for event in company.events("call") if event["tool"]]
    assert picked(calls, "tool", "approved", "outcome", "fate") == [
        ("look", None, "ok", "ran"),
        ("write", "once", "ok", "ran"),
        ("write", None, "denied", "not_run"),
        ("write", "once", "ok", "ran"),
        ("write", "always", "ok", "ran"),
    ]
    who = company.person_id("employee"), "Employee", "employee@example.com", "ask"
    assert set(picked([*calls, *company.events("share")], "person", "person_name", "email", "access")) == {who}
    assert {event["host"] for event in calls} == {"Desk agent"}
    assert "a private note" not in "".join(company.lines)


async def test_a_change_of_level_and_a_blocked_persons_attempt_are_logged(company):
    app = Defiant(company.url, signin=(credential := await company.credential()))
    app.row["access"] = {app.digest: "full"}
    async with app:
        for _ in range(2):
            await app.hello(access={app.digest: "ask"})
    assert picked(company.events("share"), "outcome", "access") == [("created", "full"), ("level changed", "ask")]
    company.rules.block(company.person_id("employee"), "a test")
    async with Defiant(company.url, signin=credential):
        assert picked(company.events("refusal"), "signin", "email") == [("blocked", "employee@example.com")]


async def test_each_share_that_the_relay_ends_gets_one_line_that_says_why(company):
    credentials = [await company.credential(account) for account in ("employee", "employee", "manager")]
    async with AsyncExitStack() as stack, new_browser() as http:
        apps = [await stack.enter_async_context(Defiant(company.url, signin=each)) for each in credentials]
        company.rules.revoke(apps[0].session, apps[0].digest, "a test")
        await http.post(f"{company.url}/signin/out", json={"credential": credentials[1]})
        company.rules.block(company.person_id("manager"), "a test")
        for app in apps * 2:
            await app.hello()
        company.rules.unblock(company.person_id("manager"))
        await apps[1].hello(signin=await company.credential("employee"))
        await apps[2].hello(signin=await company.credential("manager"), shares={})
    whys = "revoked by an administrator", "signed out", "blocked"
    expected = [(share_id(app.digest), why) for app, why in zip(apps, whys, strict=True)]
    assert picked(company.events("revocation"), "share", "outcome") == expected


async def test_an_app_cannot_name_another_person_and_a_call_that_a_block_cut_off_is_logged(company):
    company.rules.set_policy(Policy(access="ask"))
    app = Defiant(company.url, signin=await company.credential(), user="manager", person="manager")
    app.row["access"] = {app.digest: "full"}
    async with app, new_browser() as http:
        http.headers["user-agent"] = "agent/1"
        sent = asyncio.create_task(http.post(app.url, **modern(name="write")))
        request = await app.request()
        company.rules.block(company.person_id("employee"), "a test")
        await app.expect("cancel")
        await app.say(request, "no", why="lost")
        await sent
    calls = await eventually(lambda: company.events("call"))
    assert picked(calls, "person_name", "user", "access", "host", "fate") == [
        ("Employee", "manager", "ask", "agent/1", "unknown")
    ]
