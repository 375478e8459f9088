"""The rows of the conversation that are questions for the user."""

from collections.abc import Callable

import flet as ft

from mobile_shell.chat import answers
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import QuestionEntry
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.form import SchemaForm, use_schema_form
from mobile_shell.ui.chat.layout import actions, card, facts
from mobile_shell.ui.chat.links import link_details
from mobile_shell.ui.chat.state import Chat
from mobile_shell.words import local, t


def use_question_card(
    chat: Chat, conversation: ChatThread, question: QuestionEntry, on_resize: Callable[[], None]
) -> ft.Control | None:
    """A question's form while it is open, and then its answer."""
    form = use_schema_form(question.form, question.answer, for_tool=question.style == "run")
    state, armed = chat.use_model(lambda: (question.state, question.state == "open" and conversation.settled))
    ft.use_effect(on_resize, [state])
    if state == "open":
        return _open(conversation, question, form, armed)
    # The call's own card shows what was entered.
    if question.style == "run":
        return None
    asked = widgets.muted(local(question.message))
    return card(_asker(question), asked, _outcome(question, form), highlighted=False, padding=14, spacing=6)


def _outcome(question: QuestionEntry, form: SchemaForm) -> ft.Control:
    """Made from the answer that was sent, and from nothing else."""
    is_form = question.style == "form"
    if question.state == "replaced":
        return widgets.muted(t("You wrote a message instead.", "你改为发送了消息。"))
    if question.state == "closed":
        return widgets.muted(t("Not answered", "未回答"))
    if question.state == "declined":
        if is_form and form.form.is_empty:
            return _marked(ft.Icons.CANCEL_ROUNDED, theme.MUTED, t("No", "否"))
        return widgets.muted(t("Skipped", "已跳过") if is_form else t("Denied", "已拒绝"))
    pairs = answers.summary(form.form, question.answer)
    if form.form.is_empty:
        words = t("Yes", "是") if is_form else t("Allowed", "已允许")
    elif form.is_one_choice and question.answer:
        words = pairs[0][1]
    else:
        return facts(pairs) if pairs else widgets.muted(t("Left empty", "未填写"))
    return _marked(ft.Icons.CHECK_CIRCLE_ROUNDED, theme.ACCENT, words)


def _marked(icon: ft.IconData, color: ft.ColorValue, words: str) -> ft.Control:
    text = widgets.body(words, 14, weight=widgets.STRONG, expand=True)
    return widgets.row(ft.Icon(icon, size=18, color=color), text, spacing=8)


def _asker(question: QuestionEntry) -> ft.Control | None:
    if not question.asker:
        return None
    words = question.asker if question.style == "run" else t(f"{question.asker} asks", f"{question.asker} 询问")
    return widgets.line(words, 12, color=theme.ACCENT)


def _open(conversation: ChatThread, question: QuestionEntry, form: SchemaForm, armed: bool) -> ft.Control:
    def accept() -> None:
        if (answer := form.answer()) is not None:
            conversation.agree(question, answer)

    has_fields = not form.form.is_empty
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
    form.on_pick = (lambda answer: conversation.agree(question, answer)) if at_a_tap else None
    return card(
        widgets.column(_asker(question), widgets.body(local(question.message), weight=widgets.STRONG), spacing=2),
        detail,
        ft.Container(form.draw(), disabled=at_a_tap and not armed) if has_fields else None,
        actions(
            widgets.button(no, lambda: conversation.agree(question, None), "plain", height=40),
            None if at_a_tap else main,
            disabled=not armed,
        ),
        highlighted=True,
        padding=14,
        spacing=12,
    )
