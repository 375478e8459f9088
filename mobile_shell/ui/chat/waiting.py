"""Slow work that the user waits for in a dialog, and calls off by closing it."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from mobile_shell.ui import widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.chat.layout import progress
from mobile_shell.words import t


async def while_open(dialog: Dialog, work: Coroutine[Any, Any, None]) -> None:
    """Raises what `work` raises."""
    working, closed = asyncio.create_task(work), asyncio.create_task(dialog.closed.wait())
    try:
        await asyncio.wait([working, closed], return_when=asyncio.FIRST_COMPLETED)
    finally:
        closed.cancel()
        called_off = working.cancel()
    if not called_off:
        working.result()


async def wait_for(window: BaseWindow, title: str, work: Coroutine[Any, Any, None]) -> None:
    """With a dialog of its own."""

    def draw(dialog: Dialog) -> Sheet:
        cancel = widgets.button(t("Cancel", "取消"), dialog.close, "plain")
        return Sheet(title, progress(t("Waiting for the app…", "正在等待应用…")), [cancel])

    dialog = window.show_dialog(draw)
    try:
        await while_open(dialog, work)
    finally:
        dialog.close()
