"""What each access level allows, and how a share ends."""

import asyncio

import pytest
from mcp import Client
from playwright.async_api import expect

from tests.support.host import plain_host, text_of

HOUR = 3600


async def drain(stream):
    return [message async for message in stream]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_read_gives_resources_prompts_and_read_only_tools_and_lists_no_others(open_tab, official_server, mode):
    tab = await open_tab(server=official_server)
    async with Client(await tab.share_by_hand(access="Read only"), mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {"look", "wait"}
        assert (await client.call_tool("look", {})).content[0].text == "seen"
        assert (await client.read_resource("trips://policy")).contents[0].text == "Economy"
        assert (await client.get_prompt("plan")).messages[0].content.text == "Plan it"
        refusal = await client.call_tool("book", {})
    assert refusal.is_error
    assert "read-only" in refusal.content[0].text
    assert await tab.ran() == []


async def test_full_asks_nothing(tab, agent):
    url = await tab.share_by_hand(access="Full access")
    assert text_of(await agent.call(url, "book", {"to": "Doha"})) == "booked"
    assert await tab.ran() == [{"to": "Doha"}]


async def test_a_method_that_cannot_be_classified_counts_as_a_write(tab, agent):
    assert "read-only" in (await agent.at(await tab.share("read")).request("trips/erase"))["error"]["message"]
    asking = asyncio.create_task(agent.at(await tab.share("ask")).request("trips/erase", year=2026))
    await expect(tab.question).to_contain_text("trips/erase")
    await expect(tab.question.get_by_role("button")).to_have_text(["Deny", "Allow once"])
    await tab.press("Deny")
    assert "did not run" in (await asking)["error"]["message"]


async def test_a_share_asks_and_lasts_eight_hours_unless_the_user_chooses_otherwise(tab):
    await tab.share_by_hand()
    access, left = await tab.page.evaluate("[session.shares[0].access, (session.shares[0].expires - Date.now()) / 1e3]")
    assert (access, round(left / HOUR, 1)) == ("ask", 8)


async def test_extending_keeps_the_url_and_expiry_ends_the_share_and_its_running_call(context, open_tab, agent):
    await context.clock.install()
    tab = await open_tab()
    url = await tab.share_by_hand(expiry="1 hour")
    await tab.press("Extend 8 h")
    await context.clock.fast_forward(int(8.9 * HOUR * 1000))
    assert text_of(await agent.call(url, "look")) == "seen"

    await tab.page.evaluate("session.shares[0].extend(30)")
    call = agent.call(url, "wait")
    await tab.until("ran.length")
    await context.clock.fast_forward(31_000)
    assert "expired" in text_of(await call)
    assert await tab.ran() == ["waiting", "aborted"]
    assert await agent.status(url) == 404
    await expect(tab.panel.get_by_role("button", name="Revoke")).to_be_hidden()


async def test_revoking_cancels_a_running_call_and_leaves_other_shares_alone(tab, agent):
    url = await tab.share(name="First")
    other = await tab.share(name="Second")
    call = agent.call(url, "wait")
    await tab.until("ran.length")
    await tab.open_panel()
    await tab.panel.get_by_role("group", name="First").get_by_role("button", name="Revoke").click()
    assert await agent.status(url) == 404
    assert "revoked" in text_of(await call)
    assert await tab.ran() == ["waiting", "aborted"]
    assert text_of(await agent.call(other, "look")) == "seen"


@pytest.mark.parametrize("ending", ["revocation", "expiry"])
async def test_the_end_of_a_share_ends_its_streams_on_every_transport(tab, agent, ending):
    url = await tab.share()
    await tab.open_panel()
    async with (
        plain_host(url, "legacy") as legacy,
        legacy.stream() as get,
        agent.at(url).stream() as listen,
        agent.http.stream("GET", url.removesuffix("mcp") + "sse") as sse,
    ):
        assert sse.status_code == 200
        readers = [asyncio.create_task(drain(stream)) for stream in (get, listen, sse.aiter_lines())]
        assert text_of(await agent.call(url, "look")) == "seen"
        assert not any(reader.done() for reader in readers)
        await (tab.press("Revoke") if ending == "revocation" else tab.page.evaluate("session.shares[0].extend(0.1)"))
        await asyncio.wait_for(asyncio.gather(*readers), 20)
    assert await agent.status(url) == 404


async def test_stop_cancels_running_calls_and_refuses_new_ones_until_the_user_resumes(tab, agent):
    url = await tab.share()
    call = agent.call(url, "wait")
    await tab.until("ran.length")
    await tab.open_panel()
    await tab.panel.get_by_role("button", name="Stop").dblclick()
    assert "stopped" in text_of(await call)
    assert "paused" in text_of(await agent.call(url, "look"))
    assert await tab.ran() == ["waiting", "aborted"]
    await expect(tab.badge).to_have_text("Agents paused")
    await tab.press("Resume")
    assert text_of(await agent.call(url, "look")) == "seen"
