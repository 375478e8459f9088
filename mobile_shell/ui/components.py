"""The decorator that makes a function a component, and the hooks for what the user enters."""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar, cast

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.words import language, t
from pagewire.wire.tokens import random_id

logger = logging.getLogger("pagewire")

P = ParamSpec("P")
T = TypeVar("T")
W = TypeVar("W", bound=BaseWindow)


def component(
    draw: Callable[Concatenate[W, P], ft.Control | None],
) -> Callable[Concatenate[W, P], ft.Control]:
    """A Flet component that renders again only when its arguments, its hooks, the language or the layout change.

    Flet matches the controls of a render with those of the last by key, and a matched control keeps its press, focus
    and text. A component's key is its name. One that is repeated in a list declares `*, key`, and is given its own.
    """
    takes_key = "key" in inspect.signature(draw).parameters

    @functools.wraps(draw)
    def render(window: W, /, *args: P.args, **kwargs: P.kwargs) -> ft.Control:
        window.use_model(lambda: (language(), window.wide))
        instance = ft.use_memo(random_id, [])
        if takes_key:
            kwargs["key"] = kwargs.pop("own_key")
        try:
            # Flet leaves the last body in place when a component returns None.
            body = draw(window, *args, **kwargs) or ft.Container(visible=False)
        except Exception:
            logger.exception("%s could not be drawn", draw.__name__)
            body = widgets.notice(t("Pagewire could not show this.", "Pagewire 无法显示此内容。"), color=theme.BAD)
        # Flutter sees the body's key and not the component's. Without this, a press could pass to another component.
        if isinstance(body, ft.Control):
            body.key = f"{instance} {body.key}"
        return body

    memoized = ft.memo(ft.component(render))  # type: ignore[no-untyped-call]

    @functools.wraps(draw)
    def place(window: W, /, *args: P.args, **kwargs: P.kwargs) -> ft.Control:
        own = {"own_key": kwargs["key"]} if takes_key else {"key": draw.__name__}
        return cast(ft.Control, memoized(window, *args, **kwargs, **own))

    return place


class Input(Generic[T]):
    """A choice in a form. Unlike one in `use_state`, it is current in a handler that runs before the next render."""

    def __init__(self, value: T, rerender: Callable[[], None]) -> None:
        self.value, self._rerender = value, rerender

    def set(self, value: T) -> None:
        self.value = value
        self._rerender()


def use_input(initial: T) -> Input[T]:
    """A hook."""
    rerender = use_rerender()
    return ft.use_memo(lambda: Input(initial, rerender), [])


class Height(NamedTuple):
    """A control's height as it was last laid out, or 0 until then. `measure` is its `on_size_change`."""

    value: float
    measure: Callable[[ft.LayoutSizeChangeEvent[Any]], None]


def use_height() -> Height:
    """A hook."""
    value, set_value = ft.use_state(0.0)
    return Height(value, lambda size: set_value(size.height))


class Draft:
    """The text of a field. It is read from the field itself, so a render can never put older text over newer."""

    def __init__(self, text: str, rerender: Callable[[], None]) -> None:
        self._rerender = rerender
        self._replacement: str | None = text
        self._field: ft.TextField | None = None

    @property
    def text(self) -> str:
        return self._field.value if self._field and self._replacement is None else self._replacement or ""

    def replace(self, text: str) -> None:
        self._replacement = text
        self._rerender()

    def bind(self, field: ft.TextField) -> ft.TextField:
        """Call it in each render, with the field that shows the text."""
        field.value, self._field, self._replacement = self.text, field, None
        return field

    async def focus(self) -> None:
        if self._field:
            await self._field.focus()  # type: ignore[no-untyped-call]


def use_draft(text: str = "", *, restart_on: object = None) -> Draft:
    """A hook. The draft starts as `text`, and again whenever `restart_on` changes."""
    rerender = use_rerender()
    return ft.use_memo(lambda: Draft(text, rerender), [restart_on])
