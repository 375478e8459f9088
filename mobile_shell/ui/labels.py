"""How the shell's things are named and pictured, the same on every screen."""

import math
import time

import flet as ft
import segno

from mobile_shell.model import naming
from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t
from pagewire.activity import Activity
from pagewire.session import Session
from pagewire.wire.access import Access

Status = tuple[str, ft.ColorValue]
"""A word or two, and their colour."""

_APP_COLOURS = ("#4F5BE0", "#0E8467", "#C2571A", "#A93F9B", "#1479B8", "#C43D5C", "#7A4FD6")


@component
def AppIcon(window: Window, app: App, size: int = 44) -> ft.Control:
    """The icon of the app's page or, until that has given one, the first letter of its name."""
    if not (icon := window.use_model(lambda: window.shell.catalogue.icon(app))):
        return monogram(app, size)
    # Icons are drawn for a browser's light tab.
    return ft.Container(
        ft.Image(icon, fit=ft.BoxFit.CONTAIN, filter_quality=ft.FilterQuality.MEDIUM, exclude_from_semantics=True),
        width=size,
        height=size,
        padding=size * 0.14,
        bgcolor=ft.Colors.WHITE,
        border=ft.Border.all(1, theme.LINE),
        border_radius=size * 0.28,
    )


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


def tool_title(name: str, title: str = "") -> str:
    """The workspace's own tools, and requests that are no tool call, have no title of a page's."""
    known = {
        "open_app": t("Open the app", "打开应用"),
        "close_app": t("Close the app", "关闭应用"),
        "list_apps": t("List the apps", "列出应用"),
        "list_tools": t("List the tools", "列出工具"),
        "call_tool": t("Use a tool", "使用工具"),
        "resources/read": t("Read a document", "读取资料"),
        "prompts/get": t("Get a prompt", "获取提示词"),
    }
    if page_tool := naming.PAGE_TOOLS.get(name.partition("__")[2] or name):
        return local(page_tool)
    return title or known.get(name) or naming.tool_title(name.partition("__")[2] or name, {})


def tool_kind(only_reads: bool) -> ft.Control:
    if only_reads:
        return widgets.pill(t("Reads", "读取"), theme.GOOD)
    return widgets.pill(t("Changes", "更改"), theme.CAUTION)


def call_title(call: Activity) -> str:
    """The app and what was done in it."""
    title = tool_title(call.name if call.method == "tools/call" else call.method, call.title)
    return f"{call.app} · {title}" if call.app else title


def time_left(expires: float | None) -> str:
    if expires is None:
        return t("Until revoked", "直到撤销")
    minutes = max(1, math.ceil((expires - time.time()) / 60))
    if minutes <= 90:
        return t(f"{minutes} min left", f"还剩 {minutes} 分钟")
    if (hours := round(minutes / 60)) < 48:
        return t(f"{hours} hours left", f"还剩 {hours} 小时")
    return t(f"{round(hours / 24)} days left", f"还剩 {round(hours / 24)} 天")


def duration(seconds: float | None) -> str:
    """In the largest unit that says it exactly."""
    if seconds is None:
        return t("Until revoked", "直到撤销")
    units = ((86400, "day", "天"), (3600, "hour", "小时"), (60, "minute", "分钟"))
    size, english, chinese = next((unit for unit in units if seconds % unit[0] == 0), (1, "second", "秒"))
    count = int(seconds // size)
    return t(f"{count} {english}{'' if count == 1 else 's'}", f"{count} {chinese}")


def tab_status(tab: Tab) -> Status:
    count = len(tab.tools)
    return {
        "loading": (t("Loading", "加载中"), theme.MUTED),
        "ready": (t("1 tool" if count == 1 else f"{count} tools", f"{count} 个工具"), theme.GOOD),
        "asleep": (t("Asleep", "已休眠"), theme.MUTED),
        "login": (t("Sign in", "需登录"), theme.CAUTION),
        "no_tools": (t("No tools", "无工具"), theme.MUTED),
        "refused": (t("Blocked", "被拒绝"), theme.BAD),
        "error": (t("Failed", "加载失败"), theme.BAD),
    }[tab.status]


def link_status(session: Session | None) -> Status:
    if session is None:
        return t("No relay", "未设置中继"), theme.MUTED
    if session.refusal in ("blocked", "disabled"):
        return t("Blocked", "已被禁止") if session.refusal == "blocked" else t("Disabled", "已停用"), theme.BAD
    if session.refusal:
        return t("Not signed in", "未登录"), theme.CAUTION
    if session.state == "connected":
        return (t("On hold", "已暂停"), theme.CAUTION) if session.held else (t("Connected", "已连接"), theme.GOOD)
    return (t("Offline", "离线"), theme.BAD) if session.problem else (t("Connecting", "连接中"), theme.CAUTION)


def as_user(user: str) -> str:
    """As whom a call would run. The page chooses the name, so it is kept short."""
    return t(f"As {user[:200]}", f"以 {user[:200]} 的身份")
