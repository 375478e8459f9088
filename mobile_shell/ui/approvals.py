"""The questions that wait for the user, one at a time: may this run, and is this who typed the code?"""

import asyncio
import json
import math
import time
from functools import partial

import flet as ft

from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.handover import large_code
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.questions import Answer, Approval, Pairing, Question
from pagewire.validation import defaults_left
from pagewire.wire.exact import LongNumber

ARMING = 0.7
"""How long a new question ignores presses, which were meant for whatever was there before."""

# Flutter lays a text out all at once, and arguments can be megabytes.
_PART = 3000
_ROWS = 60


class Approvals:
    """Keeps a dialog open for the first waiting question. Each question gets a new one, with buttons of its own."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._question: Question | None = None
        self._dialog: Dialog | None = None

    @property
    def outdated(self) -> bool:
        return next(iter(self._window.questions), None) is not self._question

    def show_first(self) -> None:
        if not self.outdated:
            return
        if self._dialog:
            self._dialog.close()
        self._question = question = next(iter(self._window.questions), None)
        self._dialog = (
            self._window.show_dialog(partial(_draw, self._window, question), urgent=True) if question else None
        )


def _draw(window: Window, question: Question, dialog: Dialog) -> Sheet:
    if isinstance(question, Pairing):
        title, content = t("Someone typed your code", "有人输入了你的配对码"), _pairing(question)
    else:
        title, content = t("Allow this?", "允许此操作吗？"), _approval(window, question)
    return Sheet(title, widgets.column(content, _Answers(window, question), spacing=16))


@component
def _Answers(window: Window, question: Question) -> ft.Control:
    """The buttons, which are disabled for the first `ARMING` seconds."""
    armed, set_armed = ft.use_state(False)
    # A timer and not an effect: Flet drops the effects of a window that loses its connection.
    ft.use_memo(lambda: asyncio.get_running_loop().call_later(ARMING, set_armed, True), [])

    def button(label: str, answer: Answer) -> ft.Control:
        press = partial(question.answer, answer)
        if answer == "always":
            return widgets.button(label, press, "plain", disabled=not armed)
        return widgets.button(label, press, "main" if answer == "once" else "soft", disabled=not armed, expand=True)

    always = None
    if isinstance(question, Approval) and question.can_always:
        opens = question.tool == "open_app"
        label = t("Always for this app", "始终允许此应用") if opens else t("Always for this tool", "始终允许此工具")
        always = button(label, "always")
    allow = t("Same number", "数字一致") if isinstance(question, Pairing) else t("Allow once", "允许一次")
    pair = widgets.row(button(t("Deny", "拒绝"), "deny"), button(allow, "once"), spacing=8)
    return widgets.column(_Countdown(window, question), pair, always, spacing=8)


@component
def _Countdown(window: Window, question: Question) -> ft.Control:
    """The only part of the dialog that renders each second."""
    left, more = window.use_model(lambda: (max(0, math.ceil(question.lapses - time.time())), len(window.questions) - 1))
    words = t(f"Denied in {left} s if you do nothing", f"{left} 秒内不处理将自动拒绝")
    if more > 0:
        words += t(f" · {more} more waiting", f" · 另有 {more} 项等待")
    return widgets.muted(words, 12, text_align=ft.TextAlign.CENTER)


def _approval(window: Window, question: Approval) -> ft.Control:
    app = next((app for app in window.shell.catalogue.apps if app.origin == question.origin), None)
    tool = widgets.column(
        widgets.body(question.tool[:_PART], 16, weight=widgets.STRONG),
        widgets.muted(f"{app.name} · {question.origin}" if app else question.origin) if question.origin else None,
        spacing=0,
        expand=True,
    )
    count, kept = len(question.arguments), defaults_left(question.schema or {}, question.arguments)
    counted = t("1 argument" if count == 1 else f"{count} arguments", f"{count} 个参数")
    return widgets.column(
        widgets.muted(t(f"{question.share.name} wants to run", f"“{question.share.name}”请求运行"), 14),
        widgets.row(labels.monogram(app, 40) if app else widgets.icon_tile(ft.Icons.BOLT_ROUNDED), tool),
        widgets.section(counted, _arguments(window, question.arguments) if count else None),
        widgets.section(t("Left as it is", "保持不变"), _arguments(window, kept)) if kept else None,
    )


def _pairing(question: Pairing) -> ft.Control:
    share = question.share
    return widgets.column(
        widgets.body(t("Go on only if their screen shows this number:", "仅当对方屏幕显示相同数字时才继续："), 14),
        large_code(question.check),
        widgets.row(
            widgets.line(share.name, expand=True, expand_loose=True), labels.access_pill(share.access), spacing=8
        ),
        widgets.muted(
            labels.access_meaning(share.access) + t(f" Typed at {question.source}.", f"来源地址：{question.source}")
        ),
    )


def _json(value: object, indent: int | None = None) -> str:
    """As JSON, "1" is not 1, and line breaks cannot push the rest out of sight."""
    return json.dumps(value, ensure_ascii=False, indent=indent, default=_digits)


def _digits(number: LongNumber) -> str:
    return number.text


def _arguments(window: Window, arguments: dict[str, object]) -> ft.Control:
    whole = _json(arguments)
    if len(whole) > _PART or len(arguments) + whole.count("{") + whole.count("[") > _ROWS:
        return _InParts(window, whole)
    rows = [_argument(_json(name)[1:-1], _json(value, indent=2)) for name, value in arguments.items()]
    return ft.Container(widgets.column(*rows, spacing=10), padding=14, bgcolor=theme.WELL, border_radius=12)


def _argument(name: str, value: str) -> ft.Control:
    if len(name) > 13 or len(value) > 40:
        return widgets.column(widgets.muted(name), widgets.body(value, 14), spacing=0)
    pair = (widgets.muted(name, width=96), widgets.body(value, 14, expand=True))
    return widgets.row(*pair, vertical_alignment=widgets.START)


@component
def _InParts(window: Window, whole: str) -> ft.Control:
    """Long arguments, one part at a time."""
    index, set_index = ft.use_state(0)
    total = math.ceil(len(whole) / _PART)

    def turn(icon: ft.IconData, label: str, to: int) -> ft.Control:
        return widgets.icon_button(icon, label, lambda: set_index(to), disabled=not 0 <= to < total)

    where = t(f"Part {index + 1} of {total}", f"第 {index + 1} 段，共 {total} 段")
    pager = widgets.row(
        widgets.body(where, 14, color=theme.CAUTION, expand=True),
        turn(ft.Icons.CHEVRON_LEFT, t("Previous part", "上一段"), index - 1),
        turn(ft.Icons.CHEVRON_RIGHT, t("Next part", "下一段"), index + 1),
    )
    text = widgets.body(whole[index * _PART : (index + 1) * _PART], 13)
    return widgets.column(pager, ft.Container(text, padding=12, bgcolor=theme.WELL, border_radius=12), spacing=8)
