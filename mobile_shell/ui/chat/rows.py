"""The rows of the conversation that are talk: the user's messages, the model's replies, and notices."""

import re
from collections.abc import Callable

import flet as ft

from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import Attachment, Notice, Reply, ToolCall, UserMessage
from mobile_shell.chat.markdown import Block, TableBlock, blocks
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat.layout import progress, sideways
from mobile_shell.ui.chat.links import offer_link
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.words import local, t

_MARKUP = re.compile(r"[*_`~\[\\&<]|://")
_LONG_CELL = 40


def attachment_chip(attachment: Attachment, on_remove: widgets.Handler | None = None) -> ft.Control:
    icon = ft.Icons.AUTO_AWESOME_OUTLINED if attachment.kind == "prompt" else ft.Icons.DESCRIPTION_OUTLINED
    return ft.Chip(
        widgets.line(attachment.name, 13),
        leading=ft.Icon(icon, size=16),
        on_delete=on_remove,
        on_click=lambda: None,
        delete_icon_tooltip=t("Remove", "移除"),
        border_side=ft.BorderSide(1, theme.LINE),
        bgcolor=theme.CARD,
        visual_density=ft.VisualDensity.COMPACT,
        key=str(id(attachment)),
    )


def user_message(message: UserMessage) -> ft.Control:
    bubble = ft.Container(
        ft.SelectionArea(ft.Text(message.text, size=15, color=ft.Colors.ON_PRIMARY_CONTAINER)),
        padding=ft.Padding.symmetric(horizontal=15, vertical=10),
        bgcolor=theme.TINT,
        border_radius=ft.BorderRadius(20, 20, 20, 6),
        margin=ft.Margin(44, 0 if message.attachments else 10, 0, 4),
    )
    chips = [attachment_chip(attachment) for attachment in message.attachments]
    return widgets.column(
        *chips, bubble if message.text else None, spacing=6, horizontal_alignment=ft.CrossAxisAlignment.END
    )


def thinking(wait: int = 0) -> ft.Control:
    busy = t(f"The model is busy. Asking again in {wait} s…", f"模型正忙，{wait} 秒后自动重试…")
    return ft.Container(progress(busy if wait else t("Thinking…", "思考中…")), padding=ft.Padding(4, 6, 0, 6))


def use_reply(window: BaseWindow, chat: Chat, conversation: ChatThread, index: int, reply: Reply) -> ft.Control | None:
    """The model's text as Markdown, or a spinner until it starts."""
    host = chat.host

    def select() -> tuple[str, str, bool, bool, bool, int]:
        after = next(iter(conversation.entries[index + 1 : index + 2]), None)
        leads_to_calls = isinstance(after, ToolCall) and after.reply == reply.id
        replaceable = bool(host.endpoint) and not host.busy and not after and reply is conversation.last_reply
        return reply.text, reply.state, not after, leads_to_calls, replaceable, reply.wait

    text, state, is_last, leads_to_calls, replaceable, wait = chat.use_model(select)
    if not (found := blocks(text)):
        return thinking(wait) if state == "streaming" and is_last else None

    def small(icon: ft.IconData, label: str, action: widgets.Action) -> ft.Control:
        return widgets.icon_button(icon, label, action, icon_size=17, icon_color=theme.MUTED, width=36, height=36)

    footer = widgets.row(
        small(ft.Icons.COPY_ROUNDED, t("Copy the reply", "复制回答"), lambda: window.copy(text.strip())),
        small(ft.Icons.REFRESH_ROUNDED, t("Ask again", "重新回答"), lambda: host.ask_again(reply))
        if replaceable
        else None,
        widgets.muted(t("Interrupted", "已中断"), 12) if state == "cut" else None,
        spacing=0,
    )
    views = [_BlockView(window, block, key=str(place)) for place, block in enumerate(found)]
    words = ft.SelectionArea(widgets.column(*views, spacing=10, margin=ft.Margin.symmetric(horizontal=2, vertical=3)))
    return widgets.column(words, None if state == "streaming" or leads_to_calls else footer, spacing=0)


@component
def _BlockView(window: BaseWindow, block: Block | TableBlock, *, key: str) -> ft.Control:
    """As an answer grows, only its last block renders and crosses to the screen."""
    if isinstance(block, TableBlock):
        return _table(window, block)
    if not block.code:
        return _markdown(window, block.text, 15)
    code = widgets.row(ft.Text(block.text, size=13, no_wrap=True), scroll=ft.ScrollMode.AUTO)
    lines = ft.Container(code, padding=ft.Padding(12, 10, 0, 10), expand=True)
    copy = widgets.icon_button(ft.Icons.COPY_ROUNDED, t("Copy", "复制"), lambda: window.copy(block.text), icon_size=16)
    inside = widgets.row(lines, copy, spacing=0, vertical_alignment=widgets.START)
    return ft.Container(inside, bgcolor=theme.WELL, border_radius=12)


