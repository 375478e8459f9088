"""Starting the shell on a computer: in a browser's tab, in a window of its own, or behind the browser extension."""

import inspect
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import flet as ft

from mobile_shell.shell import Shell
from mobile_shell.surfaces.extension.identity import extension_origin
from mobile_shell.surfaces.extension.surface import ExtensionSurface
from mobile_shell.surfaces.frames import FrameSurface
from mobile_shell.surfaces.qt import QtSurface
from mobile_shell.surfaces.served import ServedSurface
from mobile_shell.surfaces.server import UiServer
from pagewire.files import data_folder

DEFAULT_PORT = 8642
"""Fixed, because pages name the shell's origin in `data-shell`."""

S = TypeVar("S", bound=ServedSurface)
Show = Callable[[ft.Page, Shell[Any]], Awaitable[object] | None]


def has_window() -> bool:
    """Whether the `desktop` extra is installed, and there is a display to use it on."""
    display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(display and find_spec("PySide6"))


def in_browser(show: Show, **options: Any) -> AbstractAsyncContextManager[Shell[FrameSurface]]:
    """Serve the UI at `shell.surface.url`. The options are `port`, `files`, `assets_dir` and those of `Shell`."""
    return _serve(FrameSurface, show, **options)


@asynccontextmanager
async def in_window(show: Show, **options: Any) -> AsyncIterator[Shell[QtSurface]]:
    """Like `in_browser`, with a Qt window for the browser. `shell.surface.closed` is set when the user closes it."""
    options.setdefault("port", 0)
    async with _serve(QtSurface, show, **options) as shell, shell.surface.window(shell.store.folder):
        yield shell


@asynccontextmanager
async def in_extension(show: Show, home: Path | None = None, **options: Any) -> AsyncIterator[Shell[ExtensionSurface]]:
    """Like `in_browser`, for the extension that `pagewire extension` set up in the data folder `home`."""
    options.setdefault("port", 0)
    async with _serve(ExtensionSurface, show, extension=extension_origin(), **options) as shell:
        with shell.surface.attached(shell, home or data_folder()):
            yield shell


@asynccontextmanager
async def _serve(
    make_surface: Callable[[UiServer], S],
    show: Show,
    *,
    port: int = DEFAULT_PORT,
    extension: str = "",
    files: Mapping[str, Path] | None = None,
    assets_dir: Path | str | None = None,
    **options: Any,
) -> AsyncIterator[Shell[S]]:
    async def main(page: ft.Page) -> None:
        if inspect.isawaitable(drawing := show(page, shell)):
            await drawing

    with closing(UiServer(port, extension)) as server:
        shell = Shell(make_surface(server), **options)
        async with shell, server.serving(main, shell.surface.serve, files or {}, assets_dir):
            yield shell
