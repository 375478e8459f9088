"""The company's policy in words, with who decided."""

import flet as ft

from mobile_shell.model.company import UNKNOWN
from mobile_shell.model.company_policy import decider
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t
from pagewire.wire.policy import Policy


def use_policy(window: Window) -> Policy:
    """A hook."""
    return window.use_model(lambda: window.shell.company.policy)


def decided(text: str) -> ft.Control:
    """A line about something that is not the user's to choose."""
    lock = ft.Icon(ft.Icons.LOCK_OUTLINE_ROUNDED, color=theme.MUTED, size=15)
    words = widgets.muted(text, 12, expand=True)
    return widgets.row(
        ft.Container(lock, padding=ft.Padding.only(top=1)), words, spacing=6, vertical_alignment=widgets.START
    )


def access_limit(policy: Policy) -> ft.Control | None:
    who, level = local(decider(policy)), labels.access_names()[policy.access]
    words = t(f"{who} allows no more than “{level}”.", f"{who}允许的最高权限为“{level}”。")
    return None if policy.access == "full" else decided(words)


def life_limit(policy: Policy) -> ft.Control | None:
    if policy.life is None:
        return None
    who, life = local(decider(policy)), labels.duration(policy.life)
    return decided(t(f"{who} lets a share last {life} at most.", f"{who}允许共享最多持续 {life}。"))


def _rules(policy: Policy) -> dict[str, str]:
    off, none = t("Not allowed", "不允许"), t("None", "无")
    rules = {
        t("Highest access", "最高权限"): policy.access != "full" and labels.access_names()[policy.access],
        t("A share lasts at most", "共享最长有效期"): policy.life and labels.duration(policy.life),
        t("Tools that are not allowed", "禁止使用的工具"): ", ".join(policy.deny or ()),
        t("Tools that always ask you", "每次都需确认的工具"): ", ".join(policy.ask or ()),
        t("Page tools", "页面工具"): not policy.page_tools and off,
        t("Teaching, and your own adapters", "教学和自己的适配器"): not policy.teaching and off,
        t("Models for chat", "对话可用的模型"): policy.endpoints is not None and ("\n".join(policy.endpoints) or none),
    }
    return {name: value for name, value in rules.items() if value}


@component
def PolicyCard(window: Window) -> ft.Control | None:
    """Nothing while no rule limits anything."""
    company, policy = window.shell.company, use_policy(window)
    home = window.use_model(lambda: ", ".join(company.other_relays))
    if not (rules := _rules(policy)):
        return None
    who = local(decider(policy))
    about = t(f"Decided by {who}", f"由{who}决定")
    if policy == UNKNOWN:
        rules = {}
        about = t("Tools and chat are off until you have signed in once.", "首次登录前，工具和对话均不可用。")
    head = widgets.column(widgets.body(t("Company rules", "公司规定")), widgets.muted(about), spacing=2, expand=True)
    rows = (
        widgets.row(
            widgets.muted(name, expand=1), widgets.body(value, 13, expand=1), vertical_alignment=widgets.START, key=name
        )
        for name, value in rules.items()
    )
    elsewhere = t(
        f"They come from {home}, and hold on any relay while you use this company's set-up.",
        f"这些规定来自 {home}。只要使用该公司的配置，它们对任何中继都有效。",
    )
    return widgets.card(
        widgets.row(widgets.icon_tile(ft.Icons.POLICY_OUTLINED), head),
        widgets.column(*rows, spacing=8) if rules else None,
        decided(elsewhere) if home else None,
    )
