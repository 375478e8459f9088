"""The three ways to hand a share over: its URL, its QR code and a six-character code."""

import asyncio
import time
from collections.abc import Callable

import flet as ft

from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.screen import Context
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import language, t
from pagewire import hosts
from pagewire.link import RelayError
from pagewire.questions import Pairing
from pagewire.shares import Share

_CODE_LIFETIME = 300


def handover(context: Context, share: Share, put_away: Callable[[], None]) -> ft.Control:
    window = context.window

    async def copy() -> None:
        await window.copy(share.url)

    async def code() -> None:
        # Whoever is shown the code must not see the QR code behind it, which needs no confirmation.
        put_away()
        await _show_code(context, share)

    def host(setup: hosts.Setup) -> ft.Control:
        name = ft.Container(parts.line(setup.host, 13), padding=ft.Padding.symmetric(horizontal=12))
        return parts.pressable(name, lambda: _show_setup(window, setup), theme.WELL, radius=10, height=36)

    scan = parts.column(
        labels.qr_code(share.pair_url, 212),
        parts.muted(t("Scan with a phone's camera", "用手机相机扫码")),
        spacing=6,
        horizontal_alignment=parts.CENTER,
    )
    buttons = parts.row(
        parts.button(t("Copy URL", "复制 URL"), copy, "main", ft.Icons.CONTENT_COPY_ROUNDED),
        parts.button(t("Get a code", "获取配对码"), code, icon=ft.Icons.PIN_OUTLINED),
        spacing=8,
        run_spacing=8,
        wrap=True,
    )
    url = parts.section(
        t("MCP URL. Keep it as secret as a password.", "MCP URL，请像密码一样保密。"), parts.well(share.url), buttons
    )
    setups = map(host, hosts.setups(share.url, language=language()))
    ready = parts.section(t("Ready-made set-up", "现成配置"), parts.row(*setups, spacing=6, run_spacing=6, wrap=True))
    if window.wide:
        words = parts.column(url, ready, spacing=18, expand=True)
        return parts.row(scan, words, spacing=24, vertical_alignment=ft.CrossAxisAlignment.START)
    return parts.column(scan, url, ready, spacing=16)


def _show_setup(window: Window, setup: hosts.Setup) -> None:
    async def copy() -> None:
        await window.copy(setup.text)

    content = parts.column(parts.muted(setup.where, 14), parts.well(setup.text))
    window.show_dialog(
        Dialog(setup.host, content, [parts.button(t("Copy", "复制"), copy, "main", ft.Icons.CONTENT_COPY_ROUNDED)])
    )


def large(characters: str) -> ft.Control:
    """For reading aloud, or comparing with another screen."""
    text = parts.body(
        characters,
        38,
        style=ft.TextStyle(letter_spacing=8),
        color=ft.Colors.ON_PRIMARY_CONTAINER,
        weight=ft.FontWeight.W_600,
    )
    return ft.Container(text, padding=16, alignment=ft.Alignment.CENTER, bgcolor=theme.TINT, border_radius=theme.RADIUS)


async def _show_code(context: Context, share: Share) -> None:
    window, session = context.window, context.shell.session
    if session is None:
        return
    content = parts.column(ft.ProgressBar())
    dialog = window.show_dialog(Dialog(t("Six-character code", "六位配对码"), content))
    try:
        code = await share.code()
    except (ValueError, RelayError) as trouble:
        window.close_dialog(dialog)
        window.toast(str(trouble))
        return
    ends = time.monotonic() + _CODE_LIFETIME
    clock = parts.muted("", text_align=ft.TextAlign.CENTER)
    how = t(
        f"Type it at {session.relay}/pair or in the Pagewire app. You then confirm here.",
        f"在 {session.relay}/pair 或 Pagewire 应用中输入，然后回到这里确认。",
    )
    content.controls = [large(f"{code[:3]} {code[3:]}"), clock, parts.body(how, 14)]
    while window.shows(dialog) and share in session.shares and (left := int(ends - time.monotonic())) > 0:
        if any(isinstance(question, Pairing) and question.share is share for question in session.questions):
            break
        remaining = f"{left // 60}:{left % 60:02}"
        clock.value = t(f"Works once, for another {remaining}", f"仅可使用一次，{remaining} 后失效")
        content.update()
        await asyncio.sleep(0.25)
    window.close_dialog(dialog)
