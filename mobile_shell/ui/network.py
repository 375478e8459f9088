"""What a company's network asks of the user: trust in its certificate authority, and a proxy's password."""

from collections.abc import Callable

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form, use_secret_field
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.network.certificates import Authority, describe
from pagewire.network.logins import logins


def authorities_section(offered: str, trusted: str) -> ft.Control | None:
    """For a set-up's confirmation: each authority that it adds to those `trusted` now, or takes away."""
    after, before = describe(offered), describe(trusted)
    added = [_authority(one) for one in after if one not in before]
    removed = [_authority(one) for one in before if one not in after]
    if not added and not removed:
        return None
    danger = t(
        "Whoever controls this authority can pose as any site in Pagewire, and read all that you send there, "
        "passwords included. Go on only if your company's IT confirms the fingerprint.",
        "控制此证书颁发机构的人可以在 Pagewire 中冒充任何网站，并读取你发送的一切，包括密码。"
        "请先向公司 IT 核对指纹，再继续。",
    )
    adds = t("New certificate authority to trust", "将信任的新证书颁发机构")
    return widgets.column(
        widgets.section(adds, widgets.notice(danger, color=theme.BAD), widgets.listing(added)) if added else None,
        widgets.section(t("No longer trusted", "将不再信任"), widgets.listing(removed)) if removed else None,
        spacing=16,
    )


def _authority(authority: Authority) -> ft.Control:
    # Two rows of sixteen pairs can be compared by eye, and fit a phone.
    halves = f"{authority.fingerprint[:47]}\n{authority.fingerprint[48:]}".replace(":", " ")
    lines = widgets.column(
        widgets.body(authority.name, 14),
        widgets.muted(t("SHA-256 fingerprint", "SHA-256 指纹"), 12),
        ft.SelectionArea(widgets.body(halves, 12)),
        spacing=2,
        horizontal_alignment=ft.CrossAxisAlignment.STRETCH,
    )
    return ft.Container(lines, padding=12)


def ask_for_logins(window: Window) -> Callable[[], None]:
    """Opens the dialog whenever a proxy wants a password, or already does. Returns a function that stops this."""

    def ask() -> None:
        if logins.wanted:
            proxy_sign_in(window, logins.wanted)

    ask()
    return logins.asked.subscribe(ask)


@opens_dialog
def proxy_sign_in(window: Window, dialog: Dialog, host: str) -> Sheet:
    tried = ft.use_memo(lambda: logins.typed.get(host), [])
    user, password = use_draft(tried[0] if tried else ""), use_draft()

    def sign_in() -> None:
        logins.give(host, user.text, password.text)
        if session := window.shell.session:
            session.wake()

    about = t(
        f"This network's proxy, {host}, wants your user name and password. Pagewire forgets them when it quits.",
        f"此网络的代理服务器 {host} 要求输入用户名和密码。Pagewire 退出后不会保留它们。",
    )
    refused = t("The proxy refused the last ones.", "代理服务器拒绝了上次输入的用户名或密码。")
    return use_form(
        window,
        dialog,
        t("Sign in to the proxy", "登录代理服务器"),
        widgets.muted(about, 14),
        widgets.notice(refused, color=theme.BAD) if tried else None,
        user.bind(widgets.field(t("User name", "用户名"), autocorrect=False, autofocus=True)),
        password.bind(use_secret_field(t("Password", "密码"))),
        verb=t("Sign in", "登录"),
        action=sign_in,
    )
