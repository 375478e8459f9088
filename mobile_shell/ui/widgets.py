"""The small controls that every screen is made of."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

import flet as ft

from mobile_shell.ui import theme
from mobile_shell.ui.workarounds.long_press import counting_long_presses
from mobile_shell.words import legible, t

Handler = Callable[..., Any]
"""A Flet event handler: plain or async, with the event as its argument or with none."""

Action = Callable[[], object]
"""What a press does. It may return an awaitable."""

Option = TypeVar("Option")

STRONG = ft.FontWeight.W_600
START = ft.CrossAxisAlignment.START
STRETCH = ft.CrossAxisAlignment.STRETCH
CENTER = ft.CrossAxisAlignment.CENTER


def heading(text: str, size: int = 26) -> ft.Text:
    return ft.Text(legible(text), size=size, weight=STRONG)


def body(text: str, size: int = 15, **more: Any) -> ft.Text:
    return ft.Text(legible(text), size=size, **more)


def muted(text: str, size: int = 13, **more: Any) -> ft.Text:
    return ft.Text(legible(text), size=size, color=theme.MUTED, **more)


def line(text: str, size: int = 15, **more: Any) -> ft.Text:
    """One line, cut with an ellipsis."""
    return ft.Text(legible(text), size=size, max_lines=1, overflow=ft.TextOverflow.ELLIPSIS, **more)


def _keyed(controls: Iterable[ft.Control | None]) -> list[ft.Control]:
    """Leaves out None. A control without a key gets its argument's position, which a None before it does not change."""
    present = []
    for position, control in enumerate(controls):
        if control is not None:
            if control.key is None:
                control.key = f"#{position}"
            present.append(control)
    return present


def column(*controls: ft.Control | None, spacing: int = 12, **more: Any) -> ft.Column:
    """Controls at full width, one below the other. Those that come from a list of the model need keys of their own."""
    return ft.Column(_keyed(controls), spacing=spacing, **{"horizontal_alignment": STRETCH, "tight": True, **more})


def row(*controls: ft.Control | None, spacing: int = 12, **more: Any) -> ft.Row:
    return ft.Row(_keyed(controls), spacing=spacing, **more)


def card(*controls: ft.Control | None, padding: int = 16, spacing: int = 12, **more: Any) -> ft.Container:
    return ft.Container(
        column(*controls, spacing=spacing),
        padding=padding,
        bgcolor=theme.CARD,
        border=ft.Border.all(1, theme.LINE),
        border_radius=theme.RADIUS,
        **more,
    )


def text_box(text: str, size: int = 13) -> ft.Container:
    """Text to read exactly or to copy."""
    return ft.Container(
        ft.SelectionArea(ft.Text(legible(text), size=size)), padding=12, bgcolor=theme.WELL, border_radius=12
    )


def button(
    label: str,
    on_click: Action,
    kind: Literal["main", "soft", "plain", "danger"] = "soft",
    icon: ft.IconData | None = None,
    *,
    disabled: bool = False,
    spoken: str | None = None,
    url: str | None = None,
    busy: bool = False,
    **layout: Any,
) -> ft.Control:
    """Its key is its label, so a press never passes to a button that takes its place. A label that counts needs a key.

    `spoken` is for a screen reader, and `url` opens in the browser. While `busy` it shows progress, and takes no press.
    """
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
    link = ft.Url(url, ft.UrlTarget.BLANK) if url else None

    async def click_and_open() -> None:
        await _perform(on_click)
        if link:
            await ft.UrlLauncher().launch_url(link)

    content = ft.Text(legible(label), semantics_label=legible(spoken)) if spoken else legible(label)
    # A spinner's own role would take the place of the button's.
    mark = ft.Semantics(content=spinner(), label=t("Working", "处理中"), exclude_semantics=True) if busy else icon
    control = ft.FilledButton(content, icon=mark, style=style, disabled=disabled or busy, url=link)
    return _press(control, control, on_click, click_and_open, **{"height": 44, "key": label, **layout})


