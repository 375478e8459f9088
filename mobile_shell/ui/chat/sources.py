"""The library: a chip for each source, and a dialog with its tools."""

from functools import partial

import flet as ft

from mobile_shell.chat.library import Tool
from mobile_shell.chat.remote import Remote
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import Source
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.chat.confirm import confirm, unfinished_work
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.words import local, t

_PAGE = 50


def source_status(source: Source) -> tuple[str, ft.ColorValue]:
    if not source.choices.on:
        return t("Off", "已关闭"), ft.Colors.OUTLINE
    return {
        "connecting": (t("Connecting", "连接中"), theme.CAUTION),
        "online": (t("Online", "在线"), theme.GOOD),
        "offline": (t("Ended", "已结束") if source.has_ended else t("Offline", "离线"), theme.BAD),
    }[source.status]


@component
def SourceChips(window: BaseWindow, chat: Chat) -> ft.Control:
    """They wrap, since a mouse cannot scroll a row. Those that would crowd the conversation out are one tap away."""
    listed, room = chat.use_model(lambda: (chat.host.library.sources, 12 if window.chat_wide else 3))
    shown = listed if len(listed) <= room else listed[: room - 1]
    left = len(listed) - len(shown)
    more = _chip(lambda: _show_all(window, chat), widgets.line(t(f"{left} more", f"另外 {left} 个"), 13))
    return _chips(window, chat, shown, more if left else None)


@opens_dialog
def _show_all(window: BaseWindow, dialog: Dialog, chat: Chat) -> Sheet:
    listed = chat.use_model(lambda: chat.host.library.sources)
    return Sheet(t("All sources", "全部来源"), _chips(window, chat, listed))


def _chips(window: BaseWindow, chat: Chat, sources: list[Source], last: ft.Control | None = None) -> ft.Control:
    chips = [_SourceChip(window, chat, source, key=str(id(source))) for source in sources]
    return widgets.row(*chips, last, spacing=6, run_spacing=6, wrap=True)


@component
def _SourceChip(window: BaseWindow, chat: Chat, source: Source, *, key: str) -> ft.Control:
    """A source's name and status. It opens the source's tools."""
    name, (word, color) = chat.use_model(lambda: (source.name, source_status(source)))
    dot = ft.Container(width=8, height=8, bgcolor=color, border_radius=4)
    # Colour alone would not tell everyone.
    text = name if color == theme.GOOD else f"{name} · {word}"
    words = widgets.line(text, 13, semantics_label=f"{name}: {word}", expand=True, expand_loose=True)
    return _chip(lambda: _show_source(window, chat, source), dot, words)


def _chip(on_click: widgets.Action, *content: ft.Control) -> ft.Control:
    body = ft.Container(
        widgets.row(*content, spacing=7, tight=True),
        height=32,
        padding=ft.Padding(11, 0, 13, 0),
        border=ft.Border.all(1, theme.LINE),
        border_radius=16,
    )
    return widgets.pressable(body, on_click, theme.CARD, radius=16, height=32)


@opens_dialog
def _show_source(window: BaseWindow, dialog: Dialog, chat: Chat, source: Source) -> Sheet:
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

    def ask_to_remove() -> None:
        title = t(f"Remove {source.name}?", f"移除 {source.name}？")
        text = t("To use it again, you need its code or address.", "若要再次使用，需要重新提供它的配对码或地址。")
        confirm(window, title, f"{text} {unfinished_work(chat.host)}".strip(), t("Remove", "移除"), remove)

    ft.on_mounted(refresh)
    where = source.host if isinstance(source, Remote) else t("The apps in this shell", "本机中的应用")
    toggle = widgets.switch(source.name, on, partial(library.switch, source))
    tools = [tool for tool in library.tools().values() if tool.source is source] if on else []
    rows = [_ToolRow(window, chat, tool, key=tool.name) for tool in tools[:limit]]
    content = widgets.column(
        widgets.row(widgets.pill(*status), widgets.line(where, 13, color=theme.MUTED, expand=True), toggle),
        widgets.notice(local(problem), color=theme.BAD) if problem and on else None,
        widgets.muted(t("It has no tools now.", "目前没有工具。"))
        if on and source.status == "online" and not tools
        else None,
        widgets.listing(rows) if rows else None,
        widgets.button(t("Show more", "显示更多"), lambda: set_limit(limit + _PAGE), "plain")
        if len(tools) > limit
        else None,
    )
    removable = isinstance(source, Remote) and len(library.sources) > 1
    buttons = (
        widgets.button(t("Remove", "移除"), ask_to_remove, "danger") if removable else None,
        widgets.button(t("Refresh", "刷新"), refresh, "plain"),
    )
    return Sheet(source.name, content, buttons)


@component
def _ToolRow(window: BaseWindow, chat: Chat, tool: Tool, *, key: str) -> ft.Control:
    """A tool, to run by hand or to switch off."""
    host, library = chat.host, chat.host.library
    on, always, busy = chat.use_model(lambda: (tool.on, tool.definition.name in tool.source.choices.always, host.busy))

    def run() -> None:
        # The list of all sources may lie under this dialog.
        for each in window.dialogs:
            each.close()
        host.run_by_hand(tool)

    about, app = " ".join((tool.definition.description or "").split()), host.names.app_of(tool)
    label = t("Always allowed. Ask again", "总是允许，改为询问")
    words = widgets.column(
        widgets.body(tool.title if app == tool.source.name else f"{app} · {tool.title}", 14, weight=widgets.STRONG),
        widgets.muted(clip(about, 300), 12, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS) if about else None,
        widgets.row(widgets.button(label, lambda: library.always(tool, None), "plain", height=30)) if always else None,
        spacing=2,
        expand=True,
    )
    name = t(f"Run {tool.title}", f"运行 {tool.title}")
    play = widgets.icon_button(ft.Icons.PLAY_ARROW_ROUNDED, name, run, disabled=busy, icon_size=24)
    toggle = widgets.switch(tool.title, on, partial(library.switch, tool))
    return ft.Container(widgets.row(words, play, toggle, spacing=0), padding=ft.Padding(14, 8, 4, 8))
