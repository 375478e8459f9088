"""The questions that wait for the person, one at a time: may this run, and is this who typed the code?"""

import asyncio
import json
import math
import time

import flet as ft

from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.handover import large
from mobile_shell.ui.screen import Context
from mobile_shell.ui.window import Dialog
from mobile_shell.words import t
from pagewire.questions import Answer, Approval, Pairing, Question

ARMING = 0.7
"""How long a new question ignores presses, which were meant for whatever was there before."""

# Flutter lays a text out all at once, and arguments can be megabytes.
_PART = 3000
_ROWS = 60


class Approvals:
    def __init__(self, context: Context) -> None:
        self._window, self._shell = context.window, context.shell
        self._question: Question | None = None
        self._dialog: Dialog | None = None
        self._clock = parts.muted("")

    @property
    def waiting(self) -> list[Question]:
        return self._shell.session.questions if self._shell.session else []

    @property
    def outdated(self) -> bool:
        return next(iter(self.waiting), None) is not self._question

    def refresh(self) -> None:
        question = next(iter(self.waiting), None)
        if self.outdated:
            old, self._question = self._dialog, question
            self._dialog = self._window.show_dialog(self._draw(question)) if question else None
            if old:
                self._window.close_dialog(old)
        elif question and self._clock.value != (words := self._countdown(question)):
            self._clock.value = words
            self._clock.update()

    def _countdown(self, question: Question) -> str:
        left, more = max(0, math.ceil(question.lapses - time.time())), len(self.waiting) - 1
        words = t(f"Denied in {left} s if you do nothing", f"{left} 秒内不处理将自动拒绝")
        return words + t(f" · {more} more waiting", f" · 另有 {more} 项等待") if more else words

    def _draw(self, question: Question) -> Dialog:
        def button(label: str, answer: Answer) -> ft.FilledButton:
            def press() -> None:
                if not made.disabled:
                    question.answer(answer)

            made = parts.button(
                label, press, "main" if answer == "once" else "soft" if answer == "deny" else "plain", disabled=True
            )
            return made

        def arm() -> None:
            if self._window.shows(dialog):
                for each in buttons:
                    each.disabled = False
                self._window.page.update(*buttons)

        if isinstance(question, Pairing):
            title, content = t("Someone typed your code", "有人输入了你的配对码"), _pairing(question)
            buttons = [button(t("Deny", "拒绝"), "deny"), button(t("Same number", "数字一致"), "once")]
        else:
            opens = question.tool == "open_app"
            title, content = t("Allow this?", "允许此操作吗？"), self._approval(question)
            always = (
                t("Always for this app", "始终允许此应用") if opens else t("Always for this tool", "始终允许此工具")
            )
            buttons = [button(t("Deny", "拒绝"), "deny"), button(t("Allow once", "允许一次"), "once")]
            buttons += [button(always, "always")] if question.can_always else []
        buttons[0].expand = buttons[1].expand = True
        self._clock = parts.muted(self._countdown(question), 12, text_align=ft.TextAlign.CENTER)
        answers = parts.column(self._clock, parts.row(*buttons[:2], spacing=8), *buttons[2:], spacing=8)
        dialog = Dialog(title, parts.column(content, answers, spacing=16), urgent=True)
        asyncio.get_running_loop().call_later(ARMING, arm)
        return dialog

    def _approval(self, question: Approval) -> ft.Control:
        app = next((app for app in self._shell.catalogue.apps if app.origin == question.origin), None)
        tool = parts.column(
            parts.body(question.tool[:_PART], 16, weight=ft.FontWeight.W_600),
            parts.muted(f"{app.name} · {question.origin}" if app else question.origin) if question.origin else None,
            spacing=0,
            expand=True,
        )
        count = len(question.arguments)
        counted = t("1 argument" if count == 1 else f"{count} arguments", f"{count} 个参数")
        return parts.column(
            parts.muted(t(f"{question.share.name} wants to run", f"“{question.share.name}”请求运行"), 14),
            parts.row(labels.monogram(app, 40) if app else parts.emblem(ft.Icons.BOLT_ROUNDED), tool),
            parts.section(counted, _arguments(question.arguments) if count else None),
        )


def _pairing(question: Pairing) -> ft.Control:
    share = question.share
    return parts.column(
        parts.body(t("Go on only if their screen shows this number:", "仅当对方屏幕显示相同数字时才继续："), 14),
        large(question.check),
        parts.row(parts.line(share.name, expand=True, expand_loose=True), labels.access_pill(share.access), spacing=8),
        parts.muted(
            labels.access_meaning(share.access) + t(f" Typed at {question.source}.", f"来源地址：{question.source}")
        ),
    )


def _json(value: object, indent: int | None = None) -> str:
    """As JSON, "1" is not 1, and line breaks cannot push the rest out of sight."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _arguments(arguments: dict[str, object]) -> ft.Control:
    whole = _json(arguments)
    if len(whole) > _PART or len(arguments) + whole.count("{") + whole.count("[") > _ROWS:
        return _in_parts(whole)
    rows = [_argument(_json(name)[1:-1], _json(value, indent=2)) for name, value in arguments.items()]
    return ft.Container(parts.column(*rows, spacing=10), padding=14, bgcolor=theme.WELL, border_radius=12)


def _argument(name: str, value: str) -> ft.Control:
    if len(name) > 13 or len(value) > 40:
        return parts.column(parts.muted(name), parts.body(value, 14), spacing=0)
    pair = (parts.muted(name, width=96), parts.body(value, 14, expand=True))
    return parts.row(*pair, vertical_alignment=ft.CrossAxisAlignment.START)


def _in_parts(whole: str) -> ft.Control:
    total = math.ceil(len(whole) / _PART)
    holder = parts.column(spacing=8)

    def fill(index: int) -> None:
        def turn(step: int) -> None:
            fill(index + step)
            holder.update()

        where = t(f"Part {index + 1} of {total}", f"第 {index + 1} 段，共 {total} 段")
        pager = parts.row(
            parts.body(where, 14, color=theme.CAUTION, expand=True),
            parts.icon_button(
                ft.Icons.CHEVRON_LEFT, t("Previous part", "上一段"), lambda: turn(-1), disabled=index == 0
            ),
            parts.icon_button(
                ft.Icons.CHEVRON_RIGHT, t("Next part", "下一段"), lambda: turn(1), disabled=index == total - 1
            ),
        )
        text = ft.Container(
            parts.body(whole[index * _PART : (index + 1) * _PART], 13), padding=12, bgcolor=theme.WELL, border_radius=12
        )
        holder.controls = [pager, text]

    fill(0)
    return holder
