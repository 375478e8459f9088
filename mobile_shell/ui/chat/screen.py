"""Chat's screen, as the shell mounts it."""

from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import flet as ft

from mobile_shell.chat.entries import ToolCall
from mobile_shell.chat.host import Host
from mobile_shell.chat.names import Names
from mobile_shell.chat.results import clip
from mobile_shell.shell import Shell
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat import adding
from mobile_shell.ui.chat.pickers import pick_chat
from mobile_shell.ui.chat.settings import choose_model
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.chat.view import chat_view, header, new_chat_button
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t

# Two browser windows on one shell must not each keep, and save, a chat of their own.
_hosts: WeakKeyDictionary[Shell[Any], Host] = WeakKeyDictionary()
_screens: "WeakSet[ChatScreen]" = WeakSet()


class ChatScreen:
    """Chat in one window. The windows of a shell share one host, and the last of them closes it."""

    def __init__(self, window: Window) -> None:
        self._window, shell = window, window.shell
        self.host = _hosts[shell] = _hosts.get(shell) or Host(
            shell.store,
            shell.workspace,
            Names(shell.catalogue, shell.tabs),
            shell.activity,
            lambda: shell.company.policy,
        )
        self._chat = Chat(self.host)
        self._chat.redraws.follow(self._work, self._report_work)
        window.redraws.follow(
            lambda: (len(window.dialogs), window.question_dock, window.width, window.height),
            lambda _: self.host.conversation.uncover(),
        )
        _screens.add(self)

    def draw(self) -> ft.Control:
        window, chat = self._window, self._chat
        return chat_view(window, chat, _Header(window, chat), _welcome)

    def refresh_sources(self) -> None:
        """Sources are asked now and before each step, and never polled: on Lambda each request costs money."""
        for source in self.host.library.sources:
            if source.choices.on:
                source.refresh()

    def open_link(self, url: str) -> None:
        adding.add_by_link(self._window, self.host, url)

    async def close(self) -> None:
        self._chat.close()
        _screens.discard(self)
        if not any(screen.host is self.host for screen in _screens):
            del _hosts[self._window.shell]
            await self.host.close()

    def _work(self) -> tuple[bool, bool, str]:
        """Whether the agent is at work, whether it waits for the user, and the call that it is at."""
        if not self.host.agent_at_work:
            return False, False, ""
        conversation = self.host.conversation
        entry = conversation.first_waiting or next(iter(conversation.running), None)
        call = entry if isinstance(entry, ToolCall) else None
        waits = conversation.needs_user or bool(call and call.state == "waiting")
        return True, waits, f"{local(call.app)} · {local(call.title)}" if call else ""

    def _report_work(self, state: tuple[bool, bool, str]) -> None:
        work = self._window.work
        at_work, work.chat_waits, work.chat_call = state
        work.stop_chat = self.host.stop if at_work else None
        self._window.redraws.request_now()


@component
def _Header(window: Window, chat: Chat) -> ft.Control:
    """The model, the ways to add an app or change the chat, and a chip for each source."""
    host = chat.host
    endpoint, trouble = chat.use_model(lambda: (host.endpoint, host.history.problem))
    name = clip(endpoint.model, 26) if endpoint else t("No model", "未设置模型")
    words = widgets.line(
        name,
        16,
        weight=widgets.STRONG,
        semantics_label=t(f"Model: {name}", f"模型：{name}"),
        expand=True,
        expand_loose=True,
    )
    model = widgets.row(words, ft.Icon(ft.Icons.EXPAND_MORE_ROUNDED, size=18, color=theme.MUTED), spacing=2, tight=True)
    title = widgets.pressable(ft.Container(model, padding=ft.Padding(4, 0, 2, 0)), lambda: choose_model(window, host))
    past = widgets.icon_button(ft.Icons.HISTORY_ROUNDED, t("Past chats", "历史对话"), lambda: pick_chat(window, host))
    return header(window, chat, title, past, new_chat_button(window, host), problem=trouble)


def _welcome(window: Window, host: Host) -> ft.Control:
    if not host.endpoint:
        return widgets.empty(
            ft.Icons.AUTO_AWESOME_ROUNDED,
            t("Choose a model to start", "先选择一个模型"),
            t(
                "Use your key at any OpenAI-compatible provider, or a local server. Without a model you can still "
                "run any tool by hand: tap a source above.",
                "可以使用任何兼容 OpenAI 的服务商，或本地服务。没有模型也能手动运行工具：点按上方的来源即可。",
            ),
            widgets.button(t("Set a model", "设置模型"), lambda: choose_model(window, host), "main"),
        )
    return widgets.empty(
        ft.Icons.AUTO_AWESOME_ROUNDED,
        t("What shall I do for you?", "需要我做些什么？"),
        t(
            "I can work the apps on this device. To add one that is open on another, scan its code.",
            "我可以操作本机中的应用。要添加其他设备上打开的应用，请扫描它的二维码。",
        ),
        widgets.button(
            t("Scan a code", "扫码"), lambda: adding.add_by_scan(window, host), "main", ft.Icons.QR_CODE_SCANNER_ROUNDED
        ),
        widgets.button(
            t("Type a code or an address", "输入配对码或地址"), lambda: adding.add_by_text(window, host), "plain"
        ),
    )
