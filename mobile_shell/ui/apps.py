"""The company's apps, and the user's own."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.naming import MAX_NAME
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.app_tools import app_tools
from mobile_shell.ui.components import component, use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import address_field, use_form
from mobile_shell.ui.page_tools import PageToolsSwitch
from mobile_shell.ui.relay_problem import RelayProblem
from mobile_shell.ui.setup_review import UpdateNotice
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t


@component
def AppsScreen(window: Window) -> ft.Control:
    """A tile for each app, with the status of its first tab."""

    def select() -> list[tuple[App, labels.Status | None]]:
        tabs = {tab.app.key: tab for tab in reversed(window.shell.tabs)}
        return [
            (app, labels.tab_status(tabs[app.key]) if app.key in tabs else None) for app in window.shell.catalogue.apps
        ]

    tiles = [_Tile(window, app, status, key=app.id) for app, status in window.use_model(select)]
    content: ft.Control = ft.ResponsiveRow(tiles, spacing=12, run_spacing=12)
    if not tiles:
        content = widgets.empty(
            ft.Icons.GRID_VIEW_ROUNDED,
            t("No apps yet", "还没有应用"),
            t(
                "Add a web app by its address, or bring in your company's list under Settings.",
                "输入网址添加网页应用，或在“设置”中导入公司的应用列表。",
            ),
        )
    return widgets.screen(
        t("Apps", "应用"),
        t("Sign in once. Your agent works as you.", "登录一次，智能体就能以你的身份使用它们。"),
        widgets.button(t("Add app", "添加应用"), lambda: add_app(window), icon=ft.Icons.ADD_ROUNDED, height=40),
        RelayProblem(window),
        UpdateNotice(window, True),
        content,
        wide=window.wide,
    )


@component
def _Tile(window: Window, app: App, status: labels.Status | None, *, key: str) -> ft.Control:
    """Opens its app, and has its switch for page tools. Any can be renamed, and the user's own removed."""

    def show() -> None:
        with window.reporting():
            window.shell.tabs.open(app)
            window.go("tabs")

    name = widgets.line(app.name, 16, weight=widgets.STRONG, expand=True, expand_loose=True)
    about = widgets.muted(app.description or app.host, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS)
    words = widgets.column(
        widgets.row(name, widgets.pill(*status) if status else None, spacing=8),
        about,
        spacing=2,
        expand=True,
    )
    face = ft.Container(
        widgets.row(labels.AppIcon(window, app, 48), words, spacing=14), padding=ft.Padding(16, 0, 12, 0)
    )
    label = t(f"Remove {app.name}", f"移除{app.name}")
    remove = widgets.icon_button(ft.Icons.DELETE_OUTLINE_ROUNDED, label, lambda: _remove(window, app))
    rename = widgets.icon_button(
        ft.Icons.EDIT_OUTLINED, t(f"Rename {app.name}", f"重命名{app.name}"), lambda: _rename(window, app), icon_size=18
    )
    tile = widgets.row(
        widgets.pressable(face, show, radius=theme.RADIUS, height=88, expand=True),
        widgets.column(rename, remove if app.own else None, spacing=0, width=44, margin=ft.Margin.only(right=4)),
        spacing=0,
    )
    tools = widgets.button(
        t("Tools", "工具"),
        lambda: app_tools(window, app),
        "plain",
        spoken=t(f"Tools in {app.name}", f"{app.name}的工具"),
    )
    foot = widgets.row(ft.Container(PageToolsSwitch(window, app), expand=True), tools, spacing=0)
    return widgets.card(
        tile,
        ft.Divider(),
        ft.Container(foot, padding=ft.Padding(16, 8, 4, 10)),
        padding=0,
        spacing=0,
        col={"xs": 12, "lg": 6},
    )


@opens_dialog
def _rename(window: Window, dialog: Dialog, app: App) -> Sheet:
    name = use_draft(app.name)
    about = t(
        "Leave it empty for the app's own name. Shares go on working.", "留空则恢复应用原来的名称。已有的共享不受影响。"
    )
    return use_form(
        window,
        dialog,
        t(f"Rename {app.name}", f"重命名{app.name}"),
        name.bind(widgets.field(t("Name", "名称"), autofocus=True, max_length=MAX_NAME, counter="")),
        widgets.muted(about),
        verb=t("Save", "保存"),
        action=lambda: window.shell.catalogue.rename(app, name.text),
    )


@opens_dialog
def _remove(window: Window, dialog: Dialog, app: App) -> Sheet:
    loss = t(
        "The tools that you added or taught are deleted with it. To keep them, export them under Tools first.",
        "你添加或教会的工具会一并删除。如需保留，请先在“工具”中导出。",
    )
    return use_form(
        window,
        dialog,
        t(f"Remove {app.name}?", f"移除{app.name}？"),
        widgets.notice(loss, color=theme.BAD) if window.shell.catalogue.tools.own_adapters(app) else None,
        widgets.muted(t("You can add it again by its address:", "之后可以用这个网址重新添加："), 14),
        widgets.text_box(app.url),
        verb=t("Remove", "移除"),
        action=lambda: window.shell.catalogue.remove(app),
        kind="danger",
    )


@opens_dialog
def add_app(window: Window, dialog: Dialog) -> Sheet:
    address, name = use_draft(), use_draft()

    def add() -> None:
        window.shell.tabs.open(window.shell.tabs.add_app(address.text, name.text))
        window.go("tabs")

    return use_form(
        window,
        dialog,
        t("Add an app", "添加应用"),
        address.bind(address_field(t("Web address", "网址"), hint="trips.example.com")),
        name.bind(widgets.field(t("Name (optional)", "名称（可选）"))),
        verb=t("Add and open", "添加并打开"),
        action=add,
    )
