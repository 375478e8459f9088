"""Starts the demo's parts, says how to use them, and keeps them running."""

import asyncio
import contextlib
import signal
import tempfile
import textwrap
import threading
import webbrowser
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from mobile_shell.launch import in_browser
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.shell import Shell
from mobile_shell.surfaces.frames import FrameSurface
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire.hosts import setups
from pagewire_cli.demo.apps import SampleApps, sample_apps
from pagewire_cli.demo.chromium import HOW_TO_GET, find_chromium, headless
from pagewire_cli.demo.errors import WalkthroughFailed
from relay_lambda.local.relay import local_relay

HOSTS = ("Claude Code", "Cursor", "VS Code")
LOADING_TIME = 120


class Demo(NamedTuple):
    apps: SampleApps
    shell: Shell[FrameSurface]
    mcp_url: str


@contextlib.asynccontextmanager
async def running_demo() -> AsyncIterator[Demo]:
    """Everything but the browser. Nothing is kept afterwards."""
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pagewire-demo-")))
        relay = await stack.enter_async_context(local_relay(log=lambda lines: None))
        apps = await stack.enter_async_context(sample_apps(relay=relay.url, examples=True))
        catalogue = tuple(App(app.name, app.title, f"{app.url}/", app.description) for app in apps)
        config = Config(relay.url, apps=catalogue, name="Demo")
        shell = await stack.enter_async_context(
            in_browser(draw, port=0, files=assets.files(), config=config, folder=folder, keychain=None)
        )
        apps.shell = shell.surface.origin
        tabs = [shell.tabs.open(app) for app in catalogue]
        shell.tabs.select(tabs[0])
        share = await shell.grants.share_workspace(name="Demo agent", access="full", expires_in=None)
        yield Demo(apps, shell, share.url)


async def show(*, open_browser: bool, walkthrough: bool) -> None:
    _stop_on_sigterm()
    async with running_demo() as demo:
        _print_addresses(demo)
        for setup in setups(demo.mcp_url):
            if setup.host in HOSTS:
                print(f"\n{setup.host}. {setup.where}\n{textwrap.indent(setup.text, '    ')}")
        print('\nThen ask: "I\'m in Shenzhen from Tuesday to Thursday for the supplier audit."')
        print("The apps' data is made up, so this URL may write without asking.")
        print("The apps run in the shell's browser tab: open it, and keep it open. Ctrl+C ends the demo.", flush=True)
        if open_browser:
            # It does not return while a text browser runs, and must not keep the process alive.
            threading.Thread(target=webbrowser.open, args=(demo.shell.surface.url,), daemon=True).start()
        if walkthrough:
            await _apps_loaded(demo)
            await _walk_through(demo)
        await asyncio.Event().wait()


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
    from pagewire_cli.demo.walkthrough import walk_through

    await walk_through(demo.mcp_url, demo.apps)


def _print_addresses(demo: Demo) -> None:
    print(f"Shell: {demo.shell.surface.url}\nMCP: {demo.mcp_url}\n")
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
