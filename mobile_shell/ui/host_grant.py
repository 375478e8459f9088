"""The dialog in which the user gives apps to a host that they have signed in to with their company's account."""

from dataclasses import replace

import flet as ft

from mobile_shell.model.grants import host_name
from mobile_shell.model.naming import tidy
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.handover import large_code
from mobile_shell.ui.terms import Terms
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.gate.grants import PendingGrant
from pagewire.wire.grants import GrantRequest

_LONGEST_SITE = 255


async def ask_about_host(window: Window, pending: PendingGrant) -> None:
    """Closing the dialog in any way refuses the host."""
    await _confirm_host(window, pending).closed.wait()
    window.shell.grants.refuse_host(pending)


@opens_dialog
def _confirm_host(window: Window, dialog: Dialog, pending: PendingGrant) -> Sheet:
    grants, settling, name = window.shell.grants, window.settling, host_name(pending.host)
    terms = Terms(window, None)
    drawn, set_drawn = ft.use_state(False)
    waits, armed = window.use_model(lambda: (pending in grants.hosts, drawn and settling.over))

    def appear() -> None:
        # It opens unasked, perhaps under a finger that was on its way to something else.
        settling.begin()
        set_drawn(True)

    def leave() -> None:
        if not waits and not dialog.closed.is_set():
            dialog.close()
            if not pending.share:
                window.toast(t(f"{name} no longer waits for an answer here.", f"{name}已不再等待这里的答复。"))

    async def allow() -> None:
        # Closing the dialog meanwhile refuses the host, which ends the share.
        await grants.share_with_host(pending, terms.apps, access=terms.access, expires_in=terms.lifetime)
        window.go("share")

    ft.use_effect(leave, [waits])
    compare = t(
        "Go on only if you are connecting it yourself, and your browser shows this number:",
        "仅当是你本人正在连接，且浏览器显示相同数字时才继续：",
    )
    check = widgets.column(widgets.body(compare, 14), large_code(pending.check[:8]), spacing=8)
    sheet = use_form(
        window,
        dialog,
        t(f"Let {name} use your apps?", f"允许{name}使用你的应用？"),
        ft.Container(check, on_size_change=appear),
        _who(pending.host, pending.source),
        # First, since all are ticked and Allow is in sight without scrolling.
        terms.page_tools_notice,
        terms.apps_section,
        terms.access_section,
        terms.lifetime_section,
        verb=t("Allow", "允许"),
        action=allow,
    )
    button = sheet.actions[-1] if armed else widgets.button(t("Allow", "允许"), lambda: None, "main", disabled=True)
    return replace(sheet, actions=[widgets.button(t("Deny", "拒绝"), dialog.close, "plain"), button])


def _who(host: GrantRequest, source: str) -> ft.Control:
    """A host chooses its own name, so this says what is known of it."""
    where, publisher = (tidy(site or "", _LONGEST_SITE) for site in (host.redirect, host.publisher))
    goes_to = (
        t(
            f"Access goes to a program on the device where you signed in ({where}).",
            f"访问权限将交给你登录所用设备上的程序（{where}）。",
        )
        if host.local
        else t(f"Access goes to {where}.", f"访问权限将交给 {where}。")
    )
    if not publisher:
        named = t(" It chose its own name, which nobody has checked.", "其名称是自行填写的，未经核实。")
    elif host.local:
        named = t(
            f" Its name is published by {publisher}, but any program there could use it.",
            f"其名称由 {publisher} 发布，但该设备上的任何程序都可以使用这个名称。",
        )
    else:
        named = t(f" Its name is published by {publisher}.", f"其名称由 {publisher} 发布。")
    origin = t(f" The browser is at {tidy(source)}.", f"浏览器的地址为 {tidy(source)}。") if source else ""
    return widgets.notice(
        goes_to + named + origin, color=theme.ACCENT if publisher and not host.local else theme.CAUTION
    )
