"""The three ways to hand a share over: its URL, its QR code and a six-character code."""

import math
import time
from collections.abc import Callable

import flet as ft

from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import language, local, t
from pagewire import hosts
from pagewire.link import RelayError
from pagewire.questions import Pairing
from pagewire.shares import Share

_CODE_LIFETIME = 300


def handover(window: Window, share: Share, fold_card: Callable[[], None]) -> ft.Control:
    def code() -> None:
        # Whoever is shown the code must not see the QR code behind it, which needs no confirmation.
        fold_card()
        _show_code(window, share)

    def host(setup: hosts.Setup) -> ft.Control:
        name = ft.Container(widgets.line(setup.host, 13), padding=ft.Padding.symmetric(horizontal=12))
        return widgets.pressable(name, lambda: _show_setup(window, setup), theme.WELL, radius=10, height=36)

    scan = widgets.column(
        _QrCode(window, share.pair_url),
        widgets.muted(t("Scan with a phone's camera", "用手机相机扫码")),
        spacing=6,
        horizontal_alignment=widgets.CENTER,
    )
    buttons = widgets.row(
        widgets.button(
            t("Copy URL", "复制 URL"), lambda: window.copy(share.url), "main", ft.Icons.CONTENT_COPY_ROUNDED
        ),
        widgets.button(t("Get a code", "获取配对码"), code, icon=ft.Icons.PIN_OUTLINED),
        spacing=8,
        run_spacing=8,
        wrap=True,
    )
    url = widgets.section(
        t("MCP URL. Keep it as secret as a password.", "MCP URL，请像密码一样保密。"),
        widgets.text_box(share.url),
        buttons,
    )
    setups = map(host, hosts.setups(share.url, language=language()))
    ready = widgets.section(
        t("Ready-made set-up", "现成配置"), widgets.row(*setups, spacing=6, run_spacing=6, wrap=True)
    )
    if window.wide:
        words = widgets.column(url, ready, spacing=18, expand=True)
        return widgets.row(scan, words, spacing=24, vertical_alignment=widgets.START)
    # Beside a desktop's browser the URL is what people came for.
    first = (scan, url) if window.shell.surface.shows_pages else (url, scan)
    return widgets.column(*first, ready, spacing=16)


@component
def _QrCode(window: Window, url: str) -> ft.Control:
    """A component, so that the picture is not encoded again each time that its card changes."""
    return labels.qr_code(url, 212)


@opens_dialog
def _show_setup(window: Window, dialog: Dialog, setup: hosts.Setup) -> Sheet:
    """One host's settings, ready to copy."""
    copy = widgets.button(t("Copy", "复制"), lambda: window.copy(setup.text), "main", ft.Icons.CONTENT_COPY_ROUNDED)
    return Sheet(setup.host, widgets.column(widgets.muted(setup.where, 14), widgets.text_box(setup.text)), [copy])


def large_code(characters: str) -> ft.Control:
    """For reading aloud, or comparing with another screen."""
    text = widgets.body(
        characters,
        38,
        style=ft.TextStyle(letter_spacing=8),
        color=ft.Colors.ON_PRIMARY_CONTAINER,
        weight=widgets.STRONG,
    )
    return ft.Container(text, padding=16, alignment=ft.Alignment.CENTER, bgcolor=theme.TINT, border_radius=theme.RADIUS)


@opens_dialog
def _show_code(window: Window, dialog: Dialog, share: Share) -> Sheet:
    """A pairing code and its countdown. It closes when the code is typed or lapses."""
    (code, ends), set_code = ft.use_state(("", math.inf))

    async def fetch() -> None:
        try:
            set_code((await share.code(), time.monotonic() + _CODE_LIFETIME))
        except (ValueError, RelayError) as trouble:
            dialog.close()
            window.toast(local(trouble))

    def seconds_left() -> int:
        typed = any(isinstance(question, Pairing) and question.share is share for question in window.questions)
        if code and (typed or share not in window.shares):
            return 0
        return int(max(0, min(_CODE_LIFETIME, ends - time.monotonic())))

    left = window.use_model(seconds_left)
    ft.on_mounted(fetch)
    ft.use_effect(lambda: None if left else dialog.close(), [left])
    title, session = t("Six-character code", "六位配对码"), window.shell.session
    if not (code and session):
        return Sheet(title, widgets.column(ft.ProgressBar()))
    remaining = f"{left // 60}:{left % 60:02}"
    clock = t(f"Works once, for another {remaining}", f"仅可使用一次，{remaining} 后失效")
    how = t(
        f"Type it at {session.relay}/pair or in the Pagewire app. You then confirm here.",
        f"在 {session.relay}/pair 或 Pagewire 应用中输入，然后回到这里确认。",
    )
    shown = large_code(f"{code[:3]} {code[3:]}")
    return Sheet(
        title, widgets.column(shown, widgets.muted(clock, text_align=ft.TextAlign.CENTER), widgets.body(how, 14))
    )
