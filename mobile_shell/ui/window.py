"""The state of one window, which every component is given."""

from collections.abc import Sequence
from typing import Literal

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui import theme
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.preferences import Preferences
from mobile_shell.ui.redraws import Redraws
from mobile_shell.ui.work import AgentWork
from pagewire.questions import Question
from pagewire.shares import Share

__all__ = ["TICK", "Dialog", "Dock", "Place", "Sheet", "Window"]

Place = Literal["welcome", "apps", "tabs", "chat", "share", "activity", "settings"]

Dock = Literal["side", "bottom"]

TICK = 1.0


class Window(BaseWindow):
    """The shell that a window shows, and what is the window's own: the place, the dialogs and the toast.

    It draws nothing. Components read it through `use_model`, and their handlers call it.
    """

    def __init__(self, page: ft.Page, shell: Shell[Surface], preferences: Preferences) -> None:
        super().__init__(page, Redraws(rest=50, tick=TICK))
        self.shell, self.preferences = shell, preferences
        self.work = AgentWork(shell)
        fresh = not (preferences.welcomed or self.shares)
        self.place: Place = "tabs" if shell.tabs else "welcome" if fresh else "apps"

    @property
    def shown_tab(self) -> Tab | None:
        return self.shell.tabs.current if self.shows_pages else None

    @property
    def shows_pages(self) -> bool:
        return self.place == "tabs" or self.chat_beside

    @property
    def shows_chat(self) -> bool:
        return self.place == "chat"

    @property
    def has_room_for_chat(self) -> bool:
        """Whether chat would stand beside the current page."""
        wanted = self.preferences.get("chat") != "alone" and self.shell.surface.shows_pages
        return wanted and bool(self.shell.tabs) and self.width >= theme.SPLIT

    @property
    def chat_beside(self) -> bool:
        return self.shows_chat and self.has_room_for_chat

    @property
    def chat_wide(self) -> bool:
        return self.wide and not self.chat_beside

    @property
    def relay(self) -> str:
        return self.shell.config.relay or ""

    @property
    def question_dock(self) -> Dock | None:
        """Where the first waiting question stands. It covers nothing, so nobody loses the keyboard to it."""
        if not self.questions:
            return None
        return "side" if self.wide or self.width > max(600, self.height) else "bottom"

    @property
    def has_sidebar(self) -> bool:
        """It makes way for a question where the window is too narrow for all."""
        panels = theme.SIDEBAR + theme.PANEL * (1 + self.chat_beside)
        return self.wide and (not self.questions or self.width - panels >= theme.PANEL)

    @property
    def shares(self) -> Sequence[Share]:
        return self.shell.grants.shares

    @property
    def questions(self) -> Sequence[Question]:
        return self.shell.session.questions if self.shell.session else []

    def go(self, place: Place) -> None:
        if self.place == "welcome":
            self.preferences.set("welcomed", True)
        # Chat stays beside the pages until the user closes it.
        self.place = "chat" if place == "tabs" and self.chat_beside else place
        self.redraws.request_now()

    def toggle_chat(self, shown: bool) -> None:
        self.place = "chat" if shown else "tabs"
        self.redraws.request_now()
