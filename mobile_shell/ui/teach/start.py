"""The ways to begin teaching."""

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.ui import widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t

ICON = ft.Icons.SCHOOL_OUTLINED


async def teach(window: Window, tab: Tab) -> None:
    if window.shell.teacher.is_teaching(tab):
        return
    try:
        session = window.shell.teacher.start(tab)
    except ValueError as obstacle:
        _explain(window, local(obstacle))
    else:
        window.redraws.request_now()
        await session.record()


def meaning() -> str:
    return t("Do it once, and it becomes a tool for your agent.", "亲手做一次，它就会成为智能体的工具。")


@opens_dialog
def _explain(window: Window, dialog: Dialog, obstacle: str) -> Sheet:
    content = widgets.column(widgets.muted(meaning(), 14), widgets.notice(obstacle))
    return Sheet(t("Teach a task", "教一项任务"), content, [widgets.button(t("OK", "好"), dialog.close, "main")])


@component
def TeachButton(window: Window, tab: Tab) -> ft.Control | None:
    """For the address bar. On a phone the address needs the room of its label."""
    label, busy = t("Teach", "教学"), window.use_model(lambda: window.shell.teacher.is_teaching(tab))
    if not window.use_model(lambda: window.shell.teacher.allowed):
        return None
    if window.wide:
        return widgets.button(label, lambda: teach(window, tab), "plain", ICON, height=36, disabled=busy)
    return widgets.icon_button(ICON, label, lambda: teach(window, tab), disabled=busy)


@component
def TeachOffer(window: Window, tab: Tab) -> ft.Control | None:
    """For the hint above a page that has no tools."""
    if not window.use_model(
        lambda: window.shell.teacher.allowed and tab.view.injects and tab.diagnosis.cause == "no_tools"
    ):
        return None
    words = widgets.column(
        widgets.body(t("Teach a task", "教一项任务"), 14, weight=widgets.STRONG),
        widgets.muted(meaning(), 12),
        spacing=0,
        expand=True,
    )
    start = widgets.button(
        t("Start", "开始"), lambda: teach(window, tab), "main", height=34, spoken=t("Teach a task", "教一项任务")
    )
    return widgets.row(words, ft.Container(start, padding=ft.Padding.only(right=6)), spacing=8)
