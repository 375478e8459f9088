"""The bar at the top of every screen: the link's state or, while an agent works, what it does and how to stop it."""

from collections.abc import Callable
from typing import Any

import flet as ft

from mobile_shell.ui import assets, labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import t


@component
def StatusBar(window: Window) -> ft.Control:
    """Its height never changes, so nothing below it moves under a finger."""
    work = window.work
    state, (link, colour), name = window.use_model(
        lambda: (work.state, labels.link_status(window.shell.session), window.shell.config.name)
    )

    def button(label: str, change: Callable[[], None], **looks: Any) -> ft.Control:
        def press() -> None:
            change()
            window.redraws.request_now()

        return widgets.button(label, press, height=36, **looks)

    if state == "working":
        # No spinner: in a browser, Flutter would paint it on the thread that runs the pages' tools.
        ink = ft.Colors.ON_PRIMARY
        title = widgets.line(t("Agent at work", "智能体工作中"), 14, color=ink, weight=widgets.STRONG)
        return _bar(
            window,
            theme.ACCENT,
            ink,
            ft.Icon(ft.Icons.AUTO_AWESOME, color=ink, size=22, width=28),
            widgets.column(ft.Semantics(content=title, live_region=True), _CurrentCall(window), spacing=0, expand=True),
            button(t("Stop", "停止"), work.stop, icon=ft.Icons.STOP_ROUNDED),
        )
    if state == "stopped":
        ink = ft.Colors.ON_TERTIARY_CONTAINER
        return _bar(
            window,
            ft.Colors.TERTIARY_CONTAINER,
            ink,
            ft.Icon(ft.Icons.PAUSE_CIRCLE_ROUNDED, color=ink, size=24, width=28),
            widgets.line(t("Agents are stopped", "智能体已停止"), color=ink, weight=widgets.STRONG, expand=True),
            button(t("Resume", "恢复"), work.resume, kind="main"),
        )
    return _bar(
        window,
        theme.CARD,
        theme.MUTED,
        ft.Image(assets.LOGO.read_bytes(), width=28, height=28, exclude_from_semantics=True),
        widgets.line(name or "Pagewire", 16, weight=widgets.STRONG, expand=True),
        widgets.row(ft.Container(width=8, height=8, bgcolor=colour, border_radius=4), widgets.muted(link), spacing=6),
    )


@component
def _CurrentCall(window: Window) -> ft.Control:
    """The only part of the bar that renders from call to call."""
    words = window.use_model(lambda: f"{call.share} · {call.name or call.method}" if (call := window.work.call) else "")
    return widgets.line(words or t("Chat", "对话"), 12, color=ft.Colors.ON_PRIMARY)


def _bar(window: Window, fill: ft.ColorValue, ink: ft.ColorValue, *controls: ft.Control) -> ft.Control:
    name = t("Settings", "设置")
    gear = widgets.icon_button(ft.Icons.SETTINGS_OUTLINED, name, lambda: window.go("settings"), icon_color=ink)
    edge = ft.Border.only(bottom=ft.BorderSide(1, theme.LINE))
    return ft.Container(
        widgets.row(*controls, gear, spacing=10), bgcolor=fill, border=edge, padding=ft.Padding(16, 0, 8, 0)
    )
