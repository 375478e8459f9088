"""The ways between screens: a bar at the bottom of a phone, and a sidebar with the open tabs on a desktop."""

from collections.abc import Callable, Hashable
from functools import partial

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.screen import Context, Place, Region
from mobile_shell.words import t


def _destinations() -> dict[Place, tuple[str, ft.IconData]]:
    return {
        "apps": (t("Apps", "应用"), ft.Icons.GRID_VIEW_ROUNDED),
        "tabs": (t("Tabs", "标签页"), ft.Icons.WEB_ASSET_ROUNDED),
        "chat": (t("Chat", "对话"), ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED),
        "share": (t("Share", "共享"), ft.Icons.QR_CODE_ROUNDED),
        "activity": (t("Activity", "活动"), ft.Icons.HISTORY_ROUNDED),
    }


class _Navigation(Region):
    def __init__(self, context: Context, place: Callable[[], Place]) -> None:
        super().__init__(context)
        self._place = place

    def _needs_agreement(self) -> bool:
        session = self.shell.session
        return bool(session and any(self.shell.grants.coverage(share).dropped for share in session.shares))

    def _icon(self, place: Place, size: int) -> ft.Icon:
        dot = ft.Badge(small_size=8, bgcolor=theme.CAUTION) if place == "share" and self._needs_agreement() else None
        colour = theme.ACCENT if place == self._place() else theme.MUTED
        return ft.Icon(_destinations()[place][1], color=colour, size=size, badge=dot)


class BottomBar(_Navigation):
    def state(self) -> object:
        return self._place(), self._needs_agreement()

    def draw(self) -> ft.Control | None:
        if self.window.wide:
            return None
        edge = ft.Border.only(top=ft.BorderSide(1, theme.LINE))
        return ft.Container(parts.row(*map(self._item, _destinations()), spacing=0), bgcolor=theme.CARD, border=edge)

    def _item(self, place: Place) -> ft.Control:
        here = place == self._place()
        icon = ft.Container(
            self._icon(place, 21),
            alignment=ft.Alignment.CENTER,
            width=52,
            height=28,
            border_radius=14,
            bgcolor=theme.TINT if here else None,
        )
        name = parts.line(_destinations()[place][0], 11, color=theme.ACCENT if here else theme.MUTED)
        content = ft.Semantics(
            content=parts.column(icon, name, spacing=2, horizontal_alignment=parts.CENTER), selected=here
        )
        return parts.pressable(content, lambda: self.context.go(place), radius=0, height=60, expand=True)


class Sidebar(_Navigation):
    def state(self) -> object:
        return None

    def draw(self) -> ft.Control | None:
        self._rows = parts.Rows(spacing=2, tight=False, scroll=ft.ScrollMode.AUTO)
        edge = ft.Border.only(right=ft.BorderSide(1, theme.LINE))
        bar = ft.Container(self._rows.control, width=244, padding=10, bgcolor=theme.CARD, border=edge)
        return bar if self.window.wide else None

    def prepare(self) -> bool:
        drawn = super().prepare()
        if not self.window.wide:
            return drawn
        here, alert = self._place(), self._needs_agreement()
        rows: dict[Hashable, Callable[[], ft.Control]] = {
            (place, place == here, alert): partial(self._item, place) for place in _destinations() if place != "tabs"
        }
        if self.shell.tabs:
            rows["title"] = self._title
        shown = self.shell.tabs.current if here == "tabs" else None
        return self._rows.show(rows | tab_rows(self.context, shown, lambda: self.context.go("tabs"))) or drawn

    def _title(self) -> ft.Control:
        return ft.Container(parts.muted(t("Open tabs", "已打开的标签页"), 12), padding=ft.Padding(12, 18, 0, 6))

    def _item(self, place: Place) -> ft.Control:
        here = place == self._place()
        name = parts.line(_destinations()[place][0], 14, color=theme.ACCENT if here else theme.INK)
        content = ft.Container(parts.row(self._icon(place, 20), name), padding=ft.Padding.only(left=14))
        fill = theme.TINT if here else None
        return parts.pressable(
            ft.Semantics(content=content, selected=here), lambda: self.context.go(place), fill, height=42
        )


def tab_rows(
    context: Context, shown: Tab | None, on_select: Callable[[], None]
) -> dict[Hashable, Callable[[], ft.Control]]:
    return {
        (tab, tab is shown, tab.app.name, labels.tab_status(tab)): partial(
            _tab_row, context, tab, tab is shown, on_select
        )
        for tab in context.shell.tabs
    }


def _tab_row(context: Context, tab: Tab, here: bool, on_select: Callable[[], None]) -> ft.Control:
    def show() -> None:
        context.shell.tabs.select(tab)
        on_select()

    status, colour = labels.tab_status(tab)
    names = parts.column(parts.line(tab.app.name, 14), parts.line(status, 11, color=colour), spacing=0, expand=True)
    face = ft.Container(parts.row(labels.monogram(tab.app, 28), names, spacing=10), padding=ft.Padding.only(left=10))
    select = parts.pressable(ft.Semantics(content=face, selected=here), show, height=52, expand=True)
    row = parts.row(select, close_button(context, tab), spacing=0)
    return ft.Container(row, bgcolor=theme.TINT if here else None, border_radius=12)


def close_button(context: Context, tab: Tab) -> ft.Control:
    label = t(f"Close {tab.app.name}", f"关闭{tab.app.name}")
    return parts.icon_button(ft.Icons.CLOSE_ROUNDED, label, lambda: context.shell.tabs.close(tab), icon_size=16)
