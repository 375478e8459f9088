"""Windows and Linux: each page is a Qt WebEngine view, laid over the Flet UI.

Qt runs in a process of its own (`qt_window.py`), so neither its event loop nor its crashes are the shell's. The two
speak in lines of JSON: `[command, view, values…]` down, and `[event, view, values…]` up.
"""

import asyncio
import contextlib
import itertools
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from mobile_shell.model.errors import ShellError
from mobile_shell.model.views import View, Watcher
from mobile_shell.surfaces.console import ConsoleView
from mobile_shell.surfaces.qt_cookies import HiddenCookies
from mobile_shell.surfaces.qt_network import environment_for, load_problem, needs_local_proxy
from mobile_shell.surfaces.served import ServedSurface, StageSocket
from mobile_shell.surfaces.server import UiServer
from mobile_shell.surfaces.stage import Stage
from pagewire.network.local_proxy import LocalProxy
from pagewire.network.logins import logins
from pagewire.network.tls import authorities_for_pages, trust_changed

_LONGEST_LINE = 2**23
_CLOSING = 10
_numbers = itertools.count(1)


def _line(*command: object) -> bytes:
    return json.dumps(command).encode() + b"\n"


class QtView(ConsoleView):
    chunk_size = 2**19

    def __init__(self, surface: "QtSurface", watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self._surface, self.number = surface, next(_numbers)
        self.open()

    def open(self) -> None:
        self._surface.tell("open", self.number)
        self.invited()
        self.load(self.watcher.url)

    def invited(self) -> None:
        self._surface.tell("arm", self.number, self.injection())

    def run(self, script: str) -> None:
        self._surface.tell("run", self.number, script)

    def load(self, url: str) -> None:
        self.hang_up()
        self._surface.tell("load", self.number, url)

    def close(self) -> None:
        del self._surface.views[self.number]
        self._surface.tell("close", self.number)

    async def cookies(self, url: str) -> dict[str, str]:
        return self._surface.cookies.sent_to(url)

    def happened(self, event: str, value: Any) -> None:
        if event == "logged":
            self.logged(value)
        elif event == "started":
            self.problem = ""
            self.watcher.started()
        elif event == "moved":
            self.watcher.moved(value)
        elif event == "finished":
            self.problem = load_problem(self._surface.proxy, *value) if value else ""
            if getattr(self.problem, "cause", "") == "proxy_password":
                # For a user who closed the question, and now tries the page again.
                logins.asked()
            # A document that started before the last one's invitation was replaced has none that works.
            self.run(self.injection())
            self.watcher.finished()
        elif event == "crashed":
            self.hang_up()
            self.problem = "it crashed"
            self.watcher.dropped("The page crashed.")
            self.watcher.finished()


class QtSurface(ServedSurface):
    def __init__(self, server: UiServer) -> None:
        super().__init__(server)
        self.views: dict[int, QtView] = {}
        self.closed = asyncio.Event()
        """Set when the window has gone."""
        self.proxy = LocalProxy()
        self.cookies = HiddenCookies()
        self._early: list[bytes] = []
        self._pipe: asyncio.StreamWriter | None = None
        self._front = 0
        self._place: list[int] | None = None
        self._covered = False

    @contextlib.asynccontextmanager
    async def window(self, folder: Path) -> AsyncIterator[None]:
        """Logins are kept under `folder`."""
        async with contextlib.AsyncExitStack() as stack:
            environment = None
            if needs_local_proxy():
                await stack.enter_async_context(self.proxy.serving())
                environment = environment_for(self.proxy)
                self._early.insert(0, _line("proxy", 0, self.proxy.login))
            await stack.enter_async_context(self._process(folder, environment))
            stack.callback(trust_changed.subscribe(self._trust_anew))
            stack.callback(logins.given.subscribe(self._sign_in))
            yield

    def _sign_in(self) -> None:
        self.tell("logins", 0, logins.typed)
        for view in self.views.values():
            if view.problem:
                view.load(view.watcher.url)

    def _trust_anew(self) -> None:
        """A profile's authorities are fixed when it is made, so the window drops it, and each page loads again."""
        self.tell("trust", 0, authorities_for_pages())
        for view in self.views.values():
            view.open()
        self._arrange()

    @contextlib.asynccontextmanager
    async def _process(self, folder: Path, environment: dict[str, str] | None) -> AsyncIterator[None]:
        pipe = asyncio.subprocess.PIPE
        command = (sys.executable, "-P", Path(__file__).with_name("qt_window.py"), folder / "browser")
        process = await asyncio.create_subprocess_exec(
            *command, env=environment, stdin=pipe, stdout=pipe, limit=_LONGEST_LINE
        )
        assert process.stdin and process.stdout
        reading = None
        try:
            if not await process.stdout.readline():
                raise ShellError(
                    "Qt could not open a window; its reason is above. --browser works without one.",
                    "Qt 无法打开窗口，原因见上文。可改用 --browser。",
                )
            self._pipe = process.stdin
            # Not as an argument, which other users of the machine could read.
            self.tell("ui", 0, self.url)
            self.tell("trust", 0, authorities_for_pages())
            self._pipe.writelines(self._early)
            self._early.clear()
            reading = asyncio.create_task(self._read(process.stdout))
            yield
        finally:
            self.closed.set()
            # The end of its input tells the window to write its cookies and go.
            process.stdin.close()
            try:
                await asyncio.wait_for(process.wait(), _CLOSING)
            except TimeoutError:
                process.kill()
                await process.wait()
            if reading:
                reading.cancel()

    async def _read(self, lines: asyncio.StreamReader) -> None:
        try:
            async for line in lines:
                event, number, value = json.loads(line)
                if event == "login":
                    logins.ask(value)
                elif event == "cookie":
                    self.cookies.note(*value)
                elif view := self.views.get(number):
                    view.happened(event, value)
        finally:
            self.closed.set()

    def tell(self, *command: object) -> None:
        if not self.closed.is_set():
            (self._pipe.write if self._pipe else self._early.append)(_line(*command))

    def open(self, watcher: Watcher, origins: tuple[str, ...]) -> View:
        view = QtView(self, watcher, origins)
        self.views[view.number] = view
        return view

    def show(self, view: View | None) -> None:
        self._front = view.number if isinstance(view, QtView) else 0
        self._arrange()

    def covered(self, stage: Stage) -> None:
        self._covered = stage.covered
        self._arrange()

    def _arrange(self) -> None:
        self.tell("show", 0 if self._covered else self._front, self._place)

    def arrived(self, socket: StageSocket) -> None:
        socket.tell("measure")

    def left(self, socket: StageSocket) -> None:
        """The pages do not live in the UI, so they go on."""

    def told(self, socket: StageSocket, event: str, values: list[Any]) -> None:
        if event == "place":
            self._place = values[0]
            self._arrange()
