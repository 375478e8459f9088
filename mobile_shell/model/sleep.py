"""Keeps few pages alive on a phone, where the system ends the whole app when they take too much memory."""

import asyncio
import time
from collections.abc import Callable, Iterable
from weakref import WeakSet

from mobile_shell.model.tab import Tab

PAUSE = 1.0
"""Seconds between two looks at the tabs. One that was used within it stays awake, since calls come in runs."""
_SURVEYS = 2
"""How many tabs load at once only to list their tools."""


class Sleeper:
    """Puts the least recently used tabs to sleep while more than `limit` are awake. Whatever needs a tab wakes it.

    A tab that is in front, loading, at work or `kept`, or may hold unsent input, stays awake whatever the limit.
    """

    def __init__(self, tabs: Iterable[Tab], front: Callable[[], Tab | None]) -> None:
        self._tabs, self._front = tabs, front
        self._limit: int | None = None
        self._kept: Callable[[Tab], bool] = lambda tab: False
        self._shown: WeakSet[Tab] = WeakSet()
        """The tabs that have been in front since they woke. Nobody can have typed into another."""
        self._review: asyncio.Task[None] | None = None
        self._turns = asyncio.Semaphore(_SURVEYS)
        self._surveys: dict[Tab, asyncio.Task[None]] = {}

    def start(self, limit: int, kept: Callable[[Tab], bool]) -> None:
        """Call it as soon as the tabs are restored, so that only the one in front loads."""
        self._limit, self._kept = limit, kept
        for tab in self._tabs:
            if tab is not self._front():
                tab.sleep()
        self.follow()

    def stop(self) -> None:
        self._limit = None
        for work in (self._review, *self._surveys.values()):
            if work:
                work.cancel()

    def follow(self) -> None:
        """Some tab has changed."""
        if self._limit is None:
            return
        awake, front = self._awake(), self._front()
        self._shown = WeakSet(tab for tab in awake if tab is front or tab in self._shown)
        if not self._review and len(awake) > self._limit:
            self._review = asyncio.create_task(self._trim(self._limit))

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

    async def _trim(self, limit: int) -> None:
        await asyncio.sleep(PAUSE)
        for tab in sorted(self._awake(), key=lambda tab: tab.used):
            used, page = tab.used, tab.document
            if not self._is_spare(tab, limit) or await self._may_hold_draft(tab):
                continue
            # Anything may have happened while the page answered.
            if (tab.used, tab.document) == (used, page) and self._is_spare(tab, limit):
                tab.sleep()
        self._review = None
        self.follow()

    def _is_spare(self, tab: Tab, limit: int) -> bool:
        # A tab that is awake only for its list must not push out one that is in use.
        awake = [other for other in self._awake() if other not in self._surveys]
        return len(awake) > limit and tab in awake and tab.used < time.monotonic() - PAUSE and self._may_sleep(tab)

    async def _may_hold_draft(self, tab: Tab) -> bool:
        if tab not in self._shown:
            return False
        # A page on another site, such as a sign-in that waits for its code, cannot be asked.
        return await tab.document.may_hold_draft(tab.timeouts.answer) if tab.document else tab.status != "error"

    def _awake(self) -> list[Tab]:
        return [tab for tab in self._tabs if tab.status != "asleep"]

    def _may_sleep(self, tab: Tab) -> bool:
        busy = tab.closed or tab.status == "loading" or (tab.document and tab.document.busy)
        return not (busy or tab is self._front() or self._kept(tab))
