"""What any screen may do to the window around it: dialogs, brief messages and the clipboard."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import flet as ft

from mobile_shell.ui import parts, theme
from mobile_shell.ui.late_replies import ignore_late_replies
from mobile_shell.words import legible, t

_TOAST = 3.5


@dataclass(eq=False)
class Dialog:
    """A sheet on a phone, and a card on a desktop. A long one scrolls whole, so its actions come after all of it."""

    title: str
    content: ft.Control
    actions: Sequence[ft.Control] = ()
    on_dismiss: Callable[[], object] | None = None
    """Called when the person closes it with the cross, Escape, Back or a tap outside."""
    urgent: bool = False
    """It stays above other dialogs, and only its actions close it."""
    _frame: ft.Column = field(default_factory=ft.Column, init=False)


class Window:
    """Dialogs are a layer of ours and not Flutter's, whose barrier would also cover the button that stops an agent."""

    def __init__(self, page: ft.Page, on_change: Callable[[], None]) -> None:
        self.page = page
        ignore_late_replies(page)
        self.stop_work: Callable[[], object] | None = None
        """Stops the shell's own agent, while that is at work."""
        self._on_change = on_change
        self._dialogs: list[Dialog] = []
        self._clipboard = ft.Clipboard()
        self._fade: asyncio.TimerHandle | None = None
        self._focusing: asyncio.Task[None] | None = None
        self._frames = ft.Stack(fit=ft.StackFit.EXPAND)
        # For a screen reader, Flutter on the web may put a scroll view under its siblings. This leaves it none.
        scrim = ft.Container(ft.Semantics(content=self._frames, container=True), bgcolor="#990B0C14")
        # Even an empty layer would take every click.
        self.dialog_layer = ft.GestureDetector(scrim, on_tap=self.dismiss, exclude_from_semantics=True, visible=False)
        self.toast_layer = ft.Container(top=10, left=16, right=16, ignore_interactions=True)

    @property
    def wide(self) -> bool:
        return (self.page.width or 0) >= theme.WIDE

    @property
    def covered(self) -> bool:
        """Whether a dialog is open. Pages must then be off-screen, or they would take its clicks."""
        return bool(self._dialogs)

    def show_dialog(self, dialog: Dialog) -> Dialog:
        dialog._frame = ft.Column([self._draw(dialog)], scroll=ft.ScrollMode.AUTO, horizontal_alignment=parts.CENTER)
        self._dialogs = sorted([*self._dialogs, dialog], key=lambda each: each.urgent)
        self.arrange()
        if dialog is self._dialogs[-1]:
            self._pass_keyboard()
        return dialog

    def shows(self, dialog: Dialog) -> bool:
        return dialog in self._dialogs

    def close_dialog(self, dialog: Dialog) -> None:
        """Harmless if it is closed already."""
        if dialog in self._dialogs:
            on_top = dialog is self._dialogs[-1]
            self._dialogs.remove(dialog)
            self.arrange()
            if on_top:
                self._pass_keyboard()

    def dismiss(self) -> None:
        """Close the top dialog as the person would."""
        if self._dialogs and not (dialog := self._dialogs[-1]).urgent:
            self.close_dialog(dialog)
            if dialog.on_dismiss:
                dialog.on_dismiss()

    def report_work(self, stop: Callable[[], object] | None) -> None:
        """Say that the shell's own agent is at work and how to stop it, or with None that it has finished."""
        self.stop_work = stop
        self._on_change()

    def toast(self, text: str) -> None:
        words = ft.Text(legible(text), size=14, color=ft.Colors.ON_INVERSE_SURFACE, max_lines=4)
        padding = ft.Padding.symmetric(horizontal=16, vertical=10)
        bubble = ft.Container(words, padding=padding, bgcolor=ft.Colors.INVERSE_SURFACE, border_radius=12)
        self._set_toast(parts.column(ft.Semantics(content=bubble, live_region=True), horizontal_alignment=parts.CENTER))
        if self._fade:
            self._fade.cancel()
        self._fade = asyncio.get_running_loop().call_later(_TOAST + len(text) / 30, self._set_toast, None)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show the shell's refusal as a brief message."""
        try:
            yield
        except ValueError as refusal:
            self.toast(str(refusal))

    async def copy(self, text: str) -> None:
        try:
            await self._clipboard.set(text)
        except RuntimeError:
            self.toast(t("Copying is not allowed here. Select the text instead.", "此处无法复制，请手动选择文字。"))
        else:
            self.toast(t("Copied", "已复制"))

    def close(self) -> None:
        for pending in (self._fade, self._focusing):
            if pending:
                pending.cancel()

    def arrange(self) -> None:
        """Fit the open dialogs to the window."""
        for dialog in self._dialogs:
            dialog._frame.visible = dialog is self._dialogs[-1]
            dialog._frame.alignment = ft.MainAxisAlignment.CENTER if self.wide else ft.MainAxisAlignment.END
        self._frames.controls = [dialog._frame for dialog in self._dialogs]
        self.dialog_layer.visible = self.covered
        self._on_change()
        self.dialog_layer.update()

    def _pass_keyboard(self) -> None:
        """To the top dialog. Flutter ignores `autofocus` while the button that opened it has the focus."""

        async def focus(dialog: Dialog) -> None:
            listener: Any = dialog._frame.controls[0]
            # The dialog may close before it is drawn.
            with suppress(RuntimeError):
                await (_first_field(dialog.content) or listener).focus()

        if self._focusing:
            self._focusing.cancel()
        self._focusing = asyncio.create_task(focus(self._dialogs[-1])) if self._dialogs else None

    def _set_toast(self, content: ft.Control | None) -> None:
        self.toast_layer.content = content
        self.toast_layer.update()

    def _draw(self, dialog: Dialog) -> ft.Control:
        def on_key(event: ft.KeyDownEvent) -> None:
            if event.key == "Escape":
                self.dismiss()

        title = ft.Text(legible(dialog.title), size=19, weight=ft.FontWeight.W_600, expand=True, max_lines=3)
        cross = None if dialog.urgent else parts.icon_button(ft.Icons.CLOSE_ROUNDED, t("Close", "关闭"), self.dismiss)
        actions = parts.row(*dialog.actions, spacing=8, run_spacing=8, wrap=True, alignment=ft.MainAxisAlignment.END)
        body = parts.column(dialog.content, actions if dialog.actions else None, spacing=18)
        sheet = parts.column(
            ft.Container(parts.row(title, cross), padding=ft.Padding(20, 12 if cross else 20, 10, 4)),
            ft.Container(body, padding=ft.Padding(20, 8, 20, 20)),
            spacing=0,
        )
        edge = ft.Border.all(1, theme.LINE)
        card = ft.Container(sheet, width=520, bgcolor=theme.CARD, border_radius=24, border=edge)
        # It takes the taps that would otherwise count as outside.
        inside = ft.GestureDetector(card, on_tap=lambda: None, exclude_from_semantics=True, margin=8)
        return ft.KeyboardListener(inside, on_key_down=on_key)


def _first_field(control: object) -> ft.TextField | None:
    """The one that asks for the focus, if any does."""
    if isinstance(control, ft.TextField) and control.autofocus:
        return control
    inside = [*getattr(control, "controls", ()), getattr(control, "content", None)]
    return next((found for each in inside if each and (found := _first_field(each))), None)
