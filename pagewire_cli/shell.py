"""`pagewire shell`: the shell on a computer, in its own window or in the browser."""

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
_NO_WINDOW = (
    "A window has none of the first three limits. It needs a display, and Pagewire installed with the extra `desktop`."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="web apps to open, and to add to your apps")
    parser.add_argument("--relay", metavar="URL", help="the relay to use for this run")
    parser.add_argument("--key", help="the relay's join key")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a company's set-up (TOML) to use for this run")
    parser.add_argument("--browser", action="store_true", help="use the browser even if a window is possible")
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


def _begin(shell: Shell[ServedSurface], urls: list[str], ended: asyncio.Event) -> None:
    with contextlib.suppress(NotImplementedError):  # Windows has no such signal.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ended.set)
    for url in urls:
        # Only what is among the apps can be named in a workspace share.
        if shell.tabs.resolve(url)[0] not in shell.catalogue.apps:
            shell.tabs.add_app(url)
        shell.tabs.open(url)
    print(f"Shell: {shell.surface.url}", flush=True)
