"""The library: a chip for each source, and a dialog with its tools."""

from functools import partial

import flet as ft

from mobile_shell.chat.library import Tool
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import Remote, Source
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t

_PAGE = 50


def source_status(source: Source) -> tuple[str, ft.ColorValue]:
    if not source.choices.on:
        return t("Off", "已关闭"), ft.Colors.OUTLINE
    return {
        "connecting": (t("Connecting", "连接中"), theme.CAUTION),
        "online": (t("Online", "在线"), theme.GOOD),
        "offline": (t("Offline", "离线"), theme.BAD),
    }[source.status]


@component
def SourceChip(window: Window, chat: Chat, source: Source, *, key: str) -> ft.Control:
    """A source's name and status. It opens the source's tools."""
    name, (word, color) = chat.use_model(lambda: (source.name, source_status(source)))
    dot = ft.Container(width=8, height=8, bgcolor=color, border_radius=4)
    # Colour alone would not tell everyone.
    text = name if color == theme.GOOD else f"{name} · {word}"
    body = ft.Container(
        widgets.row(dot, widgets.line(text, 13, semantics_label=f"{name}: {word}"), spacing=7, tight=True),
        height=32,
        padding=ft.Padding(11, 0, 13, 0),
        border=ft.Border.all(1, theme.LINE),
        border_radius=16,
    )
    return widgets.pressable(body, lambda: _show_source(window, chat, source), theme.CARD, radius=16, height=32)


@opens_dialog
def _show_source(window: Window, dialog: Dialog, chat: Chat, source: Source) -> Sheet:
    """A source's status and tools."""
    library = chat.host.library
    limit, set_limit = ft.use_state(_PAGE)
    on, status, problem, _ = chat.use_model(
        lambda: (source.choices.on, source_status(source), source.problem, source.tools)
    )

    def refresh() -> None:
        if source.choices.on:
            source.refresh()

    async def remove() -> None:
        dialog.close()
        if isinstance(source, Remote):
            await library.remove(source)

    ft.on_mounted(refresh)
    where = source.host if isinstance(source, Remote) else t("The apps in this shell", "本机中的应用")
    toggle = widgets.switch(source.name, on, partial(library.switch, source))
    tools = [tool for tool in library.tools().values() if tool.source is source] if on else []
    rows = [_ToolRow(window, chat, tool, dialog, key=tool.name) for tool in tools[:limit]]
    content = widgets.column(
        widgets.row(widgets.pill(*status), widgets.line(where, 13, color=theme.MUTED, expand=True), toggle),
        widgets.notice(problem, color=theme.BAD) if problem and on else None,
        widgets.muted(t("It has no tools now.", "目前没有工具。"))
        if on and source.status == "online" and not tools
        else None,
        widgets.listing(rows) if rows else None,
        widgets.button(t("Show more", "显示更多"), lambda: set_limit(limit + _PAGE), "plain")
        if len(tools) > limit
        else None,
    )
    buttons = (
        widgets.button(t("Remove", "移除"), remove, "danger") if isinstance(source, Remote) else None,
        widgets.button(t("Refresh", "刷新"), refresh, "plain"),
    )
    return Sheet(source.name, content, buttons)


@component
def _ToolRow(window: Window, chat: Chat, tool: Tool, dialog: Dialog, *, key: str) -> ft.Control:
    """A tool, to run by hand or to switch off."""
    host, library = chat.host, chat.host.library
    on, always, busy = chat.use_model(lambda: (tool.on, tool.definition.name in tool.source.choices.always, host.busy))

    def run() -> None:
        dialog.close()
        host.run_by_hand(tool)

    about, tab = " ".join((tool.definition.description or "").split()), f" · {tool.tab}" if tool.tab else ""
    label = t("Always allowed. Ask again", "总是允许，改为询问")
    words = widgets.column(
        widgets.body(tool.title + tab, 14, weight=widgets.STRONG),
        widgets.muted(clip(about, 300), 12, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS) if about else None,
        widgets.row(widgets.button(label, lambda: library.always(tool, None), "plain", height=30)) if always else None,
        spacing=2,
        expand=True,
    )
    name = t(f"Run {tool.title}", f"运行 {tool.title}")
    play = widgets.icon_button(ft.Icons.PLAY_ARROW_ROUNDED, name, run, disabled=busy, icon_size=24)
    toggle = widgets.switch(tool.title, on, partial(library.switch, tool))
    return ft.Container(widgets.row(words, play, toggle, spacing=0), padding=ft.Padding(14, 8, 4, 8))
