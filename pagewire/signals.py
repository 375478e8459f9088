"""Telling listeners that something changed."""

import logging
from collections.abc import Callable

logger = logging.getLogger("pagewire")


class Signal:
    """A set of listeners. Calling it calls each of them, and one that raises does not stop the others."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[], None]] = {}

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Returns a function that unsubscribes. Calling it twice is harmless."""
        key = object()
        self._listeners[key] = listener

        def unsubscribe() -> None:
            self._listeners.pop(key, None)

        return unsubscribe

    def __call__(self) -> None:
        for key, listener in list(self._listeners.items()):
            try:
                if key in self._listeners:
                    listener()
            except Exception:
                logger.exception("A listener failed")
