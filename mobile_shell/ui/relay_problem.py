"""Why the relay does not connect, with the ways to correct it."""

from functools import partial

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.network import proxy_sign_in
from mobile_shell.ui.setup import change_relay, paste_link
from mobile_shell.ui.sign_in import SignInNotice
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t
from pagewire.account import HELD
from pagewire.network import Problem
from pagewire.network.logins import logins


@component
def RelayProblem(window: Window, with_sign_in: bool = True) -> ft.Control | None:
    """Nothing while the relay serves agents, or has not yet failed."""
    problem, proxy = window.use_model(lambda: ((session := window.shell.session) and session.problem, logins.wanted))
    needed, refused = window.use_model(
        lambda: (window.shell.sign_in.needed, (session := window.shell.session) and session.refusal)
    )
    held = window.use_model(lambda: (session := window.shell.session) and session.held)
    if refused or (needed and not problem):
        return SignInNotice(window) if with_sign_in else None
    if not problem:
        return widgets.notice(local(HELD)) if held else None
    words = t("Agents cannot reach your apps. ", "智能体无法访问你的应用。") + local(problem)
    if proxy and isinstance(problem, Problem) and problem.cause == "proxy_password":
        sign_in = widgets.button(t("Sign in", "登录"), partial(proxy_sign_in, window, proxy), "main", height=36)
        return widgets.notice(words, sign_in, color=theme.BAD)
    return widgets.notice(
        words,
        widgets.button(t("Use another set-up", "改用其他配置"), lambda: paste_link(window), "plain", height=36),
        widgets.button(t("Change relay or key", "更改中继或密钥"), lambda: change_relay(window), "main", height=36),
        color=theme.BAD,
    )
