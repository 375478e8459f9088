"""What the surfaces share whose Flet UI is a web page: the server, and a socket to `stage.js` in each window."""

import asyncio
import contextlib
import json
from abc import abstractmethod
from typing import Any

from flet_webview import WebView
from starlette.websockets import WebSocket, WebSocketDisconnect

from mobile_shell.surfaces.base import Surface
from mobile_shell.surfaces.server import UiServer
from mobile_shell.surfaces.stage import Stage


class StageSocket:
    """The queue of messages for `stage.js` in one window."""

    def __init__(self) -> None:
        self.outbox: asyncio.Queue[str] = asyncio.Queue()

    def post(self, wire: int, text: str) -> None:
        self.outbox.put_nowait(f"{wire} {text}")

    def tell(self, *command: object) -> None:
        self.post(0, json.dumps(command))


class ServedSurface(Surface):
    """One WebView holds `stage.html`, whatever the tabs. Flutter draws nothing while its window is hidden, so a
    WebView for each tab would not load until the user looked, and an agent could not open an app meanwhile."""

    def __init__(self, server: UiServer) -> None:
        self.origin = server.origin
        """What a page lists in `data-shell`."""
        self.url = server.url
        """It holds the launch token."""
        self._windows: set[StageSocket] = set()

    def stage(self) -> Stage:
        stage, view = Stage(self.covered), WebView(url=f"{self.url}stage.html")
        stage.hold([view], view)
        return stage

    def retitle(self, title: str) -> None:
        for socket in self._windows:
            socket.tell("title", title)

    def covered(self, stage: Stage) -> None:
        """The stage was covered or uncovered."""

    @abstractmethod
    def arrived(self, socket: StageSocket) -> None: ...

    @abstractmethod
    def left(self, socket: StageSocket) -> None: ...

    @abstractmethod
    def told(self, socket: StageSocket, event: str, values: list[Any]) -> None: ...

    def heard(self, socket: StageSocket, wire: int, text: str) -> None:
        """A framed page said something."""

    async def serve(self, websocket: WebSocket) -> None:
        await websocket.accept()
        socket = StageSocket()

        async def write() -> None:
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):
                while True:
                    await websocket.send_text(await socket.outbox.get())

        writing = asyncio.create_task(write())
        self._windows.add(socket)
        self.arrived(socket)
        try:
            async for message in websocket.iter_text():
                wire, _, text = message.partition(" ")
                if wire == "0":
                    event, *values = json.loads(text)
                    self.told(socket, event, values)
                else:
                    self.heard(socket, int(wire), text)
        finally:
            writing.cancel()
            self._windows.remove(socket)
            self.left(socket)
