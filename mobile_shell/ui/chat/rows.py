"""The rows of the conversation that are talk: the user's messages, the model's replies, and notices."""

from typing import Generic, TypeVar

import flet as ft

from mobile_shell.chat.entries import Attachment, Entry, Notice, Reply, UserMessage
from mobile_shell.chat.host import Host
from mobile_shell.chat.markdown import Block, blocks
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.window import Window
from mobile_shell.words import t

E = TypeVar("E", bound=Entry, covariant=True)

_GAP = ft.Padding.symmetric(vertical=5)


class Row(Generic[E]):
    """Draws one entry, and draws it again only when `looks` changes."""

    def __init__(self, window: Window, host: Host, entry: E) -> None:
        self.window, self.host, self.entry = window, host, entry
        self._frame = ft.Container(width=bits.READING_WIDTH)
        self.control = bits.Island(self._frame, alignment=ft.Alignment.TOP_CENTER, key=entry.id)
        self._drawn: object = self

    def looks(self) -> object:
        return None

    def draw(self) -> ft.Control | None:
        raise NotImplementedError

    def sync(self) -> bool:
        """Whether anything changed."""
        if (looks := (self.entry.retried, self.looks())) == self._drawn:
            return False
        self._drawn = looks
        self._frame.content = content = None if self.entry.retried else self.draw()
        self._frame.padding = _GAP if content else None
        return True

    def forget(self) -> None:
        self._drawn = self


def attachment_chip(attachment: Attachment, on_remove: parts.Handler | None = None) -> ft.Control:
    icon = ft.Icons.AUTO_AWESOME_OUTLINED if attachment.kind == "prompt" else ft.Icons.DESCRIPTION_OUTLINED
    return ft.Chip(
        parts.line(attachment.name, 13),
        leading=ft.Icon(icon, size=16),
        on_delete=on_remove,
        on_click=lambda: None,
        delete_icon_tooltip=t("Remove", "移除"),
        border_side=ft.BorderSide(1, theme.LINE),
        bgcolor=theme.CARD,
        visual_density=ft.VisualDensity.COMPACT,
    )


class SaidRow(Row[UserMessage]):
    def draw(self) -> ft.Control:
        said = self.entry
        bubble = ft.Container(
            ft.SelectionArea(ft.Text(said.text, size=15, color=ft.Colors.ON_PRIMARY_CONTAINER)),
            padding=ft.Padding.symmetric(horizontal=15, vertical=10),
            bgcolor=theme.TINT,
            border_radius=ft.BorderRadius(20, 20, 20, 6),
        )
        chips = [attachment_chip(attachment) for attachment in said.attachments]
        stack = parts.column(
            *chips, bubble if said.text else None, spacing=6, horizontal_alignment=ft.CrossAxisAlignment.END
        )
        return ft.Container(stack, padding=ft.Padding(44, 10, 0, 4))


class ReplyRow(Row[Reply]):
    def __init__(self, window: Window, host: Host, entry: Reply) -> None:
        super().__init__(window, host, entry)
        self._column = parts.column(spacing=10)
        self._body = ft.Container(
            ft.SelectionArea(self._column), padding=ft.Padding.symmetric(horizontal=2, vertical=3)
        )
        self._blocks: list[tuple[Block, ft.Control, ft.Markdown | ft.Text]] = []

    @property
    def _thinking(self) -> bool:
        return self.entry.state == "streaming" and self.host.conversation.entries[-1] is self.entry

    def looks(self) -> object:
        return self.entry.text, self.entry.state == "cut", self._thinking

    def draw(self) -> ft.Control | None:
        """Controls are kept as the text grows, so that only the last block crosses to the screen."""
        found = blocks(self.entry.text)
        if not found:
            waiting = parts.row(bits.spinner(14), parts.muted(t("Thinking…", "思考中…"), 14), spacing=10)
            return ft.Container(waiting, padding=ft.Padding(4, 6, 0, 6)) if self._thinking else None
        del self._blocks[len(found) :]
        for index, block in enumerate(found):
            if index == len(self._blocks) or self._blocks[index][0].code != block.code:
                self._blocks[index:] = [(block, *self._block(block))]
            self._blocks[index][2].value = block.text
        cut = [parts.muted(t("Interrupted", "已中断"), 12)] if self.entry.state == "cut" else []
        self._column.controls = [*(control for _, control, _ in self._blocks), *cut]
        return self._body

    def _block(self, block: Block) -> tuple[ft.Control, ft.Markdown | ft.Text]:
        if not block.code:
            prose = ft.Markdown(
                extension_set=ft.MarkdownExtensionSet.GITHUB_FLAVORED,
                soft_line_break=True,
                md_style_sheet=_style(),
                on_tap_link=lambda event: bits.offer_link(self.window, str(event.data)),
            )
            return prose, prose
        code = ft.Text(size=13, no_wrap=True)

        async def copy() -> None:
            await self.window.copy(code.value)

        lines = ft.Container(parts.row(code, scroll=ft.ScrollMode.AUTO), padding=ft.Padding(12, 10, 0, 10), expand=True)
        button = parts.icon_button(ft.Icons.COPY_ROUNDED, t("Copy", "复制"), copy, icon_size=16)
        inside = parts.row(lines, button, spacing=0, vertical_alignment=bits.START)
        return ft.Container(inside, bgcolor=theme.WELL, border_radius=12), code


def _style() -> ft.MarkdownStyleSheet:
    def text(size: int, weight: ft.FontWeight | None = None) -> ft.TextStyle:
        return ft.TextStyle(size=size, height=1.5, weight=weight, color=theme.INK)

    return ft.MarkdownStyleSheet(
        p_text_style=text(15),
        list_bullet_text_style=text(15),
        h1_text_style=text(20, bits.STRONG),
        h2_text_style=text(18, bits.STRONG),
        h3_text_style=text(16, bits.STRONG),
        a_text_style=ft.TextStyle(
            color=theme.ACCENT, decoration=ft.TextDecoration.UNDERLINE, decoration_color=theme.ACCENT
        ),
        code_text_style=ft.TextStyle(size=14, color=theme.INK, bgcolor=ft.Colors.SURFACE_CONTAINER_HIGHEST),
        table_head_text_style=text(13, bits.STRONG),
        table_head_text_align=ft.TextAlign.LEFT,
        table_body_text_style=text(13),
        table_cells_padding=ft.Padding.symmetric(horizontal=8, vertical=5),
        blockquote_padding=ft.Padding(14, 2, 0, 2),
        blockquote_decoration=ft.BoxDecoration(border=ft.Border.only(left=ft.BorderSide(3, theme.LINE))),
        horizontal_rule_decoration=ft.BoxDecoration(border=ft.Border.only(top=ft.BorderSide(1, theme.LINE))),
        block_spacing=8,
        list_indent=20,
    )


class NoticeRow(Row[Notice]):
    def looks(self) -> bool:
        host = self.host
        return bool(self.entry.then and host.endpoint and not host.busy and host.conversation.entries[-1] is self.entry)

    def draw(self) -> ft.Control:
        notice = self.entry
        if not self.looks():
            return parts.notice(f"{notice.text}\n{notice.detail}".strip(), color=theme.MUTED)
        retry = notice.then == "retry"
        verb = t("Retry", "重试") if retry else t("Continue", "继续")
        button = parts.button(verb, self.host.resume, "main", ft.Icons.REFRESH_ROUNDED if retry else None, height=38)
        return parts.notice(
            f"{notice.text}\n{notice.detail}".strip(), button, color=theme.BAD if retry else theme.CAUTION
        )
