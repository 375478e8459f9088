"""A visitor's window: chat, with dialogs over it."""

from functools import partial

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.chat.visitors.visits import Visit
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat import adding
from mobile_shell.ui.chat.confirm import confirm, unfinished_work
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.chat.view import chat_view, header, new_chat_button
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import Dialogs, Toast
from mobile_shell.ui.page_setup import set_up
from mobile_shell.ui.redraws import Redraws
from mobile_shell.ui.workarounds.flet_internals import (
    distrust_client,
    fail_late_calls,
    hide_tracebacks,
    restart_renderer,
)
from mobile_shell.words import t


class VisitorWindow(BaseWindow):
    """It lasts as long as its Flet session: through reloads and lost sockets, until the visit ends."""

    max_pixels = 5_000_000

    def __init__(self, page: ft.Page, visit: Visit, *, secure: bool) -> None:
        super().__init__(page, Redraws())
        self.visit, self._secure = visit, secure
        self.chat = Chat(visit.host)

    @property
    def can_film(self) -> bool:
        """Browsers give a page on plain http no camera."""
        return self._secure

    def start(self) -> None:
        page, language = self.page, ft.Locale(self.visit.language)
        distrust_client(page)
        fail_late_calls(page)
        hide_tracebacks(page)
        # Flutter's font is a tenth of the size of ours.
        set_up(page, own_font=False)
        page.title, page.bgcolor = t("Pagewire chat", "Pagewire 对话"), theme.BACKGROUND
        page.locale_configuration = ft.LocaleConfiguration([language], language)
        page.on_connect, page.on_disconnect, page.on_close = self._resume, self._pause, self.close
        for redraws in (self.redraws, self.chat.redraws):
            redraws.starting.subscribe(partial(restart_renderer, page))
        self.redraws.follow(
            lambda: (len(self.dialogs), self.width, self.height), lambda _: self.visit.host.conversation.uncover()
        )
        page.render(_layout, self)
        self.redraws.request_now()

    def ask_to_leave(self) -> None:
        text = t(
            "The conversation is deleted. What was done in the apps stays.",
            "对话将被删除，已在应用中完成的操作会保留。",
        )
        title, text = t("Leave this chat?", "离开此对话？"), f"{text} {unfinished_work(self.visit.host)}".strip()
        confirm(self, title, text, t("Leave and delete", "离开并删除"), partial(self.visit.end, "left"))

    def close(self) -> None:
        super().close()
        self.chat.close()

    def _pause(self) -> None:
        self.redraws.pause()
        self.chat.redraws.pause()

    def _resume(self) -> None:
        self.redraws.resume()
        self.chat.redraws.resume()


def _layout(window: VisitorWindow) -> list[ft.Control]:
    chat = ft.Container(_Chat(window))
    under = ft.Semantics(content=chat)
    scrim = ft.Container(Dialogs(window), bgcolor="#990B0C14")
    dialogs = ft.GestureDetector(scrim, on_tap=window.dismiss, exclude_from_semantics=True, visible=False)
    toast = ft.Container(Toast(window), top=10, left=16, right=16, ignore_interactions=True)
    layers = ft.Stack([under, dialogs, toast], fit=ft.StackFit.EXPAND)

    def cover(covered: bool) -> None:
        # What is under a dialog must not take the keyboard, or be read out.
        dialogs.visible = chat.disabled = under.exclude_semantics = covered
        layers.update()

    window.redraws.follow(lambda: window.covered, cover)
    return [ft.SafeArea(ft.Container(layers, on_size_change=window.resize), expand=True)]


@component
def _Chat(window: VisitorWindow) -> ft.Control:
    return chat_view(window, window.chat, _Header(window), _welcome)


@component
def _Header(window: VisitorWindow) -> ft.Control:
    host = window.visit.host
    left = window.chat.use_model(lambda: host.messages_left)
    count = t(f"{left:,} message{'' if left == 1 else 's'} left", f"剩余 {left:,} 条消息")
    words = widgets.column(
        widgets.line(t("Chat", "对话"), 16, weight=widgets.STRONG),
        widgets.line(count, 12, color=theme.MUTED) if host.endpoint else None,
        spacing=0,
    )
    leave = widgets.icon_button(ft.Icons.LOGOUT_ROUNDED, t("Leave", "离开"), window.ask_to_leave)
    title = ft.Container(words, padding=ft.Padding(4, 6, 0, 6))
    return header(window, window.chat, title, new_chat_button(window, host), leave)


def _welcome(window: VisitorWindow, host: Host) -> ft.Control:
    title = t("What shall I do for you?", "需要我做些什么？")
    about = t(
        "I can work the apps above, and I ask you before I change anything.\nThis chat is deleted when you leave.",
        "我可以操作上方的应用，更改任何内容之前都会先问你。\n你离开后，此对话即被删除。",
    )
    if not host.endpoint:
        title = t("Tap the app above", "请点按上方的应用")
        about = t(
            "This chat has no model, but you can run any tool yourself.", "此对话没有模型，但你可以手动运行任何工具。"
        )
    scan = partial(adding.add_by_scan, window, host)
    more = widgets.button(t("Scan another app", "扫码添加其他应用"), scan, "plain", ft.Icons.QR_CODE_SCANNER_ROUNDED)
    return widgets.empty(ft.Icons.AUTO_AWESOME_ROUNDED, title, about, more)
