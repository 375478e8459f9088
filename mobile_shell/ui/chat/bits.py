"""Small pieces that chat's views share."""

from collections.abc import Callable, Iterable

import flet as ft

from mobile_shell.chat.markdown import web_host
from mobile_shell.ui import parts, theme
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import legible, t

READING_WIDTH = 720
START = ft.CrossAxisAlignment.START
STRONG = ft.FontWeight.W_600


def centred(control: ft.Control | None, padding: ft.Padding | None = None) -> ft.Container:
    return ft.Container(ft.Container(control, width=READING_WIDTH), alignment=ft.Alignment.TOP_CENTER, padding=padding)


def actions(*buttons: ft.Control | None) -> ft.Row:
    return parts.row(*buttons, spacing=6, run_spacing=6, wrap=True, alignment=ft.MainAxisAlignment.END)


def facts(pairs: Iterable[tuple[str, str]]) -> ft.Control:
    rows = [
        parts.row(parts.muted(name, width=96), parts.body(value, 13, expand=True), spacing=8, vertical_alignment=START)
        for name, value in pairs
    ]
    return ft.SelectionArea(parts.column(*rows, spacing=5))


def link_details(url: str) -> ft.Control:
    return parts.column(parts.body(web_host(url) or "", 16, weight=STRONG), parts.well(url), spacing=8)


@opens_dialog
def offer_link(window: Window, dialog: Dialog, url: str) -> Sheet:
    """A link's words can say anything, so the person sees where it leads before it opens."""

    async def copy() -> None:
        dialog.close()
        await window.copy(url)

    copy_button = parts.button(t("Copy", "复制"), copy, "plain")
    if not web_host(url):
        return Sheet(t("This is not a web link", "这不是网页链接"), parts.well(url), [copy_button])
    open_button = parts.button(t("Open", "打开"), dialog.close, "main", url=url)
    return Sheet(t("Open this link?", "打开此链接？"), link_details(url), [copy_button, open_button])


def dropdown(
    label: str, options: Iterable[tuple[str, str]], value: str | None, on_select: Callable[[str], object]
) -> ft.Dropdown:
    """It takes the whole width, in a row of its own."""
    return ft.Dropdown(
        value=value,
        label=legible(label),
        options=[ft.DropdownOption(key=key, text=legible(text)) for key, text in options],
        on_select=lambda event: on_select(str(event.data)),
        border=parts.field(None).border,
        text_size=15,
        menu_height=320,
        expand=True,
    )


def switch(label: str, value: bool, on_change: Callable[[bool], object]) -> ft.Control:
    control = ft.Switch(
        value=value,
        on_change=lambda event: on_change(bool(event.data)),
        scale=0.85,
        inactive_thumb_color=ft.Colors.OUTLINE,
    )
    return ft.MergeSemantics(ft.Semantics(content=control, label=legible(label)))


def spinner(size: int = 16) -> ft.Control:
    return ft.ProgressRing(width=size, height=size, stroke_width=2, color=theme.ACCENT)
