"""What the shell needs of the device: its language, a screen that stays on, and word that the app is back in front."""

import asyncio
import logging

import flet as ft

from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.words import Language

logger = logging.getLogger("pagewire")

_TIMEOUT = 5


async def system_language(page: ft.Page) -> Language:
    try:
        device = await asyncio.wait_for(page.get_device_info(), _TIMEOUT)
    except (RuntimeError, TimeoutError):
        return "en"
    return "zh" if device and device.locales and device.locales[0].language_code == "zh" else "en"


class Device:
    """Holds the wake lock, and has the shell check itself when the app is back in front."""

    def __init__(self, page: ft.Page, shell: Shell[Surface]) -> None:
        self._page, self._shell = page, shell
        self._wakelock = ft.Wakelock()
        self._awake = self._was_away = False
        page.on_app_lifecycle_state_change = self._on_lifecycle

    def keep_awake(self, awake: bool) -> None:
        if awake != self._awake:
            self._awake = awake
            self._page.run_task(self._tell_screen)

    def forget(self) -> None:
        """A browser lets go of the lock when its page goes."""
        self._awake = False

    async def _tell_screen(self) -> None:
        try:
            await (self._wakelock.enable() if self._awake else self._wakelock.disable())  # type: ignore[no-untyped-call]
        except RuntimeError as refusal:
            logger.info("The screen cannot be kept awake: %s", refusal)

    async def _on_lifecycle(self, event: ft.AppLifecycleStateChangeEvent) -> None:
        self._shell.sign_in.expect_host()
        # A mere change of focus also ends in RESUME, at every click into or out of a page.
        if event.state in (ft.AppLifecycleState.HIDE, ft.AppLifecycleState.PAUSE):
            self._was_away = True
        elif event.state in (ft.AppLifecycleState.SHOW, ft.AppLifecycleState.RESUME) and self._was_away:
            self._was_away = False
            await self._shell.resume()
