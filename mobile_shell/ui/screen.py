"""What every screen is: some state to watch, and a way to draw it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import flet as ft

from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui import parts
from mobile_shell.ui.window import Window
from mobile_shell.words import language

Place = Literal["welcome", "apps", "tabs", "chat", "share", "activity", "settings"]


@dataclass
class Context:
    window: Window
    shell: Shell[Surface]
    go: Callable[[Place], None]
    refresh: Callable[[], None]


class Region:
    """A part of the window that is drawn again only when its `state` has changed."""

    def __init__(self, context: Context, **layout: Any) -> None:
        self.context, self.window, self.shell = context, context.window, context.shell
        self.control = ft.Container(**layout)
        self._drawn: object = None

    def state(self) -> object:
        """Everything that `draw` shows, as a value that later changes leave alone."""
        raise NotImplementedError

    def draw(self) -> ft.Control | None:
        raise NotImplementedError

    def forget(self) -> None:
        self._drawn = None

    def prepare(self) -> bool:
        """Draw if that is due, and say whether it was. The screen is not told."""
        state = (language(), self.window.wide, self.state())
        if state == self._drawn:
            return False
        self._drawn = state
        self.control.content = self.draw()
        return True

    def refresh(self) -> None:
        if self.prepare():
            self.control.update()

    def titled(self, title: str, subtitle: str, action: ft.Control | None, *content: ft.Control | None) -> ft.Control:
        """The layout of a whole screen."""
        head = parts.column(
            parts.row(ft.Container(parts.heading(title), expand=True), action), parts.muted(subtitle, 14), spacing=2
        )
        padding = ft.Padding(32, 28, 32, 32) if self.window.wide else ft.Padding(16, 14, 16, 24)
        return ft.Container(parts.column(head, *content, spacing=18), padding=padding, width=920)
