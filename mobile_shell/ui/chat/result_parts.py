"""A tool's result: words as words, pictures as pictures, rows as a table."""

import base64

import flet as ft

from mobile_shell.chat.entries import Facts, LinkPart, Part, Picture, Table, TextPart
from mobile_shell.chat.forms import label
from mobile_shell.chat.results import clip
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat.layout import facts, sideways
from mobile_shell.ui.chat.links import offer_link
from mobile_shell.words import local, t

_FEW_ROWS = 5


def draw_part(window: BaseWindow, part: Part, *, whole: bool) -> ft.Control:
    match part:
        case Picture():
            return picture(part)
        case Table():
            return _table(part, whole)
        case LinkPart():
            url = part.url
            link = widgets.button(clip(part.name, 32), lambda: offer_link(window, url), "plain", ft.Icons.LINK_ROUNDED)
            return widgets.row(link)
        case Facts() if whole:
            return facts((label(name), local(value)) for name, value in part.pairs)
        case Facts():
            return widgets.line(
                clip(", ".join(f"{label(name)}: {local(value)}" for name, value in part.pairs), 200), 13
            )
        case TextPart():
            text = local(part.text).replace("\r\n", "\n").expandtabs(4)
            if whole:
                return ft.SelectionArea(widgets.body(text, 13))
            return widgets.body(clip(text, 600), 13, max_lines=4, overflow=ft.TextOverflow.ELLIPSIS)


def picture(part: Picture) -> ft.Control:
    # As bytes, which Flet cannot mistake for an address.
    image = ft.Image(base64.b64decode(part.data), fit=ft.BoxFit.SCALE_DOWN, semantics_label=t("Picture", "图片"))
    image.border_radius = 10
    return ft.Container(image, alignment=ft.Alignment.CENTER_LEFT)


def _table(table: Table, whole: bool) -> ft.Control:
    rows = table.rows if whole else table.rows[:_FEW_ROWS]
    grid = ft.DataTable(
        columns=[ft.DataColumn(label=widgets.muted(label(name), 12)) for name in table.columns],
        rows=[
            ft.DataRow([ft.DataCell(widgets.line(cell if whole else clip(cell, 40), 13)) for cell in map(local, row)])
            for row in rows
        ],
        heading_row_height=28,
        data_row_min_height=32,
        data_row_max_height=32,
        column_spacing=18,
        horizontal_margin=0,
        horizontal_lines=ft.BorderSide(1, theme.LINE),
    )
    count = t(f"The first {len(rows)} of {table.total:,} rows", f"共 {table.total:,} 行，显示前 {len(rows)} 行")
    return widgets.column(
        sideways(grid),
        widgets.muted(count, 12) if len(rows) < table.total else None,
        spacing=4,
    )
