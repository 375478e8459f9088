"""A company's policy holds for the apps in a portal, whose frames never hear of it."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from mobile_shell.workspace.names import outer_name
from pagewire.wire.policy import Policy
from relay_lambda.front.pages import script_tag
from tests.forms.forms import failed
from tests.shell.rig import agent, names, open_app, refusal, run, value
from tests.support.host import eventually
from tests.support.shell import web_shell
from tests.support.site import serve_site
from tests.workspace.places import Place, PortalPlace, ShellPlace

pytestmark = pytest.mark.full

ODD = "delete.everything"
LONG = "purge_" + "x" * 50 + ".all"
"""It is shortened again by each portal that it passes."""


async def sign_in(company, portal):
    async with portal.window.expect_popup() as popup:
        await portal.window.evaluate("session.signIn().then(() => {})")
    await company.provider.sign_in(await popup.value, "employee")
    await eventually(lambda: portal.window.evaluate("session.policy.by && !session.signingIn"))


def sample_page(company, site):
    tools = "".join(f"register('{name}', () => String(++writes));" for name in (ODD, LONG))
    tag = f'<script src="{company.url}/pagewire.js" data-connect></script>'
    return Place().page(site, "/sample", tag=tag, body=f"<script>{tools}</script>")


def portal_page(company, site, within, **apps):
    """A portal that joins whatever frames it at the origin `within`."""
    options = {"apps": [{"name": name, "url": url} for name, url in apps.items()], "container": "main"}
    tag = f'<script src="{company.url}/pagewire.js" data-connect data-shell="{within}"></script>'
    return site.add(
        "/portal", f"<!doctype html>{tag}<main></main><script>Pagewire.portal({json.dumps(options)})</script>"
    )


async def open_portal(shell, url):
    tab = await open_app(shell, url, "Portal")
    await eventually(lambda: "open_app" in tab.tools)
    return tab


async def open_inner(host, prefix=""):
    """Opens the portal `inner`, and the sample app in it."""
    await value(host, f"{prefix}open_app", app="inner")

    async def is_listed():
        return f"{prefix}inner__open_app" in await names(host)

    await eventually(is_listed)
    await value(host, f"{prefix}inner__open_app", app="sample")


async def test_denied_tools_and_page_tools_are_hidden_and_refused_by_every_way_in(company, context, site):
    policy = Policy(deny=["wait", "sample__delete.*"], ask=["write"], page_tools=False, by="IT")
    company.rules.set_policy(policy)
    with serve_site() as own:
        portal = PortalPlace(await context.new_page(), own, company.url)
        tag = script_tag(
            f"{company.url}/pagewire.js", f'data-connect data-user="ann" data-page-tools data-shell="{own.url}"'
        )
        odd = f"<script>register('{ODD}', () => String(++writes))</script>"
        await portal.start(Sample=portal.page(site, tag=tag, body=odd))
        await sign_in(company, portal)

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
            await expect(portal.window.get_by_role("alertdialog").get_by_role("heading")).to_have_text("Write")
            assert (await portal.answer("once")).app == "Sample"
            assert await writing == 1

        fields = "tool", "outcome", "origin", "app_origin", "app_user"
        logged = [tuple(map(event.get, fields)) for event in company.events("call")]
        for tool, outcome in (("open_app", "ok"), ("sample__wait", "denied"), ("sample__write", "ok")):
            assert (tool, outcome, own.url, site.url, "ann") in logged


async def test_a_portal_in_a_shell_is_no_way_to_a_denied_tool(company, context, site):
    company.rules.set_policy(Policy(deny=["echo", "delete.*"], ask=["write"], by="IT"))
    async with web_shell(context, relay=company.url) as shell:
        await shell.session.sign_in(await company.credential())
        page = portal_page(company, site, shell.surface.origin, Sample=sample_page(company, site))
        tab = await open_portal(shell, page)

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


async def test_a_tool_that_a_portal_cannot_name_yet_is_not_put_to_the_user(company, context, site):
    """Its app could be opened while they decide, and it would then run."""
    company.rules.set_policy(Policy(deny=["delete.*"], by="IT"))
    async with web_shell(context, relay=company.url) as shell:
        await shell.session.sign_in(await company.credential())
        page = portal_page(company, site, shell.surface.origin, Sample=sample_page(company, site))
        async with agent(shell, access="ask", tab=await open_portal(shell, page)) as host:
            result = await asyncio.wait_for(host.call("call_tool", name=outer_name("sample", ODD)), 10)
            assert "no such tool" in failed(result, "not_run")


async def refuses_every_way_through(host, prefix=""):
    for tool in (ODD, LONG):
        name = outer_name("sample", tool)
        for result in (
            await host.call(f"{prefix}inner__call_tool", name=name),
            await host.call(f"{prefix}call_tool", name="inner__call_tool", arguments={"name": name}),
            await host.call(f"{prefix}call_tool", name=outer_name("inner", name)),
        ):
            assert "IT does not allow this tool" in failed(result, "not_run")
    assert await value(host, f"{prefix}inner__call_tool", name="sample__write") == 1


async def test_a_portal_in_a_portal_is_no_way_to_a_denied_tool(company, context, site):
    company.rules.set_policy(Policy(deny=["delete.*", "inner__sample__*.all"], by="IT"))
    with serve_site() as own:
        portal = PortalPlace(await context.new_page(), own, company.url)
        await portal.list(Inner=portal_page(company, site, own.url, Sample=sample_page(company, site)))
        await sign_in(company, portal)
        async with portal.agent() as host:
            await open_inner(host)
            assert not [name for name in await names(host) if "delete" in name or "purge" in name]
            await refuses_every_way_through(host)


async def test_nor_is_a_portal_in_a_portal_in_a_shell(company, context, site):
    company.rules.set_policy(Policy(deny=["delete.*", "*.all"], by="IT"))
    with serve_site() as own:
        async with web_shell(context, relay=company.url) as shell:
            await shell.session.sign_in(await company.credential())
            inner = portal_page(company, site, own.url, Sample=sample_page(company, site))
            await open_portal(shell, portal_page(company, own, shell.surface.origin, Inner=inner))
            async with agent(shell) as host:
                await open_inner(host, "portal__")
                await refuses_every_way_through(host, "portal__")
