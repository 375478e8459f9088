"""Draws a call's arguments, for approvals and for chat's cards."""

import re
import unicodedata

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.argument_lines import Json, Line, lines, parts, preview_lines
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.components import component
from mobile_shell.visible import composed, legible, pieces, spell
from mobile_shell.words import t
from pagewire.backend import Preview

_INDENT = 12
_LABEL_WIDTH = 104
_MARKED = ft.TextStyle(color=ft.Colors.ON_TERTIARY_CONTAINER, bgcolor=ft.Colors.with_opacity(0.28, theme.CAUTION))
# What is no text looks different from text that spells the same.
_LITERAL = ft.TextStyle(color=theme.ACCENT)
_ASIDE = ft.TextStyle(color=theme.MUTED)


@component
def Arguments(window: BaseWindow, values: Json, schema: Json | None = None, unlisted: Json | None = None) -> ft.Control:
    """All that a call sends, under the labels of its input `schema`. `unlisted` is what a form sends besides."""
    return _use_parts(parts(lines(values, schema, unlisted)))


@component
def FormPreview(window: BaseWindow, preview: Preview, arguments: ft.Control, folded: bool) -> ft.Control:
    """The form that a call would send, above its `arguments`. Those are `folded` if it is all that is sent."""
    shown, set_shown = ft.use_state(not folded)
    show = widgets.button(
        t("Show what the agent wrote", "查看智能体的原始请求"), lambda: set_shown(True), "plain", height=28
    )
    return widgets.column(
        _use_parts(parts(preview_lines(preview))),
        arguments if shown else widgets.row(show),
        spacing=8,
    )


def _use_parts(whole: list[list[Line]]) -> ft.Control:
    wanted, set_index = ft.use_state(0)
    index = min(wanted, len(whole) - 1)
    if not whole[index]:
        return widgets.muted(t("No details are sent.", "不附带任何内容。"))

    def turn(icon: ft.IconData, label: str, to: int) -> ft.Control:
        return widgets.icon_button(icon, label, lambda: set_index(to), disabled=not 0 <= to < len(whole))

    pager = None
    if len(whole) > 1:
        where = t(f"Part {index + 1} of {len(whole)}", f"第 {index + 1} 段，共 {len(whole)} 段")
        pager = widgets.row(
            widgets.body(where, 14, color=theme.CAUTION, expand=True),
            turn(ft.Icons.CHEVRON_LEFT, t("Previous part", "上一段"), index - 1),
            turn(ft.Icons.CHEVRON_RIGHT, t("Next part", "下一段"), index + 1),
        )
    rows = widgets.column(*map(_row, whole[index]), spacing=8)
    marked = any(odd for line in whole[index] for _, odd in pieces(line.value, line.start, line.end))
    legend = t("What is marked is a hidden or look-alike character.", "高亮处表示不可见或易混淆的字符。")
    # Whoever has read to the end of a part no longer sees the pager.
    more = t(f"More is sent: see part {index + 2}.", f"还有更多内容，请查看第 {index + 2} 段。")
    return widgets.column(
        pager,
        ft.Container(rows, padding=12, bgcolor=theme.WELL, border_radius=12),
        widgets.body(more, 13, color=theme.CAUTION, weight=widgets.STRONG) if index + 1 < len(whole) else None,
        widgets.muted(legend, 12) if marked else None,
        spacing=6,
    )


def _row(line: Line) -> ft.Control:
    if line.kind == "heading":
        return ft.Container(widgets.body(line.label, 13, weight=widgets.STRONG), padding=ft.Padding.only(top=6))
    indent = line.depth * _INDENT
    name = _label(line.label) + (t(" (continued)", "（续）") if line.start else "")
    hint = [ft.TextSpan(f"  {_label(line.hint)}", ft.TextStyle(size=11))] if line.hint else None
    label = ft.Text(name, spans=hint, size=13, color=theme.MUTED)
    numbered = re.fullmatch(r"[0-9]{1,3}\.", line.label)
    content: ft.Control
    if line.kind == "field":
        content = ft.Text(name, spans=hint, size=14)
    elif line.kind == "group":
        content = label
    elif numbered or (line.label and not line.hint and len(name) + line.depth * 2 <= 15 and len(line.value) <= 60):
        label.width = 28 if numbered else _LABEL_WIDTH - indent
        content = widgets.row(
            label, ft.Container(_value(line), expand=True), spacing=8, vertical_alignment=widgets.START
        )
    else:
        content = widgets.column(label if line.label else None, _value(line), spacing=1)
    return ft.Container(content, padding=ft.Padding.only(left=indent))


def _label(text: str) -> str:
    return legible(text).replace("\n", spell("\n"))


def _value(line: Line) -> ft.Control:
    names = {" ": t("[space]", "[空格]"), "\n": t("[new line]", "[换行]"), "\t": t("[tab]", "[制表符]")}
    spans = [
        ft.TextSpan("".join(names.get(each) or spell(each) for each in run), _MARKED)
        if odd
        else ft.TextSpan(composed(run.replace("\r", "")), {"literal": _LITERAL, "earlier": _ASIDE}.get(line.kind))
        for run, odd in pieces(line.value, line.start, line.end)
    ]
    if line.choice:
        spans = [ft.TextSpan(_label(line.choice)), ft.TextSpan(" (", _ASIDE), *spans, ft.TextSpan(")", _ASIDE)]
    shown = line.value[line.start : line.end]
    text = ft.Text(spans=spans, size=14, rtl=_runs_leftward(line.choice + shown), text_align=ft.TextAlign.LEFT)
    if "\n" not in shown.strip():
        return text
    # Beside a rule, so that its lines cannot pass for further fields.
    rule = ft.Border.only(left=ft.BorderSide(2, ft.Colors.OUTLINE))
    return ft.Container(text, border=rule, padding=ft.Padding.only(left=8))


def _runs_leftward(text: str) -> bool:
    """By its first letter, as a browser decides it."""
    return next((way for each in text if (way := unicodedata.bidirectional(each)) in ("L", "R", "AL")), "L") != "L"
