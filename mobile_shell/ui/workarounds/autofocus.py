"""Flutter ignores `autofocus` in a dialog while the button that opened it has the focus."""

from contextlib import suppress

import flet as ft


async def focus_within(listener: ft.KeyboardListener) -> None:
    """Focus the field that asks for it or, without one, `listener` itself."""
    # The dialog may close before it is drawn.
    with suppress(RuntimeError):
        await (_autofocus_field(listener) or listener).focus()  # type: ignore[no-untyped-call]


def _autofocus_field(control: object) -> ft.TextField | None:
    if isinstance(control, ft.TextField) and control.autofocus:
        return control
    inside = [*getattr(control, "controls", ()), getattr(control, "content", None)]
    return next((found for each in inside if each and (found := _autofocus_field(each))), None)
