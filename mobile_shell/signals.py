"""Telling listeners that something changed."""

import logging
from collections.abc import Callable

logger = logging.getLogger("pagewire")


class Signal:
    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[], None]] = {}

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Returns its undoing, which is harmless twice."""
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
