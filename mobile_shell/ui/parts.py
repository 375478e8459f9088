"""The small controls that every screen is made of."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

import flet as ft

from mobile_shell.ui import theme
from mobile_shell.words import legible

Handler = Callable[..., Any]
"""A Flet event handler: plain or async, with the event as its argument or with none."""

Option = TypeVar("Option")

STRETCH = ft.CrossAxisAlignment.STRETCH
CENTER = ft.CrossAxisAlignment.CENTER


def heading(text: str, size: int = 26) -> ft.Text:
    return ft.Text(legible(text), size=size, weight=ft.FontWeight.W_600)


def body(text: str, size: int = 15, **more: Any) -> ft.Text:
    return ft.Text(legible(text), size=size, **more)


def muted(text: str, size: int = 13, **more: Any) -> ft.Text:
    return ft.Text(legible(text), size=size, color=theme.MUTED, **more)


def line(text: str, size: int = 15, **more: Any) -> ft.Text:
    """One line, cut with an ellipsis."""
    return ft.Text(legible(text), size=size, max_lines=1, overflow=ft.TextOverflow.ELLIPSIS, **more)


def column(*controls: ft.Control | None, spacing: int = 12, **more: Any) -> ft.Column:
    """Controls at full width, one below the other. None is left out."""
    present = [control for control in controls if control is not None]
    return ft.Column(present, spacing=spacing, **{"horizontal_alignment": STRETCH, "tight": True, **more})


def row(*controls: ft.Control | None, spacing: int = 12, **more: Any) -> ft.Row:
    return ft.Row([control for control in controls if control is not None], spacing=spacing, **more)


def card(*controls: ft.Control | None, padding: int = 16, spacing: int = 12, **more: Any) -> ft.Container:
    return ft.Container(
        column(*controls, spacing=spacing),
        padding=padding,
        bgcolor=theme.CARD,
        border=ft.Border.all(1, theme.LINE),
        border_radius=theme.RADIUS,
        **more,
    )


def well(text: str, size: int = 13) -> ft.Container:
    """Text to read exactly or to copy."""
    return ft.Container(
        ft.SelectionArea(ft.Text(legible(text), size=size)), padding=12, bgcolor=theme.WELL, border_radius=12
    )


def button(
    label: str,
    on_click: Handler | None,
    kind: Literal["main", "soft", "plain", "danger"] = "soft",
    icon: ft.IconData | None = None,
    **more: Any,
) -> ft.FilledButton:
    ink, fill = {
        "main": (ft.Colors.ON_PRIMARY, theme.ACCENT),
        "soft": (ft.Colors.ON_PRIMARY_CONTAINER, theme.TINT),
        "plain": (theme.ACCENT, ft.Colors.TRANSPARENT),
        "danger": (ft.Colors.ON_ERROR_CONTAINER, ft.Colors.ERROR_CONTAINER),
    }[kind]
    off, on = ft.ControlState.DISABLED, ft.ControlState.DEFAULT
    style = ft.ButtonStyle(
        color={off: ft.Colors.OUTLINE, on: ink},
        bgcolor={off: fill if kind == "plain" else theme.WELL, on: fill},
        overlay_color=ft.Colors.with_opacity(0.1, ink),
        shadow_color=ft.Colors.TRANSPARENT,
        shape=ft.RoundedRectangleBorder(radius=12),
        padding=ft.Padding.symmetric(horizontal=12 if kind == "plain" else 16),
    )
    return ft.FilledButton(legible(label), icon=icon, on_click=on_click, style=style, **{"height": 44, **more})


def icon_button(icon: ft.IconData, label: str, on_click: Handler | None, **more: Any) -> ft.IconButton:
    # Flet's tooltip would name the button's surroundings to a screen reader, and not the button.
    picture = ft.Icon(
        icon, size=more.pop("icon_size", 20), color=more.get("icon_color"), semantics_label=legible(label)
    )
    tooltip = ft.Tooltip(legible(label), exclude_from_semantics=True)
    return ft.IconButton(picture, tooltip=tooltip, on_click=on_click, **more)


def field(label: str | None, value: str = "", **more: Any) -> ft.TextField:
    def border(color: ft.ColorValue, width: float = 1) -> ft.InputBorder:
        return ft.OutlineInputBorder(side=ft.BorderSide(width, color), border_radius=12)

    borders = {
        ft.ControlState.ERROR: border(theme.BAD),
        ft.ControlState.FOCUSED: border(theme.ACCENT, 2),
        ft.ControlState.DEFAULT: border(ft.Colors.with_opacity(0.5, ft.Colors.OUTLINE)),
    }
    return ft.TextField(value, label=label, **{"border": borders, "text_size": 15, "error_max_lines": 6, **more})


def pill(text: str, color: ft.ColorValue = theme.MUTED) -> ft.Container:
    return ft.Container(
        line(text, 12, color=color),
        padding=ft.Padding.symmetric(horizontal=9, vertical=3),
        bgcolor=ft.Colors.with_opacity(0.12, color),
        border_radius=20,
    )


def emblem(icon: ft.IconData, color: ft.ColorValue = theme.ACCENT, size: int = 40) -> ft.Container:
    return ft.Container(
        ft.Icon(icon, color=color, size=size * 0.52),
        width=size,
        height=size,
        alignment=ft.Alignment.CENTER,
        bgcolor=ft.Colors.with_opacity(0.12, color),
        border_radius=size * 0.3,
    )


def notice(text: str, *actions: ft.Control, color: ft.ColorValue = theme.CAUTION) -> ft.Container:
    """Something that the person should know, with what they can do about it."""
    words = row(
        ft.Icon(ft.Icons.INFO_OUTLINE_ROUNDED, color=color, size=18),
        ft.Text(legible(text), size=13, expand=True),
        spacing=10,
        vertical_alignment=ft.CrossAxisAlignment.START,
    )
    buttons = row(*actions, spacing=4, wrap=True, alignment=ft.MainAxisAlignment.END) if actions else None
    return ft.Container(
        column(words, buttons, spacing=8), padding=12, bgcolor=ft.Colors.with_opacity(0.11, color), border_radius=12
    )


def empty(icon: ft.IconData, title: str, text: str, *actions: ft.Control) -> ft.Container:
    """What a screen shows while it has nothing to list."""
    return ft.Container(
        column(
            emblem(icon, size=64),
            ft.Text(legible(title), size=18, weight=ft.FontWeight.W_600, text_align=ft.TextAlign.CENTER),
            muted(text, 14, text_align=ft.TextAlign.CENTER, width=380),
            *actions,
            horizontal_alignment=CENTER,
        ),
        padding=ft.Padding.symmetric(horizontal=24, vertical=40),
        alignment=ft.Alignment.CENTER,
    )


def listing(rows: Sequence[ft.Control]) -> ft.Container:
    """A card of rows with a line between them."""
    divided = [control for item in rows for control in (ft.Divider(), item)][1:]
    return card(*divided, padding=0, spacing=0, clip_behavior=ft.ClipBehavior.ANTI_ALIAS)


def section(title: str, *controls: ft.Control | None) -> ft.Column:
    return column(muted(title), *controls, spacing=8)


def pressable(
    content: ft.Control, on_click: Handler | None, fill: ft.ColorValue | None = None, radius: int = 12, **more: Any
) -> ft.Control:
    """Any content as a button, which a keyboard and a screen reader can reach."""
    style = ft.ButtonStyle(
        color=theme.INK,
        bgcolor=fill or ft.Colors.TRANSPARENT,
        padding=0,
        shape=ft.RoundedRectangleBorder(radius=radius),
    )
    if not isinstance(content, ft.Semantics):
        return ft.TextButton(content, on_click=on_click, style=style, **more)
    # A screen reader would otherwise find a second button inside the first.
    return ft.Container(ft.MergeSemantics(content=ft.TextButton(content, on_click=on_click, style=style)), **more)


class Rows:
    """A column whose unchanged rows keep their controls, because a press on a replaced one is lost."""

    def __init__(self, **layout: Any) -> None:
        self.control = column(**layout)
        self._kept: dict[Hashable, ft.Control] = {}

    def show(self, rows: Mapping[Hashable, Callable[[], ft.Control]]) -> bool:
        """Each row is all that it shows, and a way to draw it. The result says whether anything changed."""
        if [*rows] == [*self._kept]:
            return False
        self._kept = {looks: self._kept.get(looks) or draw() for looks, draw in rows.items()}
        self.control.controls = [*self._kept.values()]
        return True


class Choice(Generic[Option]):
    """One of a few options, side by side."""

    def __init__(
        self, options: Mapping[Option, str], value: Option, on_change: Callable[[Option], object] | None = None
    ) -> None:
        self.value = value
        self._on_change = on_change
        self._labels = {option: line(label, 13) for option, label in options.items()}
        self._segments = {option: self._segment(option) for option in options}
        self.control = ft.Container(
            row(*self._segments.values(), spacing=2), padding=3, bgcolor=theme.WELL, border_radius=13
        )
        self._paint()

    def _segment(self, option: Option) -> ft.Container:
        label = ft.Semantics(content=self._labels[option])
        # Longer labels get more of the row.
        share = len((self._labels[option].value or "").encode()) + 5
        return ft.Container(
            pressable(label, lambda: self._choose(option), radius=10, height=38),
            data=label,
            border_radius=10,
            expand=share,
        )

    def _choose(self, option: Option) -> None:
        self.value = option
        self._paint()
        self.control.update()
        if self._on_change:
            self._on_change(option)

    def _paint(self) -> None:
        for option, segment in self._segments.items():
            segment.data.selected = chosen = option == self.value
            segment.bgcolor = theme.ACCENT if chosen else ft.Colors.TRANSPARENT
            self._labels[option].color = ft.Colors.ON_PRIMARY if chosen else theme.INK
