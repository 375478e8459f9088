"""Android, iOS and macOS: each page is a native WebView."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import flet as ft
from flet_webview import WebView

from mobile_shell.model.views import View, Watcher
from mobile_shell.surfaces.base import Surface
from mobile_shell.surfaces.console import ConsoleView
from mobile_shell.surfaces.stage import Stage

logger = logging.getLogger("pagewire")

_TIMEOUT = 10
"""A WebView's methods have no timeout of their own."""
_keys = itertools.count(1)


class NativeView(ConsoleView):
    """One WebView. Scripts go in with `run_javascript`, and the page answers through its console."""

    def __init__(self, surface: "NativeSurface", watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self._surface = surface
        self._scripts: list[str] = []
        self._running: asyncio.Task[None] | None = None
        self._loading: asyncio.Task[None] | None = None
        self._shown = ""
        """The address that the WebView is at, once it has loaded one."""
        self.control = self._make(watcher.url)

    def _make(self, url: str) -> WebView:
        def on(handle: Callable[[Any], None]) -> Callable[[Any], None]:
            def handler(event: Any) -> None:
                # Otherwise Flet compares the whole UI after every console line.
                ft.context.disable_auto_update()  # type: ignore[no-untyped-call]
                if event.control is self.control:
                    handle(event)

            return handler

        return self._surface.make_control(
            url=url,
            key=next(_keys),
            on_page_started=on(self._started),
            on_page_ended=on(self._ended),
            on_url_change=on(self._moved),
            on_web_resource_error=on(self._failed),
            on_console_message=on(lambda event: self.logged(event.message)),
        )

    def _moved(self, event: Any) -> None:
        self._shown = event.data or ""
        self.watcher.moved(self._shown)

    def _started(self, event: Any) -> None:
        self.problem = ""
        self.watcher.started()
        self._moved(event)
        # There is no injection at document start. This may still reach the old document, so it is done again later.
        self.run(self.injection())

    def _ended(self, event: Any) -> None:
        self._moved(event)
        self.run(self.injection())
        self.watcher.finished()

    def _failed(self, event: Any) -> None:
        # Android reports every missing image like this, and iOS sends nothing else after a failed load.
        self.problem = str(event.data)[:200]
        self.watcher.finished()

    def run(self, script: str) -> None:
        self._scripts.append(script)
        if not self._running or self._running.done():
            self._running = asyncio.create_task(self._run_all(self.control))

    async def _run_all(self, control: WebView) -> None:
        while self._scripts:
            batch, self._scripts = ";\n".join(self._scripts), []
            await _attempt(control.run_javascript(batch))

    def load(self, url: str) -> None:
        if not self._shown:
            return self.restore(url)
        self.hang_up()
        # Going to the address that a view is at does not load it again if it has a fragment.
        going = self.control.reload() if url == self._shown else self.control.load_request(url)
        self._loading = asyncio.create_task(_attempt(going))
        return None

    def restore(self, url: str) -> None:
        # Only a new WebView helps where the system has ended the old one's process. Cookies are kept.
        self._stop()
        self.control = self._make(url)
        self._surface.arrange()

    def close(self) -> None:
        self._stop()
        self._surface.views.remove(self)
        self._surface.arrange()

    def _stop(self) -> None:
        self.hang_up()
        self._scripts, self._shown = [], ""
        if self._running:
            self._running.cancel()
            self._running = None


class NativeSurface(Surface):
    """A WebView for each tab, all on one stage."""

    def __init__(self, make_control: Callable[..., WebView] = WebView) -> None:
        self.make_control = make_control
        self.views: list[NativeView] = []
        self._front: View | None = None
        self._stage = Stage()

    def open(self, watcher: Watcher, origins: tuple[str, ...]) -> View:
        self.views.append(view := NativeView(self, watcher, origins))
        self.arrange()
        return view

    def show(self, view: View | None) -> None:
        self._front = view
        self.arrange()

    def stage(self) -> Stage:
        return self._stage

    def arrange(self) -> None:
        front = next((view.control for view in self.views if view is self._front), None)
        self._stage.hold([view.control for view in self.views], front)


async def _attempt(call: Awaitable[None]) -> None:
    try:
        await asyncio.wait_for(call, _TIMEOUT)
    except (TimeoutError, RuntimeError) as problem:
        # The engine's own words may quote the script, and with it a call's arguments.
        logger.debug("A WebView did not do as it was told: %s", type(problem).__name__)
