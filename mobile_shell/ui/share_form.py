"""The dialogs that make a share, extend it and revoke it."""

import asyncio
import math
import time
from collections.abc import Awaitable

import flet as ft

from mobile_shell.model.apps import App, unused
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, widgets
from mobile_shell.ui.components import Input, use_draft, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.setup import change_relay
from mobile_shell.ui.shared_apps import app_rows
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.shares import LIFETIME, Share
from pagewire.wire.access import Access


def _use_lifetime(left: float = 0) -> tuple[Input[float | None], ft.Control]:
    """The chosen lifetime, and the control that chooses it. The first choice does not cut the `left` seconds short."""
    options: dict[float | None, str] = {
        3600: t("1 hour", "1 小时"),
        LIFETIME: t("8 hours", "8 小时"),
        7 * 86400: t("7 days", "7 天"),
        None: t("Until revoked", "直到撤销"),
    }
    lifetime = use_input(next(option for option in options if option is None or option >= max(left, LIFETIME)))
    return lifetime, widgets.choice(options, lifetime.value, lifetime.set)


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
    else:
        _share_form(window, tab)


@opens_dialog
def _share_form(window: Window, dialog: Dialog, tab: Tab | None) -> Sheet:
    """Asks for a new share's name, access, lifetime and apps."""
    shell = window.shell
    default_name = ft.use_memo(lambda: unused(t("My agent", "我的智能体"), [one.name for one in window.shares]), [])
    name = use_draft(default_name)
    access: Input[Access] = use_input("ask")
    lifetime, lifetimes = _use_lifetime()
    # The apps as they were when it opened: one that is added meanwhile must not be shared unseen.
    ticked = use_input(frozenset(app.key for app in shell.catalogue.apps))

    def chosen() -> list[App]:
        return [app for app in shell.catalogue.apps if app.key in ticked.value]

    apps, coverage = window.use_model(lambda: (shell.catalogue.apps, shell.grants.preview(tab or chosen())))

    # Whichever are ticked, so that the list below does not move at a tick.
    offered = [tab.app] if tab else apps
    open_to_all = window.use_model(
        lambda: t(", ", "、").join(app.name for app in offered if shell.catalogue.tools.page_tools(app))
    )
    with_page_tools = t(
        f"Page tools are on in {open_to_all}. An agent that has it reaches every page there that you can.",
        f"{open_to_all}已开启页面工具。共享后，你能打开的页面，智能体都能访问。",
    )

    def tick(app: App, on: bool) -> None:
        ticked.set(ticked.value | {app.key} if on else ticked.value - {app.key})

    async def create() -> None:
        called = name.text.strip() or default_name
        if tab:
            await shell.grants.share_tab(tab, name=called, access=access.value, expires_in=lifetime.value)
        else:
            await shell.grants.share_workspace(chosen(), name=called, access=access.value, expires_in=lifetime.value)
        window.go("share")

    covers = (
        widgets.section(
            t("This tab only", "仅此标签页"),
            *app_rows(window, coverage, [], None),
        )
        if tab
        else widgets.section(
            t("Apps that it may open", "允许打开的应用"),
            *app_rows(window, coverage, apps, tick),
            widgets.muted(t("It has to ask you for any other.", "打开其他应用前必须先询问你。")),
        )
    )
    return use_form(
        window,
        dialog,
        t("Share this tab", "共享此标签页") if tab else t("Share your workspace", "共享工作区"),
        name.bind(widgets.field(t("Who is it for?", "给谁使用？"), max_length=60, counter="")),
        widgets.section(
            t("Access", "权限"),
            widgets.choice(labels.access_names(), access.value, access.set),
            widgets.muted(labels.access_meaning(access.value)),
        ),
        widgets.notice(with_page_tools) if open_to_all else None,
        widgets.section(t("Lasts", "有效期"), lifetimes),
        covers,
        verb=t("Create share", "创建共享"),
        action=lambda: _unless_cancelled(dialog, create()),
    )


@opens_dialog
def extend_share(window: Window, dialog: Dialog, share: Share) -> Sheet:
    lifetime, lifetimes = _use_lifetime((share.expires or math.inf) - time.time())
    return use_form(
        window,
        dialog,
        t(f"How long should {share.name} last?", f"“{share.name}”的有效期"),
        lifetimes,
        widgets.muted(t("Counted from now. The URL stays the same.", "从现在起计算，URL 保持不变。")),
        verb=t("Save", "保存"),
        action=lambda: _unless_cancelled(dialog, share.extend(lifetime.value)),
    )


@opens_dialog
def revoke_share(window: Window, dialog: Dialog, share: Share) -> Sheet:
    return use_form(
        window,
        dialog,
        t(f"Revoke {share.name}?", f"撤销“{share.name}”？"),
        widgets.muted(
            t(
                "Its URL stops working for good, and its running calls end.",
                "其 URL 将永久失效，正在进行的调用也会终止。",
            ),
            14,
        ),
        verb=t("Revoke now", "立即撤销"),
        action=share.revoke,
        kind="danger",
    )
