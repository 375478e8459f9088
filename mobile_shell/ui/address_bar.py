"""The bar above a page: back, reload, its address, its tools, and sharing it."""

import flet as ft

from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.share_form import new_share
from mobile_shell.ui.tabs import TabRegion
from mobile_shell.ui.window import Dialog
from mobile_shell.words import legible, t

_LISTED = 100


class AddressBar(TabRegion):
    """Its controls last while the page loads and changes, so that no press and no half-typed address is lost."""

    def state(self) -> object:
        return self.tab

    def draw(self) -> ft.Control | None:
        if not (tab := self.tab):
            return None

        def navigate() -> None:
            with self.window.reporting():
                self.shell.tabs.navigate(tab, self._address.value)

        def reload() -> None:
            self._address.value = legible(tab.url)
            tab.reload()

        self._address = ft.TextField(
            text_size=13,
            collapsed=True,
            border=ft.NoInputBorder(),
            keyboard_type=ft.KeyboardType.URL,
            autocorrect=False,
            on_submit=navigate,
        )
        self._lock = ft.Icon(ft.Icons.PUBLIC, size=15, color=theme.MUTED)
        self._back = parts.icon_button(ft.Icons.ARROW_BACK_ROUNDED, t("Back", "后退"), tab.back)
        self._status, self._edge = ft.Container(), ft.Container()
        named = ft.Semantics(content=self._address, label=t("Address", "地址"))
        box = ft.Container(
            parts.row(self._lock, ft.MergeSemantics(content=named, expand=True), spacing=8),
            height=36,
            padding=ft.Padding.symmetric(horizontal=12),
            bgcolor=theme.WELL,
            border_radius=18,
            expand=True,
        )
        bar = parts.row(
            self._back,
            parts.icon_button(ft.Icons.REFRESH_ROUNDED, t("Reload", "重新加载"), reload),
            box,
            self._status,
            parts.icon_button(
                ft.Icons.IOS_SHARE_ROUNDED, t("Share this tab", "共享此标签页"), lambda: new_share(self.context, tab)
            ),
            spacing=2,
        )
        return parts.column(
            ft.Container(bar, height=52, padding=ft.Padding.symmetric(horizontal=4), bgcolor=theme.CARD),
            self._edge,
            spacing=0,
        )

    def prepare(self) -> bool:
        changed = super().prepare()
        if not (tab := self.tab):
            return changed
        if self._address.data != tab.url:
            changed, self._address.data, self._address.value = True, tab.url, legible(tab.url)
            self._lock.icon = ft.Icons.LOCK_OUTLINE_ROUNDED if tab.url.startswith("https:") else ft.Icons.PUBLIC
        if self._back.disabled == tab.can_go_back:
            changed, self._back.disabled = True, not tab.can_go_back
        if self._status.data != (status := labels.tab_status(tab)):
            changed, self._status.data = True, status
            text, colour = status
            tools = ft.Container(parts.line(text, 13, color=colour), padding=ft.Padding.symmetric(horizontal=8))
            ready, loading = tab.status == "ready", tab.status == "loading"
            self._status.content = parts.pressable(tools, lambda: self._list_tools(tab)) if ready else tools
            self._edge.content = ft.ProgressBar(bar_height=1, bgcolor=theme.LINE) if loading else ft.Divider()
        return changed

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
