"""Dialogs and toasts. They are layers of ours, since Flutter's barrier would cover the button that stops an agent."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.components import component, use_height
from mobile_shell.ui.workarounds.autofocus import focus_within
from mobile_shell.words import legible, t

P = ParamSpec("P")
W = TypeVar("W", bound=BaseWindow)

_MARGIN = 8


def opens_dialog(draw: Callable[Concatenate[W, Dialog, P], Sheet]) -> Callable[Concatenate[W, P], Dialog]:
    """Turns a function that draws a dialog, with hooks if it likes, into one that opens it."""

    @functools.wraps(draw)
    def show(window: W, /, *args: P.args, **kwargs: P.kwargs) -> Dialog:
        return window.show_dialog(lambda dialog: draw(window, dialog, *args, **kwargs), subject=(draw, args, kwargs))

    return show


@component
def Dialogs(window: BaseWindow) -> ft.Control:
    """The open dialogs. Only the top one shows, and the others keep what was typed in them."""
    dialogs = window.use_model(lambda: window.dialogs)
    views = [_DialogView(window, dialog, dialog is dialogs[-1], key=dialog.key) for dialog in dialogs]
    # For a screen reader, Flutter on the web may put a scroll view under its siblings. This leaves it none.
    return ft.Semantics(content=ft.Stack(views, fit=ft.StackFit.EXPAND), container=True)


@component
def _DialogView(window: BaseWindow, dialog: Dialog, on_top: bool, *, key: str) -> ft.Control:
    """A sheet on a phone, and a card on a desktop."""
    listener = ft.use_memo(ft.Ref[ft.KeyboardListener], [])

    async def take_keyboard() -> None:
        if on_top and listener.current:
            await focus_within(listener.current)

    def on_key(event: ft.KeyDownEvent) -> None:
        if event.key == "Escape":
            window.dismiss()

    ft.use_effect(take_keyboard, [on_top])
    sheet = dialog.draw(dialog)
    title = ft.Text(legible(sheet.title), size=19, weight=widgets.STRONG, expand=True, max_lines=3)
    cross = widgets.icon_button(ft.Icons.CLOSE_ROUNDED, t("Close", "关闭"), dialog.close)
    room, needed, footing = use_height(), use_height(), use_height()
    has_footer = bool(sheet.actions or sheet.problem)
    # Flet's scroll views fill their space. So the footer scrolls with a card that fits, and is pinned under any other.
    pinned = has_footer and needed.value + footing.value + 2 * _MARGIN > room.value > 0
    # The content's height when its end was reached, since it may grow afterwards.
    read_to, set_read_to = ft.use_state(0.0)
    is_read = read_to == needed.value

    def on_scroll(event: ft.OnScrollEvent) -> None:
        if event.pixels >= event.max_scroll_extent - _MARGIN:
            set_read_to(needed.value)

    footer = ft.Container(_footer(sheet, pinned, is_read), on_size_change=footing.measure) if has_footer else None
    body = widgets.column(
        ft.Container(widgets.row(title, cross), padding=ft.Padding(20, 12, 10, 4)),
        ft.Container(sheet.content, padding=ft.Padding(20, 8, 20, 8 if has_footer else 20)),
        spacing=0,
        on_size_change=needed.measure,
    )
    scrolling = widgets.column(
        _card(widgets.column(body, None if pinned else footer, spacing=0), bottom=not pinned),
        scroll=ft.ScrollMode.AUTO,
        on_scroll=on_scroll,
        horizontal_alignment=widgets.CENTER,
        alignment=ft.MainAxisAlignment.CENTER if window.wide and not pinned else ft.MainAxisAlignment.END,
        tight=False,
    )
    whole = widgets.column(
        ft.Semantics(content=scrolling, container=True, expand=True),
        _card(footer, top=False) if pinned else None,
        spacing=0,
        horizontal_alignment=widgets.CENTER,
        tight=False,
    )
    keys = ft.KeyboardListener(whole, on_key_down=on_key, ref=listener)
    return widgets.column(ft.Container(keys, expand=True, on_size_change=room.measure), tight=False, visible=on_top)


def _footer(sheet: Sheet, pinned: bool, is_read: bool) -> ft.Control:
    """It is as high pinned as not, or it could change places without end."""
    hint = t("Scroll to read it all", "请滚动查看全部") if pinned and not is_read else ""
    more = widgets.line(hint, 12, color=theme.CAUTION, weight=widgets.STRONG, height=18)
    problem = widgets.notice(sheet.problem, color=theme.BAD) if sheet.problem else None
    actions = widgets.row(*sheet.actions, spacing=8, run_spacing=8, wrap=True, alignment=ft.MainAxisAlignment.END)
    spoken = ft.Semantics(content=ft.Container(problem, padding=ft.Padding.only(bottom=6)), live_region=True)
    rule = ft.Border.only(top=ft.BorderSide(1, theme.LINE if pinned else ft.Colors.TRANSPARENT))
    return ft.Container(
        widgets.column(more, spoken if problem else None, actions, spacing=2),
        padding=ft.Padding(20, 2, 20, 14),
        border=rule,
    )


def _card(content: ft.Control | None, *, top: bool = True, bottom: bool = True) -> ft.Control:
    """A dialog's card, or its upper or lower part."""
    corners = ft.BorderRadius.vertical(top=24 * top, bottom=24 * bottom)
    edge = ft.Border.all(1, theme.LINE if top and bottom else ft.Colors.TRANSPARENT)
    card = ft.Container(content, width=520, bgcolor=theme.CARD, border=edge, border_radius=corners)
    margin = ft.Margin(_MARGIN, _MARGIN * top, _MARGIN, _MARGIN * bottom)
    # It takes the taps that would otherwise count as outside.
    return ft.GestureDetector(card, on_tap=lambda: None, exclude_from_semantics=True, margin=margin)


@component
def Toast(window: BaseWindow) -> ft.Control | None:
    """A brief message at the top of the window, or else what the user waits for."""
    text, job = window.use_model(lambda: (window.toast_text, next(iter(window.slow_jobs), "")))
    if not (text or job):
        return None
    ink = ft.Colors.ON_INVERSE_SURFACE
    words: ft.Control = ft.Text(legible(text or job), size=14, color=ink, max_lines=6)
    if not text:
        words = widgets.row(widgets.spinner(color=ink), words, tight=True)
    padding = ft.Padding.symmetric(horizontal=16, vertical=10)
    bubble = ft.Container(words, padding=padding, bgcolor=ft.Colors.INVERSE_SURFACE, border_radius=12)
    return widgets.column(ft.Semantics(content=bubble, live_region=True), horizontal_alignment=widgets.CENTER)
