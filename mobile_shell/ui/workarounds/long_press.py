"""Flet's buttons always listen for a long press, so one that is held for half a second never reports its click.

A slow finger does that, and so does a quick one while the window is too busy to see the release in time.
"""

import math
from collections.abc import Awaitable, Callable
from typing import Any

import flet as ft

# How far the pointer may move, in pixels, before the press is called off. It is Flutter's limit for a tap.
_SLOP = 18


def counting_long_presses(
    button: ft.Control, on_click: Callable[[], Awaitable[None]] | None, *, touch: bool = True, **layout: Any
) -> ft.Stack:
    """`button` under a transparent layer that takes long presses from it, and calls `on_click` at their release.

    Without `touch` a held finger is left to the button, whose tooltip it shows.
    """

    def start(event: ft.LongPressStartEvent[ft.GestureDetector]) -> None:
        # Flet hands `data` on to the control that takes this one's place in a later render.
        event.control.data = event.global_position

    async def end(event: ft.LongPressEndEvent[ft.GestureDetector]) -> None:
        down, up = event.control.data, event.global_position
        stayed = down and up and math.dist((down.x, down.y), (up.x, up.y)) <= _SLOP
        if stayed and on_click:
            await on_click()

    layers = [button]
    if on_click:
        edges: dict[str, Any] = {"left": 0, "top": 0, "right": 0, "bottom": 0}
        layers.append(
            ft.GestureDetector(
                on_long_press_start=start,
                on_long_press_end=end,
                exclude_from_semantics=True,
                allowed_devices=None if touch else [ft.PointerDeviceType.MOUSE],
                **edges,
            )
        )
    return ft.Stack(layers, fit=ft.StackFit.PASS_THROUGH, **layout)
