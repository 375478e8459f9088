"""The tasks in a tab that loads the script itself, and what they cost."""

import pytest

from tests.stock import by_adapters, by_page_tools
from tests.stock.surfaces import in_plain_tab

pytestmark = pytest.mark.full


async def test_page_tools_alone_work_the_app(context, relay, stock_app):
    async with in_plain_tab(context, relay, stock_app, "page_tools") as agent:
        await by_page_tools.TASKS[stock_app.name](agent, stock_app)


async def test_the_adapter_works_the_app(context, relay, any_app):
    async with in_plain_tab(context, relay, any_app, "adapter") as agent:
        await by_adapters.TASKS[any_app.name](agent, any_app)


def check_budget(agent, calls, size):
    """`pytest -rP` shows the figures."""
    print(f"\nCalls: {len(agent.results)} of {calls}. Bytes: {agent.bytes} of {size}.")
    assert len(agent.results) <= calls and agent.bytes <= size


async def test_page_tools_find_a_user_and_change_the_email_in_3_calls_and_3800_bytes(context, relay, django_app):
    async with in_plain_tab(context, relay, django_app, "page_tools") as agent:
        before = django_app.snapshot()
        await agent.read()
        await agent.read("Users", search="user121")
        await agent.call("submit_form", url=agent.link("user121"), values={"Email address": "moved@example.com"})
    assert django_app.changes(before) == {("auth_user", 121): {"email": "moved@example.com"}}
    check_budget(agent, calls=3, size=3800)


async def test_the_adapter_finds_a_user_and_changes_the_email_in_1_call_and_500_bytes(context, relay, django_app):
    async with in_plain_tab(context, relay, django_app, "adapter") as agent:
        before, values = django_app.snapshot(), {"email": "moved@example.com"}
        await agent.call("find_and_edit_record", app="auth", model="user", name="user122", values=values)
    assert django_app.changes(before) == {("auth_user", 122): values}
    check_budget(agent, calls=1, size=500)
