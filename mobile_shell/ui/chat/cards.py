"""The rows of the conversation that are cards: tool calls, and questions for the user."""

from collections.abc import Callable

import flet as ft

from mobile_shell.chat import forms
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import QuestionEntry, ToolCall
from mobile_shell.chat.library import ASK_USER
from mobile_shell.chat.results import clip, plain
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.form import SchemaForm, use_schema_form
from mobile_shell.ui.chat.layout import actions, facts
from mobile_shell.ui.chat.links import link_details
from mobile_shell.ui.chat.result_parts import draw_part
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.window import Window
from mobile_shell.words import t

_STATE_ICONS = {
    "confirming": (ft.Icons.EDIT_OUTLINED, theme.ACCENT),
    "waiting": (ft.Icons.HOURGLASS_TOP_ROUNDED, theme.CAUTION),
    "done": (ft.Icons.CHECK_ROUNDED, theme.GOOD),
    "failed": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD),
    "skipped": (ft.Icons.BLOCK_ROUNDED, theme.MUTED),
    "unknown": (ft.Icons.QUESTION_MARK_ROUNDED, theme.CAUTION),
}
_ICON_SIZE = 32
# Their results are lists for the model, which the user sees only on request.
_LISTING_TOOLS = ("list_apps", "open_app")


def _card(*controls: ft.Control | None, highlighted: bool, padding: int = 0, spacing: int = 0) -> ft.Control:
    card = widgets.card(*controls, padding=padding, spacing=spacing)
    if highlighted:
        card.border = ft.Border.all(1.5, ft.Colors.with_opacity(0.6, theme.ACCENT))
    return card


def use_call_card(window: Window, chat: Chat, call: ToolCall, on_resize: Callable[[], None]) -> ft.Control | None:
    """A tool call: its state, arguments and result. `on_resize` is called after it changed."""
    whole, set_whole = ft.use_state(False)
    shown = chat.use_model(lambda: (call.state, call.title, call.arguments, call.note, call.progress))
    ft.use_effect(on_resize, [shown])
    # Its question has a card of its own.
    if call.name == ASK_USER:
        return None
    asks = call.state == "confirming"
    pairs = [(forms.label(name), plain(value)) for name, value in call.arguments.items()]
    body: list[ft.Control | None] = []
    if pairs and (asks or whole):
        body.append(facts(pairs))
    elif pairs:
        brief = clip(", ".join(value for _, value in pairs), 200).replace("\n", " ")
        body.append(widgets.line(brief, 13, color=theme.MUTED))
    elif whole and call.written.strip("{} "):
        body.append(widgets.text_box(clip(call.written, 2000)))
    if asks and call.kept:
        kept = facts([(forms.label(name), plain(value)) for name, value in call.kept.items()])
        body.append(widgets.column(widgets.muted(t("Left as it is", "保持不变")), kept, spacing=4))
    body.append(_status(call))
    if call.parts and (whole or call.state != "done" or call.name not in _LISTING_TOOLS or not call.reply):
        results = [draw_part(window, part, whole=whole) for part in call.parts]
        body.append(widgets.column(ft.Divider(), *results, spacing=8, key="results"))
    if asks:
        body.append(_buttons(chat.host.conversation, call))
    inside = ft.Container(widgets.column(*body, spacing=8), padding=ft.Padding(14, 0, 14, 12))
    return _card(_head(call, whole, lambda: set_whole(not whole)), inside if any(body) else None, highlighted=asks)


def _head(call: ToolCall, whole: bool, toggle: widgets.Action) -> ft.Control:
    if mark := _STATE_ICONS.get(call.state):
        icon_tile = widgets.icon_tile(*mark, size=_ICON_SIZE)
    else:
        icon_tile = ft.Container(widgets.spinner(), width=_ICON_SIZE, height=_ICON_SIZE, alignment=ft.Alignment.CENTER)
    place = widgets.line(call.app, 12, color=theme.MUTED) if call.app else None
    words = widgets.column(widgets.line(call.title, 14, weight=widgets.STRONG), place, spacing=0, expand=True)
    fixed = call.state == "confirming"
    arrow = ft.Icons.EXPAND_LESS_ROUNDED if whole else ft.Icons.EXPAND_MORE_ROUNDED
    head = ft.Container(
        widgets.row(icon_tile, words, None if fixed else ft.Icon(arrow, size=20, color=ft.Colors.OUTLINE), spacing=10),
        padding=ft.Padding(12, 10, 12, 8),
    )
    return head if fixed else widgets.pressable(head, toggle, radius=theme.RADIUS)


