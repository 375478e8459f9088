"""Calls that say nothing for a long time."""

import asyncio

import pytest

from tests.mcp.pages import open_page
from tests.mcp.talker import WIRES, talker
from tests.support.processes import relay_process

SCALE = 0.02
SILENCE = 240 * SCALE


@pytest.mark.full
async def test_a_tool_or_a_person_who_is_silent_for_four_minutes_of_the_relays_time_still_gets_through(context, site):
    # `away` keeps its length: a busy machine may hold up the page's answer to a probe.
    async with relay_process("--clock", f"scale={SCALE}", "--clock", "away=30", "--clock", "call=60") as relay:
        script = f"""
            await add("think", () => new Promise((resolve) => setTimeout(resolve, {SILENCE * 1000}, "thought")));
            session.attach(() => serverWith({{
                ask: async ({{server}}) => (await server.elicitInput(question("Who?"))).content.name,
            }}));
        """
        page = await open_page(context, site, relay, script, sdk=True)

        async def both(wire):
            async with talker(page.url_for_hosts, wire) as host:
                answer = host.answer
                host.answer = lambda question: later(answer(question))
                return await asyncio.gather(host.text("think"), host.text("ask"))

        async def later(answering):
            await asyncio.sleep(SILENCE)
            return await answering

        assert await asyncio.gather(*map(both, WIRES)) == [["thought", "employee"]] * 3
