"""A share never outlives the login that the page declared."""

import asyncio

from tests.shell.rig import agent, names, open_app, page, question, refusal, run, value
from tests.support.host import eventually


async def declare(host, user):
    await host.call("sample__run", code=f"Pagewire.connect().then(session => session.setUser({user}))")


async def test_the_first_users_agent_can_do_nothing_as_the_second(web, site, other_site):
    tab = await open_app(web, page(site, web, user="employee"))
    await open_app(web, page(other_site, web, user="employee"), "Other")
    async with agent(web) as host, agent(web, tab=tab) as tab_host, agent(web, access="ask") as asker:
        waiting = asyncio.create_task(refusal(host, "sample__wait"))
        approving = asyncio.create_task(refusal(asker, "sample__write"))
        await question(web)
        await eventually(lambda: run(host, "window.waiting"))
        await declare(host, "'manager'")
        await asyncio.gather(waiting, approving)
        assert web.session.questions == []
        assert (await tab_host.post("tools/list")).status_code == 404
        assert "login" in await refusal(host, "sample__write")
        assert not [name for name in await names(host) if name.startswith("sample__")]
        assert web.grants.coverage(host.share).dropped == [tab.app]
        assert await value(host, "other__write") == 1

        opening = asyncio.create_task(value(host, "open_app", app="sample"))
        (await question(web)).answer("always")
        await opening
        assert await run(host, "[writes, waiting]") == [0, False]
        await declare(host, "null")
        assert "login" in await refusal(host, "sample__write")


async def test_a_logout_in_a_plain_tab_of_the_same_site_counts(web, site, profile):
    await open_app(web, page(site, web, user="employee"))
    async with agent(web) as host, await profile.new_page() as plain:
        await plain.goto(site.add("/out", '<script src="/pagewire.js" data-connect data-user=""></script>'))
        await eventually(lambda: web.grants.coverage(host.share).dropped)
        await refusal(host, "sample__write")
