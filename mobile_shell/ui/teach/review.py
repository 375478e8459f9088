"""The one screen between Done and Save."""

from functools import partial

import flet as ft

from mobile_shell.teach.inference import Draft, Question, Refusal, ShowAgain
from mobile_shell.teach.session import TeachingSession
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.navigation import show_tab
from mobile_shell.ui.teach.tool_form import Arguments, Steps, ToolWords, WhoGetsIt
from mobile_shell.ui.teach.trying import offer_trial
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t


@opens_dialog
def review(window: Window, dialog: Dialog, session: TeachingSession) -> Sheet:
    """Closing it keeps the tool, which the bar then offers again."""
    stage, outcome, notes = window.use_model(lambda: (session.stage, session.outcome, session.notes))
    problem, set_problem = ft.use_state("")
    ft.use_effect(lambda: None if stage == "review" else dialog.close(), [stage])
    ft.use_effect(lambda: set_problem(""), [outcome])

    def to_page() -> None:
        dialog.close()
        if not session.tab.closed:
            show_tab(window, session.tab)

    async def show_again(*, afresh: bool = False) -> None:
        to_page()
        with window.reporting():
            await session.record(afresh=afresh)

    def point() -> None:
        to_page()
        with window.reporting():
            session.point()

    async def save() -> None:
        await session.settled()
        try:
            name = session.save()
        except ValueError as mistake:
            set_problem(local(mistake))
        else:
            dialog.close()
            window.toast(t(f"Saved as {name}.", f"已保存为 {name}。"))

    async def try_it() -> None:
        await session.settled()
        try:
            adapter = session.adapter()
        except ValueError as mistake:
            set_problem(local(mistake))
        else:
            await offer_trial(window, session.tab.app, adapter, session.examples())

    noted = [widgets.notice(local(note)) for note in notes]
    if isinstance(outcome, Refusal | ShowAgain):
        return _no_tool(session, outcome, noted, partial(show_again, afresh=isinstance(outcome, Refusal)))
    if not outcome:
        return Sheet("", ft.Container())

    def require(key: str, required: bool) -> None:
        window.page.run_task(session.require, key, required)

    again = t("Start again", "重新开始")
    missing = t(
        "Is something missing? An agent can give only the fields that you filled in.",
        "少了什么吗？智能体只能提供你填写过的字段。",
    )
    content = widgets.column(
        widgets.column(*noted, spacing=8) if noted else None,
        _questions(session, outcome, show_again),
        _answer(session, outcome, point),
        ToolWords(window, outcome.adapter, session.edits),
        Arguments(window, outcome.adapter, session.edits, outcome.arguments, require),
        Steps(window, outcome.adapter),
        widgets.muted("\n".join(map(local, outcome.notes)), 12) if outcome.notes else None,
        WhoGetsIt(window, session.tab.app, outcome.read_only),
        widgets.row(
            widgets.muted(missing, 12, expand=True),
            widgets.button(again, partial(show_again, afresh=True), "plain", height=32),
        ),
        spacing=14,
    )
    actions = [
        widgets.button(t("Discard", "放弃"), lambda: discard(window, session), "plain"),
        widgets.button(t("Try it", "试一试"), try_it),
        widgets.button(t("Save", "保存"), save, "main"),
    ]
    return Sheet(t("Your new tool", "你的新工具"), content, actions, problem)


def _no_tool(
    session: TeachingSession, outcome: Refusal | ShowAgain, notes: list[ft.Container], show_again: widgets.Action
) -> Sheet:
    refused = isinstance(outcome, Refusal)
    title = (
        t("This task cannot become a tool", "这项任务无法成为工具")
        if refused
        else t("Show it once more", "请再演示一次")
    )
    kept = t(
        "Pagewire has saved nothing. What you did in the app itself stands.",
        "Pagewire 没有保存任何内容；你在应用中的操作仍然有效。",
    )
    advice = t(
        "If the app has another way to do this, such as a plain form, start again and show that. If not, this task "
        "stays one to do by hand.",
        "如果应用还有别的做法（例如普通表单），请重新开始并演示那种做法。否则，这项任务仍需手动完成。",
    )
    reason = widgets.body(local(outcome.reason))
    content = widgets.column(reason, *notes, widgets.body(advice, 14) if refused else None, widgets.muted(kept))
    again = t("Start again", "重新开始") if refused else t("Show it again", "再演示一次")
    leave = widgets.button(t("Stop teaching", "结束教学"), session.end, "main" if refused else "plain")
    retry = widgets.button(again, show_again, "plain" if refused else "main")
    return Sheet(title, content, [retry, leave] if refused else [leave, retry])