def _status(call: ToolCall) -> ft.Control | None:
    match call.state:
        case "waiting":
            words = t(
                f"Waiting for your approval in {call.app}, on the other device.",
                f"请在另一台设备上的 {call.app} 中批准。",
            )
            return widgets.notice(words)
        case "unknown":
            words = t(
                "It may have run. Check in the app before you try again.", "可能已经执行，请先在应用中确认再重试。"
            )
            return widgets.notice(f"{call.note} {words}".strip())
        case "skipped":
            return widgets.muted(call.note or t("Stopped.", "已停止。"))
        case "failed" if call.note:
            return widgets.body(call.note, 13, color=theme.BAD)
        case "running" if call.note or call.progress is not None:
            bar = ft.ProgressBar(call.progress, bar_height=4, border_radius=2, bgcolor=theme.WELL)
            return widgets.column(bar, widgets.muted(call.note) if call.note else None, spacing=6)
    return None


def _buttons(conversation: ChatThread, call: ToolCall) -> ft.Control:
    # Several cards may wait at once, and a screen reader must tell their buttons apart.
    spoken = t(f"Allow {call.title}", f"允许 {call.title}")
    main = widgets.button(
        t("Allow", "允许"), lambda: conversation.agree(call, "once"), "main", spoken=spoken, height=40
    )
    return actions(
        widgets.button(t("Deny", "拒绝"), lambda: conversation.decide(call, "deny"), "plain", height=40),
        widgets.button(t("Always allow", "总是允许"), lambda: conversation.agree(call, "always"), "plain", height=40),
        main,
    )


def use_question_card(chat: Chat, question: QuestionEntry, on_resize: Callable[[], None]) -> ft.Control | None:
    """A question's form while it is open, and then its answer."""
    form = use_schema_form(question.form)
    state = chat.use_model(lambda: question.state)
    ft.use_effect(on_resize, [state])
    if state == "open":
        return _open(chat.host.conversation, question, form)
    # The call's own card shows what was entered.
    if question.style == "run":
        return None
    pairs = forms.summary(form.form, question.answer)
    if question.state == "answered" and len(pairs) > 1:
        outcome = facts(pairs)
    elif question.state == "answered":
        tick = ft.Icon(ft.Icons.CHECK_CIRCLE_ROUNDED, size=18, color=theme.ACCENT)
        words = widgets.body(pairs[0][1] if pairs else t("Yes", "是"), 14, weight=widgets.STRONG, expand=True)
        outcome = widgets.row(tick, words, spacing=8)
    else:
        outcome = widgets.muted(
            t("Declined", "已拒绝") if question.state == "declined" else t("Not answered", "未回答")
        )
    return _card(_asker(question), widgets.muted(question.message), outcome, highlighted=False, padding=14, spacing=6)


def _asker(question: QuestionEntry) -> ft.Control | None:
    if not question.asker:
        return None
    words = question.asker if question.style == "run" else t(f"{question.asker} asks", f"{question.asker} 询问")
    return widgets.line(words, 12, color=theme.ACCENT)


def _open(conversation: ChatThread, question: QuestionEntry, form: SchemaForm) -> ft.Control:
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
    main = widgets.button(yes, accept, "main", url=question.detail if question.style == "link" else None, height=40)
    if question.style == "link":
        detail = link_details(question.detail)
    elif question.detail:
        detail = widgets.text_box(question.detail) if question.style == "consent" else widgets.muted(question.detail)
    # One tap answers the model, whose writes are confirmed afterwards. An app may act on its answer at once.
    at_a_tap = form.is_one_choice and not question.asker
    form.on_pick = accept if at_a_tap else None
    return _card(
        widgets.column(_asker(question), widgets.body(question.message, weight=widgets.STRONG), spacing=2),
        detail,
        form.draw() if has_fields else None,
        actions(
            widgets.button(no, lambda: conversation.decide(question, None), "plain", height=40),
            None if at_a_tap else main,
        ),
        highlighted=True,
        padding=14,
        spacing=12,
    )
