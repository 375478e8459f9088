"""The entry point of the app built for Android, iOS and macOS."""

import asyncio
import platform
from contextlib import AsyncExitStack
from pathlib import Path

import flet as ft

from mobile_shell.model.config import load_config
from mobile_shell.model.errors import ShellError
from mobile_shell.phone import authorities
from mobile_shell.phone.keychain import PhoneKeychain
from mobile_shell.phone.system import FletSystem
from mobile_shell.shell import Shell
from mobile_shell.surfaces.native import NativeSurface
from mobile_shell.ui import widgets
from mobile_shell.ui.app import draw
from mobile_shell.ui.device import system_language
from mobile_shell.ui.window import Window
from mobile_shell.words import local, speak
from pagewire.files import data_folder

COMPANY = Path(__file__).with_name("company.toml")
LIVE_TABS = 4


async def show(running: AsyncExitStack, page: ft.Page) -> Window | None:
    """Start a shell, which `running` ends, and put it on `page`. If it cannot start, the page says why."""
    # Android may end the window and keep the process. A new window then needs the old shell's files.
    await running.aclose()
    phone = page.platform is not None and page.platform.is_mobile()
    system = FletSystem(page)
    try:
        shell = Shell(
            NativeSurface(system=system, webkit=page.platform != ft.PagePlatform.ANDROID),
            kind="phone" if phone else "shell",
            live_tabs=LIVE_TABS if phone else None,
            keychain=PhoneKeychain(page),
            built_in=load_config(COMPANY) if COMPANY.exists() else None,
        )
        await running.enter_async_context(shell)
    except ShellError as mistake:
        speak(await system_language(page))
        page.add(ft.SafeArea(widgets.empty(ft.Icons.ERROR_OUTLINE_ROUNDED, "Pagewire", local(mistake))))
        return None
    system.window = await draw(page, shell)
    return system.window


async def run() -> None:
    if platform.system() == "Android":
        authorities.trust(authorities.added_on_android(), data_folder() / "authorities.pem")
    async with AsyncExitStack() as running:

        async def main(page: ft.Page) -> None:
            await show(running, page)

        await ft.run_async(main)


if __name__ == "__main__":
    asyncio.run(run())
