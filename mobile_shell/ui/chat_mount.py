"""Where chat goes. Its libraries take seconds to import, so that waits until it is first opened."""

import asyncio
import importlib
from typing import TYPE_CHECKING

import flet as ft

from mobile_shell.ui.screen import Context

if TYPE_CHECKING:
    from mobile_shell.ui.chat.screen import ChatScreen

_AWAY = ft.Offset(2, 0)


class ChatMount:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._loading: asyncio.Task[ChatScreen] | None = None
        self.screen: ChatScreen | None = None
        self.control = ft.Container(offset=_AWAY, disabled=True)

    def show(self, shown: bool, *, usable: bool) -> None:
        """It is moved away and not hidden, so that it keeps its place in the conversation."""
        wanted = (ft.Offset(0, 0) if shown else _AWAY, not (shown and usable))
        if wanted != (self.control.offset, self.control.disabled):
            self.control.offset, self.control.disabled = wanted
            self.control.update()

    def open(self) -> None:
        if self.screen:
            self.screen.shown()
        self.load()

    def load(self) -> "asyncio.Task[ChatScreen]":
        self._loading = self._loading or asyncio.create_task(self._load())
        return self._loading

    async def _load(self) -> "ChatScreen":
        self.control.content = ft.Container(ft.ProgressRing(), alignment=ft.Alignment.CENTER)
        self.control.update()
        module = await asyncio.to_thread(importlib.import_module, "mobile_shell.ui.chat.screen")
        screen: ChatScreen = module.ChatScreen(self._context.window, self._context.shell)
        self.control.content = screen.control
        self.control.update()
        self.screen = screen
        await screen.start()
        return screen

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
        if self.screen:
            await self.screen.close()
