"""Starts the demo's parts, says how to use them, and keeps them running."""

import asyncio
import contextlib
import signal
import tempfile
import textwrap
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, NamedTuple

from mobile_shell.launch import in_browser
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.shell import Shell
from mobile_shell.surfaces.extension.surface import ExtensionSurface
from mobile_shell.surfaces.frames import FrameSurface
from mobile_shell.surfaces.qt import QtSurface
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire.hosts import setups
from pagewire_cli.demo.apps import SampleApps, sample_apps
from pagewire_cli.demo.chromium import HOW_TO_GET, find_chromium, headless
from pagewire_cli.demo.errors import WalkthroughFailed
from pagewire_cli.demo.phone import ChatOptions, demo_relay, print_invitation

HOSTS = ("Claude Code", "Cursor", "VS Code")
LOADING_TIME = 120
UNCHANGED = "It has no Pagewire in it: agents work it by page tools, and you can teach it a task."
UNCHANGED_IN_FRAME = (
    "It has no Pagewire in it, so agents can work it only in the shell's window or through the extension."
)
TRY_UNCHANGED = """\
Then: "Claim 38 euros for today's taxi." Expenses has no Pagewire in it, so the agent uses page tools.
Or open Expenses, press Teach, send a claim, and press Done. The agent then has a tool for it."""
NEEDS_MORE = """\
The fourth app, Expenses, has no Pagewire in it, and a browser tab cannot add any to a frame. To try page tools and
teaching on it, install the extra `desktop`, or run `pagewire extension` and then `pagewire demo --extension`."""
WHERE = {
    FrameSurface: "The apps run in the shell's browser tab: open it, and keep it open.",
    QtSurface: "The apps run in the shell's window.",
    ExtensionSurface: "The apps run in your own tabs: press the Pagewire icon in your browser's toolbar, and allow "
    "their sites.\nIf there is no icon, run `pagewire extension`.",
}

Launch = Callable[..., contextlib.AbstractAsyncContextManager[Shell[Any]]]
"""One of `mobile_shell.launch`'s ways to start the shell."""


class Demo(NamedTuple):
    apps: SampleApps
    shell: Shell[Any]
    mcp_url: str
    pair_url: str


@contextlib.asynccontextmanager
async def running_demo(launch: Launch = in_browser, chat: ChatOptions | None = None) -> AsyncIterator[Demo]:
    """Everything but the browser. Nothing is kept afterwards."""
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pagewire-demo-")))
        relay, key = await stack.enter_async_context(demo_relay(chat))
        apps = await stack.enter_async_context(sample_apps(relay=relay, key=key, examples=True))
        catalogue = tuple(App(app.name, app.title, f"{app.url}/", app.description) for app in apps)
        framed = launch is in_browser
        description = UNCHANGED_IN_FRAME if framed else UNCHANGED
        expenses = App(apps.expenses.name, apps.expenses.title, f"{apps.expenses.url}/", description, page_tools=True)
        config = Config(relay, key, apps=(*catalogue, expenses), name="Demo")
        shell = await stack.enter_async_context(
            launch(draw, port=0, files=assets.files(), config=config, folder=folder, keychain=None)
        )
        apps.shell = shell.surface.origin if framed else None
        tabs = [shell.tabs.open(app) for app in (catalogue if framed else config.apps)]
        shell.tabs.select(tabs[0])
        share = await shell.grants.share_workspace(name="Demo agent", access="full", expires_in=None)
        yield Demo(apps, shell, share.url, share.pair_url)


async def show(launch: Launch, *, open_browser: bool, walkthrough: bool, chat: ChatOptions | None = None) -> None:
    _stop_on_sigterm()
    async with running_demo(launch, chat) as demo:
        surface = demo.shell.surface
        _print_addresses(demo)
        for setup in setups(demo.mcp_url):
            if setup.host in HOSTS:
                print(f"\n{setup.host}. {setup.where}\n{textwrap.indent(setup.text, '    ')}")
        print('\nThen ask: "I\'m in Shenzhen from Tuesday to Thursday for the supplier audit."')
        print(NEEDS_MORE if isinstance(surface, FrameSurface) else TRY_UNCHANGED)
        if chat:
            print_invitation(chat, demo.pair_url)
        print("\nThe apps' data is made up, so this URL may write without asking.")
        print(f"{WHERE[type(surface)]} Ctrl+C ends the demo.", flush=True)
        if open_browser and isinstance(surface, FrameSurface):
            # It does not return while a text browser runs, and must not keep the process alive.
            threading.Thread(target=webbrowser.open, args=(surface.url,), daemon=True).start()
        if walkthrough:
            await _apps_loaded(demo)
            await _walk_through(demo)
        await (surface.closed if isinstance(surface, QtSurface) else asyncio.Event()).wait()


async def show_headless() -> None:
    if not (program := find_chromium()):
        raise WalkthroughFailed(HOW_TO_GET)
    _stop_on_sigterm()
    async with running_demo() as demo, headless(program, demo.shell.surface.url) as browser:
        _print_addresses(demo)
        loaded, ended = asyncio.create_task(_apps_loaded(demo)), asyncio.create_task(browser.ended())
        await asyncio.wait([loaded, ended], timeout=LOADING_TIME, return_when=asyncio.FIRST_COMPLETED)
        if ended.done():
            raise WalkthroughFailed(ended.result())
        if not loaded.done():
            states = ", ".join(f"{tab.id}: {tab.status}" for tab in demo.shell.tabs)
            raise WalkthroughFailed(f"the apps did not load in {LOADING_TIME} s ({states})")
        await _walk_through(demo)


async def _walk_through(demo: Demo) -> None:
    # Only the script needs `mcp`, which takes half a second to import.
    from pagewire_cli.demo.walkthrough import claim_taxi, walk_through

    await walk_through(demo.mcp_url, demo.apps)
    if not isinstance(demo.shell.surface, FrameSurface):
        await claim_taxi(demo.mcp_url, demo.apps.expenses)


def _print_addresses(demo: Demo) -> None:
    if isinstance(demo.shell.surface, FrameSurface):
        print(f"Shell: {demo.shell.surface.url}")
    print(f"MCP: {demo.mcp_url}\n")
    print(f"Portal: {demo.apps.portal.url}/")
    for app in demo.apps:
        print(f"{app.title}, for a plain tab: {app.url}/", flush=True)


async def _apps_loaded(demo: Demo) -> None:
    while any(tab.status != "ready" for tab in demo.shell.tabs):
        await asyncio.sleep(0.05)


def _stop_on_sigterm() -> None:
    """Clean up as after Ctrl+C."""
    if task := asyncio.current_task():
        with contextlib.suppress(NotImplementedError):  # Windows has no such signal.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
