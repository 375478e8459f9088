"""A company's policy holds for the apps in a portal, whose frames never hear of it."""

import asyncio
import json

import pytest

from mobile_shell.workspace.names import outer_name
from pagewire.wire.policy import Policy
from relay_lambda.front.pages import script_tag
from tests.forms.forms import failed
from tests.shell.rig import agent, names, open_app, refusal, run, value
from tests.support.host import eventually
from tests.support.shell import web_shell
from tests.support.site import serve_site
from tests.workspace.places import PortalPlace, ShellPlace

pytestmark = pytest.mark.full

ODD = "delete.everything"


async def test_denied_tools_and_page_tools_are_hidden_and_refused_by_every_way_in(company, context, site):
    policy = Policy(deny=["wait", "sample__delete.*"], ask=["write"], page_tools=False, by="IT")
    company.rules.set_policy(policy)
    with serve_site() as own:
        portal = PortalPlace(await context.new_page(), own, company.url)
        tag = script_tag(f"{company.url}/pagewire.js", f'data-connect data-page-tools data-shell="{own.url}"')
        odd = f"<script>register('{ODD}', () => String(++writes))</script>"
        await portal.start(Sample=portal.page(site, tag=tag, body=odd))
        async with portal.window.expect_popup() as popup:
            await portal.window.evaluate("session.signIn().then(() => {})")
        await company.provider.sign_in(await popup.value, "employee")
        await eventually(lambda: portal.window.evaluate("session.policy.by && !session.signingIn"))

        async with portal.agent() as host:
            allowed = ["sample__echo", "sample__write", "sample__run"]
            assert [name for name in await names(host) if "__" in name] == allowed
            for tool in ("open_app", "list_tools"):
                assert [listed["name"] for listed in (await value(host, tool, app="sample"))["tools"]] == allowed
            for name in ("sample__wait", "sample__read_page", f"sample__{ODD}", outer_name("sample", ODD)):
                for result in (await host.call(name), await host.call("call_tool", name=name)):
                    assert "IT does not allow this tool" in failed(result, "not_run")
            assert "wait" not in await refusal(host, "sample__nothing")
            assert await run(host, "writes") == 0

            writing = asyncio.create_task(value(host, "call_tool", name="sample__write"))
            assert (await portal.answer("once")).app == "Sample"
            assert await writing == 1


async def test_a_portal_in_a_shell_is_no_way_to_a_denied_tool(company, context, site):
    company.rules.set_policy(Policy(deny=["echo", "delete.*"], ask=["write"], by="IT"))
    async with web_shell(context, relay=company.url) as shell:
        await shell.session.sign_in(await company.credential())
        script = f'<script src="{company.url}/pagewire.js" data-connect'
        odd = f"<script>register('{ODD}', () => String(++writes))</script>"
        apps = [{"name": "Sample", "url": ShellPlace(shell).page(site, "/sample", tag=f"{script}></script>", body=odd)}]
        start = f"<main></main><script>Pagewire.portal({json.dumps({'apps': apps, 'container': 'main'})})</script>"
        page = f'<!doctype html>{script} data-shell="{shell.surface.origin}"></script>{start}'
        tab = await open_app(shell, site.add("/portal", page), "Portal")
        await eventually(lambda: "open_app" in tab.tools)

        async with agent(shell) as host, agent(shell, access="ask", tab=tab) as asking:
            await value(host, "portal__open_app", app="sample")
            for name in ("sample__echo", outer_name("sample", ODD)):
                for result in (
                    await host.call("portal__call_tool", name=name),
                    await host.call("call_tool", name="portal__call_tool", arguments={"name": name}),
                    await asyncio.wait_for(asking.call(name), 20),
                    await asyncio.wait_for(asking.call("call_tool", name=name), 20),
                ):
                    assert "IT does not allow this tool" in failed(result, "not_run")
            assert await run(host, "writes", "portal__sample") == 0

            writing = asyncio.create_task(value(host, "portal__call_tool", name="sample__write"))
            await ShellPlace(shell).answer("once")
            assert await writing == 1
