"""The shell's hold on the recorder in one tab."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from mobile_shell.model.apps import origin_of
from mobile_shell.model.document import Document
from mobile_shell.model.tab import Tab
from mobile_shell.teach.showing import Showing

CHUNK = "recorder"


class Recorder:
    """Keeps the recorder in each of a tab's documents, from when it is made until `stop`."""

    def __init__(self, tab: Tab, on_change: Callable[[], None], *, points: bool = False) -> None:
        """With `points` the page records nothing, and lets the person point at a part of it."""
        self.showing = Showing()
        self._tab, self._on_change = tab, on_change
        self._order = "point" if points else ""
        """What each document's recorder is told as it comes."""
        self._document: Document | None = None
        self._reloading = False
        self._heard = asyncio.Event()
        self._stopped = False
        tab.on_recorded = self._take
        tab.view.keep(CHUNK)
        self._unsubscribe = tab.changed.subscribe(self._follow)
        self._follow()

    async def begin(self) -> None:
        """Wait until the person can start.

        The page is loaded again, since a tool must get for itself whatever the page had fetched before.
        """
        timeouts, document = self._tab.timeouts, self._document
        await self._until(lambda: self.showing.has_page or self.showing.signed_in, timeouts.answer)
        first = self.showing.run
        if document and not await document.may_hold_draft(timeouts.answer):
            self._reloading = True
            self.tell("reload")
            await self._until(lambda: self.showing.run != first and self.showing.has_page, timeouts.load)
            self._reloading = False

    async def finish(self) -> None:
        """Wait for what is under way, such as the page that a form leads to."""
        self._order = "finish"
        self.tell("finish")
        # A page of another site, or an error page, has no recorder to answer.
        await self._until(
            lambda: self.showing.ended or not (self._tab.document or self._tab.status == "loading"),
            self._tab.timeouts.load,
        )

    def tell(self, command: str, value: object = None) -> None:
        if (document := self._tab.document) and not self._stopped:
            document.post("teach", command, value)

    def stop(self) -> None:
        if not self._stopped:
            self._unsubscribe()
            self._tab.on_recorded = None
            if not self._tab.closed:
                self._tab.view.keep(None)
                self.tell("stop")
            self._stopped = True
            self._heard.set()

    async def _until(self, done: Callable[[], bool], timeout: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (done() or self._stopped or self.showing.problem):
                    self._heard.clear()
                    await self._heard.wait()

    def _follow(self) -> None:
        tab = self._tab
        if tab.document is not self._document:
            self._document = tab.document
            if tab.document:
                tab.view.bring(CHUNK)
                self.tell(self._order or "mark")
        elif origin_of(tab.url) not in tab.app.allowed and self.showing.events and not self._order:
            # Nothing is recorded on another site, which is most often a company's sign-in.
            self.showing.restart()
            self.showing.signed_in = True
            self._on_change()
        self._heard.set()

    def _take(self, fields: list[Any], size: int) -> None:
        run, number, message = fields
        showing, before = self.showing, self.showing.run
        if self._reloading and run != before and number == 0:
            showing.restart()
        if (missing := showing.take(str(run), int(number), message, size)) is not None:
            self.tell("resend", missing)
        if showing.run != before and self._order:
            self.tell(self._order)
        self._heard.set()
        self._on_change()
