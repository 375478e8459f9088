"""What surrounds the pages: the tab strip, the address bar, and what shows when a page cannot."""

from collections.abc import Callable
from functools import cache

import flet as ft

from mobile_shell.tabs import Tab
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.navigation import close_button, tab_row
from mobile_shell.ui.screen import Context, Region
from mobile_shell.ui.share_form import new_share
from mobile_shell.ui.window import Dialog
from mobile_shell.ui.words import legible, t

_LISTED = 100
_CHIPS = 4


class _TabRegion(Region):
    def __init__(self, context: Context, shown: Callable[[], bool]) -> None:
        super().__init__(context)
        self._shown = shown

    @property
    def tab(self) -> Tab | None:
        return self.shell.current if self._shown() else None


class TabStrip(_TabRegion):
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
            labelled, lambda: self.shell.select(tab), height=40, expand=named, width=None if named else 44
        )
        return ft.Container(
            parts.row(select, close_button(self.context, tab) if here else None, spacing=0),
            bgcolor=theme.TINT if here else theme.WELL,
            border_radius=12,
            expand=named,
        )

    def _list(self) -> None:
        # Rows that stay keep their controls, because a press on a replaced one is lost.
        @cache
        def row(tab: Tab, here: bool) -> ft.Control:
            return tab_row(self.context, tab, here, close)

        def fill() -> None:
            rows.controls = [row(tab, tab is self.shell.current) for tab in self.shell.tabs]

        def follow() -> None:
            if [*self.shell.tabs] != rows.data:
                rows.data = [*self.shell.tabs]
                fill()
                rows.update()

        def close() -> None:
            unsubscribe()
            self.window.close_dialog(dialog)

        rows = parts.column(spacing=2, data=[*self.shell.tabs])
        fill()
        unsubscribe = self.shell.subscribe(follow)
        dialog = self.window.show_dialog(Dialog(t("Open tabs", "已打开的标签页"), rows, on_dismiss=unsubscribe))


class AddressBar(_TabRegion):
    def state(self) -> object:
        tab = self.tab
        return tab and (tab, tab.url, tab.can_go_back, labels.tab_status(tab))

    def draw(self) -> ft.Control | None:
        if not (tab := self.tab):
            return None

        def navigate() -> None:
            with self.window.reporting():
                self.shell.navigate(tab, address.value)

        secure = tab.url.startswith("https:")
        address = ft.TextField(
            legible(tab.url),
            text_size=13,
            collapsed=True,
            border=ft.NoInputBorder(),
            keyboard_type=ft.KeyboardType.URL,
            autocorrect=False,
            on_submit=navigate,
        )
        named = ft.Semantics(content=address, label=t("Address", "地址"))
        lock = ft.Icon(ft.Icons.LOCK_OUTLINE_ROUNDED if secure else ft.Icons.PUBLIC, size=15, color=theme.MUTED)
        box = ft.Container(
            parts.row(lock, ft.MergeSemantics(content=named, expand=True), spacing=8),
            height=36,
            padding=ft.Padding.symmetric(horizontal=12),
            bgcolor=theme.WELL,
            border_radius=18,
            expand=True,
        )
        status, colour = labels.tab_status(tab)
        tools = ft.Container(parts.line(status, 13, color=colour), padding=ft.Padding.symmetric(horizontal=8))
        bar = parts.row(
            parts.icon_button(ft.Icons.ARROW_BACK_ROUNDED, t("Back", "后退"), tab.back, disabled=not tab.can_go_back),
            parts.icon_button(ft.Icons.REFRESH_ROUNDED, t("Reload", "重新加载"), tab.reload),
            box,
            parts.pressable(tools, lambda: self._list_tools(tab)) if tab.status == "ready" else tools,
            parts.icon_button(
                ft.Icons.IOS_SHARE_ROUNDED, t("Share this tab", "共享此标签页"), lambda: new_share(self.context, tab)
            ),
            spacing=2,
        )
        edge = ft.ProgressBar(bar_height=1, bgcolor=theme.LINE) if tab.status == "loading" else ft.Divider()
        return parts.column(
            ft.Container(bar, height=52, padding=ft.Padding.symmetric(horizontal=4), bgcolor=theme.CARD),
            edge,
            spacing=0,
        )

    def _list_tools(self, tab: Tab) -> None:
        rows: list[ft.Control] = []
        for name, tool in list(tab.tools.items())[:_LISTED]:
            hints = tool.get("annotations")
            reads = isinstance(hints, dict) and hints.get("readOnlyHint") is True
            kind = (
                parts.pill(t("Reads", "读取"), theme.GOOD) if reads else parts.pill(t("Changes", "更改"), theme.CAUTION)
            )
            about = str(tool.get("description", ""))[:400]
            title = parts.row(parts.line(name[:200], 14, expand=True), kind)
            rows.append(ft.Container(parts.column(title, parts.muted(about) if about else None, spacing=2), padding=12))
        more = len(tab.tools) - _LISTED
        content = parts.column(
            parts.listing(rows), parts.muted(t(f"And {more} more", f"另有 {more} 个")) if more > 0 else None
        )
        self.window.show_dialog(
            Dialog(t(f"What an agent can do in {tab.app.name}", f"智能体在{tab.app.name}中能做什么"), content)
        )


class PageHint(_TabRegion):
    """A line above a page that shows, but that an agent cannot use yet."""

    def state(self) -> object:
        tab = self.tab
        return tab and (tab.status if tab.status in ("login", "no_tools") else self._dropped(tab))

    def _dropped(self, tab: Tab) -> bool:
        shares = self.shell.session.shares if self.shell.session else []
        return any(tab.app in self.shell.coverage(share).dropped for share in shares)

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


class MissingPage(_TabRegion):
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
