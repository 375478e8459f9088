"""Chat's screen, as the shell mounts it."""

import asyncio
import time
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import flet as ft

from mobile_shell.chat.entries import Entry
from mobile_shell.chat.host import Host
from mobile_shell.chat.results import clip
from mobile_shell.shell import Shell
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import adding, bits, sources
from mobile_shell.ui.chat.composer import Composer
from mobile_shell.ui.chat.feed import Feed
from mobile_shell.ui.chat.pickers import pick_chat
from mobile_shell.ui.chat.settings import ModelDialog
from mobile_shell.ui.window import Window
from mobile_shell.words import language, t

_FRAME = 0.05
"""Changes are drawn together, at most this often."""

# Two browser windows on one shell must not each keep, and save, a chat of their own.
_hosts: WeakKeyDictionary[Shell[Any], Host] = WeakKeyDictionary()
_screens: "WeakSet[ChatScreen]" = WeakSet()


class ChatScreen:
    def __init__(self, window: Window, shell: Shell[Any]) -> None:
        self._window, self._shell = window, shell
        self.host = _hosts[shell] = _hosts.get(shell) or Host(shell.store, shell.workspace)
        self._changed: set[str] | None = set()
        self._timer: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0
        self._busy = False
        self._turn = -1
        self._top, self._middle = bits.Island(), bits.Island(expand=True, alignment=ft.Alignment.CENTER)
        self._top_looks: object = None
        self._welcome_looks: object = None
        self._feed: Feed | None = None
        self._composer = Composer(window, self.host)
        self._subscriptions = [
            self.host.changed.subscribe(lambda: self._note(None)),
            self.host.entry_changed.subscribe(lambda: self._note(self.host.last_changed)),
        ]
        _screens.add(self)
        self.control = bits.Island(
            parts.column(self._top, self._middle, self._composer.control, spacing=0, tight=False)
        )
        self._sync_top()
        self._sync_middle()

    async def start(self) -> None:
        self._note(None)
        self.shown()

    def shown(self) -> None:
        """Sources are asked now and before each step, and never polled: on Lambda each request costs money."""
        for source in self.host.library.sources:
            if source.choices.on:
                source.refresh()

    async def open_link(self, url: str) -> None:
        adding.add_by_link(self._window, self.host, url)

    def redraw(self) -> None:
        if self._feed:
            self._feed.translate()
        self._note(None)

    async def close(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        _screens.discard(self)
        if self._timer:
            self._timer.cancel()
        if not any(screen.host is self.host for screen in _screens):
            del _hosts[self._shell]
            await self.host.close()

    def _note(self, entry: Entry | None) -> None:
        if entry is None:
            self._changed = None
        elif self._changed is not None:
            self._changed.add(entry.id)
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(self._drawn_at + _FRAME - time.monotonic(), self._draw)

    def _draw(self) -> None:
        changed, self._changed, self._timer = self._changed, set(), None
        synced = {
            self._top: self._sync_top(),
            self._middle: self._sync_middle(),
            self._composer.control: self._composer.sync(),
        }
        if stale := [control for control, is_stale in synced.items() if is_stale]:
            self._window.page.update(*stale)
        if self._feed:
            self._feed.refresh(changed)
            if synced[self._middle] or self._turn != self.host.turns:
                self._feed.to_end()
        self._turn = self.host.turns
        if self._busy != self.host.agent_at_work:
            self._busy = self.host.agent_at_work
            self._window.report_work(self.host.stop if self._busy else None)
        self._drawn_at = time.monotonic()

    async def _scan(self) -> None:
        await adding.add_by_scan(self._window, self.host)

    def _type_code(self) -> None:
        adding.add_by_text(self._window, self.host, self._shell.config.relay)

    def _set_model(self) -> None:
        ModelDialog(self._window, self.host).show()

    async def _new_chat(self) -> None:
        await self.host.open(None)

    def _sync_top(self) -> bool:
        window, host = self._window, self.host
        listed = [(source, source.name, sources.standing(source)) for source in host.library.sources]
        looks = (language(), host.endpoint, listed, host.history.problem)
        if looks == self._top_looks:
            return False
        self._top_looks = looks
        name = clip(host.endpoint.model, 26) if host.endpoint else t("No model", "未设置模型")
        words = parts.line(
            name,
            16,
            weight=bits.STRONG,
            semantics_label=t(f"Model: {name}", f"模型：{name}"),
            expand=True,
            expand_loose=True,
        )
        model = parts.row(
            words, ft.Icon(ft.Icons.EXPAND_MORE_ROUNDED, size=18, color=theme.MUTED), spacing=2, tight=True
        )
        head = parts.row(
            ft.Container(
                parts.pressable(ft.Container(model, padding=ft.Padding(4, 0, 2, 0)), self._set_model),
                expand=True,
                alignment=ft.Alignment.CENTER_LEFT,
            ),
            parts.icon_button(ft.Icons.QR_CODE_SCANNER_ROUNDED, t("Scan a QR code", "扫描二维码"), self._scan),
            parts.icon_button(ft.Icons.ADD_LINK_ROUNDED, t("Add an app", "添加应用"), self._type_code),
            parts.icon_button(ft.Icons.HISTORY_ROUNDED, t("Past chats", "历史对话"), lambda: pick_chat(window, host)),
            parts.icon_button(ft.Icons.ADD_COMMENT_OUTLINED, t("New chat", "新对话"), self._new_chat),
            spacing=0,
        )
        chips = [sources.source_chip(window, host, source) for source in host.library.sources]
        problem = parts.notice(host.history.problem) if host.history.problem else None
        inside = parts.column(head, parts.row(*chips, spacing=6, scroll=ft.ScrollMode.HIDDEN), problem, spacing=2)
        self._top.content = ft.Container(
            bits.centred(inside),
            padding=ft.Padding(12, 2, 6, 8),
            border=ft.Border.only(bottom=ft.BorderSide(1, theme.LINE)),
        )
        return True

    def _sync_middle(self) -> bool:
        host = self.host
        if host.conversation.entries:
            if self._feed and self._feed.conversation is host.conversation:
                return False
            self._feed, self._welcome_looks = Feed(self._window, host), None
            self._middle.content = self._feed.control
            return True
        looks = (language(), bool(host.endpoint))
        if looks == self._welcome_looks:
            return False
        self._feed, self._welcome_looks = None, looks
        self._middle.content = ft.Container(ft.ListView([self._welcome()]), height=380)
        return True

    def _welcome(self) -> ft.Control:
        if not self.host.endpoint:
            return parts.empty(
                ft.Icons.AUTO_AWESOME_ROUNDED,
                t("Choose a model to start", "先选择一个模型"),
                t(
                    "Use your key at any OpenAI-compatible provider, or a local server. Without a model you can still "
                    "run any tool by hand: tap a source above.",
                    "可以使用任何兼容 OpenAI 的服务商，或本地服务。没有模型也能手动运行工具：点按上方的来源即可。",
                ),
                parts.button(t("Set a model", "设置模型"), self._set_model, "main"),
            )
        return parts.empty(
            ft.Icons.AUTO_AWESOME_ROUNDED,
            t("What shall I do for you?", "需要我做些什么？"),
            t(
                "I can work the apps on this device. To add one that is open on another, scan its code.",
                "我可以操作本机中的应用。要添加其他设备上打开的应用，请扫描它的二维码。",
            ),
            parts.button(t("Scan a code", "扫码"), self._scan, "main", ft.Icons.QR_CODE_SCANNER_ROUNDED),
            parts.button(t("Type a code or an address", "输入配对码或地址"), self._type_code, "plain"),
        )
