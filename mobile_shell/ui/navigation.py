"""The ways between screens: a bar at the bottom of a phone, and a sidebar with the open tabs on a desktop."""

from collections.abc import Callable

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Place, Window
from mobile_shell.words import t


def _destinations() -> dict[Place, tuple[str, ft.IconData]]:
    return {
        "apps": (t("Apps", "应用"), ft.Icons.GRID_VIEW_ROUNDED),
        "tabs": (t("Tabs", "标签页"), ft.Icons.WEB_ASSET_ROUNDED),
        "chat": (t("Chat", "对话"), ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED),
        "share": (t("Share", "共享"), ft.Icons.QR_CODE_ROUNDED),
        "activity": (t("Activity", "活动"), ft.Icons.HISTORY_ROUNDED),
    }


def _use_navigation(window: Window) -> tuple[Place, bool]:
    """The current place, and whether a share waits for the user to agree again."""
    return window.use_model(
        lambda: (window.place, any(window.shell.grants.coverage(share).dropped for share in window.shares))
    )


def _icon(place: Place, size: int, here: bool, alert: bool) -> ft.Icon:
    dot = ft.Badge(small_size=8, bgcolor=theme.CAUTION) if alert else None
    return ft.Icon(_destinations()[place][1], color=theme.ACCENT if here else theme.MUTED, size=size, badge=dot)


@component
def BottomBar(window: Window) -> ft.Control | None:
    """A phone's five destinations."""
    current, alert = _use_navigation(window)
    if window.use_model(lambda: window.wide or bool(window.questions)):
        return None
    items = [
        _BottomItem(window, place, place == current, alert and place == "share", key=place) for place in _destinations()
    ]
    edge = ft.Border.only(top=ft.BorderSide(1, theme.LINE))
    return ft.Container(widgets.row(*items, spacing=0), bgcolor=theme.CARD, border=edge)


@component
def _BottomItem(window: Window, place: Place, here: bool, alert: bool, *, key: str) -> ft.Control:
    """One destination in the bottom bar."""
    icon = ft.Container(
        _icon(place, 21, here, alert),
        alignment=ft.Alignment.CENTER,
        width=52,
        height=28,
        border_radius=14,
        bgcolor=theme.TINT if here else None,
    )
    name = widgets.line(_destinations()[place][0], 11, color=theme.ACCENT if here else theme.MUTED)
    content = ft.Semantics(
        content=widgets.column(icon, name, spacing=2, horizontal_alignment=widgets.CENTER), selected=here
    )
    return widgets.pressable(content, lambda: window.go(place), radius=0, height=60, expand=True)


@component
def Sidebar(window: Window) -> ft.Control | None:
    """A desktop's destinations, and under them the open tabs."""
    current, alert = _use_navigation(window)
    has_tabs = window.use_model(lambda: bool(window.shell.tabs))
    if not window.use_model(lambda: window.has_sidebar):
        return None
    items = [
        _SidebarItem(window, place, place == current, alert and place == "share", key=place)
        for place in _destinations()
        if place != "tabs"
    ]
    if has_tabs:
        title = widgets.muted(t("Open tabs", "已打开的标签页"), 12)
        items += [ft.Container(title, padding=ft.Padding(12, 18, 0, 6)), TabList(window)]
    rows = widgets.column(*items, spacing=2, tight=False, scroll=ft.ScrollMode.AUTO)
    edge = ft.Border.only(right=ft.BorderSide(1, theme.LINE))
    return ft.Container(rows, width=theme.SIDEBAR, padding=10, bgcolor=theme.CARD, border=edge)


@component
def _SidebarItem(window: Window, place: Place, here: bool, alert: bool, *, key: str) -> ft.Control:
    """One destination in the sidebar."""
    name = widgets.line(_destinations()[place][0], 14, color=theme.ACCENT if here else theme.INK)
    face = ft.Container(widgets.row(_icon(place, 20, here, alert), name), padding=ft.Padding.only(left=14))
    content = ft.Semantics(content=face, selected=here)
    return widgets.pressable(content, lambda: window.go(place), theme.TINT if here else None, height=42)


@component
def TabList(window: Window, on_select: Callable[[], None] | None = None) -> ft.Control:
    """A row for each open tab."""

    def status_of(tab: Tab) -> labels.Status:
        """With its page's title, where the app's name does not tell it from another tab."""
        words, colour = labels.tab_status(tab)
        is_alone = sum(other.app.is_same(tab.app) for other in window.shell.tabs) == 1
        return words if is_alone or tab.title == tab.app.name else f"{words} · {tab.title}", colour

    tabs = window.use_model(
        lambda: [(tab, tab.app, status_of(tab), tab is window.shown_tab) for tab in window.shell.tabs]
    )
    rows = [_TabRow(window, tab, app, status, here, on_select, key=tab.key) for tab, app, status, here in tabs]
    return widgets.column(*rows, spacing=2)


@component
def _TabRow(
    window: Window,
    tab: Tab,
    app: App,
    status: labels.Status,
    here: bool,
    on_select: Callable[[], None] | None,
    *,
    key: str,
) -> ft.Control:
    """A tab's name and status, and the button that closes it."""

    def show() -> None:
        show_tab(window, tab)
        if on_select:
            on_select()

    words, colour = status
    names = widgets.column(widgets.line(app.name, 14), widgets.line(words, 11, color=colour), spacing=0, expand=True)
    face = ft.Container(
        widgets.row(labels.AppIcon(window, app, 28), names, spacing=10), padding=ft.Padding.only(left=10)
    )
    select = widgets.pressable(ft.Semantics(content=face, selected=here), show, height=52, expand=True)
    row = widgets.row(select, close_button(window, tab), spacing=0)
    return ft.Container(row, bgcolor=theme.TINT if here else None, border_radius=12)


def show_tab(window: Window, tab: Tab) -> None:
    # A press can arrive after its tab has closed, and before the redraw that removes its row.
    if not tab.closed:
        window.shell.tabs.select(tab)
        window.go("tabs")


def close_button(window: Window, tab: Tab) -> ft.Control:
    label = t(f"Close {tab.app.name}", f"关闭{tab.app.name}")
    return widgets.icon_button(
        ft.Icons.CLOSE_ROUNDED, label, lambda: window.shell.tabs.close(tab), icon_size=16, key="close"
    )
