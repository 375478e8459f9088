"""The rows of the conversation that are talk: the user's messages, the model's replies, and notices."""

from collections.abc import Callable

import flet as ft

from mobile_shell.chat.entries import Attachment, Notice, Reply, UserMessage
from mobile_shell.chat.markdown import Block, blocks
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.links import offer_link
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import t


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
    )
    chips = [attachment_chip(attachment) for attachment in message.attachments]
    stack = widgets.column(
        *chips, bubble if message.text else None, spacing=6, horizontal_alignment=ft.CrossAxisAlignment.END
    )
    return ft.Container(stack, padding=ft.Padding(44, 10, 0, 4))


def use_reply(window: Window, chat: Chat, reply: Reply) -> ft.Control | None:
    """The model's text as Markdown, or a spinner until it starts."""
    host = chat.host
    text, cut, thinking = chat.use_model(
        lambda: (
            reply.text,
            reply.state == "cut",
            reply.state == "streaming" and any(last is reply for last in host.conversation.entries[-1:]),
        )
    )
    if not (found := blocks(text)):
        waiting = widgets.row(widgets.spinner(14), widgets.muted(t("Thinking…", "思考中…"), 14), spacing=10)
        return ft.Container(waiting, padding=ft.Padding(4, 6, 0, 6)) if thinking else None
    views = [_BlockView(window, block, key=str(index)) for index, block in enumerate(found)]
    column = widgets.column(*views, widgets.muted(t("Interrupted", "已中断"), 12) if cut else None, spacing=10)
    return ft.Container(ft.SelectionArea(column), padding=ft.Padding.symmetric(horizontal=2, vertical=3))


@component
def _BlockView(window: Window, block: Block, *, key: str) -> ft.Control:
    """As an answer grows, only its last block renders and crosses to the screen."""
    if not block.code:
        return ft.Markdown(
            block.text,
            extension_set=ft.MarkdownExtensionSet.GITHUB_FLAVORED,
            soft_line_break=True,
            md_style_sheet=_style(),
            on_tap_link=lambda event: offer_link(window, str(event.data)),
        )
    code = widgets.row(ft.Text(block.text, size=13, no_wrap=True), scroll=ft.ScrollMode.AUTO)
    lines = ft.Container(code, padding=ft.Padding(12, 10, 0, 10), expand=True)
    copy = widgets.icon_button(ft.Icons.COPY_ROUNDED, t("Copy", "复制"), lambda: window.copy(block.text), icon_size=16)
    inside = widgets.row(lines, copy, spacing=0, vertical_alignment=widgets.START)
    return ft.Container(inside, bgcolor=theme.WELL, border_radius=12)


def _style() -> ft.MarkdownStyleSheet:
    def text(size: int, weight: ft.FontWeight | None = None) -> ft.TextStyle:
        return ft.TextStyle(size=size, height=1.5, weight=weight, color=theme.INK)

    return ft.MarkdownStyleSheet(
        p_text_style=text(15),
        list_bullet_text_style=text(15),
        h1_text_style=text(20, widgets.STRONG),
        h2_text_style=text(18, widgets.STRONG),
        h3_text_style=text(16, widgets.STRONG),
        a_text_style=ft.TextStyle(
            color=theme.ACCENT, decoration=ft.TextDecoration.UNDERLINE, decoration_color=theme.ACCENT
        ),
        code_text_style=ft.TextStyle(size=14, color=theme.INK, bgcolor=ft.Colors.SURFACE_CONTAINER_HIGHEST),
        table_head_text_style=text(13, widgets.STRONG),
        table_head_text_align=ft.TextAlign.LEFT,
        table_body_text_style=text(13),
        table_cells_padding=ft.Padding.symmetric(horizontal=8, vertical=5),
        blockquote_padding=ft.Padding(14, 2, 0, 2),
        blockquote_decoration=ft.BoxDecoration(border=ft.Border.only(left=ft.BorderSide(3, theme.LINE))),
        horizontal_rule_decoration=ft.BoxDecoration(border=ft.Border.only(top=ft.BorderSide(1, theme.LINE))),
        block_spacing=8,
        list_indent=20,
    )


def use_notice(chat: Chat, notice: Notice, on_resize: Callable[[], None]) -> ft.Control:
    """A notice, with Retry or Continue while it is the last entry."""
    host, text = chat.host, f"{notice.text}\n{notice.detail}".strip()
    can_resume = chat.use_model(
        lambda: (
            bool(notice.then and host.endpoint and not host.busy)
            and any(last is notice for last in host.conversation.entries[-1:])
        )
    )
    ft.use_effect(on_resize, [can_resume])
    if not can_resume:
        return widgets.notice(text, color=theme.MUTED)
    retry = notice.then == "retry"
    verb = t("Retry", "重试") if retry else t("Continue", "继续")
    button = widgets.button(verb, host.resume, "main", ft.Icons.REFRESH_ROUNDED if retry else None, height=38)
    return widgets.notice(text, button, color=theme.BAD if retry else theme.CAUTION)
