"""The questions that wait for the user, one at a time: may this run, and is this who typed the code?"""

import math
import time
from functools import partial

import flet as ft

from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.arguments import Arguments, FormPreview
from mobile_shell.ui.components import component, use_height
from mobile_shell.ui.handover import large_code
from mobile_shell.ui.window import Dock, Window
from mobile_shell.words import t
from pagewire.questions import Answer, Approval, Pairing, Question

# Descriptions are written for models, and a long one would push the arguments out of sight.
_BRIEF = 200
_LONGEST = 3000


@component
def QuestionPanel(window: Window, dock: Dock) -> ft.Control | None:
    """The first waiting question, if it belongs at `dock`. Each gets a new panel, with buttons of its own."""
    question = window.use_model(lambda: window.questions[0] if window.question_dock == dock else None)
    if not question:
        return None
    rule = ft.BorderSide(2, theme.ACCENT)
    edge = ft.Border.only(left=rule) if dock == "side" else ft.Border.only(top=rule)
    return ft.Container(_Question(window, question, key=str(id(question))), bgcolor=theme.CARD, border=edge)


@component
def _Question(window: Window, question: Question, *, key: str) -> ft.Control:
    """What is asked scrolls, and the answers stay."""
    needed, room = use_height(), use_height()
    asked = _Pairing(window, question) if isinstance(question, Pairing) else _Approval(window, question)
    content = ft.Container(asked, padding=ft.Padding(16, 14, 16, 12), on_size_change=needed.measure)
    scrolling = widgets.column(content, scroll=ft.ScrollMode.ALWAYS, tight=False)
    # For a screen reader, Flutter on the web may put a scroll view under its siblings. This leaves it none.
    view = ft.Container(ft.Semantics(content=scrolling, container=True), expand=True, on_size_change=room.measure)
    return widgets.column(
        view, ft.Divider(), _Answers(window, question, needed.value > room.value + 12 > 12), spacing=0, tight=False
    )


@component
def _Answers(window: Window, question: Question, overflows: bool) -> ft.Control:
    """The buttons. They take no press until they have stood still on the screen, unpressed, for a moment."""
    settling = window.settling
    drawn, set_drawn = ft.use_state(False)
    armed = window.use_model(lambda: drawn and settling.over)

    def appear() -> None:
        # A hidden or busy window draws long after this was rendered.
        settling.begin()
        set_drawn(True)

    def prolong() -> None:
        if not settling.over:
            settling.begin()

    def give(answer: Answer) -> None:
        # Buttons that have just moved are not yet drawn as disabled.
        if settling.over:
            question.answer(answer)

    def button(label: str, answer: Answer) -> ft.Control:
        press = partial(give, answer)
        if answer == "always":
            return widgets.button(label, press, "plain", disabled=not armed, height=36)
        return widgets.button(label, press, "main" if answer == "once" else "soft", disabled=not armed, expand=True)

    always = None
    # A new policy may take it away while the question waits.
    if window.use_model(lambda: isinstance(question, Approval) and question.can_always) and isinstance(
        question, Approval
    ):
        opens = question.opens
        label = t("Always for this app", "始终允许此应用") if opens else t("Always for this tool", "始终允许此工具")
        always = button(label, "always")
    allow = t("Same number", "数字一致") if isinstance(question, Pairing) else t("Allow once", "允许一次")
    pair = widgets.row(button(t("Deny", "拒绝"), "deny"), button(allow, "once"), spacing=8)
    answers = widgets.column(_Countdown(window, question, overflows), pair, always, spacing=4)
    padding = ft.Padding(16, 6, 16, 4 if always else 14)
    whole = ft.Container(answers, padding=padding, bgcolor=theme.CARD, on_size_change=appear)
    return ft.GestureDetector(whole, on_tap_down=prolong, exclude_from_semantics=True)


