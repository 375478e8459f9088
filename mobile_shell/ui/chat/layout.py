"""The layout that chat's rows and cards share."""

from collections.abc import Iterable

import flet as ft

from mobile_shell.ui import widgets

READING_WIDTH = 720


def centred(control: ft.Control | None, padding: ft.Padding | None = None) -> ft.Container:
    return ft.Container(ft.Container(control, width=READING_WIDTH), alignment=ft.Alignment.TOP_CENTER, padding=padding)


def actions(*buttons: ft.Control | None) -> ft.Row:
    return widgets.row(*buttons, spacing=6, run_spacing=6, wrap=True, alignment=ft.MainAxisAlignment.END)


def facts(pairs: Iterable[tuple[str, str]]) -> ft.Control:
    rows = [
        widgets.row(
            widgets.muted(name, width=96),
            widgets.body(value, 13, expand=True),
            spacing=8,
            vertical_alignment=widgets.START,
        )
        for name, value in pairs
    ]
    return ft.SelectionArea(widgets.column(*rows, spacing=5))
