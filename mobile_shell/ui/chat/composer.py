"""Where the person types."""

from functools import partial
from typing import Any

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.chat.pickers import pick_attachment
from mobile_shell.ui.chat.rows import attachment_chip
from mobile_shell.ui.window import Window
from mobile_shell.words import language, t


class Composer:
    def __init__(self, window: Window, host: Host) -> None:
        self._window, self._host = window, host
        self._drawn: object = None
        self._box = ft.TextField(
            multiline=True,
            shift_enter=True,
            min_lines=1,
            max_lines=6,
            text_size=15,
            border=ft.NoInputBorder(),
            content_padding=ft.Padding.symmetric(vertical=10),
            dense=True,
            hint_style=ft.TextStyle(color=ft.Colors.OUTLINE, weight=ft.FontWeight.NORMAL),
            on_change=self._typed,
            on_submit=self._send,
        )
        self._named = ft.Semantics(content=self._box, expand=True)
        self._attach = ft.Container()
        self._button = ft.Container()
        self._chips = parts.row(spacing=6, run_spacing=6, wrap=True)
        field = ft.Container(
            parts.row(self._attach, self._named, self._button, spacing=4, vertical_alignment=ft.CrossAxisAlignment.END),
            padding=5,
            bgcolor=theme.CARD,
            border=ft.Border.all(1, theme.LINE),
            border_radius=26,
            shadow=ft.BoxShadow(blur_radius=14, color="#12000000", offset=ft.Offset(0, 3)),
        )
        self.control = bits.Island(
            bits.centred(parts.column(self._chips, field, spacing=6)), padding=ft.Padding(12, 2, 12, 12)
        )
        self.sync()

    def sync(self) -> bool:
        """Whether anything changed."""
        host = self._host
        ready = host.can_send and bool(self._box.value.strip() or host.attached)
        looks = (ready, host.busy, bool(host.endpoint), [*host.attached], language())
        if looks == self._drawn:
            return False
        self._drawn = looks
        self._box.hint_text = (
            t("Say what you want done", "说说你想做什么")
            if host.endpoint
            else t("Set a model to chat", "设置模型后即可对话")
        )
        self._named.label = t("Message", "消息")
        if self._attach.data != (attach := t("Attach a resource or a prompt", "附加资源或提示词")):
            self._attach.data = attach
            self._attach.content = parts.icon_button(ft.Icons.ADD_ROUNDED, attach, self._pick, icon_size=22)
        self._chips.controls = [attachment_chip(each, partial(host.detach, each)) for each in host.attached]
        self._chips.visible = bool(host.attached)
        # A new button would lose a press that began on the old one.
        if self._button.data != (button := (ready, host.busy and not ready, language())):
            self._button.data = button
            self._button.content = self._draw_button(ready)
        return True

    def _draw_button(self, ready: bool) -> ft.Control:
        if self._host.busy and not ready:
            return parts.icon_button(
                ft.Icons.STOP_ROUNDED, t("Stop", "停止"), self._host.stop, bgcolor=theme.INK, icon_color=theme.CARD
            )
        fill, ink = (theme.ACCENT, ft.Colors.ON_PRIMARY) if ready else (theme.WELL, ft.Colors.OUTLINE)
        return parts.icon_button(
            ft.Icons.ARROW_UPWARD_ROUNDED,
            t("Send", "发送"),
            self._send,
            disabled=not ready,
            bgcolor=fill,
            icon_color=ink,
        )

    def _typed(self) -> None:
        self.sync()

    async def _pick(self) -> None:
        await pick_attachment(self._window, self._host)

    async def _send(self) -> None:
        text = self._box.value
        if self._host.can_send and (text.strip() or self._host.attached):
            self._box.value = ""
            self.control.update()
            await self._host.send(text)
        # A phone's keyboard would cover the answer. Flet has no blur(), so a button takes the focus.
        focused: Any = self._box if self._window.wide else self._attach.content
        await focused.focus()
