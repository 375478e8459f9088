"""The dialog of an app's tools: page tools, its adapters, and adding one."""

import asyncio
from functools import partial

import flet as ft

from mobile_shell.model.adapter import Adapter, shipped_names
from mobile_shell.model.apps import App
from mobile_shell.model.config_changes import access_of, tool_changes, tools_of
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.errors import because
from mobile_shell.model.readiness import engine_problem
from mobile_shell.teach.tools import PREFIX as TAUGHT
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.adapter_tools import ToolList
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.page_problems import explain
from mobile_shell.ui.page_tools import PageToolsSwitch, limits, share_ticks
from mobile_shell.ui.policy import use_policy
from mobile_shell.ui.teach.taught import TaughtList
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t


@opens_dialog
def app_tools(window: Window, dialog: Dialog, app: App) -> Sheet:
    shell = window.shell
    listed, own = window.use_model(lambda: (shell.catalogue.listed(app), shell.catalogue.tools.own_adapters(app)))
    app, may_add = listed or app, use_policy(window).teaching

    def first_problem() -> Diagnosis | None:
        pages = (tab.document for tab in shell.tabs if tab.app.is_same(app) and tab.document)
        return next(filter(None, map(engine_problem, pages)), None)

    problem = window.use_model(first_problem)
    company = [_AdapterView(window, app, one, None, key=f"company {n}") for n, one in enumerate(app.adapters)]
    mine = [
        _AdapterView(window, app, one, name, key=f"own {name}")
        for name, one in own.items()
        if not name.startswith(TAUGHT)
    ]
    about = t(
        "An adapter gives an app named tools, such as “Create issue”, that take an agent one step each.",
        "适配器为应用提供有名称的工具（如“创建工单”），智能体一步即可完成。",
    )
    content = widgets.column(
        widgets.notice(" ".join(explain(problem))) if problem else None,
        _PageTools(window, app),
        TaughtList(window, app),
        None if company or mine or not may_add else widgets.muted(about),
        *company,
        *mine,
        spacing=18,
    )
    add = widgets.button(t("Add an adapter", "添加适配器"), lambda: _choose(window, app), icon=ft.Icons.ADD_ROUNDED)
    return Sheet(t(f"Tools in {app.name}", f"{app.name}的工具"), content, [add] if may_add else [])


@component
def _PageTools(window: Window, app: App) -> ft.Control:
    tools, grants = window.shell.catalogue.tools, window.shell.grants
    on, excluded, shares = window.use_model(lambda: (tools.page_tools(app), tools.excluded(app), grants.reaching(app)))
    folder = window.use_model(lambda: tools.folder_kept_to(app))
    given = window.use_model(lambda: frozenset(one for one in grants.shares if grants.of(one).has_page_tools(app)))
    paths = ", ".join(excluded)
    return widgets.card(
        PageToolsSwitch(window, app),
        widgets.muted(limits(), 12) if on else None,
        widgets.muted(t(f"They keep out of {paths}", f"不会访问 {paths}"), 12) if on and paths else None,
        widgets.muted(t(f"They stay within {folder}", f"仅限于 {folder}"), 12) if on and folder else None,
        share_ticks(shares, given, partial(grants.give_page_tools, app)) if on and shares else None,
        padding=12,
        spacing=8,
    )


@component
def _AdapterView(window: Window, app: App, adapter: Adapter, own_name: str | None, *, key: str) -> ft.Control:
    """One of the set-up's, or with a name one of the user's own."""
    picker = ft.use_memo(ft.FilePicker, [])
    tools = ft.use_memo(lambda: list(tools_of([adapter]).values()), [adapter])
    shadowed = window.use_model(lambda: ", ".join(window.shell.catalogue.tools.shadowed(app, adapter)))
    ruled_out = not use_policy(window).teaching and own_name is not None
    if not adapter.text:
        return widgets.notice(
            t(
                "An adapter has not been fetched yet. Pagewire keeps trying.",
                "有一个适配器尚未获取，Pagewire 会继续尝试。",
            )
        )

    async def export() -> None:
        try:
            await picker.save_file(file_name=f"{app.id}.json", src_bytes=adapter.file())
        except (RuntimeError, TimeoutError):
            window.toast(t("The file could not be saved.", "无法保存文件。"))

    whose = t("From your company", "来自公司") if own_name is None else t("Your own", "你自己的")
    if ruled_out:
        whose, shadowed = t("Your own. Not in use", "你自己的，未启用"), ""
    names = widgets.column(
        widgets.body(adapter.name, 14, weight=widgets.STRONG), widgets.muted(whose, 12), spacing=0, expand=True
    )
    buttons = [
        widgets.icon_button(ft.Icons.DOWNLOAD_ROUNDED, t(f"Export {adapter.name}", f"导出{adapter.name}"), export)
    ]
    if own_name is not None:
        label = t(f"Remove {adapter.name}", f"移除{adapter.name}")
        remove = partial(_remove, window, app, own_name, adapter)
        buttons.append(widgets.icon_button(ft.Icons.DELETE_OUTLINE_ROUNDED, label, remove))
    unused = t(f"Not in use, as an earlier adapter has the name: {shadowed}", f"与前面的适配器重名，未启用：{shadowed}")
    return widgets.column(
        widgets.row(names, *buttons, spacing=0),
        widgets.notice(unused) if shadowed else None,
        ToolList(window, tools) if tools else None,
        _access(adapter),
        spacing=6,
    )


