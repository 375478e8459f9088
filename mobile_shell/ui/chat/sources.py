"""The library: a chip for each source, and a dialog with its tools."""

from collections.abc import Callable

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.chat.library import Tool
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import Remote, Source
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import t

_PAGE = 50


def standing(source: Source) -> tuple[str, ft.ColorValue]:
    if not source.choices.on:
        return t("Off", "已关闭"), ft.Colors.OUTLINE
    return {
        "connecting": (t("Connecting", "连接中"), theme.CAUTION),
        "online": (t("Online", "在线"), theme.GOOD),
        "offline": (t("Offline", "离线"), theme.BAD),
    }[source.status]


def source_chip(window: Window, host: Host, source: Source) -> ft.Control:
    word, color = standing(source)
    dot = ft.Container(width=8, height=8, bgcolor=color, border_radius=4)
    # Colour alone would not tell everyone.
    text = source.name if color == theme.GOOD else f"{source.name} · {word}"
    body = ft.Container(
        parts.row(dot, parts.line(text, 13, semantics_label=f"{source.name}: {word}"), spacing=7, tight=True),
        height=32,
        padding=ft.Padding(11, 0, 13, 0),
        border=ft.Border.all(1, theme.LINE),
        border_radius=16,
    )
    return parts.pressable(body, lambda: SourceDialog(window, host, source).show(), theme.CARD, radius=16, height=32)


class SourceDialog:
    def __init__(self, window: Window, host: Host, source: Source) -> None:
        self._window, self._host, self._source = window, host, source
        self._body = ft.Container()
        self._shown = _PAGE
        self._drawn: object = None
        self._unsubscribe: Callable[[], None] = lambda: None
        buttons = [parts.button(t("Refresh", "刷新"), self._reload, "plain")]
        if isinstance(source, Remote):
            buttons.insert(0, parts.button(t("Remove", "移除"), self._remove, "danger"))
        self._dialog = Dialog(source.name, self._body, buttons, on_dismiss=self._close)

    def show(self) -> None:
        self._draw()
        self._window.show_dialog(self._dialog)
        self._unsubscribe = self._host.changed.subscribe(self._refresh)
        self._reload()

    def _reload(self) -> None:
        if self._source.choices.on:
            self._source.refresh()

    def _close(self) -> None:
        self._unsubscribe()
        self._window.close_dialog(self._dialog)

    async def _remove(self) -> None:
        self._close()
        if isinstance(self._source, Remote):
            await self._host.library.remove(self._source)

    def _refresh(self) -> None:
        if self._draw():
            self._body.update()

    def _more(self) -> None:
        self._shown += _PAGE
        self._refresh()

    def _draw(self) -> bool:
        source, library = self._source, self._host.library
        looks = (standing(source), source.problem, source.tools, [*source.choices.always], self._host.busy, self._shown)
        if looks == self._drawn:
            return False
        self._drawn = looks
        where = source.host if isinstance(source, Remote) else t("The apps in this shell", "本机中的应用")
        toggle = bits.switch(source.name, source.choices.on, lambda event: library.switch(source, event.control.value))
        top = parts.row(parts.pill(*standing(source)), parts.line(where, 13, color=theme.MUTED, expand=True), toggle)
        tools = [tool for tool in library.tools().values() if tool.source is source] if source.choices.on else []
        none = source.choices.on and source.status == "online" and not tools
        self._body.content = parts.column(
            top,
            parts.notice(source.problem, color=theme.BAD) if source.problem and source.choices.on else None,
            parts.muted(t("It has no tools now.", "目前没有工具。")) if none else None,
            parts.listing([self._tool(tool) for tool in tools[: self._shown]]) if tools else None,
            parts.button(t("Show more", "显示更多"), self._more, "plain") if len(tools) > self._shown else None,
        )
        return True

    def _tool(self, tool: Tool) -> ft.Control:
        def run() -> None:
            self._close()
            self._host.run_by_hand(tool)

        library, about = self._host.library, " ".join((tool.definition.description or "").split())
        tab = f" · {tool.tab}" if tool.tab else ""
        ask_again = parts.button(
            t("Always allowed. Ask again", "总是允许，改为询问"), lambda: library.always(tool, None), "plain", height=30
        )
        words = parts.column(
            parts.body(tool.title + tab, 14, weight=bits.STRONG),
            parts.muted(clip(about, 300), 12, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS) if about else None,
            parts.row(ask_again) if tool.definition.name in tool.source.choices.always else None,
            spacing=2,
            expand=True,
        )
        name = t(f"Run {tool.title}", f"运行 {tool.title}")
        play = parts.icon_button(ft.Icons.PLAY_ARROW_ROUNDED, name, run, disabled=self._host.busy, icon_size=24)
        toggle = bits.switch(tool.title, tool.on, lambda event: library.switch(tool, event.control.value))
        return ft.Container(parts.row(words, play, toggle, spacing=0), padding=ft.Padding(14, 8, 4, 8))
