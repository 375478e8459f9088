"""What agents did, newest first."""

from datetime import date, datetime
from itertools import groupby, islice

import flet as ft

from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import t
from pagewire.activity import Activity

_PAGE = 20


@component
def ActivityScreen(window: Window) -> ft.Control:
    """The calls made through shares and by chat, by day."""
    limit, set_limit = ft.use_state(_PAGE)

    def select() -> tuple[date, list[tuple[Activity, str]]]:
        newest_first = reversed(window.shell.activity.entries)
        waiting = set(map(id, window.work.waiting))
        shown = islice(newest_first, limit + 1)
        return date.today(), [(call, "waiting" if id(call) in waiting else _shown_outcome(call)) for call in shown]

    today, calls = window.use_model(select)
    content: list[ft.Control] = []
    for day, same_day in groupby(calls[:limit], lambda each: date.fromtimestamp(each[0].time)):
        rows = [_CallRow(window, call, ending, key=str(id(call))) for call, ending in same_day]
        content.append(widgets.section(_day(day, today), widgets.listing(rows), key=day.isoformat()))
    if len(calls) > limit:
        content.append(
            widgets.button(t("Show earlier", "显示更早的记录"), lambda: set_limit(limit + 2 * _PAGE), "plain")
        )
    if not calls:
        text = t(
            "What your agents and Chat do in your apps is listed here.", "智能体和对话在应用中做的每件事都会列在这里。"
        )
        content.append(widgets.empty(ft.Icons.HISTORY_ROUNDED, t("Nothing yet", "暂无记录"), text))
    about = t("What agents did. No content is kept.", "智能体做过的事。参数和结果不会保存。")
    return widgets.screen(t("Activity", "活动"), about, None, *content, wide=window.wide)


def _shown_outcome(call: Activity) -> str:
    """A call that failed or was stopped may still have run, and the user must hear that first."""
    if call.fate == "not_run" and call.code in ("lapsed", "paused"):
        return call.code
    if call.fate == "not_run" and (call.outcome == "error" or call.code in ("invalid", "no_tool")):
        return "not_run"
    if call.outcome == "cancelled" and call.fate != "not_run":
        return "ran" if call.fate == "ran" else "unknown"
    return "unknown" if call.fate == "unknown" else call.outcome


def _day(day: date, today: date) -> str:
    return {0: t("Today", "今天"), 1: t("Yesterday", "昨天")}.get((today - day).days, day.isoformat())


@component
def _CallRow(window: Window, call: Activity, ending: str, *, key: str) -> ft.Control:
    """One call: its app, tool, time, share and outcome."""
    icon, colour, outcome = {
        "running": (ft.Icons.MORE_HORIZ_ROUNDED, theme.ACCENT, t("Running", "运行中")),
        "waiting": (ft.Icons.FRONT_HAND_ROUNDED, theme.ACCENT, t("Needs your answer", "等待你处理")),
        "ok": (ft.Icons.CHECK_ROUNDED, theme.GOOD, t("Done", "完成")),
        "error": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD, t("Failed", "失败")),
        "not_run": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD, t("Did not run", "未执行")),
        "denied": (ft.Icons.BLOCK_ROUNDED, theme.CAUTION, t("Denied", "已拒绝")),
        "lapsed": (ft.Icons.TIMER_OFF_ROUNDED, theme.CAUTION, t("Not answered", "未作答")),
        "paused": (ft.Icons.PAUSE_ROUNDED, theme.CAUTION, t("Paused", "已暂停")),
        "cancelled": (ft.Icons.STOP_ROUNDED, theme.MUTED, t("Stopped", "已停止")),
        "ran": (ft.Icons.CHECK_ROUNDED, theme.CAUTION, t("Ran before Stop", "停止前已执行")),
        "unknown": (ft.Icons.QUESTION_MARK_ROUNDED, theme.CAUTION, t("May have run", "可能已执行")),
    }[ending]
    title = window.use_model(lambda: labels.call_title(call))
    by = t("Chat", "对话") if call.by_chat else call.share
    check = t("Check in the app before you repeat it.", "请先在应用中确认，再决定是否重做。")
    words = widgets.column(
        widgets.body(title, 14, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS),
        widgets.row(
            widgets.line(f"{datetime.fromtimestamp(call.time):%H:%M:%S} · {by}", 12, color=theme.MUTED, expand=True),
            widgets.line(outcome, 13, color=colour),
        ),
        widgets.body(check, 12, color=theme.CAUTION) if ending == "unknown" else None,
        spacing=0,
        expand=True,
    )
    line = widgets.row(widgets.icon_tile(icon, colour, 32), words)
    return ft.Container(line, padding=ft.Padding.symmetric(horizontal=14, vertical=10))
