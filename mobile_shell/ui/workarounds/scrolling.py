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


async def reveal(view: ft.Ref[ft.ListView], key: str) -> None:
    """Bring the control with this `ScrollKey` to the top. A lazy list knows it only after a visit to the end."""
    with suppress(RuntimeError, TimeoutError):
        for _ in range(2):
            if view.current:
                await view.current.scroll_to(offset=-1)
                await view.current.scroll_to(scroll_key=scroll_key(key))
            await asyncio.sleep(SETTLE)
        if view.current:
            await view.current.scroll_to(scroll_key=scroll_key(key))


async def return_to(view: ft.Ref[ft.ListView], key: str, *, above: float) -> None:
    """Show the control with this `ScrollKey`, and `above` pixels of what precedes it, once a render has added it."""
    with suppress(RuntimeError, TimeoutError):
        for _ in range(2):
            await asyncio.sleep(SETTLE)
            if view.current:
                await view.current.scroll_to(scroll_key=scroll_key(key))
        if view.current:
            await view.current.scroll_to(delta=-above)


def scroll_key(name: str) -> ft.ScrollKey:
    """Flet takes it for any other key of the same value, and then garbles the list. Its types hide the argument."""
    return ft.ScrollKey(f"scroll {name}")  # type: ignore[call-arg]
