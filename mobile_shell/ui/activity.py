"""What agents did, newest first."""

from datetime import date, datetime
from itertools import groupby, islice

import flet as ft

from mobile_shell.ui import parts, theme
from mobile_shell.ui.screen import Context, Region
from mobile_shell.words import t
from pagewire.activity import Activity

_PAGE = 20


class ActivityScreen(Region):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._limit = _PAGE

    def _calls(self, count: int) -> list[Activity]:
        return list(islice(reversed(self.shell.session.activity), count)) if self.shell.session else []

    def state(self) -> object:
        return date.today(), self._limit, [(call.time, call.outcome) for call in self._calls(self._limit + 1)]

    def draw(self) -> ft.Control:
        calls = self._calls(self._limit + 1)
        content: list[ft.Control] = [
            parts.section(_day(day), parts.listing([*map(_row, same_day)]))
            for day, same_day in groupby(calls[: self._limit], lambda call: date.fromtimestamp(call.time))
        ]
        if len(calls) > self._limit:
            content.append(parts.button(t("Show earlier", "显示更早的记录"), self._more, "plain"))
        if not calls:
            text = t(
                "Calls made through your shares are listed here.",
                "智能体通过共享发起的每次调用都会列在这里。",
            )
            content.append(parts.empty(ft.Icons.HISTORY_ROUNDED, t("Nothing yet", "暂无记录"), text))
        about = t("What agents did. No content is kept.", "智能体做过的事。参数和结果不会保存。")
        return self.titled(t("Activity", "活动"), about, None, *content)

    def _more(self) -> None:
        self._limit += 2 * _PAGE
        self.context.refresh()


def _day(day: date) -> str:
    return {0: t("Today", "今天"), 1: t("Yesterday", "昨天")}.get((date.today() - day).days, day.isoformat())


def _row(call: Activity) -> ft.Control:
    icon, colour, outcome = {
        "running": (ft.Icons.MORE_HORIZ_ROUNDED, theme.ACCENT, t("Running", "运行中")),
        "ok": (ft.Icons.CHECK_ROUNDED, theme.GOOD, t("Done", "完成")),
        "error": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD, t("Failed", "失败")),
        "denied": (ft.Icons.BLOCK_ROUNDED, theme.CAUTION, t("Denied", "已拒绝")),
        "cancelled": (ft.Icons.STOP_ROUNDED, theme.MUTED, t("Stopped", "已停止")),
        "unknown": (ft.Icons.QUESTION_MARK_ROUNDED, theme.CAUTION, t("May have run", "可能已执行")),
    }[call.outcome]
    words = parts.column(
        parts.line(call.name or call.method, 14),
        parts.line(f"{datetime.fromtimestamp(call.time):%H:%M:%S} · {call.share}", 12, color=theme.MUTED),
        spacing=0,
        expand=True,
    )
    line = parts.row(parts.emblem(icon, colour, 32), words, parts.line(outcome, 13, color=colour))
    return ft.Container(line, padding=ft.Padding.symmetric(horizontal=14, vertical=10))