def _questions(session: TeachingSession, draft: Draft, show_again: widgets.Action) -> ft.Control | None:
    if not draft.questions:
        return None
    count = sum(not question.chosen for question in draft.questions)
    title = (
        t(f"Questions for you ({count} open)", f"需要你回答（还剩 {count} 个）")
        if count
        else t("Your answers", "你的回答")
    )
    unsure = widgets.row(
        widgets.muted(
            t("Not sure? A second example may settle it.", "不确定？再给一个例子也许就清楚了。"), expand=True
        ),
        widgets.button(t("Show another", "再演示一例"), show_again, "plain", height=32),
        key="unsure",
    )
    cards = (_question(session, question) for question in draft.questions)
    return widgets.section(title, *cards, unsure if count and session.can_show_again else None)


def _question(session: TeachingSession, question: Question) -> ft.Control:
    def option(key: str, label: str) -> ft.Control:
        on = key == question.chosen
        icon = ft.Icons.RADIO_BUTTON_CHECKED if on else ft.Icons.RADIO_BUTTON_UNCHECKED
        mark = ft.Icon(icon, size=18, color=theme.ACCENT if on else ft.Colors.OUTLINE)
        face = ft.Container(widgets.row(mark, widgets.body(label, 14, expand=True), spacing=10), padding=10)
        choose = partial(session.answer, question.id, key)
        return widgets.pressable(ft.Semantics(content=face, selected=on), choose, theme.CARD, 10, key=key)

    options = (option(one.id, local(one.label)) for one in question.options)
    return ft.Container(
        widgets.column(widgets.body(local(question.text), 14), *options, spacing=6),
        padding=12,
        bgcolor=theme.WELL if question.chosen else ft.Colors.TERTIARY_CONTAINER,
        border_radius=12,
        key=question.id,
    )


def _answer(session: TeachingSession, draft: Draft, point: widgets.Action) -> ft.Control | None:
    """For a search or a list."""
    if draft.wants_pointing:
        why = t(
            "Which part of the page is the answer? Until you say, the agent gets all of it.",
            "页面的哪一部分是答案？在你指出之前，智能体会收到全部内容。",
        )
        button = widgets.button(
            t("Point at the answer", "指出答案"), point, "main", ft.Icons.ADS_CLICK_ROUNDED, height=38
        )
        return widgets.notice(why, button, color=theme.ACCENT)
    if not session.has_answer:
        return None
    chosen = t("The agent gets the part of the page that you pointed at.", "智能体会收到你在页面上指出的那一部分。")
    return widgets.row(
        ft.Icon(ft.Icons.CHECK_CIRCLE_ROUNDED, theme.GOOD, size=18),
        widgets.body(chosen, 13, expand=True),
        widgets.button(t("Change", "更改"), point, "plain", height=32),
        spacing=8,
    )


def discard(window: Window, session: TeachingSession) -> None:
    """Asks first if there is a tool to lose."""
    if session.draft:
        _confirm_discard(window, session)
    else:
        session.end()


@opens_dialog
def _confirm_discard(window: Window, dialog: Dialog, session: TeachingSession) -> Sheet:
    about = t("To get it back, you would have to teach it again.", "如果以后还需要，只能重新教一遍。")
    title, verb = t("Discard this tool?", "放弃此工具？"), t("Discard", "放弃")
    return use_form(window, dialog, title, widgets.muted(about, 14), verb=verb, action=session.end, kind="danger")
