"""The rows of the conversation that are cards: tool calls, and questions for the user."""

import flet as ft

from mobile_shell.chat import forms
from mobile_shell.chat.entries import Question, ToolCall
from mobile_shell.chat.host import Host
from mobile_shell.chat.library import ASK_USER
from mobile_shell.chat.results import clip, plain
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.chat.form import FormView
from mobile_shell.ui.chat.outcome import draw_part
from mobile_shell.ui.chat.rows import Row
from mobile_shell.ui.window import Window
from mobile_shell.words import t

_MARKS = {
    "confirming": (ft.Icons.EDIT_OUTLINED, theme.ACCENT),
    "waiting": (ft.Icons.HOURGLASS_TOP_ROUNDED, theme.CAUTION),
    "done": (ft.Icons.CHECK_ROUNDED, theme.GOOD),
    "failed": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD),
    "skipped": (ft.Icons.BLOCK_ROUNDED, theme.MUTED),
    "unknown": (ft.Icons.QUESTION_MARK_ROUNDED, theme.CAUTION),
}
_EMBLEM = 32
# Their results are lists for the model, which the person sees only on request.
_ERRANDS = ("list_apps", "open_app")


def _card(*controls: ft.Control | None, lit: bool, padding: int = 0, spacing: int = 0) -> ft.Control:
    card = parts.card(*controls, padding=padding, spacing=spacing)
    if lit:
        card.border = ft.Border.all(1.5, ft.Colors.with_opacity(0.6, theme.ACCENT))
    return card


class CallRow(Row[ToolCall]):
    whole = False

    def looks(self) -> object:
        call = self.entry
        return call.state, call.title, call.arguments, call.note, call.progress, self.whole

    def draw(self) -> ft.Control | None:
        call = self.entry
        # Its question has a card of its own.
        if call.name == ASK_USER:
            return None
        asks = call.state == "confirming"
        pairs = [(forms.label(name), plain(value)) for name, value in call.arguments.items()]
        body: list[ft.Control | None] = []
        if pairs and (asks or self.whole):
            body.append(bits.facts(pairs))
        elif pairs:
            brief = clip(", ".join(value for _, value in pairs), 200).replace("\n", " ")
            body.append(parts.line(brief, 13, color=theme.MUTED))
        elif self.whole and call.written.strip("{} "):
            body.append(parts.well(clip(call.written, 2000)))
        body.append(self._status())
        if call.parts and (self.whole or call.state != "done" or call.name not in _ERRANDS or not call.reply):
            body += [ft.Divider(), *(draw_part(self.window, part, whole=self.whole) for part in call.parts)]
        if asks:
            body.append(self._buttons())
        inside = ft.Container(parts.column(*body, spacing=8), padding=ft.Padding(14, 0, 14, 12))
        return _card(self._head(), inside if any(body) else None, lit=asks)

    def _head(self) -> ft.Control:
        def toggle() -> None:
            self.whole = not self.whole
            self.sync()

        call = self.entry
        if mark := _MARKS.get(call.state):
            emblem = parts.emblem(*mark, size=_EMBLEM)
        else:
            emblem = ft.Container(bits.spinner(), width=_EMBLEM, height=_EMBLEM, alignment=ft.Alignment.CENTER)
        place = parts.line(call.app, 12, color=theme.MUTED) if call.app else None
        words = parts.column(parts.line(call.title, 14, weight=bits.STRONG), place, spacing=0, expand=True)
        fixed = call.state == "confirming"
        arrow = ft.Icons.EXPAND_LESS_ROUNDED if self.whole else ft.Icons.EXPAND_MORE_ROUNDED
        head = ft.Container(
            parts.row(emblem, words, None if fixed else ft.Icon(arrow, size=20, color=ft.Colors.OUTLINE), spacing=10),
            padding=ft.Padding(12, 10, 12, 8),
        )
        return head if fixed else parts.pressable(head, toggle, radius=theme.RADIUS)

    def _status(self) -> ft.Control | None:
        call = self.entry
        match call.state:
            case "waiting":
                words = t(
                    f"Waiting for your approval in {call.app}, on the other device.",
                    f"请在另一台设备上的 {call.app} 中批准。",
                )
                return parts.notice(words)
            case "unknown":
                words = t(
                    "It may have run. Check in the app before you try again.", "可能已经执行，请先在应用中确认再重试。"
                )
                return parts.notice(f"{call.note} {words}".strip())
            case "skipped":
                return parts.muted(call.note or t("Stopped.", "已停止。"))
            case "failed" if call.note:
                return parts.body(call.note, 13, color=theme.BAD)
            case "running" if call.note or call.progress is not None:
                bar = ft.ProgressBar(call.progress, bar_height=4, border_radius=2, bgcolor=theme.WELL)
                return parts.column(bar, parts.muted(call.note) if call.note else None, spacing=6)
        return None

    def _buttons(self) -> ft.Control:
        conversation, call = self.host.conversation, self.entry
        allow = ft.Text(t("Allow", "允许"), semantics_label=t(f"Allow {call.title}", f"允许 {call.title}"))
        main = parts.button("", lambda: conversation.agree(call, "once"), "main", height=40)
        # Several cards may wait at once, and a screen reader must tell their buttons apart.
        main.content = allow
        return bits.actions(
            parts.button(t("Deny", "拒绝"), lambda: conversation.decide(call, "deny"), "plain", height=40),
            parts.button(t("Always allow", "总是允许"), lambda: conversation.agree(call, "always"), "plain", height=40),
            main,
        )


