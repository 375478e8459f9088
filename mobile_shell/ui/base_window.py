"""What every window has, with a shell behind it or not: a size, dialogs and a toast."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import flet as ft

from mobile_shell.model.settling import Settling
from mobile_shell.ui import theme
from mobile_shell.ui.redraws import Redraws
from mobile_shell.words import local, t
from pagewire.wire.tokens import random_id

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


class BaseWindow:
    """All that dialogs and chat's components need of a window. It draws nothing."""

    max_pixels: int | None = None
    """Of a picture to scan, where memory is shared with other people."""

    def __init__(self, page: ft.Page, redraws: Redraws) -> None:
        self.page, self.redraws, self.use_model = page, redraws, redraws.use_model
        self.width, self.height = page.width or 0, page.height or 0
        self.settling = Settling(self.redraws.request_now)
        """It begins whenever a question's buttons may have come under a finger."""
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
    def chat_wide(self) -> bool:
        return self.wide

    @property
    def relay(self) -> str:
        """The relay at which a pairing code is most likely to be good, or nothing."""
        return ""

    @property
    def can_film(self) -> bool:
        """Whether a camera's live picture may be available."""
        return self.page.web or self.page.platform in (ft.PagePlatform.ANDROID, ft.PagePlatform.IOS)

    def resize(self, size: ft.LayoutSizeChangeEvent[Any]) -> None:
        """Flet's own `page.width` stays wrong when a window takes another size and at once its old one again."""
        self.width, self.height = size.width, size.height
        # A page can put a phone's keyboard away, and a question then drops to where the keys were.
        self.settling.begin()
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
