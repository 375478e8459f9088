"""Chat's screen as the shell and `pagewire chat` both lay it out."""

from collections.abc import Callable
from typing import Any

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat import adding, sources
from mobile_shell.ui.chat.composer import Composer
from mobile_shell.ui.chat.confirm import leave_chat
from mobile_shell.ui.chat.feed import Feed
from mobile_shell.ui.chat.layout import centred
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.words import local, t

Welcome = Callable[[Any, Host], ft.Control]
"""Given the window, it draws what an empty conversation shows. It may use no hooks."""


def chat_view(window: BaseWindow, chat: Chat, head: ft.Control, welcome: Welcome) -> ft.Control:
    middle = ft.Container(_Body(window, chat, welcome), expand=True, alignment=ft.Alignment.CENTER)
    return widgets.column(head, middle, Composer(window, chat), spacing=0, tight=False)


def header(window: BaseWindow, chat: Chat, title: ft.Control, *buttons: ft.Control, problem: str = "") -> ft.Control:
    """A title, the ways to add an app, more buttons, and a chip for each source."""
    host = chat.host
    head = widgets.row(
        ft.Container(title, expand=True, alignment=ft.Alignment.CENTER_LEFT),
        widgets.icon_button(
            ft.Icons.QR_CODE_SCANNER_ROUNDED,
            t("Scan a QR code", "扫描二维码"),
            lambda: adding.add_by_scan(window, host),
        ),
        widgets.icon_button(
            ft.Icons.ADD_LINK_ROUNDED, t("Add an app", "添加应用"), lambda: adding.add_by_text(window, host)
        ),
        *buttons,
        spacing=0,
    )
    notice = widgets.notice(local(problem)) if problem else None
    inside = widgets.column(head, sources.SourceChips(window, chat), notice, spacing=2)
    return ft.Container(
        centred(inside),
        padding=ft.Padding(12, 2, 6, 8),
        border=ft.Border.only(bottom=ft.BorderSide(1, theme.LINE)),
    )


def new_chat_button(window: BaseWindow, host: Host) -> ft.Control:
    return widgets.icon_button(
        ft.Icons.ADD_COMMENT_OUTLINED,
        t("New chat", "新对话"),
        lambda: leave_chat(window, host, lambda: host.open(None)),
    )


@component
def _Body(window: BaseWindow, chat: Chat, welcome: Welcome) -> ft.Control:
    """The conversation or, while that is empty, how to start."""
    host = chat.host
    conversation, _ = chat.use_model(
        lambda: (host.conversation if host.conversation.entries else None, bool(host.endpoint))
    )
    if conversation:
        return Feed(window, chat, conversation, key=str(id(conversation)))
    return ft.Container(ft.ListView([welcome(window, host)]), height=380)
