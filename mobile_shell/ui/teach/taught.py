"""An app's taught tools: their list, and changing, exporting or deleting one."""

from functools import partial

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.company_policy import no_teaching
from mobile_shell.model.naming import tool_title
from mobile_shell.teach.editing import Edits, edited, tool_of
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.policy import use_policy
from mobile_shell.ui.teach.start import ICON, meaning, teach
from mobile_shell.ui.teach.tool_form import Arguments, Steps, ToolWords
from mobile_shell.ui.teach.trying import offer_trial
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t
from pagewire.adapters import Adapter, dump, only_reads


@component
def TaughtList(window: Window, app: App) -> ft.Control:
    """For the dialog of an app's tools."""
    tools = window.shell.teacher.tools
    taught, shadowed = window.use_model(lambda: (tools.of(app), tools.shadowed(app)))

    policy = use_policy(window)

    async def start() -> None:
        for each in window.dialogs:
            each.close()
        with window.reporting():
            tab = window.shown_tab
            tab = tab if tab and tab.app.is_same(app) else window.shell.tabs.open(app)
            window.go("tabs")
            await tab.settled()
            await teach(window, tab)

    def row(name: str, adapter: Adapter) -> ft.Control:
        _, tool = tool_of(adapter)
        unused = t("Not in use: another tool has its name. Rename it.", "未启用：与其他工具重名，请重命名。")
        words = widgets.column(
            widgets.line(tool_title(name, tool), 14, weight=widgets.STRONG),
            widgets.body(unused, 12, color=theme.CAUTION) if name in shadowed and policy.teaching else None,
            None if policy.teaching else widgets.body(t("Not in use", "未启用"), 12, color=theme.CAUTION),
            spacing=0,
            expand=True,
        )
        pencil = ft.Icon(ft.Icons.EDIT_OUTLINED, theme.MUTED, size=18)
        face = ft.Container(widgets.row(words, labels.tool_kind(only_reads(tool)), pencil, spacing=8), padding=12)
        return widgets.pressable(face, partial(_edit, window, app, adapter), radius=0, key=name)

    head = widgets.row(
        widgets.column(
            widgets.body(t("Taught by you", "你教的工具"), 14, weight=widgets.STRONG),
            widgets.muted(meaning() if policy.teaching else local(no_teaching(policy)), 12),
            spacing=0,
            expand=True,
        ),
        widgets.button(t("Teach a task", "教一项任务"), start, icon=ICON, height=38) if policy.teaching else None,
        spacing=8,
    )
    return widgets.column(head, widgets.listing(map(row, taught, taught.values())) if taught else None, spacing=8)


@opens_dialog
def _edit(window: Window, dialog: Dialog, app: App, adapter: Adapter) -> Sheet:
    name, tool = tool_of(adapter)
    edits, picker = ft.use_memo(Edits, []), ft.use_memo(ft.FilePicker, [])
    problem, set_problem = ft.use_state("")

    async def attempt(action: str) -> None:
        try:
            now = edited(adapter, edits)
            set_problem("")
            if action == "save":
                window.shell.teacher.tools.save(app, now, replacing=name)
                dialog.close()
            elif action == "try":
                await offer_trial(window, app, now, {})
            else:
                await picker.save_file(file_name=f"{app.id}-{tool_of(now)[0]}.json", src_bytes=dump(now))
        except ValueError as mistake:
            set_problem(local(mistake))
        except (RuntimeError, TimeoutError):
            set_problem(t("The file could not be saved.", "无法保存文件。"))

    about = t(
        "To change its steps, teach it again. After any change, an agent that you allowed it “always” asks you again.",
        "要更改步骤，请重新教一遍。做出任何修改后，曾获“始终允许”的智能体会再次询问你。",
    )
    delete = partial(_delete, window, app, name, tool_title(name, tool), dialog)
    content = widgets.column(
        ToolWords(window, adapter, edits),
        Arguments(window, adapter, edits, (), None),
        Steps(window, adapter),
        widgets.muted(about, 12),
        widgets.row(
            widgets.button(
                t("Export", "导出"), partial(attempt, "export"), "plain", ft.Icons.DOWNLOAD_ROUNDED, height=38
            ),
            widgets.button(t("Delete", "删除"), delete, "plain", ft.Icons.DELETE_OUTLINE_ROUNDED, height=38),
            spacing=4,
        ),
        spacing=14,
    )
    actions = [
        widgets.button(t("Cancel", "取消"), dialog.close, "plain"),
        widgets.button(t("Try it", "试一试"), partial(attempt, "try")),
        widgets.button(t("Save", "保存"), partial(attempt, "save"), "main"),
    ]
    return Sheet(tool_title(name, tool), content, actions if use_policy(window).teaching else actions[:1], problem)


@opens_dialog
def _delete(window: Window, dialog: Dialog, app: App, name: str, title: str, editor: Dialog) -> Sheet:
    def delete() -> None:
        window.shell.teacher.tools.delete(app, name)
        editor.close()

    about = t(
        "Agents lose it at once. Export it first if you may want it again.",
        "智能体将立即无法使用。如果以后还需要，请先导出。",
    )
    question, verb = t(f"Delete “{title}”?", f"删除“{title}”？"), t("Delete", "删除")
    return use_form(window, dialog, question, widgets.muted(about, 14), verb=verb, action=delete, kind="danger")
