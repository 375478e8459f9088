"""What surrounds the pages: the tab strip, hints, and what shows when a page cannot."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.browser_tabs import BrowserTabs
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.navigation import TabList, close_button, show_tab
from mobile_shell.ui.page_problems import explain
from mobile_shell.ui.page_tools import PageToolsSwitch
from mobile_shell.ui.teach.start import TeachOffer
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import legible, t

_CHIPS = 4
_ICON_CHIP = 44
_GAP = 4


@component
def TabStrip(window: Window) -> ft.Control | None:
    """For phones. A desktop lists its tabs in the sidebar."""

    def select() -> tuple[Tab | None, list[tuple[Tab, App]], float]:
        if window.wide or window.questions or not window.shown_tab or not window.shell.surface.shows_pages:
            return None, [], 0
        return window.shown_tab, [(tab, tab.app) for tab in window.shell.tabs], window.width

    current, tabs, width = window.use_model(select)
    if not current:
        return None
    count, more = len(tabs), None
    if count > _CHIPS:
        tabs = [(current, current.app)]
        more = widgets.button(
            t(f"{count} tabs", f"{count} 个标签页"), lambda: _list_tabs(window), height=40, key="list"
        )
    # Every chip expands, each by its width in pixels. Flutter would build one anew that starts or stops expanding.
    rest = max(_ICON_CHIP, int(width) - 16 - (len(tabs) - 1) * (_ICON_CHIP + _GAP))
    chips = [
        _chip(window, tab, app, tab is current, rest if tab is current or count < 3 else None) for tab, app in tabs
    ]
    return ft.Container(widgets.row(*chips, more, spacing=_GAP), padding=ft.Padding(8, 8, 8, 0), bgcolor=theme.CARD)


def _chip(window: Window, tab: Tab, app: App, here: bool, width: int | None) -> ft.Control:
    """Without a width, it shows only the app's letter."""
    name = widgets.line(app.name, 13, expand=True) if width else None
    face = ft.Container(widgets.row(labels.AppIcon(window, app, 22), name, spacing=8), padding=ft.Padding.only(left=11))
    labelled = ft.Semantics(content=face, label=legible(app.name), exclude_semantics=True, selected=here)
    select = widgets.pressable(labelled, lambda: show_tab(window, tab), height=40, expand=True)
    return ft.Container(
        widgets.row(select, close_button(window, tab) if here else None, spacing=0),
        bgcolor=theme.TINT if here else theme.WELL,
        border_radius=12,
        expand=width or _ICON_CHIP,
        key=tab.key,
    )


@opens_dialog
def _list_tabs(window: Window, dialog: Dialog) -> Sheet:
    return Sheet(t("Open tabs", "已打开的标签页"), TabList(window, dialog.close))


@component
def PageHint(window: Window) -> ft.Control | None:
    """A line above a page that shows, but that an agent cannot use yet."""

    def select() -> tuple[Tab, Diagnosis | None] | None:
        if not (tab := window.shown_tab) or window.shell.teacher.is_teaching(tab):
            return None
        if tab.status in ("login", "no_tools"):
            return tab, tab.diagnosis
        dropped = (app for share in window.shares for app in window.shell.grants.coverage(share).dropped)
        return (tab, None) if any(map(tab.app.is_same, dropped)) else None

    def switchable() -> App | None:
        """Where the page has no script, the switch would do nothing."""
        tab, tools = window.shown_tab, window.shell.catalogue.tools
        return tab.app if tab and tab.diagnosis.cause == "no_tools" and not tools.forbidden(tab.app) else None

    app = window.use_model(switchable)
    if not (hint := window.use_model(select)):
        return None
    (tab, diagnosis), action = hint, None
    if diagnosis is None:
        why, advice = t("The login changed, so this app is no longer shared.", "登录身份已变化，此应用已停止共享。"), ""
        action = widgets.button(t("Review", "查看"), lambda: window.go("share"), "plain", height=32)
    else:
        why, advice = explain(diagnosis)
        if app:
            advice = ""
        elif diagnosis.cause in ("login_changed", "engine_failed"):
            action = widgets.button(
                t("Load it again", "重新加载页面"), lambda: window.shell.surface.reload(tab), "plain", height=32
            )
        elif diagnosis.status == "no_tools":
            note = f"{tab.url.partition('?')[0].partition('#')[0]}\n{diagnosis}"
            label = t("Copy this for the app's owner", "复制给应用负责人")
            action = widgets.icon_button(ft.Icons.CONTENT_COPY_ROUNDED, label, lambda: window.copy(note), icon_size=18)
    ink = ft.Colors.ON_TERTIARY_CONTAINER
    words = widgets.column(
        widgets.body(why, 13, color=ink, weight=widgets.STRONG),
        widgets.body(advice, 13, color=ink) if advice else None,
        spacing=0,
        expand=True,
    )
    padding = ft.Padding(16, 8, 6, 8)
    lines = widgets.column(
        widgets.row(words, action, spacing=4),
        PageToolsSwitch(window, app) if app else None,
        TeachOffer(window, tab),
        spacing=4,
    )
    return ft.Container(lines, padding=padding, bgcolor=ft.Colors.TERTIARY_CONTAINER)


def has_page(tab: Tab | None) -> bool:
    return tab is not None and tab.status not in ("refused", "error")


@component
def MissingPage(window: Window) -> ft.Control | None:
    """What takes a page's place when there is no tab, or its page cannot show."""

    def select() -> tuple[Tab | None, Diagnosis | None] | None:
        if not window.shows_pages or has_page(tab := window.shown_tab):
            return None
        return tab, tab.diagnosis if tab else None

    if not window.shell.surface.shows_pages:
        return BrowserTabs(window) if window.use_model(lambda: window.shows_pages) else None
    if not (missing := window.use_model(select)):
        return None
    tab, diagnosis = missing
    if tab is None or diagnosis is None:
        return widgets.empty(
            ft.Icons.WEB_ASSET_ROUNDED,
            t("No tab is open", "没有打开的标签页"),
            t("Open an app, or let your agent open the ones that it needs.", "打开一个应用，或让智能体按需打开。"),
            widgets.button(t("Browse apps", "浏览应用"), lambda: window.go("apps"), "main"),
        )
    again = widgets.button(t("Try again", "重试"), tab.reload, "main", key=tab.key)
    icon = {"refuses_frames": ft.Icons.BLOCK_ROUNDED, "certificate": ft.Icons.GPP_BAD_ROUNDED}
    return widgets.empty(icon.get(diagnosis.cause, ft.Icons.CLOUD_OFF_ROUNDED), *explain(diagnosis), again)
