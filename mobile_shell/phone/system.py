"""The device's other apps and its files, for the pages' links and downloads."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import flet as ft

from mobile_shell.surfaces.links import System
from mobile_shell.ui import widgets
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import legible, t

PAUSE = 5.0
"""Seconds after a refusal in which nothing is offered, so that the user can leave a page that keeps asking."""
_SHOWN = 300


class FletSystem(System):
    """The `System` of a built app. A page can fake a tap on itself, so the user agrees to each link and file here."""

    def __init__(self, page: ft.Page) -> None:
        self.window: Window | None = None
        """None until there are screens."""
        self._page, self._asking, self._paused_until = page, False, 0.0
        self._launcher, self._picker = ft.UrlLauncher(), ft.FilePicker()

    def tell(self, text: str) -> None:
        if self.window:
            self.window.toast(text)

    def open(self, url: str) -> None:
        if self.window:
            self._offer(partial(self._open, self.window, url))

    def save(self, name: str, content: bytes) -> None:
        if content:
            self._offer(partial(self._save, name, content))
        else:
            self.tell(t(f"{legible(name)} is empty, so it was not saved.", f"{legible(name)} 是空文件，未保存。"))

    def _offer(self, ask: Callable[[], Awaitable[bool]]) -> None:
        """`ask` is false if the user refused."""

        async def run() -> None:
            try:
                if not await ask():
                    self._paused_until = time.monotonic() + PAUSE
            finally:
                self._asking = False

        if self._asking or time.monotonic() < self._paused_until:
            english = "The page offered another file or link. If you want it, try again in a few seconds."
            self.tell(t(english, "页面又提供了一个文件或链接。如有需要，请过几秒再试。"))
        else:
            self._asking = True
            self._page.run_task(run)

    async def _open(self, window: Window, url: str) -> bool:
        agreed: list[bool] = []
        await _confirm_link(window, url, partial(agreed.append, True)).closed.wait()
        try:
            if agreed:
                await self._launcher.launch_url(url, mode=ft.LaunchMode.EXTERNAL_APPLICATION)
        except (RuntimeError, TimeoutError):
            self.tell(t("No app on this device opens that link.", "此设备上没有可以打开该链接的应用。"))
        return bool(agreed)

    async def _save(self, name: str, content: bytes) -> bool:
        self.tell("")
        shown = legible(name)
        try:
            if await self._picker.save_file(file_name=name, src_bytes=content):
                self.tell(t(f"Saved {shown}", f"已保存 {shown}"))
                return True
        except (RuntimeError, TimeoutError):
            self.tell(t(f"{shown} could not be saved.", f"无法保存 {shown}。"))
        return False


@opens_dialog
def _confirm_link(window: Window, dialog: Dialog, url: str, agree: Callable[[], None]) -> Sheet:
    title = t("Open this link in another app?", "在其他应用中打开此链接？")
    address = widgets.text_box(url if len(url) <= _SHOWN else f"{url[:_SHOWN]}…", 15)
    return use_form(window, dialog, title, address, verb=t("Open", "打开"), action=agree)
