"""Web mode: each page is a frame in the shell's own page, and the bridge is `postMessage`."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Wire
from mobile_shell.model.views import View, Watcher
from mobile_shell.surfaces.probe import probe
from mobile_shell.surfaces.served import ServedSurface, StageSocket
from mobile_shell.surfaces.server import UiServer

_frames = itertools.count(1)


class FrameView(View):
    def __init__(self, surface: "FrameSurface", watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self._surface = surface
        self.frame = self.wire = 0
        self.finished = False
        self.unlisted_at = ""
        """The origin of a page that has the script, and has not joined."""

    def load(self, url: str) -> None:
        # A new frame each time: what the old one still says is then plainly stale, and the browser's history is spared.
        self._remove()
        if socket := self._surface.socket:
            self.frame = next(_frames)
            socket.tell("open", self.frame, url, self.origins)
            self._surface.show(self._surface.front)

    async def diagnose(self) -> Diagnosis:
        if not self._surface.socket:
            return Diagnosis("window_closed")
        if self.unlisted_at:
            return Diagnosis("shell_not_listed", self.unlisted_at, self._surface.origin)
        if not self.finished:
            return Diagnosis("timed_out")
        found = await probe(self.watcher.url, self.origins, self._surface.origin)
        # The HTML that was read may be that of the page before.
        return replace(found, cause="not_joined") if self.watcher.strayed and found.status == "no_tools" else found

    def close(self) -> None:
        self._remove()
        self._surface.views.remove(self)

    def forget(self) -> None:
        self._surface.wires.pop(self.wire, None)
        self.frame = self.wire = 0
        self.finished, self.unlisted_at = False, ""

    def _remove(self) -> None:
        if self.frame and self._surface.socket:
            self._surface.socket.tell("close", self.frame)
        self.forget()


class FrameSurface(ServedSurface):
    """The shell may be open in several windows. The pages live in the newest, or the one that last asked for them."""

    def __init__(self, server: UiServer) -> None:
        super().__init__(server)
        self.views: list[FrameView] = []
        self.wires: dict[int, FrameView] = {}
        self.front: View | None = None
        self.socket: StageSocket | None = None
        self._others: list[StageSocket] = []

    def open(self, watcher: Watcher, origins: tuple[str, ...]) -> View:
        self.views.append(view := FrameView(self, watcher, origins))
        view.load(watcher.url)
        return view

    def show(self, view: View | None) -> None:
        self.front = view
        if self.socket:
            self.socket.tell("show", view.frame if isinstance(view, FrameView) else 0)

    def arrived(self, socket: StageSocket) -> None:
        if self.socket:
            self.socket.tell("yield")
            self._others.append(self.socket)
        self._move(socket, "The user opened the shell in another window.")

    def left(self, socket: StageSocket) -> None:
        if socket is self.socket:
            self._move(self._others.pop() if self._others else None, "The shell's window was closed or reloaded.")
        else:
            self._others.remove(socket)

    def _move(self, socket: StageSocket | None, reason: str) -> None:
        self.socket = socket
        for view in self.views:
            view.forget()
            view.watcher.dropped(reason)
            view.load(view.watcher.url)
        self.show(self.front)

    def told(self, socket: StageSocket, event: str, values: list[Any]) -> None:
        if event == "claim" and socket in self._others:
            self._others.remove(socket)
            self.arrived(socket)
        elif socket is self.socket and values and (view := next((v for v in self.views if v.frame == values[0]), None)):
            if event == "finished":
                view.finished = True
                view.watcher.finished()
            elif event == "unlisted":
                view.unlisted_at = values[1]
                if view.finished:
                    view.watcher.finished()
            elif event == "joined" and values[2] in view.origins:
                self.wires.pop(view.wire, None)
                view.wire, view.unlisted_at = values[1], ""
                self.wires[view.wire] = view
                view.watcher.joined(Wire(values[2], partial(socket.post, view.wire)))

    def heard(self, socket: StageSocket, wire: int, text: str) -> None:
        if socket is self.socket and (view := self.wires.get(wire)):
            view.watcher.heard(text)
