"""What stands in a page's place where the pages are the browser's own tabs, beside the screens."""

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.navigation import TabList
from mobile_shell.ui.page_problems import explain
from mobile_shell.ui.window import Window
from mobile_shell.words import t


@component
def BrowserTabs(window: Window) -> ft.Control:
    """What is wrong with the tab in front, if anything, and then all the tabs that show an app."""
    tabs = window.shell.tabs
    tab, diagnosis, any_open = window.use_model(
        lambda: (tabs.current, tabs.current and tabs.current.diagnosis, bool(tabs))
    )
    browse = widgets.button(t("Browse apps", "浏览应用"), lambda: window.go("apps"), "main")
    if not any_open:
        advice = t(
            "Your browser's tabs show here once they hold one of your apps.", "打开了应用的浏览器标签页会显示在这里。"
        )
        return widgets.empty(ft.Icons.WEB_ASSET_ROUNDED, t("No app is open", "没有打开的应用"), advice, browse)
    top: ft.Control | None = None
    if not tab or not diagnosis:
        top = widgets.muted(t("The tab in front is not one of your apps.", "当前标签页不是你的应用。"), 14)
    elif diagnosis.status in ("refused", "error"):
        why, advice = explain(diagnosis)
        again = widgets.button(t("Try again", "重试"), lambda: window.shell.surface.reload(tab), key=tab.key)
        words = widgets.body(why, weight=widgets.STRONG), widgets.muted(advice, 14)
        top = widgets.card(*words, again if diagnosis.status == "error" else None, spacing=8)
    elif diagnosis.status == "ready":
        label = t("Open chat", "打开对话")
        top = widgets.button(label, lambda: window.go("chat"), "soft", ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED)
    listed = ft.Container(TabList(window), padding=4, bgcolor=theme.CARD, border_radius=theme.RADIUS)
    content = widgets.column(top, widgets.section(t("Open tabs", "已打开的标签页"), listed), spacing=18)
    return widgets.column(ft.Container(content, padding=16), scroll=ft.ScrollMode.AUTO, tight=False)
