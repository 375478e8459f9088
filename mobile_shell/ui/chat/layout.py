"""The layout that chat's rows and cards share."""

from collections.abc import Iterable

import flet as ft

from mobile_shell.ui import theme, widgets

READING_WIDTH = 720


def centred(control: ft.Control | None, padding: ft.Padding | None = None) -> ft.Container:
    """It sets the control's width: each further container in a row adds to the time that a long chat takes to open."""
    if isinstance(control, ft.LayoutControl):
        control.width = READING_WIDTH
    return ft.Container(control, alignment=ft.Alignment.TOP_CENTER, padding=padding)


def actions(*buttons: ft.Control | None, disabled: bool = False) -> ft.Row:
    end = ft.MainAxisAlignment.END
    return widgets.row(*buttons, spacing=6, run_spacing=6, wrap=True, alignment=end, disabled=disabled)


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


def card(*controls: ft.Control | None, highlighted: bool, padding: int = 0, spacing: int = 0) -> ft.Control:
    whole = widgets.card(*controls, padding=padding, spacing=spacing)
    if highlighted:
        whole.border = ft.Border.all(1.5, ft.Colors.with_opacity(0.6, theme.ACCENT))
    return whole


def progress(text: str) -> ft.Control:
    return widgets.row(widgets.spinner(14), widgets.muted(text, 14, expand=True), spacing=10)


def sideways(control: ft.Control) -> ft.Control:
    """It scrolls if it is too wide. The bar stays in sight, since a mouse has no other way to move it."""
    padded = ft.Container(control, padding=ft.Padding.only(bottom=8))
    return widgets.row(padded, scroll=ft.Scrollbar(thumb_visibility=True, thickness=5))
