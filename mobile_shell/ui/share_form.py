"""The dialogs that make a share, extend it and revoke it."""

import asyncio
from collections.abc import Awaitable

import flet as ft

from mobile_shell.model.apps import unused
from mobile_shell.model.tab import Tab
from mobile_shell.ui import widgets
from mobile_shell.ui.components import use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.setup import change_relay
from mobile_shell.ui.sign_in import ask_to_sign_in
from mobile_shell.ui.terms import Terms, use_extension
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.shares import Share


async def _unless_cancelled(dialog: Dialog, change: Awaitable[None]) -> None:
    """A change that still waits for the relay when its dialog is closed is cancelled, which undoes it."""
    changing, closing = asyncio.ensure_future(change), asyncio.ensure_future(dialog.closed.wait())
    try:
        await asyncio.wait((changing, closing), return_when=asyncio.FIRST_COMPLETED)
        if changing.done():
            changing.result()
    finally:
        changing.cancel()
        closing.cancel()


def new_share(window: Window, tab: Tab | None = None) -> None:
    """Share `tab` or, without one, the workspace."""
    if window.shell.session is None:
        change_relay(window)
    elif window.shell.sign_in.needed:
        ask_to_sign_in(window)
    else:
        _share_form(window, tab)


@opens_dialog
def _share_form(window: Window, dialog: Dialog, tab: Tab | None) -> Sheet:
    """Asks for a new share's name, access, lifetime and apps."""
    shell = window.shell
    default_name = ft.use_memo(lambda: unused(t("My agent", "我的智能体"), [one.name for one in window.shares]), [])
    name = use_draft(default_name)
    terms = Terms(window, tab)

    async def create() -> None:
        called, access, lifetime = name.text.strip() or default_name, terms.access, terms.lifetime
        if tab:
            await shell.grants.share_tab(tab, name=called, access=access, expires_in=lifetime)
        else:
            await shell.grants.share_workspace(terms.apps, name=called, access=access, expires_in=lifetime)
        window.go("share")

    return use_form(
        window,
        dialog,
        t("Share this tab", "共享此标签页") if tab else t("Share your workspace", "共享工作区"),
        name.bind(widgets.field(t("Who is it for?", "给谁使用？"), max_length=60, counter="")),
        terms.access_section,
        terms.page_tools_notice,
        terms.lifetime_section,
        terms.apps_section,
        verb=t("Create share", "创建共享"),
        action=lambda: _unless_cancelled(dialog, create()),
    )


@opens_dialog
def extend_share(window: Window, dialog: Dialog, share: Share) -> Sheet:
    lifetime, lifetimes = use_extension(window, share)
    return use_form(
        window,
        dialog,
        t(f"How long should {share.name} last?", f"“{share.name}”的有效期"),
        lifetimes,
        widgets.muted(
            t("Counted from now.", "从现在起计算。")
            if window.shell.grants.host_of(share)
            else t("Counted from now. The URL stays the same.", "从现在起计算，URL 保持不变。")
        ),
        verb=t("Save", "保存"),
        action=lambda: _unless_cancelled(dialog, window.shell.grants.extend(share, lifetime.value)),
    )


@opens_dialog
def revoke_share(window: Window, dialog: Dialog, share: Share) -> Sheet:
    return use_form(
        window,
        dialog,
        t(f"Revoke {share.name}?", f"撤销“{share.name}”？"),
        widgets.muted(
            t(
                "It is signed out of your apps, and its running calls end.",
                "它将无法再使用你的应用，正在进行的调用也会终止。",
            )
            if window.shell.grants.host_of(share)
            else t(
                "Its URL stops working for good, and its running calls end.",
                "其 URL 将永久失效，正在进行的调用也会终止。",
            ),
            14,
        ),
        verb=t("Revoke now", "立即撤销"),
        action=share.revoke,
        kind="danger",
    )
