"""The switch for an app's page tools, and which of its shares get them."""

from collections.abc import Callable, Iterable

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.company_policy import not_allowed
from mobile_shell.ui import labels, widgets
from mobile_shell.ui.components import component, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.policy import use_policy
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t
from pagewire.shares import Share


def meaning() -> str:
    return t(
        "An agent can read any page and send any form here, as you.",
        "智能体能以你的身份读取这里的任何页面、提交任何表单。",
    )


def limits() -> str:
    return t(
        "A read-only share can only read, and one that asks first shows you each form before it is sent.",
        "只读共享只能读取；“先询问”的共享会在提交每个表单前请你确认。",
    )


@component
def PageToolsSwitch(window: Window, app: App) -> ft.Control:
    """With what it allows."""
    tools = window.shell.catalogue.tools
    on, forbidden = window.use_model(lambda: (tools.page_tools(app), tools.forbidden(app)))
    policy = use_policy(window)
    # Flutter moves the switch by itself. If the user then cancels, only a new one shows that it is still off.
    presses, set_presses = ft.use_state(0)

    def flip(wanted: bool) -> None:
        if wanted and window.shell.grants.reaching(app):
            _ask_about_shares(window, app)
        else:
            with window.reporting():
                window.shell.set_page_tools(app, wanted)
        if tools.page_tools(app) != wanted:
            set_presses(presses + 1)
        window.redraws.request_now()

    about = t("Your company does not allow them in this app.", "公司不允许在此应用中使用。") if forbidden else meaning()
    if not policy.page_tools:
        about = local(not_allowed(policy, "page tools", "使用页面工具"))
    words = widgets.column(
        widgets.body(t("Page tools", "页面工具"), 14, weight=widgets.STRONG),
        widgets.muted(about, 12),
        spacing=0,
        expand=True,
    )
    switch = widgets.switch(t(f"Page tools in {app.name}", f"{app.name}的页面工具"), on, flip)
    return widgets.row(words, None if forbidden else ft.Container(switch, key=f"switch {presses}"), spacing=8)


@opens_dialog
def _ask_about_shares(window: Window, dialog: Dialog, app: App) -> Sheet:
    shares = window.use_model(lambda: window.shell.grants.reaching(app))
    chosen = use_input(frozenset(shares))
    return use_form(
        window,
        dialog,
        t(f"Turn on page tools in {app.name}?", f"在{app.name}中开启页面工具？"),
        widgets.body(f"{meaning()} {limits()}", 14),
        share_ticks(shares, chosen.value, chosen.set),
        verb=t("Turn on", "开启"),
        action=lambda: window.shell.set_page_tools(app, True, chosen.value),
    )


def share_ticks(
    shares: Iterable[Share], chosen: frozenset[Share], on_change: Callable[[frozenset[Share]], object]
) -> ft.Control:
    def tick(share: Share) -> ft.Control:
        box = widgets.checkbox(
            share.name[:24],
            share in chosen,
            lambda on: on_change(chosen | {share} if on else chosen - {share}),
            key="tick",
        )
        return widgets.row(box, labels.access_pill(share.access), spacing=8, wrap=True, key=share.id)

    about = t("You have shared this app. Which agents get page tools?", "你已共享此应用。哪些智能体可以使用页面工具？")
    return widgets.column(widgets.muted(about), *map(tick, shares), spacing=2)
