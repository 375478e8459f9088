"""Small pieces that chat's views share."""

from collections.abc import Iterable

import flet as ft

from mobile_shell.chat.markdown import web_host
from mobile_shell.ui import parts, theme
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import legible, t

READING_WIDTH = 720
START = ft.CrossAxisAlignment.START
STRONG = ft.FontWeight.W_600


class Island(ft.Container):
    """An update of what surrounds it does not look inside, so a long conversation costs no more than a short one."""

    def is_isolated(self) -> bool:
        return True


def centred(control: ft.Control) -> ft.Container:
    return ft.Container(ft.Container(control, width=READING_WIDTH), alignment=ft.Alignment.TOP_CENTER)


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


def offer_link(window: Window, url: str) -> None:
    """A link's words can say anything, so the person sees where it leads before it opens."""

    def close() -> None:
        window.close_dialog(dialog)

    async def copy() -> None:
        close()
        await window.copy(url)

    buttons = [parts.button(t("Copy", "复制"), copy, "plain")]
    if web_host(url):
        buttons.append(parts.button(t("Open", "打开"), close, "main", url=ft.Url(url, ft.UrlTarget.BLANK)))
        dialog = Dialog(t("Open this link?", "打开此链接？"), link_details(url), buttons)
    else:
        dialog = Dialog(t("This is not a web link", "这不是网页链接"), parts.well(url), buttons)
    window.show_dialog(dialog)


def dropdown(
    label: str, options: Iterable[tuple[str, str]], value: str | None, on_select: parts.Handler
) -> ft.Dropdown:
    """It takes the whole width, in a row of its own."""
    return ft.Dropdown(
        value=value,
        label=legible(label),
        options=[ft.DropdownOption(key=key, text=legible(text)) for key, text in options],
        on_select=on_select,
        border=parts.field(None).border,
        text_size=15,
        menu_height=320,
        expand=True,
    )


def switch(label: str, value: bool, on_change: parts.Handler) -> ft.Control:
    control = ft.Switch(value=value, on_change=on_change, scale=0.85, inactive_thumb_color=ft.Colors.OUTLINE)
    return ft.MergeSemantics(ft.Semantics(content=control, label=legible(label)))


def spinner(size: int = 16) -> ft.Control:
    return ft.ProgressRing(width=size, height=size, stroke_width=2, color=theme.ACCENT)
