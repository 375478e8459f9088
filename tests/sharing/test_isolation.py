"""A share reaches neither another login nor what belongs to another share."""

import pytest
from playwright.async_api import expect

from tests.support.host import plain_host, text_of

EMPLOYEE = 'data-user="employee"'


@pytest.mark.parametrize("where", ["this tab", "another tab"])
async def test_after_a_logout_and_a_login_the_first_users_agent_can_do_nothing(open_tab, agent, where):
    tab = await open_tab(attributes=EMPLOYEE)
    login = tab if where == "this tab" else await open_tab(attributes=EMPLOYEE)
    full, asking = await tab.share("full"), await tab.share("ask")
    running, waiting = agent.call(full, "wait"), agent.call(asking, "book")
    await tab.until("ran.length && session.questions.length")

    await login.page.evaluate("session.setUser(null); session.setUser('manager')")
    assert "logged out" in text_of(await running)
    assert "did not run" in text_of(await waiting)
    assert [await agent.status(full), await agent.status(asking)] == [404, 404]
    await expect(tab.question).to_be_hidden()

    await login.page.evaluate("session.setUser('employee')")
    assert await agent.status(full) == 404
    assert await tab.ran() == ["waiting", "aborted"]


async def test_a_share_outlives_a_page_load_as_the_same_user_but_not_as_another(open_tab, agent):
    manager = await open_tab(attributes='data-user="manager"')
    managers_page = manager.page.url
    await manager.page.close()
    tab = await open_tab(attributes=EMPLOYEE)
    url = await tab.share("full")
    await tab.page.reload()
    assert text_of(await agent.call(url, "book")) == "booked"

    await tab.page.goto(managers_page)
    assert await agent.status(url) == 404
    assert await tab.ran() == []


async def test_the_next_user_does_not_see_what_the_last_ones_agent_did(open_tab, agent):
    tab = await open_tab(attributes=EMPLOYEE)
    await agent.call(await tab.share("full"), "book")
    await tab.open_panel()
    await tab.panel.get_by_text("Activity").click()
    await expect(tab.panel.get_by_role("listitem")).to_have_count(1)
    await tab.page.evaluate("session.setUser('manager')")
    await expect(tab.panel.get_by_role("listitem")).to_have_count(0)


async def test_an_mcp_session_id_is_useless_with_another_share_or_session(tab, open_tab, agent):
    url = await tab.share("full")
    second = await open_tab()
    async with plain_host(url, "legacy") as host:
        for other in (await tab.share("full"), await second.share("full")):
            host.url = other
            assert (await host.post("tools/call", name="book")).status_code == 404
            await agent.http.delete(host.url, headers=host.headers)
        assert await tab.ran() == await second.ran() == []
        host.url = url
        assert text_of(await host.call("book")) == "booked"


async def test_a_request_state_works_once_for_its_own_share_and_call(open_tab, official_server, agent):
    tab, second = await open_tab(server=official_server), await open_tab(server=official_server)
    url = await tab.share("full")
    asked = await agent.call(url, "confirm")
    answers = {key: {"action": "accept", "content": {"seat": "12A"}} for key in asked["inputRequests"]}
    retry = {"requestState": asked["requestState"], "inputResponses": answers}

    misuses = [(await tab.share("full"), "confirm", {}), (await second.share("full"), "confirm", {})]
    for misuse in [*misuses, (url, "book", {}), (url, "confirm", {"cabin": "business"})]:
        assert (await agent.call(*misuse, **retry))["data"]["pagewire/code"] == "bad_state"
    assert await tab.ran() == await second.ran() == []

    assert text_of(await agent.call(url, "confirm", **retry)) == "confirmed"
    assert (await agent.call(url, "confirm", **retry))["data"]["pagewire/code"] == "bad_state"
    assert await tab.ran() == [{"seat": "12A"}]
