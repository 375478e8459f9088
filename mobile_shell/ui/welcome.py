"""The first run."""

import flet as ft

from mobile_shell.ui import assets, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.relay_problem import RelayProblem
from mobile_shell.ui.setup import change_relay, setup_buttons
from mobile_shell.ui.sign_in import SignInNotice, headline
from mobile_shell.ui.window import Window
from mobile_shell.words import t


@component
def WelcomeScreen(window: Window) -> ft.Control:
    """The three steps to a first share."""
    shell = window.shell
    config, state, failed = window.use_model(
        lambda: (shell.config, shell.session and shell.session.state, bool(shell.session and shell.session.problem))
    )
    needed, kept = window.use_model(lambda: (shell.sign_in.needed, shell.company.sign_in))
    connect: ft.Control
    if config.relay and needed:
        connect = widgets.column(_step(1, headline(needed), config.name or config.relay), SignInNotice(window, False))
    elif config.relay and state == "connected":
        done = widgets.icon_tile(ft.Icons.CHECK_ROUNDED, theme.GOOD, 34)
        title = (
            t(f"Signed in as {kept.person}", f"已登录：{kept.person}")
            if kept
            else t("This device is set up", "本设备已配置")
        )
        connect = _step(done, title, config.name or config.relay)
    elif config.relay and failed:
        alert = widgets.icon_tile(ft.Icons.PRIORITY_HIGH_ROUNDED, theme.BAD, 34)
        title = t("This device is not connected", "本设备尚未连接")
        connect = widgets.column(_step(alert, title, config.relay), RelayProblem(window))
    elif config.relay:
        waiting = ft.Container(widgets.spinner(20), width=34, height=34, alignment=ft.Alignment.CENTER)
        connect = _step(waiting, t("Connecting to the relay…", "正在连接中继…"), config.relay)
    else:
        by_hand = widgets.button(t("Enter a relay", "手动输入中继"), lambda: change_relay(window), "plain")
        connect = widgets.column(
            _step(
                1,
                t("Bring in your company's set-up", "导入公司配置"),
                t("It names the relay and the apps.", "其中包含中继和应用列表。"),
            ),
            widgets.row(*setup_buttons(window), by_hand, spacing=8, run_spacing=4, wrap=True),
        )
    steps = (
        connect,
        _step(
            2,
            t("Sign in to your apps", "登录你的应用"),
            t("As usual. Your logins stay on this device.", "和平时一样，登录信息只留在本设备。"),
        ),
        _step(
            3,
            t("Give your agent one URL", "把一个 URL 交给智能体"),
            t("You choose what it may do, and can stop it at any time.", "由你决定它能做什么，并可随时停止。"),
        ),
    )
    promise = widgets.heading(t("Let your agent work your web apps", "让智能体替你操作网页应用"), 26)
    promise.text_align = ft.TextAlign.CENTER
    logo = ft.Image(assets.LOGO.read_bytes(), width=72, height=72, exclude_from_semantics=True)
    content = widgets.column(
        widgets.column(logo, promise, spacing=14, horizontal_alignment=widgets.CENTER),
        widgets.listing([ft.Container(step, padding=16) for step in steps]),
        widgets.button(
            t("Get started", "开始使用"), lambda: window.go("apps"), "soft" if needed else "main", height=48
        ),
        spacing=20,
    )
    return ft.Container(content, width=520, padding=ft.Padding(16, 56 if window.wide else 28, 16, 24))


def _step(mark: int | ft.Control, title: str, text: str) -> ft.Control:
    """`mark` is the step's number, or a picture of its state."""
    if isinstance(mark, int):
        number = widgets.body(str(mark), color=theme.ACCENT, weight=widgets.STRONG)
        mark = widgets.icon_tile(ft.Icons.CHECK_ROUNDED, size=34)
        mark.content = number
    return widgets.row(mark, widgets.column(widgets.body(title), widgets.muted(text), spacing=0, expand=True))
