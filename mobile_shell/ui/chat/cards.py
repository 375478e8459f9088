"""The rows of the conversation that are tool calls: a card for each, and one line for a run of errands."""

from collections.abc import Callable

import flet as ft

from mobile_shell.chat import errands
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import ToolCall
from mobile_shell.chat.library import ASK_USER
from mobile_shell.chat.results import clip
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.argument_lines import summary
from mobile_shell.ui.arguments import Arguments, FormPreview
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat.layout import actions, card
from mobile_shell.ui.chat.result_parts import draw_part
from mobile_shell.ui.chat.rows import thinking
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.labels import as_user
from mobile_shell.words import local, t

_STATE_ICONS = {
    "confirming": (ft.Icons.EDIT_OUTLINED, theme.ACCENT),
    "waiting": (ft.Icons.HOURGLASS_TOP_ROUNDED, theme.CAUTION),
    "done": (ft.Icons.CHECK_ROUNDED, theme.GOOD),
    "failed": (ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD),
    "skipped": (ft.Icons.BLOCK_ROUNDED, theme.MUTED),
    "unknown": (ft.Icons.QUESTION_MARK_ROUNDED, theme.CAUTION),
}
_ICON_SIZE = 32


def use_call(
    window: BaseWindow, chat: Chat, conversation: ChatThread, index: int, call: ToolCall, on_resize: Callable[[], None]
) -> ft.Control | None:
    """What the call at `index` shows, which may be nothing."""
    unfolded, set_unfolded = ft.use_state(False)

    def select() -> tuple[str, list[ToolCall], str]:
        if call.name == ASK_USER:
            # Its question has a card of its own, unless it could not be read.
            writing = call.state == "drafting" and conversation.entries[-1] is call
            return "card" if call.note else "thinking" if writing else "", [], ""
        if not errands.is_folded(call):
            return "card", [], ""
        return "line", (run := errands.run_at(conversation.entries, index)), errands.summary(run)

    shape, run, words = chat.use_model(select)
    if shape == "card":
        return _CallCard(window, chat, conversation, call, on_resize, key=call.id)
    if not run:
        return thinking() if shape == "thinking" else None
    done = all(each.state == "done" for each in run)
    mark = ft.Icon(ft.Icons.CHECK_ROUNDED, size=16, color=theme.MUTED) if done else widgets.spinner(14)
    text = widgets.line(words, 13, color=theme.MUTED, expand=True, expand_loose=True)
    line = ft.Container(widgets.row(mark, text, _arrow(unfolded), spacing=8), padding=ft.Padding(4, 0, 4, 0))
    cards = [_CallCard(window, chat, conversation, each, on_resize, key=each.id) for each in run if unfolded]
    return widgets.column(widgets.pressable(line, lambda: set_unfolded(not unfolded), height=32), *cards, spacing=6)


@component
def _CallCard(
    window: BaseWindow, chat: Chat, conversation: ChatThread, call: ToolCall, on_resize: Callable[[], None], *, key: str
) -> ft.Control:
    """A call's state, arguments and result. `on_resize` is called after it changed."""
    whole, set_whole = ft.use_state(False)
    shown = chat.use_model(
        lambda: (call.state, call.title, call.app, call.arguments, call.note, call.progress, call.repeats)
    )
    asks, correctable = call.state == "confirming", not call.reply and call.state in ("failed", "skipped")
    armed = chat.use_model(lambda: (asks and conversation.settled) or (correctable and not chat.host.busy))
    ft.use_effect(on_resize, [shown])

    async def correct() -> None:
        with window.reporting():
            await chat.host.correct(call)

    details: ft.Control | None = None
    if whole and not call.arguments and call.written.strip("{} "):
        details = widgets.text_box(clip(call.written, 2000))
    elif asks or whole:
        details = Arguments(window, call.arguments, call.input_schema, call.unlisted)
        if asks and call.preview:
            details = FormPreview(window, call.preview, details, not call.can_always)
    elif call.arguments:
        details = widgets.line(summary(call.arguments, call.input_schema), 13, color=theme.MUTED)
    results = None
    # An errand's result is a list for the model, and so is the sentence that `note` puts into the user's words.
    if call.parts and (whole or not (call.note or (call.errand and call.state == "done"))):
        parts = [draw_part(window, part, whole=whole) for part in call.parts]
        results = widgets.column(ft.Divider(), *parts, spacing=8)
    again = t("Correct and run again", "修改后重新运行")
    body = [
        widgets.notice(_already_sent(call.repeats)) if asks and call.repeats else None,
        widgets.muted(as_user(call.user)) if asks and call.user else None,
        details,
        _status(call),
        results,
        _buttons(conversation, call, armed) if asks else None,
        actions(widgets.button(again, correct, height=38), disabled=not armed) if correctable else None,
    ]
    inside = ft.Container(widgets.column(*body, spacing=8), padding=ft.Padding(14, 0, 14, 12))
    return card(_head(call, whole, lambda: set_whole(not whole)), inside if any(body) else None, highlighted=asks)


