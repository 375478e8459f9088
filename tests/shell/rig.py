"""Apps and agents for the shell's tests."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.host import eventually, plain_host, text_of

APP = Path(__file__).with_name("app.js").read_text("utf-8")
SCRIPT = (Path(__file__).parents[2] / "pagewire/static/pagewire.js").read_text("utf-8")


def page(site, shell, path="/", *, body="", user=None, tools=True, headers=None, script=None):
    """Adds a page. It loads Pagewire itself only where the shell cannot inject it, unless `script` says otherwise."""
    site.add("/pagewire.js", SCRIPT)
    site.add("/app.js", APP)
    framed = hasattr(shell.surface, "wires")
    declared = "" if user is None else f'data-user="{user}"'
    listed = f'data-shell="{shell.surface.origin}"' if framed else ""
    wanted = framed or user is not None if script is None else script
    tag = f'<script src="/pagewire.js" data-connect {listed} {declared}></script>' if wanted else ""
    app = '<script src="/app.js"></script>' if tools else ""
    return site.add(path, f"<!doctype html><title>Sample</title>{tag}{app}<body>{body}", headers)


async def reaches(tab, status):
    try:
        await eventually(lambda: tab.status == status, 60)
    except TimeoutError:
        raise AssertionError(f"the tab is {tab.status}, not {status}: {tab.detail}") from None
    return tab


async def open_app(shell, url, name="Sample"):
    return await reaches(shell.tabs.open(shell.tabs.add_app(url, name)), "ready")


@asynccontextmanager
async def agent(shell, era="legacy", *, access="full", apps=None, tab=None):
    """A host on a share of the workspace, or of `tab`. The share is its `share`."""
    share = await (
        shell.grants.share_tab(tab, access=access) if tab else shell.grants.share_workspace(apps, access=access)
    )
    async with plain_host(share.url, era) as host:
        host.share = share
        yield host


async def value(host, tool, **arguments):
    result = await host.call(tool, **arguments)
    assert not result.get("isError"), result
    return json.loads(text_of(result))


async def refusal(host, tool, **arguments):
    result = await host.call(tool, **arguments)
    assert result.get("isError"), result
    return text_of(result)


async def run(host, code, app="sample"):
    """The value of a JavaScript expression in an app's page."""
    return await value(host, f"{app}__run" if app else "run", code=code)


async def names(host):
    return [tool["name"] for tool in (await host.request("tools/list"))["result"]["tools"]]


async def question(shell):
    return (await eventually(lambda: shell.session.questions))[0]


def reset(shell):
    for share in shell.session.shares:
        shell.session.end(share)
    for tab in list(shell.tabs):
        shell.tabs.close(tab)
    for app in shell.catalogue.apps:
        if app.own:
            shell.catalogue.remove(app)
