"""Keeps few pages alive on a phone, where the system ends the whole app when they take too much memory."""

import asyncio
import time
from collections.abc import Callable, Iterable

from mobile_shell.model.tab import Tab

PAUSE = 1.0
"""Seconds between two looks at the tabs. One that was used within it stays awake, since calls come in runs."""
_SURVEYS = 2
"""How many tabs load at once only to list their tools."""


class Sleeper:
    """Puts the least recently used tabs to sleep while more than `limit` are awake. Whatever needs a tab wakes it.

    A tab that is in front, loading, at work or `kept` stays awake, whatever the limit.
    """

    def __init__(self, tabs: Iterable[Tab], front: Callable[[], Tab | None]) -> None:
        self._tabs, self._front = tabs, front
        self._limit: int | None = None
        self._kept: Callable[[Tab], bool] = lambda tab: False
        self._timer: asyncio.TimerHandle | None = None
        self._turns = asyncio.Semaphore(_SURVEYS)
        self._surveys: dict[Tab, asyncio.Task[None]] = {}

    def start(self, limit: int, kept: Callable[[Tab], bool]) -> None:
        """Call it as soon as the tabs are restored, so that only the one in front loads."""
        self._limit, self._kept = limit, kept
        for tab in self._tabs:
            if tab is not self._front():
                tab.sleep()

    def stop(self) -> None:
        self._limit = None
        for work in (self._timer, *self._surveys.values()):
            if work:
                work.cancel()

    def follow(self) -> None:
        """Some tab has changed."""
        if self._limit is not None and not self._timer and len(self._awake()) > self._limit:
            self._timer = asyncio.get_running_loop().call_later(PAUSE, self._review, self._limit)

    async def listable(self, tab: Tab) -> None:
        """Wait until `tab` knows its tools. A sleeper is woken only if it has not been loaded yet, and in its turn."""
        if tab.unread and tab not in self._surveys:
            self._surveys[tab] = asyncio.create_task(self._survey(tab))
        if survey := self._surveys.get(tab):
            # It goes on when a list stops waiting, and hosts are then told of the new tools.
            await asyncio.wait([survey])
        await tab.loaded()

    async def _survey(self, tab: Tab) -> None:
        try:
            async with self._turns:
                if tab.unread:
                    used = tab.used
                    tab.reload()
                    await tab.loaded()
                    if tab.used == used and self._may_sleep(tab):
                        tab.sleep()
        finally:
            del self._surveys[tab]

    def _review(self, limit: int) -> None:
        awake, rested = sorted(self._awake(), key=lambda tab: tab.used), time.monotonic() - PAUSE
        # A tab that is awake only for its list must not push out one that is in use.
        awake = [tab for tab in awake if tab not in self._surveys]
        idle = [tab for tab in awake if tab.used < rested and self._may_sleep(tab)]
        for tab in idle[: max(0, len(awake) - limit)]:
            tab.sleep()
        self._timer = None
        self.follow()

    def _awake(self) -> list[Tab]:
        return [tab for tab in self._tabs if tab.status != "asleep"]

    def _may_sleep(self, tab: Tab) -> bool:
        busy = tab.closed or tab.status == "loading" or (tab.document and tab.document.busy)
        return not (busy or tab is self._front() or self._kept(tab))
