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
    state, (link, colour), name, shared = window.use_model(
        lambda: (work.state, labels.link_status(window.shell.session), window.shell.config.name, bool(window.shares))
    )
    chat_unseen = window.use_model(lambda: work.chat_waits and not window.shows_chat)

    def press(change: Callable[[], None]) -> None:
        change()
        window.redraws.request_now()

    def button(label: str, change: Callable[[], None], **looks: Any) -> ft.Control:
        return widgets.button(label, lambda: press(change), height=36, **looks)

    if state in ("working", "waiting"):
        # No spinner: in a browser, Flutter would paint it on the thread that runs the pages' tools.
        ink = ft.Colors.ON_PRIMARY
        waits = state == "waiting"
        doing = t("Waiting for you", "等待你的回复") if waits else t("Agent at work", "智能体工作中")
        words = _CurrentCall(window, doing)
        if waits and chat_unseen:
            words = widgets.pressable(words, lambda: window.go("chat"), radius=0)
        return _bar(
            window,
            theme.ACCENT,
            ink,
            ft.Icon(ft.Icons.FRONT_HAND_ROUNDED if waits else ft.Icons.AUTO_AWESOME, color=ink, size=22, width=28)
            if window.wide
            else None,
            ft.Container(words, expand=True),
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
    pause = widgets.icon_button(
        ft.Icons.PAUSE_CIRCLE_OUTLINE_ROUNDED, t("Pause agents", "暂停智能体"), lambda: press(work.pause), key="pause"
    )
    return _bar(
        window,
        theme.CARD,
        theme.MUTED,
        ft.Image(assets.LOGO.read_bytes(), width=28, height=28, exclude_from_semantics=True),
        widgets.line(name or "Pagewire", 16, weight=widgets.STRONG, expand=True),
        widgets.row(ft.Container(width=8, height=8, bgcolor=colour, border_radius=4), widgets.muted(link), spacing=6),
        pause if shared else None,
    )


@component
def _CurrentCall(window: Window, doing: str) -> ft.Control:
    """The only part of the bar that renders from call to call."""
    work, ink = window.work, ft.Colors.ON_PRIMARY
    what, who = window.use_model(
        lambda: (labels.call_title(call), call.share) if (call := work.call) else (work.chat_call, "")
    )
    chat = t("Chat", "对话")
    state = ft.Semantics(content=widgets.line(doing, 12, color=ink), live_region=True)
    by = widgets.line(f"· {who or chat}", 12, color=ink, expand=True) if what else None
    lead = widgets.line(what or chat, 14, color=ink, weight=widgets.STRONG)
    return widgets.column(lead, widgets.row(state, by, spacing=4), spacing=0)


def _bar(window: Window, fill: ft.ColorValue, ink: ft.ColorValue, *controls: ft.Control | None) -> ft.Control:
    name = t("Settings", "设置")
    gear = widgets.icon_button(ft.Icons.SETTINGS_OUTLINED, name, lambda: window.go("settings"), icon_color=ink)
    edge = ft.Border.only(bottom=ft.BorderSide(1, theme.LINE))
    return ft.Container(
        widgets.row(*controls, gear, spacing=8), bgcolor=fill, border=edge, padding=ft.Padding(16, 0, 8, 0)
    )
