"""Flet's `auto_scroll` stops whenever a list moves up, as it does when it guessed the height of new rows too high."""

import asyncio
from contextlib import suppress

import flet as ft

SETTLE = 0.3
"""How long a list takes to measure new rows."""


async def resume_auto_scroll(view: ft.Ref[ft.ListView], after: float) -> None:
    """It starts again after a move down to the end: here, by one pixel."""
    # The list may leave the page meanwhile.
    with suppress(RuntimeError, TimeoutError):
        for pause, offset in ((after, -1), (SETTLE, -2), (0, -1)):
            await asyncio.sleep(pause)
            if view.current:
                await view.current.scroll_to(offset=offset)
