"""Where chat goes. Its libraries take seconds to import, so that waits until it is first opened."""

import asyncio
import importlib
from typing import TYPE_CHECKING

import flet as ft

from mobile_shell.ui import widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window

if TYPE_CHECKING:
    from mobile_shell.ui.chat.screen import ChatScreen


class ChatLoader:
    """Imports chat and starts it, once."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self.loading: asyncio.Task[ChatScreen] | None = None
        self.screen: ChatScreen | None = None

    def set_shown(self, shown: bool) -> None:
        if shown and self.screen:
            self.screen.refresh_sources()
        elif shown:
            self.load()

    def load(self) -> "asyncio.Task[ChatScreen]":
        self.loading = self.loading or asyncio.create_task(self._load())
        return self.loading

    async def _load(self) -> "ChatScreen":
        module = await asyncio.to_thread(importlib.import_module, "mobile_shell.ui.chat.screen")
        screen: ChatScreen = module.ChatScreen(self._window)
        screen.refresh_sources()
        self.screen = screen
        self._window.redraws.request_now()
        return screen

    async def close(self) -> None:
        if self.loading:
            self.loading.cancel()
        if self.screen:
            await self.screen.close()


@component
def ChatMount(window: Window, loader: ChatLoader) -> ft.Control | None:
    """Chat, or a spinner while it loads."""
    screen, loading = window.use_model(lambda: (loader.screen, bool(loader.loading)))
    if screen:
        return screen.draw()
    return ft.Container(widgets.spinner(32), alignment=ft.Alignment.CENTER) if loading else None
