"""Android, iOS and macOS: each page is a native WebView."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

import flet as ft
from flet_webview import WebView

from mobile_shell.model.apps import origin_of
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.views import View, Watcher
from mobile_shell.surfaces.base import Surface
from mobile_shell.surfaces.console import ConsoleView, Line
from mobile_shell.surfaces.downloads import AndroidDownloads, Downloads, WebKitDownloads
from mobile_shell.surfaces.links import OTHER_SCHEMES, Links, System
from mobile_shell.surfaces.probe import probe
from mobile_shell.surfaces.stage import Stage

logger = logging.getLogger("pagewire")

T = TypeVar("T")

_TIMEOUT = 10
"""A WebView's methods have no timeout of their own."""
_BEFORE_RESPONSE = 10
"""WebKit's progress, in percent, until the server answers."""
_keys = itertools.count(1)


class NativeView(ConsoleView):
    """One tab's WebView. Scripts go in with `run_javascript`, and the page answers through its console."""

    def __init__(self, surface: "NativeSurface", watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self.control: WebView | None = None
        """None while the view is unloaded."""
        self._surface = surface
        self._links = Links(surface.system, self.run, self._reload, partial(surface.is_on_screen, self))
        self._scripts: list[str] = []
        self._running: asyncio.Task[None] | None = None
        self._shown = ""
        """The address that the WebView is at, once it has one."""
        self._awaits_response = False
        self._make(watcher.url)

    def _make(self, url: str) -> None:
        def on(handle: Callable[[Any], None]) -> Callable[[Any], None]:
            def handler(event: Any) -> None:
                # Otherwise Flet compares the whole UI after every console line.
                ft.context.disable_auto_update()  # type: ignore[no-untyped-call]
                if event.control is self.control:
                    handle(event)

            return handler

        def prevent(address: str) -> None:
            control.prevent_links = [*OTHER_SCHEMES, address] if address else OTHER_SCHEMES
            self._surface.arrange()

        control = self.control = self._surface.make_control(
            url=url,
            key=next(_keys),
            prevent_links=OTHER_SCHEMES,
            on_page_started=on(self._started),
            on_page_ended=on(self._ended),
            on_url_change=on(self._moved),
            on_progress=on(self._progressed),
            on_web_resource_error=on(self._failed),
            on_console_message=on(lambda event: self.logged(event.message)),
        )
        self._downloads: Downloads = (
            WebKitDownloads(self._download)
            if self._surface.webkit
            else AndroidDownloads(self._download, lambda: _attempt(control.get_current_url()), prevent)
        )

    def _download(self, url: str, certain: bool) -> None:
        self._links.download(url, self._shown, certain=certain)
        # If it was the shell that sent the view there, the page that stayed must join again.
        self.run(self.injection())
        self.problem = self.problem or "its address is a file"
        self.watcher.finished()

    def _inject(self) -> None:
        # Links first, so that they see the page's first clicks.
        self.run(self._links.injection(webkit=self._surface.webkit))
        self.run(self.injection())

    def read(self, line: Line) -> None:
        super().read(line)
        self._links.read(line)

    def _moved(self, event: Any) -> None:
        self._shown = event.data or ""
        self._downloads.moved(self._shown)
        # WebKit also names addresses that it never shows, such as a download's, and those must not become the tab's
        # own. Within the app, the document says where it is.
        within = all(origin_of(url) in self.origins for url in (self._shown, self.watcher.url))
        if not (within and self._surface.webkit):
            self.watcher.moved(self._shown)

    def _started(self, event: Any) -> None:
        self.problem = ""
        self.watcher.started()
        self._downloads.started(event.data or "")
        # There is no injection at document start. Android has the new document by now, and WebKit still the old one.
        self._awaits_response = self._surface.webkit
        if not self._awaits_response:
            self._inject()

    def _progressed(self, event: Any) -> None:
        self._downloads.progressed(percent := int(event.data))
        if self._awaits_response and percent > _BEFORE_RESPONSE:
            self._awaits_response = False
            self._inject()

    def _ended(self, event: Any) -> None:
        self._awaits_response = False
        self._downloads.ended()
        # Android ends a load that was given up in the same way, with that load's address.
        self.watcher.moved(self._shown or event.data or "")
        self._inject()
        self.watcher.finished()

    def _failed(self, event: Any) -> None:
        # Android reports every missing image like this, and iOS sends nothing else after a failed load.
        self.problem = str(event.data)[:200]
        self._downloads.failed()
        self.watcher.finished()

    async def diagnose(self) -> Diagnosis:
        """The engines give no cause that code can read, and Android says nothing at all of a refused certificate."""
        origin = origin_of(url := self.watcher.url)
        arrived, within = origin_of(self._shown) == origin, origin in self.origins
        if self.problem or not arrived:
            # An identity provider's address is often good for one use only.
            found = await probe(url if within else origin, self.origins, "")
            # Python does not use a phone's proxy, so it may fail to reach a site that the view can.
            failed = found.cause == "certificate" or (found.cause == "unreachable" and (within or not arrived))
            if failed and (within or found.origin == origin):
                return found
        if not (arrived or within):
            return Diagnosis("load_failed", origin, self.problem) if self.problem else Diagnosis("timed_out")
        return await super().diagnose()

    def run(self, script: str) -> None:
        if self.control:
            # One that throws must not take the rest of its batch with it.
            self._scripts.append(f"try{{{script}\n}}catch{{}}")
            if not self._running or self._running.done():
                self._running = asyncio.create_task(self._run_all(self.control))

    async def _run_all(self, control: WebView) -> None:
        while self._scripts:
            batch, self._scripts = "".join(self._scripts), []
            await _attempt(control.run_javascript(f"{batch}void 0"))

    def load(self, url: str) -> None:
        if not self.control or not self._shown:
            return self.restore(url)
        self.hang_up()
        stays = "#" in url and url.partition("#")[0] == self._shown.partition("#")[0]
        if stays and url == self._shown:
            return self._reload()
        self._surface.spawn(_attempt(self.control.load_request(url)))
        if stays:
            # Going to another fragment keeps the document, which must join again.
            self.run(self.injection())
        return None

    def _reload(self) -> None:
        if self.control:
            self._surface.spawn(_attempt(self.control.reload()))

    def restore(self, url: str) -> None:
        # Only a new WebView helps where the system has ended the old one's process. Cookies are kept.
        self.unload()
        self._make(url)
        self._surface.arrange()

    def unload(self) -> None:
        self.hang_up()
        self._downloads.stop()
        if self._running:
            self._running.cancel()
        control, had_page = self.control, bool(self._shown)
        self.control, self._running, self._scripts, self._shown = None, None, [], ""
        if control and had_page:
            self._surface.retire(control)
        self._surface.arrange()

    def close(self) -> None:
        self._surface.views.remove(self)
        self.unload()


class NativeSurface(Surface):
    """A WebView for each tab that is awake, all on one stage."""

    def __init__(
        self, make_control: Callable[..., WebView] = WebView, *, system: System | None = None, webkit: bool = False
    ) -> None:
        """`webkit` is true on iOS and macOS."""
        self.system, self.webkit, self.make_control = system or System(), webkit, make_control
        self.views: list[NativeView] = []
        self._front: View | None = None
        self._retiring: list[WebView] = []
        self._tasks: set[asyncio.Task[None]] = set()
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

    def is_on_screen(self, view: View) -> bool:
        return view is self._front and not self._stage.covered

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def retire(self, control: WebView) -> None:
        """Empties a WebView before it leaves the stage, or its page would run on until Dart collects it."""

        async def empty() -> None:
            await _attempt(control.load_request("about:blank"))
            self._retiring = [other for other in self._retiring if other is not control]
            self.arrange()

        self._retiring.append(control)
        self.spawn(empty())

    def arrange(self) -> None:
        front = next((view.control for view in self.views if view is self._front), None)
        controls = [*(view.control for view in self.views if view.control), *self._retiring]
        # In the order of their making, so that none ever changes places with another.
        self._stage.hold(sorted(controls, key=lambda control: int(str(control.key))), front)


async def _attempt(call: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(call, _TIMEOUT)
    except (TimeoutError, RuntimeError) as problem:
        # The engine's own words may quote the script, and with it a call's arguments.
        logger.debug("A WebView did not do as it was told: %s", type(problem).__name__)
        return None