def _access(adapter: Adapter) -> ft.Control | None:
    lines = "\n".join(map(local, access_of([adapter])))
    return widgets.muted(lines, 12) if lines else None


@opens_dialog
def _remove(window: Window, dialog: Dialog, app: App, name: str, adapter: Adapter) -> Sheet:
    about = t(
        "Its tools are deleted from this device. Export it first if you may want them again.",
        "其工具将从本设备删除。如果以后还需要，请先导出。",
    )
    return use_form(
        window,
        dialog,
        t(f"Remove {adapter.name}?", f"移除{adapter.name}？"),
        widgets.muted(about, 14),
        verb=t("Remove", "移除"),
        action=lambda: window.shell.catalogue.tools.remove(app, name),
        kind="danger",
    )


@opens_dialog
def _choose(window: Window, dialog: Dialog, app: App) -> Sheet:
    picker = ft.use_memo(ft.FilePicker, [])
    shipped, set_shipped = ft.use_state(list[Adapter]())
    problem, set_problem = ft.use_state("")

    async def load() -> None:
        # Checking them takes long enough to hold up every share's calls.
        set_shipped(await asyncio.to_thread(lambda: list(map(Adapter.shipped, shipped_names()))))

    ft.use_effect(load, [])

    def offer(adapter: Adapter) -> None:
        dialog.close()
        _confirm(window, app, adapter)

    async def pick() -> None:
        if files := await picker.pick_files(with_data=True):
            try:
                offer(await asyncio.to_thread(Adapter.load, files[0].bytes or b""))
            except ValueError as mistake:
                set_problem(local(because(files[0].name, files[0].name, mistake)))

    def row(adapter: Adapter) -> ft.Control:
        count = len(adapter.tools)
        words = widgets.row(
            widgets.body(adapter.name, 14, expand=True), widgets.muted(t(f"{count} tools", f"{count} 个工具"))
        )
        return widgets.pressable(ft.Container(words, padding=14), partial(offer, adapter), radius=0, key=adapter.name)

    about = t(
        f"If {app.name} is one of these, choose it. Otherwise choose a file that you were given.",
        f"如果{app.name}是以下应用之一，请选择它；否则请选择别人提供给你的文件。",
    )
    content = widgets.column(widgets.muted(about, 14), widgets.listing(map(row, shipped)) if shipped else None)
    file = widgets.button(t("Choose a file", "选择文件"), pick, icon=ft.Icons.UPLOAD_FILE_ROUNDED)
    return Sheet(t("Add an adapter", "添加适配器"), content, [file], problem)


@opens_dialog
def _confirm(window: Window, dialog: Dialog, app: App, adapter: Adapter) -> Sheet:
    """It takes the place of one with its name that the user added before."""
    name = f"added {adapter.name}"
    before = ft.use_memo(lambda: window.shell.catalogue.tools.own_adapters(app).get(name), [])
    changes = ft.use_memo(lambda: tool_changes([adapter], [before] if before else []), [])
    trust = t(
        f"Agents that have {app.name} can then send these requests as you. Add it only if you trust its source.",
        f"之后，可使用{app.name}的智能体就能以你的身份发送这些请求。请只添加来源可信的适配器。",
    )
    same = (
        t("You have this very adapter already.", "你已有完全相同的适配器。")
        if before
        else t("It has no tools.", "其中没有工具。")
    )
    return use_form(
        window,
        dialog,
        t(f"Add {adapter.name} to {app.name}?", f"将{adapter.name}添加到{app.name}？"),
        widgets.notice(trust),
        ToolList(window, changes, bool(before)) if changes else widgets.body(same, 14, color=theme.MUTED),
        _access(adapter),
        verb=t("Replace", "替换") if before else t("Add", "添加"),
        action=lambda: window.shell.add_adapter(app, name, adapter),
    )
