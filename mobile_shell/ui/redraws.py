"""How a change in the model reaches the components that show it."""

import asyncio
import contextvars
import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import flet as ft

from pagewire.signals import Signal

logger = logging.getLogger("pagewire")

T = TypeVar("T")

_LONGEST_REST = 1.0
_UNSEEN = object()


def use_rerender() -> Callable[[], None]:
    """A hook. The function that it returns renders the component again."""
    _, set_count = ft.use_state(0)
    return lambda: set_count(lambda count: count + 1)


@dataclass(eq=False)
class _Watch:
    """A selector, the value of it that was last drawn, and what to call when they differ."""

    select: Callable[[], object]
    on_change: Callable[[Any], None]
    seen: object = _UNSEEN


class Redraws:
    """Renders the components whose part of the model has changed, at a bounded rate.

    A signal of the model only says that something changed, and calls `request`. Each component selects what it shows
    with `use_model`. A redraw runs the selectors, and renders the components whose value differs.

    Drawing shares the event loop with agents' calls. So redraws are `interval` seconds apart at least, and after each
    there is a rest of `rest` times as long as it took, up to a second.
    """

    def __init__(self, *, interval: float = 0, rest: float = 0, tick: float | None = None) -> None:
        """Make it in a callback of its page. With `tick`, there is a redraw that often, for what shows the time."""
        self.starting = Signal()
        """Fires before each redraw."""
        self._interval, self._rest, self._tick = interval, rest, tick
        # Flet finds the page in a context variable, and the model signals from tasks that have another page or none.
        self._context = contextvars.copy_context()
        # A component's hooks own its watches. Flet runs no clean-up in a window that has lost its connection.
        self._watches: WeakValueDictionary[int, _Watch] = WeakValueDictionary()
        self._followed: list[_Watch] = []
        self._numbers = itertools.count()
        self._timer: asyncio.Handle | None = None
        self._due = self._rested = 0.0
        self._paused = False

    def use_model(self, select: Callable[[], T]) -> T:
        """A hook. `select` must be cheap, and return a value that later changes in the model leave alone."""
        rerender = use_rerender()
        watch = ft.use_memo(lambda: self._add(_Watch(select, lambda _: rerender())), [])
        watch.select = select
        watch.seen = value = select()
        return value

    def follow(self, select: Callable[[], T], apply: Callable[[T], None]) -> None:
        """For what is not a component: call `apply` at the next redraw, and whenever the value changes."""

        def on_change(value: T) -> None:
            watch.seen = value
            apply(value)

        self._followed.append(watch := self._add(_Watch(select, on_change)))

    def request(self) -> None:
        """Redraw once the rest is over."""
        self._schedule(self._rested - time.monotonic())

    def request_now(self) -> None:
        """Redraw without resting, because the user waits for it."""
        self._schedule(0)

    def pause(self) -> None:
        self._paused = True
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def resume(self) -> None:
        """Render every component again, since Flet drops the renders of a window that has no connection."""
        self._paused = False
        for watch in self._watches.values():
            if watch not in self._followed:
                watch.seen = _UNSEEN
        self.request_now()

    def _add(self, watch: _Watch) -> _Watch:
        self._watches[next(self._numbers)] = watch
        return watch

    def _schedule(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + max(0, delay)
        if self._paused or (self._timer and self._due <= due):
            return
        if self._timer:
            self._timer.cancel()
        self._timer, self._due = loop.call_at(due, self._redraw, context=self._context), due

    def _redraw(self) -> None:
        self._timer, started = None, time.thread_time()
        self._rested = time.monotonic() + self._interval
        if self._tick:
            self._schedule(self._tick)
        self.starting()
        for watch in list(self._watches.values()):
            try:
                if (value := watch.select()) != watch.seen:
                    watch.on_change(value)
            except Exception:
                logger.exception("A part of the window could not be brought up to date")
        # Flet renders in a task that has just been woken, and so runs before this.
        asyncio.get_running_loop().call_soon(self._start_rest, started)

    def _start_rest(self, started: float) -> None:
        rest = min(_LONGEST_REST, self._rest * (time.thread_time() - started))
        self._rested = time.monotonic() + max(self._interval, rest)
