"""How the shell's things are named and pictured, the same on every screen."""

import math
import time

import flet as ft
import segno

from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from mobile_shell.ui import theme, widgets
from mobile_shell.words import t
from pagewire.activity import Activity
from pagewire.session import Session
from pagewire.wire.access import Access

Status = tuple[str, ft.ColorValue]
"""A word or two, and their colour."""

_APP_COLOURS = ("#4F5BE0", "#0E8467", "#C2571A", "#A93F9B", "#1479B8", "#C43D5C", "#7A4FD6")


def monogram(app: App, size: int = 44) -> ft.Control:
    letter = widgets.line(app.name[:1].upper(), int(size * 0.46), color=ft.Colors.WHITE, weight=widgets.STRONG)
    tile = ft.Container(
        letter,
        width=size,
        height=size,
        alignment=ft.Alignment.CENTER,
        bgcolor=_APP_COLOURS[(ord(app.name[:1] or " ") + len(app.name)) % len(_APP_COLOURS)],
        border_radius=size * 0.28,
    )
    return ft.Semantics(content=tile, exclude_semantics=True)


def qr_code(text: str, size: int) -> ft.Control:
    """Dark on white in either theme, since many scanners read no other."""
    picture = segno.make(text, error="m", micro=False).png_data_uri(scale=10, border=4, dark="#191A23")
    image = ft.Image(
        picture.partition(",")[2], width=size, height=size, fit=ft.BoxFit.FILL, semantics_label=t("QR code", "二维码")
    )
    return ft.Container(
        image, padding=4, bgcolor=ft.Colors.WHITE, border=ft.Border.all(1, theme.LINE), border_radius=14
    )


def access_names() -> dict[Access, str]:
    return {"read": t("Read only", "只读"), "ask": t("Ask first", "先询问"), "full": t("Full access", "完全访问")}


def access_meaning(access: Access) -> str:
    return {
        "read": t("It can look things up, and change nothing.", "只能查询，不能做任何更改。"),
        "ask": t("It can look things up. You approve each change.", "可以查询；每次更改都要经你批准。"),
        "full": t("It can do all that you can, without asking.", "你能做的它都能做，且不再询问。"),
    }[access]


def access_pill(access: Access) -> ft.Control:
    return widgets.pill(
        access_names()[access], {"read": theme.GOOD, "ask": theme.ACCENT, "full": theme.CAUTION}[access]
    )


def call_title(call: Activity) -> str:
    return call.name or call.method


def time_left(expires: float | None) -> str:
    if expires is None:
        return t("Until revoked", "直到撤销")
    minutes = max(1, math.ceil((expires - time.time()) / 60))
    if minutes <= 90:
        return t(f"{minutes} min left", f"还剩 {minutes} 分钟")
    if (hours := round(minutes / 60)) < 48:
        return t(f"{hours} hours left", f"还剩 {hours} 小时")
    return t(f"{round(hours / 24)} days left", f"还剩 {round(hours / 24)} 天")


def tab_status(tab: Tab) -> Status:
    count = len(tab.tools)
    return {
        "loading": (t("Loading", "加载中"), theme.MUTED),
        "ready": (t("1 tool" if count == 1 else f"{count} tools", f"{count} 个工具"), theme.GOOD),
        "login": (t("Sign in", "需登录"), theme.CAUTION),
        "no_tools": (t("No tools", "无工具"), theme.MUTED),
        "refused": (t("Blocked", "被拒绝"), theme.BAD),
        "error": (t("Failed", "加载失败"), theme.BAD),
    }[tab.status]


def link_status(session: Session | None) -> Status:
    if session is None:
        return t("No relay", "未设置中继"), theme.MUTED
    if session.state == "connected":
        return t("Connected", "已连接"), theme.GOOD
    return (t("Offline", "离线"), theme.BAD) if session.problem else (t("Connecting", "连接中"), theme.CAUTION)
