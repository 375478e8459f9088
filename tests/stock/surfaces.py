"""An agent on a stock app in which ann is signed in: in a plain tab, or in a shell that injects the script."""

import asyncio
from contextlib import asynccontextmanager

from mobile_shell.model.adapter import Adapter
from mobile_shell.surfaces.console import ConsoleView
from pagewire_cli.host import mcp_host
from tests.shell.rig import reset
from tests.stock.agent import Agent
from tests.stock.by_adapters import SHIPPED
from tests.support.host import eventually

SHARE = "async (options) => (await (await Pagewire.connect(options)).share({access: 'full'})).url"
SIGNED_IN = "Signed in"


@asynccontextmanager
async def in_plain_tab(context, relay, app, way, path=None):
    """`way` is "page_tools" or "adapter". The tab shows `path`, or the app's start page."""
    page = await context.new_page()
    await app.sign_in(page)
    await page.goto(app.url + path if path else app.home)
    await page.add_script_tag(url=f"{relay}/pagewire.js")
    options = {"pageTools": True} if way == "page_tools" else {"adapter": Adapter.shipped(SHIPPED[app.name]).data}
    async with mcp_host(await page.evaluate(SHARE, options)) as client:
        await eventually(lambda: tools_of(client), 60)
        yield Agent(client)


async def tools_of(client):
    return (await client.list_tools(cache_mode="refresh")).tools


@asynccontextmanager
async def in_shell(shell, browser, app, way):
    """`browser` is the extension's, where the shell has one."""
    listed = shell.tabs.add_app(app.home, app.name)
    if way == "page_tools":
        shell.catalogue.tools.set_page_tools(listed, True)
    else:
        shell.catalogue.tools.put(listed, "shipped", Adapter.shipped(SHIPPED[app.name]))
    tab = shell.tabs.open(app.login_url)
    try:
        await (sign_in_by_script(tab, app) if isinstance(tab.view, ConsoleView) else sign_in_by_hand(browser, tab, app))
        await eventually(lambda: tab.status == "ready", 60)
        async with mcp_host((await shell.grants.share_workspace(access="full")).url) as client:
            yield Agent(client, f"{listed.id}__")
    except TimeoutError:
        raise AssertionError(
            f"The tab is {tab.status} ({tab.detail}) at {tab.url}, after {app.requests[-8:]}"
        ) from None
    finally:
        reset(shell)


async def sign_in_by_script(tab, app):
    """The view returns no values, so the page answers in its title."""
    step = f"""if ({app.signed_in_script}) document.title = "{SIGNED_IN}";
        else if (document.readyState === "complete" && !window.typed) {{
            window.typed = true; {app.sign_in_script()} }}"""

    async def signed_in():
        tab.view.run(step)
        await asyncio.sleep(0.2)
        return tab.title == SIGNED_IN

    await eventually(signed_in, 60)


async def sign_in_by_hand(browser, tab, app):
    page = await browser.page_of(tab)
    await page.wait_for_selector(f"{app.login.signed_in}, {app.login.button}", state="attached")
    if not await page.query_selector(app.login.signed_in):
        await app.sign_in(page)
