"""The device's other apps and its files, for the pages' links and downloads."""

from collections.abc import Callable

import flet as ft

from mobile_shell.surfaces.links import System
from mobile_shell.words import legible, t


class FletSystem(System):
    """The `System` of a built app."""

    def __init__(self, page: ft.Page) -> None:
        self.notify: Callable[[str], None] = lambda text: None
        """Shows a notice, once there are screens."""
        self._page, self._saving = page, False
        self._launcher, self._picker = ft.UrlLauncher(), ft.FilePicker()

    def tell(self, text: str) -> None:
        self.notify(text)

    def open(self, url: str) -> None:
        self._page.run_task(self._open, url)

    def save(self, name: str, content: bytes) -> None:
        if not content:
            self.tell(t(f"{legible(name)} is empty, so it was not saved.", f"{legible(name)} 是空文件，未保存。"))
        elif self._saving:
            self.tell(t("Save one file at a time.", "请一次保存一个文件。"))
        else:
            self._saving = True
            self._page.run_task(self._save, name, content)

    async def _open(self, url: str) -> None:
        try:
            await self._launcher.launch_url(url, mode=ft.LaunchMode.EXTERNAL_APPLICATION)
        except (RuntimeError, TimeoutError):
            self.tell(t("No app on this device opens that link.", "此设备上没有可以打开该链接的应用。"))

    async def _save(self, name: str, content: bytes) -> None:
        self.tell("")
        shown = legible(name)
        try:
            if await self._picker.save_file(file_name=name, src_bytes=content):
                self.tell(t(f"Saved {shown}", f"已保存 {shown}"))
        except (RuntimeError, TimeoutError):
            self.tell(t(f"{shown} could not be saved.", f"无法保存 {shown}。"))
        finally:
            self._saving = False