def icon_button(
    icon: ft.IconData,
    label: str,
    on_click: Action,
    *,
    icon_size: int = 20,
    margin: int | None = None,
    key: str | None = None,
    **more: Any,
) -> ft.Control:
    # Flet's tooltip would name the button's surroundings to a screen reader, and not the button.
    picture = ft.Icon(icon, size=icon_size, color=more.get("icon_color"), semantics_label=legible(label))
    control = ft.IconButton(picture, tooltip=ft.Tooltip(legible(label), exclude_from_semantics=True), **more)
    return _press(control, control, on_click, touch=False, margin=margin, key=key or label)


def pressable(
    content: ft.Control, on_click: Action, fill: ft.ColorValue | None = None, radius: int = 12, **layout: Any
) -> ft.Control:
    """Any content as a button, which a keyboard and a screen reader can reach."""
    style = ft.ButtonStyle(
        color=theme.INK,
        bgcolor=fill or ft.Colors.TRANSPARENT,
        padding=0,
        shape=ft.RoundedRectangleBorder(radius=radius),
    )
    control = ft.TextButton(content, style=style)
    # A screen reader would otherwise find a second button inside the first.
    whole = ft.MergeSemantics(content=control) if isinstance(content, ft.Semantics) else control
    return _press(whole, control, on_click, **layout)


def _press(
    whole: ft.Control,
    control: ft.FilledButton | ft.IconButton | ft.TextButton,
    on_click: Action,
    on_long_press: Callable[[], Awaitable[None]] | None = None,
    **layout: Any,
) -> ft.Control:
    async def click() -> None:
        await _perform(on_click)

    if control.disabled:
        return counting_long_presses(whole, None, **layout)
    control.on_click = click
    return counting_long_presses(whole, on_long_press or click, **layout)


async def _perform(action: Action) -> None:
    if inspect.isawaitable(outcome := action()):
        await outcome


def field(label: str | None, **more: Any) -> ft.TextField:
    def border(color: ft.ColorValue, width: float = 1) -> ft.InputBorder:
        return ft.OutlineInputBorder(side=ft.BorderSide(width, color), border_radius=12)

    borders = {
        ft.ControlState.ERROR: border(theme.BAD),
        ft.ControlState.FOCUSED: border(theme.ACCENT, 2),
        ft.ControlState.DEFAULT: border(ft.Colors.with_opacity(0.5, ft.Colors.OUTLINE)),
    }
    return ft.TextField(label=label, **{"border": borders, "text_size": 15, "error_max_lines": 6, **more})


def pill(text: str, color: ft.ColorValue = theme.MUTED) -> ft.Container:
    return ft.Container(
        line(text, 12, color=color),
        padding=ft.Padding.symmetric(horizontal=9, vertical=3),
        bgcolor=ft.Colors.with_opacity(0.12, color),
        border_radius=20,
    )


def icon_tile(icon: ft.IconData, color: ft.ColorValue = theme.ACCENT, size: int = 40) -> ft.Container:
    return ft.Container(
        ft.Icon(icon, color=color, size=size * 0.52),
        width=size,
        height=size,
        alignment=ft.Alignment.CENTER,
        bgcolor=ft.Colors.with_opacity(0.12, color),
        border_radius=size * 0.3,
    )


def notice(text: str, *actions: ft.Control | None, color: ft.ColorValue = theme.CAUTION) -> ft.Container:
    """Something that the user should know, with what they can do about it."""
    words = row(
        ft.Icon(ft.Icons.INFO_OUTLINE_ROUNDED, color=color, size=18),
        ft.Text(legible(text), size=13, expand=True),
        spacing=10,
        vertical_alignment=START,
    )
    buttons = row(*actions, spacing=4, wrap=True, alignment=ft.MainAxisAlignment.END) if any(actions) else None
    return ft.Container(
        column(words, buttons, spacing=8), padding=12, bgcolor=ft.Colors.with_opacity(0.11, color), border_radius=12
    )