def _arrow(unfolded: bool) -> ft.Control:
    icon = ft.Icons.EXPAND_LESS_ROUNDED if unfolded else ft.Icons.EXPAND_MORE_ROUNDED
    return ft.Icon(icon, size=20, color=ft.Colors.OUTLINE)


def _head(call: ToolCall, whole: bool, toggle: widgets.Action) -> ft.Control:
    if mark := _STATE_ICONS.get(call.state):
        icon_tile = widgets.icon_tile(*mark, size=_ICON_SIZE)
    else:
        icon_tile = ft.Container(widgets.spinner(), width=_ICON_SIZE, height=_ICON_SIZE, alignment=ft.Alignment.CENTER)
    fixed = call.state == "confirming"
    # What the user is asked about is never cut short.
    write = widgets.body if fixed else widgets.line
    app = write(local(call.app), 12, color=theme.MUTED) if call.app else None
    words = widgets.column(app, write(local(call.title), 14, weight=widgets.STRONG), spacing=0, expand=True)
    head = ft.Container(
        widgets.row(icon_tile, words, None if fixed else _arrow(whole), spacing=10), padding=ft.Padding(12, 10, 12, 8)
    )
    return head if fixed else widgets.pressable(head, toggle, radius=theme.RADIUS)


def _already_sent(earlier: ToolCall) -> str:
    app = local(earlier.app)
    if earlier.state == "done":
        outcome = t("and it ran. Sending it again does it twice.", "并且已执行。再次发送会重复执行。")
    elif earlier.state == "failed":
        outcome = t(
            "which reported an error. It may have run all the same: check there first.",
            "应用报告了错误，但仍可能已经执行，请先在应用中确认。",
        )
    else:
        outcome = t("and it may have run. Check there first.", "可能已经执行，请先在应用中确认。")
    return t(f"This was already sent to {app}, {outcome}", f"此操作已发送到 {app}，{outcome}")


def _status(call: ToolCall) -> ft.Control | None:
    note = local(call.note)
    match call.state:
        case "waiting":
            words = t(
                f"Waiting for approval in {call.app}, on the device that shared it.",
                f"正在等待共享设备上的 {call.app} 批准。",
            )
            return widgets.notice(words)
        case "unknown":
            words = t(
                "It may have run. Check in the app before you try again.", "可能已经执行，请先在应用中确认再重试。"
            )
            return widgets.notice(f"{note} {words}".strip())
        case "skipped":
            unsent = call.fate == "not_run"
            return widgets.muted(note or (t("It did not run.", "未执行。") if unsent else t("Stopped.", "已停止。")))
        case "failed" if note:
            return widgets.body(note, 13, color=theme.BAD)
        case "done" if note:
            return widgets.muted(note)
        case "running" if note or call.progress is not None:
            bar = ft.ProgressBar(call.progress, bar_height=4, border_radius=2, bgcolor=theme.WELL)
            return widgets.column(bar, widgets.muted(note) if note else None, spacing=6)
    return None


def _buttons(conversation: ChatThread, call: ToolCall, armed: bool) -> ft.Control:
    def button(label: str, decision: str, *, main: bool = False, spoken: str | None = None) -> ft.Control:
        return widgets.button(
            label, lambda: conversation.agree(call, decision), "main" if main else "plain", spoken=spoken, height=40
        )

    buttons: list[ft.Control | None]
    if call.repeats:
        buttons = [button(t("Send again", "再次发送"), "once"), button(t("Don't send", "不发送"), "deny", main=True)]
    else:
        # Several cards may wait at once, and a screen reader must tell their buttons apart.
        spoken = t(f"Allow {call.title}", f"允许 {local(call.title)}")
        buttons = [
            button(t("Deny", "拒绝"), "deny"),
            button(t("Always allow", "总是允许"), "always") if call.can_always else None,
            button(t("Allow", "允许"), "once", main=True, spoken=spoken),
        ]
    return actions(*buttons, disabled=not armed)
