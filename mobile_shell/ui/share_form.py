"""The dialogs that make a share, extend it and revoke it."""

from functools import partial

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, widgets
from mobile_shell.ui.components import Input, use_draft, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.setup import change_relay
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t
from pagewire.shares import LIFETIME, Share
from pagewire.wire.access import Access


def _use_lifetime() -> tuple[Input[float | None], ft.Control]:
    """The chosen lifetime, and the control that chooses it."""
    lifetime: Input[float | None] = use_input(LIFETIME)
    options: dict[float | None, str] = {
        3600: t("1 hour", "1 小时"),
        LIFETIME: t("8 hours", "8 小时"),
        7 * 86400: t("7 days", "7 天"),
        None: t("Until revoked", "直到撤销"),
    }
    return lifetime, widgets.choice(options, lifetime.value, lifetime.set)


def new_share(window: Window, tab: Tab | None = None) -> None:
    """Share `tab` or, without one, the workspace."""
    if window.shell.session is None:
        change_relay(window)
    else:
        _share_form(window, tab)


@opens_dialog
def _share_form(window: Window, dialog: Dialog, tab: Tab | None) -> Sheet:
    """Asks for a new share's name, access, lifetime and apps."""
    shell, default_name = window.shell, t("My agent", "我的智能体")
    name = use_draft(default_name)
    access: Input[Access] = use_input("ask")
    lifetime, lifetimes = _use_lifetime()
    # The apps as they were when it opened: one that is added meanwhile must not be shared unseen.
    ticked = use_input(dict.fromkeys(shell.catalogue.apps, True))

    def tick(app: App, on: bool) -> None:
        ticked.set(ticked.value | {app: on})

    async def create() -> None:
        called = name.text.strip() or default_name
        if tab:
            await shell.grants.share_tab(tab, name=called, access=access.value, expires_in=lifetime.value)
        else:
            apps = [app for app, on in ticked.value.items() if on]
            await shell.grants.share_workspace(apps=apps, name=called, access=access.value, expires_in=lifetime.value)
        window.go("share")

    boxes = [widgets.checkbox(app.name[:32], on, partial(tick, app), app.id) for app, on in ticked.value.items()]
    covers = (
        widgets.section(
            t("This tab only", "仅此标签页"),
            widgets.row(labels.monogram(tab.app, 28), widgets.line(tab.app.name, expand=True)),
        )
        if tab
        else widgets.section(
            t("Apps that it may open", "允许打开的应用"),
            widgets.row(*boxes, wrap=True, run_spacing=0) if boxes else None,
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
        widgets.section(t("Lasts", "有效期"), lifetimes),
        covers,
        verb=t("Create share", "创建共享"),
        action=create,
    )


@opens_dialog
def extend_share(window: Window, dialog: Dialog, share: Share) -> Sheet:
    lifetime, lifetimes = _use_lifetime()
    return use_form(
        window,
        dialog,
        t(f"How long should {share.name} last?", f"“{share.name}”的有效期"),
        lifetimes,
        widgets.muted(t("Counted from now. The URL stays the same.", "从现在起计算，URL 保持不变。")),
        verb=t("Save", "保存"),
        action=lambda: share.extend(lifetime.value),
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
