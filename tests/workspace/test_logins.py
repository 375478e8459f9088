"""In the shell and in a portal, a share never passes to another login of an app without its user's word."""

import asyncio

import pytest

from tests.shell.rig import names, refusal, run, value
from tests.support.host import eventually


@pytest.mark.full
async def test_a_change_of_login_suspends_that_app_and_no_other(place, site, other_site):
    await place.start(Sample=place.page(site, user="employee"), Other=place.page(other_site, user="employee"))
    async with place.agent() as host:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        await eventually(lambda: run(host, "window.waiting"))
        await host.call("sample__run", code="Pagewire.connect().then(session => session.setUser('manager'))")
        assert "may have run" in await waiting
        assert "login" in await refusal(host, "sample__write")
        assert not [name for name in await names(host) if name.startswith("sample__")]
        assert await value(host, "other__write") == 1
        await place.accept_login(host, "sample")
        assert await run(host, "[writes, waiting]") == [0, False]


async def test_always_does_not_outlive_the_login_even_when_the_user_agrees_again(place, site):
    await place.start(Sample=place.page(site, user="employee"))
    async with place.agent(access="ask") as host:
        for before, user in (("employee", "manager"), ("manager", "employee")):
            calling = asyncio.create_task(value(host, "sample__write"))
            assert (await place.answer("always")).user == before
            await calling
            await value(host, "sample__write")
            place.page(site, user=user)
            await place.reload("sample")
            await refusal(host, "sample__echo", text="a")
            await place.accept_login(host, "sample")


async def test_signing_in_for_the_first_time_keeps_the_app_in_the_share(place, site):
    await place.list(Sample=place.page(site, user="", tools=False))
    async with place.agent() as host:
        assert "needs a login" in await refusal(host, "open_app", app="sample")
        place.page(site, user="employee")
        await place.reload("sample")
        assert await value(host, "sample__write") == 1


async def test_a_page_that_has_not_said_who_is_logged_in_serves_no_share_that_depends_on_it(place, site):
    await place.start(Sample=place.page(site, user="employee"))
    async with place.agent() as host:
        place.page(site)
        await place.reload("sample")
        assert "has not said who is logged in" in await refusal(host, "sample__write")
        place.page(site, user="employee")
        await place.reload("sample")
        assert await value(host, "sample__write") == 1
