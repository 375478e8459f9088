"""The dialogs that make a share, extend it and revoke it."""

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, parts
from mobile_shell.ui.forms import show_form
from mobile_shell.ui.screen import Context
from mobile_shell.ui.setup import change_relay
from mobile_shell.words import legible, t
from pagewire.shares import LIFETIME, Share
from pagewire.wire.access import Access


def _lifetimes() -> parts.Choice[float | None]:
    options: dict[float | None, str] = {
        3600: t("1 hour", "1 小时"),
        LIFETIME: t("8 hours", "8 小时"),
        7 * 86400: t("7 days", "7 天"),
        None: t("Until revoked", "直到撤销"),
    }
    return parts.Choice(options, LIFETIME)


def new_share(context: Context, tab: Tab | None = None) -> None:
    """Share `tab` or, without one, the workspace."""
    shell = context.shell
    if shell.session is None:
        change_relay(context)
        return

    def explain(level: Access) -> None:
        meaning.value = labels.access_meaning(level)
        meaning.update()

    async def create() -> None:
        called = name.value.strip() or default_name
        if tab:
            await shell.grants.share_tab(tab, name=called, access=access.value, expires_in=lifetime.value)
        else:
            apps = [app for app, box in boxes if box.value]
            await shell.grants.share_workspace(apps=apps, name=called, access=access.value, expires_in=lifetime.value)
        context.go("share")

    default_name = t("My agent", "我的智能体")
    name = parts.field(t("Who is it for?", "给谁使用？"), default_name, max_length=60, counter="")
    access: parts.Choice[Access] = parts.Choice(labels.access_names(), "ask", explain)
    meaning = parts.muted(labels.access_meaning(access.value))
    lifetime = _lifetimes()
    boxes = [(app, ft.Checkbox(legible(app.name[:32]), value=True)) for app in shell.catalogue.apps]
    covers = (
        parts.section(
            t("This tab only", "仅此标签页"),
            parts.row(labels.monogram(tab.app, 28), parts.line(tab.app.name, expand=True)),
        )
        if tab
        else parts.section(
            t("Apps that it may open", "允许打开的应用"),
            parts.row(*(ft.Row([box], tight=True) for _, box in boxes), wrap=True, run_spacing=0) if boxes else None,
            parts.muted(t("It has to ask you for any other.", "打开其他应用前必须先询问你。")),
        )
    )
    show_form(
        context.window,
        t("Share this tab", "共享此标签页") if tab else t("Share your workspace", "共享工作区"),
        name,
        parts.section(t("Access", "权限"), access.control, meaning),
        parts.section(t("Lasts", "有效期"), lifetime.control),
        covers,
        verb=t("Create share", "创建共享"),
        action=create,
    )


def extend_share(context: Context, share: Share) -> None:
    lifetime = _lifetimes()
    show_form(
        context.window,
        t(f"How long should {share.name} last?", f"“{share.name}”的有效期"),
        lifetime.control,
        parts.muted(t("Counted from now. The URL stays the same.", "从现在起计算，URL 保持不变。")),
        verb=t("Save", "保存"),
        action=lambda: share.extend(lifetime.value),
    )


def revoke_share(context: Context, share: Share) -> None:
    show_form(
        context.window,
        t(f"Revoke {share.name}?", f"撤销“{share.name}”？"),
        parts.muted(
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
