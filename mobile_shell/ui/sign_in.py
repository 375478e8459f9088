"""Signing in with the company's account: the notice that asks for it, the account in Settings, and signing out."""

import asyncio
import logging

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t
from pagewire.link import RelayError
from pagewire.wire.standing import Refusal

logger = logging.getLogger("pagewire")

_LAUNCH = 10


def headline(why: Refusal) -> str:
    return {
        "lapsed": t("Your sign-in has ended", "登录已失效"),
        "disabled": t("Your company account is disabled", "你的公司账号已停用"),
        "blocked": t("An administrator has blocked you", "管理员已禁止你共享"),
    }.get(why, t("Sign in with your company account", "使用公司账号登录"))


def _explanation(why: Refusal) -> str:
    first = t(
        "You do it once, in your browser. Agents can reach your apps only after that.",
        "只需在浏览器中登录一次。登录后，智能体才能访问你的应用。",
    )
    return {
        "lapsed": t(
            "Agents cannot reach your apps until you sign in again. Shares that have not ended then go on.",
            "重新登录前，智能体无法访问你的应用。尚未终止的共享会在登录后继续。",
        ),
        "disabled": t(
            "Your shares have ended. Ask your IT department, and sign in again once the account works.",
            "你的共享已终止。请联系 IT 部门，账号恢复后再重新登录。",
        ),
        "blocked": t(
            "Your shares have ended, and you cannot make new ones. Ask your IT department.",
            "你的共享已终止，也无法新建共享。请联系 IT 部门。",
        ),
    }.get(why, first)


def sign_in(window: Window) -> None:
    launcher = ft.UrlLauncher()

    async def open_url(url: str) -> None:
        try:
            # Providers refuse a web view, and the browser may be signed in already.
            opening = launcher.launch_url(url, mode=ft.LaunchMode.EXTERNAL_APPLICATION)
            await asyncio.wait_for(opening, _LAUNCH)
        except (RuntimeError, TimeoutError) as refusal:
            logger.info("The browser did not open, which leaves the button and the link: %s", type(refusal).__name__)

    window.shell.sign_in.start(open_url)


@component
def SignInNotice(window: Window, titled: bool = True) -> ft.Control | None:
    """Why agents are kept out, and what to do. Nothing while the sign-in is good, or the relay wants none."""
    flow = window.shell.sign_in
    why, url, problem = window.use_model(lambda: (flow.needed, flow.url, flow.problem))
    if not why:
        return None

    async def try_again() -> None:
        try:
            await flow.try_again()
        except RelayError as refusal:
            window.toast(local(refusal))

    text = _explanation(why)
    if url:
        text = t("Finish signing in with your browser, then come back here.", "请在浏览器中完成登录，然后回到这里。")
        buttons = [
            widgets.button(t("Cancel", "取消"), flow.cancel, "plain", height=36),
            widgets.button(t("Copy link", "复制链接"), lambda: window.copy(url), "plain", height=36),
            widgets.button(t("Open browser", "打开浏览器"), lambda: None, url=url, height=36),
        ]
    elif why == "blocked":
        buttons = [widgets.button(t("Check again", "重新检查"), try_again, height=36)]
    else:
        label = t("Sign in", "登录") if why == "none" else t("Sign in again", "重新登录")
        buttons = [widgets.button(label, lambda: sign_in(window), "main", ft.Icons.LOGIN_ROUNDED, height=36)]
    colour = theme.BAD if why in ("blocked", "disabled") else theme.ACCENT
    content = widgets.column(
        widgets.body(headline(why), weight=widgets.STRONG) if titled else None,
        ft.Semantics(content=widgets.body(text, 13), live_region=True),
        widgets.body(local(problem), 13, color=theme.BAD) if problem else None,
        widgets.row(*buttons, spacing=4, wrap=True, alignment=ft.MainAxisAlignment.END),
        spacing=6,
    )
    return ft.Container(content, padding=14, bgcolor=ft.Colors.with_opacity(0.11, colour), border_radius=12)


@opens_dialog
def ask_to_sign_in(window: Window, dialog: Dialog) -> Sheet:
    """In place of a form that needs the sign-in."""
    why = window.use_model(lambda: window.shell.sign_in.needed)
    ft.use_effect(lambda: None if why else dialog.close(), [why])
    return Sheet(headline(why or "none"), widgets.column(SignInNotice(window, False)))


@component
def AccountCard(window: Window) -> ft.Control | None:
    """Who is signed in. Nothing on a relay with no issuer."""
    shell = window.shell
    kept, needed = window.use_model(lambda: (shell.company.sign_in, shell.sign_in.needed))
    if not kept:
        return SignInNotice(window) if needed else None
    person = kept.person
    words = widgets.column(
        widgets.line(str(person)),
        widgets.line(person.email or t("Company account", "公司账号"), 13, color=theme.MUTED),
        spacing=2,
        expand=True,
    )
    leave = widgets.button(t("Sign out", "退出登录"), lambda: _sign_out(window), "plain")
    return widgets.card(
        widgets.row(widgets.icon_tile(ft.Icons.PERSON_ROUNDED), words, leave), SignInNotice(window) if needed else None
    )


@opens_dialog
def _sign_out(window: Window, dialog: Dialog) -> Sheet:
    async def sign_out() -> None:
        with window.reporting():
            await window.shell.sign_in.sign_out()

    about = t(
        "All your shares on this device end. You stay signed in to your apps, and your company's rules still hold.",
        "本设备上的所有共享都将终止。各应用的登录保持不变，公司的规定仍然有效。",
    )
    title, verb = t("Sign out?", "退出登录？"), t("Sign out now", "立即退出")
    return use_form(window, dialog, title, widgets.muted(about, 14), verb=verb, action=sign_out, kind="danger")