def _markdown(window: BaseWindow, text: str, size: int) -> ft.Control:
    return ft.Markdown(
        text,
        extension_set=ft.MarkdownExtensionSet.GITHUB_FLAVORED,
        soft_line_break=True,
        md_style_sheet=_style(text, size),
        on_tap_link=lambda event: offer_link(window, str(event.data)),
    )


def _table(window: BaseWindow, table: TableBlock) -> ft.Control:
    """Each column is as wide as its cells, and only a long cell wraps."""

    def cell(text: str, weight: ft.FontWeight | None = None) -> ft.Control:
        words = _markdown(window, text, 13) if _MARKUP.search(text) else ft.Text(text, size=13, weight=weight)
        return ft.Container(words, width=240 if len(text) > _LONG_CELL else None, padding=ft.Padding(0, 7, 0, 7))

    head, *rows = table.rows
    grid = ft.DataTable(
        columns=[ft.DataColumn(label=cell(text, widgets.STRONG)) for text in head],
        rows=[ft.DataRow([ft.DataCell(cell(text)) for text in row]) for row in rows],
        heading_row_height=36 if max(map(len, head)) <= _LONG_CELL else 72,
        data_row_min_height=32,
        data_row_max_height=float("inf"),
        column_spacing=18,
        horizontal_margin=0,
        horizontal_lines=ft.BorderSide(1, theme.LINE),
    )
    return sideways(grid)


def _style(markdown: str, body: int) -> ft.MarkdownStyleSheet:
    """Only for the marks that the text has: whole sheets are much of what it costs to open a long chat."""

    def text(size: int, weight: ft.FontWeight | None = None) -> ft.TextStyle:
        return ft.TextStyle(size=size, height=1.5, weight=weight, color=theme.INK)

    sheet = ft.MarkdownStyleSheet(p_text_style=text(body), block_spacing=8, list_indent=20)
    if re.search(r"^[ \t>]*+(?:[-*+]|\d++[.)])(?!\S)", markdown, re.MULTILINE):
        sheet.list_bullet_text_style = text(body)
    if re.search(r"#|[-=][ \t]*+$", markdown, re.MULTILINE):
        sheet.h1_text_style, sheet.h2_text_style, sheet.h3_text_style = (text(n, widgets.STRONG) for n in (20, 18, 16))
    if re.search(r"[\[<@]|://|www\.", markdown):
        line = ft.TextDecoration.UNDERLINE
        sheet.a_text_style = ft.TextStyle(color=theme.ACCENT, decoration=line, decoration_color=theme.ACCENT)
    if re.search(r"`|    |\t", markdown):
        sheet.code_text_style = ft.TextStyle(size=14, color=theme.INK, bgcolor=ft.Colors.SURFACE_CONTAINER_HIGHEST)
    if "|" in markdown:
        sheet.table_head_text_style, sheet.table_body_text_style = text(13, widgets.STRONG), text(13)
        sheet.table_head_text_align = ft.TextAlign.LEFT
        sheet.table_cells_padding = ft.Padding.symmetric(horizontal=8, vertical=5)
    if ">" in markdown:
        sheet.blockquote_padding = ft.Padding(14, 2, 0, 2)
        sheet.blockquote_decoration = ft.BoxDecoration(border=ft.Border.only(left=ft.BorderSide(3, theme.LINE)))
    if re.search(r"([-*_]) ?\1 ?\1", markdown):
        sheet.horizontal_rule_decoration = ft.BoxDecoration(border=ft.Border.only(top=ft.BorderSide(1, theme.LINE)))
    return sheet


def use_notice(chat: Chat, notice: Notice, on_resize: Callable[[], None]) -> ft.Control:
    """A notice, with Retry or Continue while it is the last entry."""
    host, text = chat.host, f"{local(notice.text)}\n{notice.detail}".strip()
    can_resume = chat.use_model(
        lambda: (
            bool(notice.then and host.endpoint and not host.busy)
            and any(last is notice for last in host.conversation.entries[-1:])
        )
    )
    ft.use_effect(on_resize, [can_resume])
    retry = notice.then == "retry"
    verb = t("Retry", "重试") if retry else t("Continue", "继续")
    if notice.calm:
        resume = widgets.button(verb, host.resume, "plain", height=34) if can_resume else None
        words = widgets.muted(text, expand=True, expand_loose=True)
        return ft.Container(widgets.row(words, resume, spacing=4), padding=ft.Padding.only(left=4))
    if not can_resume:
        return widgets.notice(text, color=theme.MUTED)
    button = widgets.button(verb, host.resume, "main", ft.Icons.REFRESH_ROUNDED if retry else None, height=38)
    return widgets.notice(text, button, color=theme.BAD if retry else theme.CAUTION)
