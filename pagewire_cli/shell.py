"""`pagewire shell`: the shell on a computer, in its own window, in the browser or behind the extension."""

import argparse
import asyncio
import contextlib
import signal
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

from mobile_shell import launch
from mobile_shell.model.config import load_config
from mobile_shell.model.errors import ShellError
from mobile_shell.shell import Shell
from mobile_shell.surfaces.extension.surface import ExtensionSurface
from mobile_shell.surfaces.served import ServedSurface
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire import web_server

_LIMITS = """\
In a browser, apps open in frames. That limits the shell:
  - A site that refuses to be framed does not open, and many single-sign-on pages refuse.
  - A site on another host may not get its cookies, and so cannot keep you signed in.
  - A page must load pagewire.js itself, with data-shell="{origin}".
  - Agents reach your apps only while the shell's browser tab is open."""
_IN_PANEL = "press the Pagewire icon in your browser's toolbar. If there is none, run `pagewire extension`."
_WITHOUT_BROWSER = 60
"""Seconds, which is longer than the extension's alarm takes to wake its worker."""
_NO_WINDOW = (
    "A window has none of the first three limits. It needs a display, and Pagewire installed with the extra `desktop`."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="web apps to open, and to add to your apps")
    parser.add_argument("--relay", metavar="URL", help="the relay to use for this run")
    parser.add_argument("--key", help="the relay's join key")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a company's set-up (TOML) to use for this run")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--browser", action="store_true", help="use the browser even if a window is possible")
    where.add_argument("--extension", action="store_true", help="use your browser's own tabs; see `pagewire extension`")
    parser.add_argument("--end-with-browser", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--no-open", action="store_true", help="with the browser, only print the address")
    parser.add_argument("--port", type=int, help=f"with the browser {launch.DEFAULT_PORT} by default; 0 picks one")


def run(arguments: argparse.Namespace) -> int:
    try:
        web_server.run(_serve(arguments))
    except ShellError as mistake:
        print(f"pagewire shell: {mistake}", file=sys.stderr)
        return 1
    return 0


async def _serve(arguments: argparse.Namespace) -> None:
    options: dict[str, Any] = {"files": assets.files(), "relay": arguments.relay, "key": arguments.key}
    if arguments.config:
        options["config"] = load_config(arguments.config)
    if arguments.port is not None:
        options["port"] = arguments.port
    if arguments.extension:
        async with launch.in_extension(draw, **options) as beside:
            _begin(beside, arguments.urls, ended := asyncio.Event(), _IN_PANEL)
            if arguments.end_with_browser:
                _end_with_browser(beside.surface, ended)
            await ended.wait()
        return
    if launch.has_window() and not arguments.browser:
        async with launch.in_window(draw, **options) as windowed:
            _begin(windowed, arguments.urls, windowed.surface.closed)
            await windowed.surface.closed.wait()
        return
    async with launch.in_browser(draw, **options) as shell:
        _begin(shell, arguments.urls, ended := asyncio.Event())
        print(_LIMITS.format(origin=shell.surface.origin), flush=True)
        if not arguments.browser:
            print(_NO_WINDOW, flush=True)
        if not arguments.no_open:
            # It does not return while a text browser runs, and must not keep the process alive.
            threading.Thread(target=webbrowser.open, args=(shell.surface.url,), daemon=True).start()
        await ended.wait()


def _end_with_browser(surface: ExtensionSurface, ended: asyncio.Event) -> None:
    """A shell that the side panel started has no terminal in which to end it."""
    loop = asyncio.get_running_loop()
    timer = loop.call_later(_WITHOUT_BROWSER, ended.set)

    def follow() -> None:
        nonlocal timer
        timer.cancel()
        if not surface.socket:
            timer = loop.call_later(_WITHOUT_BROWSER, ended.set)

    surface.connection_changed.subscribe(follow)
    follow()


def _begin(shell: Shell[ServedSurface], urls: list[str], ended: asyncio.Event, where: str = "") -> None:
    with contextlib.suppress(NotImplementedError):  # Windows has no such signal.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ended.set)
    for url in urls:
        # Only what is among the apps can be named in a workspace share.
        if shell.tabs.resolve(url)[0] not in shell.catalogue.apps:
            shell.tabs.add_app(url)
        shell.tabs.open(url)
    print(f"Shell: {where or shell.surface.url}", flush=True)