@component
def _Countdown(window: Window, question: Question, overflows: bool) -> ft.Control:
    """The only part of the panel that renders each second."""
    left, more = window.use_model(lambda: (max(0, math.ceil(question.lapses - time.time())), len(window.questions) - 1))
    words = t(f"Denied in {left} s", f"{left} 秒后自动拒绝")
    if more > 0:
        words += t(f" · {more} more waiting", f" · 另有 {more} 项")
    scroll = t("Scroll to read it all", "请滚动查看全部") if overflows else ""
    return widgets.row(
        widgets.line(words, 12, color=theme.MUTED, expand=True),
        widgets.line(scroll, 12, color=theme.CAUTION, weight=widgets.STRONG),
        spacing=6,
        height=20,
    )


def _heading(text: str) -> ft.Control:
    """A screen reader says it when it appears, since the panel does not take the keyboard."""
    words = widgets.body(text, 13, color=theme.ACCENT, weight=widgets.STRONG, max_lines=3)
    return ft.Semantics(content=words, live_region=True, container=True)


@component
def _Approval(window: Window, question: Approval) -> ft.Control:
    """Which app, what it would do, as whom and with what."""
    app = window.use_model(lambda: window.shell.tabs.app_named(question.app))
    page_tools = window.use_model(lambda: app and window.shell.catalogue.tools.page_tools(app))
    title, share = labels.tool_title(question.tool, question.title)[:_BRIEF], question.share.name
    names = widgets.column(
        widgets.body(question.app, 14, weight=widgets.STRONG, max_lines=2) if question.app else None,
        widgets.body(title, 18, weight=widgets.STRONG),
        spacing=0,
        expand=True,
    )
    icon = labels.AppIcon(window, app, 44) if app else widgets.icon_tile(ft.Icons.BOLT_ROUNDED, size=44)
    facts = (question.user and labels.as_user(question.user), question.origin.partition("//")[2])
    values, description = question.arguments, question.description
    if question.opens:
        values = {t("Address", "网址"): values.get("url")}
        description = t("The agent could then use this app as you.", "之后智能体就能以你的身份使用此应用。")
        if page_tools:
            description += t(
                " Page tools are on, so it reaches every page that you can.",
                "页面工具已开启，你能打开的页面它都能访问。",
            )
    details = Arguments(window, values, question.schema, question.unlisted)
    if question.preview:
        # The preview says what the description would, and of this very call.
        details, description = FormPreview(window, question.preview, details, not question.can_always), ""
    return widgets.column(
        _heading(t(f"{share} asks: Allow this?", f"“{share}”请求：允许此操作吗？")),
        widgets.row(icon, names),
        widgets.muted(" · ".join(filter(None, facts))) if any(facts) else None,
        _Description(window, description) if description.strip(" .") not in ("", title, question.tool) else None,
        details,
        # A page chooses its tools' titles, and two may have the same.
        widgets.muted(t("Tool: ", "工具：") + question.tool[:_BRIEF], 11),
        spacing=8,
    )


@component
def _Description(window: Window, description: str) -> ft.Control:
    """A tool's own words, of which a long one shows its start until the user asks."""
    whole, set_whole = ft.use_state(False)
    text = " ".join(description[:_LONGEST].split())
    if whole or len(text) <= _BRIEF:
        return widgets.body(text, 14)
    more = widgets.button(t("Read more", "展开说明"), lambda: set_whole(True), "plain", height=28)
    return widgets.column(widgets.body(f"{text[:_BRIEF]}…", 14), more, spacing=0, horizontal_alignment=widgets.START)


@component
def _Pairing(window: Window, question: Pairing) -> ft.Control:
    """The number to compare, and what the share allows."""
    share = question.share
    return widgets.column(
        _heading(t("Someone typed your code", "有人输入了你的配对码")),
        widgets.body(t("Go on only if their screen shows this number:", "仅当对方屏幕显示相同数字时才继续："), 14),
        large_code(question.check),
        widgets.row(
            widgets.line(share.name, expand=True, expand_loose=True), labels.access_pill(share.access), spacing=8
        ),
        widgets.muted(
            labels.access_meaning(share.access) + t(f" Typed at {question.source}.", f"来源地址：{question.source}")
        ),
    )
