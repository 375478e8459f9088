"""The state of one window, which every component is given."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import flet as ft

from mobile_shell.model.settling import Settling
from mobile_shell.model.tab import Tab
from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui import theme
from mobile_shell.ui.preferences import Preferences
from mobile_shell.ui.redraws import Redraws
from mobile_shell.ui.work import AgentWork
from mobile_shell.words import local, t
from pagewire.questions import Question
from pagewire.shares import Share
from pagewire.wire.tokens import random_id

Place = Literal["welcome", "apps", "tabs", "chat", "share", "activity", "settings"]

Dock = Literal["side", "bottom"]

TICK = 1.0
_TOAST = 3.5


@dataclass
class Sheet:
    """What a dialog shows. A long one scrolls, and its actions stay in sight."""

    title: str
    content: ft.Control
    actions: Sequence[ft.Control | None] = ()
    problem: str = ""
    """Why the last action failed. It stays in sight too."""


class Dialog:
    """An open dialog. `draw` runs in each of its renders, and may use hooks."""

    def __init__(self, draw: Callable[["Dialog"], Sheet], on_close: Callable[["Dialog"], None]) -> None:
        self.draw, self.key, self._on_close = draw, random_id(), on_close
        self.subject: object = None
        self.closed = asyncio.Event()

    def close(self) -> None:
        """Harmless if it is closed already."""
        if not self.closed.is_set():
            self.closed.set()
            self._on_close(self)


class Window:
    """The shell that a window shows, and what is the window's own: the place, the dialogs and the toast.

    It draws nothing. Components read it through `use_model`, and their handlers call it.
    """

    def __init__(self, page: ft.Page, shell: Shell[Surface], preferences: Preferences) -> None:
        self.page, self.shell, self.preferences = page, shell, preferences
        self.width, self.height = page.width or 0, page.height or 0
        self.redraws = Redraws(rest=50, tick=TICK)
        self.use_model = self.redraws.use_model
        self.settling = Settling(self.redraws.request_now)
        """It begins whenever a question's buttons may have come under a finger."""
        self.work = AgentWork(shell)
        fresh = not (preferences.welcomed or self.shares)
        self.place: Place = "tabs" if shell.tabs else "welcome" if fresh else "apps"
        self.dialogs: tuple[Dialog, ...] = ()
        """The last is on top."""
        self.toast_text = ""
        self.slow_jobs: list[str] = []
        """What the user waits for, in words."""
        self._clipboard = ft.Clipboard()
        self._fade: asyncio.TimerHandle | None = None

    @property
    def wide(self) -> bool:
        return self.width >= theme.WIDE

    @property
    def covered(self) -> bool:
        """Whether a dialog is open. Pages must then be off-screen, or they would take its clicks."""
        return bool(self.dialogs)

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

    def resize(self, size: ft.LayoutSizeChangeEvent[Any]) -> None:
        """Flet's own `page.width` stays wrong when a window takes another size and at once its old one again."""
        self.width, self.height = size.width, size.height
        # A page can put a phone's keyboard away, and a question then drops to where the keys were.
        self.settling.begin()
        self.redraws.request_now()

    def go(self, place: Place) -> None:
        if self.place == "welcome":
            self.preferences.set("welcomed", True)
        # Chat stays beside the pages until the user closes it.
        self.place = "chat" if place == "tabs" and self.chat_beside else place
        self.redraws.request_now()

    def toggle_chat(self, shown: bool) -> None:
        self.place = "chat" if shown else "tabs"
        self.redraws.request_now()

    def show_dialog(self, draw: Callable[[Dialog], Sheet], *, subject: object = None) -> Dialog:
        """A dialog with the same `subject` is not opened twice, as a double click would have it."""
        if subject is not None and (shown := next((each for each in self.dialogs if each.subject == subject), None)):
            return shown
        dialog = Dialog(draw, self._remove_dialog)
        dialog.subject = subject
        self.dialogs = (*self.dialogs, dialog)
        self.redraws.request_now()
        return dialog

    def dismiss(self) -> None:
        """Close the top dialog, as the cross, Escape, Back and a tap outside do."""
        if self.dialogs:
            self.dialogs[-1].close()

    def toast(self, text: str) -> None:
        if self._fade:
            self._fade.cancel()
        self._fade = asyncio.get_running_loop().call_later(_TOAST + len(text) / 30, self.toast, "") if text else None
        self.toast_text = text
        self.redraws.request_now()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show the shell's refusal as a toast."""
        try:
            yield
        except ValueError as refusal:
            self.toast(local(refusal))

    @contextmanager
    def progress(self, doing: str) -> Iterator[None]:
        """Show that something slow is under way."""
        self.slow_jobs.append(doing)
        self.redraws.request_now()
        try:
            yield
        finally:
            self.slow_jobs.remove(doing)
            self.redraws.request_now()

    async def copy(self, text: str) -> None:
        try:
            await self._clipboard.set(text)
        except RuntimeError:
            self.toast(t("Copying is not allowed here. Select the text instead.", "此处无法复制，请手动选择文字。"))
        else:
            self.toast(t("Copied", "已复制"))

    def close(self) -> None:
        self.redraws.pause()
        self.toast("")
        for dialog in self.dialogs:
            dialog.close()

    def _remove_dialog(self, dialog: Dialog) -> None:
        self.dialogs = tuple(each for each in self.dialogs if each is not dialog)
        self.redraws.request_now()
