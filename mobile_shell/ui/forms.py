"""Dialogs that ask for something, and stay open with the reason when the shell refuses it."""

import inspect
from collections.abc import Callable
from typing import Literal

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.link import RelayError


def use_form(
    window: Window,
    dialog: Dialog,
    title: str,
    *content: ft.Control | None,
    verb: str,
    action: Callable[[], object],
    kind: Literal["main", "danger"] = "main",
) -> Sheet:
    """A hook. `action`, plain or async, runs once for a press of the button or of Enter in a field."""
    # A second press can arrive before the render that disables the button.
    submitted = ft.use_ref(False)
    busy, set_busy = ft.use_state(False)
    problem, set_problem = ft.use_state("")

    async def submit() -> None:
        if submitted.current:
            return
        submitted.current = True
        set_busy(True)
        try:
            if inspect.isawaitable(outcome := action()):
                await outcome
        except (ValueError, RelayError) as mistake:
            if dialog.closed.is_set():
                window.toast(str(mistake))
            submitted.current = False
            set_problem(str(mistake))
            set_busy(False)
        else:
            dialog.close()

    for control in content:
        if isinstance(control, ft.TextField):
            control.on_submit = submit
    body = widgets.column(*content, widgets.notice(problem, color=theme.BAD) if problem else None, spacing=16)
    cancel = widgets.button(t("Cancel", "取消"), dialog.close, "plain")
    return Sheet(title, body, [cancel, widgets.button(verb, submit, kind, disabled=busy)])


def address_field(label: str, hint: str = "") -> ft.TextField:
    return widgets.field(label, hint_text=hint, keyboard_type=ft.KeyboardType.URL, autocorrect=False, autofocus=True)
