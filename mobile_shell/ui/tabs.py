"""What surrounds the pages: the tab strip, hints, and what shows when a page cannot."""

from collections.abc import Callable

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.navigation import close_button, tab_rows
from mobile_shell.ui.screen import Context, Region
from mobile_shell.ui.window import Dialog
from mobile_shell.words import legible, t

_CHIPS = 4


class TabRegion(Region):
    def __init__(self, context: Context, shown: Callable[[], bool]) -> None:
        super().__init__(context)
        self._shown = shown

    @property
    def tab(self) -> Tab | None:
        return self.shell.tabs.current if self._shown() else None


class TabStrip(TabRegion):
    """For phones. A desktop lists its tabs in the sidebar."""

    def state(self) -> object:
        return self.tab, [(tab, tab.app.name) for tab in self.shell.tabs]

    def draw(self) -> ft.Control | None:
        if self.window.wide or not self.tab:
            return None
        tabs = self.shell.tabs
        if len(tabs) <= _CHIPS:
            chips = [*map(self._chip, tabs)]
        else:
            count = t(f"{len(tabs)} tabs", f"{len(tabs)} 个标签页")
            chips = [self._chip(self.tab), parts.button(count, self._list, height=40)]
        return ft.Container(parts.row(*chips, spacing=4), padding=ft.Padding(8, 8, 8, 0), bgcolor=theme.CARD)

    def _chip(self, tab: Tab) -> ft.Control:
        here = tab is self.tab
        named = here or len(self.shell.tabs) < 3
        name = parts.line(tab.app.name, 13, expand=True) if named else None
        face = ft.Container(parts.row(labels.monogram(tab.app, 22), name, spacing=8), padding=ft.Padding.only(left=11))
        labelled = ft.Semantics(content=face, label=legible(tab.app.name), exclude_semantics=True, selected=here)
        select = parts.pressable(
            labelled, lambda: self.shell.tabs.select(tab), height=40, expand=named, width=None if named else 44
        )
        return ft.Container(
            parts.row(select, close_button(self.context, tab) if here else None, spacing=0),
            bgcolor=theme.TINT if here else theme.WELL,
            border_radius=12,
            expand=named,
        )

    def _list(self) -> None:
        def fill() -> bool:
            return rows.show(tab_rows(self.context, self.shell.tabs.current, close))

        def follow() -> None:
            if fill():
                rows.control.update()

        def close() -> None:
            unsubscribe()
            self.window.close_dialog(dialog)

        rows = parts.Rows(spacing=2)
        fill()
        unsubscribe = self.shell.changed.subscribe(follow)
        dialog = self.window.show_dialog(Dialog(t("Open tabs", "已打开的标签页"), rows.control, on_dismiss=unsubscribe))


class PageHint(TabRegion):
    """A line above a page that shows, but that an agent cannot use yet."""

    def state(self) -> object:
        tab = self.tab
        return tab and (tab.status if tab.status in ("login", "no_tools") else self._dropped(tab))

    def _dropped(self, tab: Tab) -> bool:
        shares = self.shell.session.shares if self.shell.session else []
        return any(tab.app in self.shell.grants.coverage(share).dropped for share in shares)

    def draw(self) -> ft.Control | None:
        if not (tab := self.tab):
            return None
        review = None
        if tab.status == "login":
            text = t("Sign in, so that your agent can use this app.", "请先登录，智能体才能使用此应用。")
        elif tab.status == "no_tools":
            text = t("This page offers no tools to an agent.", "此页面没有向智能体提供工具。")
        elif self._dropped(tab):
            text = t("The login changed, so this app is no longer shared.", "登录身份已变化，此应用已停止共享。")
            review = parts.button(t("Review", "查看"), lambda: self.context.go("share"), "plain", height=32)
        else:
            return None
        words = parts.body(text, 13, color=ft.Colors.ON_TERTIARY_CONTAINER, expand=True)
        padding = ft.Padding.symmetric(horizontal=16, vertical=8)
        return ft.Container(parts.row(words, review), padding=padding, bgcolor=ft.Colors.TERTIARY_CONTAINER)


def has_page(tab: Tab | None) -> bool:
    return tab is not None and tab.status not in ("refused", "error")


class MissingPage(TabRegion):
    def state(self) -> object:
        tab = self.tab
        return self._shown(), tab and (tab, tab.status, tab.detail)

    def draw(self) -> ft.Control | None:
        tab = self.tab
        if not self._shown() or has_page(tab):
            return None
        if tab is None:
            return parts.empty(
                ft.Icons.WEB_ASSET_ROUNDED,
                t("No tab is open", "没有打开的标签页"),
                t("Open an app, or let your agent open the ones that it needs.", "打开一个应用，或让智能体按需打开。"),
                parts.button(t("Browse apps", "浏览应用"), lambda: self.context.go("apps"), "main"),
            )
        again = parts.button(t("Try again", "重试"), tab.reload, "main")
        if tab.status == "refused":
            why = t(
                "It does not let itself be framed. The desktop window and the phone app can open it.",
                "该网站不允许被嵌入。请用桌面窗口或手机应用打开。",
            )
            return parts.empty(
                ft.Icons.BLOCK_ROUNDED, t("This site cannot show in a browser", "此网站无法在浏览器中显示"), why, again
            )
        return parts.empty(ft.Icons.CLOUD_OFF_ROUNDED, t("This page did not load", "页面加载失败"), tab.detail, again)
