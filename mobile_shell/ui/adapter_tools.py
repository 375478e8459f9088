"""Draws adapters' tools, each with what it would request."""

import flet as ft

from mobile_shell.model.config_changes import AdapterTool, ToolChange
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t

_PAGE = 20
_PIECE = 1500
"""Flutter lays a text out all at once, and an adapter's step can be very long."""


@component
def ToolList(window: Window, tools: list[AdapterTool] | list[ToolChange], marked: bool = False) -> ft.Control:
    """Changes show their requests at once, since the user is about to agree to them. `marked` says which are new."""
    limit, set_limit = ft.use_state(_PAGE)
    rows = [
        _Changed(window, each, marked, key=each.tool.summary.name)
        if isinstance(each, ToolChange)
        else _Folded(window, each, key=each.summary.name)
        for each in tools[:limit]
    ]
    more = len(tools) - limit
    label = t(f"Show more ({more} left)", f"显示更多（还有 {more} 个）")
    button = widgets.button(label, lambda: set_limit(limit + _PAGE), "plain", key="more") if more > 0 else None
    return widgets.listing([*rows, button])


@component
def _Folded(window: Window, tool: AdapterTool, *, key: str) -> ft.Control:
    shown, set_shown = ft.use_state(False)
    arrow = ft.Icon(ft.Icons.EXPAND_LESS_ROUNDED if shown else ft.Icons.EXPAND_MORE_ROUNDED, theme.MUTED, size=20)
    head = ft.Container(_head(tool, labels.tool_kind(tool.summary.only_reads), arrow), padding=12)
    return widgets.column(
        widgets.pressable(head, lambda: set_shown(not shown), radius=0),
        ft.Container(_requests(window, tool), padding=ft.Padding(12, 0, 12, 12)) if shown else None,
        spacing=0,
    )


@component
def _Changed(window: Window, change: ToolChange, marked: bool, *, key: str) -> ft.Control:
    tool, steps = change.tool, change.tool.summary.steps
    if change.kind == "removed":
        return ft.Container(_head(tool, widgets.pill(t("Removed", "已移除"))), padding=12)
    mark = widgets.pill(t("New", "新增") if change.kind == "new" else t("Updated", "已更新"), theme.ACCENT)
    before: ft.Control | None = None
    if change.kind == "changed" and list(change.steps_before) == steps:
        before = widgets.muted(
            t(
                "Its requests read as before. Its description, its arguments, or how it finds values has changed.",
                "请求与之前相同，改动的是说明、参数或取值方式。",
            )
        )
    elif change.kind == "changed":
        earlier = _Long(window, _numbered(list(change.steps_before)), theme.MUTED)
        before = widgets.column(widgets.muted(t("Until now", "此前"), 12), earlier, spacing=2)
    head = _head(tool, mark if marked else None, labels.tool_kind(tool.summary.only_reads))
    return ft.Container(widgets.column(head, _requests(window, tool), before, spacing=6), padding=12)


def _head(tool: AdapterTool, *after: ft.Control | None) -> ft.Control:
    return widgets.row(widgets.body(tool.title, 14, weight=widgets.STRONG, expand=True), *after, spacing=6)


def _requests(window: Window, tool: AdapterTool) -> ft.Control:
    summary = tool.summary
    given = t(", ", "、").join(map(local, summary.arguments))
    steps = ft.Container(
        _Long(window, _numbered([*summary.steps]), theme.INK), padding=10, bgcolor=theme.WELL, border_radius=10
    )
    return widgets.column(
        widgets.muted(summary.description, max_lines=4, overflow=ft.TextOverflow.ELLIPSIS),
        steps,
        widgets.muted(t("The agent gives: ", "智能体提供：") + given[:_PIECE], 12) if given else None,
        spacing=6,
    )


def _numbered(steps: list[str]) -> str:
    return "\n".join(f"{number}. {local(step)}" for number, step in enumerate(steps, 1))


@component
def _Long(window: Window, text: str, color: ft.ColorValue) -> ft.Control:
    limit, set_limit = ft.use_state(_PIECE)
    whole = len(text) <= limit
    more = widgets.button(t("Read more", "展开"), lambda: set_limit(limit * 4), "plain", height=28)
    words = widgets.body(text if whole else f"{text[:limit]}…", 13, color=color)
    return widgets.column(words, None if whole else widgets.row(more), spacing=0)
