"""Dialogs that ask for something, and stay open with the reason when the shell refuses it."""

import inspect
from collections.abc import Callable
from typing import Literal

import flet as ft

from mobile_shell.ui import parts, theme
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import t
from pagewire.link import RelayError


def show_form(
    window: Window,
    title: str,
    *content: ft.Control | None,
    verb: str,
    action: Callable[[], object],
    kind: Literal["main", "danger"] = "main",
) -> None:
    """`action`, plain or async, runs once for a press of the button or of Enter in a field."""

    async def submit() -> None:
        if button.disabled:
            return
        button.disabled = True
        button.update()
        try:
            if inspect.isawaitable(outcome := action()):
                await outcome
        except (ValueError, RelayError) as mistake:
            if not window.shows(dialog):
                window.toast(str(mistake))
                return
            problem.content = parts.notice(str(mistake), color=theme.BAD)
            problem.visible, button.disabled = True, False
            window.page.update(problem, button)
        else:
            window.close_dialog(dialog)

    for control in content:
        if isinstance(control, ft.TextField):
            control.on_submit = submit
    problem = ft.Container(visible=False)
    button = parts.button(verb, submit, kind)
    cancel = parts.button(t("Cancel", "取消"), lambda: window.close_dialog(dialog), "plain")
    dialog = window.show_dialog(Dialog(title, parts.column(*content, problem, spacing=16), [cancel, button]))


def address_field(label: str, value: str = "", hint: str = "") -> ft.TextField:
    return parts.field(
        label, value, hint_text=hint, keyboard_type=ft.KeyboardType.URL, autocorrect=False, autofocus=True
    )
