"""What a set-up would change, for the user to confirm; and word that the company has published a newer one."""

from functools import partial

import flet as ft

from mobile_shell.model.config import Config
from mobile_shell.model.config_changes import AppChange
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.adapter_tools import ToolList
from mobile_shell.ui.components import component, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.network import authorities_section
from mobile_shell.ui.page_tools import meaning, share_ticks
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t
from pagewire.shares import Share


@component
def UpdateNotice(window: Window, dismissible: bool) -> ft.Control | None:
    """It interrupts nothing. Once it is put aside, only Settings shows it."""
    updates = window.shell.updates
    config = window.use_model(lambda: None if dismissible and updates.dismissed else updates.offered)
    if not config:
        return None
    return widgets.notice(
        t(
            "Your company's set-up has an update. It waits for you, but any new limit on page tools holds already.",
            "公司配置有更新，等待你确认。其中对页面工具的新限制（如有）已经生效。",
        ),
        widgets.button(t("Not now", "暂不"), updates.dismiss, "plain", height=32) if dismissible else None,
        widgets.button(t("Review update", "查看更新"), lambda: confirm_setup(window, config), "main", height=32),
        color=theme.ACCENT,
    )


def shares_warning() -> ft.Control:
    return widgets.notice(t("Another relay ends all your shares.", "更换中继会终止你的所有共享。"), color=theme.BAD)


@opens_dialog
def confirm_setup(window: Window, dialog: Dialog, config: Config) -> Sheet:
    """Shows what a set-up changes first, and then the rest of what it holds. Uses it if the user agrees."""
    shell = window.shell
    present = window.use_model(lambda: (shell.config, shell.catalogue.apps, bool(window.shares)))
    change = ft.use_memo(lambda: shell.preview(config), [present])
    trusted, had_apps = ft.use_memo(lambda: (shell.config.authorities, bool(shell.config.apps)), [])
    widened = [each.app for each in change.apps if each.turns_on and not change.ends_shares]
    shares = window.use_model(lambda: {app.key: shell.grants.reaching(app) for app in widened})
    chosen = use_input({key: frozenset(some) for key, some in shares.items()})
    names = t(", ", "、").join(app.name for app in change.removed)
    removal = t(f"It removes these apps, also from your shares: {names}", f"以下应用将被移除，并退出你的共享：{names}")

    async def apply() -> None:
        for app in widened:
            shell.grants.give_page_tools(app, chosen.value.get(app.key, ()))
        await shell.configure(config)
        window.go("apps")

    def choose(key: str, some: frozenset[Share]) -> None:
        chosen.set(chosen.value | {key: some})

    def detailed(each: AppChange) -> ft.Control:
        key = each.app.key
        ticks = share_ticks(shares.get(key, ()), chosen.value.get(key, frozenset()), partial(choose, key))
        return _changed_app(each, had_apps, ticks if shares.get(key) else None)

    has_details = [each for each in change.apps if each.turns_on or each.notes]
    plain = [ft.Container(_app(each, had_apps), padding=10) for each in change.apps if each not in has_details]
    trust = t(
        "Accept it only from someone you trust. The relay carries all that your agent sends and receives.",
        "请只接受可信来源的配置。智能体收发的所有内容都会经过该中继。",
    )
    others = t("Other apps", "其他应用") if has_details else t("Apps", "应用")
    return use_form(
        window,
        dialog,
        t(f"Use the set-up of {config.name}?", f"使用“{config.name}”的配置？")
        if config.name
        else t("Use this set-up?", "使用此配置？"),
        widgets.notice(removal, color=theme.BAD) if change.removed else None,
        shares_warning() if change.ends_shares else None,
        widgets.notice(trust),
        authorities_section(change.config.authorities, trusted),
        widgets.body("\n".join(map(local, change.notes)), 13) if change.notes else None,
        widgets.section(t("Relay", "中继"), widgets.text_box(change.config.relay or t("None", "无"))),
        *map(detailed, has_details),
        widgets.section(others, widgets.listing(plain)) if plain else None,
        # Last, or their length would hide what else changes.
        *(_adapter_changes(window, each) for each in change.apps if each.tools or each.access),
        verb=t("Use it", "使用"),
        action=apply,
    )


def _app(change: AppChange, had_apps: bool) -> ft.Control:
    app = change.app
    return widgets.row(
        labels.monogram(app, 32),
        widgets.column(
            widgets.body(app.name, 14), *map(widgets.muted, (app.url, *app.origins)), spacing=0, expand=True
        ),
        widgets.pill(t("New", "新增"), theme.ACCENT) if change.new and had_apps else None,
    )


def _changed_app(change: AppChange, had_apps: bool, ticks: ft.Control | None) -> ft.Control:
    turned_on = t("Page tools are turned on. ", "页面工具将被开启。") + meaning()
    return widgets.column(
        _app(change, had_apps),
        widgets.notice(turned_on) if change.turns_on else None,
        ticks,
        widgets.body("\n".join(map(local, change.notes)), 13) if change.notes else None,
        spacing=8,
        key=change.app.key,
    )


def _adapter_changes(window: Window, change: AppChange) -> ft.Control:
    name = change.app.name
    return widgets.column(
        widgets.body(
            t(f"What the tools in {name} would request", f"{name}的工具会发送的请求"), 14, weight=widgets.STRONG
        ),
        ToolList(window, change.tools, not change.new) if change.tools else None,
        widgets.muted("\n".join(map(local, change.access))) if change.access else None,
        spacing=8,
        key=f"tools {change.app.key}",
    )