class QuestionRow(Row[Question]):
    def __init__(self, window: Window, host: Host, entry: Question) -> None:
        super().__init__(window, host, entry)
        self._form = FormView(entry.form)

    def looks(self) -> object:
        return self.entry.state

    def draw(self) -> ft.Control | None:
        question = self.entry
        if question.state == "open":
            return self._open()
        # The call's own card shows what was entered.
        if question.style == "run":
            return None
        pairs = forms.summary(self._form.form, question.answer)
        if question.state == "answered" and len(pairs) > 1:
            outcome = bits.facts(pairs)
        elif question.state == "answered":
            tick = ft.Icon(ft.Icons.CHECK_CIRCLE_ROUNDED, size=18, color=theme.ACCENT)
            words = parts.body(pairs[0][1] if pairs else t("Yes", "是"), 14, weight=bits.STRONG, expand=True)
            outcome = parts.row(tick, words, spacing=8)
        else:
            outcome = parts.muted(
                t("Declined", "已拒绝") if question.state == "declined" else t("Not answered", "未回答")
            )
        return _card(self._asker(), parts.muted(question.message), outcome, lit=False, padding=14, spacing=6)

    def _asker(self) -> ft.Control | None:
        question = self.entry
        if not question.asker:
            return None
        words = question.asker if question.style == "run" else t(f"{question.asker} asks", f"{question.asker} 询问")
        return parts.line(words, 12, color=theme.ACCENT)

    def _open(self) -> ft.Control:
        question, form, conversation = self.entry, self._form, self.host.conversation

        def accept() -> None:
            if (answer := form.answer()) is not None:
                (conversation.agree if question.style == "consent" else conversation.decide)(question, answer)

        has_fields = form.form.kind != "group" or bool(form.form.fields)
        yes, no = {
            "form": (t("Send answer", "提交"), t("Skip", "跳过")) if has_fields else (t("Yes", "是"), t("No", "否")),
            "run": (t("Run", "运行"), t("Cancel", "取消")),
            "consent": (t("Allow", "允许"), t("Deny", "拒绝")),
            "link": (t("Open", "打开"), t("Deny", "拒绝")),
        }[question.style]
        detail: ft.Control | None = None
        main = parts.button(yes, accept, "main", height=40)
        if question.style == "link":
            detail, main.url = bits.link_details(question.detail), ft.Url(question.detail, ft.UrlTarget.BLANK)
        elif question.detail:
            detail = parts.well(question.detail) if question.style == "consent" else parts.muted(question.detail)
        # One tap answers the model, whose writes are confirmed afterwards. An app may act on its answer at once.
        at_a_tap = form.is_one_choice and not question.asker
        form.on_pick = accept if at_a_tap else None
        return _card(
            parts.column(self._asker(), parts.body(question.message, weight=bits.STRONG), spacing=2),
            detail,
            form.draw() if has_fields else None,
            bits.actions(
                parts.button(no, lambda: conversation.decide(question, None), "plain", height=40),
                None if at_a_tap else main,
            ),
            lit=True,
            padding=14,
            spacing=12,
        )
