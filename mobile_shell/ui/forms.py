"""Dialogs that ask for something, and stay open with the reason when the shell refuses it."""

import inspect
from collections.abc import Callable
from typing import Any, Literal

import flet as ft

from mobile_shell.ui import widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.words import local, t
from pagewire.link import RelayError


def use_form(
    window: BaseWindow,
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
                window.toast(local(mistake))
            submitted.current = False
            set_problem(local(mistake))
            set_busy(False)
        else:
            dialog.close()

    for control in content:
        if isinstance(control, ft.TextField):
            control.on_submit = submit
    body = widgets.column(*content, spacing=16)
    cancel = widgets.button(t("Cancel", "取消"), dialog.close, "plain")
    return Sheet(title, body, [cancel, widgets.button(verb, submit, kind, busy=busy)], problem)


def address_field(label: str, hint: str = "") -> ft.TextField:
    return widgets.field(label, hint_text=hint, keyboard_type=ft.KeyboardType.URL, autocorrect=False, autofocus=True)


def use_secret_field(label: str, **more: Any) -> ft.TextField:
    """A hook. Flet's own button to reveal a password has no name for a screen reader."""
    shown, set_shown = ft.use_state(False)
    icon = ft.Icons.VISIBILITY_OFF_OUTLINED if shown else ft.Icons.VISIBILITY_OUTLINED
    reveal = widgets.icon_button(icon, t("Hide", "隐藏") if shown else t("Show", "显示"), lambda: set_shown(not shown))
    return widgets.field(
        label, password=not shown, autocorrect=False, enable_suggestions=False, suffix_icon=reveal, **more
    )
