"""The bar above a page: back, reload, its address, its tools, and sharing it."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.naming import PAGE_TOOLS, tool_title
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.app_tools import app_tools
from mobile_shell.ui.components import component, use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.share_form import new_share
from mobile_shell.ui.teach.start import TeachButton
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import legible, local, t

_LISTED = 100


@component
def AddressBar(window: Window) -> ft.Control | None:
    """The bar of the tab that shows. Each tab gets its own, so no press or half-typed address passes to another."""
    tab = window.use_model(lambda: window.shown_tab)
    return _Bar(window, tab, key=tab.key) if tab else None


@component
def _Bar(window: Window, tab: Tab, *, key: str) -> ft.Control:
    """A half-typed address stays until the page's own address changes."""
    url, can_go_back, status, (words, colour) = window.use_model(
        lambda: (tab.url, tab.can_go_back, tab.status, labels.tab_status(tab))
    )
    app = window.use_model(lambda: tab.app)
    address = use_draft(legible(url), restart_on=url)

    def navigate() -> None:
        with window.reporting():
            window.shell.tabs.navigate(tab, address.text)

    def show_tools() -> None:
        if tab.tools:
            _list_tools(window, tab)
        else:
            app_tools(window, tab.app)

    def reload() -> None:
        address.replace(legible(tab.url))
        tab.reload()

    field = ft.TextField(
        text_size=13,
        collapsed=True,
        border=ft.NoInputBorder(),
        keyboard_type=ft.KeyboardType.URL,
        autocorrect=False,
        on_submit=navigate,
    )
    lock = ft.Icon(ft.Icons.LOCK_OUTLINE_ROUNDED if url.startswith("https:") else ft.Icons.PUBLIC, theme.MUTED, size=15)
    named = ft.Semantics(content=address.bind(field), label=t("Address", "地址"))
    box = ft.Container(
        widgets.row(lock, ft.MergeSemantics(content=named, expand=True), spacing=8),
        height=36,
        padding=ft.Padding.symmetric(horizontal=12),
        bgcolor=theme.WELL,
        border_radius=18,
        expand=True,
    )
    offers_chat, beside = window.use_model(lambda: (window.has_room_for_chat, window.chat_beside))
    chat = widgets.icon_button(
        ft.Icons.VIEW_SIDEBAR_ROUNDED if beside else ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED,
        t("Hide chat", "隐藏对话") if beside else t("Open chat beside this app", "在应用旁打开对话"),
        lambda: window.toggle_chat(not beside),
    )
    tools = ft.Container(widgets.line(words, 13, color=colour), padding=ft.Padding.symmetric(horizontal=8))
    back = widgets.icon_button(ft.Icons.ARROW_BACK_ROUNDED, t("Back", "后退"), tab.back, disabled=not can_go_back)
    again = widgets.icon_button(ft.Icons.REFRESH_ROUNDED, t("Reload", "重新加载"), reload)
    bar = widgets.row(
        # A browser has those three itself.
        *((back, again, box) if window.shell.surface.shows_pages else (_name(window, app),)),
        widgets.pressable(tools, show_tools) if status in ("ready", "no_tools") else tools,
        TeachButton(window, tab),
        widgets.icon_button(
            ft.Icons.IOS_SHARE_ROUNDED, t("Share this tab", "共享此标签页"), lambda: new_share(window, tab)
        ),
        chat if offers_chat else None,
        spacing=2,
    )
    return widgets.column(
        ft.Container(bar, height=52, padding=ft.Padding.symmetric(horizontal=4), bgcolor=theme.CARD),
        ft.ProgressBar(bar_height=2, bgcolor=theme.LINE, semantics_label=words)
        if status == "loading"
        else ft.Container(height=2, bgcolor=theme.CARD, border=ft.Border.only(bottom=ft.BorderSide(1, theme.LINE))),
        spacing=0,
    )


def _name(window: Window, app: App) -> ft.Control:
    name = widgets.line(app.name, weight=widgets.STRONG, expand=True)
    row = widgets.row(labels.AppIcon(window, app, 28), name, spacing=10)
    return ft.Container(row, padding=ft.Padding.only(left=12), expand=True)


@opens_dialog
def _list_tools(window: Window, dialog: Dialog, tab: Tab) -> Sheet:
    rows: list[ft.Control] = []
    for name, tool in list(tab.tools.items())[:_LISTED]:
        hints = tool.get("annotations")
        reads = isinstance(hints, dict) and hints.get("readOnlyHint") is True
        # Page tools describe themselves for agents, in a notation that means nothing to people.
        about = "" if name in PAGE_TOOLS else str(tool.get("description", ""))[:400]
        words = widgets.muted(about, max_lines=3, overflow=ft.TextOverflow.ELLIPSIS) if about else None
        title = widgets.row(widgets.body(local(tool_title(name, tool)), 14, expand=True), labels.tool_kind(reads))
        rows.append(ft.Container(widgets.column(title, words, spacing=2), padding=12))
    more = len(tab.tools) - _LISTED
    content = widgets.column(
        widgets.listing(rows), widgets.muted(t(f"And {more} more", f"另有 {more} 个")) if more > 0 else None
    )
    manage = widgets.button(t("Manage tools", "管理工具"), lambda: app_tools(window, tab.app), "plain")
    return Sheet(t(f"What an agent can do in {tab.app.name}", f"智能体在{tab.app.name}中能做什么"), content, [manage])