def empty(icon: ft.IconData, title: str, text: str, *actions: ft.Control) -> ft.Container:
    """What a screen shows while it has nothing to list."""
    return ft.Container(
        column(
            icon_tile(icon, size=64),
            ft.Text(legible(title), size=18, weight=STRONG, text_align=ft.TextAlign.CENTER),
            muted(text, 14, text_align=ft.TextAlign.CENTER, width=380),
            *actions,
            horizontal_alignment=CENTER,
        ),
        padding=ft.Padding.symmetric(horizontal=24, vertical=40),
        alignment=ft.Alignment.CENTER,
    )


def listing(rows: Iterable[ft.Control | None], **more: Any) -> ft.Container:
    """A card of rows with a line between them."""
    divided = [control for item in _keyed(rows) for control in (ft.Divider(key=f"above {item.key}"), item)][1:]
    return card(*divided, padding=0, spacing=0, clip_behavior=ft.ClipBehavior.ANTI_ALIAS, **more)


def section(title: str, *controls: ft.Control | None, **more: Any) -> ft.Column:
    return column(muted(title), *controls, spacing=8, **more)


def screen(title: str, subtitle: str, action: ft.Control | None, *content: ft.Control | None, wide: bool) -> ft.Control:
    """The layout of a whole screen."""
    head = column(row(ft.Container(heading(title), expand=True), action), muted(subtitle, 14), spacing=2)
    padding = ft.Padding(32, 28, 32, 32) if wide else ft.Padding(16, 14, 16, 24)
    return ft.Container(column(head, *content, spacing=18), padding=padding, width=920)


def checkbox(label: str, value: bool, on_change: Callable[[bool], object], key: str) -> ft.Control:
    box = ft.Checkbox(legible(label), value=value, on_change=lambda event: on_change(bool(event.data)))
    return ft.Row([box], tight=True, key=key)


def choice(options: Mapping[Option, str], value: Option, on_change: Callable[[Option], object]) -> ft.Container:
    """One of a few options, side by side."""

    def segment(option: Option, label: str) -> ft.Control:
        chosen = option == value
        words = ft.Semantics(
            content=line(label, 13, color=ft.Colors.ON_PRIMARY if chosen else theme.INK), selected=chosen
        )
        return ft.Container(
            pressable(words, lambda: on_change(option), radius=10, height=38),
            bgcolor=theme.ACCENT if chosen else ft.Colors.TRANSPARENT,
            border_radius=10,
            # Longer labels get more of the row.
            expand=len(label.encode()) + 5,
        )

    segments = [segment(option, label) for option, label in options.items()]
    return ft.Container(row(*segments, spacing=2), padding=3, bgcolor=theme.WELL, border_radius=13)


def dropdown(
    label: str, options: Iterable[tuple[str, str]], value: str | None, on_select: Callable[[str], object]
) -> ft.Control:
    """It takes the whole width, in a row of its own."""
    menu = ft.Dropdown(
        value=value,
        label=legible(label),
        options=[ft.DropdownOption(key=key, text=legible(text)) for key, text in options],
        on_select=lambda event: on_select(str(event.data)),
        border=field(None).border,
        text_size=15,
        menu_height=320,
        expand=True,
    )
    # Flutter draws the label, but does not give it to a screen reader.
    return ft.Semantics(content=ft.Row([menu]), label=legible(label), container=True, expand=True)


def switch(label: str, value: bool, on_change: Callable[[bool], object]) -> ft.Control:
    control = ft.Switch(
        value=value,
        on_change=lambda event: on_change(bool(event.data)),
        scale=0.85,
        inactive_thumb_color=ft.Colors.OUTLINE,
    )
    return ft.MergeSemantics(ft.Semantics(content=control, label=legible(label)))


def spinner(size: int = 16, color: ft.ColorValue = theme.ACCENT) -> ft.Control:
    return ft.ProgressRing(width=size, height=size, stroke_width=2, color=color, semantics_label=t("Working", "处理中"))
