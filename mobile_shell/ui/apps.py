"""The company's apps, and the person's own."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.forms import address_field, show_form
from mobile_shell.ui.screen import Context, Region
from mobile_shell.words import t


class AppsScreen(Region):
    def state(self) -> object:
        return list(self.shell.catalogue.apps), [(tab.app.id, labels.tab_status(tab)) for tab in self.shell.tabs]

    def draw(self) -> ft.Control:
        content: ft.Control = ft.ResponsiveRow(
            [self._tile(app) for app in self.shell.catalogue.apps], spacing=12, run_spacing=12
        )
        if not self.shell.catalogue.apps:
            content = parts.empty(
                ft.Icons.GRID_VIEW_ROUNDED,
                t("No apps yet", "还没有应用"),
                t(
                    "Add a web app by its address, or bring in your company's list under Settings.",
                    "输入网址添加网页应用，或在“设置”中导入公司的应用列表。",
                ),
            )
        return self.titled(
            t("Apps", "应用"),
            t("Sign in once. Your agent works as you.", "登录一次，智能体就能以你的身份使用它们。"),
            parts.button(t("Add app", "添加应用"), lambda: add_app(self.context), icon=ft.Icons.ADD_ROUNDED, height=40),
            content,
        )

    def _tile(self, app: App) -> ft.Control:
        def show() -> None:
            with self.window.reporting():
                self.shell.tabs.open(app)
                self.context.go("tabs")

        tab = next((tab for tab in self.shell.tabs if tab.app.id == app.id), None)
        name = parts.line(app.name, 16, weight=ft.FontWeight.W_600, expand=True, expand_loose=True)
        about = parts.muted(app.description or app.origin, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS)
        words = parts.column(
            parts.row(name, parts.pill(*labels.tab_status(tab)) if tab else None, spacing=8),
            about,
            spacing=2,
            expand=True,
        )
        face = ft.Container(parts.row(labels.monogram(app, 48), words, spacing=14), padding=ft.Padding(16, 0, 12, 0))
        label = t(f"Remove {app.name}", f"移除{app.name}")
        remove = parts.icon_button(ft.Icons.DELETE_OUTLINE_ROUNDED, label, lambda: self._remove(app), margin=6)
        tile = parts.row(
            parts.pressable(face, show, radius=theme.RADIUS, height=88, expand=True),
            remove if app.own else None,
            spacing=0,
        )
        return parts.card(tile, padding=0, col={"xs": 12, "lg": 6})

    def _remove(self, app: App) -> None:
        show_form(
            self.window,
            t(f"Remove {app.name}?", f"移除{app.name}？"),
            parts.muted(t("You can add it again by its address:", "之后可以用这个网址重新添加："), 14),
            parts.well(app.url),
            verb=t("Remove", "移除"),
            action=lambda: self.shell.catalogue.remove(app),
            kind="danger",
        )


def add_app(context: Context) -> None:
    def add() -> None:
        context.shell.tabs.open(context.shell.tabs.add_app(address.value, name.value))
        context.go("tabs")

    address = address_field(t("Web address", "网址"), hint="trips.example.com")
    name = parts.field(t("Name (optional)", "名称（可选）"))
    show_form(
        context.window, t("Add an app", "添加应用"), address, name, verb=t("Add and open", "添加并打开"), action=add
    )
