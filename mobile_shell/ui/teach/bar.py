"""The bar above the page while a tool is being taught."""

from typing import NamedTuple

import flet as ft

from mobile_shell.teach.session import Stage, TeachingSession
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.navigation import show_tab
from mobile_shell.ui.teach.review import discard, review
from mobile_shell.ui.teach.start import ICON
from mobile_shell.ui.window import Window
from mobile_shell.words import t

_INK = ft.Colors.ON_PRIMARY_CONTAINER


class _Shown(NamedTuple):
    stage: Stage
    here: bool
    has_outcome: bool
    has_draft: bool
    signed_in: bool
    can_point: bool
    has_pointed: bool


@component
def TeachBar(window: Window) -> ft.Control | None:
    session = window.use_model(lambda: window.shell.teacher.session)
    return _Bar(window, session, key=str(id(session))) if session else None


@component
def _Bar(window: Window, session: TeachingSession, *, key: str) -> ft.Control:
    """Its height stays the same from Teach to Done, so the page does not move under a finger."""
    shown = window.use_model(
        lambda: _Shown(
            session.stage,
            window.shown_tab is session.tab or session.tab.closed,
            bool(session.outcome),
            bool(session.draft),
            session.signed_in,
            session.can_point,
            bool(session.pointed),
        )
    )
    is_due = shown.stage == "review" and shown.has_outcome

    def open_review() -> None:
        if is_due:
            review(window, session)

    ft.use_effect(open_review, [is_due])
    title, advice = _words(session, shown)
    waits = shown.stage in ("starting", "finishing") or (shown.stage == "pointing" and not shown.can_point)
    icons = {"recording": ft.Icons.FIBER_MANUAL_RECORD_ROUNDED, "pointing": ft.Icons.ADS_CLICK_ROUNDED}
    colour = theme.BAD if shown.stage == "recording" else _INK
    mark = widgets.spinner() if waits else ft.Icon(icons.get(shown.stage, ICON), color=colour, size=18)
    words = widgets.column(
        widgets.line(title, 14, color=_INK, weight=widgets.STRONG),
        widgets.body(advice, 12, color=_INK, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS),
        spacing=0,
    )
    main = widgets.row(
        ft.Container(mark, width=26, alignment=ft.Alignment.CENTER_LEFT),
        ft.Semantics(content=words, live_region=True, container=True, expand=True),
        *_actions(window, session, shown),
        spacing=2,
        height=68,
    )
    sizes = _sizes(session, shown.has_pointed) if shown.stage == "pointing" and shown.here else None
    return ft.Container(widgets.column(main, sizes, spacing=0), padding=ft.Padding(14, 0, 10, 0), bgcolor=theme.TINT)


def _words(session: TeachingSession, shown: _Shown) -> tuple[str, str]:
    name = session.tab.app.name
    if shown.stage == "review":
        if shown.has_draft:
            return t("Your tool is not saved yet", "工具尚未保存"), t(f"Taught in {name}", f"在{name}中所教")
        return t("No tool was made", "未能生成工具"), t("See why, and what you can do.", "查看原因和解决办法。")
    if not shown.here:
        return t(f"Teaching in {name}", f"正在{name}中教学"), t("Only that tab is recorded.", "只记录那个标签页。")
    if shown.stage == "finishing":
        return t("Making the tool…", "正在生成工具…"), t("Nothing leaves this device.", "所有内容都不会离开本设备。")
    if shown.stage == "starting" or (shown.stage == "pointing" and not shown.can_point):
        return t("Getting ready…", "正在准备…"), t("Wait a moment.", "请稍候。")
    if shown.stage == "pointing":
        advice = t("Press the part that your agent should get.", "请点按页面上要交给智能体的那一部分。")
        return t("Point at the answer", "指出答案"), advice
    if shown.signed_in:
        advice = t("Signing in is left out. Start the task anew.", "登录过程不会记录。请从头做这项任务。")
    elif shown.has_draft and session.adds:
        advice = t("Do it again with other values. Then press Done.", "换一组内容再做一次，然后按“完成”。")
    else:
        advice = t("Do the task once, for real. Then press Done.", "请实际做一遍这项任务，然后按“完成”。")
    return t("Recording", "正在记录"), advice


def _actions(window: Window, session: TeachingSession, shown: _Shown) -> list[ft.Control]:
    def button(label: str, action: widgets.Action, *, disabled: bool = False) -> ft.Control:
        return widgets.button(label, action, "main", height=38, disabled=disabled)

    if shown.stage == "review":
        drop = widgets.icon_button(
            ft.Icons.DELETE_OUTLINE_ROUNDED, t("Discard", "放弃"), lambda: discard(window, session)
        )
        return [drop, button(t("Review", "查看"), lambda: review(window, session))]
    cancel = widgets.button(t("Cancel", "取消"), session.cancel, "plain", height=38)
    if not shown.here:
        return [cancel, button(t("Go back", "返回"), lambda: show_tab(window, session.tab))]
    if shown.stage == "pointing":
        return [cancel, button(t("Use this", "就用这个"), session.use_pointed, disabled=not shown.has_pointed)]
    return [cancel, button(t("Done", "完成"), session.done, disabled=shown.stage != "recording")]


def _sizes(session: TeachingSession, has_pointed: bool) -> ft.Control:
    more, less = ft.Icons.ZOOM_OUT_MAP_ROUNDED, ft.Icons.ZOOM_IN_MAP_ROUNDED
    off = not has_pointed
    return widgets.row(
        widgets.button(t("Take more", "扩大范围"), lambda: session.widen(1), "plain", more, disabled=off, height=36),
        widgets.button(t("Take less", "缩小范围"), lambda: session.widen(-1), "plain", less, disabled=off, height=36),
        spacing=4,
        margin=ft.Margin(16, 0, 0, 6),
    )
